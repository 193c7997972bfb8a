"""Making, copying and filling arrays. The forms here are the usual ones, and Python is asked for any other."""

import operator
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..kinds import FLOATS
from ..listing import (
    CLIP,
    AnArray,
    DTypeOrNone,
    Flat,
    Nothing,
    Num,
    Vector,
    Whole,
    entry_kind,
    is_made,
    is_whole,
    listed,
)
from ..primitives.arrays import (
    blank,
    changing,
    is_packed,
    may_overlap,
    only_entry,
    put,
    steps_of,
    type_of,
    view,
)
from ..primitives.asking import ask
from ..primitives.lists import entry, is_never_empty
from ..primitives.objects import spend
from ..primitives.ufuncs import Operand

Sizes: TypeAlias = Annotated[
    Any, lambda x: is_whole(x) or (is_made(x, tuple) and all(map(_may_count, entry_kind(x))))
]


def _may_count(shape: Any) -> bool:
    """A size such as 2**k may be an int or a float, so both compile. A float fails when the rule runs."""
    return is_whole(shape) or getattr(shape, "type", None) in FLOATS


@listed()
def assign(target: AnArray, value: Num) -> Any:
    """As `target[...] = value`."""
    if target.ndim == 0:
        put(target, value)
    elif target.ndim == 1:
        for place in range(len(target)):
            put(target, value, place)
    else:
        for row in target:
            assign(row, value)


@listed(assign, when=lambda target, values: target.ndim == values.ndim > 0)
def _assign_entries(target: AnArray, values: AnArray) -> Any:
    if may_overlap(target, values) or target.shape != values.shape:
        if target.ndim > 1 or target.shape != values.shape or steps_of(target) != steps_of(values):
            return ask(operator.setitem, changing(target), ..., values)
        values = converted(values, values.dtype)
    copy_to(target, values)
    return None


@listed(assign)
def _assign_by_python(target: AnArray, values: Any) -> Any:
    ask(operator.setitem, changing(target), ..., values)


def copy_to(target: Any, values: Any) -> Any:
    """The two must have the same shape, and must not overlap."""
    spend(len(target))
    for place in range(len(target)):
        if target.ndim == 1:
            put(target, entry(values, place), place)
        else:
            copy_to(entry(target, place), entry(values, place))


@listed("converted")
@listed()
def converted(values: Flat, dtype: Any) -> Any:
    copy_to(array := blank((len(values),), dtype), values)
    return array


@listed("flat view")
def flat_view(array: AnArray) -> Any:
    return view(array, 0, (array.size,), steps_of(array)[-1:])


@listed("packed view")
def packed_view(flat: Vector, shape: Any) -> Any:
    return view(flat, 0, shape, _packed_steps(shape, steps_of(flat)))


def _packed_steps(shape: Any, steps: Any) -> Any:
    return steps if len(shape) == 1 else _packed_steps(shape[:-1], (steps[0] * shape[-1],) + steps)  # noqa: RUF005


@listed(np.asarray, np.array)
def _array(function: Any, values: Flat, /, dtype: DTypeOrNone = None) -> Any:
    if isinstance(values, np.ndarray):
        is_same = dtype is None or type_of(dtype) is type_of(values)
        return (
            values
            if is_same and function is np.asarray
            else converted(values, values.dtype if is_same else dtype)
        )
    if dtype is not None:
        return converted(values, dtype)
    # Starting from the first entry often settles the array's type at compile time.
    first = values[0] if is_never_empty(values) else None
    has_float, has_whole, has_truth = (
        isinstance(first, float),
        _is_whole(first),
        isinstance(first, (bool, np.bool_)),
    )
    for value in values:
        if isinstance(value, float):
            has_float = True
        elif _is_whole(value):
            has_whole = True
        elif value is not None:
            has_truth = True
    if has_float or not (has_whole or has_truth):
        return converted(values, float)
    return converted(values, int) if has_whole or not has_truth else converted(values, bool)


def _is_whole(value: Any) -> Any:
    return isinstance(value, (int, np.int64)) and not isinstance(value, bool)


@listed(np.ndarray.copy)
def _copy(array: AnArray, /) -> Any:
    assign(copy := blank(array.shape, array.dtype), array)
    return copy


@listed(np.copy)
def _copy_of_flat(values: Flat, /) -> Any:
    return np.array(values)


@listed(np.ndarray.astype)
def _as_type(array: Vector, /, dtype: DTypeOrNone) -> Any:
    return converted(array, float if dtype is None else dtype)


@listed(np.ndarray.fill)
def _fill(array: AnArray, value: Num, /) -> Any:
    assign(changing(array), value)


@listed(np.ndarray.tolist)
def _to_list(array: Vector, /) -> Any:
    return [value.item() for value in array]


def _counts(sizes: Any) -> Any:
    return (operator.index(sizes[0]),) + _counts(sizes[1:]) if sizes else ()  # noqa: RUF005


def as_shape(sizes: Any) -> Any:
    return _counts(sizes if isinstance(sizes, tuple) else (sizes,))


@listed(np.full)
def _full(shape: Sizes, fill_value: Num, dtype: DTypeOrNone = None) -> Any:
    array = blank(as_shape(shape), type_of(fill_value if dtype is None else dtype))
    assign(array, fill_value)
    return array


@listed(np.zeros, np.ones, np.empty)
def _zeros(function: Any, shape: Sizes, dtype: DTypeOrNone = None) -> Any:
    return np.full(shape, int(function is np.ones), float if dtype is None else dtype)


@listed(np.full_like)
def _full_like(like: Flat | AnArray, /, fill_value: Num, dtype: DTypeOrNone = None) -> Any:
    array = like if isinstance(like, np.ndarray) else np.asarray(like)
    if array.ndim > 1 and not is_packed(array):
        return ask(np.full_like, array, fill_value, dtype)
    return np.full(array.shape, fill_value, array.dtype if dtype is None else dtype)


@listed(np.zeros_like, np.ones_like, np.empty_like)
def _zeros_like(function: Any, like: Flat | AnArray, /, dtype: DTypeOrNone = None) -> Any:
    return np.full_like(like, int(function is np.ones_like), dtype)


@listed(np.arange)
def _arange(first: Whole, /, *rest: Whole) -> Any:
    return converted(range(*((first,) + rest)), int)  # noqa: RUF005


def wider(a: Any, b: Any) -> Any:
    first, second = type_of(a), type_of(b)
    return first if first is np.float64 or second is np.bool_ else second


@listed(np.flatnonzero)
def _places_of_truths(values: Flat, /) -> Any:
    found, count = blank((len(values),), int), 0
    for place, value in enumerate(values):
        put(found, place, count)
        count += float(value) != 0
    return found[:count]


@listed(np.nonzero, np.ndarray.nonzero, np.where)
def _nonzero(values: Flat, /) -> Any:
    return (np.flatnonzero(values),)


def broadcast(size: Any, value: Any) -> Any:
    """The length that results from broadcasting this operand against `size` entries."""
    if not isinstance(value, np.ndarray) or len(value) == 1 or len(value) == size:
        return size
    if size != 1:
        raise ValueError
    return len(value)


def _at(value: Any, place: Any) -> Any:
    return entry(value, place if len(value) > 1 else 0) if isinstance(value, np.ndarray) else value


def _as_operand(value: Any) -> Any:
    return value if isinstance(value, (int, float, np.generic)) else np.asarray(value)


def _chosen(condition: Any, yes: Any, no: Any) -> Any:
    if not (isinstance(condition, np.ndarray) or isinstance(yes, np.ndarray) or isinstance(no, np.ndarray)):
        return np.full((), yes if condition else no, wider(yes, no))
    chosen = blank((broadcast(broadcast(broadcast(1, condition), yes), no),), wider(yes, no))
    for place in range(len(chosen)):
        put(chosen, _at(yes, place) if _at(condition, place) else _at(no, place), place)
    return chosen


@listed(np.where)
def _where(condition: Flat | Num, yes: Flat | Num, no: Flat | Num, /) -> Any:
    return _chosen(_as_operand(condition), _as_operand(yes), _as_operand(no))


@listed(np.clip)
def _clip(a: Operand, a_min: Operand | Nothing, a_max: Operand | Nothing) -> Any:
    return _clipped(a, a_min, a_max)


@listed(np.ndarray.clip, np.generic.clip)
def _clip_itself(values: Operand, /, min: Operand | Nothing = None, max: Operand | Nothing = None) -> Any:
    return _clipped(values, min, max)


def _clipped(values: Any, low: Any, high: Any) -> Any:
    if low is None:
        return ask(np.clip, values, low, high) if high is None else np.minimum(values, high)
    return np.maximum(values, low) if high is None else CLIP(values, low, high)


@listed(bool, int, float)
def _as_number(function: Any, array: AnArray, /) -> Any:
    return function(only_entry(array)) if array.ndim == 0 else ask(function, array)


@listed("lone entry")
def _lone_entry(array: AnArray) -> Any:
    if array.size != 1:
        return None
    return _lone_entry(array[0]) if array.ndim > 1 else entry(array, 0) if array.ndim else only_entry(array)
