"""Tells a file's format by its content, and hands it to the library that reads it."""

import contextlib
import gzip
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pyarrow as pa

from .._base.checks import choice
from .._base.limits import check_memory
from .._base.text import brief, listing
from .cells import from_list, simple
from .delimited import find_header, read_delimited, title_notes
from .layout import LogOptions
from .records import json_array, json_lines, record_sheet
from .sheet import REMEDY, Cells, Chunk, Sheet, fold, label, thread_pool
from .text import Text, check_size, whole_lines

_ROWS = 2**17  # In a chunk.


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
                sheet = record_sheet([json_array(blocks)], "record {}")
            elif re.match(rb'\s*\{\s*["}]', start):
                sheet = record_sheet(list(json_lines(whole_lines(blocks))), "line {}")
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
            return simple(series.to_arrow() if hasattr(series, "to_arrow") else pa.array(series))
    missing = (series.isna() if hasattr(series, "isna") else series.is_null()).to_list()
    return from_list([None if gone else cell for cell, gone in zip(series.to_list(), missing, strict=True)])


def _parquet(file: Any) -> Sheet:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file, pre_buffer=False)
    check_size(sum(parquet.metadata.row_group(i).total_byte_size for i in range(parquet.num_row_groups)))
    names = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
    header = [name.strip() for name in names]

    def chunks(row: int = 1) -> Iterator[Chunk]:
        for batch in parquet.iter_batches(_ROWS, columns=names):
            yield Chunk(header, [*map(simple, batch.columns)], range(row, row := row + len(batch)), "row {}")

    return Sheet(header, chunks())


def _workbook(file: Any, expected: Collection[str], name: str | None) -> Sheet:
    from openpyxl import load_workbook

    rows, width = list[Sequence[object]](), 0
    try:
        check_memory(4 * sum(part.file_size for part in ZipFile(file).infolist()), "it", REMEDY)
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
                check_memory(32 * len(rows) * (width := max(width, len(row), 8)), "its cells", REMEDY)
    except ValueError:
        raise
    except Exception as error:  # The library has no error of its own for a damaged file.
        raise ValueError(f"it is a zip file, but not a sound Excel workbook: {brief(str(error))}") from None
    columns = list(zip_longest(*rows))
    top = list(zip(*([*map(label, column[:200])] for column in columns), strict=True))
    start = find_header({",": top}, expected)[1] + 1
    header, place = list(top[start - 1]), f"row {start}"
    chunk = Chunk(header, [from_list(c[start:]) for c in columns], range(start + 1, len(rows) + 1), "row {}")
    return Sheet(header, [chunk], ",", place, title_notes(sum(map(any, top[: start - 1])), place))
