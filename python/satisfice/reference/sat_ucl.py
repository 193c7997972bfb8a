"""Satisfaction-in-mean-reward UCL, in the rounds of section 4.3.2."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, reaching
from .ucl import credible_limits


class SatUCL(Twin):
    round = 0
    waiting: list[int] | None = None

    def choose(self, stats: Stats, rng: Rng) -> int:
        if not self.waiting:
            self.round += 1
            limits = credible_limits(self.options, stats, self.round, parts=3)
            self.waiting = reaching(stats, limits) or [rng.argmax(limits)]
        return self.waiting.pop(0)
