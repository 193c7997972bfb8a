"""Forgetting and delay against tuned numba, and what instances, changes and heavy tails cost."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import satisfice as sf

from . import world_numba
from .grid import TWENTY, on_path, paths
from .timing import Work, check_agreement, costs_against_first, fresh_process, ours, race, rounded, times

HORIZON, RUNS = 10_000, 256
CELLS = [("half_life", 1000), ("window", 2000), ("delay", 100)]
ARMS = (20, 5, 80)


def ucb1_under(what: str, size: int, arms: int) -> Work:
    policy, late = ("ucb1", {what: size}) if what == "delay" else (f"ucb1:{what}={size}", {})
    return ours(sf.Problem.gaussian(np.arange(arms) / arms, 0.8), {"ours": policy}, HORIZON, RUNS, **late)


def against_numba(what: str, size: int, arms: int) -> list[Any]:
    means = np.arange(arms) / arms

    def peer(runs: int) -> Any:
        rng = np.random.Generator(np.random.SFC64(0))
        return getattr(world_numba, what)(means, size, HORIZON, runs, rng) / runs

    own, their_regret = ucb1_under(what, size, arms), peer(RUNS) @ (means[-1] - means)
    agreement = check_agreement(what, their_regret, RUNS, own.call()["ours"].regret)
    theirs = Work(partial(peer, RUNS // 2), HORIZON * (RUNS // 2))
    costs = race(theirs, *(on_path(path, own) for path in paths()), repeats=40)
    return [
        f"{what}={size}, {arms} arms",
        *map(rounded, costs[:2]),
        *(times(costs[0] / cost) for cost in costs[1:]),
        agreement,
    ]


def instances(policy: Any, levels: bool, horizon: int) -> tuple[str, Work, Work]:
    """One problem, and many. Each of those is the one problem shuffled, so that both sides have the same work."""
    rng, runs = np.random.default_rng(1), 4_000_000 // horizon
    means = rng.permuted(np.tile(TWENTY.means, (runs, 1)), axis=1)
    many = sf.Problem.instances(means, 0.8 + 1e-9 * rng.random(runs) if levels else 0.8)
    name = (policy if isinstance(policy, str) else "a compiled index") + ", a level for each" * levels
    return name, ours(TWENTY, policy, horizon, runs), ours(many, policy, horizon, runs)


@sf.compiled
def compiled_index(means: Any, counts: Any, t: int, level: float, noise: float) -> Any:
    return (means - level) * counts**0.75


INSTANCES = [
    ("sat-ucb", False, HORIZON),
    ("sat-ucb", True, HORIZON),
    ("ucb1", False, HORIZON),
    ("thompson", False, HORIZON),
    (compiled_index, True, HORIZON),
    ("sat-ucb", True, 200),
]


def others() -> dict[str, Work]:
    means = {1: TWENTY.means, HORIZON // 2: TWENTY.means[::-1]}
    worlds = {
        "arms that stand still": (TWENTY, "ucb1"),
        "an abrupt change": (sf.Problem.changing(means, 0.8), "ucb1"),
        "a drift": (sf.Problem.changing(means, 0.8, drift=True), "ucb1"),
        "an estimated noise": (TWENTY, "ucb1:noise=estimate"),
        "Student's t arms": (
            sf.Problem([sf.StudentT(m, df=3, scale=3**-0.5) for m in TWENTY.means], 0.8),
            "ucb1",
        ),
        "Thompson, window=2000": (TWENTY, "thompson:window=2000"),
        "Thompson, half_life=1000": (TWENTY, "thompson:half_life=1000"),
        "Sat-IMED, half_life=1000": (TWENTY, "sat-imed:half_life=1000"),
        "IMED, half_life=1000": (TWENTY, "imed:half_life=1000"),
    }
    return {name: ours(*world, HORIZON, 64) for name, world in worlds.items()}


def own_works() -> Iterator[tuple[str, Work]]:
    for arms in ARMS:
        for what, size in CELLS:
            yield f"{what}={size}, {arms} arms", ucb1_under(what, size, arms)
    for case in INSTANCES:
        name, _, many = instances(*case)
        yield f"instances, {name}, T={case[2]}", many
    yield from others().items()


def peak(horizon: int, size: int) -> float:
    call = f"sf.simulate(sf.paper.setting(1), 'ucb1:window={size}', horizon={horizon}, runs=1, delay={size})"
    return fresh_process(f"import satisfice as sf\n{call}")[1]


def tables() -> Iterator[sf.Table]:
    speeds = [f"speed-up, {path}" for path in paths()]
    columns = ["UCB1", "numba, ns/step", "ours, ns/step", *speeds, "regret, numba / ours"]
    yield sf.Table(
        columns,
        [against_numba(*cell, arms) for arms in ARMS for cell in CELLS],
        "Forgetting and delay against tuned numba",
    )
    rows = []
    for case in INSTANCES:
        name, *works = instances(*case)
        one, many = race(*works, repeats=40)
        rows.append([name, case[2], times(many / one)])
    yield sf.Table(["20 arms", "T", "cost against one problem"], rows, "Instances")
    yield sf.Table(
        ["20 arms, UCB1 unless named", "cost against UCB1 among arms that stand still"],
        costs_against_first(others()),
        "Other worlds",
    )
    sizes = [(10**5, 100), (10**8, 100), (10**7, 10**6), (10**8, 10**6)]
    peaks = [peak(*size) for size in sizes]
    rows = [[*size, rounded(mb), times(mb / peaks[0])] for size, mb in zip(sizes, peaks, strict=True)]
    yield sf.Table(["T", "window and delay", "peak MB", "against the first"], rows, "Memory")
