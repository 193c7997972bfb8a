"""UCB-α, with elimination."""

from math import sqrt

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin


class UCBAlpha(Twin):
    opening = 2
    survivors: list[int] | None = None

    def choose(self, stats: Stats, rng: Rng) -> int:
        m, survivors = stats.means, self.survivors or stats.arms
        w = [
            stats.noise * sqrt(2 / n * log(3 * (log(n) * log(n)) / self.options.delta)) for n in stats.counts
        ]
        best = max(survivors, key=lambda arm: (m[arm], -w[arm]))
        self.survivors = [arm for arm in survivors if m[arm] + w[arm] >= m[best] - w[best]]
        return rng.argmax({arm: m[arm] + self.options.alpha * w[arm] for arm in self.survivors})
