"""A user's own policies. Frozen pickles name this module and all in it, so rename nothing."""

from dataclasses import dataclass

import satisfice as sf


@dataclass
class Counting(sf.Rule):
    slack: float = 0.1
    picks: list[int] = sf.per_arm(0)

    def choose(self, stats, rng):
        arm = stats.last_arm if stats.last_reward > stats.level - self.slack else rng.pick(stats.arms)
        self.picks[arm] += 1
        return arm


@dataclass
class Upstream(sf.Learner):
    seen: object = None

    def plan(self, counts, rng):
        return [1] * len(counts.plays)


def bonus(means, counts, t, level, noise, scale=1.0):
    return means + scale * noise / counts
