"""The cheapest hopeful arm."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, cheapest, reaching, ucb


class CheapestUCB(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        return rng.pick(cheapest(stats.prices, reaching(stats, ucb(stats))) or stats.arms)
