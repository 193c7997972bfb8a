"""CSV and its relatives. Arrow reads the columns that are asked for, and leaves every cell as text."""

import contextlib
import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, open_csv

from .._base import limits
from .._base.text import brief
from .cells import take
from .header import find_header, title_notes
from .quotes import check_quotes
from .sheet import SPARE, TOP, Chunk, Sheet
from .text import Text, count_lines, whole_lines

_DELIMITERS = "\t;|,"  # The comma comes last, since it may be a decimal mark.
_AHEAD = 4  # Batches that are parsed before they are wanted.


class _Stream(io.RawIOBase):
    """The text from the header on, as Arrow wants it. It counts the lines that go by."""

    def __init__(self, text: Text, skipped: int, is_wide: bool) -> None:
        self._blocks, self._skipped = text.blocks(limits.LOG_CELL if is_wide else 0), skipped
        self.lines, self.has_quotes, self.last = 0, False, b""

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = next(self._blocks, b"")
        if self._skipped:
            data, self._skipped = (data + next(self._blocks, b""))[self._skipped :], 0
        self.has_quotes = self.has_quotes or data.find(b'"', 0 if self.last else data.find(b"\n") + 1) >= 0
        # Arrow lets a row lie in two blocks at most.
        while self.has_quotes and len(data) < limits.LOG_CELL // 2 and (more := next(self._blocks, b"")):
            data += more + b"".join(islice(self._blocks, 2))
        self.lines += count_lines(data)
        self.last = data or self.last
        return data


class Delimited(Sheet):
    """Rows are numbered as Arrow does it: the header is the first, and empty lines have no number."""

    def __init__(self, text: Text, expected: Collection[str]) -> None:
        lines = b"".join(islice(whole_lines(text), 2)).splitlines(keepends=True)
        for number, line in enumerate(lines[:5], 1):
            if re.match(rb'\[?\{"', line) and any(f'"{name}":'.encode() in line for name in expected):
                raise ValueError(f"line {number} is JSON, but what stands above it is not; remove that")
        # Line by line, so that a stray quote in a title cannot swallow the header.
        bare = [re.sub(r'"([^"]*)"', lambda m: re.sub("[\t;|,]", " ", m[1]), x.decode()) for x in lines[:TOP]]
        mark, above = find_header(
            {m: [x.strip("\r\n").split(m) for x in bare] for m in _DELIMITERS}, expected
        )
        titles = sum(
            bool(line.strip(f"{mark} \r\n")) and not line.startswith("sep=") for line in bare[:above]
        )
        size, place = text.size * len(lines) / sum(map(len, lines)), f"line {above + 1}"
        super().__init__([], size, delimiter=mark, header_place=place, notes=title_notes(titles, place))
        with self._reader(map(bytes.decode, lines[above:])) as reader:
            header, *self._top = islice(filter(None, reader), TOP)
        if not self._top and lines[above].count(b'"') % 2:
            raise ValueError(f"{place}: a quote never ends; check its quotes")
        self.header, self._text, self._above = [name.strip() for name in header], text, above
        self._skipped, self._may_hide_rows = sum(map(len, lines[:above])), False
        # Arrow hands over each row of another width, which is slow, so it is told the commonest.
        self._width = max(mode(map(len, self._top or [header])), min(len(header), 2))

    @contextlib.contextmanager
    def _reader(self, lines: Iterable[str]) -> Iterator[Any]:
        """Python's reader, for the few rows that are wanted one by one."""
        limit = csv.field_size_limit(4 * limits.LOG_CELL)
        try:
            yield csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        finally:
            csv.field_size_limit(limit)

    def top(self, columns: Sequence[int]) -> dict[int, list[str]]:
        return {i: [row[i].strip() if i < len(row) else "" for row in self._top] for i in columns}

    def release(self) -> None:
        self._top = []

    def place(self, number: int) -> str:
        lines = (
            line.decode() for block in whole_lines(self._text) for line in block.splitlines(keepends=True)
        )
        with self._reader(islice(lines, self._above, None)) as reader:
            next(islice(filter(None, reader), number - 1, number - 1), None)
            start = reader.line_num
            with contextlib.suppress(csv.Error, ValueError):  # The row itself may be past a limit.
                while next(reader, None) == []:
                    start += 1
        return f"line {self._above + start + 1}"

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        done = 0
        try:
            for chunk in self._chunks(columns):
                done = chunk.numbers[-1] if chunk.numbers else done
                yield chunk
        except pa.ArrowInvalid:
            raise ValueError(
                f"{self.place(done + 1)} is longer than the limit of {limits.LOG_LINE:,} bytes, or has a quote "
                f"that does not end within the limit of {limits.LOG_CELL:,}; check its quotes"
            ) from None

    def _chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        # Longer blocks of long rows keep down the cost of each chunk.
        stream = _Stream(self._text, self._skipped, self._text.size > 64 * self.size)
        ragged, done, is_even = list[Any](), 0, True
        beyond = range(len(self.header), self._width)
        for batch in self._batches(stream, [*columns, *beyond], ragged):
            # A row that is set aside is numbered too, so its place among the others is known.
            due = sum(row.number - k <= done + len(batch) + 1 for k, row in enumerate(ragged))
            odd, ragged[:due] = ragged[:due], []
            short = [
                row for row in odd if row.actual_columns < self._width and row.text.strip() and row.number > 1
            ]
            if is_even and len(short) == 1 and stream.last.splitlines(True)[-1] == short[0].text.encode():
                self.notes.append(f"the last line, {brief(odd.pop().text)}, is cut short, and was left out")
            is_even &= not short
            cells = dict(zip([*columns, *beyond], batch.columns, strict=True))
            cells = self._with_rows(cells, odd, done, len(batch)) if odd else cells
            chunk = Chunk(self, cells, range(done + 1, (done := done + len(batch) + len(odd)) + 1))
            for column in beyond:
                texts, codes = chunk.words(column)
                for row in np.flatnonzero(np.array(list(map(bool, texts)), bool)[codes])[:1]:
                    raise self._too_many(chunk.numbers[row], self._width, texts[codes[row]])
            yield chunk.at(np.arange(1, len(chunk))) if chunk.numbers[:1] == range(1, 2) else chunk
        self._may_hide_rows = stream.has_quotes and stream.lines + (stream.last[-1:] != b"\n") != done

    def _batches(self, stream: _Stream, columns: list[int], ragged: list[Any]) -> Iterator[Any]:
        """They are parsed while those before them are in use. An empty one comes last, for the rows set aside."""

        def set_aside(row: Any) -> str:
            ragged.append(row)
            return "skip"

        names = list(map(str, columns))
        reader = open_csv(
            stream,
            ReadOptions(use_threads=False, column_names=list(map(str, range(self._width)))),
            ParseOptions(delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=set_aside),
            ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, "string"), null_values=[""],
                strings_can_be_null=True, include_columns=names, include_missing_columns=True,
            ),
        )  # fmt: skip
        with ThreadPoolExecutor(1) as pool:
            jobs = deque(pool.submit(next, reader, None) for _ in range(_AHEAD))
            while (batch := jobs.popleft().result()) is not None:
                jobs.append(pool.submit(next, reader, None))
                yield batch
        yield pa.record_batch([pa.nulls(0, "string")] * len(names), names)

    def _with_rows(self, cells: dict[int, Any], odd: list[Any], done: int, size: int) -> dict[int, Any]:
        """Puts back the rows that are short, or that end in empty cells."""
        with self._reader(row.text for row in odd) as reader:
            rows = list(reader)
        for row, own in zip(odd, rows, strict=True):
            if any(extra := [cell.strip() for cell in own[len(self.header) :]]):
                raise self._too_many(row.number, len(own), max(extra))
        order = np.isin(np.arange(size + len(odd)), [row.number - done - 1 for row in odd]).argsort(
            kind="stable"
        )
        more = {
            i: pa.array([row[i] or None if i < len(row) else None for row in rows], "string") for i in cells
        }
        return {i: take(pa.concat_arrays([cells[i], more[i]]), order.argsort()) for i in cells}

    def _too_many(self, number: int, width: int, cell: str) -> ValueError:
        return ValueError(
            f"{self.place(number)} has {width} cells but the header has {len(self.header)}, so {brief(cell)} "
            f"has no column; a cell that holds {brief(self.delimiter)} needs quotes"
        )

    def check(self, used: Sequence[int], numeric: Sequence[int]) -> None:
        """If there are more lines than rows, a stray quote may have swallowed some."""
        columns = [i for i in sorted({*used, *range(len(self.header))[:SPARE]}) if not self.is_harmless(i)]
        for chunk in self.chunks(columns) if self._may_hide_rows and columns else ():
            for column in columns:
                check_quotes(chunk, column, self._width, numeric)
