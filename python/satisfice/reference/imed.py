"""IMED."""

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, kl, rate


class IMED(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        best, indices = max(stats.means), []
        for m, n in zip(stats.means, stats.counts, strict=True):
            if self.options.model == "gaussian":
                gap = (best - m) * (1 / stats.noise)
                indices.append(n * (gap * gap) * 0.5 + log(n))
            else:
                indices.append(n * kl(rate(stats, m), rate(stats, best)) + log(n))
        return rng.argmax([-index for index in indices])
