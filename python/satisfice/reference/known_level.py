"""The policy for a known best mean, with S for μ*."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, allowance


class KnownLevel(Twin):
    waiting: list[int] | None = None

    def choose(self, stats: Stats, rng: Rng) -> int:
        if not self.waiting:
            near = [
                i
                for i in stats.arms
                if stats.means[i] - stats.level > -allowance(stats.noise, stats.counts[i])
            ]
            self.waiting = [rng.pick(near)] if near else list(stats.arms)
        return self.waiting.pop(0)
