"""Reads cells as numbers, and never guesses between a decimal mark and a thousands separator."""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base import limits
from .._base.checks import Floats, choice
from .cells import Cells, floats, is_doubtful, may_hold, simple, words
from .names import sense
from .sheet import TOP, Chunk

_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--"}
_OTHER = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’\xa0\u202f]\d{{3}})+([{mark}]\d*)?")
    for mark, other in _OTHER.items()
}
_PLAIN = {mark: re.compile(rf"[+-]?(\d+([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?") for mark in _OTHER}
_SHARE = "; for a rate, name the count of its successes with reward= and that of its calls with trials="
_SPAN = re.compile(r"(\d+) days (\d\d):(\d\d):(\d\d(?:\.\d+)?)")  # As pandas writes a timedelta.


def _parse(cell: str, mark: str) -> float | None:
    """NaN for a missing value, and None for what is not a number."""
    cell = cell.lower().replace("−", "-")
    if cell in _WORDS or cell in _MISSING:
        return _WORDS.get(cell, math.nan)
    if span := _SPAN.fullmatch(cell):
        return sum(float(part) * unit for part, unit in zip(span.groups(), (86400, 3600, 60, 1), strict=True))
    if _PLAIN[mark].fullmatch(cell) or _GROUPED[mark].fullmatch(cell):
        return float(re.sub(rf"[^\de+\-{mark}]", "", cell).replace(",", "."))
    return None


def _is_word(cell: str) -> bool:
    return cell.lower() not in _WORDS and bool(re.fullmatch(r"\D*[^\W\d]\D*", cell))


def _only_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read only one way."""
    readings = ([mark for mark in _OTHER if _parse(cell, mark) is not None] for cell in cells)
    return next((marks[0] for marks in readings if len(marks) == 1), None)


def is_number(cell: str) -> bool:
    return bool(_PLAIN["."].fullmatch(cell.strip().lower().replace(",", ".")))


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.strip().lower() in _WORDS


class Numbers:
    """The first cell that can be read only one way settles the decimal mark of the whole file."""

    def __init__(self, delimiter: str, decimal: str | None) -> None:
        self._delimiter = delimiter
        self._mark = None if decimal is None else choice("decimal mark", decimal, _OTHER)

    def settle(self, chunk: Chunk, columns: Collection[int], counts: Collection[int]) -> None:
        if not self._mark and len(chunk) > TOP:  # Most often its first rows do.
            self._mark = _only_mark(
                cell
                for top in chunk.top([i for i in columns if chunk[i].type == "string"]).values()
                for cell in top
            )
        marked = {i: chunk.words(i) for i in columns if not self._mark and may_hold(simple(chunk[i]), ".,")}
        if mark := _only_mark(cell for cells, _ in marked.values() for cell in cells):
            self._mark = mark
            return
        for column in marked.keys() & counts:
            # A count is whole. Only one that ends in 000, and has no plain number beside it, could have decimals.
            has_plain = any(cell.isdigit() for i in columns for cell in chunk.words(i)[0])
            for cell in filter(is_doubtful, marked[column][0]):
                if (has_plain or not cell.endswith("000")) and ("," in cell or self._delimiter != ","):
                    self._mark = _OTHER[cell[-4]]
                    return
        for column, (cells, codes) in marked.items():
            # A program that writes 1.050 with a decimal point does not write 987 without one.
            uneven = column in counts or any(re.fullmatch(r"[+-]?[1-9]\d{0,2}", cell) for cell in cells)
            is_open = self._delimiter == ";" or (self._delimiter != "," and uneven)
            wrong = np.array([is_doubtful(cell) and (is_open or "," in cell) for cell in cells])[codes]
            chunk.refuse(
                wrong,
                column,
                "could have a decimal mark or a thousands separator; set decimal= to '.' or ','",
            )
            self._mark = "." if any(map(is_doubtful, cells)) else self._mark

    def read(self, chunk: Chunk, column: int, advice: str | None = "", if_word: str | None = "") -> Floats:
        """Missing values are NaN. Without `advice` for its error, so is any cell that is not a number.

        A cell with no digit has advice of its own, and is NaN without it.
        """
        cells, mark = simple(chunk[column]), self._mark or "."
        try:
            values = floats(self._cast(cells, mark))
        except pa.ArrowInvalid:
            texts, codes = words(cells)
            known = [math.nan if if_word is None and _is_word(text) else _parse(text, mark) for text in texts]
            if None in known and advice is not None:
                mixed = _parse(texts[first := known.index(None)], _OTHER[mark]) is not None
                cause = f"does not use the decimal mark {mark!r} of the rest" if mixed else "is not a number"
                unit = _SHARE if texts[first].endswith("%") else "; write it as a bare number"
                advice = (if_word or "") if _is_word(texts[first]) else advice or unit
                chunk.refuse(codes == first, column, cause + advice * (not mixed))
            values = np.array(known, float)[codes]
        chunk.refuse(
            np.abs(values) > limits.MAGNITUDE, column, f"is beyond the limit of ±{limits.MAGNITUDE:g}"
        )
        return values

    @staticmethod
    def _cast(cells: Cells, mark: str) -> Cells:
        cells = pc.ascii_trim_whitespace(cells) if may_hold(cells, " ") else cells
        if mark == "," and cells.type == "string":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        return cells.cast("float64", safe=False)

    def read_counts(self, chunk: Chunk, column: int) -> Floats:
        values = self.read(chunk, column)
        chunk.refuse((values < 0) | (values > 1e15) | (values % 1 > 0), column, "is not a count")
        return values

    def read_shares(self, chunk: Chunk, column: int) -> tuple[Floats, bool]:
        """The numbers, with NaN for a word; and whether they have a per cent sign.

        A blank is 0, but for a rate of successes, where that would fail every call.
        """
        blank = "-" if sense(chunk.sheet.header[column]) == "hit rate" else "0"
        texts, codes = chunk.words(column)
        bare = [text.rstrip("% \xa0") or blank for text in texts]
        # Such a number has no thousands, so its mark is a decimal one whatever the rest of the file has.
        marks = [("," if "," in text else ".") if text.endswith("%") else self._mark or "." for text in texts]
        known = [_parse(x, mark) if x[-1].isdigit() else None for x, mark in zip(bare, marks, strict=True)]
        return np.array(known, float)[codes], any(text.endswith("%") for text in texts)
