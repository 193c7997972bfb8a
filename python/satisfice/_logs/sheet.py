"""What every format becomes: a header, and chunks of the Arrow columns that are asked for."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from .. import _core
from .._base.checks import Ints
from .._base.text import brief
from .cells import Cells, Codes, Mask, take, words

REMEDY = "save it as CSV or Parquet"  # For a file that must be held whole, and is too large for that.
CHUNK = 2**17  # Rows.
TOP = 200  # The rows in which a header is sought, and by which a column's kind is judged.
SPARE = 500  # The unused columns that are looked at.


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(pa.cpu_count(), _core.cores(), 4))


def for_each(work: Callable[[Any], Any], arms: Mapping[Any, Any]) -> dict[Any, Any]:
    """Maps a dict's values in threads, unless there are so many arms that each must be little work."""
    with thread_pool() as pool:
        return dict(zip(arms, (pool.map if len(arms) < 1000 else map)(work, arms.values()), strict=True))


def fold(name: object) -> str:
    """Headers match whatever their case, padding and word separators."""
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff \t\xa0").casefold())


def literal(cells: Sequence[str]) -> str:
    """The Python literal that gives these cells as an option."""
    return repr(cells[0] if len(cells) == 1 else list(cells))


@dataclass(frozen=True)
class Spot:
    """A cell that an error may come to name. Its line is found only then."""

    sheet: "Sheet"
    number: int
    column: int
    cell: str

    @property
    def name(self) -> str:
        return self.sheet.header[self.column]

    def error(self, cause: str) -> ValueError:
        file = f"cannot read {self.sheet.path!r}: " if self.sheet.path else ""
        place = self.sheet.place(self.number)
        error = ValueError(f"{file}{place}: {brief(self.cell)} in column {brief(self.name)} {cause}")
        # An OSError has this too. It tells `naming_files` that the file is named already.
        vars(error)["filename"] = self.sheet.path
        return error

    @property
    def is_harmless(self) -> bool:
        return self.sheet.is_harmless(self.column)

    def doubt(self, sign: str, remedy: str) -> ValueError:
        """Every doubt is about a column, so one option can dismiss any of them."""
        harmless = literal([*self.sheet.harmless, self.name])
        return self.error(f"{sign}; {remedy}, or, if that is harmless, say so with harmless={harmless}")


@dataclass(frozen=True)
class Chunk:
    """A column that it lacks is blank. If it has `rows`, only those count, and are taken when they are wanted."""

    sheet: "Sheet"
    columns: Mapping[int, Cells]
    numbers: range | Ints
    rows: Ints | None = None

    def __len__(self) -> int:
        return len(self.numbers if self.rows is None else self.rows)

    def __getitem__(self, column: int) -> Cells:
        if column not in self.columns:
            return pa.nulls(len(self))
        return self.columns[column] if self.rows is None else take(self.columns[column], self.rows)

    def words(self, column: int) -> tuple[list[str], Codes]:
        return words(self[column])

    def top(self, columns: Sequence[int]) -> dict[int, list[str]]:
        """Their first cells, as text."""
        first = self.at(np.arange(min(len(self), TOP)))
        return {i: [texts[code] for code in codes] for i in columns for texts, codes in [first.words(i)]}

    def at(self, rows: Ints) -> "Chunk":
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def where(self, kept: Mask) -> "Chunk":
        return self if kept.all() else self.at(np.flatnonzero(kept))

    def numbered(self) -> Ints:
        numbers = self.numbers
        numbers = np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
        return numbers if self.rows is None else numbers[self.rows]

    def first_numbers(self, codes: Codes) -> list[int]:
        """The number of the row in which each code first stands."""
        return list(self.numbered()[np.unique(codes, return_index=True)[1]].tolist())

    def without_blanks(self) -> "Chunk":
        blank = np.arange(len(self))
        for column in self.columns:
            if blank.size:
                texts, codes = self.at(blank).words(column)
                blank = blank[np.array([text in ("", "[]") for text in texts])[codes]]
        return self.at(np.delete(np.arange(len(self)), blank)) if blank.size else self

    def spot(self, row: int, column: int) -> Spot:
        number = self.numbers[row if self.rows is None else self.rows[row]]
        return Spot(self.sheet, int(number), column, self.at(np.array([row], np.int64)).words(column)[0][0])

    def refuse(self, wrong: Mask, column: int, cause: str) -> None:
        if wrong.any():
            raise self.spot(int(wrong.argmax()), column).error(cause)


@dataclass(eq=False)
class Sheet:
    """Each format has a subclass."""

    header: list[str]
    size: float  # About how many rows it has.
    unit: str = "row {}"
    delimiter: str = ","
    header_place: str = ""  # Empty where the format itself says what the header is.
    notes: list[str] = field(default_factory=list)  # Reading the chunks may add to them.
    path: str = ""
    harmless: Sequence[str] = ()  # The columns that the user vouches for.
    guessed: bool = False  # Whether its text was taken for Windows-1252.
    # The levels of a pandas index, which can be read as the columns after the header's.
    index: Sequence[str] = ()

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        raise NotImplementedError

    def top(self, columns: Sequence[int]) -> dict[int, list[str]]:
        """Their first cells, as text."""
        return next(self.chunks(columns), Chunk(self, {}, range(0))).top(columns)

    def place(self, number: int) -> str:
        return self.unit.format(number)

    def is_harmless(self, column: int) -> bool:
        return fold(self.header[column]) in map(fold, self.harmless)

    def prepare(self, used: Sequence[int]) -> None:
        """Before the chunks are read, refuses a column that the format cannot give."""

    def release(self) -> None:
        """Lets go of its cells. It is kept only so that an error can name a row."""

    def check(self, used: Sequence[int], numeric: Sequence[int]) -> None:
        """Once the chunks are read, refuses what the format may have hidden from them."""
