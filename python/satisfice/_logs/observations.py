"""Gathers the rows of one or more sheets into a pile of values for each arm."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from .._base import limits
from .._base.checks import Floats
from .._base.text import brief, listing
from .cells import Codes, Mask, view, words
from .doubts import SUMMARY, Measures, looks_like_an_index
from .failures import Marks, plain, sense, with_classes
from .layout import Layout, no_arm_column
from .numbers import Numbers
from .options import LogOptions, as_cells
from .sample import Sample, ordered, tally
from .sheet import SPARE, Chunk, Sheet, for_each

_WIDE_ADVICE = (
    "; with no column 'arm', each column was read as an arm: name the columns with arm= and reward="
)


class Observations:
    """A pile holds values, with NaN for a failed call; or, if the log gives counts, `Sample.batches`."""

    def __init__(self, options: LogOptions) -> None:
        self._decimal = options.get("decimal")
        self.ok = None if options.get("ok") is None else with_classes(as_cells(options["ok"]))
        self.piles: dict[str, bytearray] = defaultdict(bytearray)
        self.marks: dict[tuple[str, bool], Marks] = {}  # By column, and whether the user named it.
        self.rows = self.gaps = self.totals = 0  # The last two count empty cells and summaries left out.
        self.suspects, self.spent, self.priced = Counter[str](), Counter[str](), Counter[str]()
        self.measures, self.suspects_paid = Measures(), False
        self._offered: dict[tuple[str, frozenset[str]], set[str]] = defaultdict(set)  # To `where`.
        self._days: dict[str, int] = {}
        self._counted: bool | None = None
        self._size = 0

    def take(self, sheet: Sheet, layout: Layout, name: str) -> None:
        """`name` is the file's."""
        counted = layout.repeats is not None or layout.trials is not None or bool(layout.tallies)
        if self._counted not in (None, counted):
            raise ValueError("some of the files hold counts, and some do not")
        self._counted, self._layout, self._numbers = counted, layout, Numbers(sheet.delimiter, self._decimal)
        counts = [layout.repeats, layout.trials, *layout.tallies]
        used = [i for i in (layout.arm, layout.failed, *layout.numeric(), *layout.where) if i is not None]
        sheet.prepare(used)
        for chunk in map(self._wanted, sheet.chunks(sorted({*used, *layout.spare[:SPARE]}))):
            names, codes = self._arms(chunk, name)
            if layout.arm is None or "" in names:
                names, codes = self._arms(chunk := chunk.without_blanks(), name)
            if not chunk:
                continue
            self._numbers.settle(chunk, layout.numeric(), counts)
            if layout.wide:
                self._take_columns(chunk)
            else:
                self._take_rows(chunk, names, codes)
            self.rows += len(chunk)
        sheet.check(used, layout.numeric())

    def _wanted(self, chunk: Chunk) -> Chunk:
        layout = self._layout
        for column, wanted in layout.where.items():
            texts, codes = words(chunk[column])
            offered = self._offered[layout.header[column], frozenset(wanted)]
            offered.update(plain(text) for text in texts if len(offered) < 100 or plain(text) in wanted)
            chunk = chunk.where(np.array([plain(text) in wanted for text in texts], bool)[codes])
        first = chunk[0]
        if (
            (self._counted or layout.wide)
            and 0 in {*layout.spare} - {*layout.where}
            and first.type == "string"
        ):
            totals = (
                view(
                    pc.and_kleene(first.is_valid(), pc.match_substring_regex(first, SUMMARY.pattern)), "int8"
                )
                > 0
            )
            chunk, self.totals = chunk.where(~totals), self.totals + int(totals.sum())
        return chunk

    def _take_columns(self, chunk: Chunk) -> None:
        layout = self._layout
        columns = [self._numbers.read(chunk, i, _WIDE_ADVICE * layout.guessed) for i in layout.wide]
        if layout.guessed and not self.rows and looks_like_an_index(*columns):
            raise no_arm_column(layout.header, ", and the first looks like an index")
        for column, values in zip(layout.wide, columns, strict=True):
            self.gaps += int(np.isnan(values).sum())
            self._add(layout.header[column], values[~np.isnan(values)])

    def _arms(self, chunk: Chunk, file_name: str) -> tuple[list[str], Codes]:
        column = self._layout.arm
        return ([file_name], np.zeros(len(chunk), np.int32)) if column is None else words(chunk[column])

    def _check_names(self, chunk: Chunk, names: list[str], codes: Codes) -> None:
        if (column := self._layout.arm) is not None:
            for code, name in enumerate(names):
                if not name:
                    chunk.refuse(codes == code, column, "is empty, so the row has no arm")
                elif "\n" in name or "\r" in name:
                    chunk.refuse(codes == code, column, "runs over several lines; check its quotes")
                elif "\ufffd" in name:
                    chunk.refuse(codes == code, column, "is garbled; name the file's encoding with encoding=")

    def _take_rows(self, chunk: Chunk, names: list[str], codes: Codes) -> None:
        layout, count = self._layout, self._numbers.read_counts
        self._check_names(chunk, names, codes)
        sizes, weights = None, np.ones(1)
        parts = [(value, count(chunk, column)) for column, value in layout.tallies.items()]
        if layout.reward is not None and layout.trials is not None:
            wins, trials = count(chunk, layout.reward), count(chunk, layout.trials)
            chunk.refuse(wins > trials, layout.reward, "is more than the row's trials")
            parts = [(1.0, wins), (0.0, trials - wins)]
        elif layout.reward is not None:
            sizes = None if layout.repeats is None else count(chunk, layout.repeats)
            rows = self._rewards(chunk, layout.reward, names, codes, sizes)
            # A failed call is often logged as free, so its price counts only if the arm has no other.
            weights = weights if layout.price is None else np.where(np.isnan(rows), 1e-20, 1)
            if sizes is not None:
                days, which = ([""], 0 * codes) if layout.day is None else words(chunk[layout.day])
                units = np.array([self._days.setdefault(day, len(self._days)) for day in days])
                rows = np.c_[rows, sizes, units[which]]
        if parts:
            units = self.rows + np.arange(codes.size)
            rows = np.column_stack([x for value, n in parts for x in (np.full(n.size, value), n, units)])
        if layout.price is not None:
            prices = self._numbers.read(chunk, layout.price)
            chunk.refuse(prices < 0, layout.price, "is a negative price")
            _count(self.spent, names, codes, weights * np.nan_to_num(prices))
            _count(self.priced, names, codes, weights * ~np.isnan(prices))
        order = codes.astype(np.min_scalar_type(len(names))).argsort(kind="stable")
        ends = codes.searchsorted(np.arange(len(names) + 1, dtype=codes.dtype), sorter=order).tolist()
        rows = rows.take(order, axis=0)
        for name, (start, end) in zip(names, pairwise(ends), strict=True):
            self._add(name, rows[start:end])

    def _rewards(
        self, chunk: Chunk, column: int, names: list[str], codes: Codes, sizes: Floats | None
    ) -> Floats:
        layout = self._layout
        failed, suspect = np.zeros((2, codes.size), bool)
        if layout.failed not in (None, column):
            failed = self._marked(chunk, layout.failed, sizes)
        # Whatever a failed call left in its cells is not read.
        values = found = self._numbers.read(rest := chunk.where(~failed), column)
        if rest is not chunk:
            values = np.full(codes.size, np.nan)
            values[~failed] = found
        if layout.failed != column:
            cause = "is missing or NaN; if the call failed, name the column that marks failures with failed="
            rest.refuse(np.isnan(found), column, cause)
        for spare in layout.spare:
            if sense(layout.header[spare]):
                suspect[~failed] |= self._marked(rest, spare, None if sizes is None else sizes[~failed])
        if layout.failed == column:
            suspect &= values >= 0
        if suspect.any():
            _count(self.suspects, names, codes, suspect if sizes is None else suspect * sizes)
            self.suspects_paid |= bool(np.nan_to_num(values[suspect]).any())
        self.measures.take(chunk, layout.spare, ~suspect & ~np.isnan(values), names, codes, values)
        return values

    def _marked(self, chunk: Chunk, column: int, sizes: Floats | None) -> Mask:
        key = chunk.sheet.header[column], column == self._layout.failed
        return self.marks.setdefault(key, Marks(*key, self.ok)).read(chunk[column], sizes)

    def _add(self, arm: str, rows: Floats) -> None:
        self.piles[arm] += rows.ravel().data
        self._size += rows.size // (3 if self._counted else 1)
        if len(self.piles) > limits.ARMS:
            raise ValueError(f"it has more than the limit of {limits.ARMS:,} arms, such as {brief(arm)}")
        if self._size > limits.LOG_ROWS:
            raise ValueError(f"it has more than the limit of {limits.LOG_ROWS:,} rows; pass counts instead")
        if rows.size > 64 or not self._size % 64:
            limits.check_memory(32 * self._size, "its rows", "pass counts, or a part of the log")

    def samples(self) -> dict[str, Sample]:
        """Empties the piles."""
        for (name, wanted), offered in self._offered.items():
            for cell in sorted(wanted - offered)[:1]:
                raise ValueError(
                    f"no row has {brief(cell)} in column {brief(name)}, which holds {listing(sorted(offered), 10)}"
                )
        if not self.rows:
            raise ValueError("it has no rows below its header")
        for (_, named), marks in self.marks.items():
            if named:
                marks.check()
        return for_each(self._sample, {name: name for name in self.piles})

    def _sample(self, name: str) -> Sample:
        pile = np.frombuffer(self.piles.pop(name))
        batches = pile.reshape(-1, 3) if self._counted else None
        values, counts = ordered(pile) if batches is None else tally(*batches.T[:2])
        if not values.size:
            raise ValueError(f"the arm {brief(name)} has no observations")
        return Sample(values, counts, 0, int(self.suspects[name]), batches)


def _count(totals: Counter[str], names: list[str], codes: Codes, weights: Floats | Mask) -> None:
    for name, total in zip(names, np.bincount(codes, weights).tolist(), strict=True):
        totals[name] += total
