"""What instances, an estimated noise and heavy tails cost, and the memory of windows and delays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import satisfice as sf

from .grid import TWENTY, on_path, paths
from .timing import Work, costs_against_first, fresh_process, ours, race, rounded, times

HORIZON, RUNS = 10_000, 256
ESTIMATING = ("ucb1", "thompson", "imed", "sat-imed")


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
    heavy = sf.Problem([sf.StudentT(m, df=3, scale=3**-0.5) for m in TWENTY.means], 0.8)
    return {
        "Gaussian arms": ours(TWENTY, "ucb1", HORIZON, RUNS),
        "Student's t arms": ours(heavy, "ucb1", HORIZON, RUNS),
    }


def estimating(policy: str) -> list[Work]:
    return [ours(TWENTY, name, HORIZON, RUNS) for name in (policy, f"{policy}:noise=estimate")]


def own_works() -> Iterator[tuple[str, Work]]:
    for case in INSTANCES:
        name, _, many = instances(*case)
        yield f"instances, {name}, T={case[2]}", many
    yield from others().items()
    for policy in ESTIMATING:
        yield f"{policy}, an estimated noise", estimating(policy)[1]


def peak(horizon: int, size: int) -> float:
    call = f"sf.simulate(sf.paper.setting(1), 'ucb1:window={size}', horizon={horizon}, runs=1, delay={size})"
    return fresh_process(f"import satisfice as sf\n{call}")[1]


def tables() -> Iterator[sf.Table]:
    rows = []
    for case in INSTANCES:
        name, *works = instances(*case)
        one, many = race(*works, repeats=40)
        rows.append([name, case[2], times(many / one)])
    yield sf.Table(["20 arms", "T", "cost against one problem"], rows, "Instances")
    rows = []
    for policy in ESTIMATING:
        costs = race(*(on_path(path, work) for path in paths() for work in estimating(policy)), repeats=30)
        rows.append(
            [policy, *(times(later / known) for known, later in zip(costs[::2], costs[1::2], strict=True))]
        )
    yield sf.Table(
        ["20 arms", *(f"cost against a known noise, {path}" for path in paths())], rows, "An estimated noise"
    )
    yield sf.Table(
        ["UCB1, 20 arms", "cost against Gaussian arms"], costs_against_first(others()), "Heavy tails"
    )
    sizes = [(10**5, 100), (10**8, 100), (10**7, 10**6), (10**8, 10**6)]
    peaks = [peak(*size) for size in sizes]
    rows = [[*size, rounded(mb), times(mb / peaks[0])] for size, mb in zip(sizes, peaks, strict=True)]
    yield sf.Table(["T", "window and delay", "peak MB", "against the first"], rows, "Memory")
