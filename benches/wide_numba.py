"""UCB1, Thompson, IMED and Sat-IMED in the harder worlds, as an expert would write each with numba.

A loop is compiled for one policy in one world, and keeps whatever did not change since the last step. Make them faster
if you can; never slower. Each returns a run's mean shortfall from a reward of 1.
"""

import functools

import numpy as np
from numba import njit

WORLDS = ("change", "drift", "delay", "batch", "half_life", "window")


@functools.cache
def loop(policy, world):
    ucb, thompson, satisficing = policy == "ucb1", policy == "thompson", policy == "sat-imed"
    imed = not (ucb or thompson)
    change, drift, delay, batch, fading, window = (world == name for name in WORLDS)

    @njit(fastmath=True, error_model="numpy")
    def regret(phases, size, level, horizon, runs, rng):
        arms, total, growth = phases.shape[1], 0.0, 2 ** (0.5 / size)
        counts = np.maximum(np.arange(horizon + 2.0), 1)
        inverses, widths, logs = 1 / counts, counts**-0.5, np.log(counts)
        radius, bar = np.sqrt(2 * np.log(1 + counts * logs**2)), -np.sqrt(logs)
        played, paid = np.zeros(size + 1, np.int64), np.zeros(size + 1)
        for _ in range(runs):
            # Under a half-life, the true count is n / scale², and the true width is width * scale.
            n, m, width, log_n, z = (
                np.zeros(arms),
                np.zeros(arms),
                np.zeros(arms),
                np.zeros(arms),
                np.zeros(arms),
            )
            scale, seen, slot, phase, age, arm, empty = 1.0, 0, 0, 0, 0, 0, -1
            for t in range(1, horizon + 1):
                if seen < arms:
                    arm = (t - 1) % arms
                elif window and empty >= 0:
                    arm, empty = empty, -1
                elif thompson or not batch or slot == 0:
                    now, best = min(seen, size) + 1 if window else seen + 1, -1e300
                    if ucb:
                        c = radius[now] * scale
                        for i in range(arms):
                            index = m[i] + c * width[i]
                            if index > best:
                                arm, best = i, index
                    elif thompson:
                        for i in range(arms):
                            index = m[i] + rng.standard_normal() * scale * width[i]
                            if index > best:
                                arm, best = i, index
                    elif satisficing:
                        for i in range(arms):
                            if z[i] > best:
                                arm, best = i, z[i]
                    if imed and best < bar[now] * scale:
                        top, best, half = m.max(), 1e300, 0.5 / scale**2
                        for i in range(arms):
                            index = half * n[i] * (m[i] - top) ** 2 + log_n[i]
                            if index < best:
                                arm, best = i, index
                mean = phases[phase, arm]
                if drift:
                    mean += (phases[phase + 1, arm] - mean) * age / size
                total += 1 - mean
                if change or drift:
                    age += 1
                    if age == size:
                        phase, age = phase + 1, 0
                played[slot], first, last = arm, slot, slot + 1
                if delay:
                    first = slot = slot + 1 if slot < size else 0
                    last = first + (t > size)
                elif batch:
                    slot = slot + 1 if slot + 1 < size else 0
                    first, last = 0, 0 if slot else size
                for j in range(first, last):
                    i = played[j]
                    reward = (phases[0, i] if delay or batch else mean) + rng.standard_normal()
                    seen += 1
                    if fading:
                        scale *= growth
                        n[i] += scale**2
                        m[i] += (reward - m[i]) * scale**2 / n[i]
                        width[i] = 1 / np.sqrt(n[i])
                        if imed:
                            log_n[i] = np.log(n[i])
                    else:
                        n[i] += 1
                        count = np.uint64(n[i])
                        m[i] += (reward - m[i]) * inverses[count]
                        width[i], log_n[i] = widths[count], logs[count]
                    if satisficing:
                        z[i] = (m[i] - level) * n[i] * width[i]
                if window:
                    paid[slot], slot = reward, slot + 1 if slot < size else 0
                    if t > size:
                        i = played[slot]
                        n[i] -= 1
                        count = np.uint64(n[i])
                        m[i] = m[i] - (paid[slot] - m[i]) * inverses[count] if count else 0
                        width[i], log_n[i], z[i] = (
                            widths[count],
                            logs[count],
                            (m[i] - level) * n[i] * widths[count],
                        )
                        empty = empty if count else i
        return total / runs

    return regret
