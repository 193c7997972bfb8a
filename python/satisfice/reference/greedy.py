"""Greedy and ε-greedy."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin


class Greedy(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        if self.options.epsilon > 0 and rng.uniform() < self.options.epsilon:
            return rng.pick(stats.arms)
        return rng.argmax(stats.means)
