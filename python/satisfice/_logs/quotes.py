"""Tells a cell that has swallowed rows, through a stray quote, from one that holds several lines of text."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from .cells import may_hold, view
from .numbers import is_value
from .sheet import Chunk


def check_quotes(chunk: Chunk, column: int, width: int, numeric: Sequence[int]) -> None:
    """A row has `width` cells, and a value in one of the `numeric` columns."""
    if not may_hold(cells := chunk[column], "\r\n"):
        return
    mark = chunk.sheet.delimiter

    def is_row(line: str) -> bool:
        parts = line.split(mark)
        return len(parts) == width and any(is_value(parts[i]) for i in numeric if i < width)

    shape = rf"[\r\n]([^\r\n{mark}]*[{mark}]){{{min(column, 99)}}}"
    for row in np.flatnonzero(view(pc.match_substring_regex(cells, shape).fill_null(False), "int8")).tolist():
        first, *further = cells[row].as_py().splitlines()[:21]
        # The first row begins before the cell, and the last one ends after it.
        opens = is_row(mark * column + first)
        rest = mark * (width - 1 - column)
        further = [*filter(None, further)]
        rows = sum(
            is_row(x) or is_row(x + rest) or (bool(rest) and opens and x.count(mark) == column)
            for x in further
        )
        if 2 * rows > len(further):
            raise chunk.spot(row, column).doubt("holds what look like further rows", "check its quotes")
