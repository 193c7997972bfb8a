"""Against the fastest peer, and against the cost of the random numbers alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import satisfice as sf

from . import tuned_numba
from .timing import Work, check_agreement, ours, race, rounded, times


def tables() -> Iterator[sf.Table]:
    one, thousand = sf.paper.setting(1), sf.Problem.gaussian(np.arange(1000) / 1000, 0.8)
    # The runs are such that both sides take about as long, and so meet the same noise.
    cases = [
        ("Sat-UCB, S = 0.8, T = 10⁴", one, "sat-ucb", 10_000, 4000, 400),
        ("Sat-UCB, S = 1.0, T = 5·10⁴", one.with_level(1), "sat-ucb", 50_000, 400, 100),
        ("UCB1, T = 10⁴", one, "ucb1", 10_000, 1600, 400),
        ("UCB1, 1,000 arms, T = 10⁵", thousand, "ucb1", 100_000, 40, 3),
        ("Thompson, T = 10⁴", one, "thompson", 10_000, 500, 120),
    ]
    rows = []
    for name, problem, policy, horizon, runs, their_runs in cases:
        peer = Work(
            partial(tuned_numba.simulate, policy, problem.means, problem.level, horizon, their_runs),
            horizon * their_runs,
        )
        own = ours(problem, policy, horizon, runs)
        agreement = check_agreement(
            name, peer.call() @ (problem.means.max() - problem.means), their_runs, own.call()[policy].regret
        )
        own_time, their_time = race(own, peer)
        rows.append([name, rounded(own_time), rounded(their_time), times(their_time / own_time), agreement])
    yield sf.Table(
        ["one core", "ours, ns/step", "numba, ns/step", "speed-up", "regret, numba / ours"],
        rows,
        "Against tuned numba",
    )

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
        "a whole step of Sat-UCB, S = 0.8": ours(one, "sat-ucb", 10_000, 1000),
    }
    costs = race(*works.values())
    rows = [[name, rounded(cost), times(cost / costs[0])] for name, cost in zip(works, costs, strict=True)]
    yield sf.Table(["one core", "ns", "cost against NumPy"], rows, "The random numbers alone")
