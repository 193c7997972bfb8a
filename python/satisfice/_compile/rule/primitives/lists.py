"""Lists in the heap of `rust/core/src/learner/heap.rs`, and those of `stats`."""

from typing import Any

from ...refusal import Refusal
from .. import kinds
from ..kinds import List, Row
from ..listing import AList, Index, listed
from ..writer import TYPES, WORD, Value, Writer, constant, handles, number

TOO_MUCH = "its lists and arrays pass half of the memory"
# The members of a block's `Head`.
_HEAD = ["address", "entries", "room", "references"]
_FIRST_ROOM = 32


def head(w: Writer, handle: Any, name: str) -> Any:
    table = w.tagged(w.b.load(w.at(w.member("heap"), 0)), "table")
    return w.at(table, w.b.add(w.b.mul(handle, WORD(len(_HEAD))), WORD(_HEAD.index(name))))


def read_head(w: Writer, handle: Any, name: str) -> Any:
    return w.tagged(w.b.load(head(w, handle, name)), name)


def new_block(w: Writer, layout: tuple[int, int], room: Any) -> Any:
    """Reuses the block that this place in the code last made, if nothing else refers to it."""
    keeper = w.keeper()
    old = w.tagged(w.b.load(keeper), "keeper")
    b, renewing, ends = w.b, w.block(), list[tuple[Any, list[Value]]]()
    # Entries that hold handles are left to the core, which must let go of their blocks.
    if not layout[1]:
        b.cbranch(w.is_set(old), checking := w.block(), renewing).set_weights([2000, 1])
        b.position_at_end(checking)
        is_alone = b.icmp_unsigned("==", read_head(w, old, "references"), WORD(1))
        fits = b.and_(is_alone, b.icmp_unsigned("<=", room, read_head(w, old, "room")))
        b.cbranch(fits, reusing := w.block(), renewing).set_weights([2000, 1])
        b.position_at_end(reusing)
        w.tagged(b.store(WORD(0), head(w, old, "entries")), "entries")
        ends.append((reusing, [number(int, old)]))
    else:
        b.branch(renewing)
    b.position_at_end(renewing)
    handle = w.external("satisfice_renew", WORD, w.member("heap"), old, *map(WORD, layout), room)
    w.tagged(b.store(handle, keeper), "keeper")
    w.fail_if(b.not_(w.is_set(handle)), TOO_MUCH)
    return w.merge([*ends, (b.block, [number(int, handle)])])[0].words[0]


def address(w: Writer, items: Value) -> Any:
    if isinstance(items.shape, Row):
        return items.words[0]
    return items.span[0] if items.span else read_head(w, items.words[0], "address")


def _size(w: Writer, items: Value) -> Any:
    if isinstance(items.shape, Row):
        return items.words[1]
    if items.span:
        return items.span[1]
    size = read_head(w, items.words[0], "entries")
    size.set_metadata("range", w.b.module.add_metadata([WORD(0), WORD(2**48)]))
    return size


def _places(w: Writer, items: Value, index: Any) -> tuple[list[Any], object]:
    """Pointers to an entry's words, and their region. Lists that share no `Entries` are never the same list."""
    shape, first = items.shape, address(w, items)
    start = w.b.mul(index, WORD(kinds.entry_layout(shape.entry)[0]))
    letters = enumerate(kinds.words(shape.entry))
    places = [w.at(first, w.b.add(start, WORD(place)), TYPES[letter]) for place, letter in letters]
    return places, shape.name if isinstance(shape, Row) else id(shape.of.root)


def _read(w: Writer, items: Value, index: Any) -> Value:
    places, region = _places(w, items, index)
    words = tuple(w.tagged(w.b.load(place), region) for place in places)
    if region == "counts" and items.shape.entry[0].type is int:
        words[0].set_metadata("range", w.b.module.add_metadata([WORD(0), WORD(2**48)]))
    return Value(items.shape.entry, words)


def _write(w: Writer, items: Value, index: Any, value: Value) -> None:
    places, region = _places(w, items, index)
    for word, place in zip(value.words, places, strict=True):
        w.tagged(w.b.store(word, place), region)


def _changed(w: Writer, items: Value, is_resized: bool, value: Value | None = None) -> Value:
    """Notes the change, and gives the value as an entry."""
    if isinstance(items.shape, Row):
        raise Refusal("the lists of `stats` are not to be changed")
    entries = items.shape.of.root
    entries.changed_at, entries.is_resized = entries.changed_at or w.line, entries.is_resized or is_resized
    if value is None:
        return items
    entries.widen(w.lasting(value).kind)
    return w.convert(value, items.shape.entry)


@listed(list)
def _empty(w: Writer) -> Value:
    made: List = w.list_here()
    return Value((made,), (new_block(w, kinds.entry_layout(made.entry), WORD(_FIRST_ROOM)),))


@listed(len)
def _length(w: Writer, items: AList, /) -> Value:
    return number(int, _size(w, items), is_length=True)


@listed()
def position(w: Writer, index: Index, size: Index) -> Value:
    """Python's index as one from the start. It fails if there is no such entry."""
    if index.constant is not None and size.constant is not None:
        return (
            constant(index.constant % size.constant)
            if -size.constant <= index.constant < size.constant
            else w.fail()
        )
    [word], [count] = index.words, size.words
    inside, beyond = w.block(), w.block()
    w.b.cbranch(w.b.icmp_unsigned("<", word, count), inside, beyond).set_weights([2000, 1])
    w.b.position_at_end(beyond)
    w.fail_if(w.b.icmp_unsigned(">=", from_end := w.b.add(word, count), count))
    ends = [(inside, [number(int, word)]), (w.b.block, [number(int, from_end)])]
    return w.merge(ends)[0]


@listed()
def entry(w: Writer, items: AList, index: Index) -> Value:
    """The index must be a `position`."""
    if not items.shape.entry:
        w.fail()
    return w.keep(_read(w, items, index.words[0]))


@listed()
def set_entry(w: Writer, items: AList, index: Index, value: Any) -> Value:
    """The index must be a `position`."""
    value = _changed(w, items, False, value)
    w.exchange(_read(w, items, index.words[0]), value)
    _write(w, items, index.words[0], value)
    return constant(None)


@listed()
def reserve(w: Writer, items: AList, room: Index) -> Value:
    with w.seldom(w.b.icmp_signed(">", room.words[0], read_head(w, items.words[0], "room"))):
        fits = w.external("satisfice_reserve", WORD, w.member("heap"), *items.words, *room.words)
        w.fail_if(w.b.not_(w.is_set(fits)), TOO_MUCH)
    return _changed(w, items, True)


@listed(list.append)
def _append(w: Writer, items: AList, value: Any, /) -> Value:
    value, b = _changed(w, items, True, value), w.b
    size = _size(w, items)
    with w.seldom(b.icmp_signed(">=", size, read_head(w, items.words[0], "room"))):
        reserve(w, items, number(int, b.add(b.add(size, b.lshr(size, WORD(1))), WORD(_FIRST_ROOM))))
    for handle in handles(value):
        w.relink(WORD(0), handle)
    _write(w, items, size, value)
    w.tagged(b.store(b.add(size, WORD(1)), head(w, items.words[0], "entries")), "entries")
    return constant(None)


@listed()
def drop_last(w: Writer, items: AList) -> Value:
    """The list must not be empty."""
    last = w.b.sub(_size(w, _changed(w, items, True)), WORD(1))
    w.tagged(w.b.store(last, head(w, items.words[0], "entries")), "entries")
    if items.shape.entry:
        for handle in handles(_read(w, items, last)):
            w.relink(handle, WORD(0))
    return constant(None)


@listed()
def is_never_empty(w: Writer, items: Any) -> Value:
    shape = items.shape
    is_tuple = issubclass(kinds.python_type(shape), tuple)
    return constant(
        shape.name not in ("news", "draws") if isinstance(shape, Row) else is_tuple and bool(shape.items)
    )
