"""KL-UCB."""

from .._core import kl_upper  # The largest q ≥ p with kl(p, q) ≤ budget.
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import RATES, Twin, success_rate


class KLUCB(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        budget = RATES[self.options.rate](stats.t)
        return rng.argmax(
            [
                kl_upper(success_rate(stats, m), budget / n)
                for m, n in zip(stats.means, stats.counts, strict=True)
            ]
        )
