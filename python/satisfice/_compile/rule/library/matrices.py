"""Arrays of two or more dimensions that lie row by row. Python is asked for any other form."""

import operator
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..kinds import Array, Record, Shape
from ..listing import AnArray, Matrix, Vector, Whole, entry_kind, is_array, is_whole, listed
from ..primitives.arrays import blank, is_packed, put, steps_of, type_of, view
from ..primitives.asking import ask
from ..primitives.lists import entry
from ..primitives.objects import spend
from ..primitives.ufuncs import packed_product
from .arrays import flat_view, packed_view
from .statistics import BUFFER, has_both_zeros


def _is_of_floats(shape: Shape) -> bool:
    return isinstance(shape, Array) and shape.type is np.float64 and shape.ndim in (1, 2)


Table: TypeAlias = Annotated[Any, lambda shape: is_array(shape) and shape.ndim > 1]
Factor: TypeAlias = Annotated[Any, _is_of_floats]
LastAxis: TypeAlias = Annotated[
    Any, lambda shape: getattr(shape, "constant", None) in (1, -1) and shape.type is int
]
FirstAxis: TypeAlias = Annotated[
    Any, lambda shape: getattr(shape, "constant", None) == 0 and shape.type is int
]
Wholes: TypeAlias = Annotated[
    Any,
    lambda shape: isinstance(shape, Record) and shape.make is tuple and all(map(is_whole, entry_kind(shape))),
]


def _both(*names: str) -> list[Any]:
    return [getattr(home, name) for name in names for home in (np, np.ndarray)]


_SUMS, _EXTREMES, _OTHERS = _both("sum", "mean"), _both("max", "min"), _both("argmax", "argmin", "any", "all")


@listed(*_SUMS, *_EXTREMES, *_OTHERS)
def _of_all(function: Any, table: Table, /) -> Any:
    return function(flat_view(table)) if is_packed(table) else ask(function, table)


def _of_each(function: Any, lines: Any) -> Any:
    results = blank((len(lines),), type_of(function(entry(lines, 0))))
    for place, line in enumerate(lines):
        put(results, function(line), place)
    return results


@listed(*_SUMS, *_EXTREMES, *_OTHERS)
def _of_rows(function: Any, table: Matrix, /, axis: LastAxis) -> Any:
    if not is_packed(table) or not 0 < table.shape[1] <= BUFFER or not len(table):
        return ask(function, table, axis)
    return _of_each(function, table)


@listed(*_EXTREMES, *_OTHERS)
def _of_columns(function: Any, table: Matrix, /, axis: FirstAxis) -> Any:
    if not is_packed(table) or not table.size or has_both_zeros(flat_view(table)):
        return ask(function, table, axis)
    return _of_each(function, table.T)


@listed(*_SUMS)
def _sum_of_columns(function: Any, table: Matrix, /, axis: FirstAxis) -> Any:
    """NumPy adds one row after another, unless there is only one column."""
    if not is_packed(table) or not len(table) or table.shape[1] < 2:
        return ask(function, table, axis)
    is_mean = function is np.mean or function is np.ndarray.mean
    totals = np.zeros(table.shape[1], float if is_mean or type_of(table) is np.float64 else int)
    for row in table:
        for place, value in enumerate(row):
            put(totals, np.add(entry(totals, place), value), place)
    return totals / len(table) if is_mean else totals


# Element-wise functions, where operands are broadcast.


def _lies_by_rows(shape: Any, steps: Any, outer: Any) -> Any:
    """Whether NumPy lays a result out row by row for this operand: each longer axis has a smaller stride than the last."""
    if not shape:
        return True
    if shape[0] == 1:
        return _lies_by_rows(shape[1:], steps[1:], outer)
    return 0 < steps[0] < outer and _lies_by_rows(shape[1:], steps[1:], steps[0])


def _shape_of(operand: Any) -> Any:
    return operand.shape if isinstance(operand, np.ndarray) else ()


def _broadcast(first: Any, second: Any) -> Any:
    if not (first and second):
        return first + second
    if first[-1] != second[-1] and first[-1] != 1 and second[-1] != 1:
        raise ValueError
    return _broadcast(first[:-1], second[:-1]) + (second[-1] if first[-1] == 1 else first[-1],)  # noqa: RUF005


def _part(operand: Any, ndim: Any, place: Any) -> Any:
    if len(_shape_of(operand)) < ndim:
        return operand
    return entry(operand, place if len(operand) > 1 else 0)


def _first(operand: Any) -> Any:
    return _first(entry(operand, 0)) if isinstance(operand, np.ndarray) else operand


def _fill(out: Any, function: Any, a: Any, b: Any) -> Any:
    spend(len(out))
    for place in range(len(out)):
        first, second = _part(a, out.ndim, place), _part(b, out.ndim, place)
        if out.ndim == 1:
            put(out, function(first, second), place)
        else:
            _fill(entry(out, place), function, first, second)


def _is_orderly(operand: Any) -> Any:
    return not isinstance(operand, np.ndarray) or (
        operand.size > 0 and _lies_by_rows(operand.shape, steps_of(operand), 2**62)
    )


@listed("by rows")
def _by_rows(ufunc: Any, a: Any, b: Any) -> Any:
    if not (_is_orderly(a) and _is_orderly(b)):
        return ask(ufunc, a, b)
    _fill(
        out := blank(_broadcast(_shape_of(a), _shape_of(b)), type_of(ufunc(_first(a), _first(b)))),
        ufunc,
        a,
        b,
    )
    return out


# Views and parts.


@listed(np.ndarray.T)
def _transposed(array: AnArray, /) -> Any:
    return view(array, 0, array.shape[::-1], steps_of(array)[::-1])


def _product(sizes: Any) -> Any:
    return sizes[0] * _product(sizes[1:]) if sizes else 1


def _settled(sizes: Any, missing: Any) -> Any:
    return (missing if sizes[0] == -1 else int(sizes[0]),) + _settled(sizes[1:], missing) if sizes else ()  # noqa: RUF005


def _reshaped(array: Any, sizes: Any) -> Any:
    known = abs(_product(sizes))
    shape = _settled(sizes, array.size // known if known else 0)
    if not (
        is_packed(array)
        and array.size
        and sizes.count(-1) < 2
        and min(shape) > 0
        and _product(shape) == array.size
    ):
        return ask(np.reshape, array, sizes)
    return packed_view(flat_view(array), shape)


@listed(np.ndarray.reshape, when=lambda array, *_: array.ndim > 0)
def _reshape_by_sizes(array: AnArray, first: Whole, /, *others: Whole) -> Any:
    return _reshaped(array, (first,) + others)  # noqa: RUF005


@listed(np.ndarray.reshape, np.reshape, when=lambda array, shape: array.ndim > 0 and bool(shape.items))
def _reshape(array: AnArray, shape: Wholes, /) -> Any:
    return _reshaped(array, shape)


@listed(np.ndarray.ravel, np.ravel, np.ndarray.flatten)
def _flattened(function: Any, table: Table | Vector, /) -> Any:
    if not is_packed(table):
        return ask(function, table)
    return flat_view(table).copy() if function is np.ndarray.flatten else flat_view(table)


@listed(np.unravel_index, when=lambda _, shape: bool(shape.items))
def _unravel(index: Whole, shape: Wholes, /) -> Any:
    if min(shape) < 0 or not 0 <= index < _product(shape):
        raise ValueError
    return _unravelled(np.int64(index), shape)


def _unravelled(index: Any, shape: Any) -> Any:
    return _unravelled(index // shape[-1], shape[:-1]) + (index % shape[-1],) if shape else ()  # noqa: RUF005


@listed(operator.matmul, when=lambda a, b: a.ndim + b.ndim > 2)
def _product_of_matrices(a: Factor, b: Factor, /) -> Any:
    if not (is_packed(a) and is_packed(b) and a.size and b.size and a.shape[-1] == len(b)):
        return ask(operator.matmul, a, b)
    return packed_product(a, b, blank(a.shape[:-1] + b.shape[1:], float))


@listed(operator.matmul, when=lambda a, b: is_array(a) or is_array(b))
def _product_by_python(a: Any, b: Any, /) -> Any:
    return ask(operator.matmul, a, b)
