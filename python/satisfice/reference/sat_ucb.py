"""Sat-UCB: Algorithm 2."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, reaching, ucb, z


def exploit(rule: str, good: list[int], stats: Stats, rng: Rng) -> int:
    """Section 4.1."""
    scores = z(stats) if rule == "fraction" else ucb(stats) if rule == "ucb" else stats.means
    return rng.argmax({arm: scores[arm] for arm in good})


class SatUCB(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        if good := reaching(stats, stats.means):
            return exploit(self.options.exploit, good, stats, rng)
        if hopeful := reaching(stats, ucb(stats)):
            return rng.pick(hopeful)
        return rng.argmax(ucb(stats))
