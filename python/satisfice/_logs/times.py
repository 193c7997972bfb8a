"""Finds the column that says when each row was written, and reads it as seconds."""

import contextlib
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base.checks import Floats
from .cells import Cells, floats, simple, words
from .names import sounds
from .numbers import is_number

_DATES = {
    r"\d{4}-\d\d?-\d\d?": ["%Y-%m-%d"],
    r"\d{4}/\d\d?/\d\d?": ["%Y/%m/%d"],
    r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y"],
    r"\d\d?/\d\d?/\d{4}": ["%m/%d/%Y", "%d/%m/%Y"],
    r"\d\d?/\d\d?/\d\d": ["%m/%d/%y", "%d/%m/%y"],
    r"\d\d?/[A-Z][a-z]{2}/\d{4}": ["%d/%b/%Y"],
    r"\d\d?-[A-Z][a-z]{2}-\d{4}": ["%d-%b-%Y"],
    r"\d\d? [A-Z][a-z]{2,8} \d{4}": ["%d %b %Y"],
    r"[A-Z][a-z]{2,8} \d\d?, \d{4}": ["%b %d, %Y"],
    r"[A-Z][a-z]{2} +\d\d?": ["%b %d"],
    r"20\d{6}": ["%Y%m%d"],
}
_HOUR = r"(?:(,? | @ |[T:_])\d\d?([:-]?)\d\d(\2\d\d)?( [AP]M)?( \d{4})?)?"
_EXTRA = r"^[A-Z][a-z]{2}(?:, | ([A-Z]))|([:-]\d\d:\d\d|\d{6}|:\d\d)(?:[.,]\d+)?(?: ?(?:Z|UTC|GMT|[+-]\d\d:?\d*))*$"
_KEPT = r"\1\2"  # All but the weekday, the parts of a second and the zone.
_EPOCH = re.compile(r"[12]\d{9}(\d{3}){0,3}(\.\d+)?|[12]\.\d+e\+?(09|12|15|18)")


def _formats(cell: str) -> list[str]:
    for date, forms in _DATES.items():
        if match := re.fullmatch(date + _HOUR, re.sub(_EXTRA, _KEPT, cell)):
            between, mark, seconds, half, year = match.groups("")
            hour = between + mark.join(["%I" if half else "%H", "%M", *["%S"] * bool(seconds)])
            hour += " %p" * bool(half) + " %Y" * bool(year)
            return [form + hour * bool(between) for form in forms]
    return []


class Times:
    def __init__(self, column: int, cell: str, is_epoch: bool) -> None:
        self.column, self._formats = column, [] if is_number(cell) else _formats(cell)
        self._has_zone = bool(re.search(r":.*(Z|UTC|GMT|[+-]\d\d:?\d*)$", cell)) or is_epoch
        self._unit = 10.0 ** (3 * round(np.log10(float(cell) / 1e9) / 3)) if is_epoch else 1
        self._is_date = is_epoch or bool(self._formats)

    @classmethod
    def find(cls, header: list[str], top: Mapping[int, list[str]]) -> "Times | None":
        """Dates, seconds since 1970, or numbers in order that are named for a time. One that is in order comes first."""
        found = []
        for column, cells in top.items():
            if len(filled := [*filter(None, cells)]) * 2 <= len(cells) or len(filled[0]) > 40:
                continue
            are_numbers = all(is_number(cell) and "," not in cell for cell in filled)
            keys = list(map(float, filled)) if are_numbers else filled
            is_sorted = len({a < b for a, b in pairwise(keys) if a != b}) == 1  # type: ignore[operator]
            is_named = sounds(header[column], "clock")
            is_epoch = (
                are_numbers and all(map(_EPOCH.fullmatch, filled)) and not sounds(header[column], "item")
            )
            if is_epoch or (
                is_sorted and is_named and len(filled) > 9 if are_numbers else _formats(filled[0])
            ):
                found.append((not is_sorted, not is_named, column, filled[0], is_epoch))
        return cls(*min(found)[2:]) if found else None

    def read(self, cells: Cells) -> Floats:
        """NaN for a cell that is no time."""
        if not pa.types.is_temporal(cells.type):
            cells = simple(cells)
        if not self._formats:
            with contextlib.suppress(pa.ArrowException):
                return floats(cells.cast("float64", safe=False)) / self._unit
            texts, codes = words(cells)
            return np.asarray(
                np.array([float(x) if is_number(x) and "," not in x else np.nan for x in texts])[codes]
                / self._unit
            )
        with contextlib.suppress(pa.ArrowException):
            return np.asarray(
                floats(cells.cast(pa.timestamp("ns", "UTC" if self._has_zone else None)).cast("int64")) / 1e9
            )
        text = pc.replace_substring_regex(pc.ascii_trim_whitespace(cells.cast("string")), _EXTRA, _KEPT)
        readings = {
            form: floats(pc.strptime(text, form, "s", error_is_null=True).cast("int64"))
            for form in self._formats
        }
        # Where day and month could change places, the wrong order scatters the dates over the year.
        best = min(
            readings,
            key=lambda form: (np.isnan(x := readings[form]).sum(), np.fmax.reduce(x) - np.fmin.reduce(x)),
        )
        self._formats = [best]
        return readings[best]

    def show(self, time: float) -> str:
        if not self._is_date or not abs(time) < 2**33:
            return f"{time:.15g}"
        # A date with no year is read as one in 1900.
        text = f"{datetime(1970, 1, 1) + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}".removeprefix("1900-")
        return f"{text} UTC" if self._has_zone else text.removesuffix(" 00:00:00")
