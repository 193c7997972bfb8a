"""Each arm's rewards, for a rule that reads them. It is the twin of the core's `History`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import limits
from .._base.checks import Floats

TOO_LONG = "the rewards that the rule reads", "give it a window, or take fewer steps"


class Histories(Sequence[Floats]):
    """No reward is ever overwritten, so an array that a rule has kept stays as it was."""

    def __init__(self, arms: int) -> None:
        self._blocks, self._starts, self._ends = [np.empty(0)] * arms, [0] * arms, [0] * arms

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, arm: Any) -> Any:
        rewards = self._blocks[arm][self._starts[arm] : self._ends[arm]]
        rewards.flags.writeable = False
        return rewards

    def add(self, arm: int, reward: float) -> None:
        if self._ends[arm] == len(self._blocks[arm]):
            kept = self[arm]
            # The old block and the new one are both there for a moment.
            limits.check_memory(20 * len(kept), *TOO_LONG)
            self._blocks[arm] = np.concatenate([kept, np.empty(len(kept) // 2 + 32)])
            self._starts[arm], self._ends[arm] = 0, len(kept)
        self._blocks[arm][self._ends[arm]] = reward
        self._ends[arm] += 1

    def drop_oldest(self, arm: int) -> None:
        self._starts[arm] += 1
