"""JSON Lines, and JSON documents that hold a table. msgspec parses both."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, repeat, zip_longest
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from .._base.checks import Ints
from .._base.limits import check_memory
from .._base.text import brief, listing
from .cells import Cells, from_list
from .sheet import REMEDY, SPARE, Chunk, Sheet, fold
from .text import Text, count_lines, whole_lines

_BLOCK = 2**19
_RARE = 32  # Of the keys that under a tenth of a block's records have, so many are kept.
# Python and JavaScript write these, though JSON does not have them: NaN, infinity, and half of a character.
_NO_NUMBER = re.compile(rb"(?<=[:,\[\s])(NaN|-?Infinity)(?=\s*[,}\]])")
_HALF = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_ANY = msgspec.json.Decoder()


class Records(Sheet):
    """Its header grows as keys turn up. A nested key is named with dots.

    Records are read ahead until they have shown the `named` keys, and those of the first blocks are all kept.
    """

    def __init__(self, text: Text, expected: Collection[str], named: Collection[str]) -> None:
        start = next(iter(text))
        has_lines = bool(re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S", start))
        super().__init__([], 0, "line {}" if has_lines else "record {}")
        self._named, self._places, self._skipped = named, dict[str, int](), set[str]()
        self._keys: dict[str, None] = {}  # Those of the outermost level.
        self._rest = self._parts(
            self._lines(text.blocks(_BLOCK)) if has_lines else [_document(text, expected)]
        )
        self._first, size = list[Chunk](), 0
        for chunk in self._rest:
            self._first.append(chunk)
            check_memory(
                size := size + sum(cells.nbytes for cells in chunk.columns.values()), "its records", REMEDY
            )
            if all(name in map(fold, self.header) for name in named):
                break
        if not self.header:
            raise ValueError("it has no rows")
        self.size = len(self._first[0]) * (text.size / min(len(start), _BLOCK) if has_lines else 1)

    def _lines(self, blocks: Iterable[bytes]) -> Iterator[tuple[list[Any], range | Ints]]:
        """A block that has only known keys is decoded into slots, which is much quicker than into dicts."""
        line, known = 1, None
        for block in whole_lines(blocks):
            records, count = list[Any](), count_lines(block) or -1
            with contextlib.suppress(msgspec.DecodeError):
                records = known.decode_lines(block) if known else records
            if len(records) != count:
                known = None
                with contextlib.suppress(msgspec.DecodeError):
                    records = _parse(block)
            if len(records) == count:
                yield records, range(line, line := line + count)
                known = known or self._decoder()
                continue
            found = []
            for number, text in enumerate(lines := block.splitlines(keepends=True), line):
                try:
                    found += [(record, number) for record in (() if text.isspace() else _parse(text))]
                except msgspec.DecodeError as error:
                    if text.endswith((b"\n", b"\r")):
                        raise _unsound(number, error) from None
                    self.notes.append(
                        f"the last line, {brief(text.decode())}, is cut short, and was left out"
                    )
            yield [record for record, _ in found], np.array([number for _, number in found], np.int64)
            line += len(lines)

    def _decoder(self) -> Any:
        """The values of the keys that are skipped are not even built."""
        keys = {
            f"f{i}": key
            for i, key in enumerate(self._keys)
            if i < SPARE and key.isprintable() and not {*key} & {*'"\\'}
        }
        slots: Any = [
            (slot, msgspec.Raw if key in self._skipped else Any, None) for slot, key in keys.items()
        ]
        return msgspec.json.Decoder(
            msgspec.defstruct("Record", slots, rename=keys, forbid_unknown_fields=True, gc=False)
        )

    def _parts(self, blocks: Iterable[tuple[list[Any], range | Ints]]) -> Iterator[Chunk]:
        for records, numbers in blocks:
            if records and not isinstance(records[0], msgspec.Struct) and set(map(type, records)) - {dict}:
                number, record = next(
                    x for x in zip(numbers, records, strict=True) if not isinstance(x[1], dict)
                )
                raise ValueError(f"{self.place(number)} is not a record of names and values: {brief(record)}")
            found = dict(self._columns(records, ""))
            for name in found:
                if self._places.setdefault(name, len(self.header)) == len(self.header):
                    self.header.append(name.strip())
            yield Chunk(self, {self._places[name]: cells for name, cells in found.items()}, numbers)

    def _columns(self, records: list[Any], prefix: str) -> Iterator[tuple[str, Cells]]:
        for key, own in self._cells(records, prefix).items():
            if prefix + key in self._skipped:
                continue
            cells = list(own)
            if dict in (kinds := set(map(type, cells))):
                yield from self._columns([x if isinstance(x, dict) else {} for x in cells], f"{prefix}{key}.")
                cells, kinds = [None if isinstance(x, dict) else x for x in cells], kinds - {dict}
                if kinds <= {type(None)}:
                    continue
            yield prefix + key, from_list(cells, kinds)

    def _cells(self, records: list[Any], prefix: str) -> dict[str, Iterator[Any]]:
        if records and isinstance(first := records[0], msgspec.Struct):
            slots = zip(first.__struct_encode_fields__, first.__struct_fields__, strict=True)
            return {key: map(attrgetter(slot), records) for key, slot in slots}
        uses = Counter(chain.from_iterable(records))
        # A column for each rare key would cost far more than the file's size.
        for key in [key for key, count in uses.most_common() if 10 * count < len(records)][_RARE:]:
            if fold(prefix + key) not in self._named and not re.search("(?i)err|fail", key):
                del uses[key]
        self._keys |= {} if prefix else dict.fromkeys(uses)
        return {key: map(dict.get, records, repeat(key)) for key in uses}

    def top(self, columns: Sequence[int]) -> dict[int, list[str]]:
        return self._first[0].top(columns)

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        """The columns of keys that have not turned up yet come too."""
        wanted = set(columns)
        self._skipped = {name for name, column in self._places.items() if column not in wanted}
        while self._first:
            chunk = self._first.pop(0)
            yield Chunk(self, {i: cells for i, cells in chunk.columns.items() if i in wanted}, chunk.numbers)
        yield from self._rest


def _parse(text: bytes | bytearray) -> list[Any]:
    try:
        return _ANY.decode_lines(text)
    except msgspec.DecodeError:
        return _ANY.decode_lines(_HALF.sub(lambda m: m[1] or b"?", _NO_NUMBER.sub(b"null", text)))


def _unsound(line: int, error: Exception) -> ValueError:
    return ValueError(
        f"line {line} is not sound JSON: {re.sub(r'JSON is malformed: | .byte.*', '', str(error)).lower()}"
    )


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
