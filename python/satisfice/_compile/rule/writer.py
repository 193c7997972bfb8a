"""Writes LLVM code for values of any kind, and learns the kinds as it goes.

The rule is written out several times. The first passes write nothing: they only widen the kinds of fields, lists and
loops' variables, until none changes. The last pass then writes the code.
"""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from llvmlite import ir

from ..._policies.own.lines import Line
from ..refusal import Refusal
from . import kinds
from .borrowing import Borrowing
from .kinds import FLOATS, Entries, Kind, Known, List, Number, Record, Shape

WORD, DOUBLE, BIT, BYTE = ir.IntType(64), ir.DoubleType(), ir.IntType(1), ir.IntType(8)
TYPES = {"h": WORD, "w": WORD, "f": DOUBLE}

_MOST_STEPS = 2_000_000  # Of one pass, which takes some seconds.


class Value(NamedTuple):
    kind: Kind
    words: tuple[Any, ...] = ()
    # The address and the length of a list for which those never change.
    span: tuple[Any, Any] | None = None

    @property
    def shape(self) -> Any:
        """The shape of a value that can have only one."""
        [shape] = self.kind
        return shape

    @property
    def items(self) -> list["Value"]:
        """The items of a record."""
        found, start = [], 0
        for kind in self.shape.items:
            found.append(Value(kind, self.words[start : (start := start + len(kinds.words(kind)))]))
        return found

    @property
    def constant(self) -> Any:
        """The number or the object, if that is all that it can be, and else None."""
        shape = self.kind[0] if len(self.kind) == 1 else None
        return (
            shape.constant if isinstance(shape, Number) else shape.thing if isinstance(shape, Known) else None
        )


def record(make: Hashable, *items: Value) -> Value:
    return Value((Record(make, tuple(item.kind for item in items)),), sum((item.words for item in items), ()))


def number(kind: type, word: Any, is_length: bool = False) -> Value:
    return Value((Number(kind, None, is_length),), (word,))


def constant(thing: Any) -> Value:
    """The value of a thing that is the same in every process."""
    kind = type(thing)
    if kind in FLOATS:
        return Value((Number(kind, thing),), (DOUBLE(float(thing)),))
    if kind in kinds.NUMBERS and -(2**63) <= int(thing) < 2**63:
        return Value((Number(kind, thing, bool(0 <= thing < 2**16)),), (WORD(int(thing)),))
    if kind is slice or (kind is range and max(map(abs, (thing.start, thing.stop, thing.step))) < 2**63):
        return record(
            slice if kind is slice else range, *map(constant, (thing.start, thing.stop, thing.step))
        )
    return record(tuple, *map(constant, thing)) if kind is tuple else Value((kinds.known(thing),))


class Unreached(Exception):
    """The code that would come next never runs."""


class _Nothing:
    """Takes the place of LLVM's builder, and of all that it makes, in a pass that writes nothing."""

    def __getattr__(self, _: str) -> "_Nothing":
        return self

    def __call__(self, *_: object, **__: object) -> "_Nothing":
        return self

    __enter__ = __call__

    def __exit__(self, *_: object) -> None: ...


NOTHING: Any = _Nothing()


class Writer:
    # The list of what can be compiled is above this file, and so are the frame's members.
    call: Callable[..., Value]
    look: Callable[..., Value]
    member: Callable[[str], Any]
    history: Callable[[Any], list[Any]]

    def __init__(self) -> None:
        self.kinds: dict[Hashable, Kind] = {}
        self.entries: dict[Hashable, Entries] = {}
        # For each way to fail, the reason if Python would go on, and the line.
        self.faults: dict[tuple[str, Line | None], int] = {}
        # A site is a place in the code, under all the calls that led there.
        self.site, self._sites, self._parents = 0, dict[Hashable, int](), [0]
        self.line: Line | None = None
        # For a message: the entry of the list that the user's code has called.
        self.called, self.is_in_users_code = "", True
        # The words of the heap so far, where the keepers follow the fields; and the steps of this pass.
        self.keepers, self.steps = 0, 0
        # How many loops enclose the code that is being written.
        self.loops = 0
        # Whether that code may run more than once in a choice, and the cells that such code sets.
        self.is_repeated, self.rebound = False, set[Hashable]()
        self.borrowing = Borrowing()
        # The calls that are left to Python.
        self.questions: list[Any] = []

    def start(self, builder: Any, failed: Any) -> None:
        """Begins a new function, in which a failure goes to that block."""
        self.b, self._failed, self._variables = builder, failed, dict[Hashable, list[Any]]()
        self.borrowing.close(0)
        # Why it has failed, and the turns of loops until it next looks whether the user has interrupted.
        self.fault, self.turns = self.variable(WORD), self.variable(WORD)

    def facts(self) -> object:
        """All that a pass can learn."""
        entries = [entries.facts() for entries in self.entries.values()]
        return dict(self.kinds), entries, set(self.rebound), set(self.borrowing.lasting)

    @contextlib.contextmanager
    def inside(self, *step: Hashable) -> Iterator[None]:
        before, self.steps = self.site, self.steps + 1
        if self.steps > _MOST_STEPS:
            raise Refusal("it is too long once its calls are written out")
        self.site = self._sites.setdefault((before, *step), len(self._parents))
        if self.site == len(self._parents):
            self._parents.append(before)
        try:
            yield
        finally:
            self.site = before

    @contextlib.contextmanager
    def repeating(self) -> Iterator[None]:
        before, self.is_repeated = self.is_repeated, True
        try:
            yield
        finally:
            self.is_repeated = before

    def is_within(self, site: int, outer: int) -> bool:
        return site == outer or (site != 0 and self.is_within(self._parents[site], outer))

    def list_here(self) -> List:
        return List(self.entries.setdefault(self.site, Entries()))

    def block(self) -> Any:
        return self.b.append_basic_block()

    def variable(self, kind: Any, count: int | None = None) -> Any:
        if self.b is NOTHING:
            return NOTHING
        (builder := ir.IRBuilder()).position_at_start(self.b.function.entry_basic_block)
        place = builder.alloca(kind, count)
        self.b.position_at_end(self.b.block)
        return place

    def external(self, name: str, result: Any, *given: Any, traits: Sequence[str] = ()) -> Any:
        """Calls a function of LLVM's, the C library's or the core's."""
        if self.b is NOTHING:
            return NOTHING
        if name not in self.b.module.globals:
            function = ir.Function(self.b.module, ir.FunctionType(result, [x.type for x in given]), name)
            set.update(function.attributes, ["nounwind", *traits])
        return self.b.call(self.b.module.globals[name], given)

    def tagged(self, access: Any, region: object) -> Any:
        """Tells LLVM that a load or a store touches nothing that is tagged with another region."""
        describe = self.b.module.add_metadata
        kind = describe([str(region), describe(["satisfice"]), WORD(0)])
        access.set_metadata("tbaa", describe([kind, kind, WORD(0)]))
        return access

    def at(self, address: Any, index: Any, kind: Any = WORD) -> Any:
        """A pointer to the word at this index."""
        start = self.b.inttoptr(address, WORD.as_pointer())
        return self.b.bitcast(
            self.b.gep(start, [WORD(index) if isinstance(index, int) else index]), kind.as_pointer()
        )

    def truth(self, bit: Any, kind: type = bool) -> Value:
        return number(kind, self.b.zext(bit, WORD))

    def is_set(self, word: Any) -> Any:
        return self.b.icmp_unsigned("!=", word, WORD(0))

    # Control flow.

    @contextlib.contextmanager
    def seldom(self, condition: Any) -> Iterator[None]:
        rare, onward = self.block(), self.block()
        self.b.cbranch(condition, rare, onward).set_weights([1, 2000])
        self.b.position_at_end(rare)
        with contextlib.suppress(Unreached):
            yield
            self.b.branch(onward)
        self.b.position_at_end(onward)

    def fail(self, reason: str = "") -> NoReturn:
        """Without a reason, Python raises here too. The twin then repeats the choice, to raise the real exception."""
        self.b.store(WORD(-1 - self.faults.setdefault((reason, self.line), len(self.faults))), self.fault)
        self.b.branch(self._failed)
        raise Unreached

    def fail_if(self, condition: Any, reason: str = "") -> None:
        with self.seldom(condition):
            self.fail(reason)

    def either(self, condition: Any, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        self.b.cbranch(condition, *(blocks := (self.block(), self.block())))
        return self._join_up(zip(blocks, (yes, no), strict=True))

    def switch(self, word: Any, cases: Sequence[Callable[[], Value]]) -> Value:
        """The word is the number of one of the cases."""
        blocks = [self.block() for _ in cases]
        switch = self.b.switch(word, blocks[-1])
        for place, block in enumerate(blocks[:-1]):
            switch.add_case(WORD(place), block)
        return self._join_up(zip(blocks, cases, strict=True))

    def _join_up(self, cases: Any) -> Value:
        ends = []
        for block, case in cases:
            self.b.position_at_end(block)
            with contextlib.suppress(Unreached):
                value = case()
                ends.append((self.b.block, [value]))
        return self.merge(ends)[0]

    def merge(self, ends: Sequence[tuple[Any, list[Value]]]) -> list[Value]:
        """Leads these open blocks into one, where each value is that of the block that came before."""
        if not ends:
            raise Unreached
        if len(ends) == 1:
            self.b.position_at_end(ends[0][0])
            return ends[0][1]
        merged, onward = list(ends[0][1]), self.block()
        differing: dict[int, Kind] = {}
        for _, values in ends[1:]:
            for place, value in enumerate(values):
                if value is not merged[place]:
                    differing[place] = kinds.join(differing.get(place, merged[place].kind), value.kind)
        incoming = []
        for block, values in ends:
            self.b.position_at_end(block)
            incoming.append(
                {place: self.convert(values[place], kind).words for place, kind in differing.items()}
            )
            self.b.branch(onward)
        self.b.position_at_end(onward)
        for place, kind in differing.items():
            phis = tuple(self.b.phi(TYPES[letter]) for letter in kinds.words(kind))
            for (block, _), words in zip(ends, incoming, strict=True):
                for phi, word in zip(phis, words[place], strict=True):
                    phi.add_incoming(word, block)
            merged[place] = Value(kind, phis)
        return merged

    # Values of several shapes.

    def split(self, values: Sequence[Value], work: Callable[..., Value]) -> Value:
        """Does the work for each combination of the values' shapes."""
        for place, value in enumerate(values):
            if len(value.kind) > 1:

                def case(shape: Shape, place: int = place, value: Value = value) -> Value:
                    with self.inside(place, kinds.family(shape)):
                        return self.split(
                            [*values[:place], narrowed(value, shape), *values[place + 1 :]], work
                        )

                return self.switch(value.words[0], [lambda x=shape: case(x) for shape in value.kind])
        return work(*values)

    def convert(self, value: Value, kind: Kind) -> Value:
        """The kind has every shape that the value can have here."""
        letters = kinds.words(kind)
        if self.b is NOTHING or value.kind == kind:
            return Value(kind, (NOTHING,) * len(letters) if self.b is NOTHING else value.words)
        tags, result = {kinds.family(shape): tag for tag, shape in enumerate(kind)}, None
        for old, shape in enumerate(value.kind):
            if (tag := tags.get(kinds.family(shape))) is None:
                continue
            one, target = narrowed(value, shape), kind[tag]
            if isinstance(target, Record):
                one = record(target.make, *map(self.convert, one.items, target.items))
            words = [TYPES[letter](tag if place == 0 else 0) for place, letter in enumerate(letters)]
            for place, word in zip(kinds.places(kind, target), one.words, strict=True):
                words[place] = word
            if result is not None:
                is_it = self.b.icmp_unsigned("==", value.words[0], WORD(old))
                words = [self.b.select(is_it, *pair) for pair in zip(words, result, strict=True)]
            result = words
        assert result is not None
        return Value(kind, tuple(result))

    def defined(self, value: Value) -> Value:
        """Fails if it has no value."""
        if kinds.UNSET not in value.kind:
            return value
        if len(value.kind) == 1:
            self.fail()
        self.fail_if(self.b.icmp_unsigned("==", value.words[0], WORD(value.kind.index(kinds.UNSET))))
        return self.convert(value, tuple(shape for shape in value.kind if shape != kinds.UNSET))

    # Variables that outlast a block.

    def _places(self, key: Hashable) -> list[Any]:
        if key not in self._variables or self.b is NOTHING:
            self._variables[key] = [self.variable(TYPES[letter]) for letter in kinds.words(self.kinds[key])]
        return self._variables[key]

    def store(self, key: Hashable, value: Value) -> None:
        self.kinds[key] = kinds.join(self.kinds.get(key, ()), value.kind)
        for word, place in zip(self.convert(value, self.kinds[key]).words, self._places(key), strict=True):
            self.b.store(word, place)

    def load(self, key: Hashable) -> Value:
        return Value(self.kinds[key], tuple(self.b.load(place) for place in self._places(key)))

    def replace(self, key: Hashable, value: Value) -> None:
        """Stores it in a variable that holds a reference."""
        self.kinds[key] = kinds.join(self.kinds[key], kinds.general(value.kind))
        value = self.convert(value, self.kinds[key])
        if handles(value):
            self.borrowing.outlast()
        self.exchange(self.load(key), value)
        self.store(key, value)

    def lasting(self, value: Value) -> Value:
        """Refuses what a field or a list cannot hold."""
        for shape in kinds.parts(value.kind):
            if isinstance(shape, kinds.Row):
                raise Refusal(f"stats.{shape.name} cannot be kept in a field or a list; copy it with list()")
            if kinds.python_type(shape) in (
                kinds.Function,
                kinds.Generator,
                kinds.Phrase,
                kinds.Marker,
                kinds.Minimum,
            ):
                raise Refusal(f"a field or a list cannot hold this {kinds.describe(shape)}")
        return value

    # Lists and arrays live for as long as something refers to them.

    def keeper(self) -> Any:
        """A pointer to a handle of its own, which lasts from choice to choice."""
        self.keepers += 1
        return self.at(self.member("words"), self.keepers - 1)

    def relink(self, old: Any, new: Any) -> None:
        with self.seldom(self.b.icmp_unsigned("!=", old, new)):
            self.external("satisfice_swap", ir.VoidType(), self.member("heap"), old, new)

    def exchange(self, old: Value, new: Value) -> None:
        """Moves the references of one value to another of its kind, whose blocks may be the same ones in another order."""
        pairs = list(zip(handles(old), handles(new), strict=True))
        if len(pairs) > 1:
            pairs = [(WORD(0), after) for _, after in pairs] + [(before, WORD(0)) for before, _ in pairs]
        for before, after in pairs:
            self.relink(before, after)

    def borrow(self, key: Hashable) -> Value:
        """Loads a variable that holds a reference."""
        value = self.load(key)
        return self.keep(value) if handles(value) and self.borrowing.needs_reference(self.site) else value

    def keep(self, value: Value) -> Value:
        """Its blocks then live at least until this code runs again.

        A value that is used later than that has gone through a variable or the end of a loop, which keep it in their turn.
        """
        # Several are kept twice, since two of them may have changed places.
        for handle in handles(value) * min(len(handles(value)), 2):
            keeper = self.keeper()
            self.relink(self.tagged(self.b.load(keeper), "keeper"), handle)
            self.tagged(self.b.store(handle, keeper), "keeper")
        return value


def narrowed(value: Value, shape: Shape) -> Value:
    """The value, where it is known to have this shape."""
    if len(value.kind) == 1:
        return value
    return Value((shape,), tuple(value.words[place] for place in kinds.places(value.kind, shape)))


def handles(value: Value) -> list[Any]:
    return [word for letter, word in zip(kinds.words(value.kind), value.words, strict=True) if letter == "h"]
