"""IMED."""

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, kl, success_rate


def evidence(model: str, stats: Stats) -> list[float]:
    """Each arm's n·d(m, max m)."""
    best, costs = max(stats.means), []
    for m, n in zip(stats.means, stats.counts, strict=True):
        if model == "gaussian":
            gap = (best - m) * (1 / stats.noise)
            costs.append(n * (gap * gap) * 0.5)
        else:
            costs.append(n * kl(success_rate(stats, m), success_rate(stats, best)))
    return costs


class IMED(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        costs = evidence(self.options.model, stats)
        return rng.argmax([-(cost + log(n)) for cost, n in zip(costs, stats.counts, strict=True)])
