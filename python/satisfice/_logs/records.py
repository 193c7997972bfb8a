"""JSON Lines, and a JSON array of records."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from .._base.checks import Ints
from .._base.limits import check_memory
from .._base.text import brief
from .cells import from_list, simple
from .sheet import REMEDY, Cells, Chunk, Sheet


def record_sheet(parts: list[tuple[Any, Ints]], place: str) -> Sheet:
    """A key that only failed calls have may first turn up anywhere, so all records are read first."""
    while any(pa.types.is_struct(kind) for table, _ in parts for kind in table.schema.types):
        parts = [(table.flatten(), numbers) for table, numbers in parts]
    names = list(dict.fromkeys(name for table, _ in parts for name in table.column_names))
    if not (header := [name.strip() for name in names]):
        raise ValueError("it has no rows")

    def chunk(table: Any, numbers: Ints) -> Chunk:
        own, blank = dict(zip(table.column_names, table.columns, strict=True)), pa.nulls(len(table))
        return Chunk(header, [simple(own.get(name, blank)) for name in names], numbers, place)

    return Sheet(header, (chunk(*part) for part in parts))


def json_lines(blocks: Iterable[bytes]) -> Iterator[tuple[Any, Ints]]:
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    line, size = 1, 0
    for block in blocks:
        check_memory(size := size + len(block), "its records", REMEDY)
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


def json_array(blocks: Iterable[bytes]) -> tuple[Any, Ints]:
    text = bytearray()
    for block in blocks:
        text += block
        check_memory(12 * len(text), "its records", REMEDY)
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
            return from_list([cell or None if isinstance(cell, dict) else cell for cell in cells])
        keys = list(dict.fromkeys(key for cell in cells for key in cell or ()))
        return pa.StructArray.from_arrays([column([(c or {}).get(k) for c in cells]) for k in keys], keys)

    for number, record in records.items():
        if not isinstance(record, dict):
            raise ValueError(f"{unit} {number} is not a record of names and values: {brief(record)}")
    table = pa.Table.from_struct_array(column([*records.values()])) if any(records.values()) else pa.table({})
    return table, np.array(list(records), np.int64)[: len(table)]
