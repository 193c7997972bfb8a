"""Reading and setting parts of an array: by places, by slices, by a mask, or by an array of places."""

import operator
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..kinds import FLOATS, NONE, Shape
from ..listing import (
    AnArray,
    ASlice,
    Matrix,
    Nothing,
    Num,
    Vector,
    Whole,
    entry_kind,
    is_array,
    is_flat,
    is_list,
    is_made,
    is_whole,
    listed,
)
from ..primitives.arrays import blank, changing, is_packed, may_overlap, only_entry, put, steps_of, view
from ..primitives.asking import ask
from ..primitives.lists import entry, position
from .arrays import assign
from .iterators import places


def _is_part(shape: Shape) -> bool:
    return is_whole(shape) or is_made(shape, slice) or shape == NONE or getattr(shape, "type", None) in FLOATS


# NumPy calls an index basic if it gives a view or one entry, and not a copy.
Basic: TypeAlias = Annotated[
    Any, lambda x: all(not is_array(y) and _is_part(y) for y in (entry_kind(x) if is_made(x, tuple) else [x]))
]
Mask: TypeAlias = Annotated[Any, lambda shape: is_array(shape, 1) and shape.type is np.bool_]
Places: TypeAlias = Annotated[Any, lambda shape: is_array(shape, 1) and shape.type is np.int64]
FlatList: TypeAlias = Annotated[Any, lambda shape: is_list(shape) and is_flat(shape)]


def _layout(parts: Any, shape: Any, steps: Any) -> Any:
    """The offset, the shape and the strides of what the parts take."""
    return _taking(parts[0], parts[1:], shape, steps) if parts else (0, shape, steps)


@listed()
def _taking(part: Nothing, rest: Any, shape: Any, steps: Any) -> Any:
    offset, shape, steps = _layout(rest, shape, steps)
    return offset, (1,) + shape, (0,) + steps  # noqa: RUF005


@listed(_taking)
def _taking_some(part: ASlice, rest: Any, shape: Any, steps: Any) -> Any:
    (offset, inner_shape, inner_steps), taken = _layout(rest, shape[1:], steps[1:]), places(part, shape[0])
    count = len(taken)
    start, step = (taken.start * steps[0], taken.step * steps[0]) if count else (0, steps[0])
    return offset + start, (count,) + inner_shape, (step,) + inner_steps  # noqa: RUF005


@listed(_taking)
def _taking_one(part: Num, rest: Any, shape: Any, steps: Any) -> Any:
    offset, inner_shape, inner_steps = _layout(rest, shape[1:], steps[1:])
    return offset + position(operator.index(part), shape[0]) * steps[0], inner_shape, inner_steps


def _view(array: Any, index: Any) -> Any:
    offset, shape, steps = _layout(
        index if isinstance(index, tuple) else (index,), array.shape, steps_of(array)
    )
    return view(array, offset, shape, steps)


def _or_its_entry(array: Any) -> Any:
    return array if array.ndim else only_entry(array)


@listed(operator.getitem, np.ndarray.__getitem__)
def _get_one(array: AnArray, index: Whole, /) -> Any:
    return entry(array, position(index, len(array)))


@listed(operator.getitem)
def _get_part(array: AnArray, index: Basic, /) -> Any:
    return _or_its_entry(_view(array, index))


@listed(operator.getitem, when=lambda array, _: array.ndim in (1, 2))
def _get_masked(array: AnArray, mask: Mask, /) -> Any:
    if len(mask) != len(array):
        return ask(operator.getitem, array, mask)
    return array[np.flatnonzero(mask)]


@listed(operator.getitem)
def _get_at(array: Vector, indices: Places, /) -> Any:
    taken = blank(indices.shape, array.dtype)
    for place, index in enumerate(indices):
        put(taken, array[index], place)
    return taken


@listed(operator.getitem)
def _get_rows(table: Matrix, indices: Places, /) -> Any:
    if not is_packed(table) or not table.shape[1]:
        return ask(operator.getitem, table, indices)
    taken = blank((len(indices), table.shape[1]), table.dtype)
    for place, index in enumerate(indices):
        assign(entry(taken, place), table[index])
    return taken


@listed(operator.getitem)
def _get_listed(array: Vector, indices: FlatList, /) -> Any:
    return array[np.asarray(indices) if indices else np.asarray(indices, int)]


@listed(operator.getitem)
def _get_by_python(array: AnArray, index: Any, /) -> Any:
    return ask(operator.getitem, array, index)


@listed(operator.setitem)
def _set_one(array: Vector, index: Whole, value: Num, /) -> Any:
    put(array, value, position(index, len(array)))


@listed(operator.setitem)
def _set_part(array: AnArray, index: Basic, value: Num | AnArray, /) -> Any:
    if not _is_assigned(_view(changing(array), index), value):
        ask(operator.setitem, array, index, value)


def _is_assigned(part: Any, value: Any) -> Any:
    if part.ndim == 0 and isinstance(value, np.ndarray):
        return False
    assign(part, value)
    return True


@listed(operator.setitem)
def _set_masked(array: Vector, mask: Mask, value: Num | Vector, /) -> Any:
    if len(mask) != len(array) or may_overlap(array, mask) or may_overlap(array, value):
        ask(operator.setitem, changing(array), mask, value)
    else:
        array[np.flatnonzero(mask)] = value


@listed(operator.setitem)
def _set_at(array: Vector, indices: Places, value: Num | Vector, /) -> Any:
    is_unusual = isinstance(value, np.ndarray) and (len(value) != len(indices) or may_overlap(array, value))
    if is_unusual or may_overlap(array, indices) or not len(indices):
        return ask(operator.setitem, changing(array), indices, value)
    for place, index in enumerate(indices):
        array[index] = entry(value, place) if isinstance(value, np.ndarray) else value
    return None


@listed(operator.setitem)
def _set_by_python(array: AnArray, index: Any, value: Any, /) -> Any:
    ask(operator.setitem, changing(array), index, value)
