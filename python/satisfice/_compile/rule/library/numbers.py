"""The functions of single numbers that are made of others."""

import math
import operator
from typing import Any

import numpy as np

from ..listing import ATuple, Index, Num, listed
from ..primitives.numbers import remainder


@listed("whole power")
def _whole_power(base: Num, exponent: Num) -> Any:
    result = 1
    while True:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if not exponent:
            return result
        base *= base


@listed("divide floats")
def _divide_floats(a: Num, b: Num) -> Any:
    """`a // b` and `a % b`, as Python and NumPy round them. The operands are NumPy's floats, so nothing raises."""
    rest = remainder(a, b)
    if b == 0:
        return a / b, rest
    quotient = (a - rest) / b
    if rest == 0:
        rest = math.copysign(0, b)
    elif (b < 0) != (rest < 0):
        rest, quotient = rest + b, quotient - 1
    if quotient == 0:
        return math.copysign(0, a / b), rest
    whole = np.floor(quotient)
    return whole + 1 if quotient - whole > 0.5 else whole, rest


@listed(divmod)
def _divmod(a: Num, b: Num, /) -> Any:
    return a // b, a % b


@listed(pow)
def _pow(base: Any, exp: Any) -> Any:
    return base**exp


@listed(operator.index)
def _index(value: Index, /) -> Any:
    return int(value)


@listed(math.log)
def _log_to_base(value: Num, base: Num, /) -> Any:
    return math.log(value) / math.log(base)


@listed(math.fabs)
def _fabs(value: Num, /) -> Any:
    return abs(float(value))


@listed(math.isnan)
def _isnan(value: Num, /) -> Any:
    return float(value) != float(value)


@listed(math.isinf)
def _isinf(value: Num, /) -> Any:
    return abs(float(value)) == math.inf


@listed(math.isfinite)
def _isfinite(value: Num, /) -> Any:
    return abs(float(value)) < math.inf


@listed(np.generic.item, np.float64.item, np.int64.item, np.bool_.item)
def _item(value: Num, /) -> Any:
    return (
        float(value)
        if isinstance(value, float)
        else bool(value)
        if isinstance(value, np.bool_)
        else int(value)
    )


@listed("member")
def _member(members: ATuple, value: Any) -> Any:
    """The member of an enum that has this value."""
    for other, member in members:
        if other == value:
            return member
    raise ValueError
