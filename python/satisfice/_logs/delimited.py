"""CSV and its relatives. Arrow parses blocks of lines, several at a time, and leaves every cell as text."""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from .._base import limits
from .._base.text import brief, counted, listing
from .numbers import is_number
from .sheet import Chunk, Sheet, fold

_DELIMITERS = "\t;|,"  # The comma comes last, since it may be a decimal mark.
_AHEAD = 4  # Blocks that are parsed before they are wanted.


def find_header(tables: Mapping[str, Sequence[Sequence[str]]], expected: Collection[str]) -> tuple[str, int]:
    """Which of these ways to split the first rows is right, and how many rows stand above the header."""
    filled = {mark: [sum(bool(cell.strip()) for cell in row) for row in tables[mark]] for mark in tables}
    for wanted in (2, 1):
        for above, rows in enumerate(zip(*tables.values(), strict=True)):
            for mark, row in zip(tables, rows, strict=True):
                if filled[mark][above] > 1 and len(set(map(fold, row)) & set(expected)) >= wanted:
                    return mark, above
    for mark, table in tables.items():
        widths = Counter(len(row) for row, cells in zip(table, filled[mark], strict=True) if cells)
        for above, row in enumerate(table):
            if filled[mark][above] > 1 and len(row) >= widths.most_common(1)[0][0] > 1:
                return mark, above
    if not any(filled[","]):
        raise ValueError("it is empty")
    return ",", int(np.flatnonzero(filled[","])[0])


def title_notes(titles: int, header_place: str) -> list[str]:
    return [f"{counted(titles, 'line')} above the header ({header_place}) left out"] if titles else []


def read_delimited(blocks: Iterator[bytes], expected: Collection[str], pool: Executor) -> Sheet:
    start = next(blocks, b"")
    lines = start.splitlines(keepends=True)[:200]
    for number, line in enumerate(lines[:5], 1):
        if re.match(rb'\[?\{"', line) and any(f'"{name}":'.encode() in line for name in expected):
            raise ValueError(f"line {number} is JSON, but what stands above it is not; remove that")
    # Line by line, so that a stray quote in a title cannot swallow the header.
    bare = [re.sub(r'"([^"]*)"', lambda m: re.sub("[\t;|,]", " ", m[1]), line.decode()) for line in lines]
    tables = {mark: [line.strip("\r\n").split(mark) for line in bare] for mark in _DELIMITERS}
    mark, above = find_header(tables, expected)
    start, place = start[sum(map(len, lines[:above])) :], f"line {above + 1}"
    titles = sum(bool(line.strip(f"{mark} \r\n")) and not line.startswith("sep=") for line in bare[:above])
    try:
        header = [name.strip() for name in _arrow(start, mark, [])[0].column_names]
    except pa.ArrowInvalid:
        raise ValueError(f"{place}: a quote never ends; check its quotes") from None
    sheet = Sheet(header, (), mark, place, title_notes(titles, place))
    sheet.chunks = _chunks(sheet, chain([start], blocks), above + 1, pool)
    return sheet


def _quoted(mark: str) -> re.Pattern[bytes]:
    """What stands before a quoted cell, less padding, and the cell."""
    return re.compile(rb'(^|[%b\r\n]) *("(?:[^"]+|"")*+"?)' % mark.encode())


def _arrow(block: bytes, mark: str, names: list[str]) -> tuple[Any, list[Any]]:
    """The rows that have a cell for each name, and the others. Without names, the first row gives them."""
    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    types = dict.fromkeys(names, "string")
    return csv.read_csv(
        pa.py_buffer(_quoted(mark).sub(rb"\1\2", block) if b'"' in block and b' "' in block else block),
        csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
        csv.ParseOptions(delimiter=mark, ignore_empty_lines=not names, invalid_row_handler=set_aside),
        csv.ConvertOptions(check_utf8=False, column_types=types, null_values=[""], strings_can_be_null=True),
    ), ragged


def _parse(block: bytes, mark: str, width: int) -> tuple[Any, list[Any]] | None:
    """The block's rows, and those of them that are too long. None if it ends inside a quoted cell."""
    if width > 32:
        limits.check_memory(32 * width * len(block.splitlines()), "its cells", "leave out its empty rows")
    # An empty row is added, and stays a row only if every quote is closed.
    added = b'"' in block
    table, ragged = _arrow(block + b"\r\n" * added, mark, names := list(map(str, range(width))))
    rows = len(table) + len(ragged) - added
    if added and ((ragged and ragged[-1].number > rows) or table.columns[-1][-1].is_valid):
        return None
    mended, long = [], []
    for row in ragged:
        text, *extra = row.text.rsplit(mark, max(row.actual_columns - width, 0))
        if any(cell.strip() not in ("", '""') for cell in extra):
            long.append(row)
            text = mark * (width - 1)
        mended.append(text + mark * (width - row.actual_columns) + "\n")
    if ragged:
        order = np.isin(np.arange(rows + added), [row.number - 1 for row in ragged]).argsort(kind="stable")
        table = pa.concat_tables([table, _arrow("".join(mended).encode(), mark, names)[0]])
        table = table.take(order.argsort())
    return table.slice(0, rows).combine_chunks(), long


def _tall_cells(block: bytes, mark: str, line: int) -> Iterator[tuple[int, list[bytes]]]:
    """The quoted cells that run over several lines: where each starts, and its further lines."""
    done = 0
    for match in _quoted(mark).finditer(block):
        if further := (match[2] + b" ").splitlines()[1:]:
            line += len(block[done : match.start(2) + 1].splitlines()) - 1
            done = match.start(2)
            yield line, further


def _chunks(sheet: Sheet, blocks: Iterator[bytes], line: int, pool: Executor) -> Iterator[Chunk]:
    mark, width, header_line, held, joined = sheet.delimiter, len(sheet.header), line, b"", []
    jobs = ((block, pool.submit(_parse, block, mark, width)) for block in blocks)
    ahead = deque(islice(jobs, _AHEAD))
    while ahead and len(held) <= limits.LOG_CELL:
        ahead.extend(islice(jobs, 1))
        block, job = ahead.popleft()
        # A block that starts inside a quoted cell was parsed in vain.
        if not (parsed := _parse(block := held + block, mark, width) if held else job.result()):
            held = block
            continue
        (table, long), held, inner = parsed, b"", list[int]()
        if b'"' in block and np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")) != len(table):
            for start, further in _tall_cells(block, mark, line):
                inner += range(start + 1 - line, start + 1 - line + len(further))
                cells = mark.encode().join(further[:20]).decode().strip('" ').split(mark)
                if len(cells) >= max(width - 1, len(further[:20]) + 1) and any(map(is_number, cells)):
                    joined.append(str(start))
        span = range(line, line := line + len(table) + len(inner))
        lines = np.delete(np.array(span), inner) if inner else span
        for row in long:
            raise ValueError(
                f"line {lines[row.number - 1]} has {row.actual_columns} cells but the header has {width}: "
                f"{brief(row.text)}; a cell that holds {brief(mark)} needs quotes"
            )
        chunk = Chunk(sheet.header, [column.chunk(0) for column in table.columns], lines)
        yield chunk.where(np.arange(len(chunk)) > 0) if span.start == header_line else chunk
    if held:
        line = max(_tall_cells(held, mark, line))[0]
        cause = f"does not end within the limit of {limits.LOG_CELL:,} bytes" if ahead else "never ends"
        raise ValueError(f"line {line}: a quote {cause}; check its quotes")
    if joined:
        sheet.notes.append(
            f"a quoted cell that starts on line {listing(joined, 5, str)} holds what look like further rows; "
            "if its quote is a stray one, those rows were lost"
        )
