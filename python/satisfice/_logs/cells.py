"""Columns of any type, as the text, numbers or booleans that a `Sheet` holds."""

import contextlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from .numbers import is_doubtful
from .sheet import Cells, label


def from_list(cells: Sequence[object]) -> Cells:
    if (kinds := set(map(type, cells)) - {type(None)}) <= {int, float} or kinds == {str}:
        with contextlib.suppress(ValueError, OverflowError):
            return simple(pa.array(cells))
    return pa.array([_as_text(cell).encode(errors="replace") for cell in cells], "string")


def _as_text(cell: object) -> str:
    """Among text, the number 1.234 must not pass for a thousand and more."""
    return label(cell) + "0" * (isinstance(cell, float) and is_doubtful(label(cell)))


def simple(cells: Cells) -> Cells:
    """As text, numbers or booleans. Durations are in seconds, and what has no text becomes '?'."""
    cells, kind = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells, cells.type
    if pa.types.is_dictionary(kind):
        return simple(cells.dictionary).take(cells.indices)
    if pa.types.is_duration(kind):
        return pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    # A short float stands for its shortest text, so that 0.3 is not 0.30000001.
    if kind == pa.float32():
        return cells.cast("string").cast("float64")
    if kind == pa.float16():
        return pa.array(cells.to_numpy(zero_copy_only=False).astype(str)).cast("float64")
    if kind in (pa.float64(), pa.bool_()) or pa.types.is_integer(kind):
        return cells
    with contextlib.suppress(pa.ArrowException):
        return cells.cast("string")
    return from_list(cells.to_pylist())
