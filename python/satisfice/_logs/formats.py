"""Tells a file's format by its content, and hands it to the library that reads it."""

import contextlib
import gzip
import json
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa

from .._base.checks import Ints, choice
from .._base.limits import check_memory
from .._base.text import brief, listing
from .delimited import find_header, read_delimited, title_notes
from .layout import LogOptions
from .numbers import is_doubtful
from .sheet import Cells, Chunk, Sheet, fold, label, thread_pool
from .text import Text, check_size, whole_lines

_ROWS = 2**17  # In a chunk.
_REMEDY = "save it as CSV or Parquet"


@contextlib.contextmanager
def open_sheet(path: Path, expected: Collection[str], options: LogOptions) -> Iterator[Sheet]:
    check_size(path.stat().st_size)
    if not path.is_file():
        raise ValueError("it is a folder or a device, not a file")
    with path.open("rb") as file, thread_pool() as pool:
        magic, encoding = file.peek(4)[:4], options.get("encoding")
        text = Text(gzip.GzipFile(fileobj=file) if magic[:2] == b"\x1f\x8b" else file, encoding)
        if magic == b"PAR1":
            sheet = _parquet(file)
        elif magic == b"PK\x03\x04":
            sheet = _workbook(file, expected, options.get("sheet"))
        elif magic == b"\xd0\xcf\x11\xe0":
            raise ValueError("it is an old or locked Excel file; save it as xlsx, without a password")
        else:
            start = next(rest := iter(text), b"")
            blocks = chain([start], rest)
            if re.match(rb"\s*\[\s*[{\]]", start):
                sheet = _records([_json_array(blocks)], "record {}")
            elif re.match(rb'\s*\{\s*["}]', start):
                sheet = _records(list(_json_lines(whole_lines(blocks))), "line {}")
            else:
                sheet = read_delimited(whole_lines(blocks), expected, pool)
        try:
            yield sheet
        except ValueError as error:
            hint = "; its text was taken for Windows-1252, which you can change with encoding="
            raise ValueError(f"{error}{hint * (text.is_guessed and not str(error).isascii())}") from None
        sheet.guessed = text.is_guessed


def frame_sheet(frame: Any) -> Sheet:
    """Works on pandas and Polars alike, and imports neither."""
    header = [str(name).strip() for name in frame.columns]
    series = [each.iloc for _, each in frame.items()] if hasattr(frame, "iloc") else frame.get_columns()

    def chunk(start: int) -> Chunk:
        end = min(start + _ROWS, len(frame))
        columns = [_from_series(each[start:end]) for each in series]
        return Chunk(header, columns, range(start, end), "row {} (from 0)")

    return Sheet(header, map(chunk, range(0, len(frame), _ROWS)))


def _from_series(series: Any) -> Cells:
    if not re.match("object|period|interval", str(series.dtype).lower()):
        with contextlib.suppress(pa.ArrowException):
            return _simple(series.to_arrow() if hasattr(series, "to_arrow") else pa.array(series))
    missing = (series.isna() if hasattr(series, "isna") else series.is_null()).to_list()
    return _from_list([None if gone else cell for cell, gone in zip(series.to_list(), missing, strict=True)])


def _from_list(cells: Sequence[object]) -> Cells:
    if (kinds := set(map(type, cells)) - {type(None)}) <= {int, float} or kinds == {str}:
        with contextlib.suppress(ValueError, OverflowError):
            return _simple(pa.array(cells))
    return pa.array([_as_text(cell).encode(errors="replace") for cell in cells], "string")


def _as_text(cell: object) -> str:
    """Among text, the number 1.234 must not pass for a thousand and more."""
    return label(cell) + "0" * (isinstance(cell, float) and is_doubtful(label(cell)))


def _simple(cells: Cells) -> Cells:
    """As text, numbers or booleans. Durations are in seconds, and what has no text becomes '?'."""
    cells, kind = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells, cells.type
    if pa.types.is_dictionary(kind):
        return _simple(cells.dictionary).take(cells.indices)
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
    return _from_list(cells.to_pylist())


def _parquet(file: Any) -> Sheet:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file, pre_buffer=False)
    check_size(sum(parquet.metadata.row_group(i).total_byte_size for i in range(parquet.num_row_groups)))
    names = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
    header = [name.strip() for name in names]

    def chunks(row: int = 1) -> Iterator[Chunk]:
        for batch in parquet.iter_batches(_ROWS, columns=names):
            yield Chunk(header, [*map(_simple, batch.columns)], range(row, row := row + len(batch)), "row {}")

    return Sheet(header, chunks())


def _workbook(file: Any, expected: Collection[str], name: str | None) -> Sheet:
    from openpyxl import load_workbook

    rows, width = list[Sequence[object]](), 0
    try:
        check_memory(4 * sum(part.file_size for part in ZipFile(file).infolist()), "it", _REMEDY)
        with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
            tabs = {tab.title: tab for tab in load_workbook(file, read_only=True, data_only=True).worksheets}
            for tab in tabs.values():
                tab.reset_dimensions()  # Some programs state them wrongly.
            tops = {
                title: {*map(fold, filter(None, chain(*islice(tab.values, 200))))}
                for title, tab in tabs.items()
            }
            filled = [title for title in tabs if tops[title] >= {*expected}] or [
                title for title in tabs if tops[title]
            ]
            if name is None and len(filled) > 1:
                raise ValueError(f"it has several sheets, {listing(filled)}; name one with sheet=")
            for row in tabs[choice("sheet", name or (filled or [*tabs])[0], tabs)].values:
                rows.append(row)
                check_memory(32 * len(rows) * (width := max(width, len(row), 8)), "its cells", _REMEDY)
    except ValueError:
        raise
    except Exception as error:  # The library has no error of its own for a damaged file.
        raise ValueError(f"it is a zip file, but not a sound Excel workbook: {brief(str(error))}") from None
    columns = list(zip_longest(*rows))
    top = list(zip(*([*map(label, column[:200])] for column in columns), strict=True))
    start = find_header({",": top}, expected)[1] + 1
    header, place = list(top[start - 1]), f"row {start}"
    chunk = Chunk(header, [_from_list(c[start:]) for c in columns], range(start + 1, len(rows) + 1), "row {}")
    return Sheet(header, [chunk], ",", place, title_notes(sum(map(any, top[: start - 1])), place))


def _records(parts: list[tuple[Any, Ints]], place: str) -> Sheet:
    """A key that only failed calls have may first turn up anywhere, so all records are read first."""
    while any(pa.types.is_struct(kind) for table, _ in parts for kind in table.schema.types):
        parts = [(table.flatten(), numbers) for table, numbers in parts]
    names = list(dict.fromkeys(name for table, _ in parts for name in table.column_names))
    if not (header := [name.strip() for name in names]):
        raise ValueError("it has no rows")

    def chunk(table: Any, numbers: Ints) -> Chunk:
        own, blank = dict(zip(table.column_names, table.columns, strict=True)), pa.nulls(len(table))
        return Chunk(header, [_simple(own.get(name, blank)) for name in names], numbers, place)

    return Sheet(header, (chunk(*part) for part in parts))


def _json_lines(blocks: Iterable[bytes]) -> Iterator[tuple[Any, Ints]]:
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    line, size = 1, 0
    for block in blocks:
        check_memory(size := size + len(block), "its records", _REMEDY)
        read, table = partial(read_json, pa.py_buffer(block), ReadOptions(block_size=2**18)), None
        with contextlib.suppress(pa.ArrowException):
            table = read()
            if (kind := _without_times(inferred := pa.struct(table.schema))) != inferred:
                table = read(ParseOptions(pa.schema(kind)))
        if table and len(table) == block.count(b"\n"):
            yield table, np.arange(line, line := line + len(table))
        else:  # Arrow does not name lines, and wants each key to keep its type.
            lines = dict(enumerate(block.splitlines(), line))
            yield _table({n: _loads(text, n) for n, text in lines.items() if text.strip()}, "line")
            line += len(lines)


def _without_times(kind: Any) -> Any:
    """Arrow takes some labels for times, and would spell them differently."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _without_times(field.type)) for field in kind])
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _json_array(blocks: Iterable[bytes]) -> tuple[Any, Ints]:
    text = bytearray()
    for block in blocks:
        text += block
        check_memory(12 * len(text), "its records", _REMEDY)
    return _table(dict(enumerate(_loads(text, 1), 1)), "record")


def _loads(text: bytes | bytearray, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"{error.msg}; a JSON log has a record on each line, or is one array of records"
        raise ValueError(f"line {line + error.lineno - 1} is not sound JSON: {cause}") from None


def _table(records: dict[int, Any], unit: str) -> tuple[Any, Ints]:
    def column(cells: list[Any]) -> Cells:
        if not any(cells) or not all(cell is None or isinstance(cell, dict) for cell in cells):
            return _from_list([cell or None if isinstance(cell, dict) else cell for cell in cells])
        keys = list(dict.fromkeys(key for cell in cells for key in cell or ()))
        return pa.StructArray.from_arrays([column([(c or {}).get(k) for c in cells]) for k in keys], keys)

    for number, record in records.items():
        if not isinstance(record, dict):
            raise ValueError(f"{unit} {number} is not a record of names and values: {brief(record)}")
    table = pa.Table.from_struct_array(column([*records.values()])) if any(records.values()) else pa.table({})
    return table, np.array(list(records), np.int64)[: len(table)]
