"""The interface of a learner in an MDP that is written in Python. The twins use it too."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .._base.checks import Floats, Ints
from .rng import Rng

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Counts:
    """What a learner knows after so many `steps`, which have led to this `state`. `horizon` is the run's last step.

    `plays` is how often each action was taken in each state, as states × actions. `sums` and `squares` add up the rewards
    of those plays, and their squares. `moves` has a row of state, action, next state and count for each move so far.

    Rewards always lie from 0 to 1 here. Under another `reward_range`, they and the `level` arrive scaled.
    """

    steps: int
    state: int
    level: float
    horizon: int
    plays: Ints
    sums: Floats
    squares: Floats
    moves: Ints

    @cached_property
    def transitions(self) -> Ints:
        """The counts of `moves` as states × actions × next states."""
        counts = np.zeros((*self.plays.shape, len(self.plays)), np.int64)
        counts[*self.moves[:, :3].T] = self.moves[:, 3]
        return counts


class Learner(ABC):
    """A learner in an MDP, as a Python class. Each run gets its own deep copy, so it may keep state.

    An episode keeps one policy until the action about to be played has doubled its plays in that state, or had its first.
    If `plan` leaves a number in `episode_limit`, the episode also ends after so many steps.
    """

    episode_limit: int | None = None

    @abstractmethod
    def plan(self, counts: Counts, rng: Rng) -> "ArrayLike":
        """The policy for the next episode: the number of an action for each state."""
