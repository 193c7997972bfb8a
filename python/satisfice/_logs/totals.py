"""One model for every row that stands for many calls: some failed, and the others share a value or a total."""

import numpy as np

from .._base.checks import Floats, Ints
from .._base.text import brief, counted
from .failures import Marks
from .ledger import Ledger
from .names import sense, sounds
from .options import LogOptions, also_failed
from .prices import is_for_rows
from .running import Increments
from .sample import Sample, groups, is_scale, joined, tally
from .sheet import Spot, fold


class Totals:
    """It drops from `marks` the columns that turn out to count failures.

    If a row's calls are all given its average, `averaged` is the first such value.
    """

    def __init__(self, rows: Ledger, options: LogOptions, marks: dict[str, Marks]) -> None:
        rows.close()
        self._rows, self._layout, self._options, layout = rows, rows.layout, options, rows.layout
        self.averaged: Spot | None = None
        self.notes, self.has_row_prices = list[str](), False
        counts = list(map(self._counts, layout.counts))
        self._sizes = sizes = np.sum(counts, axis=0)
        failures = np.max([0 * sizes, *(self._failures(column, marks) for column in layout.marks)], axis=0)
        values = [np.full(sizes.size, value) for value in layout.tallies.values()]
        if layout.reward is not None:
            read = self._of_one_call if layout.trials is None else self._of_totals
            values, counts = read(layout.reward, failures)
        values, counts = [*values, np.full(sizes.size, np.nan)], [*counts, failures]
        paid = np.full(sizes.size, np.nan) if layout.price is None else self._paid(layout.price)
        # A table that counts each value has several rows for a day.
        is_listed = layout.kind == "counts" and not self.averaged
        is_cumulative = bool(options.get("cumulative"))
        if is_cumulative or not is_listed:
            (increments := Increments(rows, counts)).check(is_cumulative)
        if not (is_cumulative or is_listed):
            self._check_subtotals(counts)
        if is_cumulative:
            if self.averaged:
                # An average is of all the calls, but a total was shared among those that did not fail.
                among = sizes if layout.kind == "counts" else counts[0]
                added = increments.added(np.nan_to_num(values[0]) * among)
                values[0] = added / np.maximum(increments.added(among), 1)
            counts, paid = list(map(increments.added, counts)), increments.added(paid)
        units, parts = rows.days if is_listed else np.arange(sizes.size), len(counts) - (not failures.any())
        batches = np.array([[values[i], counts[i], units, rows.times] for i in range(parts)]).transpose(
            2, 0, 1
        )
        # Each batch has a value, a count, a unit and a time.
        self._batches = {int(rows.arms[own[0]]): batches[own].reshape(-1, 4) for own in groups(rows.arms)}
        # A row of failed calls is often logged as free, so its price counts only if the arm has no other.
        weights = np.where(failures == sizes, 1e-20, 1) * ~np.isnan(paid)
        self._spent = [
            np.bincount(rows.arms, weights * x) for x in (np.nan_to_num(paid), np.sum(counts, axis=0))
        ]

    def _check_subtotals(self, counts: list[Floats]) -> None:
        arms = self._rows.arms
        halves = [2 * each == np.bincount(arms, each)[arms] for each in counts]
        sums = np.all(halves, axis=0) & (np.bincount(arms, self._sizes > 0)[arms] > 2) & (self._sizes >= 100)
        # One row may do so by luck, but hardly one of each arm.
        if 2 * np.unique(arms[sums]).size > arms.max() + 1:
            self._rows.doubt(
                sums, self._layout.counts[0], "is the sum of its arm's other rows", "leave it out with where="
            )

    def _counts(self, column: int) -> Floats:
        """Some programs leave every 0 blank. Beside a written 0, a blank must be something else."""
        values, name = self._rows[column], brief(self._layout.header[column])
        if (blank := np.isnan(values)).any():
            sign = "is blank, though 0 is written elsewhere, so it may be unknown"
            self._rows.doubt(blank & (values == 0).any(), column, sign, "fill it in")
            self.notes.append(f"{counted(int(blank.sum()), 'blank cell')} in {name} read as 0")
        return np.nan_to_num(values)

    def _failures(self, column: int, marks: dict[str, Marks]) -> Floats:
        """A column gives the share of a row's calls that failed, or their number, or it marks the whole row."""
        rows, name = self._rows, self._layout.header[column]
        found, kind, whole_rows = rows[column], sense(name), self._sizes * rows.marked(column)
        if kind in ("count", "share", "hit rate") and marks[fold(name)].ok is None:
            cause = "does not say how many of the row's calls failed; fill it in, or leave the row out with where="
            rows.refuse(np.isnan(found) & (self._sizes > 0), column, cause)
            found = np.nan_to_num(found)
        is_percent, filled = column in rows.percent or sounds(name, "percent"), found[found != 0]
        are_flags, are_hits = (filled == 1).all(), kind in ("success", "hit rate")
        if (
            np.isnan(found).any()
            or marks[fold(name)].ok is not None
            or kind == "status"
            or (kind == "success" and are_flags)
        ):
            return np.asarray(whole_rows)
        if is_percent or kind in ("share", "hit rate") or (found % 1).any():
            shares = found / (100 if is_percent or (are_hits and found.max() > 1) else 1)
            rows.refuse(
                (shares < 0) | (shares > 1), column, "is not a share; if it is a percentage, write it with %"
            )
            found = np.round(shares * self._sizes)
        elif kind in ("", "error") and (
            sounds(name, "code") or are_flags or np.isin(filled // 100, (-1, 2, 3, 4, 5)).all()
        ):
            return np.asarray(whole_rows)
        rows.refuse((found < 0) | (found > self._sizes), column, "is not a count of the row's calls")
        if not kind and 2 * found.sum() > self._sizes.sum():
            rows.doubt(
                found > 0,
                column,
                "would fail most calls",
                "if it is of successes, call it success_rate or ok",
            )
        found = self._sizes - found if are_hits else found
        del marks[fold(name)]
        return found

    def _of_one_call(self, column: int, failures: Floats) -> tuple[list[Floats], list[Floats]]:
        rows, layout, sizes = self._rows, self._layout, self._sizes
        values, name = rows[column], layout.header[column]
        if column in layout.failed:
            np.copyto(failures, sizes, where=np.isnan(values))
        cause = f"is missing or NaN; if its calls failed, say so with {also_failed(self._options, name)}"
        rows.refuse(np.isnan(values) & (kept := failures < sizes), column, cause)
        lists = joined(rows.arms, rows.days)[kept]
        is_listed = np.unique(lists + 1j * values[kept]).size == lists.size
        is_exact = not kept.any() or _are_exact(values[kept], sizes[kept], lists, is_listed)
        if layout.guessed:
            if is_exact:
                is_table = is_listed or not np.ptp(np.unique(rows.arms + 1j * values, return_counts=True)[1])
            else:
                is_table = is_listed and 0 < rows.days.max() < sizes.size / 2
            remedy = f"if it does, name it with counts={layout.header[layout.counts[0]]!r}"
            rows.doubt(
                (sizes != 1) & (not is_table),
                layout.counts[0],
                "may count the calls that its row stands for",
                remedy,
            )
        if sizes.max() > 1 and (sounds(name, "average") or not is_exact):
            self.averaged, grows = rows.spot(sizes > 1, column), is_for_rows(values, sizes, rows.arms, name)
            if not sounds(name, "each", "rate") and (
                grows or (grows is None and (sounds(name, "money") or sense(name)))
            ):
                remedy = f"if it is, give trials={layout.header[layout.counts[0]]!r} in place of counts"
                rows.doubt(sizes > 1, column, "seems to be the total of its row's calls", remedy)
        return [values], [sizes - failures]

    def _of_totals(self, column: int, failures: Floats) -> tuple[list[Floats], list[Floats]]:
        """Whole totals within their trials count successes. Any others are shared out among the calls."""
        rows, sizes, name = self._rows, self._sizes, self._layout.header[column]
        totals, rest, too_many = self._counts(column), sizes - failures, "is more than the row's trials"
        over, is_odd = totals > rest, (totals % 1 > 0) | (totals < 0)
        rows.refuse(is_odd & (fold(name) == "successes"), column, "is not a count")
        rows.refuse(
            over & ((fold(name) == "successes") | (sizes == 0)),
            column,
            f"{too_many}; correct it, or leave it out with where=",
        )
        if not (is_odd.any() or sounds(name, "money", "duration")):
            if not over.any():
                return [np.ones(sizes.size), np.zeros(sizes.size)], [totals, rest - totals]
            if 2 * over.sum() <= np.count_nonzero(totals):
                rows.doubt(over, column, f"{too_many}, unlike most", "correct it")
        if sounds(name, "average", "rate"):
            remedy = f"if it is of one call, give counts={self._layout.header[self._layout.counts[0]]!r} in place of trials"
            rows.doubt(sizes > 1, column, "would be read as the total of its row's calls", remedy)
        self.averaged = rows.spot(sizes > 1, column) if sizes.max() > 1 else None
        return [totals / np.maximum(rest, 1)], [rest]

    def _paid(self, column: int) -> Floats:
        """The price of all of each row's calls."""
        prices, name, sizes = self._rows[column], self._layout.header[column], self._sizes
        per = self._options.get("price_per")
        if (is_total := per == "row" if per else is_for_rows(prices, sizes, self._rows.arms, name)) is None:
            cause = "may be the price of one call or of the whole row; say which with price_per='call' or price_per='row'"
            # With as many calls in every row, the arms' prices are in the same proportions either way.
            self._rows.refuse((prices > 0) & (np.ptp(sizes[sizes > 0]) > 0), column, cause)
            self.notes.append(
                f"{brief(name)} was read as the price of one call; for a row's total, set price_per='row'"
            )
        self.has_row_prices = bool(is_total)
        return prices if is_total else prices * sizes

    def samples(self) -> dict[int, Sample]:
        return {
            arm: Sample(*tally(*own.T[:2]), batches=own[:, :3].copy(), is_averaged=bool(self.averaged))
            for arm, own in self._batches.items()
            if own[:, 1].any()
        }

    def prices(self) -> dict[int, float]:
        return {
            arm: paid / calls for arm, (paid, calls) in enumerate(zip(*self._spent, strict=True)) if calls
        }

    def timelines(self) -> dict[int, Floats]:
        """Each batch's time, value and count."""
        return {arm: own[own[:, 1] > 0][:, [3, 0, 1]] for arm, own in self._batches.items()}


def _are_exact(values: Floats, sizes: Floats, lists: Ints, is_listed: bool) -> bool:
    """Whether each row counts the calls that had just its value, as in a histogram.

    The rows of an arm and a day make one of the `lists`, and it `is_listed` if no list has a value twice.
    """
    if np.isin(values, (0, 1)).all() or np.median(sizes) == 1:
        return True
    if values.size < 1.5 * np.unique(lists).size:
        return False
    order = lists.argsort(kind="stable")
    steps = np.sign(np.diff(values[order]))[np.diff(lists[order]) == 0]
    is_sorted, is_shared = abs(steps.sum()) == steps.size >= 7, np.unique(values).size <= 0.6 * values.size
    return is_scale(values) or (is_listed and bool(is_sorted or is_shared))
