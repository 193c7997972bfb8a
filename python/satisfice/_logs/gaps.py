"""A log with a column for each arm: whether it is one, and what its empty cells and its last row mean."""

import numpy as np

from .._base.checks import Floats
from .options import LogOptions, also_failed
from .sheet import Chunk, Spot


def looks_like_an_index(first: Floats, *others: Floats) -> bool:
    """Whether a first column counts the rows, or holds a few ids beside columns of measurements."""
    if first.size < 5 or (first % 1).any():
        return False
    ids, steps = np.unique(first).size, np.diff(first)
    if (steps == 1).all() or (first.size > 20 and (steps > 0).all()):
        return True
    are_measured = all(np.unique(x).size > 3 * ids or (np.nan_to_num(x) % 1).any() for x in others)
    return bool(are_measured and 1 < ids <= first.size / 2 and first.max() > 1)


class Gaps:
    """An arm may start late or end early. A gap between its values may be a failed call."""

    def __init__(self) -> None:
        self._open: dict[int, Spot | None] = {}  # For a column that has had a value: its first gap since.
        self._inner: Spot | None = None
        self._sums, self._rows = np.zeros(1), 0
        self._last: tuple[Spot, Floats] | None = None
        self._is_pivot = True  # Whether each row is one call, to the arm whose cell is filled.

    def take(self, chunk: Chunk, columns: dict[int, Floats], excused: list[int]) -> None:
        filled = {column: ~np.isnan(values) for column, values in columns.items()}
        self._is_pivot &= bool(np.sum(list(filled.values()), axis=0).max() <= 1)
        table = np.nan_to_num(list(columns.values()))
        self._sums, self._rows = self._sums + table.sum(axis=1), self._rows + len(chunk)
        self._last = chunk.spot(len(chunk) - 1, next(iter(columns))), table[:, -1]
        for column, has in filled.items():
            if self._inner or column in excused or (column not in self._open and not has.any()):
                continue
            start = 0 if column in self._open else int(has.argmax())
            if not self._open.setdefault(column, None) and not has[start:].all():
                start += int(has[start:].argmin())
                self._open[column] = chunk.spot(start, column)
            if has[start:].any() and not chunk.sheet.is_harmless(column):
                self._inner = self._open[column]

    def check(self, options: LogOptions) -> None:
        if self._last and self._rows > 5:
            spot, last = self._last
            if last.all() and np.allclose(2 * last, self._sums, 1e-4, 0) and not spot.is_harmless:
                raise spot.doubt(
                    "is the sum of the rows above it, like the rest of its row", "remove the row"
                )
        if self._inner and not self._is_pivot:
            remedy = f"count such gaps as failures with {also_failed(options, self._inner.name)}"
            remedy += ", say what one counts as with failure_as="
            raise self._inner.doubt("is a gap between the arm's values, and may be a failed call", remedy)
