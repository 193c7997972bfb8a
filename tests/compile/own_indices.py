"""Index functions as users write them. test_index_operations.py has every operation that can be compiled."""

import functools
import math
from dataclasses import dataclass
from math import log

import numpy as np
from scipy import special

WEIGHTS = [1.0, 0.5, 2.0, 0.0]
BONUSES = 1 / np.sqrt(np.arange(1.0, 41.0))


def z_score(means, counts, t, level, noise):
    return (means - level) * np.sqrt(counts)


def bonus(means, counts, t, level, noise):
    return (means - level) * counts**0.75


def ucb(means, counts, t, level, noise):
    return means + noise * np.sqrt(2 * np.log(t) / counts)


def capped_ucb(means, counts, t, level, noise):
    """Many arms tie at the cap."""
    return np.minimum(means + noise * math.sqrt(2 * log(t)) / counts**0.5, level)


def moss(means, counts, t, level, noise):
    return means + noise * np.sqrt(np.maximum(np.log(t / (means.shape[1] * counts)), 0) / counts)


def satisficing(means, counts, t, level, noise):
    upper = means + noise * (np.log(t) / counts) ** 0.5
    return np.where(
        means >= level, 1e6 + counts, np.where(upper >= level, 1e3 * (t % 3 == 0), -abs(upper / noise))
    )


def phased(means, counts, t, level, noise):
    if t < 40 or t % 50 == 0:
        return -counts
    epoch = 1
    while epoch < t:
        epoch *= 2
    return means + noise * max(math.log(epoch, 2), 7) / counts


def masked(means, counts, t, level, noise):
    scores = np.full(means.shape, -np.inf)
    near = (means > level - noise) | (counts < 3)
    scores[near] = means[near] / noise + np.log1p(t) / counts[near]
    scores[~near & (counts < np.sqrt(t))] = 0
    scores *= 2
    return scores


def tabled(means, counts, t, level, noise):
    widths = BONUSES[np.minimum(counts, 40).astype(int) - 1]
    return means + noise * (WEIGHTS[t % 4] * widths - 0.01 * np.arange(means.shape[1]))


def swinging(means, counts, t, level, noise):
    """Not monotone in t, and it changes sign, squares and divides across zero."""
    wave = (means - level) / noise + math.sin(t / 7)
    return (
        wave**2 * np.sign(wave)
        - np.floor(wave * 3)
        + np.cos(t / counts) / (2 + np.abs(wave))
        + np.tanh(0.1 / (wave + 1e-3))
    )


def quantile(means, counts, t, level, noise):
    chance = special.ndtr((means - level) / noise * np.sqrt(counts) + special.ndtri(1 - 1 / (t + 2)))
    return np.clip(chance, 0.01, 0.99).round(2) + np.exp(-counts / t)


def guarded(means, counts, t, level, noise):
    spread = np.divide(np.log(t), counts - 1, out=np.full_like(means, np.inf), where=counts > 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (
            np.nan_to_num(np.sqrt(spread - 0.2), nan=-1.0)
            + np.asarray(means >= level, float)
            + counts ** (-1 / float(t))
        )


def threshold(means, counts, t, level, noise):
    """A truth, which gives nothing but ties."""
    return (means + noise * np.log(t) / counts >= level) & (counts != t // 4)


def _width(counts, t, scale):
    return scale * np.sqrt(math.log(t) / counts)


@dataclass(frozen=True)
class Scaled:
    scale: float = 1.0
    power: float = 1.0

    def width(self, counts, t):
        return _width(counts, t, self.scale) ** self.power

    def __call__(self, means, counts, t, level, noise):
        return means + noise * self.width(counts, t)


def weighted(means, counts, t, level, noise, weight):
    return means + noise * _width(counts, t, weight)


INDICES = [
    z_score,
    bonus,
    ucb,
    capped_ucb,
    moss,
    satisficing,
    phased,
    masked,
    tabled,
    swinging,
    quantile,
    guarded,
]
INDICES += [threshold, Scaled(0.7, 1.5), functools.partial(weighted, weight=0.5)]
