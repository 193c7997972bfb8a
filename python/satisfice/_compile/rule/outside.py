"""All that a rule takes from Python's objects: its methods, its helpers, their globals, and the kinds of its data.

The compiler sees those only through `Outside.look`, which keeps a trail. Machine code serves any rule for which that
trail leads to the same things. The contents of lists and arrays are no part of it, since they reach the core as data.
"""

import enum
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from ..refusal import Refusal
from . import kinds
from .kinds import Array, Entries, Kind, Known, List, Number, Record
from .listing import entry_of
from .writer import Writer

ABSENT = kinds.UNSET.thing


class Node(NamedTuple):
    """Stands for the object that an earlier step found."""

    number: int


class Step(NamedTuple):
    function: Callable[..., Any]
    given: tuple[Any, ...]
    # None for a field, whose value need only fit.
    digest: Hashable


def is_number(thing: object) -> bool:
    return type(thing) in kinds.NUMBERS and (type(thing) is not int or -(2**63) <= thing < 2**63)


def is_universal(thing: Any) -> bool:
    """Whether it means the same wherever it is found."""
    if type(thing) in (str, type(None), type(...), kinds.Marker, range) or isinstance(thing, np.dtype):
        return True
    is_basic = isinstance(thing, type) and thing.__module__ in ("builtins", "numpy")
    return is_basic or entry_of(thing) is not None


def is_data(thing: Any) -> bool:
    """Whether it goes to the heap. A dict of settings does not, so that each of its values is a constant."""
    if type(thing) is np.ndarray:
        return thing.dtype in (bool, np.int64, np.float64) and thing.flags.aligned
    is_settings = type(thing) is dict and any(isinstance(key, str | enum.Enum) for key in thing)
    return type(thing) in (list, dict) and not is_settings


def is_tuple(thing: object) -> bool:
    return type(thing) is tuple or (isinstance(thing, tuple) and hasattr(thing, "_fields"))


def _digest(thing: Any, first: int) -> Any:
    """`first` is the first step that found this very object."""
    if is_number(thing):
        return type(thing), repr(thing)
    if is_universal(thing):
        return type(thing), thing
    if isinstance(thing, FunctionType):
        return thing.__code__, thing.__code__.co_filename, first
    if is_tuple(thing):
        return tuple, len(thing), type(thing) is tuple
    return "data" if is_data(thing) else (type(thing).__qualname__, first)


def follow(steps: list[Step], rule: object) -> list[Any] | None:
    """What the trail leads to from this rule, or None if that is something else than it was."""
    found, firsts = [rule], {id(rule): 0}
    for function, given, digest in steps:
        try:
            thing = function(*(found[x.number] if isinstance(x, Node) else x for x in given))
        except Exception:
            thing = ABSENT
        first = firsts.setdefault(id(thing), len(found))
        if digest is not None and digest != _digest(thing, first):
            return None
        found.append(thing)
    return found


class Outside:
    def __init__(self, w: Writer, rule: object) -> None:
        self._w, self.steps, self.found = w, list[Step](), [rule]
        self._numbers, self._firsts = dict[Hashable, int](), {id(rule): 0}
        # Whether a field's dict with texts as its keys is taken for constants, and whether one has been.
        self.takes_settings, self.has_settings = True, False

    def look(self, function: Callable[..., Any], *given: Any, is_field: bool = False) -> Node:
        """Calls a function that changes nothing. If it raises, the result is `ABSENT`."""
        if (key := (function, *((type(x), x) for x in given), is_field)) not in self._numbers:
            [*_, thing] = follow([Step(function, tuple(map(self.thing, given)), None)], None) or [ABSENT]
            first = self._firsts.setdefault(id(thing), len(self.found))
            self.steps.append(Step(function, given, None if is_field else _digest(thing, first)))
            self._numbers[key] = len(self.found)
            self.found.append(thing)
        return Node(self._numbers[key])

    def thing(self, given: Any) -> Any:
        return self.found[given.number] if isinstance(given, Node) else given

    def known(self, node: Node) -> Known:
        thing = self.thing(node)
        if is_universal(thing):
            return kinds.known(thing)
        # A field's step has no digest, so the object gets a step that has one.
        self.look(_itself, node)
        first = self._firsts[id(thing)]
        return kinds.SELF if first == 0 else Known(thing, first, first)

    def kind_of(self, thing: Any, locate: Callable[[], Node], is_shared: bool) -> Kind:
        """The kind of a field or a table. `locate` gives its step, which only an object that is no data needs."""

        def of_part(function: Callable[..., Any], place: int, part: Any) -> Kind:
            return self.kind_of(part, lambda: self.look(function, locate(), place, is_field=True), is_shared)

        def list_of(key: Hashable, function: Callable[..., Any], items: Any) -> Kind:
            is_new = (key, is_shared) not in self._w.entries
            entries = self._w.entries.setdefault((key, is_shared), self._w.entries.setdefault(key, Entries()))
            entries.root.is_shared |= is_shared
            types = dict.fromkeys(map(type, items)) if is_new else {}
            entries.widen(tuple(Number(kind) for kind in types if kind in kinds.NUMBERS))
            if any(kind not in kinds.NUMBERS for kind in types):
                for place, item in enumerate(items):
                    entries.widen(of_part(function, place, item))
            return (List(entries),)

        if type(thing) in kinds.NUMBERS:
            return (Number(type(thing)),)
        if type(thing) is range:
            return (Record(range, ((Number(int),),) * 3),)
        if is_tuple(thing):
            make = tuple if type(thing) is tuple else self.known(self.look(type, locate()))
            return (Record(make, tuple(of_part(_entry, *pair) for pair in enumerate(short(thing)))),)
        if type(thing) is list:
            return list_of(id(thing), _entry, thing)
        is_state = not (self.takes_settings or is_shared)
        if type(thing) is dict and (is_state or is_data(thing) or all(map(is_number, thing.values()))):
            slots = self._w.entries.setdefault((id(thing), "slots"), Entries())
            slots.widen((Number(int),))
            keys = list_of((id(thing), "keys"), _entry, thing)
            values = list_of(id(thing), _value, thing.values())
            return (Record(dict, (keys, values, (List(slots),))),)
        self.has_settings |= type(thing) is dict and not is_shared
        if is_data(thing):
            return (Array(np.dtype(thing.dtype.name).type, thing.ndim, is_shared),)
        return (kinds.known(thing) if is_universal(thing) else self.known(locate()),)


def short(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(items) > 1000:
        raise Refusal("a tuple can have at most 1,000 entries here; use a list or an array")
    return items


def _itself(thing: Any) -> Any:
    return thing


def _entry(items: Any, place: int) -> Any:
    return (list(items) if isinstance(items, dict) else items)[place]


def _value(table: dict[Any, Any], place: int) -> Any:
    return list(table.values())[place]
