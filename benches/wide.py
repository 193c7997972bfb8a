"""The wide grid: the usual policies in the harder worlds, against a numba loop for each."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from statistics import geometric_mean
from typing import Any

import numpy as np
import satisfice as sf

from . import wide_numba
from .grid import race_on_paths, speed_up_columns
from .timing import Work, ours, rounded, times

POLICIES = {"ucb1": "UCB1", "thompson": "Thompson", "imed": "IMED", "sat-imed": "Sat-IMED"}
SIZES = {"change": 2500, "drift": 2500, "delay": 100, "batch": 100, "half_life": 1000, "window": 2000}
NAMES = {name: name for name in SIZES} | {"change": "changes", "batch": "batches", "half_life": "half-life"}
NAMES["noise"] = "estimated noise"
HORIZON, LEVEL = 10_000, 0.8


def phases(arms: int, size: int) -> np.ndarray:
    """After each phase, the means move on by about a third of the arms."""
    return np.array(
        [np.roll(np.arange(arms) / arms, (arms // 3 + 1) * j) for j in range(HORIZON // size + 2)]
    )


def case(
    policy: Any, worlds: Sequence[str], arms: int, family: str = "gaussian"
) -> tuple[sf.Problem, Any, dict[str, int]]:
    """The problem, the policy and the lateness of these worlds together."""
    problem = getattr(sf.Problem, family)(np.arange(arms) / arms, LEVEL)
    for world in {"change", "drift"}.intersection(worlds):
        starts = {1 + j * SIZES[world]: row for j, row in enumerate(phases(arms, SIZES[world]))}
        problem = sf.Problem.changing(starts, LEVEL, drift=world == "drift", family=family)
    learns, late = (
        {name: SIZES[name] for name in worlds if name in kind}
        for kind in [("half_life", "window"), ("delay", "batch")]
    )
    noise = {"noise": "estimate"} if "noise" in worlds else {}
    return problem, sf.with_options(policy, **learns, **noise), late


def own_work(policy: str, world: str, arms: int = 20) -> Work:
    problem, learning, late = case(policy, [world], arms)
    return ours(problem, {"ours": learning}, HORIZON, 64 if policy == "thompson" else 256, **late)


def own_works() -> Iterator[tuple[str, Work]]:
    for world, policy in product(SIZES, POLICIES):
        yield f"{NAMES[world]}, {POLICIES[policy]}", own_work(policy, world)


def measure(policy: str, world: str, arms: int, repeats: int) -> tuple[list[float], str]:
    """Nanoseconds for a step, the peer's and then ours on each path, and what each side lost against a reward of 1."""
    own, rng = own_work(policy, world, arms), np.random.Generator(np.random.SFC64(1))
    peer = partial(wide_numba.loop(policy, world), phases(arms, SIZES[world]), SIZES[world], LEVEL, HORIZON)
    lost = HORIZON * (1 - own.call()["ours"].mean_reward)
    theirs, error = peer(lost.size, rng), lost.std(ddof=1) * (2 / lost.size) ** 0.5
    if abs(theirs - lost.mean()) > 4 * error:
        sys.exit(
            f"numba's {policy} loses {theirs:.0f} under {world}, and ours {lost.mean():.0f} ± {error:.0f}"
        )
    # A shorter turn is more often undisturbed, so the slower side plays fewer runs.
    quarter = Work(partial(peer, lost.size // 4, rng), own.units / 4)
    costs = race_on_paths(quarter, own, repeats)
    return costs, f"{theirs:,.0f} / {lost.mean():,.0f}"


def speed_ups(costs: list[float]) -> list[float]:
    return [costs[0] / cost for cost in costs[1:]]


def tables() -> Iterator[sf.Table]:
    cells, speeds = list(product(SIZES, POLICIES)), speed_up_columns()
    measured = [measure(policy, world, 20, repeats=30) for world, policy in cells]
    rows: list[list[Any]] = [
        [f"{NAMES[world]}, {POLICIES[policy]}", *map(rounded, costs[:2]), *map(times, speed_ups(costs)), lost]
        for (world, policy), (costs, lost) in zip(cells, measured, strict=True)
    ]
    ratios = np.array([speed_ups(costs) for costs, _ in measured])
    for name, summary in [("geometric mean", geometric_mean), ("worst", min)]:
        rows.append([name, "", "", *(times(summary(column)) for column in ratios.T), ""])
    columns = ["one core", "numba, ns/step", "ours, ns/step", *speeds, "loss, numba / ours"]
    yield sf.Table(columns, rows, "The wide grid")

    rows = []
    for arms in (5, 80):
        ratios = np.array([speed_ups(measure(policy, world, arms, repeats=5)[0]) for world, policy in cells])
        for name, summary in [("geometric mean", geometric_mean), ("worst", min)]:
            rows.append([f"{arms} arms, {name}", *(times(summary(column)) for column in ratios.T)])
    yield sf.Table(["the wide grid", *speeds], rows, "The wide grid at other sizes")
