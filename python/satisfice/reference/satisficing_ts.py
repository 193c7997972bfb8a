"""Satisficing Thompson sampling."""

from .._policies.rule import Rng, Stats
from .terms import Twin
from .thompson import posterior_draws


class SatisficingTS(Twin):
    opening = 0
    played: tuple[int, ...] = ()  # In the order of their first pulls.

    def choose(self, stats: Stats, rng: Rng) -> int:
        if unplayed := [arm for arm in stats.arms if stats.counts[arm] == 0]:
            self.played += (rng.pick(unplayed),)
            return self.played[-1]
        theta = posterior_draws(self.options.model, stats, rng)
        return next(arm for arm in self.played if theta[arm] + self.options.tolerance >= max(theta))
