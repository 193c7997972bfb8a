"""ε-Thompson sampling."""

from math import floor

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, success_rate, wins


class EpsilonTS(Twin):
    opening = 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        if self.options.epsilon is None:
            cap, threshold = success_rate(stats, stats.level), stats.level
        else:
            cap, threshold = 1 - self.options.epsilon, (1 - stats.minimize) - self.options.epsilon
        # No draw is above the cap, so none is needed while a mean is.
        if content := {arm: m for arm, m in enumerate(stats.means) if stats.counts[arm] and m > threshold}:
            return rng.argmax(content)
        theta = []
        for arm, n in enumerate(stats.counts):
            whole_wins = min(floor(min(wins(stats, arm) / cap, n + 1)), n)
            theta.append(
                rng.beta(1 + whole_wins, 1 + (n - whole_wins))
            )  # The factor of 1 − ε changes no order.
        return rng.argmax(theta)
