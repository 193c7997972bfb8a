"""Routing in virtual time: the share of calls that succeed within 3 s, against a target of 95%.

A router has `select(now) -> (arm, ticket)` and `reply(now, ticket, seconds, ok)`. The client gives up after 30 s.
"""

import heapq
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

WITHIN, LEVEL, TIMEOUT = 3.0, 0.95, 30.0
SECONDS = {1: 4500, 16: 600, 64: 180, 256: 120}  # How long to run, for each number of workers.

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
    capacity: float = math.inf  # With this share of the workers in flight, its latency doubles.
    rate: float = math.inf  # Calls a second for each worker; more are refused.
    # Its chance of a fast failure and a factor on its latency, at each fraction of the run.
    trouble: Callable[[float], tuple[float, float]] | None = None


def run(
    make: Callable[[list[float], int], Router],
    providers: Sequence[Provider],
    workers: int,
    seed: int,
    poisson: bool = False,
) -> tuple[float, float]:
    """The share of hits and the mean price. With `poisson`, calls arrive at `workers` a second, whatever comes back."""
    rng, end = random.Random(seed), SECONDS[workers]
    providers = rng.sample(providers, len(providers))
    router, arms = make([p.price for p in providers], seed), len(providers)
    flying, tokens, refilled = [0] * arms, [math.inf] * arms, [0.0] * arms
    events: list[Any] = [(0.0, -i, None) for i in range(1 if poisson else workers)][::-1]
    calls, hits, paid = 0, 0, 0.0
    while (event := heapq.heappop(events))[0] < end:
        now, _, answer = event
        if answer:
            flying[answer[0]] -= 1
            router.reply(now, *answer[1:])
            if poisson:
                continue
        arm, ticket = router.select(now)
        p, calls = providers[arm], calls + 1
        errors, slowness = p.trouble(now / end) if p.trouble else (p.errors, 1)
        crowding = 1 + (flying[arm] / (p.capacity * workers)) ** 2
        seconds = p.median * math.exp(rng.gauss(0, p.spread)) * crowding * slowness
        ok = rng.random() >= errors and not p.dead[0] <= now / end < p.dead[1]
        if p.rate < math.inf:
            tokens[arm] = min(
                max(p.rate * workers, 3), tokens[arm] + p.rate * workers * (now - refilled[arm])
            )
            refilled[arm], ok = now, ok and tokens[arm] >= 1
            tokens[arm] -= tokens[arm] >= 1
        seconds = math.inf if p.hung[0] <= now / end < p.hung[1] else seconds if ok else 0.05
        ok, seconds = ok and seconds <= TIMEOUT, min(seconds, TIMEOUT)
        flying[arm], hits, paid = flying[arm] + 1, hits + (ok and seconds <= WITHIN), paid + p.price
        heapq.heappush(events, (now + seconds, calls, (arm, ticket, seconds, ok)))
        if poisson:
            heapq.heappush(events, (now + rng.expovariate(workers), -calls, None))
    return hits / calls, paid / calls
