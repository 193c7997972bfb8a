"""JSON Lines, and JSON documents that hold a table. msgspec parses both."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, repeat, zip_longest
from typing import Any

import msgspec
import numpy as np

from .._base.checks import Ints
from .._base.limits import check_memory
from .._base.text import brief, listing
from .cells import Cells, from_list
from .sheet import REMEDY, Held, Sheet, fold
from .text import whole_lines

_RARE = 32  # Of the keys that under a tenth of a block's records have, so many are kept.
# Python and JavaScript write these, though JSON does not have them: NaN, infinity, and half of a character.
_NO_NUMBER = re.compile(rb"(?<=[:,\[\s])(NaN|-?Infinity)(?=\s*[,}\]])")
_HALF = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_decode = msgspec.json.Decoder().decode_lines


def read_json(blocks: Iterator[bytes], expected: Collection[str], is_wanted: Callable[[str], bool]) -> Sheet:
    """A key that only failed calls have may first turn up anywhere, so all records are read first."""
    start, notes, header, parts = next(blocks), list[str](), dict[str, int](), list[Any]()
    has_lines = bool(re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S", start))
    unit, blocks = "line {}" if has_lines else "record {}", chain([start], blocks)
    for records, numbers in _lines(blocks, notes) if has_lines else [_document(blocks, expected)]:
        if set(map(type, records)) - {dict}:
            number, record = next(x for x in zip(numbers, records, strict=True) if not isinstance(x[1], dict))
            raise ValueError(f"{unit.format(number)} is not a record of names and values: {brief(record)}")
        columns = _columns(records, "", is_wanted)
        parts.append(({header.setdefault(name, len(header)): cells for name, cells in columns}, numbers))
    if not header:
        raise ValueError("it has no rows")
    sheet = Held([name.strip() for name in header], parts, unit)
    sheet.notes = notes
    return sheet


def _parse(text: bytes | bytearray) -> list[Any]:
    try:
        return _decode(text)
    except msgspec.DecodeError:
        return _decode(_HALF.sub(lambda m: m[1] or b"?", _NO_NUMBER.sub(b"null", text)))


def _unsound(line: int, error: Exception) -> ValueError:
    return ValueError(
        f"line {line} is not sound JSON: {re.sub(r'JSON is malformed: | .byte.*', '', str(error)).lower()}"
    )


def _lines(blocks: Iterable[bytes], notes: list[str]) -> Iterator[tuple[list[Any], range | Ints]]:
    line, size = 1, 0
    for block in whole_lines(blocks):
        check_memory(size := size + len(block), "its records", REMEDY)
        try:
            records, count = _parse(block), int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        except msgspec.DecodeError:
            records, count = [], -1
        if len(records) == count:
            yield records, range(line, line := line + count)
            continue
        found = []
        for number, text in enumerate(lines := block.splitlines(keepends=True), line):
            try:
                found += [(record, number) for record in _parse(text)]
            except msgspec.DecodeError as error:
                if text.endswith((b"\n", b"\r")):
                    raise _unsound(number, error) from None
                notes.append(f"the last line, {brief(text.decode())}, is cut short, and was left out")
        yield [record for record, _ in found], np.array([number for _, number in found], np.int64)
        line += len(lines)


def _document(blocks: Iterable[bytes], expected: Collection[str]) -> tuple[list[Any], range]:
    text = bytearray()
    for block in blocks:
        text += block
        check_memory(12 * len(text), "its records", REMEDY)
    try:
        found = _parse(text)
    except msgspec.DecodeError as error:
        end = re.search(r"\(byte (\d+)", str(error))
        raise _unsound(text.count(b"\n", 0, int(end[1]) if end else len(text)) + 1, error) from None
    records = _table_in(found[0], expected) if len(found) == 1 else found
    return records, range(1, len(records) + 1)


def _table_in(document: Any, expected: Collection[str]) -> list[Any]:
    """As records. These are the shapes that pandas writes, and a list of records inside a wrapper."""
    if not isinstance(document, dict):
        return list(document)
    parts = list(document.values())
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    if parts and all(isinstance(part, dict) and part and part.keys() == parts[0].keys() for part in parts):
        if all(map(str.isdigit, document)) or {*map(fold, parts[0])} & {*expected}:
            return parts
        return [{name: part[row] for name, part in document.items()} for row in parts[0]]
    lists = dict(_lists_in(document, ""))
    if not lists and parts and all(isinstance(part, list) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*parts)]
    if {*map(fold, document)} & {*expected} or not lists:
        return [document]
    tops = {name.partition(".")[0] for name in expected}
    fitting = [name for name, rows in lists.items() if tops & {*map(fold, rows[0])}] or list(lists)
    if len(fitting) > 1 and fitting != ["schema.fields", "data"]:
        raise ValueError(f"it holds several lists of records, {listing(fitting)}; save the one that you want")
    return lists[fitting[-1]]


def _lists_in(document: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, part in document.items():
        if isinstance(part, dict):
            yield from _lists_in(part, f"{prefix}{key}.")
        elif isinstance(part, list) and part and isinstance(part[0], dict):
            yield prefix + key, part


def _columns(
    records: list[Any], prefix: str, is_wanted: Callable[[str], bool]
) -> Iterator[tuple[str, Cells]]:
    """A nested key is named with dots. A column for each rare key would cost far more than the file's size."""
    keys = list(records[0]) if records else []
    if len(set().union(*records)) > len(keys):
        uses = Counter(chain.from_iterable(records))
        rare = [key for key, count in uses.most_common() if 10 * count < len(records)]
        dropped = {key for key in rare[_RARE:] if not is_wanted(prefix + key)}
        keys = [key for key in uses if key not in dropped]
    for key in keys:
        cells = list(map(dict.get, records, repeat(key)))
        kinds = set(map(type, cells))
        if dict in kinds:
            yield from _columns(
                [x if isinstance(x, dict) else {} for x in cells], f"{prefix}{key}.", is_wanted
            )
            cells, kinds = [None if isinstance(x, dict) else x for x in cells], kinds - {dict}
            if kinds <= {type(None)}:
                continue
        yield prefix + key, from_list(cells, kinds)
