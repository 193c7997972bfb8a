"""Threshold bandits against the numba loops that an expert would write, and what a measure on request costs."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import satisfice as sf

from . import thresholds_numba as peer
from .grid import TWENTY, race_on_paths, speed_up_columns
from .timing import Work, check_agreement, fresh_process, ours, race, rounded, times

HORIZON = 10_000
MEASURES = ["cost_regret", "lenient_regret:gap=count", "discounted_regret", "belief_regret"]
CHANCES = np.array([(0, 0.1, 0.8, 0.1, 0), (0.2,) * 5, (0.45, 0.05, 0, 0.05, 0.45)])
LATENCIES = np.array([(0.9, 1.2), (1.0, 0.6), (1.2, 0.3), (1.5, 0.1), (1.3, 0.9)])
SPREADS = np.column_stack([np.linspace(0, 0.95, 20), np.linspace(2, 0.3, 20)])
# The arms, their family and parameters for the peer, and whether lower is better.
ARMS = {
    "3 discrete arms": (
        [sf.Empirical(range(5), x) for x in CHANCES],
        peer.TABLE,
        CHANCES.cumsum(axis=1)[:, :-1],
        False,
    ),
    "5 log-normal arms": (
        [sf.LogNormal(mean, sigma=sigma) for mean, sigma in LATENCIES],
        peer.LOG_NORMAL,
        [(np.log(mean) - sigma**2 / 2, sigma) for mean, sigma in LATENCIES],
        True,
    ),
    "20 Gaussian arms": ([sf.Gaussian(*x) for x in SPREADS], peer.GAUSSIAN, SPREADS, False),
}


def shuffled(count: int) -> np.ndarray:
    """So many distinct bars, in an order that does not repeat within a run."""
    return np.random.default_rng(0).permutation(np.resize(np.linspace(0.3, 2.5, count), HORIZON))


CELLS = [
    ("3 discrete arms", [1, 3, 2, 4]),
    ("5 log-normal arms", shuffled(10)),
    *(("20 Gaussian arms", shuffled(count)) for count in (10, 100, 1000)),
]


def problems() -> Iterator[tuple[list, sf.Problem, int]]:
    for (name, bars), censored in product(CELLS, (False, True)):
        arms, _, _, minimize = ARMS[name]
        problem = sf.Problem(arms, 0.5, within=bars, minimize=minimize, censored=censored)
        count = len(problem.means)
        yield (
            [name, count, "censored" if censored else "seen"],
            problem,
            32 if count > 100 else 128 if count > 4 else 512,
        )


def own_works() -> Iterator[tuple[str, Work]]:
    for row, problem, runs in problems():
        yield ", ".join(map(str, row)), ours(problem, "threshold-ucb", HORIZON, runs)


def against_numba(repeats: int = 9) -> sf.Table:
    rows = []
    for row, problem, runs in problems():
        theirs, own = (
            partial(peer.simulate, problem, *ARMS[row[0]][1:3], HORIZON),
            ours(problem, "threshold-ucb", HORIZON, runs),
        )
        own_regret = ours(problem, "threshold-ucb", HORIZON, 4 * runs).call()["threshold-ucb"].regret
        agreement = check_agreement(f"threshold-ucb on {row}", theirs(runs), runs, own_regret)
        numba, *costs = race_on_paths(Work(partial(theirs, runs), HORIZON * runs), own, repeats)
        rows.append([*row, rounded(costs[0]), *(times(numba / x) for x in costs), agreement])
    header = ["one core", "bars", "draws", "ns/step", *speed_up_columns(), "regret, numba / ours"]
    return sf.Table(header, rows, "Threshold bandits against tuned numba")


def peak(bars: int, censored: bool) -> float:
    options = f"within=numpy.linspace(0, 2, {bars}), minimize=False, censored={censored}"
    problem = f"sf.Problem.gaussian(numpy.linspace(0, 1, 200), 0.5, {options})"
    call = f"sf.simulate({problem}, 'threshold-ucb', horizon={HORIZON}, runs=8, threads=1)"
    return fresh_process(f"import satisfice as sf\n{call}")[1]


def memory() -> sf.Table:
    """With 200 arms, the bars stand out from what the imports take."""
    rows = []
    for censored in (False, True):
        one = peak(1, censored)
        added = (rounded(peak(bars, censored) - one) for bars in (250, 500, 1000))
        rows.append(["censored" if censored else "seen", *added])
    return sf.Table(["draws", "250 bars", "500 bars", "1,000 bars"], rows, "MB beyond those of one bar")


def costs_of_measures() -> sf.Table:
    priced = sf.Problem.gaussian(TWENTY.means, TWENTY.level, prices=range(20))
    phases = {1 + 2500 * phase: np.roll(TWENTY.means, 7 * phase) for phase in range(4)}
    changing = sf.Problem.changing(phases, TWENTY.level, prices=range(20))
    cells = [(policy, "standing still", priced) for policy in ("sat-ucb", "ucb1", "thompson")]
    cells += [("ucb1", "level out of reach", priced.with_level(1)), ("ucb1", "abrupt changes", changing)]
    rows = []
    for policy, name, problem in cells:
        plain, *costs = race(*(ours(problem, policy, HORIZON, 128, measures=x) for x in [(), *MEASURES]))
        rows.append([policy, name, *(times(cost / plain) for cost in costs)])
    return sf.Table(["policy", "arms", *MEASURES], rows, "The cost of a run with a measure on request")


def tables() -> Iterator[sf.Table]:
    yield against_numba()
    yield memory()
    yield costs_of_measures()
