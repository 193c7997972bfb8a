"""Deterministic UCL."""

from math import sqrt
from typing import Any

from .._core import log, upper_quantile
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin

LOG_K = 1.4189385332046727  # ln √(2πe)


def credible_limits(options: Any, stats: Stats, t: int, parts: int) -> list[float]:
    """With a `delta`, each leaves one of so many `parts` of that above it."""
    log_above = -LOG_K - options.a * log(t) if options.delta is None else log(options.delta / parts)
    c = stats.noise * upper_quantile(log_above)
    arms = zip(stats.means, stats.counts, strict=True)
    if options.prior_sd is None:
        return [m + c * (1 / sqrt(n)) for m, n in arms]
    prior_mean = -options.prior_mean if stats.minimize else options.prior_mean
    d = (stats.noise / options.prior_sd) * (stats.noise / options.prior_sd)
    return [(d * prior_mean + n * m) / (d + n) + c * (1 / sqrt(d + n)) for m, n in arms]


class UCL(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        return rng.argmax(credible_limits(self.options, stats, stats.t, parts=2))
