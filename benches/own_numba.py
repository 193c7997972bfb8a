"""The numba loops that the authors of `own_policies.py` would write instead, for Gaussian arms with sd 1.

Each has fast maths, no bounds checks, NumPy's fastest generator and no curves, and computes once what reads only t.
With `tuned`, an index also keeps each arm's slow part until that arm is pulled. Make them faster if you can.
"""

import numpy as np
from numba import njit

fast = njit(fastmath=True, error_model="numpy")
inlined = njit(fastmath=True, error_model="numpy", inline="always")


def index_loop(of_t, of_count, score, tuned):
    of_t, of_count, score = inlined(of_t), inlined(of_count), inlined(score)

    @fast
    def total_pulls(means, level, horizon, runs, rng):
        arms, pulls = means.size, np.zeros(means.size)
        for _ in range(runs):
            n, m = np.ones(arms), means + rng.standard_normal(arms)
            kept = np.full(arms, of_count(1.0))
            for t in range(arms + 1, horizon + 1):
                arm, best, term = 0, -1e300, of_t(t, arms)
                for i in range(arms):
                    index = score(m[i], n[i], kept[i] if tuned else of_count(n[i]), term, level)
                    if index > best:
                        arm, best = i, index
                n[arm] += 1
                m[arm] += (means[arm] + rng.standard_normal() - m[arm]) / n[arm]
                if tuned:
                    kept[arm] = of_count(n[arm])
            pulls += n
        return pulls

    return total_pulls


INDICES = {
    "z_score": (lambda t, arms: 0.0, lambda n: np.sqrt(n), lambda m, n, root, _, level: (m - level) * root),
    "bonus": (lambda t, arms: 0.0, lambda n: n**0.75, lambda m, n, power, _, level: (m - level) * power),
    "ucb": (
        lambda t, arms: np.sqrt(2 * np.log(t)),
        lambda n: 1 / np.sqrt(n),
        lambda m, n, width, c, _: m + c * width,
    ),
    "moss": (
        lambda t, arms: np.log(t / arms),
        lambda n: np.log(n),
        lambda m, n, log_n, log_share, _: m + np.sqrt(max(log_share - log_n, 0.0) / n),
    ),
}


@fast
def patient(means, level, horizon, runs, rng):
    arms, pulls = means.size, np.zeros(means.size)
    for _ in range(runs):
        n, sums, arm = np.ones(arms), means + rng.standard_normal(arms), 0
        for _ in range(arms, horizon):
            if sums[arm] / n[arm] < level - 0.5 / np.sqrt(n[arm]):
                arm = int(rng.random() * arms)
            n[arm] += 1
            sums[arm] += means[arm] + rng.standard_normal()
        pulls += n
    return pulls


@fast
def eliminate(means, level, horizon, runs, rng):
    arms, pulls, scale = means.size, np.zeros(means.size), 2 * np.log(horizon)
    for _ in range(runs):
        n, m, active = np.ones(arms), means + rng.standard_normal(arms), np.ones(arms, np.bool_)
        t, rounds = arms, 1
        while t < horizon:
            for arm in range(arms):
                if active[arm] and t < horizon:
                    t += 1
                    n[arm] += 1
                    m[arm] += (means[arm] + rng.standard_normal() - m[arm]) / n[arm]
            rounds, best = rounds + 1, -1e300
            for arm in range(arms):
                if active[arm] and m[arm] > best:
                    best = m[arm]
            width = np.sqrt(scale / rounds)
            for arm in range(arms):
                if m[arm] < best - width:
                    active[arm] = False
        pulls += n
    return pulls


@fast
def phased(means, level, horizon, runs, rng):
    arms, pulls, scale = means.size, np.zeros(means.size), 2 * np.log(horizon)
    for _ in range(runs):
        n, sums, active = np.ones(arms), means + rng.standard_normal(arms), np.ones(arms, np.bool_)
        t, rounds, goal = arms, 1, 2
        while t < horizon:
            for arm in range(arms):
                if active[arm] and t < horizon:
                    t += 1
                    n[arm] += 1
                    sums[arm] += means[arm] + rng.standard_normal()
            rounds += 1
            if rounds == goal:
                m, goal = sums / n, 2 * goal
                active &= m >= m[active].max() - np.sqrt(scale / rounds)
        pulls += n
    return pulls


@fast
def epochs(means, level, horizon, runs, rng):
    arms, pulls = means.size, np.zeros(means.size)
    for _ in range(runs):
        n, sums, lengths = np.ones(arms), means + rng.standard_normal(arms), np.ones(arms)
        arm = left = 0
        for t in range(arms + 1, horizon + 1):
            if left == 0:
                best, scale = -1e300, 2 * np.log(t)
                for i in range(arms):
                    index = sums[i] / n[i] + np.sqrt(scale / n[i])
                    if index > best:
                        arm, best = i, index
                left = int(lengths[arm])
                lengths[arm] *= 1.5
            left -= 1
            n[arm] += 1
            sums[arm] += means[arm] + rng.standard_normal()
        pulls += n
    return pulls


def simulate(loop, means, level, horizon, runs):
    """Mean pulls of each arm over the runs."""
    return loop(np.array(means), level, horizon, runs, np.random.Generator(np.random.SFC64(0))) / runs
