"""The element-wise functions whose results IEEE 754 fixes, as instructions.

A call of NumPy's loop costs as much as some twenty entries do, and most arrays in a rule have one entry for each arm.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from ...loops import Loop
from ..listing import CLIP
from ..writer import BIT, DOUBLE, WORD, Writer
from .powers import instruction

SHORT = 24  # Entries.
NEVER = BIT(0)

_SIGNS = {np.less: "<", np.less_equal: "<=", np.greater: ">", np.greater_equal: ">=", np.equal: "=="}
_SIGNS |= {np.not_equal: "!="}
_ON_FLOATS = {
    np.add: "fadd",
    np.subtract: "fsub",
    np.multiply: "fmul",
    np.divide: "fdiv",
    np.negative: "fneg",
}
_INTRINSICS = {np.sqrt: "sqrt", np.absolute: "fabs", np.floor: "floor", np.ceil: "ceil", np.rint: "rint"}
_ON_WHOLES = {np.add: "add", np.subtract: "sub", np.multiply: "mul", np.negative: "neg"}
_ON_TRUTHS = {np.bitwise_and: "and_", np.logical_and: "and_", np.bitwise_or: "or_", np.logical_or: "or_"}
_BY_KIND: dict[str, dict[Any, str]] = {"f": _ON_FLOATS, "i": _ON_WHOLES, "b": _ON_TRUTHS}
_EXTREMES = {np.maximum: ">", np.minimum: "<", CLIP: "><"}


class Entry(NamedTuple):
    word: Any
    # Whether NumPy must be asked after all. Which of two zeros it takes depends on the processor.
    is_open: Any = NEVER


def _extreme(w: Writer, signs: str, is_real: bool, first: Any, *others: Any) -> Entry:
    b, is_open = w.b, NEVER
    for sign, other in zip(signs, others, strict=True):
        if not is_real:
            first = b.select(b.icmp_signed(sign, first, other), first, other)
            continue
        differ = b.icmp_unsigned("!=", b.bitcast(first, WORD), b.bitcast(other, WORD))
        is_open = b.or_(is_open, b.and_(b.fcmp_unordered("==", first, other), differ))
        first = b.select(b.fcmp_ordered(sign, first, other), first, other)
    return Entry(first, is_open)


def operation(w: Writer, ufunc: Any, found: Loop) -> Callable[..., Entry] | None:
    """What writes one entry, given those of the operands in the loop's types."""
    b, [kind, *others] = w.b, {dtype.kind for dtype in found.dtypes[:-1]}
    if others:
        return None
    if ufunc in _SIGNS:
        on_floats = b.fcmp_unordered if ufunc is np.not_equal else b.fcmp_ordered
        test = on_floats if kind == "f" else b.icmp_signed
        return lambda x, y: Entry(b.zext(test(_SIGNS[ufunc], x, y), WORD))
    if ufunc in _EXTREMES:
        return lambda *words: _extreme(w, _EXTREMES[ufunc], kind == "f", *words)
    if name := _BY_KIND[kind].get(ufunc):
        return lambda *words: Entry(getattr(b, name)(*words))
    if ufunc is np.square and kind != "b":
        return lambda x: Entry((b.fmul if kind == "f" else b.mul)(x, x))
    if ufunc in _INTRINSICS and kind == "f":
        return lambda x: Entry(instruction(w, _INTRINSICS[ufunc], x))
    if ufunc is np.reciprocal and kind == "f":
        return lambda x: Entry(b.fdiv(DOUBLE(1), x))
    return None


def for_each(w: Writer, count: Any, write: Callable[[Any], Any]) -> Any:
    """A loop of at least one turn, which LLVM leaves as it is. It gives whether `write` ever gave a true bit."""
    b, before, body, after = w.b, w.b.block, w.block(), w.block()
    b.branch(body)
    b.position_at_end(body)
    place, was_true = b.phi(WORD), b.phi(BIT)
    is_true, later = b.or_(was_true, write(place)), b.add(place, WORD(1))
    for phi, first, again in ((place, WORD(0), later), (was_true, BIT(0), is_true)):
        phi.add_incoming(first, before)
        phi.add_incoming(again, b.block)
    turn = b.cbranch(b.icmp_unsigned("<", later, count), body, after)
    if isinstance(turn, ir.Instruction):
        turn.set_metadata("llvm.loop", _left_alone(b.module))
    b.position_at_end(after)
    return is_true


def _left_alone(module: Any) -> Any:
    """Unrolling or vectors would only slow the compiler down. LLVM wants these in a node that holds itself."""
    options = [["llvm.loop.unroll.disable"], ["llvm.loop.vectorize.enable", BIT(0)]]
    options = list(map(module.add_metadata, options))
    node = ir.MDValue(module, [], name=str(len(module.metadata)))
    node.operands = (node, *options)
    return node
