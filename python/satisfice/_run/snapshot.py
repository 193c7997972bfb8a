"""What the user's variables and containers held at one time, which can be put back in place."""

import array
import functools
import operator
import zlib
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._policies.own.fingerprint import blocks
from .._policies.own.reach import Node, Variable, class_body, entries_of, key

# Arrays are copied up to this size in all, the smallest first. The others are most likely tables, and get a checksum.
_COPIED_BYTES = 2**26

# The places that runs have changed in this process. They hold records and caches, and no settings.
WRITTEN: set[str] = set()


class Held(NamedTuple):
    """What one variable, container or class held."""

    place: str
    thing: Any
    content: Any  # It is None for an array that was not copied.
    checksum: int = 0

    def __str__(self) -> str:
        return f"the class {self.thing.__name__}" if isinstance(self.thing, type) else self.place

    def has_changed(self) -> bool:
        if isinstance(self.thing, np.ndarray):
            return _checksum(self.thing) != self.checksum
        now = _content(self.thing)
        if isinstance(self.thing, type):
            # Each attribute that it had is a variable of its own.
            return bool(now.keys() != self.content.keys())
        if type(now) is list:
            return len(now) != len(self.content) or any(map(operator.is_not, now, self.content))
        return bool(now != self.content)

    def put_back(self) -> None:
        thing, content = self.thing, self.content
        if isinstance(thing, Variable):
            _assign(thing.holder, thing.name, content)
        elif isinstance(thing, type):
            for name in class_body(thing).keys() ^ content.keys():
                _assign(thing, name, [content[name]] if name in content else [])
        elif isinstance(thing, np.ndarray):
            if content is not None and thing.flags.writeable and thing.shape == content.shape:
                np.copyto(thing, content)
        elif isinstance(thing, dict):
            thing.clear()
            for name, value in zip(content[::2], content[1::2], strict=True):
                thing[name] = value
        elif isinstance(thing, set | deque):
            thing.clear()
            (thing.update if isinstance(thing, set) else thing.extend)(content)
        else:
            thing[:] = array.array(thing.typecode, content) if isinstance(thing, array.array) else content


def _checksum(values: Any) -> int:
    return functools.reduce(lambda so_far, block: zlib.crc32(block, so_far), blocks(values), 0)


def _content(thing: Any) -> Any:
    if isinstance(thing, Variable):
        return thing.value()
    if isinstance(thing, set | type):
        return set(thing) if isinstance(thing, set) else class_body(thing)
    return bytes(thing) if isinstance(thing, bytearray | array.array) else entries_of(thing)


def _assign(holder: Any, name: str, value: list[Any]) -> None:
    """An empty `value` unsets the variable."""
    if type(holder) is dict:
        (operator.setitem if value else operator.delitem)(holder, name, *value)
    else:
        # The dataclass may be frozen.
        kind: Any = type if isinstance(holder, type) else object
        (kind.__setattr__ if value else kind.__delattr__)(holder, name, *value)


def hold(place: str, thing: Any, copied: bool = True) -> Held:
    if isinstance(thing, np.ndarray):
        return Held(place, thing, np.array(thing) if copied else None, _checksum(thing))
    return Held(place, thing, _content(thing))


class Snapshot:
    def __init__(self, nodes: Iterable[Node]) -> None:
        found: dict[object, tuple[str, Any]] = {}
        kinds = Variable, type, np.ndarray, dict, list, set, deque, bytearray, array.array
        # Only these show a place to be a record. A library's object may change its attributes when it is only read.
        self._records = set[int]()
        for place, thing, _, is_sealed in nodes:
            if not isinstance(thing, type):
                self._records.add(id(thing))
            for part in () if is_sealed else (thing, getattr(thing, "__dict__", None)):
                if isinstance(part, kinds):
                    found.setdefault(key(part), (place, part))
        self.held, self._seen_to_change = dict[object, Held](), dict[int, Held]()
        room = _COPIED_BYTES
        for name, (place, thing) in sorted(found.items(), key=lambda item: _size(item[1][1])):
            room -= _size(thing)
            self.held[name] = hold(place, thing, room >= 0 or place in WRITTEN)

    def changed(self, large_too: bool = False) -> list[Held]:
        """What the things that have changed since held then."""
        found = [x for x in self.held.values() if (large_too or x.content is not None) and x.has_changed()]
        self._seen_to_change |= {id(held): held for held in found if held.content is not None}
        WRITTEN.update(held.place for held in found if id(held.thing) in self._records)
        return found

    def changed_again(self) -> list[Held]:
        """A quicker `changed`, which looks only at the things that it has found before, and at no large table."""
        return [held for held in self._seen_to_change.values() if held.has_changed()]


def _size(thing: object) -> int:
    return thing.nbytes if isinstance(thing, np.ndarray) else 0
