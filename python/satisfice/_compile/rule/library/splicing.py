"""Joining, splitting, counting and spacing flat arrays. Python is asked for any other form."""

import operator
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..kinds import Shape
from ..listing import (
    Flat,
    Num,
    Vector,
    Whole,
    entry_kind,
    is_flat,
    is_list,
    is_made,
    is_number,
    listed,
)
from ..primitives.arrays import blank, put, type_of
from ..primitives.asking import ask
from ..primitives.lists import entry, position
from .arrays import copy_to, wider


def _holds(shape: Shape, test: Any) -> bool:
    return (
        (is_list(shape) or is_made(shape, tuple))
        and bool(entry_kind(shape))
        and all(map(test, entry_kind(shape)))
    )


Rows: TypeAlias = Annotated[Any, lambda shape: _holds(shape, is_flat)]
Pieces: TypeAlias = Annotated[
    Any, lambda x: is_made(x, tuple) and _holds(x, lambda y: is_flat(y) or is_number(y))
]
Joiner: TypeAlias = Annotated[Any, lambda shape: getattr(shape, "thing", None) is np.r_]


def _as_flat(values: Any) -> Any:
    return np.asarray((values,) if isinstance(values, (int, float, np.generic)) else values)


def _joined(first: Any, second: Any) -> Any:
    both = blank((len(first) + len(second),), wider(first, second))
    copy_to(both[: len(first)], first)
    copy_to(both[len(first) :], second)
    return both


@listed(np.append)
def _append(array: Flat | Num, more: Flat | Num, /) -> Any:
    return _joined(_as_flat(array), _as_flat(more))


def _all_joined(parts: Any) -> Any:
    first = _as_flat(parts[0])
    return _joined(first, _all_joined(parts[1:])) if len(parts) > 1 else np.array(first)


@listed(operator.getitem)
def _join_by_brackets(joiner: Joiner, parts: Pieces, /) -> Any:
    return _all_joined(parts)


@listed(np.concatenate, np.hstack, when=lambda parts: is_made(parts, tuple))
def _concatenate_tuple(parts: Rows, /) -> Any:
    return _all_joined(parts)


def _has_floats(rows: Any) -> Any:
    """Whether a row has floats, which settles the type of the result."""
    return any(type_of(np.asarray(row)) is np.float64 for row in rows)


@listed(np.concatenate, np.hstack)
def _concatenate(function: Any, parts: Rows, /) -> Any:
    if not _has_floats(parts):
        return ask(function, parts)
    joined, start = blank((sum(len(part) for part in parts),), float), 0
    for part in parts:
        copy_to(joined[start : start + len(part)], part)
        start += len(part)
    return joined


@listed(np.array, np.asarray, np.vstack, np.stack)
def _stacked(function: Any, rows: Rows, /) -> Any:
    if not _has_floats(rows):
        return ask(function, rows)
    table = blank((len(rows), len(rows[0])), float)
    for place, row in enumerate(rows):
        if len(row) != table.shape[1]:
            raise ValueError
        copy_to(entry(table, place), row)
    return table


@listed(np.array_split)
def _split(array: Vector, count: Whole, /) -> Any:
    if count <= 0:
        raise ValueError
    size, longer = divmod(len(array), int(count))
    return [array[at * size + min(at, longer) : (at + 1) * size + min(at + 1, longer)] for at in range(count)]


@listed(np.delete)
def _delete(values: Flat, index: Whole, /) -> Any:
    array = np.asarray(values)
    place = position(index, len(array))
    return _joined(array[:place], array[place + 1 :])


@listed(np.insert)
def _insert(values: Flat, index: Whole, value: Num, /) -> Any:
    array = np.asarray(values)
    place = len(array) if index == len(array) else position(index, len(array))
    longer = blank((len(array) + 1,), array.dtype)
    copy_to(longer[:place], array[:place])
    copy_to(longer[place + 1 :], array[place:])
    put(longer, value, place)
    return longer


@listed(np.diff)
def _differences(values: Flat, /) -> Any:
    array = np.asarray(values)
    return array[1:] != array[:-1] if type_of(array) is np.bool_ else array[1:] - array[:-1]


# The count is an np.int64 from NumPy 2.3 on, and an int before that.
_COUNT = type(np.count_nonzero([0]))


@listed(np.count_nonzero)
def _count(values: Flat, /) -> Any:
    return _COUNT(sum(float(value) != 0 for value in values))


@listed(np.bincount)
def _tally(values: Vector, /, *, minlength: Whole = 0) -> Any:
    if type_of(values) is not np.int64 or not len(values) or values.min() < 0 or minlength < 0:
        return ask(np.bincount, values, minlength=minlength)
    counts = np.zeros(max(int(values.max()) + 1, int(minlength)), int)
    for value in values:
        put(counts, entry(counts, value) + 1, value)
    return counts


@listed(np.linspace)
def _evenly_spaced(start: Num, stop: Num, num: Whole = 50) -> Any:
    step = (np.float64(stop) - np.float64(start)) / (num - 1)
    if num < 2 or step == 0:
        return ask(np.linspace, start, stop, num)
    points = np.arange(num) * step + float(start)
    put(points, stop, num - 1)
    return points
