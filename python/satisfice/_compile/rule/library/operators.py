"""Operators that NumPy serves, and those that work in place."""

import functools
import operator
from typing import Any

import numpy as np

from ..listing import FORMS, AList, AnArray, Index, Iterable, Num, is_array, listed
from ..primitives.arrays import changing, type_of
from ..primitives.asking import ask
from ..primitives.ufuncs import Operand, involves_numpy, shortcut
from .arrays import assign

_UFUNCS: dict[Any, Any] = {operator.add: np.add, operator.sub: np.subtract, operator.mul: np.multiply}
_UFUNCS |= {operator.truediv: np.divide, operator.floordiv: np.floor_divide, operator.mod: np.remainder}
_UFUNCS |= {operator.and_: np.bitwise_and, operator.or_: np.bitwise_or, operator.xor: np.bitwise_xor}
_UFUNCS |= {operator.lshift: np.left_shift, operator.rshift: np.right_shift, operator.pow: np.power}
_IN_PLACE = {getattr(operator, f"i{plain.__name__.rstrip('_')}"): plain for plain in _UFUNCS}
_UFUNCS |= {
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.eq: np.equal,
    operator.ne: np.not_equal,
}
_UFUNCS |= {operator.gt: np.greater, operator.ge: np.greater_equal}
_SEVERAL = (np.ndarray, list, tuple, range)
_UNARY: dict[Any, Any] = {operator.neg: np.negative, operator.pos: np.positive, operator.invert: np.invert}
_UNARY |= {abs: np.absolute, operator.abs: np.absolute}


def _try_first(entry: Any, count: int) -> None:
    """Moves the forms that were listed last to the front, since the first form that fits is taken."""
    FORMS[entry] = [*FORMS[entry][-count:], *FORMS[entry][:-count]]


def _by_ufunc(plain: Any, ufunc: Any) -> None:
    when = functools.partial(involves_numpy, plain)

    @listed(plain, when=when)
    def _usual(a: Operand, b: Operand, /) -> Any:
        return ufunc(a, b)

    @listed(plain, when=when)
    def _unusual(a: Any, b: Any, /) -> Any:
        return ask(plain, a, b)

    # These come before the forms for lists and tuples, as NumPy's operators come before Python's.
    _try_first(plain, 2)


def _of_one(plain: Any, ufunc: Any) -> None:
    @listed(plain)
    def _usual(array: AnArray, /) -> Any:
        return ufunc(array)


def _in_place(changed: Any, plain: Any) -> None:
    @listed(changed)
    def _of_array(array: AnArray, other: Any, /) -> Any:
        # NumPy has other code, with other last bits, for a power of one entry in place.
        if plain is operator.pow and isinstance(other, _SEVERAL) and array.size == 1:
            ask(changed, changing(array), other)
        else:
            _take_over(changing(array), plain(array, other))
        return array

    @listed(changed, when=lambda a, b: not involves_numpy(plain, a, b))
    def _of_list(items: AList, other: Iterable | Index, /) -> Any:
        if plain is operator.add:
            items.extend(other)
        else:
            items[:] = plain(items, other)
        return items

    @listed(changed)
    def _of_others(a: Any, b: Any, /) -> Any:
        return plain(a, b)


def _take_over(array: Any, result: Any) -> Any:
    """The result was worked out apart, which is what NumPy does where the operands overlap."""
    if (
        type_of(result) is not type_of(array)
        or (result.shape if isinstance(result, np.ndarray) else ()) != array.shape
    ):
        raise ValueError
    assign(array, result)


for _pair in _UFUNCS.items():
    _by_ufunc(*_pair)
for _pair in _UNARY.items():
    _of_one(*_pair)
for _pair in _IN_PLACE.items():
    _in_place(*_pair)


def _raised(base: Any, exponent: Any, values: Any) -> Any:
    """NumPy takes a quicker function for some of these values of the exponent."""
    if not values:
        return np.power(base, exponent)
    taken = shortcut(base, exponent, values[0])
    if taken is np.power or exponent != values[0]:
        return _raised(base, exponent, values[1:])
    return (
        taken(base)
        if taken is np.square or taken is np.sqrt or taken is np.reciprocal
        else ask(pow, base, exponent)
    )


@listed(operator.pow)
def _power(base: AnArray, exponent: Num, /) -> Any:
    return _raised(base, exponent, (2, 0.5, -1, 1, 0))


@listed(operator.pow, when=lambda base, exponent: is_array(base) and is_array(exponent, 0))
def _power_by_python(base: Any, exponent: Any, /) -> Any:
    return ask(operator.pow, base, exponent)


# The general form would call np.power, and miss NumPy's shortcuts.
_try_first(operator.pow, 2)


@listed(operator.contains)
def _contains(array: AnArray, value: Any, /) -> Any:
    return bool(np.any(array == value))
