"""UCB1, with the confidence width of equation 1."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, ucb


class UCB1(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        return rng.argmax(ucb(stats, self.options.rate))
