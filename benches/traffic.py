"""Routing in virtual time.

A router has `select(now) -> (arm, ticket)` and `reply(now, ticket, seconds, ok)`. A run's load is its number of workers,
who each send their next call when the last one ends, or else the calls that arrive each second, whatever comes back.
"""

import heapq
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, Protocol

WITHIN, LEVEL, TIMEOUT = 3.0, 0.95, 30.0
SECONDS = {1: 4500, 16: 600, 64: 180, 256: 120}  # How long to run, for each load.

Span = tuple[float, float]  # Two fractions of the run.


class Router(Protocol):
    def select(self, now: float) -> tuple[int, Any]: ...

    def reply(self, now: float, ticket: Any, seconds: float, ok: bool) -> None: ...


@dataclass
class Provider:
    median: float
    errors: float  # The chance of a fast failure.
    spread: float = 0.3  # Of the logarithm of the latency.
    price: float = 1
    dead: Span = (0, 0)  # It fails fast.
    hung: Span = (0, 0)  # It never answers.
    capacity: float = math.inf  # With this share of the load in flight, its latency doubles.
    rate: float = math.inf  # Calls a second for each unit of load; more are refused.
    slots: float = math.inf  # It serves this share of the load at a time, and the rest wait their turn.
    patience: float = math.inf  # It refuses a call that would wait longer.
    # Its chance of a fast failure and a factor on its latency, at each fraction of the run.
    trouble: Callable[[float], tuple[float, float]] | None = None
    logged: Sequence[float] = ()  # Latencies to draw from, in place of the median and the spread.

    def seconds(self, flying: int, load: int, rng: random.Random) -> float:
        """What a call takes once it is served, with so many others in flight."""
        alone = rng.choice(self.logged) if self.logged else self.median * math.exp(rng.gauss(0, self.spread))
        return alone * (1 + (flying / (self.capacity * load)) ** 2)


@dataclass
class Scenario:
    """The target is that `level` of the calls succeed within 3 s, or that they take `mean` seconds on average."""

    providers: Sequence[Provider]
    poisson: bool = False
    surge: Callable[[float], float] = lambda _: 1  # A factor on the arrivals, at each fraction of the run.
    routers: int = 1  # They share the providers, and know nothing of each other.
    timeout: float = TIMEOUT  # The client then gives up, but a provider with slots still does the work.
    level: float = LEVEL
    mean: float | None = None  # A failure counts as 30 s.


class Score(NamedTuple):
    share: float
    price: float
    mean: float
    early_mean: float  # Of the first 1,000 calls.
    doomed: int  # The calls that went to a provider that was dead or hung.


class _Server:
    def __init__(self, provider: Provider, load: int) -> None:
        self.provider, self.load, self.flying = provider, load, 0
        self.tokens, self.refilled, self.doomed = math.inf, 0.0, 0
        self.free_at = [0.0] * math.ceil(provider.slots * load) if provider.slots < math.inf else []

    def serve(self, now: float, x: float, rng: random.Random) -> tuple[float, bool]:
        """The seconds that a call takes at the fraction `x` of the run, and whether it succeeds."""
        p = self.provider
        errors, slowness = p.trouble(x) if p.trouble else (p.errors, 1)
        seconds = p.seconds(self.flying, self.load, rng) * slowness
        ok = rng.random() >= errors and not p.dead[0] <= x < p.dead[1]
        self.doomed += any(start <= x < end for start, end in (p.dead, p.hung))
        if p.rate < math.inf:
            rate = p.rate * self.load
            self.tokens = min(max(rate, 3), self.tokens + rate * (now - self.refilled))
            self.refilled, ok = now, ok and self.tokens >= 1
            self.tokens -= self.tokens >= 1
        if p.hung[0] <= x < p.hung[1]:
            return math.inf, False
        wait = max(self.free_at[0] - now, 0) if self.free_at else 0
        if not ok or wait > p.patience:
            return 0.05, False
        if self.free_at:
            heapq.heapreplace(self.free_at, now + wait + seconds)
        return wait + seconds, True


def run(
    make: Callable[[Scenario, list[float], int], Router],
    scenario: Scenario,
    load: int,
    seed: int,
    end: float | None = None,
) -> Score:
    rng, end = random.Random(seed), end or SECONDS[load]
    servers = [_Server(p, load) for p in rng.sample(scenario.providers, len(scenario.providers))]
    prices = [server.provider.price for server in servers]
    routers = [make(scenario, prices, seed + 100 * i) for i in range(scenario.routers)]
    events: list[Any] = [(0.0, -i, None) for i in range(1 if scenario.poisson else load)][::-1]
    outcomes, paid = list[float](), 0.0
    while (event := heapq.heappop(events))[0] < end:
        now, _, answer = event
        if answer:
            server, router, *reply = answer
            server.flying -= 1
            router.reply(now, *reply)
            if scenario.poisson:
                continue
        router = rng.choice(routers) if len(routers) > 1 else routers[0]
        arm, ticket = router.select(now)
        seconds, ok = (server := servers[arm]).serve(now, now / end, rng)
        ok, seconds = ok and seconds <= scenario.timeout, min(seconds, scenario.timeout)
        server.flying, paid = server.flying + 1, paid + prices[arm]
        outcomes.append(seconds if ok else TIMEOUT)
        heapq.heappush(events, (now + seconds, len(outcomes), (server, router, ticket, seconds, ok)))
        if scenario.poisson:
            gap = rng.expovariate(load * scenario.surge(now / end))
            heapq.heappush(events, (now + gap, -len(outcomes), None))
    share = fmean(seconds <= WITHIN for seconds in outcomes)
    doomed = sum(server.doomed for server in servers)
    return Score(share, paid / len(outcomes), fmean(outcomes), fmean(outcomes[:1000]), doomed)
