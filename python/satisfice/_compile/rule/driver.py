"""The C function that the core calls for a rule's choice."""

import functools
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload_attribute, overload_method

from ..._policies.own.lines import Line
from ..._policies.rule import PerArm, Rule
from ..refusal import Refusal
from .fields import Field, Self, self_type
from .frame import DOUBLE, RNG, STATS, Frame
from .kinds import Kind
from .lowering import Widen
from .parts import Parts
from .pipeline import OPTIONS, jit
from .rows import WORD
from .state import Layout, lay_out

_FAILED = WORD(-1)


def _compile_choose(rule: Rule, layout: Layout) -> tuple[Self, Any]:
    parts, kind = Parts(rule, jit), self_type(layout)
    register = {"strict": False, "jit_options": OPTIONS}
    for name, function in parts.methods.items():
        overload_method(type(kind), name, **register)(_typing(function))
    for name, function in parts.properties.items():
        overload_attribute(type(kind), name, **register)(_typing(function))
    for name, value in parts.callables.items():
        overload_attribute(type(kind), name, strict=False)(_typing(_giving(value)))
    choose = jit(parts.methods["choose"], forceinline=True)
    choose.compile((kind, STATS, RNG))
    [compiled] = choose.overloads.values()
    result = compiled.signature.return_type
    if not isinstance(getattr(result, "type", result), types.Integer):
        code = choose.py_func.__code__
        raise Refusal(
            f"choose can return a {types.unliteral(result)}, but an arm is an int",
            Line(code.co_filename, code.co_firstlineno),
        )
    return kind, compiled


def _typing(function: Any) -> Any:
    def typing(*_: object, **__: object) -> Any:
        return function

    # numba matches the arguments of a call against this.
    return functools.wraps(function)(typing)


def _giving(value: object) -> Any:
    return lambda _: value


class _Driver:
    """Writes `Chooser::choose` of `rust/core/src/engine/own/rule.rs`."""

    def __init__(self, context: Any, builder: Any, words: Any) -> None:
        self._context, self._builder, self._words = context, builder, words
        self._frame = Frame(context, builder, words)

    def write(self, choose: Any, layout: Layout, per_arm: set[str]) -> Any:
        builder, frame = self._builder, self._frame
        state, taken = frame.pointer("state"), cgutils.alloca_once_value(builder, WORD(0))
        owning = {name: slot for name, slot in layout.items() if slot.kind.form in ("list", "array")}
        fields = {name: Field(self._context, builder, state, slot) for name, slot in owning.items()}
        if fields:
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(state))):
                builder.store(WORD(1), state)
                for field in fields.values():
                    field.start()
        last_arm = frame.read("last_arm")
        again, stay, done = (builder.append_basic_block(name) for name in ("again", "stay", "done"))
        builder.branch(again)

        builder.position_at_end(again)
        arm, count = self._choice(choose, state), builder.load(taken)
        goes_on = builder.and_(
            builder.icmp_signed("==", arm, last_arm), builder.icmp_signed("<", count, frame.word("spare"))
        )
        builder.cbranch(goes_on, stay, done)

        builder.position_at_end(stay)
        self._take(arm, builder.load(frame.pointer("rewards", count, DOUBLE)))
        builder.store(builder.add(count, WORD(1)), taken)
        builder.branch(again)

        builder.position_at_end(done)
        if fields:
            with cgutils.if_unlikely(
                builder, builder.icmp_signed("==", frame.read("t"), frame.read("horizon"))
            ):
                for name, field in fields.items():
                    field.finish(name in per_arm)
        return arm

    def _choice(self, choose: Any, state: Any) -> Any:
        context, builder, kind = self._context, self._builder, choose.signature.return_type
        context.add_linking_libs([choose.library])
        given = [state, self._words, self._words]
        status, arm = context.call_internal_no_propagate(builder, choose.fndesc, choose.signature, given)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_value(builder, _FAILED)
        if isinstance(kind, types.Optional):
            optional = context.make_helper(builder, kind, arm)
            return builder.select(
                optional.valid, context.cast(builder, optional.data, kind.type, types.int64), _FAILED
            )
        return context.cast(builder, arm, kind, types.int64)

    def _take(self, arm: Any, reward: Any) -> None:
        builder, frame = self._builder, self._frame
        counts, sums = frame.pointer("counts", arm), frame.pointer("sums", arm, DOUBLE)
        count, total = builder.add(builder.load(counts), WORD(1)), builder.fadd(builder.load(sums), reward)
        builder.store(count, counts)
        builder.store(total, sums)
        builder.store(builder.fdiv(total, builder.sitofp(count, DOUBLE)), frame.pointer("means", arm, DOUBLE))
        builder.store(builder.add(frame.read("t"), WORD(1)), frame.place("t"))
        builder.store(reward, frame.place("last_reward"))


def build(rule: Rule, kinds: dict[str, Kind]) -> tuple[list[Any], Layout]:
    """A field's kind grows until it holds all that the code can put there."""
    while True:
        try:
            _, choose = _compile_choose(rule, layout := lay_out(kinds))
            break
        except Widen as widen:
            if kinds[widen.name] == widen.kind:
                raise widen.refusal from None
            kinds = {**kinds, widen.name: widen.kind}
    per_arm = {name for name in layout if isinstance(getattr(rule, name, None), PerArm)}
    signature = types.int64(types.CPointer(types.int64))

    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        return _Driver(context, builder, given[0]).write(choose, layout, per_arm)

    body = intrinsic(lambda typing, frame: (signature, generate))
    return [numba.cfunc(signature)(lambda frame: body(frame))], layout
