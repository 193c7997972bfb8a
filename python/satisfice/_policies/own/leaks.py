"""Notices when runs inherit state from one another through a closure, a global or a class attribute.

Those cannot simply be copied for each run: they belong to the user's program, which may keep a record there.
"""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .generators import global_ones_kept
from .snapshot import Snapshot

Ask: TypeAlias = Callable[
    [Any], Any
]  # What a copy of the policy does at the start of the runs that come next.

_MOST_WATCHED = 2**17  # Objects, or entries of an array.


class Watch:
    def __init__(self, code: object) -> None:
        self._code, self._starts = code, itertools.count(1)
        self.untouched: Snapshot | None = None
        with contextlib.suppress(Exception):
            self.untouched = self._snapshot()

    def _snapshot(self) -> Snapshot:
        return Snapshot(self._code, deep=True, most=_MOST_WATCHED)

    def finds_leak(self, ask: Ask) -> bool:
        """Called before each run or batch: whether the policy would now act otherwise than before the first."""
        start = next(self._starts)
        # Only at the second, fourth, eighth and so on, since a record keeps growing.
        if self.untouched is None or start == 1 or start.bit_count() > 1:
            return False
        try:
            if (now := self._snapshot()).data == self.untouched.data:
                return False
            first, again, current = (_answer(ask, state) for state in (self.untouched, self.untouched, now))
        except Exception:
            # If it is the user's, the real call raises it too.
            return False
        # Answers that differ anyway say nothing.
        return np.array_equal(first, again) and not np.array_equal(first, current)


def _answer(ask: Ask, state: Snapshot) -> Any:
    """Every copy gets the same random draws, and the user's generators lose none."""
    with global_ones_kept():
        return np.array(ask(state.copy(own_generators=True)))
