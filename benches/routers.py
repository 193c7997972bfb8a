"""The usual ways to route calls, and the agent behind the same two methods."""

import math
import random
from collections import deque
from typing import Any

import satisfice as sf

from .traffic import LEVEL, WITHIN


class RoundRobin:
    def __init__(self, prices: list[float], seed: int) -> None:
        self.arms, self.rng, self.sent = range(len(prices)), random.Random(seed + 9), 0
        self.pending, self.peak, self.seen = [0] * len(prices), [1.0] * len(prices), [0.0] * len(prices)
        self.recent, self.counts = deque[tuple[int, bool]](), [[1, 1] for _ in prices]

    def choose(self, now: float) -> int:
        return self.sent % len(self.arms)

    def select(self, now: float) -> tuple[int, int]:
        arm = self.choose(now)
        self.sent, self.pending[arm] = self.sent + 1, self.pending[arm] + 1
        return arm, arm

    def reply(self, now: float, arm: int, seconds: float, ok: bool) -> None:
        self.pending[arm] -= 1


class LeastPending(RoundRobin):
    def choose(self, now: float) -> int:
        return min(self.arms, key=lambda arm: self.pending[arm] + self.rng.random())


class PeakEwma(RoundRobin):
    """The better of two random arms. The peak decays over 10 s, and a failure counts as 10 s."""

    def choose(self, now: float) -> int:
        def load(arm: int) -> float:
            return self.peak[arm] * math.exp((self.seen[arm] - now) / 10) * (self.pending[arm] + 1)

        return min(self.rng.sample(self.arms, 2), key=load)

    def reply(self, now: float, arm: int, seconds: float, ok: bool) -> None:
        super().reply(now, arm, seconds, ok)
        seconds, keep = seconds if ok else max(seconds, 10), math.exp((self.seen[arm] - now) / 10)
        self.peak[arm], self.seen[arm] = max(seconds, self.peak[arm] * keep + seconds * (1 - keep)), now


class WindowedThompson(RoundRobin):
    def choose(self, now: float) -> int:
        return max(self.arms, key=lambda arm: self.rng.betavariate(*self.counts[arm]))

    def reply(self, now: float, arm: int, seconds: float, ok: bool) -> None:
        missed = not (ok and seconds <= WITHIN)
        self.recent.append((arm, missed))
        self.counts[arm][missed] += 1
        if len(self.recent) > 1000:
            arm, missed = self.recent.popleft()
            self.counts[arm][missed] -= 1


class Routing:
    """The agent, through `route`, with its deadline at the target."""

    def __init__(self, prices: list[float], seed: int, policy: str = "sat-route") -> None:
        self.now, names = 0.0, [str(arm) for arm in range(len(prices))]
        target: dict[str, Any] = {"within": WITHIN, "minimize": True, "deadline": WITHIN}
        self.agent = sf.Agent(
            policy, names, LEVEL, prices=prices, seed=seed, clock=lambda: self.now, **target
        )

    def select(self, now: float) -> tuple[int, Any]:
        self.now = now
        return int((call := self.agent.route()).arm), call

    def reply(self, now: float, call: Any, seconds: float, ok: bool) -> None:
        self.now = now
        call.done(seconds) if ok else call.fail()


class Selecting(Routing):
    """The agent, through `select`, which has neither a deadline nor an order of sending."""

    def select(self, now: float) -> tuple[int, Any]:
        self.now = now
        return int(arm := self.agent.select()), arm

    def reply(self, now: float, arm: Any, seconds: float, ok: bool) -> None:
        self.agent.update(arm, seconds) if ok else self.agent.fail(arm)


RIVALS = {
    "round-robin": RoundRobin,
    "least pending": LeastPending,
    "peak EWMA": PeakEwma,
    "windowed Thompson": WindowedThompson,
}
