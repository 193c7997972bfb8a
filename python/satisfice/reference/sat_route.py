"""Sat-Route, which meets a target at the least price."""

from math import sqrt
from typing import Any

from .._policies.rng import Rng
from .._policies.rule import Stats
from .memory import Memory, Span, total
from .terms import Twin, cheapest, success_rate
from .thompson import posterior_draws


class SatRoute(Twin):
    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.opening = 1 if options.target == "mean" else 0

    def attach(self, memory: Memory) -> None:
        if self.options.target == "mean":
            memory.keeps_squares, memory.spans = True, [Span(256), Span(4096)]
            self.squares, self.spans = memory.squares, memory.spans

    def choose(self, stats: Stats, rng: Rng) -> int:
        return self.for_mean(stats, rng) if self.options.target == "mean" else self.for_share(stats, rng)

    def for_mean(self, stats: Stats, rng: Rng) -> int:
        """Price counts for more, the further the rewards so far are above the level."""
        prior, expected, scores = stats.noise * stats.noise, 0.0, []
        for arm, normal in enumerate(rng.normals(len(stats.arms))):
            # Pending calls narrow it, so that a doubtful arm is not flooded before its replies are in.
            width = sqrt(self.squares[arm] + prior) / (stats.counts[arm] + self.pending[arm])
            expected += self.pending[arm] * (stats.means[arm] - width - stats.level)
            scores.append(stats.means[arm] - stats.level + width * normal)
        # These leads are in standard errors, and count the pending calls at the low end of what they may bring.
        short, long = (
            (s.n * (s.mean - stats.level) + expected) / sqrt(s.squares + prior) for s in self.spans
        )
        # The longer span builds a margin, and the shorter keeps an old surplus from being spent at once.
        thrift, lately = max(min((short + 4) / 8, long / 5, 0.95), 0), self.spans[0]
        odds = thrift / (1 - thrift)
        worth = (odds * odds) * (odds * odds) * sqrt((lately.squares + prior) / (lately.n + 1))
        least, most = min(stats.prices), max(stats.prices)
        for arm, price in enumerate(stats.prices):
            if price > least:
                scores[arm] -= worth * ((price - least) / (most - least))
        return rng.argmax(scores)

    def for_share(self, stats: Stats, rng: Rng) -> int:
        """All good arms are equally good, so price and load choose among them."""
        allowed, miss_rates = 1 - success_rate(stats, stats.level), []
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

        return rng.argmax({arm: -strain(arm) for arm in cheapest(stats.prices, seemingly_good) or stats.arms})
