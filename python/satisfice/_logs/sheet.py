"""What every format becomes: a header, and chunks of Arrow columns."""

import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._base.checks import Ints
from .._base.text import brief

Cells: TypeAlias = Any  # An Arrow array.
Codes: TypeAlias = NDArray[np.int32]
Mask: TypeAlias = NDArray[np.bool_]

REMEDY = "save it as CSV or Parquet"  # For a file that must be held whole, and is too large for that.


def thread_pool() -> ThreadPoolExecutor:
    """One thread takes in the chunks, and it cannot keep more than a few others busy."""
    return ThreadPoolExecutor(min(pa.cpu_count(), 4))


def for_each(work: Callable[[Any], Any], arms: Mapping[str, Any]) -> dict[str, Any]:
    """In threads, unless there are so many arms that each must be little work."""
    with thread_pool() as pool:
        return dict(zip(arms, (pool.map if len(arms) < 1000 else map)(work, arms.values()), strict=True))


def fold(name: object) -> str:
    """Headers match whatever their case, padding and word separators."""
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff \t\xa0").casefold())


def label(cell: object) -> str:
    """A cell of any type, as it would stand in a CSV file."""
    cell = cell.total_seconds() if isinstance(cell, timedelta) else cell
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def view(cells: Cells, dtype: str) -> NDArray[Any]:
    """Arrow's own way to NumPy imports pandas, which would add a third to the time of a huge log."""
    cells = cells.cast(dtype, safe=False)
    return np.frombuffer(cells.buffers()[1] or b"", dtype, cells.offset + len(cells))[cells.offset :]


def take(cells: Cells, rows: Ints) -> Cells:
    return cells.take(pa.Array.from_buffers(pa.int64(), rows.size, [None, pa.py_buffer(rows)]))


def words(cells: Cells) -> tuple[list[str], Codes]:
    """The distinct cells as text, and which of them each row has."""
    if cells.null_count == len(cells) > 0:
        return [""], np.zeros(len(cells), np.int32)
    coded = cells.dictionary_encode("encode")
    return list(map(label, coded.dictionary.to_pylist())), view(coded.indices, "int32")


@dataclass
class Chunk:
    """Columns of text, numbers or booleans. `place` makes words of a row's number, for errors."""

    header: list[str]
    columns: list[Cells]
    numbers: range | Ints
    place: str = "line {}"

    def __len__(self) -> int:
        return len(self.numbers)

    def where(self, kept: Mask) -> "Chunk":
        if kept.all():
            return self
        rows, numbers = np.flatnonzero(kept), self.numbers
        numbers = numbers.start + rows if isinstance(numbers, range) else numbers[rows]
        return Chunk(self.header, [take(cells, rows) for cells in self.columns], numbers, self.place)

    def without_blanks(self) -> "Chunk":
        blank = np.ones(len(self), bool)
        for cells in self.columns:
            if cells.type == "string":
                cells = pc.ascii_trim_whitespace(cells)
                blank &= view(pc.binary_length(cells), "int32") * (view(cells.is_valid(), "int8") > 0) == 0
            else:
                blank &= view(cells.is_null(nan_is_null=True), "int8") > 0
            if not blank.any():
                break
        return self.where(~blank)

    def refuse(self, wrong: Mask, column: int, cause: str) -> None:
        for row in np.flatnonzero(wrong)[:1]:
            cell, place = label(self.columns[column][row].as_py()), self.place.format(self.numbers[row])
            raise ValueError(f"{place}: {brief(cell)} in column {brief(self.header[column])} {cause}")


@dataclass
class Sheet:
    header: list[str]
    chunks: Iterable[Chunk]
    delimiter: str = ","
    header_place: str = ""  # Empty where the format itself says what the header is.
    notes: list[str] = field(default_factory=list)  # Reading the chunks may add to them.
    guessed: bool = False  # Whether its text was taken for Windows-1252.
