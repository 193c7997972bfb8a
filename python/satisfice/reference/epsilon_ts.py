"""ε-Thompson sampling."""

from math import floor

from .._policies.rule import Rng, Stats
from .terms import Twin, rate, wins


class EpsilonTS(Twin):
    opening = 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        if self.options.epsilon is None:
            cap, threshold = rate(stats, stats.level), stats.level
        else:
            cap, threshold = 1 - self.options.epsilon, (1 - stats.minimize) - self.options.epsilon
        theta = []
        for arm, (m, n) in enumerate(zip(stats.means, stats.counts, strict=True)):
            if n > 0 and m > threshold:
                theta.append(rate(stats, m))
            else:
                a = floor(min(wins(stats, arm) / cap, n)) + 1
                theta.append(cap * rng.beta(a, n + 2 - a))
        return rng.argmax(theta)
