"""Machine code together with the values of one rule."""

import contextlib
from collections import Counter, defaultdict
from typing import Any

from ... import _core
from ..._base import limits
from ..._policies.own.fields import Fields
from ..._policies.own.lines import Line
from ..cache import building
from ..refusal import Refusal
from . import kinds
from .build import RuleMachine, build
from .frame import Fading
from .kinds import List
from .outside import ABSENT, follow
from .storage import Storage, Unfit

# By the name of the rule's class and what it reports. One of them serves a rule whose trail leads to the same things.
MACHINES = defaultdict[object, list[RuleMachine]](list)


class Fitted:
    """`found` has the objects on the machine code's trail. It raises `Unfit` if the code has no place for a value."""

    def __init__(self, machine: RuleMachine, found: list[Any]) -> None:
        self.machine, self._found = machine, found
        self.first = self._heap({})
        self.changing = {
            name: x for name, x in machine.layout.items() if isinstance(name, str) and x.can_change
        }
        self.prints = any(question.function is print for question in machine.questions)
        self.answered = Counter[int]()

    def heap_for(self, fields: dict[str, Any]) -> _core.Heap | None:
        """The heap at a run's start but with these fields, or None if the machine code has no place for them."""
        try:
            return self._heap(fields)
        except Unfit:
            return None

    def _heap(self, fields: dict[str, Any]) -> _core.Heap:
        heap, layout = _core.Heap(int(limits.usable_memory()) // 8), self.machine.layout
        storage, words = Storage(heap, self._found), {}
        # What a run changes through a field is its own, even if a table leads there too.
        for name, place in sorted(layout.items(), key=lambda pair: pair[1].is_shared):
            value = (
                fields.get(name, self._found[place.node])
                if isinstance(name, str)
                else self._found[place.node]
            )
            words[name] = storage.write(value, place.kind, place.is_shared and name not in fields)
        flat = [word for name in layout for word in words[name]]
        letters = "".join(kinds.words(place.kind) for place in layout.values())
        heap.set_fields(
            flat,
            [word for word, x in zip(flat, letters, strict=True) if x == "h"],
            self.machine.words - len(flat),
        )
        return heap

    def fields_in(self, heap: _core.Heap) -> dict[str, Any]:
        """The fields that a run can change, and has set. Their arrays lie in the heap."""
        storage, words = Storage(heap, self._found), heap.fields()
        values = {name: storage.read(place.kind, words[place.words]) for name, place in self.changing.items()}
        return {name: value for name, value in values.items() if value is not ABSENT}

    def rows(self, per_arm: list[str]) -> list[int] | None:
        """The words with the handles of these lists, unless one may be something that the core cannot take arms out of."""
        places = [self.machine.layout[name] for name in per_arm if name in self.machine.layout]
        for [shape, *others], *_ in places:
            if others or not isinstance(shape, List) or kinds.entry_layout(shape.entry)[1]:
                return None
        return [place.start for place in places]

    def fault(self, code: int) -> tuple[str, Line | None]:
        return self.machine.faults[-1 - code] if code < 0 else ("", None)

    def answer(self, site: int, words: list[int], heap: _core.Heap) -> list[int]:
        """The core calls this for what the machine code leaves to Python."""
        self.answered[site] += 1
        return self.machine.questions[site].answer(Storage(heap, self._found), words)


def fitted(rule: object, reported: Fields, per_arm: list[str], fading: Fading) -> Fitted:
    """Compiles it if need be. `rule` is a run's copy."""
    machines = MACHINES[
        type(rule).__qualname__, *((name, x.per_arm) for name, x in reported.items()), *per_arm, fading
    ]
    with building():
        for machine in reversed(machines):
            if (found := follow(machine.trail, rule)) is not None:
                with contextlib.suppress(Unfit):
                    return Fitted(machine, found)
        machine, found = build(rule, reported, set(per_arm), fading)
        try:
            result = Fitted(machine, found)
        except Unfit:
            raise Refusal("a whole number in a field or a table passes 64 bits") from None
        machines.append(machine)
        return result
