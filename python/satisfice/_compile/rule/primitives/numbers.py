"""Arithmetic on single numbers. Python itself says which type a result has."""

import functools
import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir

from ...refusal import Refusal
from ..kinds import FLOATS, NUMBERS, TRUTHS
from ..listing import Num, listed
from ..writer import BIT, DOUBLE, WORD, Value, Writer, constant, number
from .powers import below, c_function, fail_unless_finite, instruction, power

COMPARISONS: dict[Any, str] = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}
COMPARISONS |= {operator.eq: "==", operator.ne: "!="}
_CHECKED = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}
_ON_FLOATS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}
ARITHMETIC: list[Any] = [*_ON_FLOATS, *_BITWISE, operator.floordiv, operator.mod, operator.pow]
ARITHMETIC += [operator.lshift, operator.rshift]
_ROUNDINGS = {round: "rint", math.floor: "floor", math.ceil: "ceil", math.trunc: "trunc"}
# Python's `math` calls the C library's functions of these names.
_OF_ONE = ["log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "cbrt", "erf", "erfc"]
_OF_ONE += ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]

TOO_LARGE = "a whole number passes 64 bits"


@functools.cache
def _type_of(function: Any, *types: type) -> type | None:
    try:
        return type(function(*(kind(1) for kind in types)))
    except TypeError:
        return None


def result_type(w: Writer, function: Any, *given: Value) -> type:
    if (kind := _type_of(function, *(value.shape.type for value in given))) is None:
        w.fail()
    if kind not in NUMBERS:
        raise Refusal(
            f"{w.called} gives {kind.__name__} here, but compiled code has only float64, int64 and bool"
        )
    return kind


def _folded(w: Writer, function: Any, *given: Value) -> Value | None:
    """The result, if all are constants."""
    values = [value.constant for value in given]
    if any(x is None for x in values) or (
        function in (operator.pow, operator.lshift) and abs(values[1]) > 64
    ):
        return None
    try:
        result = constant(function(*values))
    except (ArithmeticError, ValueError):
        w.fail()
    return result if result.words else None


def real(w: Writer, value: Value) -> Any:
    return value.words[0] if value.shape.type in FLOATS else w.b.sitofp(value.words[0], DOUBLE)


def cast(w: Writer, value: Value, kind: type) -> Value:
    b, [word], is_real = w.b, value.words, value.shape.type in FLOATS
    if kind is value.shape.type:
        return value
    if value.constant is not None and (kind in TRUTHS or not is_real):
        return constant(kind(value.constant))
    if kind in FLOATS:
        return number(kind, real(w, value))
    if kind in TRUTHS:
        return w.truth(b.fcmp_unordered("!=", word, DOUBLE(0)) if is_real else w.is_set(word), kind)
    if is_real:
        w.fail_if(b.not_(below(w, word, DOUBLE(2.0**63))), f"a float has no whole value, or {TOO_LARGE}")
    return number(kind, b.fptosi(word, WORD) if is_real else word, value.shape.is_length)


@listed(*NUMBERS)
def _convert(w: Writer, function: type, value: Num, /) -> Value:
    return cast(w, value, function)


def _is_inexact(w: Writer, whole: Any) -> Any:
    return w.b.icmp_unsigned(">", w.b.add(whole, WORD(2**53)), WORD(2**54))


def _in_python(*given: Value) -> bool:
    return all(value.shape.type in (bool, int, float) for value in given)


@listed(*COMPARISONS)
def _compare(w: Writer, function: Any, a: Num, b: Num, /) -> Value:
    kind, sign = result_type(w, function, a, b), COMPARISONS[function]
    reals = [x.shape.type in FLOATS for x in (a, b)]
    if folded := _folded(w, function, a, b):
        return folded
    if not any(reals):
        return w.truth(w.b.icmp_signed(sign, *a.words, *b.words), kind)
    x, y = real(w, a), real(w, b)
    test = w.b.fcmp_unordered if sign == "!=" else w.b.fcmp_ordered
    if all(reals) or not _in_python(a, b):
        return w.truth(test(sign, x, y), kind)

    def exactly() -> Value:
        """Compares them as whole numbers. The float may be 2**63, which does not fit and is the larger."""
        [whole], other = (b if reals[0] else a).words, x if reals[0] else y
        is_beyond = w.b.fcmp_ordered(">=", other, DOUBLE(2.0**63))
        pair = [
            w.b.select(is_beyond, WORD(0), whole),
            w.b.select(is_beyond, WORD(1), w.b.fptosi(other, WORD)),
        ]
        return w.truth(w.b.icmp_signed(sign, *pair[:: -1 if reals[0] else 1]))

    # Python compares them exactly. Rounding keeps their order, unless it makes them equal.
    is_open = w.b.and_(_is_inexact(w, (b if reals[0] else a).words[0]), w.b.fcmp_ordered("==", x, y))
    return w.either(is_open, exactly, lambda: w.truth(test(sign, x, y)))


@listed(*ARITHMETIC)
def _arithmetic(w: Writer, function: Any, a: Num, b: Num, /) -> Value:
    kind = result_type(w, function, a, b)
    if folded := _folded(w, function, a, b):
        return folded
    if function is operator.pow:
        return _power(w, kind, a, b)
    if kind not in FLOATS:
        return cast(w, number(np.int64, _on_wholes(w, function, *a.words, *b.words)), kind)
    x, y = real(w, a), real(w, b)
    if kind is float and function not in _CHECKED:
        if b.shape.type is float:
            # A test that lets NaN through too takes one branch, where the exact one takes two.
            with w.seldom(w.b.fcmp_unordered("==", y, DOUBLE(0))):
                w.fail_if(w.b.not_(w.is_set(w.b.shl(w.b.bitcast(y, WORD), WORD(1)))))
        else:
            w.fail_if(w.b.not_(w.is_set(*b.words)))
        if float not in (a.shape.type, b.shape.type):
            # Python rounds only the quotient.
            exact = functools.partial(w.external, "satisfice_divide", DOUBLE, traits=["readnone", "cold"])
            return w.either(
                w.b.or_(_is_inexact(w, *a.words), _is_inexact(w, *b.words)),
                lambda: number(float, exact(*a.words, *b.words)),
                lambda: number(float, w.b.fdiv(x, y)),
            )
    if function in _ON_FLOATS:
        return number(kind, getattr(w.b, _ON_FLOATS[function])(x, y))
    pair = w.call("divide floats", number(np.float64, x), number(np.float64, y))
    return w.call(kind, pair.items[function is operator.mod])


def _on_wholes(w: Writer, function: Any, x: Any, y: Any) -> Any:
    b = w.b
    if function in _CHECKED:
        pair = w.external(
            f"llvm.{_CHECKED[function]}.with.overflow.i64", ir.LiteralStructType([WORD, BIT]), x, y
        )
        w.fail_if(b.extract_value(pair, 1), TOO_LARGE)
        return b.extract_value(pair, 0)
    if function in _BITWISE:
        return getattr(b, _BITWISE[function])(x, y)
    if function in (operator.lshift, operator.rshift):
        w.fail_if(b.icmp_signed("<", y, WORD(0)), "a shift is negative")
        is_far = b.icmp_signed(">", y, WORD(63))
        places = b.select(is_far, WORD(63), y)
        if function is operator.rshift:
            return b.ashr(x, places)
        is_cut = b.icmp_signed("!=", b.ashr(shifted := b.shl(x, places), places), x)
        w.fail_if(b.or_(is_cut, b.and_(is_far, w.is_set(x))), TOO_LARGE)
        return shifted
    w.fail_if(b.not_(w.is_set(y)), "a whole number of NumPy's is divided by zero")
    w.fail_if(b.and_(b.icmp_signed("==", x, WORD(-(2**63))), b.icmp_signed("==", y, WORD(-1))), TOO_LARGE)
    # Python rounds down, where the machine rounds towards zero.
    rest = b.srem(x, y)
    is_off = b.and_(w.is_set(rest), b.icmp_signed("<", b.xor(rest, y), WORD(0)))
    if function is operator.mod:
        return b.add(rest, b.select(is_off, y, WORD(0)))
    return b.sub(b.sdiv(x, y), b.zext(is_off, WORD))


def _power(w: Writer, kind: type, a: Value, b: Value) -> Value:
    def on_floats() -> Value:
        whole = None if a.shape.type in FLOATS else a.words[0]
        result = power(w, real(w, a), real(w, b), whole, raises=_in_python(a, b))
        return number(float if _in_python(a, b) else np.float64, result)

    def on_wholes() -> Value:
        return cast(w, w.call("whole power", cast(w, a, int), cast(w, b, int)), kind)

    if kind is np.float64 and np.float64 not in (a.shape.type, b.shape.type):
        # NumPy hands a mixture to its function for arrays, whose last bits differ.
        return w.call(np.power, a, b)
    if kind in FLOATS:
        return on_floats()
    on_negative = on_floats if kind is int else w.fail
    if b.constant is not None or b.shape.is_length:
        return on_negative() if (b.constant or 0) < 0 else on_wholes()
    return w.either(w.b.icmp_signed("<", b.words[0], WORD(0)), on_negative, on_wholes)


@listed(operator.neg, operator.pos, operator.invert, abs, operator.abs)
def _unary(w: Writer, function: Any, a: Num, /) -> Value:
    kind, [x] = result_type(w, function, a), a.words
    if folded := _folded(w, function, a):
        return folded
    if function is operator.pos:
        return number(kind, x)
    if function is operator.invert:
        return number(kind, w.b.xor(x, WORD(1 if kind in TRUTHS else -1)))
    if kind in FLOATS:
        return number(kind, w.b.fneg(x) if function is operator.neg else instruction(w, "fabs", x))
    negated = _on_wholes(w, operator.sub, WORD(0), x)
    is_negated = BIT(1) if function is operator.neg else w.b.icmp_signed("<", x, WORD(0))
    return number(kind, w.b.select(is_negated, negated, x))


@listed(*_ROUNDINGS)
def _round(w: Writer, function: Any, a: Num, /) -> Value:
    kind = result_type(w, function, a)
    # `math` takes a whole number of NumPy's for a float.
    if a.shape.type in FLOATS or (a.shape.type is np.int64 and function is not round):
        a = number(float, instruction(w, _ROUNDINGS[function], real(w, a)))
    return cast(w, a, kind)


@listed(math.sqrt, *(getattr(math, name) for name in _OF_ONE))
def _math(w: Writer, function: Any, a: Num, /) -> Value:
    x = real(w, a)
    if function is math.sqrt:
        w.fail_if(w.b.fcmp_ordered("<", x, DOUBLE(0)))
        return number(float, instruction(w, "sqrt", x))
    fail_unless_finite(w, result := c_function(w, function.__name__, x), [x])
    return number(float, result)


@listed(math.pow, math.atan2, math.fmod)
def _math_of_two(w: Writer, function: Any, a: Num, b: Num, /) -> Value:
    given = [real(w, a), real(w, b)]
    fail_unless_finite(w, result := c_function(w, function.__name__, *given), given)
    return number(float, result)


@listed(math.copysign)
def _copysign(w: Writer, a: Num, b: Num, /) -> Value:
    return number(float, instruction(w, "copysign", real(w, a), real(w, b)))


@listed()
def remainder(w: Writer, a: Num, b: Num) -> Value:
    """C's `fmod`, which has the sign of `a` and never raises."""
    return number(np.float64, c_function(w, "fmod", real(w, a), real(w, b)))
