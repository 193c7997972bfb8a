"""How often the agent and the usual routers meet a target, and what they pay, in virtual time."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import satisfice as sf

from . import scenarios
from .routers import RIVALS, Routing, Selecting
from .traffic import SECONDS, Score, run

SEEDS = range(1, 6)
SHARES = {
    "standard": scenarios.STANDARD,
    "further": scenarios.FURTHER,
    "troubled": scenarios.TROUBLED,
    "priced": scenarios.PRICED,
    "held-out": scenarios.HELD_OUT,
}
MEANS = {"mean": scenarios.MEANS, "held-out mean": scenarios.HELD_OUT_MEANS}
FOR_SHARES: dict[str, Any] = {
    "sat-route": Routing,
    "sat-route, no deadline": partial(Routing, deadline=None),
    "sat-route, by select": Selecting,
    "sat-imed, half-life 1,000": partial(Routing, policy="sat-imed:model=bernoulli,half_life=1000"),
    "cheapest-ucb, half-life 1,000": partial(Routing, policy="cheapest-ucb:half_life=1000"),
} | RIVALS
FOR_MEANS = {"sat-route": Routing, "cheapest-ucb": partial(Routing, policy="cheapest-ucb")} | {
    name: RIVALS[name] for name in ("least pending", "ladder")
}

Found = dict[tuple[str, str, str], Score]  # By router, group and scenario. Each field is loads × seeds.


def _runs(router: str, group: str, name: str) -> Score:
    once = partial(run, (FOR_SHARES | FOR_MEANS)[router], (SHARES | MEANS)[group][name])
    return Score(*np.moveaxis([[once(load, seed) for seed in SEEDS] for load in SECONDS], -1, 0))


def _percent(share: Any) -> Any:
    return np.round(100 * share, 1)


def _summary(found: Found) -> sf.Table:
    rows = {router: list[Any]() for router in FOR_SHARES}
    for group, names in SHARES.items():
        cells = {r: np.array([found[r, group, name].share.mean(axis=1) for name in names]) for r in rows}
        best = np.max([cells[router] for router in RIVALS], axis=0)
        for router, row in rows.items():
            row.append(f"{_percent(cells[router].mean())} ({_percent((cells[router] - best).min())})")
    caption = "Each router's % in time, and in brackets its worst cell against the best rival"
    return sf.Table(["router", *SHARES], [[router, *row] for router, row in rows.items()], caption)


def _by_load(found: Found, group: str) -> sf.Table:
    rows = []
    for name in SHARES[group]:
        rival = max(RIVALS, key=lambda router: np.mean(found[router, group, name].share))
        ours, theirs = found["sat-route", group, name], found[rival, group, name]
        prices = f"{np.mean(ours.price):.2f} / {np.mean(theirs.price):.2f}" * name.startswith("price")
        best = f"{_percent(np.mean(theirs.share))}, {rival}"
        rows.append([name, *_percent(np.mean(ours.share, axis=1)), best, prices])
    header = ["scenario", *map(str, SECONDS), "best rival", "price, ours / its"]
    return sf.Table(header, rows, f"Sat-Route by the load, in the {group} scenarios")


def _with_prices(found: Found, group: str) -> sf.Table:
    routers, rows = ("sat-route", "least pending", "ladder"), []
    for name in SHARES[group]:
        light, busy = np.split(found["sat-route", group, name].share, [1])
        scores = [np.array(found[router, group, name])[:2, 1:].mean(axis=(1, 2)) for router in routers]
        cells = [f"{_percent(share)} at {price:.2f}" for share, price in scores]
        rows.append([name, *cells, _percent(busy.min()), _percent(light.mean())])
    header = ["scenario", *routers, "our worst run", "ours at a load of 1"]
    return sf.Table(
        header, rows, f"% in time and mean price at loads of 16 or more, in the {group} scenarios"
    )


def _means(found: Found, group: str) -> sf.Table:
    rows = []
    for name, scenario in MEANS[group].items():
        ours, scores = found["sat-route", group, name], [found[router, group, name] for router in FOR_MEANS]
        cells = [f"{np.mean(score.mean[1:]):.2f} at {np.mean(score.price[1:]):.2f}" for score in scores]
        met = [f"{np.sum(means[1:] <= scenario.mean)}" for means in (ours.mean, ours.early_mean)]
        rows.append([name, scenario.mean, *cells, " / ".join(met), round(np.mean(ours.mean[0]), 2)])
    header = ["scenario", "target", *FOR_MEANS, "our runs that meet it, whole / early", "ours at a load of 1"]
    return sf.Table(header, rows, f"Mean seconds and price at loads of 16 or more, in the {group} scenarios")


def tables() -> Iterator[sf.Table]:
    jobs = [
        (router, group, name)
        for routers, groups in ((FOR_SHARES, SHARES), (FOR_MEANS, MEANS))
        for router in routers
        for group, names in groups.items()
        for name in names
    ]
    with ProcessPoolExecutor() as pool:
        found = dict(zip(jobs, pool.map(_runs, *zip(*jobs, strict=True)), strict=True))
    yield _summary(found)
    yield from (_by_load(found, group) for group in ("standard", "further", "troubled"))
    yield from (_with_prices(found, group) for group in ("priced", "held-out"))
    yield from (_means(found, group) for group in MEANS)
