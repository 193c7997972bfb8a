"""Running totals, where each of an arm's rows includes those before it."""

import numpy as np

from .._base.checks import Floats
from .ledger import Ledger


class Increments:
    """What each of an arm's rows adds to the one before it, in the order of their times, or else of the file."""

    def __init__(self, rows: Ledger, counts: list[Floats]) -> None:
        self._rows, self._column, self._sizes = rows, rows.layout.counts[0], np.sum(counts, axis=0)
        order = np.lexsort((rows.arms if np.isnan(rows.times).any() else rows.times, rows.arms))
        self._is_later, self._before = np.zeros(order.size, bool), np.zeros(order.size, np.int64)
        self._is_later[order[1:]], self._before[order[1:]] = np.diff(rows.arms[order]) == 0, order[:-1]
        self._falls = np.any([self.added(each) < 0 for each in counts], axis=0)
        # Once in a while, a counter starts again from nothing.
        resets = self._falls & (2 * self._sizes < self._sizes[self._before])
        if 10 * resets.sum() <= self._is_later.sum():
            self._is_later, self._falls = self._is_later & ~resets, self._falls & ~resets

    def added(self, totals: Floats) -> Floats:
        """What each row adds to the one before it."""
        return totals - np.where(self._is_later, totals[self._before], 0)

    def check(self, is_cumulative: bool) -> None:
        """Refuses counts that do not bear out what the user says of them."""
        if is_cumulative:
            cause = "or a count beside it falls, unlike a running total; if there are several series, pick one with where="
            return self._rows.refuse(self._falls, self._column, cause)
        rises = self._is_later & (self.added(self._sizes) > 0)
        steps, start, end = (
            np.bincount(self._rows.arms, x)
            for x in (rises, self._sizes * ~self._is_later, self.added(self._sizes))
        )
        # A few rows may rise by luck, but then not by much.
        if not self._falls.any() and ((steps >= 6) | ((steps >= 2) & (end >= 1.8 * start))).any():
            remedy = "if each row includes those before it, say so with cumulative=True"
            self._rows.doubt(rises, self._column, "only ever rises, as a running total does", remedy)
        return None
