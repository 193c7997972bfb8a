"""NumPy in a rule, with NumPy's own bits. A difference in the last one grows in a rule that feeds on it, as EXP3 does."""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from ..loops import EXACT, call_loop
from .frame import DOUBLE
from .rows import INNER, WORD, Row

_NUMBERS = (types.boolean, types.int64, types.float64)
_FLAT = types.Array(types.float64, 1, "C")
# Their results are exact, or are no floats.
_LEFT_TO_NUMBA = {
    *EXACT,
    "sign",
    "fabs",
    "reciprocal",
    "floor_divide",
    "remainder",
    "fmod",
    "fmax",
    "fmin",
    "positive",
}


def as_array(value: Any) -> Any:
    """What NumPy makes of an argument. numba's versions of its functions seldom take a list."""


@overload(as_array, **INNER)
def _as_array(value: Any) -> Any:
    if isinstance(value, Row | types.RangeType) or (
        isinstance(value, types.List) and value.dtype in _NUMBERS
    ):
        dtype = getattr(value, "dtype", types.int64)

        def convert(value: Any) -> Any:
            array = np.empty(len(value), dtype)
            for place, entry in enumerate(value):
                array[place] = entry
            return array

        return convert
    return None if isinstance(value, types.Optional) else lambda value: value


def has_own_bits(function: object) -> bool:
    if not isinstance(function, np.ufunc) or function.__name__ in _LEFT_TO_NUMBA or function.signature:
        return False
    return function.nin <= 2 and f"{'d' * function.nin}->d" in function.types


def _is_number(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean)


def _looping(ufunc: Any) -> Any:
    """Applies it to numbers, or to flat arrays of one length and numbers, and writes to `out` if that is an array."""

    def typing(_: object, given: Any, out: Any) -> Any:
        def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
            places, strides, count = [], [], WORD(1)
            for kind, value in zip(
                (*given, out), (*cgutils.unpack_tuple(builder, values[0]), values[1]), strict=True
            ):
                if _is_number(kind):
                    # With room around it: NumPy takes arrays that touch for overlapping ones.
                    places.append(builder.gep(cgutils.alloca_once(builder, DOUBLE, size=3), [WORD(1)]))
                    builder.store(context.cast(builder, value, kind, types.float64), places[-1])
                else:
                    array = context.make_array(kind)(context, builder, value)
                    places.append(array.data)
                    count = array.nitems
                strides.append(WORD(0 if _is_number(kind) else 8))
            call_loop(builder, ufunc, places, count, [*strides[:-1], WORD(8)])
            return builder.load(places[-1]) if _is_number(out) else DOUBLE(0)

        return types.float64(given, out), generate

    return intrinsic(typing)


def _floats(value: Any) -> Any: ...


@overload(_floats, **INNER)
def _as_floats(value: Any) -> Any:
    if _is_number(value) or (value.dtype == types.float64 and value.layout == "C"):
        return lambda value: value
    return lambda value: np.ascontiguousarray(value.astype(np.float64))


@functools.cache
def through_numpy(ufunc: Any) -> Any:
    """A function for compiled code that stands for the ufunc."""
    run = _looping(ufunc)

    def stand_in(*given: Any) -> Any: ...

    def of_one(a: Any) -> Any:
        out = np.empty(a.shape)
        run((_floats(a),), out)
        return out

    def of_two(a: Any, b: Any) -> Any:
        out = (a + b) * 1.0
        run((_floats(a), _floats(b)), out)
        return out

    def of_two_arrays(a: Any, b: Any) -> Any:
        wide, tall = np.broadcast_arrays(a, b)
        out = np.empty(wide.shape)
        run((_floats(wide.copy()), _floats(tall.copy())), out)
        return out

    @overload(stand_in, **INNER)
    def choose(*given: Any) -> Any:
        if len(given) != ufunc.nin or not all(
            _is_number(kind) or isinstance(kind, types.Array) for kind in given
        ):
            return None
        arrays = sum(not _is_number(kind) for kind in given)
        if ufunc is np.power and all(getattr(kind, "dtype", kind) != types.float64 for kind in given):
            return lambda a, b: np.power(a, b)
        if ufunc.nin == 1:
            return of_one if arrays else lambda a: run((a,), 0.0)
        return [lambda a, b: run((a, b), 0.0), of_two, of_two_arrays][arrays]

    return stand_in


_POWER = through_numpy(np.power)


def array_power(base: Any, exponent: Any) -> Any:
    """`**` where either is an array."""
    return _POWER(base, exponent)


def array_to_number(base: Any, exponent: Any) -> Any:
    if exponent == 0.5:
        return np.sqrt(base)
    if exponent == 2:
        return base * 1.0 * base
    return 1.0 / base if exponent == -1 else _POWER(base, exponent)


@intrinsic
def _add_up(_: object, flat: Any) -> Any:
    def generate(context: Any, builder: Any, call: Any, given: Any) -> Any:
        array, total = (
            context.make_array(_FLAT)(context, builder, given[0]),
            cgutils.alloca_once_value(builder, DOUBLE(0)),
        )
        call_loop(builder, np.add, [total, array.data, total], array.nitems, [WORD(0), WORD(8), WORD(0)])
        return builder.load(total)

    return types.float64(_FLAT), generate


def total(values: Any) -> Any:
    """`np.sum`, which adds in pairs."""


def mean(values: Any) -> Any: ...


@overload(total, **INNER)
def _total(values: Any) -> Any:
    if isinstance(values, types.Array) and values.dtype == types.float64:
        return lambda values: _add_up(np.ascontiguousarray(values).ravel())
    return lambda values: values.sum()


@overload(mean, **INNER)
def _mean(values: Any) -> Any:
    return (
        (lambda values: total(values) / values.size)
        if isinstance(values, types.Array)
        else lambda values: values.mean()
    )
