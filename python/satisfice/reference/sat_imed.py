"""Sat-IMED."""

from math import sqrt

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .imed import IMED
from .terms import kl, success_rate, z


class SatIMED(IMED):
    def choose(self, stats: Stats, rng: Rng) -> int:
        if self.options.model == "gaussian":
            # ζ is z/σ. Both sides are multiplied by σ.
            zeta, doubt = z(stats), stats.noise * sqrt(log(stats.t))
        else:
            zeta, doubt = [], sqrt(log(stats.t))
            for m, n in zip(stats.means, stats.counts, strict=True):
                size = sqrt(2 * n * kl(success_rate(stats, m), success_rate(stats, stats.level)))
                zeta.append(size if m >= stats.level else -size)
        return rng.argmax(zeta) if max(zeta) >= -doubt else super().choose(stats, rng)
