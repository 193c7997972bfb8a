"""Columns of any type, as text, numbers, booleans or lists of those."""

import contextlib
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .._base.checks import Floats, Ints

Cells: TypeAlias = Any  # An Arrow array.
Codes: TypeAlias = NDArray[np.int32]
Mask: TypeAlias = NDArray[np.bool_]


def label(cell: object) -> str:
    """A cell of any type, as it would stand in a CSV file."""
    if isinstance(cell, str):
        text = cell.strip()
        # Arrow keeps the quotes of a cell that has a space before them.
        return (
            text[1:-1].replace('""', '"').strip() if cell[:1] == " " and text[:1] == '"' == text[-1] else text
        )
    cell = cell.total_seconds() if isinstance(cell, timedelta) else cell
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def is_doubtful(cell: str) -> bool:
    """Whether its mark could be a decimal one or a thousands separator."""
    return bool(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell))


def is_list(cells: Cells) -> bool:
    return bool(pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type))


def from_list(cells: Sequence[Any], kinds: set[type] | None = None) -> Cells:
    """`kinds` are the types of the cells, if they are known already."""
    if not (kinds := (kinds or set(map(type, cells))) - {type(None)}):
        return pa.nulls(len(cells))
    if kinds <= {int, float} or kinds in ({str}, {bool}):
        with contextlib.suppress(ValueError, OverflowError):
            return pa.array(cells)
    if kinds <= {list, np.ndarray}:
        ends = np.cumsum([0, *(0 if cell is None else len(cell) for cell in cells)])
        items = [item for cell in cells if cell is not None for item in cell]
        return pa.ListArray.from_arrays(
            ends, _as_text(items) if list in map(type, items) else from_list(items)
        )
    return _as_text(cells)


def _as_text(cells: Sequence[object]) -> Cells:
    """Among text, the number 1.234 must not pass for a thousand and more."""
    texts = (label(cell) + "0" * (isinstance(cell, float) and is_doubtful(label(cell))) for cell in cells)
    return pa.array([text.encode(errors="replace") for text in texts], "string")


def simple(cells: Cells) -> Cells:
    """As text, numbers or booleans. Durations are in seconds."""
    if pa.types.is_dictionary(kind := cells.type):
        return simple(cells.dictionary_decode())
    if pa.types.is_duration(kind):
        return pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    # A short float stands for its shortest text, so that 0.3 is not 0.30000001.
    if kind == pa.float32():
        return cells.cast("string").cast("float64")
    if kind == pa.float16():
        return pa.array(cells.to_numpy(zero_copy_only=False).astype(str)).cast("float64")
    if kind in (pa.string(), pa.float64(), pa.bool_()) or pa.types.is_integer(kind):
        return cells
    with contextlib.suppress(pa.ArrowException):
        return cells.cast("string")
    return _as_text(cells.to_pylist())


def view(cells: Cells, dtype: str) -> NDArray[Any]:
    """Arrow's own way to NumPy imports pandas, which would add a third to the time of a huge log."""
    cells = cells.cast(dtype, safe=False)
    return np.frombuffer(cells.buffers()[1] or b"", dtype, cells.offset + len(cells))[cells.offset :]


def floats(cells: Cells) -> Floats:
    """The cells as floats, with NaN for a null."""
    values = view(cells, "float64")
    return np.where(view(cells.is_null(), "uint8"), np.nan, values) if cells.null_count else values


def take(cells: Cells, rows: Ints) -> Cells:
    return cells.take(pa.Array.from_buffers(pa.int64(), rows.size, [None, pa.py_buffer(rows)]))


def words(cells: Cells) -> tuple[list[str], Codes]:
    """The distinct cells as text, and which of them each row has."""
    if cells.null_count == len(cells):
        return [""][: len(cells)], np.zeros(len(cells), np.int32)
    is_coded = pa.types.is_dictionary(cells.type)
    coded = (cells.indices if is_coded else simple(cells)).dictionary_encode("encode")
    distinct = simple(cells.dictionary.take(coded.dictionary)) if is_coded else coded.dictionary
    return list(map(label, distinct.to_pylist())), view(coded.indices, "int32")


def may_hold(cells: Cells, marks: str) -> bool:
    """Whether any cell may have one of the `marks`, by a quick look at the column's bytes."""
    text = cells.buffers()[2].to_pybytes() if cells.type == "string" and cells.buffers()[2] else b""
    return any(mark in text for mark in marks.encode())
