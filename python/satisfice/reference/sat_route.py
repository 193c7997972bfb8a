"""Sat-Route. All good arms are equally good, so price and load choose among them."""

from .._policies.rule import Rng, Stats
from .memory import total
from .terms import Twin, cheapest, rate
from .thompson import posterior_draws


class SatRoute(Twin):
    opening = 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        allowed, miss_rates = 1 - rate(stats, stats.level), []
        caution = 0.1 / max(allowed, 0.1)
        usual = sum(self.pending) / total(n + 1 for n in stats.counts)
        for arm, hit_rate in enumerate(posterior_draws("bernoulli", stats, rng)):
            # A record says little of an arm that carries far more calls than it did while it earned it.
            surge = (self.pending[arm] + 1) / ((stats.counts[arm] + 1) * usual + 1)
            miss_rates.append((1 - hit_rate) * ((max(surge, 1) - 1) * caution + 1))
        # Two misses are forgiven, so that a cheap arm is not written off for an unlucky start.
        seemingly_good = [
            arm for arm in stats.arms if (miss_rates[arm] - allowed) * (stats.counts[arm] + 2) <= 2
        ]

        def strain(arm: int) -> float:
            """The cube of x·(1 + pending)^⅓."""
            x = max(miss_rates[arm], allowed / 2)
            return x * x * x * (self.pending[arm] + 1)

        return rng.argmax({arm: -strain(arm) for arm in cheapest(self.prices, seemingly_good) or stats.arms})
