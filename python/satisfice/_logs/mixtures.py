"""Signs, in a sample of the unused columns, that the rows are not one call each of one kind."""

import math
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from .._base.checks import Floats
from .._base.text import brief, listing
from .names import sense, sounds
from .options import LogOptions, also_failed
from .sample import centred, groups, is_scale, joined
from .survey import Column, Survey

_LUCK = math.log(1e7)  # A sign must be rarer than one in so many, since every column and pair is tried.
_UNITS = {"s", "sec", "seconds", "ms", "us", "µs", "ns", "min", "s/op", "ms/op", "us/op", "ns/op"}
_KINDS = 50  # A column with more different cells does not sort the rows into kinds.


def _picking(options: LogOptions, column: Column, cell: str) -> str:
    return f"pick one with where={dict(options.get('where') or {}) | {column.name: cell}}"


def _kinds(survey: Survey) -> list[Column]:
    """The columns that sort an arm's rows into a few kinds."""
    few = [column for column in survey.columns if len(column.cells) <= _KINDS]
    return [
        column for column in few if joined(survey.arms, column.codes).max() >= np.unique(survey.arms).size
    ]


def check_measures(survey: Survey, options: LogOptions, marking: Collection[str], as_what: str) -> None:
    """The `marking` columns are known to set failed calls apart. `as_what` asks for the value of a failure."""
    for column in survey.columns:
        if len(units := sorted({*column.cells} & _UNITS)) > 1 and len(units) == len(column.cells) - 1:
            spot = survey.spot(column, np.flatnonzero(column.codes > 0))
            raise spot.doubt(
                f"is one of several units, {listing(units)}", "convert the values to one of them"
            )
    for column in _kinds(survey):
        if column.name in marking or not (pair := _far_apart(survey, column)):
            continue
        usual, odd = (
            column.cells[code] for code in sorted(pair, key=lambda code: -(column.codes == code).sum())
        )
        spot = survey.spot(column, np.flatnonzero(column.codes == column.cells.index(odd)))
        if _are_measures(column, *pair):
            sign = f"seems to be another measure than {brief(usual)}, and their values would be averaged together"
            raise spot.doubt(sign, _picking(options, column, odd))
        failed = also_failed(
            options, column.name, [column.cells[i] for i in np.unique(column.codes) if column.cells[i] != odd]
        )
        raise spot.doubt(
            f"sets its values far apart from those of {brief(usual)}",
            f"if its calls failed, say so with {failed}{as_what}, "
            f"or if they are two measures, {_picking(options, column, usual)}",
        )


def _are_measures(column: Column, low: int, high: int) -> bool:
    by_cells = sounds(column.cells[low], "measure") and sounds(column.cells[high], "measure")
    return bool(low and high) and (by_cells or sounds(column.name, "metric"))


def _far_apart(survey: Survey, column: Column) -> tuple[int, int] | None:
    """Two cells whose values, within an arm, have a gap between them that luck would not explain."""
    odds, arms = defaultdict[tuple[int, int], float](float), groups(survey.arms)
    # A word beside a rating only restates it, and the calls from one place are the same measure as any other's.
    if not sounds(column.name, "metric") and (is_scale(survey.values) or sounds(column.name, "place")):
        return None
    are_numbers = column.numbers() is not None
    for rows in sorted(arms, key=len)[-20:]:
        found = {
            int(column.codes[rows[own[0]]]): np.sort(survey.values[rows[own]])
            for own in groups(column.codes[rows])
        }
        for low, high in pairwise(sorted(found, key=lambda code: found[code][found[code].size // 2])):
            if _are_measures(column, low, high):
                return low, high
            few, many = found[low].size, found[high].size
            (floor, top), (bottom, roof) = (
                x[[x.size // 50, -1 - x.size // 50]] for x in (found[low], found[high])
            )
            # A setting may well move the values. It is doubted only where its calls end at once, as failures do.
            if (are_numbers or not low * high) and not (
                column.cells[high] in ("", "0", "200") and bottom > 5 * top >= 0
            ):
                continue
            if min(few, many) > 2 and bottom - top > min(top - floor, roof - bottom) / 2:
                odds[low, high] += math.log(math.comb(few + many, few) // min(len(arms), 20) or 1)
                if odds[low, high] > _LUCK:
                    return low, high
    return None


def check_repeats(survey: Survey, options: LogOptions) -> None:
    """Refuses a log in which an arm's items come once under each cell of a column, and that bears on their values."""
    kinds = [column for column in _kinds(survey) if len(column.cells) > 2 and not sense(column.name)]
    if not kinds or not np.ptp(survey.values):
        return
    surplus = centred(survey.values, survey.arms) / np.ptp(survey.values)
    for item in (column for column in survey.columns if len(column.cells) > 10):
        keys = joined(survey.arms, item.codes)
        order = keys.argsort(kind="stable")
        again = np.flatnonzero((np.diff(keys[order]) == 0) & (item.codes[order[1:]] > 0))
        first, second = order[again], order[again + 1]
        for kind in kinds if again.size >= 10 else ():
            is_new = kind.codes[first] != kind.codes[second]
            # Rows that met by luck would often have the same cell.
            same = float(((np.bincount(kind.codes) / keys.size) ** 2).sum())
            if is_new.mean() < 0.99 or -is_new.sum() * math.log(1 - same) < _LUCK:
                continue
            signs = [surplus[first] * surplus[second], *(surplus[own] for own in groups(kind.codes))]
            if any(
                x.sum() ** 2 > _LUCK * (x @ x + (surplus.var() * x.size if x is not signs[0] else x @ x))
                for x in signs
            ):
                cell = kind.cells[kind.codes[first[0]]]
                raise survey.spot(kind, second).doubt(
                    f"scores again the {brief(item.name)} that {brief(cell)} has scored, so it would count twice",
                    _picking(options, kind, cell),
                )


def check_counts(survey: Survey, is_needed: bool) -> None:
    """Refuses a log in which an unused column seems to say how many calls each row stands for.

    That `is_needed` if another column counts a row's failures. Otherwise it matters only if it would move a mean.
    """
    is_table, values = bool(survey.columns) and _is_table(survey), survey.values
    for column in survey.columns:
        is_named, are_trials = sounds(column.name, "calls"), sounds(column.name, "trials")
        may_count = (
            is_named or are_trials or (is_table and not sounds(column.name, "quantity", "item", "clock"))
        )
        if not may_count or (sizes := column.numbers()) is None:
            continue
        sizes = np.nan_to_num(sizes)
        is_index = sizes.size > 2 and (np.diff(sizes) == 1).all()
        if (sizes % 1).any() or sizes.min() < 0 or sizes.max() <= 1 or is_index:
            continue
        shift = max(
            _shift(values[rows], sizes[rows], is_table or sounds(column.name, "requests"))
            for rows in groups(survey.arms)
        )
        are_wins = are_trials and not (values % 1).any() and (values <= sizes).all() and values.max() > 1
        if are_wins or (is_needed or shift > 1e-9 if is_named else is_table and shift > 0.5):
            name = repr(column.name)
            remedy = f"name it with counts={name} if the value is of one call, or trials={name} if it is their total"
            raise survey.spot(column, np.flatnonzero(sizes > 1)).doubt(
                "seems to count the calls of its row", remedy
            )


def _is_table(survey: Survey) -> bool:
    """Whether the arms have each step of a scale equally often, as in a table that counts them."""
    steps, which = np.unique(survey.values, return_inverse=True)
    uses = np.bincount(joined(survey.arms, which))
    return (
        is_scale(steps)
        and uses.size == steps.size * np.unique(survey.arms).size > steps.size > 1
        and not np.ptp(uses)
    )


def _shift(values: Floats, sizes: Floats, is_plain: bool) -> float:
    """How many standard deviations the sizes would move the mean. Unless it `is_plain`, luck is allowed for."""
    if not (sizes.any() and np.ptp(values)):
        return 0
    shift = abs(float(np.average(values, weights=sizes) - values.mean())) / float(values.std())
    return (
        shift
        if is_plain or values.size < 12 or shift > 5 * sizes.std() / sizes.mean() / math.sqrt(values.size)
        else 0
    )
