"""A rule's fields as Python objects again, from the words that the core keeps."""

import functools
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

from .fields import Field, value_type
from .frame import frame_of_state
from .state import DTYPES, TEXTS, Layout, Slot, Words


@functools.cache
def _reader(slot: Slot) -> Any:
    """Only numba can read a list or an array of its own."""
    signature = value_type(slot.kind)(types.uintp)

    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        present = slot._replace(kind=slot.kind._replace(optional=False))
        return Field(context, builder, frame_of_state(builder, given[0]), present).get()

    read = intrinsic(lambda typing, address: (signature, generate))
    # It is a copy, so that plain Python cannot change what the machine code holds.
    return numba.njit(lambda address: read(address).copy())


def _value(slot: Slot, words: Words) -> Any:
    form, number, detail, _ = slot.kind
    # Until the first choice has made them, a list and an array have only their first entries.
    if slot.owns_memory and words[0]:
        return _reader(slot)(words.ctypes.data)
    first, count, *shape = words[slot.start + 1 : slot.value].tolist() or (slot.value, slot.end - slot.value)
    values = words[first : first + count].view(DTYPES[number]).astype(number)
    if slot.has_entries:
        return values.reshape(shape) if form == "array" else values.tolist()
    if form == "tuple":
        return tuple(values.tolist())
    return (
        list(TEXTS)[values[0]] if form == "text" else detail(values[0]) if form == "enum" else values.item()
    )


def fields_in(layout: Layout, words: Words) -> dict[str, Any]:
    return {name: _value(slot, words) if words[slot.start] else None for name, slot in layout.items()}


def with_lists_of(layout: Layout, now: Words, before: Words) -> Words:
    """The words from `before` a choice, but for the lists and arrays, which that choice may have freed."""
    words = before.copy()
    if before[0]:
        for slot in layout.values():
            if slot.owns_memory:
                words[slot.start : slot.end] = now[slot.start : slot.end]
    return words
