"""Sorting flat arrays, and their medians and quantiles. Python is asked for any other form."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..kinds import known
from ..listing import ATuple, Flat, Num, Real, Whole, entry_kind, is_flat, listed
from ..primitives.arrays import sort_floats, type_of
from ..primitives.asking import ask
from ..primitives.lists import entry
from ..primitives.objects import Constant
from .arrays import converted
from .lists import order
from .statistics import has_both_zeros

# Above this length, it costs less to ask NumPy than to check that an array is in order.
_CHECKED = 2000

Method: TypeAlias = Annotated[Any, lambda x: x in map(known, ("linear", "lower", "higher", "inverted_cdf"))]


def _has_nan(array: Any) -> Any:
    return any(value != value for value in array)


def _has_one_order(array: Any) -> Any:
    """Whether every way of sorting gives the same bits. 0.0 and −0.0 are equal, so either may come first."""
    return not _has_nan(array) and not has_both_zeros(array)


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


@listed(np.lexsort, when=lambda keys: bool(keys.items) and all(map(is_flat, entry_kind(keys))))
def _sort_by_keys(keys: ATuple, /) -> Any:
    places = np.arange(len(keys[0]))
    for key in keys:
        if len(key) != len(places):
            raise ValueError
        places = places[np.argsort(np.asarray(key)[places], kind="stable")]
    return places


@listed(np.sort)
def _sort(values: Flat, /) -> Any:
    array = np.asarray(values)
    if type_of(array) is not np.float64:
        return array[converted(order(array), int)]
    return sort_floats(converted(array, float), len(array)) if _has_one_order(array) else ask(np.sort, array)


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


def _ranked(floats: Any, place: Any) -> Any:
    """The entries that sorting would put at this place and at the next, if there is one. It reorders the array."""
    sort_floats(floats, place)
    return entry(floats, place), np.min(floats[place + 1 :]) if place + 1 < len(floats) else entry(
        floats, place
    )


@listed(np.median)
def _median(values: Flat, /) -> Any:
    floats = converted(values, float)
    if not len(floats) or _has_nan(floats):
        return ask(np.median, floats)
    low, high = _ranked(floats, (len(floats) - 1) // 2)
    # NumPy's sum starts from 0, which takes away the sign of a zero.
    return 0 + low if len(floats) % 2 else (0 + low + high) / 2


def _interpolated(floats: Any, place: Any) -> Any:
    """On the line between two entries, which NumPy draws from the nearer one."""
    low, high = _ranked(floats, int(place))
    # At the last entry NumPy measures from the index −1. That can change only the sign of a zero.
    part = place - (int(place) if place < len(floats) - 1 else -1)
    return high - (high - low) * (1 - part) if part >= 0.5 else low + (high - low) * part


def _quantile_of(array: Any, share: Any, method: Any) -> Any:
    if type_of(array) is not np.float64 or not len(array) or not 0 <= share <= 1 or not _has_one_order(array):
        return ask(np.quantile, array, share, method=method)
    floats, place = converted(array, float), (len(array) - 1) * share
    if method == "inverted_cdf":
        place = max(len(array) * share - 1, 0)
    elif method == "linear" and isinstance(share, float):
        return _interpolated(floats, place)
    return _ranked(floats, math.floor(place) if method == "lower" else math.ceil(place))[0]


@listed(np.quantile)
def _quantile(values: Flat, /, q: Real | Whole, *, method: Method = "linear") -> Any:
    return _quantile_of(np.asarray(values), q, method)


@listed(np.percentile)
def _percentile(values: Flat, /, q: Num, *, method: Method = "linear") -> Any:
    return _quantile_of(np.asarray(values), q / 100, method)
