"""Value iteration, the greedy policy, and a policy's gain."""

import math
from collections.abc import Callable

import numpy as np

from ... import _core
from ..._base.checks import Floats
from ..._policies.learner import Counts
from ..._policies.rng import Rng

TIE = _core.GAIN_TIE


def total(terms: Floats) -> Floats:
    """Over the last axis. It adds in order, so that the last bit is the core's."""
    return np.cumsum(terms, axis=-1)[..., -1]


class Planner:
    """Its values start at zero, and carry over from one episode to the next."""

    def __init__(self) -> None:
        self.values = self.qualities = np.empty(0)

    def iterate(
        self, counts: Counts, rewards: Floats, ahead: Callable[[Floats], Floats], floor: float = -math.inf
    ) -> float:
        """`ahead` gives each pair's mean of its successors' values. It returns a bound on every gain."""
        u = self.values if self.values.size else np.zeros(len(rewards))
        for _ in range(1000):
            # To stay put now and then removes periodicity, and keeps the gains.
            self.qualities = rewards + 0.9 * ahead(u) + 0.1 * u[:, None]
            v = self.qualities.max(axis=1)
            rise, u = v - u, v - v.min()
            if np.ptp(rise) < 1 / math.sqrt(counts.steps + 1) or rise.max() < floor:
                break
        self.values = u
        return float(rise.max())

    def greedy(self, counts: Counts, rng: Rng) -> list[int]:
        """Among ties it takes the least played action, and then one at random."""
        is_best = self.qualities.max(axis=1, keepdims=True) - self.qualities <= TIE
        plays = np.where(is_best, counts.plays, np.inf)
        return [rng.pick(np.flatnonzero(row == row.min()).tolist()) for row in plays]


def gains(chances: Floats, rewards: Floats) -> Floats:
    """The mean reward in the long run from each state of a Markov chain, be it periodic or have several closed classes.

    States are removed in turn. Each passes its moves, its reward and its duration on to the later ones that enter it.
    """
    moves, earned, steps = chances.copy(), rewards.copy(), np.ones(len(rewards))
    for state, row in enumerate(moves):
        row[state] = 0
        if row.any():
            later = slice(state + 1, None)
            shares, moves[later, state] = moves[later, state] / row.sum(), 0
            moves[later] += np.outer(shares, row)
            earned[later] += shares * earned[state]
            steps[later] += shares * steps[state]
    # A state without an exit stands for its closed class.
    found = earned / steps
    for state in reversed(np.flatnonzero(moves.any(axis=1))):
        found[state] = moves[state] @ found / moves[state].sum()
    return found
