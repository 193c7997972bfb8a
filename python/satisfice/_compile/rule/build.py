"""Compiles a rule into the two C functions that the core calls: one that chooses, and one that reports its fields."""

import itertools
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir

from ... import _core
from ..._policies.own.fields import Fields
from ..._policies.own.lines import Line
from ..cache import Machine
from ..linking import link, new_module
from ..refusal import Refusal
from . import kinds, library, primitives
from .driver import Driver
from .frame import FRAME_BYTES, Fading, Frame
from .kinds import Kind, List
from .listing import is_array, is_number, is_sequence, is_whole
from .outside import Node, Step
from .primitives.arrays import SHARED
from .primitives.asking import Question
from .primitives.lists import entry, read_head
from .primitives.numbers import real
from .primitives.objects import TURNS
from .program import Program
from .writer import DOUBLE, NOTHING, TYPES, WORD, Value, constant, number

_LISTED = library, primitives
# The twin checks each branch so many times, the first in which the machine code takes it.
CHECKED_TIMES = 3
# A rule with fewer keepers than this makes so few lists that the marks of its branches are worth removing.
_LIGHT = 8
_SERIAL = itertools.count()

for _name, _address in _core.callback_addresses():
    binding.add_symbol(f"satisfice_{_name}", _address)


class Place(NamedTuple):
    """Where a field or a table lies among the words of the heap, and where its first value is found."""

    kind: Kind
    start: int
    node: int
    is_shared: bool
    can_change: bool

    @property
    def words(self) -> slice:
        return slice(self.start, self.start + len(kinds.words(self.kind)))


@dataclass(eq=False)
class RuleMachine(Machine):
    trail: list[Step]
    # A field goes by its name.
    layout: dict[str | Node, Place]
    # The words of the fields, and then the keepers, which hold its passing lists and arrays alive.
    words: int
    questions: list[Question]
    # For each way to fail, the reason if Python would go on, and the line.
    faults: list[tuple[str, Line | None]]
    reads: set[str]
    # Whether it has arrays whose entries Python leaves to chance.
    has_blanks: bool


class _Builder:
    def __init__(self, rule: object, reported: Fields, per_arm: set[str], fading: Fading) -> None:
        self.program = Program(rule)
        self._reported, self._per_arm, self._fading = reported, per_arm, fading
        self.layout: dict[str | Node, Place] = {}

    def _facts(self) -> object:
        program = self.program
        return program.w.facts(), [field.is_set for field in program.fields.values()], set(program.reads)

    def settle(self) -> None:
        """Repeats a pass that writes nothing, until no kind grows."""
        facts = None
        while facts != (facts := self._facts()):
            self._write(NOTHING, NOTHING)
        for entries in self.program.w.entries.values():
            if entries.root.is_shared and entries.root.changed_at:
                raise Refusal(SHARED, entries.root.changed_at)

    def compile(self, skipped: set[int]) -> tuple[Any, list[int]]:
        """The `skipped` branches leave no mark when they are taken."""
        module, serial, frame = new_module(), next(_SERIAL), WORD.as_pointer()
        choose = ir.Function(module, ir.FunctionType(WORD, [frame]), f"satisfice_choose_{serial}")
        report = ir.Function(
            module, ir.FunctionType(ir.VoidType(), [frame, WORD, WORD]), f"satisfice_report_{serial}"
        )
        # LLVM may then load from the frame ahead of a loop or a test.
        choose.args[0].attributes.dereferenceable, choose.args[0].attributes.align = FRAME_BYTES, 8
        self.program.skipped = skipped
        self._write(choose, report)
        return link(module, [choose.name, report.name])

    def _write(self, choose: Any, report: Any) -> None:
        # Samples may draw warnings that the real values do not.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            try:
                self._pass(choose, report)
            except RecursionError:
                raise Refusal("its calls or its lists are nested too deeply", self.program.w.line) from None

    def _pass(self, choose: Any, report: Any) -> None:
        """Writes these two functions."""
        program, w, start = self.program, self.program.w, 0
        w.steps, w.questions = 0, []
        for name, field in program.fields.items():
            self.layout[name] = Place(
                w.kinds[name], start, field.node.number, field.is_shared, field.is_set or not field.is_shared
            )
            start = self.layout[name].words.stop
        self.field_words, w.keepers, failed = start, start, self._begin(choose)
        program.taken = [w.variable(WORD) for _ in range(0, len(program.branches), 64)]
        choice = Driver(w, program.frame, program.reads, program.taken).write(self._choose, failed)
        for name, place in self.layout.items():
            if program.fields[name].is_set and place.kind == w.kinds[name]:
                for word, pointer in zip(w.load(name).words, self._pointers(place), strict=True):
                    w.b.store(word, pointer)
        w.b.ret(choice)
        failed = self._begin(report)
        self._report(*((NOTHING, NOTHING) if report is NOTHING else report.args[1:]))
        w.b.ret_void()
        w.b.position_at_end(failed)
        w.b.ret_void()

    def _pointers(self, place: Place) -> list[Any]:
        w, letters = self.program.w, enumerate(kinds.words(place.kind), place.start)
        return [w.at(w.member("words"), at, TYPES[letter]) for at, letter in letters]

    def _begin(self, function: Any) -> Any:
        """Loads the frame and the fields, and gives the block for failures."""
        program, w = self.program, self.program.w
        builder = NOTHING if function is NOTHING else ir.IRBuilder(function.append_basic_block())
        w.start(builder, failed := function.append_basic_block())
        program.frame = Frame(w, NOTHING if function is NOTHING else function.args[0], self._fading)
        w.member, w.history = program.frame.member, program.frame.history
        builder.store(WORD(TURNS), w.turns)
        program.fixed = {}
        for name, place in self.layout.items():
            value = Value(place.kind, tuple(map(builder.load, self._pointers(place))))
            if program.fields[name].is_set:
                w.store(name, value)
            elif (
                len(place.kind) == 1 and isinstance(value.shape, List) and not value.shape.of.root.is_resized
            ):
                # LLVM then sees that a `per_arm` list is as long as the lists of `stats`.
                size = w.member("arms") if name in self._per_arm else read_head(w, value.words[0], "entries")
                program.fixed[name] = value._replace(span=(read_head(w, value.words[0], "address"), size))
            else:
                program.fixed[name] = value
        return failed

    def _choose(self) -> Any:
        program, w = self.program, self.program.w
        choose = program.attribute(Value((kinds.SELF,)), "choose")
        choice = program.call(choose, [Value((kinds.STATS,)), Value((kinds.RNG,))], {})
        [arm] = w.split(
            [choice], lambda one: number(int, *one.words) if is_whole(one.shape) else w.fail()
        ).words
        w.fail_if(w.b.icmp_unsigned(">=", arm, w.member("arms")))
        return arm

    def _report(self, numbers: Any, row: Any) -> None:
        """As `row_of` does for a plain rule. The numbers start as NaN, and a `per_arm` list takes a `row` of them."""
        w, start = self.program.w, WORD(0)

        def put(value: Value, offset: Any) -> Value:
            if isinstance(value.shape, kinds.Known):
                value = w.look(float, value)
            elif is_array(value.shape):
                return w.split([w.call("lone entry", value)], lambda lone: put(lone, offset))
            word = real(w, value) if is_number(value.shape) else DOUBLE(np.nan)
            w.b.store(word, w.at(numbers, w.b.add(start, offset), DOUBLE))
            return constant(None)

        def put_row(values: Value) -> Value:
            def put_entry(place: Value) -> None:
                w.split([w.call(entry, values, place)], lambda value: put(value, *place.words))

            def put_all() -> Value:
                self.program.iterate(w.call(iter, w.call(range, w.call(len, values))), put_entry)
                return constant(None)

            if not is_sequence(values.shape):
                return constant(None)
            fits = w.b.icmp_signed("==", *w.call(len, values).words, row)
            return w.either(fits, put_all, lambda: constant(None))

        for name, field in self._reported.items():
            with w.inside("report", name):
                w.split(
                    [self.program.field(name)],
                    put_row if field.per_arm else lambda value: put(value, WORD(0)),
                )
            start = w.b.add(start, row if field.per_arm else WORD(1))


def build(rule: object, reported: Fields, per_arm: set[str], fading: Fading) -> tuple[RuleMachine, list[Any]]:
    """The rule's machine code, and the objects on its trail."""
    builder = _Builder(rule, reported, per_arm, fading)
    try:
        builder.settle()
    except Refusal:
        if not builder.program.outside.has_settings:
            raise
        # A dict that it changes holds no settings after all.
        builder = _Builder(rule, reported, per_arm, fading)
        builder.program.outside.takes_settings = False
        builder.settle()
    program, w = builder.program, builder.program.w
    owner, addresses = builder.compile(skipped=set())
    machine = RuleMachine(
        [owner], addresses, program.outside.steps, builder.layout, w.keepers, w.questions, list(w.faults), program.reads,
        bool(program.used & {np.empty, np.empty_like}), unchecked=[CHECKED_TIMES] * len(program.branches),
    )  # fmt: skip

    def lighten() -> None:
        owner, machine.addresses = builder.compile(
            {x for x, left in enumerate(machine.unchecked) if not left}
        )
        machine.owner.append(owner)

    # Beside a new list or a call to Python, a mark costs nothing worth a second compilation.
    if program.branches and w.keepers - builder.field_words < _LIGHT and not w.questions:
        machine.lighten = lighten
    return machine, program.outside.found
