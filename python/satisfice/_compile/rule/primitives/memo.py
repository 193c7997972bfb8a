"""Recent results of slow functions of numbers. A rule mostly asks for the same ones as in its last choice."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from ..writer import NOTHING, WORD, Writer

# Each thread has a table in `rust/bindings/src/compiled/callbacks.rs`. A row holds a function's number, its
# arguments and its result.
_ROW_BITS, _ARGUMENTS = 8, 2
_MIXER = WORD(0x9E3779B97F4A7C15)
# The table changes no result, so LLVM may move these calls out of loops, or drop them.
_PURE = ["nounwind", "readnone", "willreturn"]


def remembered(w: Writer, identity: int, result: Any, work: Callable[..., Any], *given: Any) -> Any:
    """Calls the function that `work` writes, with a writer of its own. It must depend on its arguments alone.

    No other function in the process has this `identity`, which is not 0.
    """
    if w.b is NOTHING:
        return NOTHING
    if (name := f"satisfice_pure_{identity}") not in (module := w.b.module).globals:
        function = ir.Function(module, ir.FunctionType(result, [WORD, *(x.type for x in given)]), name)
        function.linkage = "internal"
        set.update(function.attributes, [*_PURE, "noinline"])
        (inner := Writer()).b = ir.IRBuilder(function.append_basic_block())
        table, *arguments = function.args
        if len(arguments) > _ARGUMENTS:
            inner.b.ret(work(inner, *arguments))
        else:
            _look_up(inner, table, WORD(identity), arguments, work)
    table = w.external("satisfice_memo", WORD, traits=[*_PURE, "speculatable"])
    return w.b.call(module.globals[name], [table, *given])


def _look_up(w: Writer, table: Any, identity: Any, given: list[Any], work: Callable[..., Any]) -> None:
    b, mixed, differs = w.b, WORD(0), WORD(0)
    keys = [identity, *(b.bitcast(x, WORD) for x in given)]
    for key in keys:
        mixed = b.mul(b.xor(b.xor(mixed, b.lshr(mixed, WORD(32))), key), _MIXER)
    start = b.mul(b.lshr(mixed, WORD(64 - _ROW_BITS)), WORD(_ARGUMENTS + 2))
    places = [w.at(table, b.add(start, WORD(at))) for at in range(len(keys))]
    answer = w.at(table, b.add(start, WORD(_ARGUMENTS + 1)), b.function.ftype.return_type)
    for key, place in zip(keys, places, strict=True):
        differs = b.or_(differs, b.xor(key, b.load(place)))
    with b.if_then(w.is_set(differs)):
        b.store(result := work(w, *given), answer)
        for key, place in zip(keys, places, strict=True):
            b.store(key, place)
        b.ret(result)
    b.ret(b.load(answer))
