"""MOSS, with the step in place of the horizon."""

from math import sqrt

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin


class MOSS(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        share = log(stats.t) - log(len(stats.arms))
        arms = zip(stats.means, stats.counts, strict=True)
        return rng.argmax([m + sqrt(2 * max(share - log(n), 0) / n) * stats.noise for m, n in arms])
