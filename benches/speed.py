"""Against the cost of the random numbers alone."""

from collections.abc import Iterator

import numpy as np
import satisfice as sf

from .timing import Work, ours, race, rounded, times


def tables() -> Iterator[sf.Table]:
    one = sf.paper.setting(1)
    rng, out, native = np.random.Generator(np.random.SFC64(1)), np.empty(8192), one._native
    works = {
        "NumPy, one normal draw (SFC64, in bulk)": Work(
            lambda: [rng.standard_normal(out=out) for _ in range(500)], 500 * 8192
        ),
        "ours, one normal reward, copied to Python": Work(
            lambda: [native.rewards(0, 1, run, 8192).size for run in range(500)], 500 * 8192
        ),
        "the floor: one arm's rewards, drawn and summed": ours(
            sf.Problem.gaussian([0], 0), "greedy", 10**6, 20
        ),
    }
    costs = race(*works.values())
    rows = [[name, rounded(cost), times(cost / costs[0])] for name, cost in zip(works, costs, strict=True)]
    yield sf.Table(["one core", "ns", "cost against NumPy"], rows, "The random numbers alone")
