"""A CSV file or a data frame, as a header and chunks of columns."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from .._base.checks import Floats
from .._base.text import brief
from .text import open_text, quick_lines

_CHUNK = 512  # Rows. More would outlive the cache, and wake the garbage collector.
_DELIMITERS = "\t;|,"  # The comma comes last, since it may be a decimal mark.


def fold(name: object) -> str:
    """Headers match whatever their case, padding and word separators."""
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff \t\xa0").casefold())


@dataclass
class Chunk:
    """A column holds text, or floats with NaN for an empty cell. `place` says where a row is, for errors."""

    columns: Sequence[Sequence[str] | Floats]
    place: Callable[[int], str]

    def text(self, column: int) -> Sequence[str]:
        cells = self.columns[column]
        if isinstance(cells, np.ndarray):
            return ["" if x != x else repr(x).removesuffix(".0") for x in cells.tolist()]
        return cells


def _is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def _reader(lines: Iterable[str], delimiter: str, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(lines: list[str], expected: Collection[str]) -> tuple[str, int]:
    """The delimiter, and how many lines stand above the header."""
    # Line by line, so that a stray quote in a title cannot swallow the header.
    tables: dict[str, list[list[str]]] = {
        mark: [next(_reader([line], mark, False), []) for line in lines] for mark in _DELIMITERS
    }
    filled = {
        mark: [sum(bool(cell.strip()) for cell in row) for row in rows] for mark, rows in tables.items()
    }
    for wanted in (2, 1):
        for above in range(len(lines)):
            for mark, rows in tables.items():
                if filled[mark][above] > 1 and len(set(map(fold, rows[above])) & set(expected)) >= wanted:
                    return mark, above
    for mark, rows in tables.items():
        widths = Counter(len(row) for row in rows if not _is_blank(row))
        if widths and (width := widths.most_common(1)[0][0]) > 1:
            for above, row in enumerate(rows):
                if len(row) >= width and filled[mark][above] > 1:
                    return mark, above
    for above, line in enumerate(lines):
        if line.strip():
            return ",", above
    raise ValueError("it is empty")


class CsvSheet:
    def __init__(self, path: Path, encoding: str, expected: Collection[str]) -> None:
        self._open = partial(open_text, path, encoding)
        with self._open() as text:
            lines = list(islice(text.readlines(2**18), 200))
        self.delimiter, self._above = _find_header(lines, expected)
        self.header = [cell.strip() for cell in next(_reader(lines[self._above :], self.delimiter, False))]
        self.header_place = f"line {self._above + 1}"
        self.skipped = sum(
            bool(line.strip(f"{self.delimiter} \r\n")) and not line.startswith("sep=")
            for line in lines[: self._above]
        )

    def _line_of(self, record: int) -> str:
        """Counted only for an error, by reading the file again."""
        with self._open() as text:
            rows = _reader(islice(text, self._above, None), self.delimiter)
            for _ in islice(rows, record):
                pass
            return f"line {self._above + rows.line_num + 1}"

    def chunks(self) -> Iterator[Chunk]:
        with self._open() as text:
            reader, start = _reader(islice(quick_lines(text), self._above, None), self.delimiter), 0
            while True:
                rows: list[list[str]] = []
                try:
                    rows.extend(
                        islice(reader, max(1, min(_CHUNK, 2**18 // len(self.header))) if start else 1)
                    )
                except csv.Error as error:
                    raise ValueError(
                        f"{self._line_of(start + len(rows))}: {error}; check its quotes"
                    ) from None
                if not rows:
                    return
                if start and (chunk := self._chunk(rows, start)):
                    yield chunk
                start += len(rows)

    def _chunk(self, rows: list[list[str]], start: int) -> Chunk | None:
        width, records = len(self.header), range(start, start + len(rows))
        if set(map(len, rows)) == {width}:
            cells = list(chain.from_iterable(rows))
            columns: Sequence[Sequence[str]] = [cells[column::width] for column in range(width)]
            if any("" not in column for column in columns):
                return Chunk(columns, lambda row: self._line_of(records[row]))
        kept = {record: row for record, row in zip(records, rows, strict=True) if not _is_blank(row)}
        for record, row in kept.items():
            if not _is_blank(row[width:]):
                raise ValueError(
                    f"{self._line_of(record)} has {len(row)} cells but the header has {width}: {brief(row)}; "
                    f"a cell that holds {brief(self.delimiter)} needs quotes"
                )
            row[width:] = [""] * (width - len(row))
        columns = list(zip(*kept.values(), strict=True))
        return Chunk(columns, lambda row: self._line_of(list(kept)[row])) if kept else None


class FrameSheet:
    """Works on pandas and Polars alike, and imports neither."""

    delimiter, header_place, skipped = ",", "the header", 0

    def __init__(self, frame: Any) -> None:
        self.header = [str(name).strip() for name in frame.columns]
        self._series = (
            [series for _, series in frame.items()] if hasattr(frame, "iloc") else frame.get_columns()
        )
        self._rows = len(frame)

    def chunks(self) -> Iterator[Chunk]:
        for start in range(0, self._rows, 2**18):
            parts = [getattr(series, "iloc", series)[start : start + 2**18] for series in self._series]
            yield Chunk(_Converted(parts), lambda row, start=start: f"row {start + row} (from 0)")  # type: ignore[misc]


class _Converted(Sequence[Any]):
    """Converts only the columns that are read."""

    def __init__(self, parts: list[Any]) -> None:
        self._parts = parts

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, column: Any) -> Any:
        series = self._parts[column]
        values = series.to_numpy() if str(series.dtype).lower().startswith(("float", "int", "uint")) else None
        # Long integers are labels, and a float would round them.
        if values is not None and values.dtype.kind in "fiu" and not (np.abs(values) > 2**53).any():
            return np.asarray(values, np.float64)
        missing = (series.isna() if hasattr(series, "isna") else series.is_null()).to_list()
        return ["" if gone else str(cell) for cell, gone in zip(series.to_list(), missing, strict=True)]


Sheet = CsvSheet | FrameSheet
