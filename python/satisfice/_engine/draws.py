"""Shows a plain rule the bar of each step, and the draws behind its rewards."""

import math
from collections import deque

from .. import _core
from .._policies.rule import Stats
from .._problems.bars import Bars


class DrawDesk:
    """It is the twin of the core's `Bars`, and stands between the loop and its environment."""

    def __init__(self, bars: Bars, environment: _core.Environment, stats: Stats) -> None:
        self._bars, self._environment, self._stats = bars, environment, stats
        self._step, self._unseen = 1, deque[tuple[int, float, float]]()

    @property
    def _bar(self) -> float:
        return float(self._bars.heights[self._bars.phase(self._step)])

    def pull(self, arm: int) -> float:
        reward, draw = self._environment.pull(arm), self._environment.last_draw(arm)
        self._unseen.append((arm, self._bar, math.nan if reward and self._bars.censored else draw))
        self._step += 1
        return reward

    def for_choice(self) -> None:
        """Puts the bar and the draws into `stats`. The news must be there already, since each entry gets its draw."""
        self._stats._bar, self._stats._draws = self._bar, [self._unseen.popleft() for _ in self._stats.news]
