"""Uniform play."""

from .._rule import Rng, Stats
from .terms import Twin


class UniformPlay(Twin):
    opening = 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        return rng.pick(stats.arms)
