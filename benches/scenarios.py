"""The providers and the traffic that routers are compared on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from .traffic import Provider as P
from .traffic import Scenario as S


def _crowded(*capacities: float) -> list[P]:
    return [P(1, 0.005, capacity=capacity) for capacity in capacities]


def _queued(*slots: float, median: float = 1, spread: float = 0.3, patience: float = math.inf) -> list[P]:
    return [P(median, 0.005, spread, slots=share, patience=patience) for share in slots]


def _at(prices: Sequence[float], providers: Sequence[P]) -> list[P]:
    return [replace(provider, price=price) for provider, price in zip(providers, prices, strict=True)]


def _priced(scenario: S, *prices: float) -> S:
    return replace(scenario, providers=_at(prices, scenario.providers))


def _from(start: float, before: tuple[float, float], after: tuple[float, float]) -> Callable:
    return lambda x: after if x > start else before


STANDARD = {
    "steady": S([P(1, 0.01), P(1.2, 0.03), P(1, 0.10), P(2.5, 0.02)]),
    "slow": S([P(2, 0.01, 0.1), P(0.5, 0.15), P(0.5, 0.30)]),
    "dies": S([P(1, 0.01, dead=(1 / 3, 9)), P(2, 0.02, 0.1), P(1, 0.20)]),
    "hangs": S([P(1, 0.01, hung=(1 / 3, 9)), P(2, 0.02, 0.1), P(1, 0.20)]),
    "recovers": S([P(1, 0.01, dead=(0.25, 0.5)), P(1, 0.12), P(1, 0.20)]),
    "load": S(_crowded(0.6, 0.45, 0.3)),
    "rate limit": S([P(1, 0.01, rate=0.5), P(1, 0.01, rate=0.35), P(1, 0.10)]),
    "none meets": S([P(1, 0.10), P(1, 0.20), P(1, 0.40)]),
    "price": S([P(1, 0.12), P(1, 0.025, price=2), P(1, 0.005, price=10)]),
    "price, outage": S([P(1, 0.12), P(1, 0.025, price=2, dead=(0.25, 0.5)), P(1, 0.005, price=10)]),
}
FURTHER = {
    "load, Poisson": S(_crowded(1.3, 1.0, 0.7), poisson=True),
    "near capacity, Poisson": S(_crowded(0.9, 0.8, 0.7), poisson=True),
    "price, load": S(_at((1, 2, 5), _crowded(0.5, 0.6, 1.0))),
    "price, rate limit": S([P(1, 0.01, rate=0.5), P(1, 0.01, price=3)]),
    "twelve arms": S([P(1, 0.01 + 0.025 * i) for i in range(12)]),
}
TROUBLED = {
    "brownout": S([P(0.8, 0, trouble=_from(0.4, (0.005, 1), (0.3, 1))), P(1.5, 0.03), P(0.7, 0.15)]),
    "slows down": S([P(1, 0, trouble=lambda x: (0.005, 1 + 3 * x)), P(1.4, 0.025, 0.2), P(0.6, 0.12)]),
    "flaps": S([P(0.7, 0, trouble=lambda x: (1 if x * 20 % 1 > 0.7 else 0.005, 1)), P(1.2, 0.03), P(1, 0.1)]),
    "take turns": S(
        [
            P(1, 0, trouble=lambda x, i=i: (0.09 + 0.085 * math.sin(math.tau * (2 * x + i / 3)), 1))
            for i in range(3)
        ]
    ),
    "all die": S([P(1, errors, dead=(0.45, 0.455)) for errors in (0.01, 0.04, 0.2)]),
    "rolling hangs": S([P(0.9, 0.015, hung=(0.2 * i + 0.1, 0.2 * i + 0.25)) for i in range(4)]),
    "long tails": S([P(0.4, 0.005, 1.5), P(0.9, 0.005, 0.8), P(1.9, 0.01, 0.2)]),
    "hangs, Poisson": S(
        [P(0.8, 0.005, hung=(0.3, 0.6)), P(1.3, 0.03), P(1, 0.1), P(1, 0, dead=(0, 9))], poisson=True
    ),
    "loses a server, Poisson": S(
        [P(1, 0.01, capacity=1.3), P(0.8, 0.01, capacity=1), P(1, 0.01, capacity=2, dead=(0.4, 0.7))],
        poisson=True,
    ),
    "price ladder": S(
        [P(1, errors, price=2**i) for i, errors in enumerate((0.3, 0.15, 0.08, 0.03, 0.01, 0.002))]
    ),
    "price, borderline": S([P(1, 0.055), P(1, 0.04, price=3), P(1, 0.01, price=9)]),
}
_QUEUES = S(_at((1, 2, 5), _queued(0.5, 0.5, 1)), poisson=True)
# In all of these, arrivals do not wait.
PRICED = {
    "load": _priced(FURTHER["load, Poisson"], 1, 2, 5),
    "near capacity": _priced(FURTHER["near capacity, Poisson"], 1, 2, 5),
    "near capacity, close prices": _priced(FURTHER["near capacity, Poisson"], 1, 1.01, 1.02),
    "hangs": _priced(TROUBLED["hangs, Poisson"], 1, 2, 5, 0.5),
    "loses a server": _priced(TROUBLED["loses a server, Poisson"], 2, 5, 1),
    "queues": _QUEUES,
    "queues, four agents": replace(_QUEUES, routers=4),
    "queues, four agents, spikes": replace(
        _QUEUES, routers=4, surge=lambda x: 1.4 if x * 4 % 1 > 0.7 else 0.4
    ),
    "queues, impatient client": replace(_QUEUES, timeout=3),
    "no queues": S(_at((1, 2, 5), _queued(0.5, 0.5, 1, patience=0)), poisson=True),
    "slow but roomy": S([P(2.3, 0.005, 0.1), P(1, 0.005, price=5)], poisson=True),
    "long tail but roomy": S([P(0.4, 0.005, 0.95), P(1, 0.005, price=5)], poisson=True),
}
_LADDER = [P(4, 0.01), P(2.4, 0.005, price=2), P(0.8, 0.002, price=6), P(4, 0.6, price=0.5)]
MEANS = {
    "mean of 3": S(_LADDER, mean=3),
    "mean of 2": S(_LADDER, mean=2),
    "slows by half": S([P(2.3, 0, trouble=_from(0.4, (0, 1), (0, 1.5))), P(1, 0.002, price=5)], mean=3),
    "cheap one dies": S([P(1, 0.005, dead=(0.3, 0.6)), P(1.5, 0.005, price=3), P(5, 0, price=2)], mean=2),
    "no prices": S([P(4, 0.01), P(1.5, 0.005), P(1, 0.1), P(1.2, 0.002)], mean=2),
    "near capacity, Poisson": replace(PRICED["near capacity"], mean=2),
    "queues, four agents, Poisson": replace(PRICED["queues, four agents"], mean=2),
}
# Nothing in the rules was chosen for these. If that changes, move the scenario up.
HELD_OUT = {
    "five sizes, Poisson": S(_at((1, 1.5, 2, 4, 8), _crowded(0.3, 0.9, 0.2, 0.5, 0.8)), poisson=True),
    "quick servers, Poisson": S(
        _at((1, 3, 4), _queued(0.1, 0.1, 0.15, median=0.2, spread=0.8)), poisson=True
    ),
    "slow servers, Poisson": S(_at((1, 2, 3), _queued(1, 0.9, 0.9, median=1.8, spread=0.15)), poisson=True),
    "eight agents, tides, Poisson": S(
        _at((1, 2, 5), _queued(0.5, 0.6, 1)),
        poisson=True,
        routers=8,
        surge=lambda x: 1 + 0.6 * math.sin(math.tau * 2 * x),
    ),
    "short queues, Poisson": S(_at((1, 2, 4), _queued(0.4, 0.5, 0.7, patience=0.5)), poisson=True, timeout=3),
    "loses speed, Poisson": S(
        [
            P(0.6, 0, slots=0.8, trouble=lambda x: (0.005, 2.5 if 0.3 < x < 0.6 else 1)),
            P(1, 0.01, price=3, slots=1.2),
        ],
        poisson=True,
    ),
    "cheap brownout": S(
        [P(1, 0, trouble=lambda x: (0.2 if 0.3 < x < 0.6 else 0.01, 1)), P(1.2, 0.01, price=4)]
    ),
    "99% in time, Poisson": S(
        [P(0.8, 0.001, slots=0.6), P(1, 0.001, price=2, capacity=1.2), P(0.5, 0.03, price=0.5)],
        poisson=True,
        level=0.99,
    ),
}
HELD_OUT_MEANS = {
    "rare failures": S([P(0.7, 0.04), P(1.1, 0.01, price=2), P(1, 0.001, price=7)], mean=1.5),
    "long tails": S([P(1.5, 0, 1.1), P(1.8, 0, 0.5, price=2), P(0.9, 0, 0.2, price=4)], mean=2),
    "twelve arms": S([P(4 - 0.28 * i, 0.004, price=1.3**i) for i in range(12)], mean=2.5),
    "queues, tides, Poisson": replace(HELD_OUT["eight agents, tides, Poisson"], routers=2, mean=1.6),
}
