"""Satisficing Thompson sampling."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .memory import Memory
from .terms import Twin
from .thompson import posterior_draws


class SatisficingTS(Twin):
    opening = 0
    played: tuple[int, ...] = ()  # In the order of their first pulls.
    steps = 0
    memory: Memory | None = None

    def attach(self, memory: Memory) -> None:
        self.memory = memory

    def skip_opening(self, arms: int) -> None:
        self.played = tuple(range(arms))

    def choose(self, stats: Stats, rng: Rng) -> int:
        unplayed, self.steps = sorted(set(stats.arms) - set(self.played)), self.steps + 1
        if self.options.model == "gaussian" and self.memory and self.memory.rewards < len(stats.arms):
            # This model has no prior to draw from. With late feedback, the opening goes on in order.
            arm = rng.pick(unplayed) if unplayed else (self.steps - 1) % len(stats.arms)
        else:
            theta = posterior_draws(self.options.model, stats, rng)
            top = max(theta)
            near = [arm for arm in self.played if theta[arm] + self.options.tolerance >= top]
            arm = near[0] if near else rng.argmax(theta)
        if arm in unplayed:
            self.played += (arm,)
        return arm
