"""`**` on floats with Python's bits, and quicker than its pow."""

import contextlib
import functools
import math
from typing import Any

import numpy as np

from ..writer import DOUBLE, WORD, Unreached, Writer, number
from .memo import remembered

# For `stats.counts[arm] ** 0.5`, which nearly every rule has.
_ROOTS = np.array([count**0.5 for count in range(2**16)])


def instruction(w: Writer, name: str, *values: Any) -> Any:
    """Calls an intrinsic of LLVM's. It must be one whose result IEEE 754 fixes."""
    return w.external(f"llvm.{name}.f64", DOUBLE, *values)


def c_function(w: Writer, name: str, *values: Any) -> Any:
    """Calls the C library, as Python does. LLVM may not put anything in its place that rounds otherwise."""
    return w.external(name, DOUBLE, *values, traits=["nobuiltin", "readnone", "willreturn", "speculatable"])


def below(w: Writer, value: Any, limit: Any) -> Any:
    return w.b.fcmp_ordered("<", instruction(w, "fabs", value), limit)


def fail_unless_finite(w: Writer, result: Any, operands: list[Any], reason: str = "") -> None:
    """Python raises where C makes an infinity or NaN of finite numbers."""
    b, infinity = w.b, DOUBLE(math.inf)
    with w.seldom(b.not_(below(w, result, infinity))):
        is_nan = b.fcmp_unordered("uno", result, result)
        excuses = [
            b.select(is_nan, b.fcmp_unordered("uno", x, x), b.not_(below(w, x, infinity))) for x in operands
        ]
        w.fail_if(b.not_(functools.reduce(b.or_, excuses)), reason)


def power(w: Writer, base: Any, exponent: Any, whole: Any, raises: bool) -> Any:
    """C's pow is slow, and all but correctly rounded: so a square or a square root is the same, unless it lies near the
    middle between two floats.

    `whole` is the base as an integer, if it is one. Python's own power `raises` where it is not finite.
    """
    b, ends = w.b, []

    def give(value: Any, condition: Any) -> None:
        found, onward = w.block(), w.block()
        b.cbranch(condition, found, onward).set_weights([2000, 1])
        b.position_at_end(found)
        ends.append((found, [number(float, value())]))
        b.position_at_end(onward)

    def give_if_near(value: Any, miss: Any, scale: Any) -> None:
        unit = b.bitcast(b.and_(b.bitcast(value, WORD), WORD(0x7FF << 52)), DOUBLE)
        near = below(w, miss, b.fmul(b.fmul(unit, scale), DOUBLE(0.485 * 2.0**-52)))
        give(lambda: value, b.and_(near, b.fcmp_ordered(">", unit, DOUBLE(1e-100))))

    with b.if_then(b.fcmp_ordered("==", exponent, DOUBLE(0.5))):
        if whole is not None:
            is_tabled = b.icmp_unsigned("<", whole, WORD(_ROOTS.size))
            give(lambda: w.tagged(b.load(w.at(WORD(_ROOTS.ctypes.data), whole, DOUBLE)), "roots"), is_tabled)
        root = instruction(w, "sqrt", base)
        give_if_near(root, instruction(w, "fma", root, root, b.fneg(base)), b.fadd(root, root))
    with b.if_then(b.fcmp_ordered("==", exponent, DOUBLE(2))):
        square = b.fmul(base, base)
        give_if_near(square, instruction(w, "fma", base, base, b.fneg(square)), DOUBLE(1))
    with contextlib.suppress(Unreached):
        result = remembered(w, id(pow), DOUBLE, lambda w, *x: c_function(w, "pow", *x), base, exponent)
        if raises:
            fail_unless_finite(w, result, [base, exponent], "a power is complex")
        ends.append((b.block, [number(float, result)]))
    return w.merge(ends)[0].words[0]
