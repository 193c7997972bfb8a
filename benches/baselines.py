"""The baselines against the numba loops that an expert would write, and how the cost of a step grows."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import satisfice as sf

from . import baselines_numba
from .grid import RARE, TWENTY, race_on_paths, speed_up_columns
from .timing import Work, check_agreement, ours, race, rounded, times

# The first experiment of Baudry, Kaufmann and Maillard (2020).
PAIR = sf.Problem.bernoulli([0.8, 0.9], 0.85)
COINS = {"2 coins": PAIR, "10 coins": RARE}
GAUSSIAN = COINS | {"20 Gaussian arms": TWENTY}
BOUNDED = COINS | {"20 coins": sf.Problem.bernoulli(TWENTY.means, 0.8)}
UNIFORM = sf.Problem([sf.Uniform(0, 2 * mean) for mean in (0.3, 0.4, 0.45)], 0.4)
# Each is a policy, the problem's name, the problem, the horizon and the runs.
CELLS = [
    *(("ucb-v", *named, 20_000, 96) for named in GAUSSIAN.items()),
    *(("maillard:model=bernoulli", *named, 20_000, 96) for named in COINS.items()),
    ("maillard", "20 Gaussian arms", TWENTY, 20_000, 48),
    *(("npts", *named, 20_000, 24) for named in BOUNDED.items()),
    ("npts", "3 uniform arms", UNIFORM, 1000, 48),
    *(("rb-sda", *named, 20_000, 96) for named in GAUSSIAN.items()),
    *(("tsallis-inf", *named, 20_000, 48) for named in BOUNDED.items()),
    *(("glr-klucb", *named, 20_000, 24) for named in BOUNDED.items()),
    ("kl-ucb:rate=log,gamma=0.99", "10 coins", RARE, 20_000, 24),
]


def own_works() -> Iterator[tuple[str, Work]]:
    return ((f"{policy}, {name}", ours(problem, policy, *size)) for policy, name, problem, *size in CELLS)


def against_numba(cells: list = CELLS, repeats: int = 9) -> sf.Table:
    rows = []
    for policy, name, problem, horizon, runs in cells:
        coins, own = isinstance(problem.arms[0], sf.Bernoulli), ours(problem, policy, horizon, runs)
        theirs = partial(baselines_numba.simulate, policy, problem.means, coins, horizon)
        # The regrets have long tails, so their check takes more runs than the race does.
        regret = theirs(4 * runs) @ (np.max(problem.means) - problem.means)
        own_regret = ours(problem, policy, horizon, 16 * runs).call()[policy].regret
        agreement = check_agreement(f"{policy} on {name}", regret, 4 * runs, own_regret)
        peer, *costs = race_on_paths(Work(partial(theirs, runs), horizon * runs), own, repeats)
        rows.append([policy, name, rounded(costs[0]), *(times(peer / x) for x in costs), agreement])
    header = ["one core", "arms", "ns/step", *speed_up_columns(), "regret, numba / ours"]
    return sf.Table(header, rows, "The baselines against tuned numba")


def growth() -> sf.Table:
    rows = []
    for policy, problems in [("rb-sda", GAUSSIAN), ("npts", BOUNDED), ("glr-klucb", BOUNDED)]:
        for name, problem in problems.items():
            short, long = race(*(ours(problem, policy, x, 1_600_000 // x) for x in (10**3, 10**5)), repeats=9)
            rows.append([policy, name, times(long / short)])
    return sf.Table(["policy", "arms", "at 10⁵ steps against 10³"], rows, "The cost of a step as runs grow")


def tables() -> Iterator[sf.Table]:
    yield against_numba()
    yield growth()
