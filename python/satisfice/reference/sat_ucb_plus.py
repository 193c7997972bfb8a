"""Sat-UCB⁺: Algorithm 3, and the reading that its authors ran."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .sat_ucb import exploit
from .terms import Twin, reaching, ucb, z


class SatUCBPlus(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        if good := reaching(stats, stats.means):
            return exploit(self.options.exploit, good, stats, rng)
        if self.options.explore == "fraction" and reaching(stats, ucb(stats)):
            return rng.argmax(z(stats))
        return rng.argmax(ucb(stats))
