"""Keeps one batch of runs from inheriting what an index function remembers of another.

An object is copied for each batch. A closure or a global is shared with the user's program, which may well
read it afterwards, so it is watched instead.
"""

import contextlib
import io
import itertools
import pickle
import random
import warnings
from types import CellType, CodeType, FunctionType
from typing import Any

import numpy as np

from ..._base.text import brief
from . import pickling

# Copies of these would give every batch the same draws.
_GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
# Watching gives up on more objects than this, and passes over longer arrays.
_MOST_WATCHED = 2**17


class _Snapshot:
    """What cannot change, or cannot be copied, is shared with the copies. So are functions, unless `watching`."""

    def __init__(self, code: object, watching: bool) -> None:
        self._shared: list[object] = []
        self._watching, self._met = watching, itertools.count()
        self.data = pickling.dumps(code, self._stand_in)

    def _stand_in(self, thing: Any) -> int | None:
        if self._watching and next(self._met) > _MOST_WATCHED:
            raise OverflowError
        if type(thing) in pickling.PLAIN or (
            self._watching and isinstance(thing, FunctionType | CodeType | CellType)
        ):
            return None
        if isinstance(thing, np.ndarray):
            copied = thing.flags.writeable and not isinstance(thing, np.memmap)
            copied &= not self._watching or thing.size <= _MOST_WATCHED
        else:
            copied = not isinstance(thing, _GENERATORS) and isinstance(pickling.recipe(thing), tuple)
        if copied:
            return None
        self._shared.append(thing)
        return len(self._shared) - 1

    def copy(self) -> Any:
        kind = type("Unpickler", (pickle.Unpickler,), {"persistent_load": self._shared.__getitem__})
        return kind(io.BytesIO(self.data)).load()


class Copies:
    def __init__(self, index: Any, name: str) -> None:
        self._index, self._name, self._batches = index, name, itertools.count(1)
        self._object: _Snapshot | None = None
        self._untouched: _Snapshot | None = None
        if not isinstance(index, FunctionType):
            try:
                (snapshot := _Snapshot(index, watching=False)).copy()
                self._object = snapshot
            except Exception as error:
                cause = f"{brief(name)} cannot be copied ({brief(str(error))}), so all batches of runs share its state"
                warnings.warn(cause, stacklevel=2)
        with contextlib.suppress(Exception):
            self._untouched = _Snapshot(index, watching=True)

    def for_batch(self, first_arguments: tuple[Any, ...]) -> Any:
        batch = next(self._batches)
        # The second, fourth, eighth and so on, since a function that keeps a record grows.
        if batch > 1 and batch.bit_count() == 1 and self._inherits(first_arguments):
            raise ValueError(
                f"{brief(self._name)} keeps state in a closure, a global or a default argument, so one batch of runs "
                "would inherit it from another; keep it in an object with __call__, of which each batch gets a copy"
            )
        return self._index if self._object is None else self._object.copy()

    def _inherits(self, arguments: tuple[Any, ...]) -> bool:
        """Whether it answers otherwise than it would have at first. Only copies are asked."""
        if self._untouched is None:
            return False
        try:
            if (now := _Snapshot(self._index, watching=True)).data == self._untouched.data:
                return False
            first, again, current = (
                np.array(s.copy()(*arguments)) for s in (self._untouched, self._untouched, now)
            )
        except Exception:
            # If it is the user's, the real call raises it too.
            return False
        # Random answers say nothing.
        return np.array_equal(first, again) and not np.array_equal(first, current)
