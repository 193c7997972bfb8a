"""Failures that the user has not named: marks in an unused column, and codes among the values."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus

import numpy as np

from .._base.checks import Floats
from .failures import BAD, FALSE, FINE, NOTHING, SOUNDS_FINE, fails, failure_options
from .names import sense, sounds
from .numbers import is_number
from .options import LogOptions, also_failed, ok_cells, plain
from .sample import Sample, is_scale
from .sheet import Chunk, Spot

_DISTINCT = 256  # A column is followed until it has shown so many different cells.
_FEW = 16  # The different cells by which a column is first judged.
_HTTP = {str(code) for code in [*map(int, HTTPStatus), 444, 460, 499, *range(520, 531), 599] if code >= 200}
_PHRASES = {code.phrase.lower() for code in HTTPStatus if code >= 400 and " " in code.phrase}
_ALL = re.compile(r"1(00)?([.,]0*)? ?%?")
_NO_ANSWER = {"", "0", "000", "-", "-1"}
_WORD = (
    r"error|(?<![a-z])err|exception|fail(ed|ure)?|time(d )?.?out|refused|exhausted|throttled"
    r"|unavailable|overloaded|aborted|crashed"
    r"|rate.?limit(ed|.exceeded)?|deadline.exceeded|econn[a-z]+|fehler|erreur|errore?|(?<![a-z])erro|ошибка|错误|失败"
)
# The cell must be a failure's name, with or without details. To mention one is not enough.
_FAILURE = re.compile(
    rf"(?!no.?(err|fail))(([\w.-]+ )?[\w.-]*({_WORD})( ?\d+)?\.?|([\w.]*({_WORD}))( code)?( \d+)?(:|\(| -) ?\S.*)"
    r"|(http.?)?[45]\d\d:? [a-z][a-z ]+|http.?[45]\d\d|[45]xx",
    re.DOTALL,
)
_NINES = [10**digits - 1 for digits in range(3, 10)]
_SENTINELS = (
    0,
    -1,
    -99,
    -1000,
    -10_000,
    *_NINES,
    *(-nines for nines in _NINES),
    2**16 - 1,
    2**31 - 1,
    2**32 - 1,
)


def failing_cells(name: str, cells: Collection[str], is_total: bool) -> set[str]:
    """Those of an unused column's cells that mark failed calls. `is_total` is whether a row stands for many."""
    kind, filled = sense(name), [cell for cell in cells if not NOTHING.fullmatch(cell)]
    numbers = [cell for cell in filled if is_number(cell.rstrip("%"))]
    if kind == "hit rate":
        return {
            cell for cell in cells if is_total and re.fullmatch(r"\d.*", cell) and not _ALL.fullmatch(cell)
        }
    if kind == "share" or not all(cell.lstrip("-").isdigit() for cell in numbers):
        is_share = (is_total or any(cell.endswith("%") for cell in numbers)) and kind in (
            "share",
            "count",
            "error",
        )
        return {cell for cell in numbers if is_share and re.search("[1-9]", cell)}
    if kind in ("count", "error"):
        # Numbers with never a 0 among them are a measure or a setting.
        is_setting = sounds(name, "quantity") and kind == "error" and {*numbers} != {"1"}
        is_measure = len(numbers) == len(cells) and kind == "error" and not {*numbers} <= {"1", *_HTTP}
        found = {x for x in filled if fails(x, kind) and x not in ("f", "n") and not SOUNDS_FINE.fullmatch(x)}
        return found - {*numbers} if is_setting or is_measure else found
    if kind == "success":
        return {cell for cell in cells if cell in (*FALSE, "f", "n") or BAD.fullmatch(cell)}
    named = {x for x in filled if _FAILURE.fullmatch(x) or (kind and len(x.split()) < 5 and BAD.fullmatch(x))}
    # Beside a good word, any other status is in doubt. An outcome may well be a partial one.
    if kind and not sounds(name, "no arm") and len(cells) <= 8 and any(map(_is_good_word, cells)):
        others = (
            cell for cell in filled if not (FINE.fullmatch(cell) or _is_good_word(cell) or _is_prose(cell))
        )
        named |= {cell for cell in others if len(cell) > 2}  # OK is also one of the United States.
    named = (named - {*numbers}) | _PHRASES & {*cells} | ({"ko"} & {*cells} if "ok" in cells else set())
    prose = sum(_is_prose(cell) for cell in filled if cell not in named)
    if prose > (len(named) if kind or len(filled) < len(cells) or any(map(FINE.fullmatch, cells)) else 0):
        return set()
    return named | _failing_codes(name, cells, numbers, filled)


def _failing_codes(name: str, cells: Collection[str], numbers: list[str], filled: list[str]) -> set[str]:
    tries = {cell: re.split(" ?[,:] ", cell) for cell in filled}
    bad = {cell for cell, codes in tries.items() if {*codes} <= _HTTP and max(codes) >= "400"}
    if sense(name):
        return bad | {*filter(BAD.fullmatch, numbers)} | (_NO_ANSWER & {*cells} if "200" in cells else set())
    if sounds(name, "quantity") or not {*numbers} <= _HTTP | _NO_ANSWER:
        return set()
    is_round = all(cell.endswith("00") for cell in bad)
    is_status = any(cell < "300" for cell in {*numbers} & _HTTP) or (
        len(filled) < len(cells) and not is_round
    )
    return bad if is_status and not (is_round and "300" in cells) else set()


def _is_good_word(cell: str) -> bool:
    return (
        not cell[:1].isdigit()
        and bool(FINE.fullmatch(cell) or SOUNDS_FINE.fullmatch(cell))
        and cell != "stop"
    )


def _is_prose(cell: str) -> bool:
    return len(cell.split(None, 3)) > 3 or len(cell) > 40


def may_mark(name: str, top: list[str]) -> bool:
    """Whether a column that starts with these cells is worth following to the end."""
    distinct = list(dict.fromkeys(top))
    cells = {plain(cell[:200]) for cell in distinct[:_FEW]}
    if sounds(name, "metric"):  # A measure may be named for failures.
        return False
    if sense(name) or failing_cells(name, cells, False):
        return True
    filled = [cell for cell in cells if not NOTHING.fullmatch(cell)]
    others = [
        x for x in filled if _is_prose(x) or x in ("true", "false") or (is_number(x) and x not in _HTTP)
    ]
    return len(distinct) <= 50 and 2 * len(others) <= len(filled)


def seems_a_status(name: str, top: list[str]) -> bool:
    cells = {plain(cell[:200]) for cell in {*top}}
    fine = [x for x in cells if NOTHING.fullmatch(x) or FINE.fullmatch(x) or SOUNDS_FINE.fullmatch(x)]
    return bool(sense(name) or fine or failing_cells(name, cells, False))


@dataclass
class Suspect:
    """An unused column. For each of its cells, where it first stands, and the range of the values beside it."""

    name: str
    is_total: bool  # Whether a row stands for many calls.
    first: dict[str, Spot] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    failing: set[str] = field(default_factory=set)

    def take(self, chunk: Chunk, column: int, values: Floats, options: LogOptions) -> None:
        if len(self.first) >= _DISTINCT:
            return
        texts, codes = chunk.words(column)
        cells, old = [plain(text[:200]) for text in texts[:_DISTINCT]], set(self.first) - self.failing
        if not self.first.keys() >= {*cells}:
            numbers = chunk.first_numbers(codes)
            for cell, text, number in zip(cells, texts, numbers, strict=False):
                self.first.setdefault(cell, Spot(chunk.sheet, number, column, text[:200]))
            self.failing = failing_cells(self.name, self.first, self.is_total) - (
                ok_cells(options, self.name) or set()
            )
            self.ranges |= dict.fromkeys(self.failing & old, (-np.inf, np.inf))
        for code, cell in enumerate(cells):
            if cell in self.failing:
                own = np.append(values[codes == code], self.ranges.get(cell, ()))
                self.ranges[cell] = own.min(), own.max()

    @property
    def spot(self) -> Spot:
        return next(spot for cell, spot in self.first.items() if cell in self.failing)

    @property
    def values(self) -> Floats:
        """The ends of those that the marked calls left."""
        return np.array([self.ranges[cell] for cell in self.failing]).ravel()

    def remedy(self, options: LogOptions) -> str:
        if sense(self.name) in ("share", "hit rate") or (self.is_total and sense(self.name) == "count"):
            return also_failed(options, self.name)
        return failure_options(options, self.name, self.first, self.failing)


def note_sentinels(found: dict[float, Spot], chunk: Chunk, column: int, values: Floats) -> None:
    """Keeps where each value that could be a code first stands."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    for code in _SENTINELS:
        if low <= code <= high and code not in found and (rows := values == code).any():
            found[code] = chunk.spot(int(rows.argmax()), column)


def sentinels(samples: Mapping[str, Sample], seen: Collection[float], is_time: bool) -> list[float]:
    """The values at either end that look like a code for a failed call, and not like a measurement."""
    # Both ends of each arm, and enough of its middle to know the scale.
    parts = [
        y
        for s in samples.values()
        for y in (s.values[:8], s.values[:: s.values.size // 64 + 1], s.values[-8:])
    ]
    values = np.unique(np.concatenate(parts))
    values = values[~np.isnan(values)]
    codes = [x for x in seen if x and x in values]
    real = values[~np.isin(values, codes)]
    if not real.size or real[0] < 0:
        return [x for x in codes if real.size and abs(x) > 10 * max(np.abs(real).max(), 1)]
    # Beside 0, ½ and 1, or the steps of a rating, -1 is an ordinary reward.
    is_rating = not is_time and is_scale(real)
    found = [x for x in codes if x < -1 or x > 10 * real[-1] or (x == -1 and not is_rating)]
    if is_time and real[0] == 0 and real.size > 2 and 0 in seen:
        found += [0.0] * bool(real[1] > max(1.5 * np.diff(real[1:]).min(), float(np.median(real)) / 20))
    return found
