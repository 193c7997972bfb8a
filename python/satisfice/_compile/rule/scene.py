"""A rule's fields as Python objects again, from the words of a run that failed."""

from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

from .fields import Field, value_type
from .frame import frame_of_state
from .state import DTYPES, TEXTS, Layout, Slot, Words


def _owned(slot: Slot, words: Words) -> Any:
    """Only numba can read a list or an array of its own."""
    signature = value_type(slot.kind)(types.uintp)

    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        present = slot._replace(kind=slot.kind._replace(optional=False))
        return Field(context, builder, frame_of_state(builder, given[0]), present).get()

    read = intrinsic(lambda typing, address: (signature, generate))
    return numba.njit(lambda address: read(address))(words.ctypes.data)


def _value(slot: Slot, words: Words) -> Any:
    form, number, detail, _ = slot.kind
    if form in ("list", "array"):
        return _owned(slot, words)
    first, count = words[slot.start + 1 : slot.value].tolist() or (slot.value, slot.end - slot.value)
    values = words[first : first + count].view(DTYPES[number]).astype(number).tolist()
    if form in ("row", "tuple"):
        return values if form == "row" else tuple(values)
    return list(TEXTS)[values[0]] if form == "text" else detail(values[0]) if form == "enum" else values[0]


def fields_in(layout: Layout, words: Words) -> dict[str, Any]:
    """Lists and arrays are left out until the first choice has made them."""
    made = {
        name: slot for name, slot in layout.items() if words[0] or slot.kind.form not in ("list", "array")
    }
    return {name: _value(slot, words) if words[slot.start] else None for name, slot in made.items()}
