"""`**` with Python's bits, and quicker than its pow."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba.core import cgutils

from .frame import DOUBLE
from .rows import WORD

# For `stats.counts[arm] ** 0.5`, which nearly every rule has.
_ROOTS = np.array([count**0.5 for count in range(2**16)])


def _intrinsic(builder: Any, name: str, *values: Any) -> Any:
    return builder.call(
        builder.module.declare_intrinsic(
            f"llvm.{name}", [DOUBLE], llvm.FunctionType(DOUBLE, [DOUBLE] * len(values))
        ),
        values,
    )


def below(builder: Any, value: Any, limit: Any) -> Any:
    return builder.fcmp_ordered("<", _intrinsic(builder, "fabs", value), limit)


def _opaque(builder: Any, value: Any) -> Any:
    """LLVM would turn a pow with a known operand into something that rounds otherwise."""
    word = builder.asm(llvm.FunctionType(WORD, [WORD]), "", "=r,0", [builder.bitcast(value, WORD)], False)
    return builder.bitcast(word, DOUBLE)


def power(builder: Any, base: Any, exponent: Any, whole: Any, check: Callable[[Any], None]) -> Any:
    """The bits of C's pow, which Python calls. It is slow, and all but correctly rounded: so a square or a square
    root is the same, unless it lies near the middle between two floats.

    `whole` is the base as an integer, if it is one. `check` is given what pow itself returns.
    """
    result, done = cgutils.alloca_once(builder, DOUBLE), builder.append_basic_block("power")

    def take(value: Any, miss: Any, scale: Any) -> None:
        unit = builder.bitcast(builder.and_(builder.bitcast(value, WORD), WORD(0x7FF << 52)), DOUBLE)
        builder.store(value, result)
        near = below(builder, miss, builder.fmul(builder.fmul(unit, scale), DOUBLE(0.485 * 2.0**-52)))
        with cgutils.if_likely(builder, builder.and_(near, builder.fcmp_ordered(">", unit, DOUBLE(1e-100)))):
            builder.branch(done)

    with builder.if_then(builder.fcmp_ordered("==", exponent, DOUBLE(0.5))):
        if whole is not None:
            with cgutils.if_likely(builder, builder.icmp_unsigned("<", whole, WORD(_ROOTS.size))):
                roots = builder.inttoptr(WORD(_ROOTS.ctypes.data), DOUBLE.as_pointer())
                builder.store(builder.load(builder.gep(roots, [whole])), result)
                builder.branch(done)
        root = _intrinsic(builder, "sqrt", base)
        take(root, _intrinsic(builder, "fma", root, root, builder.fneg(base)), builder.fadd(root, root))
    with builder.if_then(builder.fcmp_ordered("==", exponent, DOUBLE(2))):
        square = builder.fmul(base, base)
        take(square, _intrinsic(builder, "fma", base, base, builder.fneg(square)), DOUBLE(1))
    builder.store(_intrinsic(builder, "pow", _opaque(builder, base), _opaque(builder, exponent)), result)
    check(builder.load(result))
    builder.branch(done)
    builder.position_at_end(done)
    return builder.load(result)
