"""RS, risk-sensitive satisficing."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin


class RS(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        return rng.argmax([n * (m - stats.level) for m, n in zip(stats.means, stats.counts, strict=True)])
