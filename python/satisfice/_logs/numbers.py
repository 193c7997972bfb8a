"""Reads cells as numbers, and never guesses between a decimal mark and a thousands separator."""

import contextlib
import math
import re
from collections.abc import Sequence

import numpy as np

from .._base import limits
from .._base.checks import Floats, choice
from .._base.text import brief
from .sheets import Chunk

_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_OTHER = {".": ",", ",": "."}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’\xa0\u202f]\d{{3}})+([{mark}]\d*)?")
    for mark, other in _OTHER.items()
}
_PLAIN = {mark: re.compile(rf"[+-]?(\d+([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?") for mark in _OTHER}


def _parse(cell: str, mark: str) -> float | None:
    """NaN for a missing value, and None for what is not a number."""
    cell = cell.strip().lower().replace("−", "-")
    if cell in _WORDS or cell in _MISSING:
        return _WORDS.get(cell, math.nan)
    if _PLAIN[mark].fullmatch(cell) or _GROUPED[mark].fullmatch(cell):
        return float(re.sub(rf"[^\de+\-{mark}]", "", cell).replace(",", "."))
    return None


def is_number(cell: str) -> bool:
    return any(_PLAIN[mark].fullmatch(cell.strip().lower()) for mark in _OTHER)


class Numbers:
    """The first cell that can be read only one way settles the decimal mark of the whole file."""

    def __init__(self, header: list[str], delimiter: str, decimal: str | None) -> None:
        self._header, self._delimiter = header, delimiter
        self._mark = None if decimal is None else choice("decimal mark", decimal, _OTHER)

    def settle(self, chunk: Chunk, columns: Sequence[int]) -> None:
        if self._mark:
            return
        doubtful = []
        for column in columns:
            cells = chunk.columns[column]
            if isinstance(cells, np.ndarray) or not re.search("[.,]", "".join(cells)):
                continue
            for row, cell in enumerate(cells):
                marks = [mark for mark in _OTHER if _parse(cell, mark) is not None]
                if len(marks) == 1:
                    self._mark = marks[0]
                    return
                if _EITHER_WAY.fullmatch(cell.strip()):
                    doubtful.append((row, cell))
        for row, cell in doubtful:
            if "," in cell or self._delimiter == ";":
                raise ValueError(
                    f"{chunk.place(row)}: {brief(cell)} could have a decimal mark or a thousands separator; "
                    "set decimal to '.' or ','"
                )
            self._mark = "."

    def read(self, chunk: Chunk, column: int, advice: str = "") -> Floats:
        """Missing values are NaN."""
        cells = chunk.columns[column]
        values = cells if isinstance(cells, np.ndarray) else self._convert(chunk, column, advice)
        for row in np.flatnonzero(np.abs(values) > limits.MAGNITUDE)[:1]:
            raise self.error(chunk, column, row, f"is beyond the limit of ±{limits.MAGNITUDE:g}")
        return values

    def _convert(self, chunk: Chunk, column: int, advice: str) -> Floats:
        cells, mark = chunk.text(column), self._mark or "."
        joined = "\0".join(cells)
        if "_" not in joined and _OTHER[mark] not in joined and joined.count("\0") < len(cells):
            with contextlib.suppress(ValueError):
                plain = cells if mark == "." else joined.replace(",", ".").split("\0")
                return np.fromiter(map(float, plain), np.float64, len(cells))
        known = {cell: self._one(cell, mark) for cell in set(cells)}
        for row, cell in enumerate(cells):
            if known[cell] is None:
                mixed = _parse(cell, _OTHER[mark]) is not None
                cause = (
                    f"does not use the decimal mark {mark!r} of the rest"
                    if mixed
                    else f"is not a number{advice}"
                )
                raise self.error(chunk, column, row, cause)
        return np.array([known[cell] for cell in cells], np.float64)

    @staticmethod
    def _one(cell: str, mark: str) -> float | None:
        if mark == "." and "_" not in cell:
            with contextlib.suppress(ValueError):
                return float(cell)
        return _parse(cell, mark)

    def read_counts(self, chunk: Chunk, column: int) -> Floats:
        values = self.read(chunk, column)
        for row in np.flatnonzero(~((values >= 0) & (values <= 1e15) & (values == np.floor(values))))[:1]:
            raise self.error(chunk, column, row, "is not a count")
        return values

    def error(self, chunk: Chunk, column: int, row: int | np.integer, cause: str) -> ValueError:
        cell, name = chunk.text(column)[int(row)], self._header[column]
        return ValueError(f"{chunk.place(int(row))}: {brief(cell)} in column {brief(name)} {cause}")
