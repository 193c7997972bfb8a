"""UCB1 under a half-life, a window and a delay, as an expert would write each with numba.

They tabulate the radius and 1/√n, and under a half-life scale each 1/√n instead of taking roots. Make them faster if you
can; never slower. Each returns every arm's pulls, summed over the runs.
"""

import numpy as np
from numba import njit

tuned = njit(fastmath=True, error_model="numpy")


@tuned
def radii(steps):
    radius = np.ones(steps + 2)
    for t in range(2, steps + 2):
        radius[t] = np.sqrt(2 * np.log(1 + t * np.log(t) ** 2))
    return radius


@njit(fastmath=True, error_model="numpy", inline="always")
def leader(m, inverse_root, c):
    arm, best = 0, -1e300
    for i in range(m.size):
        index = m[i] + c * inverse_root[i]
        if index > best:
            arm, best = i, index
    return arm


@tuned
def half_life(means, half_life, horizon, runs, rng):
    arms, radius, pulls = means.size, radii(horizon), np.zeros(means.size)
    growth = 2 ** (0.5 / half_life)
    for _ in range(runs):
        # Every 1/√n is its entry here times `scale`, so fading touches one number.
        m, inverse_root, scale = np.zeros(arms), np.full(arms, 1e30), 1.0
        for t in range(1, horizon + 1):
            arm = t - 1 if t <= arms else leader(m, inverse_root, radius[t] * scale)
            scale *= growth
            n = 1 / (inverse_root[arm] * scale) ** 2 + 1
            m[arm] += (means[arm] + rng.standard_normal() - m[arm]) / n
            inverse_root[arm] = 1 / (np.sqrt(n) * scale)
            pulls[arm] += 1
            if scale > 1e30:
                inverse_root *= scale
                scale = 1.0
    return pulls


@tuned
def window(means, size, horizon, runs, rng):
    arms, radius, pulls = means.size, radii(size), np.zeros(means.size)
    roots, inverses = np.full(size + 2, 1e30), np.zeros(size + 2)
    for n in range(1, size + 2):
        roots[n], inverses[n] = 1 / np.sqrt(n), 1 / n
    played, paid = np.empty(size, np.int64), np.empty(size)
    for _ in range(runs):
        n, sums, m, inverse_root = (
            np.zeros(arms, np.int64),
            np.zeros(arms),
            np.zeros(arms),
            np.full(arms, 1e30),
        )
        slot = 0
        for t in range(1, horizon + 1):
            arm = leader(m, inverse_root, radius[min(t, size + 1)])
            reward = means[arm] + rng.standard_normal()
            if t > size:
                old = played[slot]
                n[old] -= 1
                sums[old] -= paid[slot]
                m[old], inverse_root[old] = sums[old] * inverses[n[old]], roots[n[old]]
            played[slot], paid[slot] = arm, reward
            slot = slot + 1 if slot + 1 < size else 0
            n[arm] += 1
            sums[arm] += reward
            m[arm], inverse_root[arm] = sums[arm] * inverses[n[arm]], roots[n[arm]]
            pulls[arm] += 1
    return pulls


@tuned
def delay(means, delay, horizon, runs, rng):
    arms, radius, pulls = means.size, radii(horizon), np.zeros(means.size)
    roots, inverses = np.zeros(horizon + 1), np.zeros(horizon + 1)
    for n in range(1, horizon + 1):
        roots[n], inverses[n] = 1 / np.sqrt(n), 1 / n
    played = np.empty(delay + 1, np.int64)
    for _ in range(runs):
        n, m, inverse_root, slot = np.zeros(arms, np.int64), np.zeros(arms), np.zeros(arms), 0
        for t in range(1, horizon + 1):
            seen = t - 1 - delay
            played[slot] = (t - 1) % arms if seen < arms else leader(m, inverse_root, radius[seen + 1])
            pulls[played[slot]] += 1
            slot = slot + 1 if slot < delay else 0
            if t > delay:
                # The arms stand still, so a reward may be drawn when it arrives.
                old = played[slot]
                n[old] += 1
                m[old] += (means[old] + rng.standard_normal() - m[old]) * inverses[n[old]]
                inverse_root[old] = roots[n[old]]
    return pulls
