"""The three explorers, and the gate.

UCRL2B's constants are those of the library statisticalRL. The episodes and PSRL follow Bourel, Maillard and Talebi
(2020), but for the prior of 1/states, which is ours.
"""

from abc import abstractmethod
from functools import partial

import numpy as np

from ... import _core
from ..._base.checks import Floats, Ints
from ..._policies import mdp
from ..._policies.learner import Counts, Learner
from ..._policies.rng import Rng
from .planning import TIE, Planner, gains, total


class Explorer(Learner):
    def __init__(self) -> None:
        self.planner = Planner()

    @abstractmethod
    def plan(self, counts: Counts, rng: Rng) -> list[int]: ...

    def notice(self, counts: Counts) -> None:
        """An episode has ended, and the gate is about to judge."""


class UCRL2B(Explorer):
    def __init__(self, delta: float) -> None:
        super().__init__()
        self.delta = delta

    def plan(self, counts: Counts, rng: Rng) -> list[int]:
        n = np.maximum(counts.plays, 1)
        rate = np.vectorize(_core.log)(18.0 * n.size * n / self.delta) / n
        means, shares = counts.sums / n, counts.transitions / n[..., None]
        rewards = np.minimum(means + _width(np.maximum(counts.squares / n - means * means, 0), rate), 1)
        widths = _width(shares * (1 - shares), rate[..., None])
        low, high = np.maximum(shares - widths, 0), np.minimum(shares + widths, 1)
        self.planner.iterate(counts, rewards, partial(_best_means, low, high))
        return self.planner.greedy(counts, rng)


def _width(variance: Floats, rate: Floats) -> Floats:
    width: Floats = 2 * np.sqrt(variance * rate) + 6 * rate
    return width


def _best_means(low: Floats, high: Floats, values: Floats) -> Floats:
    """From the lower ends, the spare mass goes to the best states first."""
    means, spare = total(low * values), 1 - total(low)
    for state in np.argsort(-values, kind="stable"):
        mass = np.minimum(spare, high[..., state] - low[..., state])
        means, spare = means + mass * values[state], spare - mass
    return means


class PSRL(Explorer):
    def plan(self, counts: Counts, rng: Rng) -> list[int]:
        rewards, chances = np.empty(counts.sums.shape), np.empty(counts.transitions.shape)
        for pair, paid in np.ndenumerate(counts.sums):
            # This is a draw from Beta(1 + sum, 1 + plays − sum).
            hits, misses = rng.gamma(1 + paid), rng.gamma(1 + (counts.plays[pair] - paid))
            rewards[pair], chances[pair] = hits / (hits + misses), draw_row(counts.transitions[pair], rng)
        self.planner.iterate(counts, rewards, lambda values: total(chances * values))
        return self.planner.greedy(counts, rng)


def draw_row(seen: Ints, rng: Rng) -> Floats:
    """From Dirichlet(1/n + seen). The prior's share is broken off in pieces, which each go to a random state."""
    weights = rng.gamma(seen)
    prior = rng.exponential()
    scale = 1 / total(np.append(prior, weights))
    row: Floats = weights * scale
    rest = prior * scale
    while rest > 0:
        kept = rest * rng.random() if rest >= 1e-6 else 0.0
        row[rng.integers(len(seen))] += rest - kept
        rest = kept
    return row


class TSDE(PSRL):
    length = 0  # That of its last episode.
    began: int | None = None

    def notice(self, counts: Counts) -> None:
        if self.began is not None:
            self.length, self.began = counts.steps - self.began, None

    def plan(self, counts: Counts, rng: Rng) -> list[int]:
        self.notice(counts)
        self.began, self.episode_limit = counts.steps, self.length + 1
        return super().plan(counts, rng)


class Gate(Learner):
    """It plays the greedy policy of the empirical MDP if that reaches the level there, and else lets the explorer play."""

    def __init__(self, explorer: Explorer) -> None:
        self.explorer, self.planner = explorer, Planner()

    def plan(self, counts: Counts, rng: Rng) -> list[int]:
        self.explorer.notice(counts)
        n, states, level = np.maximum(counts.plays, 1), np.arange(len(counts.plays)), counts.level - TIE
        # An unplayed pair pays 0, and leads to all states alike.
        rewards = counts.sums / n
        chances = np.where(counts.plays[..., None] > 0, counts.transitions / n[..., None], 1 / states.size)
        if self.planner.iterate(counts, rewards, lambda values: total(chances * values), level) >= level:
            policy = self.planner.greedy(counts, rng)
            if gains(chances[states, policy], rewards[states, policy])[counts.state] >= level:
                self.episode_limit = None
                return policy
        policy = self.explorer.plan(counts, rng)
        self.episode_limit = self.explorer.episode_limit
        return policy


def twin(learner: mdp.MDPLearner) -> Learner:
    if isinstance(learner, mdp.UCRL2B):
        explorer: Explorer = UCRL2B(learner.delta)
    else:
        explorer = TSDE() if isinstance(learner, mdp.TSDE) else PSRL()
    return Gate(explorer) if learner.is_gated else explorer
