"""MDPs and learners for the tests, and slow ways to work out what the core does quickly."""

from dataclasses import dataclass, field

import numpy as np
import satisfice as sf
from hypothesis import strategies as st
from satisfice._policies.mdp import LEARNERS

ALL = list(LEARNERS)
RIVER = sf.MDP.river_swim(6, 0.39)


@st.composite
def mdps(draw):
    """Round numbers make ties, and sure moves make policies that are periodic or have several closed classes."""
    states, actions, branches = draw(st.integers(1, 10)), draw(st.integers(1, 5)), draw(st.integers(1, 4))
    rng, is_round = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.booleans())
    chances = np.zeros((states, actions, states))
    for state, action in np.ndindex(states, actions):
        successors = rng.integers(states, size=branches)
        successors[0] = (state + 1) % states if action == 0 else successors[0]
        weights = np.ones(branches) if is_round else 0.05 + rng.random(branches)
        np.add.at(chances[state, action], successors, weights / weights.sum())
    rewards = rng.random(chances.shape if draw(st.booleans()) else (states, actions))
    low, high = draw(st.sampled_from([(0, 1), (0, 1), (-10, 22)]))
    rewards = low + (high - low) * (np.round(2 * rewards) / 2 if is_round else rewards)
    options = {"reward_range": (low, high), "start": draw(st.integers(0, states - 1))}
    mdp = sf.MDP(chances, rewards, 0, bernoulli=draw(st.booleans()), **options)
    levels = [low + share * (mdp.best_gain - low) for share in (0.9, 0.6, 1, 1.1)]
    return mdp.with_level(draw(st.sampled_from([*levels, (low + high) / 2])))


def gains_by_powers(mdp, policy):
    states = np.arange(mdp.states)
    lazy = (np.eye(mdp.states) + mdp.transitions[states, policy]) / 2
    for _ in range(50):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=1, keepdims=True)
    return lazy @ mdp.rewards[states, policy]


def gaps_by_sweeps(mdp):
    values = np.zeros(mdp.states)
    while True:
        qualities = mdp.rewards + (mdp.transitions @ values + values[:, None]) / 2
        best = qualities.max(axis=1)
        if np.ptp(best - values) < 1e-12:
            return (best - values).mean(), best[:, None] - qualities
        values = best - best.min()


@dataclass
class Fixed(sf.Learner):
    policy: object

    def plan(self, counts, rng):
        return self.policy


class Wandering(sf.Learner):
    def plan(self, counts, rng):
        return np.random.randint(2, size=6)


@dataclass
class Fickle(sf.Learner):
    """It changes one action now and then, sometimes limits an episode, and notes all of that."""

    episodes: int = 0
    notes: list = field(default_factory=list)

    def plan(self, counts, rng):
        states, actions = counts.plays.shape
        policy = self.notes[-1][1].copy() if self.notes else rng.integers(actions, size=states)
        policy[rng.integers(states)] = rng.integers(actions)
        self.episode_limit = rng.pick([None, None, 1, 7])
        self.episodes += 1
        self.notes.append((counts, policy, self.episode_limit))
        return policy
