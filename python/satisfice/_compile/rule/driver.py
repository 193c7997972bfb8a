"""The loop around a rule's `choose`: `CompiledRule::choose` of `rust/core/src/learner/rule/code.rs`, as LLVM code."""

from typing import Any

from numba import types
from numba.core import cgutils

from .fields import Field
from .frame import DOUBLE, STATS_TYPES, Frame
from .rows import WORD, Row, tagged
from .state import Layout

_FAILED = WORD(-1)
_FINISH = WORD(-1)  # As the room: end the run, and choose nothing.
_BLOCK = 64  # Rewards at the start of a source, as in `rust/core/src/world/arms.rs`.
_BY_ARM, _LATEST = {"counts", "sums", "means"}, {"t", "last_arm", "last_reward"}


class _Registers:
    """Local variables, by attribute."""

    def __init__(self, builder: Any, **values: Any) -> None:
        places = {name: cgutils.alloca_once_value(builder, value) for name, value in values.items()}
        vars(self).update(builder=builder, places=places)

    def __getattr__(self, name: str) -> Any:
        return self.builder.load(self.places[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self.builder.store(value, self.places[name])


class Driver:
    """`read` holds the names of all attributes that the rule reads. What else `stats` has is kept in registers
    while the arm stays."""

    def __init__(self, context: Any, builder: Any, words: Any, read: set[str]) -> None:
        self._context, self._builder, self._words, self._read = (
            context,
            builder,
            words,
            read & (_BY_ARM | _LATEST),
        )
        self._frame = Frame(context, builder, words)
        self._start = self._frame.read("t")
        # The stretch lasts `until` so many `steps` are done, and `source + steps` is where its next reward is.
        counters = dict.fromkeys(["count", "steps", "until", "source", "switches"], WORD(0))
        self._held = _Registers(
            builder, arm=self._frame.read("last_arm"), sum=DOUBLE(0), reward=DOUBLE(0), **counters
        )

    def write(self, choose: Any, layout: Layout, per_arm: set[str]) -> Any:
        builder, frame = self._builder, self._frame
        owning = {name: slot for name, slot in layout.items() if slot.owns_memory}
        fields = {name: Field(self._context, builder, self._words, slot) for name, slot in owning.items()}
        started = cgutils.is_not_null(builder, builder.load(frame.pointer("state"))) if fields else None
        result = _Registers(builder, arm=_FAILED)
        with builder.if_else(builder.icmp_signed("==", frame.word("room"), _FINISH), likely=False) as (
            ending,
            going,
        ):
            with ending:
                if fields:
                    with builder.if_then(started):
                        for name, field in fields.items():
                            field.finish(name in per_arm)
            with going:
                if fields:
                    with cgutils.if_unlikely(builder, builder.not_(started)):
                        builder.store(WORD(1), frame.pointer("state"))
                        for field in fields.values():
                            field.start()
                result.arm = self._play(choose)
        return result.arm

    def _play(self, choose: Any) -> Any:
        """Returns the choice that it could not play."""
        builder, frame, held = self._builder, self._frame, self._held
        again, done = builder.append_basic_block("again"), builder.append_basic_block("done")
        builder.branch(again)
        builder.position_at_end(again)
        (arm, failed), steps = self._choice(choose), held.steps
        # With a way out for each fault, LLVM keeps what they need out of the rule's own loops.
        self._leave_if(failed, done)
        self._leave_if(builder.icmp_unsigned(">=", arm, frame.word("arms")), done)
        ends = builder.or_(
            builder.icmp_signed("!=", arm, held.arm), builder.icmp_signed("==", steps, held.until)
        )
        with builder.if_then(ends):
            self._end_stretch()
            self._begin_stretch(arm, done)
        held.reward = builder.load(frame.pointer("sources", builder.add(held.source, steps), DOUBLE))
        held.count, held.sum = builder.add(held.count, WORD(1)), builder.fadd(held.sum, held.reward)
        held.steps = builder.add(steps, WORD(1))
        self._store(self._read)
        builder.branch(again)
        builder.position_at_end(done)
        with builder.if_then(cgutils.is_not_null(builder, held.steps)):
            self._store(_LATEST - self._read)
        builder.store(held.switches, frame.pointer("switches"))
        return arm

    def _choice(self, choose: Any) -> tuple[Any, Any]:
        """The arm, and whether the rule failed to give one."""
        context, builder, kind = self._context, self._builder, choose.signature.return_type
        context.add_linking_libs([choose.library])
        status, arm = context.call_internal_no_propagate(
            builder, choose.fndesc, choose.signature, [self._words] * 3
        )
        arm = context.cast(builder, arm, getattr(kind, "type", kind), types.int64)
        failed = builder.or_(status.is_error, status.is_none)
        return builder.select(failed, _FAILED, arm), failed

    def _leave_if(self, condition: Any, done: Any) -> None:
        with cgutils.if_unlikely(self._builder, condition):
            self._end_stretch()
            self._builder.branch(done)

    def _end_stretch(self) -> None:
        builder, held = self._builder, self._held
        with cgutils.if_likely(builder, cgutils.is_not_null(builder, held.steps)):
            self._store(_BY_ARM - self._read)
            last = builder.add(builder.sub(self._start, WORD(1)), held.steps)
            tagged(builder, builder.store(last, self._frame.pointer("latest", held.arm)), "latest")

    def _begin_stretch(self, arm: Any, done: Any) -> None:
        builder, frame, held = self._builder, self._frame, self._held

        def go_on_if_less(a: Any, b: Any) -> None:
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", a, b)):
                builder.branch(done)

        go_on_if_less(steps := held.steps, room := frame.word("room"))
        count, source = builder.load(frame.pointer("counts", arm)), builder.mul(arm, frame.word("stride"))
        go_on_if_less(
            count, lent := builder.load(frame.pointer("sources", builder.add(source, WORD(_BLOCK))))
        )
        held.switches = builder.add(
            held.switches, builder.zext(builder.icmp_signed("!=", arm, held.arm), WORD)
        )
        until = builder.add(steps, builder.sub(lent, count))
        held.until = builder.select(builder.icmp_signed("<", until, room), until, room)
        held.arm, held.count, held.sum = arm, count, builder.load(frame.pointer("sums", arm, DOUBLE))
        held.source = builder.sub(builder.add(source, builder.urem(count, WORD(_BLOCK))), steps)

    def _store(self, names: set[str]) -> None:
        builder, frame, held = self._builder, self._frame, self._held
        values = {
            "counts": held.count,
            "sums": held.sum,
            "means": builder.fdiv(held.sum, builder.sitofp(held.count, DOUBLE)),
        }
        values |= {
            "t": builder.add(self._start, held.steps),
            "last_arm": held.arm,
            "last_reward": held.reward,
        }
        for name in sorted(names):
            if isinstance(kind := STATS_TYPES[name], Row):
                tagged(
                    builder,
                    builder.store(values[name], frame.pointer(name, held.arm, values[name].type)),
                    kind,
                )
            else:
                tagged(builder, builder.store(values[name], frame.place(name)), name)
