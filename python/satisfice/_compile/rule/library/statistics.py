"""Sums, extremes, orders and products of flat arrays. Python is asked for any other form."""

import math
import operator
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..listing import Flat, Num, Vector, Whole, is_array, listed
from ..primitives.arrays import blank, is_packed, put, steps_of, type_of, view
from ..primitives.asking import ask
from ..primitives.lists import entry
from ..primitives.objects import Constant
from ..primitives.ufuncs import packed_dot, reduced
from .arrays import converted
from .lists import order

# NumPy converts whole numbers for a mean in pieces of so many, and adds each piece up by itself.
_BUFFER = 8192
# Above this length, it costs less to ask NumPy than to check that an array is in order.
_CHECKED = 2000

Matrix: TypeAlias = Annotated[Any, lambda shape: is_array(shape, 2)]
LastAxis: TypeAlias = Annotated[
    Any, lambda shape: getattr(shape, "constant", 0) in (1, -1) and shape.type is int
]


def _counted(values: Any) -> Any:
    """Truths are added up as whole numbers."""
    array = np.asarray(values)
    return converted(array, int) if type_of(array) is np.bool_ else array


@listed(np.sum, np.ndarray.sum)
def _sum(values: Flat, /) -> Any:
    return reduced(np.add, 0, _counted(values))


@listed(np.prod, np.ndarray.prod)
def _product(values: Flat, /) -> Any:
    return reduced(np.multiply, 1, _counted(values))


@listed(np.mean, np.ndarray.mean)
def _mean(values: Flat, /) -> Any:
    return _mean_of(np.asarray(values))


def _mean_of(array: Any) -> Any:
    if type_of(array) is not np.float64 and len(array) > _BUFFER:
        return ask(np.mean, array)
    return reduced(np.add, 0, np.asarray(array, float)) / len(array)


@listed(np.var, np.ndarray.var)
def _variance(values: Flat, /, *, ddof: Whole = 0) -> Any:
    array = np.asarray(values)
    gaps = array - _mean_of(array)
    return np.sum(gaps * gaps) / max(len(array) - ddof, 0)


@listed(np.std, np.ndarray.std)
def _deviation(values: Flat, /, *, ddof: Whole = 0) -> Any:
    return np.sqrt(np.var(values, ddof=ddof))


@listed(np.max, np.amax, np.ndarray.max)
def _max(values: Flat, /) -> Any:
    return _extreme(np.maximum, np.asarray(values))


@listed(np.min, np.amin, np.ndarray.min)
def _min(values: Flat, /) -> Any:
    return _extreme(np.minimum, np.asarray(values))


def _extreme(ufunc: Any, array: Any) -> Any:
    return reduced(ufunc, array[0], array[1:])


@listed(np.argmax, np.ndarray.argmax)
def _argmax(values: Flat, /) -> Any:
    return _first_best(operator.gt, np.asarray(values))


@listed(np.argmin, np.ndarray.argmin)
def _argmin(values: Flat, /) -> Any:
    return _first_best(operator.lt, np.asarray(values))


def _first_best(beats: Any, array: Any) -> Any:
    best, top = 0, array[0]
    for place, value in enumerate(array):
        if value != value:
            return np.int64(place)
        if beats(value, top):
            best, top = place, value
    return np.int64(best)


@listed(np.any, np.ndarray.any)
def _any(values: Flat, /) -> Any:
    return np.bool_(any(values))


@listed(np.all, np.ndarray.all)
def _all(values: Flat, /) -> Any:
    return np.bool_(all(values))


@listed(np.cumsum, np.ndarray.cumsum)
def _cumulative(values: Flat, /) -> Any:
    return _running(np.array(_counted(values)))


def _running(array: Any) -> Any:
    for place in range(1, len(array)):
        put(array, entry(array, place - 1) + entry(array, place), place)
    return array


_OF_FLAT = (np.sum, np.ndarray.sum, np.mean, np.ndarray.mean, np.max, np.ndarray.max, np.min, np.ndarray.min)


@listed(*_OF_FLAT)
def _of_all(function: Any, table: Matrix, /) -> Any:
    if not is_packed(table):
        return ask(function, table)
    return function(view(table, 0, (table.size,), steps_of(table)[1:]))


@listed(*_OF_FLAT)
def _of_rows(function: Any, table: Matrix, /, axis: LastAxis) -> Any:
    if not is_packed(table) or not 0 < table.shape[1] <= _BUFFER or not len(table):
        return ask(function, table, axis)
    results = blank((len(table),), type_of(function(entry(table, 0))))
    for place, row in enumerate(table):
        put(results, function(row), place)
    return results


def _has_nan(array: Any) -> Any:
    return any(value != value for value in array)


def _has_ties(array: Any, places: Any) -> Any:
    return any(array[places[at - 1]] == array[places[at]] for at in range(1, len(places)))


@listed(np.argsort, np.ndarray.argsort)
def _argsort(values: Flat, /, *, kind: Constant = None) -> Any:
    array = np.asarray(values)
    places = order(array)
    # How NumPy orders ties by default depends on the processor.
    if _has_nan(array) or (kind != "stable" and (kind is not None or _has_ties(array, places))):
        return ask(np.argsort, array, kind=kind)
    return converted(places, int)


@listed(np.sort)
def _sort(values: Flat, /) -> Any:
    array = np.asarray(values)
    # Only the two zeros are equal and yet differ.
    if any(value != value or (value == 0 and math.copysign(1, value) < 0) for value in array):
        return ask(np.sort, array)
    return array[converted(order(array), int)]


@listed(np.searchsorted, np.ndarray.searchsorted)
def _search(values: Flat, value: Num, /, side: Constant = "left") -> Any:
    array, place = np.asarray(values), 0
    if len(array) > _CHECKED or value != value or (side != "left" and side != "right"):
        return ask(np.searchsorted, array, value, side)
    for at, other in enumerate(array):
        if not array[max(at - 1, 0)] <= other:
            return ask(np.searchsorted, array, value, side)
        place += bool(other < value if side == "left" else other <= value)
    return np.int64(place)


@listed(np.dot, np.ndarray.dot, operator.matmul)
def _dot(function: Any, a: Vector, b: Vector, /) -> Any:
    if type_of(a) is type_of(b) is np.float64 and len(a) == len(b) > 1 and is_packed(a) and is_packed(b):
        return packed_dot(a, b)
    return ask(function, a, b)


@listed(operator.matmul, when=lambda a, b: is_array(a) or is_array(b))
def _product_by_python(a: Any, b: Any, /) -> Any:
    return ask(operator.matmul, a, b)
