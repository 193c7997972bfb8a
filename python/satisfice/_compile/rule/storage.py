"""Python's objects as the words of a heap, and back. What is one list or array on one side is one on the other."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _core
from ..._policies.blueprint import byte_bounds
from . import kinds
from .kinds import FLOATS, Array, Kind, Known, List, Number, Phrase, Record, Row, Shape
from .outside import is_data, is_number, is_tuple

_ALL = 2**64 - 1


class Unfit(Exception):
    """The machine code has no place for such a value."""


class _Memory:
    """An array that lies elsewhere, as NumPy takes it. It keeps its `owner` alive."""

    def __init__(
        self, owner: object, address: int, dtype: Any, *layout: Any, is_read_only: bool = False
    ) -> None:
        self.owner, (shape, strides) = owner, layout
        self.__array_interface__ = {
            "data": (address, is_read_only),
            "typestr": np.dtype(dtype).str,
            "shape": shape,
            "strides": strides,
            "version": 3,
        }


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)


class Storage:
    """`found` has the objects that `Outside` numbers. An array that is read lies in the heap, and is no copy."""

    def __init__(self, heap: _core.Heap, found: list[Any]) -> None:
        self.heap, self._found = heap, found
        self._read: dict[Any, Any] = {}
        # By an object's id: itself, its shape and its words.
        self._written: dict[int, tuple[object, Shape, list[int]]] = {}
        self._blocks: dict[int, tuple[int, int]] = {}

    def _thing(self, shape: Known) -> Any:
        return shape.thing if shape.node is None else self._found[shape.node]

    def read(self, kind: Kind, words: Sequence[int]) -> Any:
        shape = kind[words[0] if len(kind) > 1 else 0]
        words = [words[place] for place in kinds.places(kind, shape)] if len(kind) > 1 else words
        match shape:
            case Number():
                [word] = words[:1]
                return shape.type(
                    struct.unpack("d", struct.pack("Q", word))[0] if shape.type in FLOATS else _signed(word)
                )
            case Known():
                return self._thing(shape)
            case Row():
                return self._entries(shape.entry, words[0], words[1])
            case List():
                if (handle := words[0]) not in self._read:
                    self._read[handle] = []
                    self._read[handle] += self._entries(shape.entry, *self.heap.place(handle)[:2])
                return self._read[handle]
            case Array():
                handle, offset, *layout = key = tuple(map(_signed, words))
                address, _, size = self.heap.place(handle)
                self._blocks[handle] = address, address + 8 * size
                sizes, strides = tuple(layout[: shape.ndim]), tuple(layout[shape.ndim :])
                memory = _Memory(
                    self.heap, address + offset, shape.type, sizes, strides, is_read_only=shape.is_read_only
                )
                return self._read.setdefault(key, np.asarray(memory))
        items, start = [], 0
        for item in shape.items:
            items.append(self.read(item, words[start : (start := start + len(kinds.words(item)))]))
        if shape.make is dict:
            return self._read.setdefault((dict, words[0]), dict(zip(*items[:2], strict=True)))
        make: Any = self._thing(shape.make) if isinstance(shape.make, Known) else shape.make
        return (
            tuple(items) if make is tuple else (make.function if isinstance(make, Phrase) else make)(*items)
        )

    def _entries(self, kind: Kind, address: int, count: int) -> list[Any]:
        if not count:
            return []
        words = np.asarray(_Memory(self.heap, address, np.uint64, (count, kinds.entry_layout(kind)[0]), None))
        if len(kind) == 1 and isinstance(number := kind[0], Number):
            numbers: Any = words[:, 0].view(float if number.type in FLOATS else np.int64).astype(number.type)
            return list(numbers) if issubclass(number.type, np.generic) else numbers.tolist()
        return [self.read(kind, entry) for entry in words.tolist()]

    def write(self, thing: Any, kind: Kind, is_shared: bool = False) -> list[int]:
        """All runs share the blocks of what `is_shared`."""
        fitting = [shape for shape in kind if self._fits(thing, shape, is_shared)]
        if not fitting:
            raise Unfit
        shape = min(fitting, key=lambda x: isinstance(x, Array) and x.is_read_only)
        if len(kind) == 1:
            return self._words(thing, shape, is_shared)
        words = [0] * len(kinds.words(kind))
        words[0] = next(tag for tag, other in enumerate(kind) if other is shape)
        for place, word in zip(kinds.places(kind, shape), self._words(thing, shape, is_shared), strict=True):
            words[place] = word
        return words

    def _fits(self, thing: Any, shape: Shape, is_shared: bool) -> bool:
        match shape:
            case Number():
                return type(thing) is shape.type and is_number(thing)
            case Known():
                return thing is self._thing(shape) or (type(thing) is str and thing == shape.thing)
            case List():
                return type(thing) is list and (shape.of.root.is_shared or not is_shared)
            case Array():
                is_like = type(thing) is np.ndarray and is_data(thing) and thing.dtype == shape.type
                return (
                    is_like
                    and thing.ndim == shape.ndim
                    and (shape.is_read_only or (thing.flags.writeable and not is_shared))
                )
            case Record():
                make = self._thing(shape.make) if isinstance(shape.make, Known) else shape.make
                return type(thing) is make and (not is_tuple(thing) or len(thing) == len(shape.items))
        return False

    def _words(self, thing: Any, shape: Shape, is_shared: bool) -> list[int]:
        if isinstance(shape, Number):
            return [
                struct.unpack("Q", struct.pack("d", thing))[0] if shape.type in FLOATS else int(thing) & _ALL
            ]
        if isinstance(shape, Known):
            return []
        if isinstance(shape, Record) and shape.make is not dict:
            items = thing if is_tuple(thing) else (thing.start, thing.stop, thing.step)
            return [
                x
                for item, kind in zip(items, shape.items, strict=True)
                for x in self.write(item, kind, is_shared)
            ]
        if id(thing) not in self._written:
            self._written[id(thing)] = thing, shape, self._new_block(thing, shape, is_shared)
        if not isinstance(shape, Array) and self._written[id(thing)][1] != shape:
            raise Unfit
        return self._written[id(thing)][2]

    def _new_block(self, thing: Any, shape: Shape, is_shared: bool) -> list[int]:
        if isinstance(shape, Record):
            keys, values, slots = shape.items
            lists = (
                (list(thing), keys, is_shared),
                (list(thing.values()), values, is_shared),
                (list[int](), slots, False),
            )
            return [word for given in lists for word in self.write(*given)]
        if isinstance(shape, Array):
            return [word & _ALL for word in (*self._place(thing, is_shared), *thing.shape, *thing.strides)]
        assert isinstance(shape, List)
        kind, layout = shape.entry, kinds.entry_layout(shape.entry)
        if len(kind) == 1 and isinstance(kind[0], Number) and set(map(type, thing)) <= {kind[0].type}:
            try:
                words = np.array(thing, float if kind[0].type in FLOATS else np.int64).view(np.uint64)
            except OverflowError:
                raise Unfit from None
        else:
            words = np.array(
                [self.write(entry, kind, is_shared) or [0] for entry in thing], np.uint64
            ).ravel()
        return [self.heap.add(words, len(thing), layout, is_shared)]

    def _place(self, array: Any, is_shared: bool) -> tuple[int, int]:
        """Its block and its offset. A copy keeps the strides, since the order of NumPy's sums follows them."""
        start = array.__array_interface__["data"][0]
        for handle, (low, high) in self._blocks.items():
            if low <= start < high:
                return handle, start - low
        is_view = isinstance(array.base, np.ndarray) and array.size and not is_shared
        low, high = byte_bounds(array.base if is_view else array) if array.size else (start, start)
        words = np.zeros((size := high - low) // 8 + 1, np.uint64)
        if size:
            words.view(np.uint8)[:size] = np.asarray(_Memory(array, low, np.uint8, (size,), None))
        handle = self.heap.add(words, 0, (1, 0), is_shared)
        if is_view:
            # The other views of its base then find this block.
            self._blocks[handle] = low, high
        return handle, start - low
