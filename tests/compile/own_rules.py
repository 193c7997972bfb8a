"""Rules as users write them. Between them they keep every kind of field that can be compiled."""

import enum
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import satisfice as sf
from scipy import special


@dataclass
class Patient(sf.Rule):
    slack: float = 1.0
    arm: int = 0

    def choose(self, stats, rng):
        margin = self.slack * stats.noise / stats.counts[self.arm] ** 0.5
        if stats.means[self.arm] < stats.level - margin:
            self.arm = rng.pick(stats.arms)
        return self.arm


def upper_bounds(stats):
    log_t = math.log(stats.t)
    scale = stats.noise * math.sqrt(2 * math.log(1 + stats.t * (log_t * log_t)))
    return [m + scale * (1 / math.sqrt(n)) for m, n in zip(stats.means, stats.counts)]  # noqa: B905


class SatUCB(sf.Rule):
    def choose(self, stats, rng):
        level = stats.level
        good = {
            a: (stats.means[a] - level) * math.sqrt(stats.counts[a])
            for a in stats.arms
            if stats.means[a] >= level
        }
        if good:
            return rng.argmax(good)
        bounds = upper_bounds(stats)
        hopeful = [a for a in stats.arms if bounds[a] >= level]
        return rng.pick(hopeful) if hopeful else rng.argmax(bounds)


class PotSat(sf.Rule):
    def choose(self, stats, rng):
        if any(mean >= stats.level for mean in stats.means):
            return rng.argmax(stats.means)
        nearest = stats.level - max(stats.means)
        weights = [nearest / (stats.level - mean) for mean in stats.means]
        totals = np.cumsum([weight * weight for weight in weights])
        return np.searchsorted(totals[:-1], rng.uniform() * totals[-1], side="right")


class Thompson(sf.Rule):
    def choose(self, stats, rng):
        draws = rng.normals(len(stats.arms))
        return rng.argmax(
            [stats.means[a] + 1 / math.sqrt(stats.counts[a]) * stats.noise * draws[a] for a in stats.arms]
        )


class BetaThompson(sf.Rule):
    opening = 0

    def choose(self, stats, rng):
        return rng.argmax(
            [rng.beta(1 + stats.sums[a], 1 + stats.counts[a] - stats.sums[a]) for a in stats.arms]
        )


@dataclass
class Eliminate(sf.Rule):
    """Phases, state for each arm, the horizon and the last pull."""

    phase: str = "explore"
    rounds: int = 0
    leader: int | None = None
    active: list[bool] = sf.per_arm(True)
    squares: list[float] = sf.per_arm(0)
    misses: list[int] = sf.per_arm(0)

    def width(self, stats, arm, scale=0.5):
        return scale * stats.noise * math.sqrt(math.log(stats.horizon) / stats.counts[arm])

    @property
    def is_late(self):
        return self.rounds > 2**4

    def choose(self, stats, rng):
        self.squares[stats.last_arm] += stats.last_reward**2
        if stats.last_reward < stats.level:
            self.misses[stats.last_arm] += 1
        if self.phase == "explore":
            for arm in stats.arms:
                if self.active[arm] and stats.counts[arm] <= self.rounds:
                    return arm
            self.rounds += 1
            self.leader = max(stats.arms, key=lambda arm: stats.means[arm] - self.width(stats, arm))
            for arm in stats.arms:
                self.active[arm] &= (
                    stats.means[arm] + self.width(stats, arm, scale=1) >= stats.means[self.leader]
                )
            if sum(self.active) == 1 or self.is_late:
                self.phase = "commit"
        elif stats.t % 100 == 0:
            self.phase, self.leader = "explore", None
            self.misses = [0] * len(stats.arms)
            return stats.counts.index(min(stats.counts))
        return self.leader


class Mood(enum.Enum):
    CALM = 1
    RESTLESS = 2


class Windowed(sf.Rule):
    """No dataclass, lists that grow and shrink, and fields whose kind shows only later."""

    SIZE = 5

    def __init__(self):
        self.queue = None
        self.recent = []
        self.total = 0
        self.mood = Mood.CALM
        self.limits = (0.25, 2)

    def choose(self, stats, rng):
        if not self.queue:
            self.queue = sorted(stats.arms, key=lambda arm: stats.means[arm], reverse=True)[:3]
        self.recent.append(stats.last_reward)
        if len(self.recent) > self.SIZE:
            self.recent.pop(0)
        if stats.t > 150:
            self.total += 2 ** -len(self.recent)
        low = sum(self.recent) / len(self.recent) < stats.level - self.limits[0] * stats.noise
        self.mood = Mood.RESTLESS if low else Mood.CALM
        return self.queue.pop() if self.mood is Mood.RESTLESS else stats.last_arm


@dataclass
class Discounted(sf.Rule):
    """NumPy, in its fields and on the lists of `stats`."""

    weights: np.ndarray | None = None
    moves: np.ndarray = field(default_factory=lambda: np.zeros((2, 2), int))
    start: list[float] = field(default_factory=lambda: [0.5, 1])

    def choose(self, stats, rng):
        if self.weights is None:
            self.weights = np.ones(len(stats.arms))
        self.weights *= 0.9
        self.weights[stats.last_arm] += self.start[stats.t % 2]
        self.moves[stats.t % 2, stats.last_arm % 2] += 1
        if self.moves[0, 0] % 7 == 1:
            return np.argmin(stats.counts)
        return rng.argmax(np.array(stats.means) + stats.noise / np.sqrt(self.weights))


@dataclass(slots=True)
class Restless(Patient):
    """Builds on another rule, with a function in a field and one on the class."""

    period: Callable[[int], float] = lambda t: math.sqrt(t)
    mode: str = "often"

    @staticmethod
    def after(arm, count):
        return (arm + 1) % count

    def choose(self, stats, rng):
        if self.mode in ("often", "always") and stats.t % int(self.period(stats.t) + 1) == 0:
            self.arm = self.after(self.arm, len(stats.arms))
        return next((a for a in stats.arms[1:] if rng.uniform() < 0.01), Patient.choose(self, stats, rng))


SETTINGS, LIMITS = {"rate": 0.05}, SimpleNamespace(floor=1e-3)


class Exp3(sf.Rule):
    """It feeds on its own last bits, so it needs NumPy's. Its arrays are made at first use."""

    opening = 0

    def __init__(self):
        self.losses, self.chance, self.spread = None, 1.0, 0.0

    def choose(self, stats, rng):
        if self.losses is None:
            self.losses = np.zeros(len(stats.arms))
        for arm, reward in stats.news:
            self.losses[arm] += special.expit((stats.level - reward) / stats.noise) / self.chance
        weights = np.exp(-SETTINGS["rate"] * (self.losses - self.losses.min())) ** 1.5 + LIMITS.floor
        weights /= weights.sum()
        self.spread += (
            np.mean(np.log(weights) ** 2) + np.log1p(self.chance) + np.sum(np.power(weights, weights))
        )
        arm = min(np.searchsorted(np.cumsum(weights), rng.uniform()), len(weights) - 1)
        self.chance = weights[arm]
        return arm


RULES = [Patient(0.5), SatUCB(), PotSat(), Thompson(), Eliminate(), Windowed(), Discounted(), Restless()]
RULES += [Exp3()]
