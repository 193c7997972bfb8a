"""The loop around a rule's `choose`: `CompiledRule::choose` of `rust/core/src/learner/rule/code.rs`, as LLVM code."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from .frame import Frame
from .writer import BYTE, DOUBLE, WORD, Unreached, Writer

_BLOCK = 64  # Rewards at the start of a source, as in `rust/core/src/world/arms.rs`.
_BY_ARM, _LATEST = {"counts", "sums", "means"}, {"t", "last_arm", "last_reward"}


class _Registers:
    """Local variables, by attribute."""

    def __init__(self, w: Writer, reals: list[str], **wholes: Any) -> None:
        places = {name: w.variable(DOUBLE if name in reals else WORD) for name in [*reals, *wholes]}
        vars(self).update(builder=w.b, places=places)
        for name in places:
            setattr(self, name, wholes.get(name, DOUBLE(0)))

    def __getattr__(self, name: str) -> Any:
        return self.builder.load(self.places[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self.builder.store(value, self.places[name])


class Driver:
    """`reads` names what the rule reads of `stats`. The rest is kept in registers while the arm stays.

    `taken` has a bit for each branch of the rule, which that sets.
    """

    def __init__(self, w: Writer, frame: Frame, reads: set[str], taken: list[Any]) -> None:
        self._w, self._frame, self._taken = w, frame, taken
        self._read, self._start = reads & {*_BY_ARM, *_LATEST, "news", "rewards"}, frame.get("t")
        # The stretch lasts `until` so many `steps` are done, and `source + steps` is where its next reward is.
        counters = dict.fromkeys(["count", "steps", "until", "source", "switches", "choice"], WORD(0))
        self._held = _Registers(w, ["sum", "reward"], arm=frame.get("last_arm"), **counters)
        self._watched = [w.b.load_atomic(self._at("watched", x), "monotonic", 8) for x in range(len(taken))]

    def _at(self, name: str, index: Any, kind: Any = WORD) -> Any:
        return self._w.at(self._frame.member(name), index, kind)

    def write(self, choose: Callable[[], Any], failed: Any) -> Any:
        """Gives the choice that it could not play, or the fault. `choose` writes the code that gives an arm."""
        w, b, held = self._w, self._w.b, self._held
        again, ending, done = w.block(), w.block(), w.block()
        b.branch(again)
        b.position_at_end(again)
        with contextlib.suppress(Unreached):
            # Marks that last only for one choice cost nothing in one that leaves none.
            for bits in self._taken:
                b.store(WORD(0), bits)
            held.choice = arm = choose()
            unseen = [
                b.and_(b.load(bits), mask) for bits, mask in zip(self._taken, self._watched, strict=True)
            ]
            with w.seldom(w.is_set(functools.reduce(b.or_, unseen, WORD(0)))):
                b.store(BYTE(1), self._frame.member("has_unseen"))
                for place, bits in enumerate(unseen):
                    b.store(bits, self._at("unseen", place))
                b.branch(ending)
                raise Unreached
            steps = held.steps
            with b.if_then(b.or_(b.icmp_signed("!=", arm, held.arm), b.icmp_signed("==", steps, held.until))):
                self._end_stretch()
                self._begin_stretch(arm, done)
            held.reward = w.tagged(b.load(self._at("sources", b.add(held.source, steps), DOUBLE)), "sources")
            held.count, held.sum = b.add(held.count, WORD(1)), b.fadd(held.sum, held.reward)
            held.steps = b.add(steps, WORD(1))
            self._store(self._read)
            b.branch(again)
        b.position_at_end(failed)
        held.choice = b.load(w.fault)
        b.branch(ending)
        b.position_at_end(ending)
        self._end_stretch()
        b.branch(done)
        b.position_at_end(done)
        with b.if_then(w.is_set(held.steps)):
            self._store(_LATEST - self._read)
        self._frame.write_back()
        b.store(held.switches, self._at("switches", 0))
        return held.choice

    def _end_stretch(self) -> None:
        w, held = self._w, self._held
        with w.b.if_then(w.is_set(held.steps), likely=True):
            self._store(_BY_ARM - self._read)
            last = w.b.add(w.b.sub(self._start, WORD(1)), held.steps)
            w.tagged(w.b.store(last, self._at("latest", held.arm)), "latest")

    def _begin_stretch(self, arm: Any, done: Any) -> None:
        w, b, held = self._w, self._w.b, self._held

        def go_on_if_less(first: Any, second: Any) -> None:
            with b.if_then(b.icmp_unsigned(">=", first, second), likely=False):
                b.branch(done)

        go_on_if_less(steps := held.steps, room := self._frame.member("room"))
        count = w.tagged(b.load(self._at("counts", arm)), "counts")
        source = b.mul(arm, self._frame.member("stride"))
        lent = w.tagged(b.load(self._at("sources", b.add(source, WORD(_BLOCK)))), "sources")
        go_on_if_less(count, lent)
        held.switches = b.add(held.switches, b.zext(b.icmp_signed("!=", arm, held.arm), WORD))
        until = b.add(steps, b.sub(lent, count))
        held.until = b.select(b.icmp_signed("<", until, room), until, room)
        held.arm, held.count, held.sum = arm, count, w.tagged(b.load(self._at("sums", arm, DOUBLE)), "sums")
        held.source = b.sub(b.add(source, b.urem(count, WORD(_BLOCK))), steps)

    def _store(self, names: set[str]) -> None:
        w, b, held = self._w, self._w.b, self._held
        values = {
            "counts": held.count,
            "sums": held.sum,
            "means": b.fdiv(held.sum, b.sitofp(held.count, DOUBLE)),
        }
        values |= {
            "t": b.add(self._start, held.steps),
            "last_arm": held.arm,
            "last_reward": held.reward,
            "news": WORD(1),
        }
        for name in sorted(names):
            if name == "rewards":
                # The core has written the lent rewards into the history, so only its count is behind.
                w.tagged(b.store(held.count, self._frame.history(held.arm)[-1]), name)
            elif name in _BY_ARM:
                w.tagged(
                    b.store(values[name], self._at(name, held.arm, WORD if name == "counts" else DOUBLE)),
                    name,
                )
            else:
                self._frame.set(name, values[name])
        if "news" in names:
            w.tagged(b.store(held.arm, self._at("news", 0)), "news")
            w.tagged(b.store(held.reward, self._at("news", 1, DOUBLE)), "news")
