"""Chooses the unused columns that are worth reading, and keeps a bounded sample of their rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from .._base.checks import Floats, Ints
from .layout import Layout
from .names import sense, sounds
from .numbers import is_number
from .sheet import SPARE, TOP, Chunk, Sheet, Spot
from .suspects import may_mark, seems_a_status
from .times import Times

_ROWS, _COLUMNS = 8192, 48  # Of the sample.
_SHORT = 100_000  # Up to so many rows, it costs little to read every column that is not long text.


class Spare:
    """Chooses among a sheet's unused columns, by their first cells.

    The `watched` ones may mark failures, and are followed in every row, or in a sample if they are `thinned`. The
    `sampled` ones go to the `Survey`. `columns` are all that must be read.
    """

    def __init__(self, sheet: Sheet, layout: Layout, is_timed: bool) -> None:
        header, used, self._width = sheet.header, {*layout.used}, len(sheet.header)
        columns = [i for i in range(len(header)) if i not in used and not sheet.is_harmless(i)]
        columns = [*columns[:SPARE], *islice((i for i in columns[SPARE:] if sense(header[i])), SPARE)]
        top = sheet.top(columns) if columns else {}
        self.times = Times.find(header, top)
        self.clocks = [
            header[i] for i in top if sounds(header[i], "day") and re.search(r"\d\D+\d", "".join(top[i][:1]))
        ]
        # It groups the rows of a table that counts each value.
        days = [i for i in top if sounds(header[i], "day")] + ([self.times.column] if self.times else [])
        self.day = days[0] if days and layout.kind == "counts" else None
        top.pop(self.times.column if self.times else -1, None)
        self.watched = [i for i in top if layout.kind != "tallies" and may_mark(header[i], top[i])]
        self.has_counts = layout.kind != "call" or any(sounds(header[i], "calls") for i in top)
        # Every row is looked at in a column that seems to be a status, since its first failure may come late.
        self.thinned = {
            i for i in self.watched if sheet.size > _SHORT and not seems_a_status(header[i], top[i])
        }
        short = [i for i, cells in top.items() if sum(map(len, cells)) <= 200 * len(cells)]
        if sheet.size > _SHORT:
            # Where a call went tells nothing of its failure, and is no other measure.
            self.watched = [
                i for i in self.watched if i not in self.thinned or not sounds(header[i], "place")
            ]
            items = [
                i
                for i in short
                if sounds(header[i], "item") and (len({*top[i]}) < len(top[i]) or top[i][0].isdigit())
            ]
            amounts = [i for i in short if any(map(is_number, top[i]))]
            short = [
                *items[:1],
                *(i for i in short if sounds(header[i], "metric")),
                *(i for i in amounts if layout.price is not None or sounds(header[i], "calls")),
            ]
        self.sampled = [] if layout.wide else list(dict.fromkeys([*short, *self.watched]))[:_COLUMNS]
        self.columns = {*self.watched, *self.sampled, *layout.where, *days[:1] * (self.day is not None)}
        if self.times and not layout.wide and (is_timed or layout.kind != "call"):
            self.columns.add(self.times.column)
        if layout.arm is None:
            # A row that has only unused cells must not pass for a blank one.
            full = sheet.top([i for i in range(len(header))[:20] if i not in used])
            self.columns |= {*sorted(full, key=lambda i: full[i].count(""))[:1]}
        if layout.kind != "call" or layout.wide or sheet.size <= _SHORT:
            self.columns.add(0)  # It may say that a row holds totals.

    def watch_new(self, chunk: Chunk) -> None:
        """In JSON, a key that only failed calls have may first turn up anywhere."""
        if len(chunk.sheet.header) > self._width:
            new = [i for i in chunk.columns if i >= self._width and not chunk.sheet.is_harmless(i)]
            self.watched += [i for i in new if may_mark(chunk.sheet.header[i], chunk.words(i)[0][:TOP])]
            self.watched = [
                i for k, i in enumerate(self.watched) if k < SPARE or sense(chunk.sheet.header[i])
            ]
            self._width = len(chunk.sheet.header)


@dataclass(frozen=True)
class Column:
    """`codes` are places in `cells`, whose first is the blank."""

    name: str
    cells: list[str]
    codes: Ints

    def numbers(self) -> Floats | None:
        """With NaN for a blank. None if it holds anything else."""
        if all(is_number(cell) and "," not in cell for cell in self.cells[1:]):
            return np.array([np.nan, *map(float, self.cells[1:])])[self.codes]
        return None


class Survey:
    """Each row draws a lot, and those with the lowest lots stay. So any row is as likely to stay as any other."""

    def __init__(self) -> None:
        self._rng, self._seen, self._sheets = np.random.default_rng(0), 0, list[Sheet]()
        self._parts: list[tuple[Floats, dict[str, Ints]]] = []
        self._cells: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(count(1).__next__, {"": 0}))

    def draw(self, chunk: Chunk) -> Ints:
        """The rows whose lots are low enough so far."""
        self._seen += len(chunk)
        count = self._rng.binomial(len(chunk), min(_ROWS / self._seen, 1))
        return np.sort(self._rng.choice(len(chunk), count, replace=False))

    def take(self, chunk: Chunk, columns: Sequence[int], arms: Ints, values: Floats, prices: Floats) -> None:
        """`chunk` has the rows that were drawn last."""
        self._sheets.append(chunk.sheet)
        found = {}
        for column in columns:
            (texts, codes), known = chunk.words(column), self._cells[name := chunk.sheet.header[column]]
            found[name] = np.array([known[text[:200]] for text in texts], np.int64)[codes]
        lots = min(_ROWS / self._seen, 1) * self._rng.random(len(chunk))
        part = np.full(len(chunk), len(self._parts))
        facts = lots, part, chunk.numbered(), arms, values, prices
        self._parts.append((np.array(facts), found))

    def gather(self, with_failures: bool) -> None:
        """Sets `arms`, `values`, `prices` and `columns` from the sample. Any failed calls there have a value of 0."""
        facts = np.concatenate([np.empty((6, 0)), *(facts for facts, _ in self._parts)], axis=1)
        kept = (facts[0] < _ROWS / max(self._seen, 1)) & (with_failures | ~np.isnan(facts[4]))
        facts[4] = np.nan_to_num(facts[4])
        self._part, self._numbers, self.arms = facts[1:4, kept].astype(np.int64)
        self.values, self.prices = facts[4:, kept]
        self.columns = []
        for name, cells in islice(self._cells.items(), _COLUMNS if kept.any() else 0):
            codes = np.concatenate(
                [own.get(name, np.zeros(facts.shape[1], np.int64)) for facts, own in self._parts]
            )
            self.columns.append(Column(name, list(cells), codes[kept]))

    def spot(self, column: Column, rows: Ints) -> Spot:
        """The first of these rows."""
        row = next(row for row in rows if column.name in self._sheets[self._part[row]].header)
        sheet = self._sheets[self._part[row]]
        return Spot(
            sheet, int(self._numbers[row]), sheet.header.index(column.name), column.cells[column.codes[row]]
        )
