"""What a value of a compiled rule can be.

A `Kind` lists the shapes that it can have in Python. If there are several, a tag says which it has just now. So an int
never turns into a float, and a NumPy truth is never taken for one of Python's.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._policies.own.lines import Line
from ..refusal import Refusal

TRUTHS, WHOLES, FLOATS = (bool, np.bool_), (int, np.int64), (float, np.float64)
NUMBERS = (*TRUTHS, *WHOLES, *FLOATS)

_MOST_SHAPES, _MOST_RECORDS, _DEEPEST = 128, 8, 8


@dataclass(frozen=True, eq=False)
class Number:
    type: type
    constant: Any = None
    # Whether it is no more than the length of a list.
    is_length: bool = False

    def __eq__(self, other: object) -> bool:
        """By the digits, which tell 0.0 from −0.0 and make NaN equal to itself."""
        return isinstance(other, Number) and repr(self) == repr(other)


@dataclass(frozen=True)
class Known:
    """One object, such as None, a text, a function or a member of an enum. `node` is where `Outside` found it."""

    thing: Any = field(compare=False)
    key: Hashable
    node: int | None = None


class Entries:
    """What is known of the entries of some lists. Lists that meet in a variable share this from then on."""

    def __init__(self) -> None:
        self._parent = self
        self.kind: Kind = ()
        # Whether they belong to no run, where they are changed, and whether their length is.
        self.is_shared, self.is_resized = False, False
        self.changed_at: Line | None = None

    @property
    def root(self) -> "Entries":
        return self if self._parent is self else self._parent.root

    def absorb(self, other: "Entries") -> None:
        root, other = self.root, other.root
        if root is not other:
            other._parent = root
            root.is_shared |= other.is_shared
            root.is_resized |= other.is_resized
            root.changed_at = root.changed_at or other.changed_at
            root.widen(other.kind)

    def widen(self, kind: "Kind") -> None:
        # Lists that hold themselves can get another root on the way.
        while (wider := join(self.root.kind, general(kind))) != self.root.kind:
            self.root.kind = wider

    def facts(self) -> object:
        return self.root, self.root.kind, self.root.is_resized


@dataclass(frozen=True, eq=False)
class List:
    of: Entries

    def __eq__(self, other: object) -> bool:
        return isinstance(other, List) and self.of.root is other.of.root

    @property
    def entry(self) -> "Kind":
        return self.of.root.kind


class Row(NamedTuple):
    """One of the lists of `stats`, which lie in the core's memory."""

    name: str
    entry: "Kind"


class Array(NamedTuple):
    type: type
    ndim: int
    is_read_only: bool = False


class Record(NamedTuple):
    """A few values that stay together. `make` says as what: a tuple, a range, a slice, a dict, a closure and so on."""

    make: Hashable
    items: tuple["Kind", ...]


Shape: TypeAlias = Number | Known | List | Row | Array | Record
Kind: TypeAlias = tuple[Shape, ...]


def known(thing: Any) -> Known:
    return Known(thing, (type(thing), thing) if isinstance(thing, Hashable) else id(thing))


@dataclass(frozen=True)
class Marker:
    """Stands for something that is no object of Python's."""

    what: str


UNSET, SELF, STATS, RNG = (known(Marker(what)) for what in ("no value", "self", "stats", "rng"))
NONE = known(None)


@dataclass(frozen=True)
class Function:
    """The `make` of a function that is defined inside another. Its items are its defaults and its cells."""

    code: Any
    home: Known


@dataclass(frozen=True)
class Generator:
    """The `make` of an iterator that has not started. Its items are its function, and the variables of that."""

    code: Any
    names: tuple[str, ...]


@dataclass(frozen=True)
class Phrase:
    """The `make` of a text that only `print` can use. Python puts it together from the items."""

    function: Callable[..., Any]


class Minimum:
    """The `make` of what `minimize_scalar` gives. Its items are these, which are all that can be read of it."""

    __slots__ = ("fun", "success", "x")

    x: Any
    fun: Any
    success: Any


# The `make` of a function together with its first argument.
BOUND = Marker("a method")


def family(shape: Shape) -> Hashable:
    """A kind has one shape of each."""
    match shape:
        case Number():
            return shape.type
        case List():
            return List
        case Row():
            return Row, shape.name
        case Record():
            return shape.make, len(shape.items)
    return shape


def join(first: Kind, second: Kind, depth: int = 0) -> Kind:
    """One that holds the values of both. The shapes of the first keep their places."""
    if first is second or not second:
        return first
    shapes = {family(shape): shape for shape in first}
    for new in second:
        old = shapes.setdefault(family(new), new)
        if isinstance(old, Number) and isinstance(new, Number) and old != new:
            shapes[old.type] = Number(old.type, None, old.is_length and new.is_length)
        elif isinstance(old, List) and isinstance(new, List):
            old.of.absorb(new.of)
        elif isinstance(old, Record) and isinstance(new, Record):
            items = (join(a, b, depth + 1) for a, b in zip(old.items, new.items, strict=True))
            shapes[family(old)] = Record(old.make, tuple(items))
    records = sum(isinstance(shape, Record) for shape in shapes.values())
    if len(shapes) > _MOST_SHAPES or records > _MOST_RECORDS or depth > _DEEPEST:
        raise Refusal("a tuple or a text keeps growing here; use a list")
    return tuple(shapes.values())


def general(kind: Kind) -> Kind:
    """Without what is known of the values of its numbers."""

    def of(shape: Shape) -> Shape:
        if isinstance(shape, Record):
            return Record(shape.make, tuple(map(general, shape.items)))
        return Number(shape.type) if isinstance(shape, Number) else shape

    return tuple(map(of, kind))


def parts(kind: Kind) -> Iterator[Shape]:
    """Its shapes, and those inside its records."""
    for shape in kind:
        yield shape
        if isinstance(shape, Record):
            for item in shape.items:
                yield from parts(item)


def shape_words(shape: Shape) -> str:
    """A letter for each of its words: h for a handle, w for a whole number, and f for a float."""
    match shape:
        case Number():
            return "f" if shape.type in FLOATS else "w"
        case List():
            return "h"
        case Row():
            # Its address and its length.
            return "ww"
        case Array():
            # Its block, its offset in that, its sizes and its strides. As in NumPy, they count bytes.
            return "hw" + "ww" * shape.ndim
        case Record():
            return "".join(map(words, shape.items))
    return ""


def words(kind: Kind) -> str:
    """Several shapes share their words, after the tag."""
    if len(kind) == 1:
        return shape_words(kind[0])
    each = [shape_words(shape) for shape in kind]
    return "w" + "".join(letter * max((one.count(letter) for one in each), default=0) for letter in "hwf")


def places(kind: Kind, shape: Shape) -> list[int]:
    """Where the words of this shape lie among those of the kind."""
    letters = words(kind)
    free = {
        letter: [at for at, x in enumerate(letters) if x == letter and at >= (len(kind) > 1)]
        for letter in "hwf"
    }
    return [free[letter].pop(0) for letter in shape_words(shape)]


def entry_layout(kind: Kind) -> tuple[int, int]:
    """The width of a list's entry, and as bits, which of its words are handles."""
    letters = words(kind)
    if "h" in letters[64:]:
        raise Refusal("the entries of this list are too long")
    return max(len(letters), 1), sum(1 << at for at, letter in enumerate(letters) if letter == "h")


def python_type(shape: Shape) -> Any:
    match shape:
        case Number():
            return shape.type
        case List() | Row():
            return list
        case Array():
            return np.ndarray
        case Known():
            return type(shape.thing)
    if isinstance(shape.make, Known):
        return shape.make.thing
    return shape.make if isinstance(shape.make, type) else type(shape.make)


def describe(shape: Shape) -> str:
    """What a message calls it."""
    if isinstance(shape, Array):
        return f"array of {np.dtype(shape.type)} in {shape.ndim} dimension{'s' * (shape.ndim != 1)}"
    if isinstance(shape, Known) and isinstance(shape.thing, np.ndarray):
        return f"array of {shape.thing.dtype}"
    if isinstance(shape, Known) and isinstance(shape.thing, type | Marker | None):
        return str(getattr(shape.thing, "__name__", None) or getattr(shape.thing, "what", None))
    if isinstance(shape, Known) and type(shape.thing) is int:
        return "int of more than 64 bits"
    named = {
        Generator: "iterator",
        Function: "function",
        Phrase: "text that is put together",
        Marker: "method",
        Minimum: "result of minimize_scalar",
    }
    return named.get(kind := python_type(shape)) or f"{'np.' * issubclass(kind, np.generic)}{kind.__name__}"
