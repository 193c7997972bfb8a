"""Tuples, ranges and other records; objects that are known in advance; and the library's ways to stop."""

import operator
from collections.abc import Callable
from types import FunctionType
from typing import Annotated, Any, TypeAlias

import numpy as np

from ...refusal import Refusal
from .. import kinds
from ..kinds import NONE, Known, List, Marker, Number, Phrase, Shape
from ..listing import ARange, ASlice, ATuple, Index, is_made, is_sequence, listed
from ..writer import WORD, Value, Writer, constant, number, record
from .lists import entry

# Turns of a rule's loops between two looks at whether the user has interrupted.
TURNS = 2**16


def _is_constant(shape: Shape) -> bool:
    if isinstance(shape, Number):
        return shape.constant is not None
    return isinstance(shape, Known) and not isinstance(shape.thing, Marker)


def _is_text(shape: Shape) -> bool:
    return kinds.python_type(shape) in (str, Phrase)


Constant: TypeAlias = Annotated[Any, _is_constant]
Text: TypeAlias = Annotated[Any, _is_text]
ATable: TypeAlias = Annotated[Any, lambda x: isinstance(x, Known) and type(x.thing) in (dict, set, frozenset)]


@listed()
def stop(w: Writer, reason: Constant) -> Value:
    """Fails with a reason, for a case in which plain Python might not raise."""
    w.fail(reason.constant)


@listed()
def refuse(w: Writer, reason: Constant) -> Value:
    raise Refusal(reason.constant)


@listed("spend")
@listed()
def spend(w: Writer, turns: Index) -> Value:
    """Counts the turns that a loop is about to take, so that a long one can be interrupted."""
    b, left = w.b, w.turns
    b.store(rest := b.sub(b.load(left), turns.words[0]), left)
    with w.seldom(b.icmp_signed("<", rest, WORD(0))):
        b.store(WORD(TURNS), left)
        w.fail_if(
            w.is_set(w.external("satisfice_stopped", WORD, traits=["inaccessiblememonly"])), "it is stopped"
        )
    return constant(None)


@listed()
def spend_if_nested(w: Writer, turns: Index) -> Value:
    """A single pass over a list ends soon enough, so only a loop inside another is counted."""
    result: Value = spend(w, turns) if w.loops else constant(None)
    return result


@listed()
def is_length(w: Writer, value: Index) -> Value:
    return constant(value.shape.is_length)


@listed()
def made(w: Writer, make: Constant, *items: Any) -> Value:
    return record(make.constant, *items)


@listed()
def parts(w: Writer, value: Any) -> Value:
    """A record's items, as a tuple."""
    return record(tuple, *value.items)


@listed(range.start, range.stop, range.step)
def _bound(w: Writer, function: Any, values: ARange, /) -> Value:
    item: Value = values.items[["start", "stop", "step"].index(function.__name__)]
    return item


@listed(slice)
def _slice(w: Writer, first: Any, second: Any = None, step: Any = None, /) -> Value:
    none = constant(None)
    return record(slice, first, second, step or none) if second else record(slice, none, first, none)


@listed(tuple)
def _tuple(w: Writer, items: ATuple = None, /) -> Value:
    return record(tuple, *(items.items if items else ()))


@listed(len)
def _count(w: Writer, items: ATuple, /) -> Value:
    return constant(len(items.shape.items))


@listed(operator.add)
def _joined(w: Writer, first: ATuple, second: ATuple, /) -> Value:
    return record(tuple, *first.items, *second.items)


@listed(operator.mul)
def _repeated(w: Writer, items: ATuple, count: Index, /) -> Value:
    if count.constant is None or count.constant * len(items.items) > 1000:
        raise Refusal("a tuple's length must be a small constant; use a list")
    return record(tuple, *items.items * count.constant)


@listed(entry)
def _item(w: Writer, items: ATuple, index: Index) -> Value:
    if not items.items:
        w.fail()
    if index.constant is not None:
        item: Value = items.items[index.constant] if index.constant < len(items.items) else w.fail()
        return item
    cases: list[Callable[[], Value]] = [lambda x=item: x for item in items.items]  # type: ignore[misc]
    return w.switch(index.words[0], cases)


def _has_constant_bounds(_: Shape, part: Any) -> bool:
    return all(len(kind) == 1 and _is_constant(kind[0]) for kind in part.items)


@listed(operator.getitem, when=_has_constant_bounds)
def _some_items(w: Writer, items: ATuple, part: ASlice, /) -> Value:
    try:
        return record(tuple, *items.items[slice(*(bound.constant for bound in part.items))])
    except (TypeError, ValueError):
        w.fail()


@listed("unpack")
def _unpack(w: Writer, items: Any, count: Constant) -> Value:
    if is_made(items.shape, tuple):
        return record(tuple, *items.items) if len(items.items) == count.constant else w.fail()
    return w.split(
        [items if is_sequence(items.shape) else w.call(list, items)], lambda x: _taken(w, x, count)
    )


def _taken(w: Writer, items: Value, count: Value) -> Value:
    w.fail_if(w.b.icmp_signed("!=", *w.call(len, items).words, *count.words))
    return record(tuple, *(w.call(entry, items, place) for place in range(count.constant)))


@listed(operator.not_)
def _not(w: Writer, value: Any, /) -> Value:
    truth = w.call(bool, value)
    return (
        number(bool, w.b.xor(truth.words[0], WORD(1)))
        if truth.constant is None
        else constant(not truth.constant)
    )


@listed(operator.is_)
def _is(w: Writer, a: Any, b: Any, /) -> Value:
    first, second = a.shape, b.shape
    if kinds.python_type(first) is not kinds.python_type(second) and not (
        _is_text(first) and _is_text(second)
    ):
        return constant(False)
    if isinstance(first, Known) and isinstance(second, Known) and not _is_text(first):
        return constant(first == second)
    if kinds.python_type(first) in kinds.TRUTHS or (isinstance(first, List) and isinstance(second, List)):
        return w.truth(w.b.icmp_unsigned("==", *a.words, *b.words))
    raise Refusal(f"`is` cannot be compiled between two of {kinds.describe(first)}; use ==")


@listed(isinstance)
def _is_instance(w: Writer, value: Any, kind: Any, /) -> Value:
    options = kind.items if is_made(kind.shape, tuple) else [kind]
    own = kinds.python_type(value.shape)
    if own in (kinds.Function, kinds.Generator, Marker) or any(x.constant is None for x in options):
        raise Refusal(f"isinstance cannot be compiled for this {kinds.describe(value.shape)}")
    if isinstance(value.shape, Known):
        return constant(any(w.defined(w.look(isinstance, value, option)).constant for option in options))
    own = (
        value.shape.make
        if isinstance(getattr(value.shape, "make", None), Known)
        else str
        if own is Phrase
        else own
    )
    return constant(any(w.defined(w.look(issubclass, own, option)).constant for option in options))


def _has_no_code(*shapes: Shape) -> bool:
    """Whether Python can compare and index these in advance, since none has code of a user's for that."""

    def is_fit(kind: Any) -> bool:
        own = ("__eq__", "__ne__", "__bool__", "__len__", "__getitem__", "__contains__")
        return not any(isinstance(getattr(kind, name, None), FunctionType) for name in own)

    return any(isinstance(x, Known) for x in shapes) and all(is_fit(kinds.python_type(x)) for x in shapes)


@listed(operator.or_, when=lambda *shapes: all(isinstance(getattr(x, "thing", 0), type) for x in shapes))
@listed(bool, len, operator.eq, operator.ne, operator.getitem, operator.contains, when=_has_no_code)
@listed(dict.get, str.startswith, float, int, np.finfo, np.iinfo, when=_has_no_code)
def _in_advance(w: Writer, function: Any, owner: Constant, /, *given: Constant) -> Value:
    return w.defined(w.look(function, owner, *given))


def _differ(a: Shape, b: Shape) -> bool:
    """Whether Python finds these equal only if they are the same object."""
    types = kinds.python_type(a), kinds.python_type(b)
    is_apart = any(
        isinstance(x, Known) and (x == NONE or kind is str or kind.__eq__ is object.__eq__)
        for x, kind in zip((a, b), types, strict=True)
    )
    return is_apart and not any(isinstance(x, kinds.Array) or kinds.python_type(x) is Phrase for x in (a, b))


@listed(operator.eq, operator.ne, when=_differ)
def _unlike(w: Writer, function: Any, a: Any, b: Any, /) -> Value:
    if any(isinstance(x.shape, Number) for x in (a, b)):
        # A number of NumPy's answers a text with a truth of NumPy's.
        return constant(
            function(*(x.shape.type(1) if isinstance(x.shape, Number) else x.constant for x in (a, b)))
        )
    return constant(function is operator.ne)


@listed()
def members(w: Writer, table: ATable) -> Value:
    """The keys of a dict from outside, or the members of a set, as a tuple."""
    return w.look(tuple, table)


@listed(str, repr, format, str.format)
def _phrase(w: Writer, function: Any, *given: Any) -> Value:
    return record(Phrase(function), *given)


@listed(operator.add, operator.mod, operator.mul)
def _longer_phrase(w: Writer, function: Any, text: Text, more: Any, /) -> Value:
    return record(Phrase(function), text, more)
