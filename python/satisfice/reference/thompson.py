"""Thompson sampling."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, wins


def gaussian_draws(means: Sequence[float], counts: Sequence[int], noise: float, rng: Rng) -> list[float]:
    return [
        m + 1 / sqrt(n) * noise * x for m, n, x in zip(means, counts, rng.normals(len(means)), strict=True)
    ]


def posterior_draws(model: str, stats: Stats, rng: Rng) -> list[float]:
    if model == "gaussian":
        return gaussian_draws(stats.means, stats.counts, stats.noise, rng)
    return [rng.beta(1 + wins(stats, arm), 1 + (stats.counts[arm] - wins(stats, arm))) for arm in stats.arms]


class Thompson(Twin):
    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.opening = 1 if options.model == "gaussian" else 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        return rng.argmax(posterior_draws(self.options.model, stats, rng))
