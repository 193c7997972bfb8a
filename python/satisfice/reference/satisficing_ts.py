"""Satisficing Thompson sampling."""

from .._policies.rule import Rng, Stats
from .terms import Twin
from .thompson import posterior_draws


class SatisficingTS(Twin):
    opening = 0
    played: tuple[int, ...] = ()  # In the order of their first pulls.

    def choose(self, stats: Stats, rng: Rng) -> int:
        unplayed = [arm for arm in stats.arms if stats.counts[arm] == 0]
        if unplayed and self.options.model == "gaussian":  # This model has no prior to draw from.
            arm = rng.pick(unplayed)
        else:
            theta = posterior_draws(self.options.model, stats, rng)
            top = max(theta)
            near = [arm for arm in self.played if theta[arm] + self.options.tolerance >= top]
            arm = near[0] if near else rng.argmax(theta)
        if arm in unplayed:
            self.played += (arm,)
        return arm
