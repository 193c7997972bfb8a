"""Conservative UCB. The level that it is given is the mean of its baseline, the first arm."""

from math import inf, sqrt

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .memory import total
from .terms import Twin, success_rate


class ConservativeUCB(Twin):
    opening = 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        baseline, doubt = (
            success_rate(stats, stats.level),
            log(max(len(stats.arms) - 1, 1) / self.options.delta),
        )
        upper, lower = [baseline], [baseline]
        for m, n in zip(stats.means[1:], stats.counts[1:], strict=True):
            w = stats.noise * sqrt(2 * (doubt + 3 * log(n)) / n) if n else inf
            upper.append(success_rate(stats, m) + w)
            lower.append(max(success_rate(stats, m) - w, 0))
        arm = rng.argmax(upper)
        earned = total(n * low for n, low in zip(stats.counts, lower, strict=True))
        return arm if earned + lower[arm] >= (1 - self.options.alpha) * stats.t * baseline else 0
