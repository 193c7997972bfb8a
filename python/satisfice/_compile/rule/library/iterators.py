"""Ranges, iterators, and the built-in functions that go through one."""

import itertools
import math
import operator
import sys
from typing import Any

import numpy as np

from ..listing import AnIterator, ARange, ASlice, Index, Iterable, Sequence, listed
from ..primitives.lists import entry, position
from ..primitives.objects import ATable, is_length, made, members, parts, refuse, spend, spend_if_nested

_MISSING = object()
# From 3.12 on, Python's `sum` keeps what each addition of floats loses. From 3.14 on it does so for whole numbers too.
_COMPENSATES, _COMPENSATES_ALL = sys.version_info >= (3, 12), sys.version_info >= (3, 14)


@listed(range)
def _range(first: Index, second: Index = None, step: Index = 1, /) -> Any:
    if step == 0:
        raise ValueError
    return (
        made(range, 0, int(first), 1) if second is None else made(range, int(first), int(second), int(step))
    )


@listed(len)
def _count(values: ARange, /) -> Any:
    start, stop, step = parts(values)
    if start == 0 and step == 1 and is_length(stop):
        return stop
    gap, stride = (stop - start, step) if step > 0 else (start - stop, -step)
    return (gap - 1) // stride + 1 if gap > 0 else 0


@listed(entry)
def _value(values: ARange, index: Index) -> Any:
    return values.start + values.step * index


@listed(
    operator.getitem, list.__getitem__, tuple.__getitem__, when=lambda items, _: not hasattr(items, "ndim")
)
def _get(items: Sequence, index: Index, /) -> Any:
    return entry(items, position(index, len(items)))


def _clamped(bound: Any, size: Any, low: Any, high: Any) -> Any:
    place = operator.index(bound)
    return max(place + size, low) if place < 0 else min(place, high)


def _bounds(start: Any, stop: Any, step: Any, size: Any) -> Any:
    step = 1 if step is None else operator.index(step)
    low, high = (0, size) if step > 0 else (-1, size - 1)
    start = (low if step > 0 else high) if start is None else _clamped(start, size, low, high)
    return range(
        start, (high if step > 0 else low) if stop is None else _clamped(stop, size, low, high), step
    )


def places(part: Any, size: Any) -> Any:
    """The range of positions that a slice takes."""
    start, stop, step = parts(part)
    return _bounds(start, stop, step, size)


@listed(operator.getitem)
def _some_values(values: ARange, part: ASlice, /) -> Any:
    taken = places(part, len(values))
    return range(entry(values, taken.start), entry(values, taken.stop), values.step * taken.step)


@listed(iter)
def _itself(iterator: AnIterator, /) -> Any:
    return iterator


@listed(iter)
def _values(values: ARange, /) -> Any:
    value, stop, step = parts(values)
    is_short = is_length(stop) and is_length(step)
    if is_short:
        spend_if_nested(stop)
    while value < stop if step > 0 else value > stop:
        if not is_short:
            spend(1)
        yield value
        value += step


@listed(iter)
def _entries(items: Sequence, /) -> Any:
    place = 0
    spend_if_nested(len(items))
    while place < len(items):
        yield entry(items, place)
        place += 1


@listed(iter)
def _members(table: ATable, /) -> Any:
    return iter(members(table))


def _backwards(items: Any, place: Any) -> Any:
    while 0 <= place < len(items):
        yield entry(items, place)
        place -= 1


@listed(reversed)
def _reversed(items: Sequence, /) -> Any:
    return _backwards(items, len(items) - 1)


def _numbered(iterator: Any, place: Any) -> Any:
    for item in iterator:
        yield place, item
        place += 1


@listed(enumerate)
def _enumerate(iterable: Iterable, start: Index = 0) -> Any:
    return _numbered(iter(iterable), int(start))


@listed()
def _stepped(items: Sequence) -> Any:
    return items


@listed(_stepped)
def _not_stepped(items: Iterable) -> Any:
    refuse("only the first argument of zip or map can be an iterator or a dict; make lists of the others")


def _all_have(others: Any, place: Any) -> Any:
    return not others or (place < len(_stepped(others[0])) and _all_have(others[1:], place))


def _any_has(others: Any, place: Any) -> Any:
    return bool(others) and (place < len(others[0]) or _any_has(others[1:], place))


def _entries_at(others: Any, place: Any) -> Any:
    return (entry(others[0], place),) + _entries_at(others[1:], place) if others else ()  # noqa: RUF005


def _zipped(iterator: Any, others: Any, strict: Any) -> Any:
    place = 0
    for item in iterator:
        if not _all_have(others, place):
            if strict:
                raise ValueError
            return
        yield (item,) + _entries_at(others, place)  # noqa: RUF005
        place += 1
    if strict and _any_has(others, place):
        raise ValueError


@listed(zip)
def _zip(first: Iterable, /, *others: Iterable, strict: Any = False) -> Any:
    return _zipped(iter(first), others, bool(strict))


def _mapped(apply: Any, rows: Any) -> Any:
    for row in rows:
        yield apply(*row)


@listed(map)
def _map(apply: Any, first: Iterable, /, *others: Iterable) -> Any:
    return _mapped(apply, _zipped(iter(first), others, False))


def _filtered(test: Any, iterator: Any) -> Any:
    for item in iterator:
        if item if test is None else test(item):
            yield item


@listed(filter)
def _filter(test: Any, items: Iterable, /) -> Any:
    return _filtered(test, iter(items))


def _running(iterator: Any) -> Any:
    is_first = True
    for item in iterator:
        total = item if is_first else total + item  # type: ignore[has-type]  # noqa: F821
        is_first = False
        yield total


@listed(itertools.accumulate)
def _accumulate(iterable: Iterable) -> Any:
    return _running(iter(iterable))


@listed(next)
def _next(iterator: AnIterator, default: Any = _MISSING, /) -> Any:
    for item in iterator:
        return item
    if default is _MISSING:
        raise ValueError
    return default


@listed(any, all)
def _any_or_all(function: Any, items: Any, /) -> Any:
    for item in items:
        if bool(item) == (function is any):
            return function is any
    return function is all


@listed(max, min)
def _extreme(function: Any, items: Any, /, *, key: Any = None, default: Any = _MISSING) -> Any:
    is_first = True
    for item in items:
        value = item if key is None else key(item)
        if is_first or (value > top if function is max else value < top):  # type: ignore[has-type]  # noqa: F821
            best, top, is_first = item, value, False  # noqa: F841
    if not is_first:
        return best
    if default is _MISSING:
        raise ValueError
    return default


@listed(max, min)
def _extreme_of_several(function: Any, a: Any, b: Any, /, *others: Any, key: Any = None) -> Any:
    if key is not None:
        return function((a, b) + others, key=key)  # noqa: RUF005
    best = b if (b > a if function is max else b < a) else a
    return function(*((best,) + others)) if others else best  # noqa: RUF005


def _is_python_float(value: Any) -> Any:
    return isinstance(value, float) and not isinstance(value, np.generic)


def _settled(total: Any, lost: Any) -> Any:
    return total + lost if _is_python_float(total) and lost != 0 and math.isfinite(lost) else total


def _added(total: Any, lost: Any, item: Any) -> Any:
    if _is_python_float(total) and isinstance(item, int) and not _COMPENSATES_ALL:
        return total + item, lost
    if not (_is_python_float(total) and (_is_python_float(item) or isinstance(item, int))):
        return _settled(total, lost) + item, 0.0
    new, item = total + item, float(item)
    return new, lost + ((total - new) + item if abs(total) >= abs(item) else (item - new) + total)


@listed(sum)
def _sum(items: Any, /, start: Any = 0) -> Any:
    total, lost = start, 0.0
    for item in items:
        # Python does not compensate a sum that starts from a bool.
        if _COMPENSATES and not isinstance(start, bool):
            total, lost = _added(total, lost, item)
        else:
            total = total + item
    return _settled(total, lost)
