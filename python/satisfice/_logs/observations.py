"""Takes the rows of one or more sheets, and hands each to what gathers it and to what checks it."""

import numpy as np
import pyarrow as pa

from .._base import limits
from .._base.checks import Floats
from .._base.text import brief, counted
from .agent_log import AgentLog
from .calls import Calls
from .cells import Codes, Mask
from .failures import Marks
from .gaps import Gaps, looks_like_an_index
from .layout import Layout, no_arm_column
from .ledger import Ledger
from .mixtures import check_counts
from .names import sense
from .numbers import Numbers
from .options import LogOptions, also_failed
from .picking import Picker
from .sheet import Chunk, Sheet, Spot, fold
from .survey import Spare, Survey
from .suspects import Suspect, note_sentinels
from .times import Times
from .totals import Totals

_WIDE_ADVICE = (
    "; with no column 'arm', each column was read as an arm: name the columns with arm= and reward="
)


class Observations:
    """`layout` is the first file's. The rows' times are kept if it `is_timed`."""

    def __init__(
        self, layout: Layout, options: LogOptions, is_timed: bool, agent_log: AgentLog | None
    ) -> None:
        self.layout, self._options, self._is_timed, self.agent_log = layout, options, is_timed, agent_log
        self._calls = Calls()
        self._ledger = Ledger(layout)  # It takes the rows that stand for many calls.
        self.arms: dict[str, int] = {}
        self.picker = Picker(agent_log)
        self.marks: dict[str, Marks] = {}
        self.suspects: dict[str, Suspect] = {}
        self.sentinels: dict[float, Spot] = {}
        self.survey, self.times, self.is_duration = Survey(), list[Times](), False
        self.rows = self._blanks = self._size = 0
        self._days: dict[str, int] = {}

    def take(self, sheet: Sheet, layout: Layout, name: str) -> None:
        """`name` is the file's."""
        if layout.kind != self.layout.kind:
            raise ValueError("some of the files hold counts, and some do not")
        sheet.prepare([*layout.used, *layout.where])
        self._layout, self._spare, self._gaps = layout, Spare(sheet, layout, self._is_timed), Gaps()
        self._numbers = Numbers(sheet.delimiter, self._options.get("decimal"))
        self.times += filter(None, [self._spare.times])
        if self._is_timed and not self._spare.times:
            sheet.notes += [
                f"{brief(name)} could not be read as times, so the latest rows were not checked"
                for name in self._spare.clocks[:1]
            ]
        stated = self.agent_log.columns(layout) if self.agent_log else []
        for whole in sheet.chunks(sorted({*layout.used, *self._spare.columns, *stated})):
            self._spare.watch_new(whole)
            chunk, names, codes = self.picker.pick(whole, layout, name)
            if not chunk:
                continue
            self._numbers.settle(chunk, layout.numeric, layout.counts)
            self.is_duration |= any(pa.types.is_duration(chunk[column].type) for column in layout.values[:1])
            if layout.wide:
                self._take_columns(chunk)
            else:
                self._take_rows(chunk, names, codes)
            self.rows += len(chunk)
        sheet.check(layout.used, layout.numeric)
        self._gaps.check(self._options)

    def _admit(self, names: list[str], rows: int) -> list[int]:
        """The arms' numbers, if they and so many more rows are within the limits."""
        arms = [self.arms.setdefault(name, len(self.arms)) for name in names]
        self._size += rows
        if len(self.arms) > limits.ARMS:
            raise ValueError(
                f"it has more than the limit of {limits.ARMS:,} arms, such as {brief(names[-1])}"
            )
        if self._size > limits.LOG_ROWS:
            raise ValueError(f"it has more than the limit of {limits.LOG_ROWS:,} rows; pass counts instead")
        each = 300 if self.layout.kind != "call" else 96 if self._is_timed and self.times else 32
        limits.check_memory(each * self._size, "its rows", "pass counts, or a part of the log")
        return arms

    def _take_columns(self, chunk: Chunk) -> None:
        layout = self._layout
        columns = {i: self._read(chunk, i, _WIDE_ADVICE * layout.guessed) for i in layout.wide}
        if layout.guessed and not self.rows and looks_like_an_index(*columns.values()):
            raise no_arm_column(layout.header, ", and the first looks like an index")
        self._gaps.take(chunk, columns, layout.failed)
        # A gap that counts as a failure accounts for its row's marks.
        is_counted = np.isnan([columns[column] for column in layout.failed]).any(axis=0)
        for column in self._spare.watched:
            # A mark may be about any of its row's calls.
            for end in (np.fmin, np.fmax):
                values = end.reduce(list(columns.values()))
                self._suspect(chunk.where(filled := ~(np.isnan(values) | is_counted)), column, values[filled])
        for column, values in columns.items():
            note_sentinels(self.sentinels, chunk, column, values)
            values = values if column in layout.failed else values[~np.isnan(values)]
            self._blanks += len(chunk) - values.size
            self._calls.add(
                self._admit([layout.header[column]], values.size),
                np.zeros(values.size, np.int32),
                values,
                None,
                None,
            )

    def _take_rows(self, chunk: Chunk, names: list[str], codes: Codes) -> None:
        layout, spare, prices = self._layout, self._spare, None
        arms = self._admit(names, len(chunk))
        counts = {column: self._numbers.read_counts(chunk, column) for column in layout.counts}
        sizes = np.nan_to_num(sum(counts.values())) if counts else None
        marked = {column: self._marked(chunk, column, sizes) for column in layout.marks}
        failed = np.logical_or.reduce([np.zeros(len(chunk), bool), *marked.values()])
        if layout.price is not None:
            prices = self._numbers.read(chunk, layout.price)
            chunk.refuse(prices < 0, layout.price, "is a negative price")
        needs_times = self._is_timed or counts
        times = spare.times.read(chunk[spare.times.column]) if spare.times and needs_times else None
        values = np.zeros(len(chunk)) if layout.reward is None else self._values(chunk, layout.reward, failed)
        if layout.reward is not None and (spare.sampled or spare.watched):
            self._look_aside(chunk, arms, codes, values, values if prices is None else prices)
        if layout.kind == "call":
            return self._calls.add(arms, codes, values, prices, times)
        if layout.reward is not None and failed.any():  # The mark may yet turn out to be of only some calls.
            values[failed] = self._numbers.read(chunk.where(failed), layout.reward, None)
        shares = {column: self._numbers.read_shares(chunk, column) for column in marked}
        numbers = counts | {column: found for column, (found, _) in shares.items()}
        numbers |= {
            i: x
            for i, x in ((layout.reward, values), (layout.price, prices))
            if i is not None and x is not None
        }
        texts, days = ([""], 0 * codes) if spare.day is None else chunk.words(spare.day)
        return self._ledger.add(
            chunk, layout, numbers, marked, {column for column, (_, is_percent) in shares.items() if is_percent},
            arm=np.array(arms)[codes],
            day=np.array([self._days.setdefault(day, len(self._days)) for day in texts])[days],
            time=np.full(len(chunk), np.nan) if times is None else times,
        )  # fmt: skip

    def _marked(self, chunk: Chunk, column: int, sizes: Floats | None) -> Mask:
        if (key := fold(name := chunk.sheet.header[column])) not in self.marks:
            self.marks[key] = Marks(name, self._options)
        return self.marks[key].read(chunk, column, sizes)

    def _read(self, chunk: Chunk, column: int, advice: str = "") -> Floats:
        """In a column that is named for failures, a word in place of a value is one."""
        if_word = (
            None if column in self._layout.failed else also_failed(self._options, chunk.sheet.header[column])
        )
        return self._numbers.read(
            chunk, column, advice, if_word and (advice or f"; if its call failed, set {if_word}")
        )

    def _values(self, chunk: Chunk, column: int, failed: Mask) -> Floats:
        """Whatever a failed call left in its cells is not read."""
        layout = self._layout
        if not (rest := chunk.where(~failed)):
            return np.full(len(chunk), np.nan)
        values = found = self._read(rest, column)
        if rest is not chunk:
            values = np.full(len(chunk), np.nan)
            values[~failed] = found
        note_sentinels(self.sentinels, rest, column, found)
        if layout.kind == "call" and column not in layout.failed:
            remedy = also_failed(self._options, layout.header[column])
            cause = f"is missing or NaN; if the call failed, name the column that marks it with failed=, or set {remedy}"
            rest.refuse(np.isnan(found), column, cause)
        return values

    def _look_aside(
        self, chunk: Chunk, arms: list[int], codes: Codes, values: Floats, prices: Floats
    ) -> None:
        """Looks at the unused columns, in the rows of the calls that do not count as failed already."""
        layout, spare, drawn = self._layout, self._spare, self.survey.draw(chunk)
        if layout.reward in layout.failed:
            values = np.where(values < 0, np.nan, values)
        if layout.trials is None and any(chunk[i].null_count < len(chunk) for i in spare.sampled):
            own = np.array(arms)[codes[drawn]], values[drawn], prices[drawn]
            self.survey.take(chunk.at(drawn), spare.sampled, *own)
        is_real = ~np.isnan(values)
        real, drawn = chunk.where(is_real), drawn[is_real[drawn]]
        every = real, values if real is chunk else values[is_real]
        for column in spare.watched:
            rest, found = (chunk.at(drawn), values[drawn]) if column in spare.thinned else every
            self._suspect(rest, column, found)

    def _suspect(self, chunk: Chunk, column: int, values: Floats) -> None:
        name = chunk.sheet.header[column]
        self.suspects.setdefault(name, Suspect(name, self._spare.has_counts)).take(
            chunk, column, values, self._options
        )

    def finish(self) -> None:
        self.notes = self.picker.finish()
        if self._blanks:
            self.notes.append(f"{counted(self._blanks, 'cell')} with no value left out")
        self.notes += self.agent_log.notes if self.agent_log else []
        if not self.rows:
            raise ValueError(
                "it has no call that ended" if self.agent_log else "it has no rows below its header"
            )
        if self.layout.kind == "call":
            counting = [own.name for own in self.marks.values() if own.failures]
            counting += [own.name for own in self.suspects.values() if own.failing]
            is_needed = any(sense(name) in ("share", "count", "hit rate") for name in counting)
            self.survey.gather(with_failures=is_needed)
            check_counts(self.survey, is_needed)
        self.survey.gather(with_failures=False)
        self.totals = None if self.layout.kind == "call" else Totals(self._ledger, self._options, self.marks)
        self.kept = self.totals or self._calls
        self.notes += self.totals.notes if self.totals else []
        for marks in self.marks.values():
            marks.check()
