"""Policies of one's own, as their authors write them for satisfice."""

import math
from dataclasses import dataclass

import numpy as np
import satisfice as sf


def z_score(means, counts, t, level, noise):
    return (means - level) * np.sqrt(counts)


def bonus(means, counts, t, level, noise):
    return (means - level) * counts**0.75


def ucb(means, counts, t, level, noise):
    return means + noise * np.sqrt(2 * np.log(t) / counts)


def moss(means, counts, t, level, noise):
    return means + noise * np.sqrt(np.maximum(np.log(t / (means.shape[1] * counts)), 0) / counts)


@dataclass
class Patient(sf.Rule):
    slack: float = 1.0
    arm: int = 0

    def choose(self, stats, rng):
        margin = self.slack * stats.noise / stats.counts[self.arm] ** 0.5
        if stats.means[self.arm] < stats.level - margin:
            self.arm = rng.pick(stats.arms)
        return self.arm


@dataclass
class Eliminate(sf.Rule):
    """Plays the active arms in turn, and drops the beaten ones after each round. It changes arm at nearly every step."""

    arm: int = -1
    rounds: int = 1
    active: list[bool] = sf.per_arm(True)

    def choose(self, stats, rng):
        while True:
            self.arm += 1
            if self.arm == len(stats.arms):
                self.arm, self.rounds, best = 0, self.rounds + 1, -math.inf
                for arm in stats.arms:
                    if self.active[arm] and stats.means[arm] > best:
                        best = stats.means[arm]
                width = stats.noise * math.sqrt(2 * math.log(stats.horizon) / self.rounds)
                for arm in stats.arms:
                    if stats.means[arm] < best - width:
                        self.active[arm] = False
            if self.active[self.arm]:
                return self.arm


@dataclass
class Phased(sf.Rule):
    """Plays the active arms in turn, and drops the beaten ones after each phase, which is twice as long as the last."""

    arm: int = -1
    rounds: int = 1
    goal: int = 2
    active: list[bool] = sf.per_arm(True)

    def choose(self, stats, rng):
        for arm in range(self.arm + 1, len(stats.arms)):
            if self.active[arm]:
                self.arm = arm
                return arm
        self.rounds += 1
        if self.rounds == self.goal:
            best = max(stats.means[arm] for arm in stats.arms if self.active[arm])
            width = stats.noise * math.sqrt(2 * math.log(stats.horizon) / self.rounds)
            for arm in stats.arms:
                if stats.means[arm] < best - width:
                    self.active[arm] = False
            self.goal *= 2
        self.arm = self.active.index(True)
        return self.arm


@dataclass
class Epochs(sf.Rule):
    """Gives the most promising arm a phase that is half as long again as its last one."""

    arm: int = 0
    left: int = 0
    lengths: list[float] = sf.per_arm(1.0)

    def choose(self, stats, rng):
        if self.left == 0:
            scale = 2 * math.log(stats.t)
            self.arm = max(
                stats.arms, key=lambda a: stats.means[a] + stats.noise * math.sqrt(scale / stats.counts[a])
            )
            self.left = int(self.lengths[self.arm])
            self.lengths[self.arm] *= 1.5
        self.left -= 1
        return self.arm
