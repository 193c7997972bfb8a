"""Pot-Sat: Algorithm 4."""

from bisect import bisect_right
from itertools import accumulate
from math import inf

from .._core import power
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, reaching


class PotSat(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        if reaching(stats, stats.means):
            return rng.argmax(stats.means)
        if len(stats.arms) == 1:
            return 0
        totals = list(accumulate(self.weights([stats.level - m for m in stats.means])))
        return bisect_right(totals[:-1], rng.uniform() * totals[-1])

    def weights(self, gaps: list[float]) -> list[float]:
        """1/ψ(gap), relative to the largest so that none overflows."""
        if self.options.psi is None:
            nearest, exponent = min(gaps), self.options.power
            ratios = [nearest / gap for gap in gaps]
            return [x * x if exponent == 2 else power(x, exponent) for x in ratios]
        potentials = [self.options.psi(gap) for gap in gaps]
        for gap, potential in zip(gaps, potentials, strict=True):
            if not 0 <= potential <= inf:
                raise ValueError(f"psi must be 0 or more, but psi({gap}) is {potential}")
        least = min(potentials)
        return [1.0 if potential == least else least / potential for potential in potentials]
