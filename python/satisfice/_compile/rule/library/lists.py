"""Lists and tuples, on the few operations that touch a list's memory."""

import operator
from typing import Any

from ..kinds import python_type
from ..listing import (
    ADict,
    AList,
    AnArray,
    ARange,
    ASlice,
    ATuple,
    Index,
    Iterable,
    Num,
    Sequence,
    is_array,
    is_made,
    listed,
)
from ..primitives.lists import drop_last, entry, position, reserve, set_entry
from ..primitives.objects import ATable, parts, spend, stop
from .iterators import places

_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)


@listed()
def same(a: Any, b: AnArray) -> Any:
    stop("it looks for an array in a list")


@listed(same)
def _same(a: Any, b: Any) -> Any:
    """Python takes an entry for equal to itself, and whether two NaNs are one object is not known here."""
    if a == b:
        return True
    if a != a and b != b:
        stop("it sorts or looks for NaN")
    return False


@listed(list)
def _list(items: Iterable | ATable, /) -> Any:
    return [item for item in items]  # noqa: C416


@listed(list.copy)
def _copy(items: AList, /) -> Any:
    return list(items)


@listed(bool, when=lambda items: not is_array(items))
def _has_entries(items: Sequence, /) -> Any:
    return len(items) > 0


@listed(operator.getitem)
def _some(items: AList, part: ASlice, /) -> Any:
    return [entry(items, place) for place in places(part, len(items))]


@listed(operator.setitem)
def _set(items: AList, index: Index, value: Any, /) -> Any:
    set_entry(items, position(index, len(items)), value)


def _cut(items: Any, size: Any) -> Any:
    while len(items) > size:
        drop_last(items)


@listed(operator.setitem)
def _set_some(items: AList, part: ASlice, values: Iterable, /) -> Any:
    new = list(values)
    taken = places(part, len(items))
    if taken.step != 1:
        for place, value in zip(taken, new, strict=True):
            set_entry(items, place, value)
    else:
        later = items[max(taken.start, taken.stop) :]
        _cut(items, taken.start)
        items.extend(new)
        items.extend(later)


@listed(operator.delitem)
def _delete_some(items: AList, part: ASlice, /) -> Any:
    taken = places(part, len(items))
    items[:] = [item for place, item in enumerate(items) if place not in taken]


@listed(list.pop)
def _pop(items: AList, index: Index = -1, /) -> Any:
    place = position(index, len(items))
    item = entry(items, place)
    while place + 1 < len(items):
        set_entry(items, place, entry(items, place + 1))
        place += 1
    drop_last(items)
    return item


@listed(operator.delitem)
def _delete(items: AList, index: Index, /) -> Any:
    items.pop(index)


@listed(list.remove)
def _remove(items: AList, value: Any, /) -> Any:
    items.pop(items.index(value))


@listed(list.clear)
def _clear(items: AList, /) -> Any:
    _cut(items, 0)


@listed(list.insert)
def _insert(items: AList, index: Index, value: Any, /) -> Any:
    first, place = places(slice(index, None), len(items)).start, len(items)
    items.append(value)
    while place > first:
        set_entry(items, place, entry(items, place - 1))
        place -= 1
    set_entry(items, place, value)


@listed(list.extend)
def _extend(items: AList, more: Iterable, /) -> Any:
    # It may be the list itself.
    for item in list(more) if isinstance(more, list) else more:
        items.append(item)


@listed(list.reverse)
def _reverse(items: AList, /) -> Any:
    for place, item in enumerate(items[::-1]):
        set_entry(items, place, item)


@listed(operator.add)
def _joined(first: AList, second: AList, /) -> Any:
    both = list(first)
    for item in second:
        both.append(item)
    return both


@listed(operator.mul)
def _repeated(items: AList, count: Index, /) -> Any:
    repeated: Any = []
    size = len(items) * max(int(count), 0)
    reserve(repeated, size)
    while len(repeated) < size:
        spend(len(items))
        for item in items:
            repeated.append(item)
    return repeated


@listed(operator.mul)
def _repeated_from_the_left(count: Index, items: AList | ATuple, /) -> Any:
    return items * count


@listed(list.count, tuple.count, range.count)
def _count(items: Sequence, value: Any, /) -> Any:
    count = 0
    for item in items:
        count += same(item, value)
    return count


@listed(list.index, tuple.index, range.index)
def _index(items: Sequence, value: Any, /) -> Any:
    place = 0
    # LLVM does not unroll a search, so this passes over four entries with one branch.
    while isinstance(value, int) and place + 4 <= len(items) and _none_of_four(items, place, value):
        place += 4
    while not same(items[place], value):
        place += 1
    return place


def _none_of_four(items: Any, place: Any, value: Any) -> Any:
    first = same(entry(items, place), value) | same(entry(items, place + 1), value)
    return not (first | same(entry(items, place + 2), value) | same(entry(items, place + 3), value))


@listed(operator.contains)
def _is_in_range(values: ARange, value: Index, /) -> Any:
    start, end, step = parts(values)
    return (start <= int(value) < end if step > 0 else end < int(value) <= start) and (
        int(value) - start
    ) % step == 0


@listed(operator.contains, when=lambda items, _: not is_array(items) and not is_made(items, dict))
def _contains(items: Iterable | ATable, value: Any, /) -> Any:
    for item in items:  # noqa: SIM110
        if same(item, value):
            return True
    return False


@listed(operator.eq, operator.ne, *_ORDERS)
def _compare_lists(function: Any, a: AList, b: AList, /) -> Any:
    if (function is operator.eq or function is operator.ne) and len(a) != len(b):
        return function is operator.ne
    for first, second in zip(a, b, strict=False):
        if not same(first, second):
            return _by_entries(function, first, second)
    return function(len(a), len(b))


@listed(operator.eq, operator.ne, *_ORDERS)
def _compare_tuples(function: Any, a: ATuple, b: ATuple, /) -> Any:
    if not (a and b):
        return function(len(a), len(b))
    return function(a[1:], b[1:]) if same(a[0], b[0]) else _by_entries(function, a[0], b[0])


def _by_entries(compare: Any, first: Any, second: Any) -> Any:
    """The comparison of two sequences, given the first of their entries that differ."""
    return (
        compare is operator.ne if compare is operator.eq or compare is operator.ne else compare(first, second)
    )


@listed(operator.eq, operator.ne, when=lambda a, b: python_type(a) is not python_type(b))
def _compare_unlike(function: Any, a: Sequence | ADict | Num, b: Sequence | ADict | Num, /) -> Any:
    return function is operator.ne


def order(keys: Any) -> Any:
    """The positions of the keys from the least up, by merging. Equal ones keep their order."""
    size, width = len(keys), 1
    merged, runs = list(range(size)), list(range(size))
    while width < size:
        merged, runs, place = runs, merged, 0
        spend(size)
        while place < size:
            left, right = place, min(place + width, size)
            middle, end = right, min(right + width, size)
            while place < end:
                if left < middle and (
                    right == end or not entry(keys, entry(runs, right)) < entry(keys, entry(runs, left))
                ):
                    set_entry(merged, place, entry(runs, left))
                    left += 1
                else:
                    set_entry(merged, place, entry(runs, right))
                    right += 1
                place += 1
        width *= 2
    return merged


@listed(sorted)
def _sorted(iterable: Iterable | ATable, /, *, key: Any = None, reverse: Index = False) -> Any:
    items = list(iterable)
    keys = items if key is None else [key(item) for item in items]
    # `same` stops at a NaN, with which the order would depend on the way of sorting.
    for each in keys:
        same(each, each)
    last = len(items) - 1
    if reverse:
        return [entry(items, last - place) for place in reversed(order(keys[::-1]))]
    return [entry(items, place) for place in order(keys)]


@listed(list.sort)
def _sort(items: AList, /, *, key: Any = None, reverse: Index = False) -> Any:
    # Python empties the list while it sorts, which a key could see.
    before = list(items)
    items.clear()
    after = sorted(before, key=key, reverse=reverse)
    if items:
        raise ValueError
    items.extend(after)
