"""The usual ways to route calls, and the agent behind the same two methods."""

import math
import random
from collections import deque
from typing import Any

import satisfice as sf

from .traffic import TIMEOUT, WITHIN, Scenario


class RoundRobin:
    def __init__(self, scenario: Scenario, prices: list[float], seed: int) -> None:
        self.within, self.prices = scenario.mean or WITHIN, prices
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
        missed = not (ok and seconds <= self.within)
        self.recent.append((arm, missed))
        self.counts[arm][missed] += 1
        if len(self.recent) > 1000:
            arm, missed = self.recent.popleft()
            self.counts[arm][missed] -= 1


class Ladder(RoundRobin):
    """The cheapest arm that is not cooling. Three failures in a row cool an arm for 30 s, and over 3 s is a failure."""

    def __init__(self, scenario: Scenario, prices: list[float], seed: int) -> None:
        super().__init__(scenario, prices, seed)
        self.failures, self.cool_until = [0] * len(prices), [0.0] * len(prices)

    def choose(self, now: float) -> int:
        return min(self.arms, key=lambda a: (max(self.cool_until[a], now), self.prices[a], self.rng.random()))

    def reply(self, now: float, arm: int, seconds: float, ok: bool) -> None:
        self.failures[arm] = 0 if ok and seconds <= WITHIN else self.failures[arm] + 1
        if self.failures[arm] == 3:
            self.failures[arm], self.cool_until[arm] = 0, now + 30


class Routing:
    """The agent, through `route`. For a share, its deadline is the target's."""

    def __init__(
        self, scenario: Scenario, prices: list[float], seed: int, policy: str = "sat-route", **options: Any
    ) -> None:
        self.now, names = 0.0, [str(arm) for arm in range(len(prices))]
        target: dict[str, Any] = {"level": scenario.level, "within": WITHIN, "deadline": WITHIN}
        if scenario.mean:
            target = {"level": scenario.mean, "failure_as": TIMEOUT, "deadline": TIMEOUT}
        self.agent = sf.Agent(
            policy, names, minimize=True, prices=prices, seed=seed, clock=lambda: self.now, **target | options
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


def service_agent() -> sf.Agent:
    """That of `service.py`. Its target is loose, so that a busy machine makes no call late."""
    return sf.Agent("sat-route", ["eu", "us"], 0.95, within=20, minimize=True, deadline=20, prices=[1, 2])


RIVALS = {
    "round-robin": RoundRobin,
    "least pending": LeastPending,
    "peak EWMA": PeakEwma,
    "windowed Thompson": WindowedThompson,
    "ladder": Ladder,
}
