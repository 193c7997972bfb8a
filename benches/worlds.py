"""The plain engine against tuned numba, and what instances, changes and heavy tails cost."""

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


def against_numba(what: str, size: int, arms: int = 20) -> list[Any]:
    problem = sf.Problem.gaussian(means := np.arange(arms) / arms, 0.8)

    def peer(runs: int) -> Any:
        rng = np.random.Generator(np.random.SFC64(0))
        return getattr(world_numba, what)(means, size, HORIZON, runs, rng) / runs

    policy, late = ("ucb1", {what: size}) if what == "delay" else (f"ucb1:{what}={size}", {})
    own, their_regret = ours(problem, policy, HORIZON, RUNS, **late), peer(RUNS) @ (means[-1] - means)
    agreement = check_agreement(what, their_regret, RUNS, own.call()[policy].regret)
    theirs = Work(partial(peer, RUNS // 2), HORIZON * (RUNS // 2))
    costs = race(theirs, *(on_path(path, own) for path in paths()), repeats=40)
    return [
        f"{what}={size}, {arms} arms",
        *map(rounded, costs[:2]),
        *(times(costs[0] / cost) for cost in costs[1:]),
        agreement,
    ]


def instances(policy: Any, horizon: int, levels: bool) -> list[Any]:
    """Each row is the one problem shuffled, so that both sides have the same work."""
    rng, runs = np.random.default_rng(1), 4_000_000 // horizon
    means = rng.permuted(np.tile(TWENTY.means, (runs, 1)), axis=1)
    many = sf.Problem.instances(means, 0.8 + 1e-9 * rng.random(runs) if levels else 0.8)
    one, other = race(*(ours(problem, policy, horizon, runs) for problem in (TWENTY, many)), repeats=40)
    name = (policy if isinstance(policy, str) else "a compiled index") + ", a level for each" * levels
    return [name, horizon, times(other / one)]


@sf.compiled
def compiled_index(means: Any, counts: Any, t: int, level: float, noise: float) -> Any:
    return (means - level) * counts**0.75


def others() -> list[list[Any]]:
    means = {1: TWENTY.means, HORIZON // 2: TWENTY.means[::-1]}
    worlds = {
        "the fast engine": (TWENTY, "ucb1"),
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
    return costs_against_first({name: ours(*world, HORIZON, 64) for name, world in worlds.items()})


def peak(horizon: int, size: int) -> float:
    call = f"sf.simulate(sf.paper.setting(1), 'ucb1:window={size}', horizon={horizon}, runs=1, delay={size})"
    return fresh_process(f"import satisfice as sf\n{call}")[1]


def tables() -> Iterator[sf.Table]:
    speeds = [f"speed-up, {path}" for path in paths()]
    columns = ["UCB1", "numba, ns/step", "ours, ns/step", *speeds, "regret, numba / ours"]
    yield sf.Table(
        columns,
        [against_numba(*cell, arms) for arms in (20, 5, 80) for cell in CELLS],
        "The plain engine against tuned numba",
    )
    cases = [
        ("sat-ucb", False),
        ("sat-ucb", True),
        ("ucb1", False),
        ("thompson", False),
        (compiled_index, True),
    ]
    rows = [instances(policy, HORIZON, levels) for policy, levels in cases] + [
        instances("sat-ucb", 200, True)
    ]
    yield sf.Table(["20 arms", "T", "cost against one problem"], rows, "Instances")
    yield sf.Table(["20 arms, UCB1 unless named", "cost against plain UCB1"], others(), "Other worlds")
    sizes = [(10**5, 100), (10**8, 100), (10**7, 10**6), (10**8, 10**6)]
    peaks = [peak(*size) for size in sizes]
    rows = [[*size, rounded(mb), times(mb / peaks[0])] for size, mb in zip(sizes, peaks, strict=True)]
    yield sf.Table(["T", "window and delay", "peak MB", "against the first"], rows, "Memory")
