"""Uniform play."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin


class UniformPlay(Twin):
    opening = 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        return rng.pick(stats.arms)
