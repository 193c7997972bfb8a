"""The rising level: Sat-UCB⁺ as its authors ran it, aiming a little above the most-played arm."""

from dataclasses import replace
from math import sqrt

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, reaching, ucb, z


class RisingLevel(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        n, m = max(zip(stats.counts, stats.means, strict=True))
        reach = max(self.options.reach, sqrt(self.options.growth * max(log(n / len(stats.arms)), 0)))
        raised = replace(stats, level=max(stats.level, m + reach * stats.noise * (1 / sqrt(n))))
        # A good arm is hopeful too, and has a larger z than any arm that is not good.
        return rng.argmax(z(raised) if reaching(raised, ucb(stats)) else ucb(stats))
