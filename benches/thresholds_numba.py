"""The loops that an expert would write with numba for `threshold-ucb`, on one core.

Each keeps whatever did not change since the last step, and returns one run's regret. Ties go to the first arm. Make
them faster if you can; never slower.
"""

from functools import cache

import numpy as np

from .baselines_numba import tuned

TABLE, GAUSSIAN, LOG_NORMAL = range(3)


@cache
def loop_for(family, is_censored):
    """numba takes both for constants. The draws are written out, since a call would count references at every step.

    A table's `shapes` are the cumulative chances of 0, 1 and so on. The others have a location and a scale.
    """

    @tuned
    def loop(shapes, bars, cycle, gaps, radii, inverses, widths, rng):
        count, place, regret = len(shapes), 0, 0.0
        n, inverse, width = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
        k, shape = np.zeros((count, bars.size), np.int64), (count, bars.size)
        at_risk, reached, ratios, shares = np.zeros(shape), np.zeros(shape), np.ones(shape), np.ones(shape)
        lower = np.append(-1e300, bars[:-1])
        for t in range(1, radii.size):
            rank, place = cycle[np.uint64(place)], 0 if place + 1 == cycle.size else place + 1
            arm, best, radius = np.uint64(t - 1), -1.0, radii[t]
            for i in range(count if t > count else 0):
                if is_censored:
                    index = shares[i, rank] + radius * widths[np.uint64(k[i, rank])]
                else:
                    index = reached[i, rank] * inverse[i] + radius * width[i]
                if index > best:
                    arm, best = np.uint64(i), index
            if family == TABLE:
                uniform, x = rng.random(), 0.0
                for value in range(4):
                    x += uniform >= shapes[arm, value]
            else:
                x = shapes[arm, 0] + shapes[arm, 1] * rng.standard_normal()
                x = x if family == GAUSSIAN else -np.exp(x)
            if is_censored:
                for j in range(np.int64(rank) + 1):
                    k[arm, j] += 1
                    at_risk[arm, j] += x >= lower[j]
                    reached[arm, j] += x >= bars[j]
                    ratios[arm, j] = (reached[arm, j] + 1e-300) / (at_risk[arm, j] + 1e-300)
                share = 1.0
                for j in range(bars.size):
                    share *= ratios[arm, j]
                    shares[arm, j] = share
            else:
                for j in range(bars.size):
                    reached[arm, j] += x >= bars[j]
                n[arm] += 1
                inverse[arm], width[arm] = inverses[np.uint64(n[arm])], widths[np.uint64(n[arm])]
            regret += gaps[rank, arm]
        return regret

    return loop


def simulate(problem, family, shapes, horizon, runs, seed=0):
    """The mean regret. Log-normal draws are latencies, and are negated with their bars."""
    steps = np.array(problem.within) * (-1 if family == LOG_NORMAL else 1)
    bars, firsts, cycle = np.unique(steps, return_index=True, return_inverse=True)
    chances, counts = problem.means[firsts.argsort().argsort()], np.arange(horizon + 1.0)
    tables = np.sqrt(np.log(counts.clip(1))), 1 / counts.clip(1), counts.clip(1e-20) ** -0.5
    given = (
        np.array(shapes, float),
        bars,
        cycle.astype(np.uint64),
        chances.max(axis=1, keepdims=True) - chances,
        *tables,
    )
    rng, loop = np.random.Generator(np.random.SFC64(seed)), loop_for(family, problem.censored)
    return sum(loop(*given, rng) for _ in range(runs)) / runs
