"""Sums, extremes and products of flat arrays. Python is asked for any other form."""

import math
import operator
from typing import Any

import numpy as np

from ..listing import Flat, Floats, Vector, Whole, listed
from ..primitives.arrays import is_packed, put, type_of
from ..primitives.asking import ask
from ..primitives.inline import SHORT
from ..primitives.lists import entry
from ..primitives.sums import packed_sum, suits_packed_sum
from ..primitives.ufuncs import packed_dot, reduced
from .arrays import converted

# NumPy converts whole numbers for a mean in pieces of so many, and adds each piece up by itself.
BUFFER = 8192
# NumPy adds up this many floats or more in pairs, and fewer in order.
_PAIRWISE = 8


def _counted(values: Any) -> Any:
    """Truths are added up as whole numbers."""
    array = np.asarray(values)
    return converted(array, int) if type_of(array) is np.bool_ else array


@listed(np.sum)
def _sum_of_floats(values: Floats, /) -> Any:
    return _total(values, np.float64(0))


@listed(np.sum, np.ndarray.sum)
def _sum(values: Flat, /) -> Any:
    return _sum_of(_counted(values))


def _sum_of(array: Any) -> Any:
    return _total(array, type_of(array)(0))


def _total(values: Any, total: Any) -> Any:
    if len(values) >= _PAIRWISE or not isinstance(total, float):
        return total + packed_sum(values) if suits_packed_sum(values) else reduced(np.add, total, values)
    for place in range(len(values)):
        total += entry(values, place)
    return total


@listed(np.prod, np.ndarray.prod)
def _product(values: Flat, /) -> Any:
    return reduced(np.multiply, 1, _counted(values))


@listed(np.mean)
def _mean_of_floats(values: Floats, /) -> Any:
    return np.sum(values) / len(values)


@listed(np.mean, np.ndarray.mean)
def _mean(values: Flat, /) -> Any:
    return _mean_of(np.asarray(values))


def _mean_of(array: Any) -> Any:
    if type_of(array) is not np.float64 and len(array) > BUFFER:
        return ask(np.mean, array)
    return _sum_of(np.asarray(array, float)) / len(array)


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
    top, is_clear = array[0], len(array) <= SHORT
    if is_clear:
        for value in array:
            is_clear &= bool(value == value)
            top = value if (value > top if ufunc is np.maximum else value < top) else top
    # Which of two zeros NumPy takes depends on the processor.
    if is_clear and not (isinstance(top, float) and top == 0 and has_both_zeros(array)):
        return top
    return reduced(ufunc, array[0], array[1:])


def has_both_zeros(array: Any) -> Any:
    signs = 0
    for value in array:
        signs |= 0 if value != 0 else 1 if math.copysign(1, value) < 0 else 2
    return signs == 3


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


@listed(np.dot, np.ndarray.dot, operator.matmul)
def _dot(function: Any, a: Vector, b: Vector, /) -> Any:
    if type_of(a) is type_of(b) is np.float64 and len(a) == len(b) > 1 and is_packed(a) and is_packed(b):
        return packed_dot(a, b)
    return ask(function, a, b)
