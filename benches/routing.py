"""How often the agent and the usual routers meet a target, and what they pay, in virtual time."""

import math
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import satisfice as sf

from .routers import RIVALS, Routing, Selecting
from .traffic import SECONDS, run
from .traffic import Provider as P

SEEDS = range(1, 6)
OURS = {
    "sat-route": Routing,
    "sat-route, by select": Selecting,
    "sat-imed, half-life 1,000": partial(Routing, policy="sat-imed:model=bernoulli,half_life=1000"),
    "cheapest-ucb, half-life 1,000": partial(Routing, policy="cheapest-ucb:half_life=1000"),
}
ROUTERS: dict[str, Any] = OURS | RIVALS


def _crowded(*capacities: float, prices: tuple[float, ...] = (1, 1, 1)) -> list[P]:
    return [P(1, 0.005, capacity=c, price=price) for c, price in zip(capacities, prices, strict=True)]


# The usual ten.
STANDARD = {
    "steady": [P(1, 0.01), P(1.2, 0.03), P(1, 0.10), P(2.5, 0.02)],
    "slow": [P(2, 0.01, 0.1), P(0.5, 0.15), P(0.5, 0.30)],
    "dies": [P(1, 0.01, dead=(1 / 3, 9)), P(2, 0.02, 0.1), P(1, 0.20)],
    "hangs": [P(1, 0.01, hung=(1 / 3, 9)), P(2, 0.02, 0.1), P(1, 0.20)],
    "recovers": [P(1, 0.01, dead=(0.25, 0.5)), P(1, 0.12), P(1, 0.20)],
    "load": _crowded(0.6, 0.45, 0.3),
    "rate limit": [P(1, 0.01, rate=0.5), P(1, 0.01, rate=0.35), P(1, 0.10)],
    "none meets": [P(1, 0.10), P(1, 0.20), P(1, 0.40)],
    "price": [P(1, 0.12), P(1, 0.025, price=2), P(1, 0.005, price=10)],
    "price, outage": [P(1, 0.12), P(1, 0.025, price=2, dead=(0.25, 0.5)), P(1, 0.005, price=10)],
}
# Sat-Route's rule was chosen on those and on these. A name with "Poisson" has such arrivals.
ALSO_TUNED = {
    "load, Poisson": _crowded(1.3, 1.0, 0.7),
    "near capacity, Poisson": _crowded(0.9, 0.8, 0.7),
    "price, load": _crowded(0.5, 0.6, 1.0, prices=(1, 2, 5)),
    "price, rate limit": [P(1, 0.01, rate=0.5), P(1, 0.01, price=3)],
    "twelve arms": [P(1, 0.01 + 0.025 * i) for i in range(12)],
}
# Nothing in the rule was chosen for these. If that changes, move the scenario up.
HELD_OUT = {
    "brownout": [P(0.8, 0, trouble=lambda x: (0.3 if x > 0.4 else 0.005, 1)), P(1.5, 0.03), P(0.7, 0.15)],
    "slows down": [P(1, 0, trouble=lambda x: (0.005, 1 + 3 * x)), P(1.4, 0.025, 0.2), P(0.6, 0.12)],
    "flaps": [P(0.7, 0, trouble=lambda x: (1 if x * 20 % 1 > 0.7 else 0.005, 1)), P(1.2, 0.03), P(1, 0.1)],
    "take turns": [
        P(1, 0, trouble=lambda x, i=i: (0.09 + 0.085 * math.sin(math.tau * (2 * x + i / 3)), 1))
        for i in range(3)
    ],
    "all die": [P(1, errors, dead=(0.45, 0.455)) for errors in (0.01, 0.04, 0.2)],
    "rolling hangs": [P(0.9, 0.015, hung=(0.2 * i + 0.1, 0.2 * i + 0.25)) for i in range(4)],
    "long tails": [P(0.4, 0.005, 1.5), P(0.9, 0.005, 0.8), P(1.9, 0.01, 0.2)],
    "hangs, Poisson": [P(0.8, 0.005, hung=(0.3, 0.6)), P(1.3, 0.03), P(1, 0.1), P(1, 0, dead=(0, 9))],
    "loses a server, Poisson": [
        P(1, 0.01, capacity=1.3),
        P(0.8, 0.01, capacity=1),
        P(1, 0.01, capacity=2, dead=(0.4, 0.7)),
    ],
    "price ladder": [
        P(1, errors, price=2**i) for i, errors in enumerate((0.3, 0.15, 0.08, 0.03, 0.01, 0.002))
    ],
    "price, borderline": [P(1, 0.055), P(1, 0.04, price=3), P(1, 0.01, price=9)],
}
GROUPS = {"standard": STANDARD, "further": ALSO_TUNED, "held-out": HELD_OUT}
SCENARIOS = STANDARD | ALSO_TUNED | HELD_OUT


def _cells(router: str, scenario: str) -> Any:
    """The share in percent and the price, for each number of workers."""
    once = partial(run, ROUTERS[router], SCENARIOS[scenario], poisson="Poisson" in scenario)
    return np.array([np.mean([once(workers, seed) for seed in SEEDS], axis=0) for workers in SECONDS]) * [
        100,
        1,
    ]


def _summary(found: dict[tuple[str, str], Any]) -> sf.Table:
    columns: dict[str, list[float]] = {}
    for group, scenarios in GROUPS.items():
        shares = {router: np.array([found[router, name][:, 0] for name in scenarios]) for router in ROUTERS}
        best = np.max([shares[router] for router in RIVALS], axis=0)
        columns[f"{group}: % in time"] = [round(x.mean(), 1) for x in shares.values()]
        columns[f"{group}: worst cell"] = [round((x - best).min(), 1) for x in shares.values()]
    rows = [list(row) for row in zip(ROUTERS, *columns.values(), strict=True)]
    return sf.Table(["router", *columns], rows, "Each router, and its worst cell against the best rival")


def _details(found: dict[tuple[str, str], Any], scenarios: dict[str, Any], caption: str) -> sf.Table:
    rows = []
    for name in scenarios:
        rival = max(RIVALS, key=lambda router: found[router, name][:, 0].mean())
        ours, theirs = found["sat-route", name], found[rival, name]
        prices = f"{ours[:, 1].mean():.2f} / {theirs[:, 1].mean():.2f}" * name.startswith("price")
        rows.append([name, *ours[:, 0].round(1), f"{theirs[:, 0].mean():.1f}, {rival}", prices])
    return sf.Table(["scenario", *map(str, SECONDS), "best rival", "price, ours / its"], rows, caption)


def tables() -> Iterator[sf.Table]:
    pairs = [(router, scenario) for router in ROUTERS for scenario in SCENARIOS]
    with ProcessPoolExecutor() as pool:
        found = dict(zip(pairs, pool.map(_cells, *zip(*pairs, strict=True)), strict=True))
    yield _summary(found)
    for group, scenarios in GROUPS.items():
        yield _details(found, scenarios, f"Sat-Route by the number of workers, in the {group} scenarios")
