"""A rule's fields as the words that the core copies for each run."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.checks import Floats
from ..._policies.own.fields import Fields
from ..._policies.rule import PerArm
from ..refusal import Refusal
from .kinds import Kind, kind_of_field

Words = NDArray[np.uint64]

DTYPES = {"bool": np.int64, "int": np.int64, "float": np.float64}

# Each text that a rule has met, by the number that stands for it in this process.
TEXTS: dict[str, int] = {}


def text_number(text: str) -> int:
    return TEXTS.setdefault(text, len(TEXTS))


class Slot(NamedTuple):
    """A field's words. The first says whether it is other than None.

    A row, list or array then has the place and the count of its first entries, which stand after all slots, and
    an array its shape. Last comes the value as numba holds it, which a list or an array gets when the run starts.
    """

    kind: Kind
    start: int

    @property
    def has_entries(self) -> bool:
        return self.kind.form in ("row", "list", "array")

    @property
    def owns_memory(self) -> bool:
        return self.kind.form in ("list", "array")

    @property
    def value(self) -> int:
        shape: int = self.kind.detail if self.kind.form == "array" else 0
        return self.start + 1 + 2 * self.has_entries + shape

    @property
    def end(self) -> int:
        form, detail = self.kind.form, self.kind.detail
        size: int = (
            5 + 2 * detail
            if form == "array"
            else detail
            if form == "tuple"
            else {"row": 0, "list": 2}.get(form, 1)
        )
        return self.value + size


Layout = dict[str, Slot]


def lay_out(kinds: Mapping[str, Kind]) -> Layout:
    # Word 0 says whether the run has started.
    layout, start = {}, 1
    for name, kind in kinds.items():
        layout[name] = Slot(kind, start)
        start = layout[name].end
    return layout


def size_of(layout: Layout) -> int:
    return max((slot.end for slot in layout.values()), default=1)


def _words(name: str, numbers: Any, kind: Kind) -> Words:
    try:
        return np.array(numbers, DTYPES[kind.number]).ravel().view(np.uint64)
    except OverflowError:
        raise Refusal(f"self.{name} is too large for 64 bits") from None


def encode(layout: Layout, values: Mapping[str, Any], arms: int) -> tuple[Words, int]:
    """The state that a run starts in, and how many of its words hold all that is reported."""
    head = np.zeros(size_of(layout), np.uint64)
    parts, reported = [head], head.size
    for name in sorted(layout, key=lambda name: not isinstance(values[name], PerArm)):
        (kind, start), slot, value = layout[name], layout[name], values[name]
        if value is None:
            continue
        head[start] = 1
        if not slot.has_entries:
            number = (
                text_number(value) if kind.form == "text" else value.value if kind.form == "enum" else value
            )
            head[slot.value : slot.end] = _words(name, number, kind)
            continue
        if kind.form == "list" and kind.detail > 1 and value:
            raise Refusal(
                f"self.{name} starts as a list of lists; make it a NumPy array, or fill it in `choose`"
            )
        entries = _words(name, np.full(arms, value.start) if isinstance(value, PerArm) else value, kind)
        shape = value.shape if kind.form == "array" else ()
        head[start + 1 : slot.value] = sum(part.size for part in parts), entries.size, *shape
        parts.append(entries)
        reported += entries.size * isinstance(value, PerArm)
    return np.concatenate(parts), reported


def fits(kind: Kind, value: Any, arms: int) -> bool:
    """Whether a field of this kind can start with the value, and hold it unchanged."""
    if value is None:
        return kind.optional
    try:
        found = kind_of_field("", value)._replace(optional=kind.optional)
    except Refusal:
        return False
    if kind.form == "row" and found.form == "list" and len(value) == arms:
        found = found._replace(form="row")
    if found.form == "list" and not value:
        return kind.form == "list"
    return (found.form, found.detail) == (kind.form, kind.detail) and kind.joined(found) == kind


def final_rows(layout: Layout, fields: Fields, states: Any, arms: int) -> Floats:
    """As `final_row` gives them for a plain rule. `states` has a row of reported words for each run."""
    columns = [np.empty((len(states), 0))]
    for name, field in fields.items():
        slot = layout[name]
        first, known = slot.value, states[:, slot.start] == 1
        if field.per_arm:
            first = int(states[0, slot.start + 1])
        values = states[:, first : first + field.width(arms)].view(DTYPES[slot.kind.number])
        columns.append(np.where(known[:, None], values, math.nan))
    return np.hstack(columns).ravel()
