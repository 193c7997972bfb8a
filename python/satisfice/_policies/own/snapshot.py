"""An own policy as it is now, from which copies are made."""

import abc
import copy
import io
import math
import pickle
from types import CellType, CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from . import generators, pickling


def _fill_class(kind: type, body: dict[str, Any]) -> None:
    for name, value in body.items():
        setattr(kind, name, value)
    abc.update_abstractmethods(kind)


class _NewClasses(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle would give back the user's class itself, with its attributes overwritten."""

    def reducer_override(self, thing: Any) -> Any:
        if not isinstance(thing, type):
            return super().reducer_override(thing)
        fields = {name: value for name, value in vars(thing).items() if name.startswith("__dataclass")}
        empty = (thing.__name__, thing.__bases__, fields)
        return type(thing), empty, pickling.class_body(thing), None, None, _fill_class


class Snapshot:
    """Copies share what cannot change or cannot be copied, and random generators.

    They share functions and classes too, unless the snapshot is `deep`: then it takes in the policy's classes,
    closures and globals. It gives up on more than `most` objects, and shares longer arrays.
    """

    def __init__(self, code: object, *, deep: bool, most: float = math.inf) -> None:
        self.shared: list[object] = []
        self._deep, self._most, self._met = deep, most, 0
        kinds = type(getattr(code, "__self__", code)).__mro__ if deep else ()
        self._classes = [kind for kind in kinds if kind.__module__ == pickling.home(code)]
        self.data = pickling.dumps(code, self._stand_in, _NewClasses)

    def _stand_in(self, thing: Any) -> int | None:
        self._met += 1
        if self._met > self._most:
            raise OverflowError
        if type(thing) in pickling.BUILT_IN_TYPES:
            copied = True
        elif isinstance(thing, type):
            copied = thing in self._classes
        elif isinstance(thing, FunctionType | CodeType | CellType | property | staticmethod | classmethod):
            copied = self._deep
        elif isinstance(thing, np.ndarray):
            copied = thing.flags.writeable and not isinstance(thing, np.memmap) and thing.size <= self._most
        else:
            copied = not isinstance(thing, generators.KINDS) and isinstance(pickling.recipe(thing), tuple)
        if copied:
            return None
        self.shared.append(thing)
        return len(self.shared) - 1

    def copy(self, *, own_generators: bool = False) -> Any:
        shared, memo = self.shared, dict[int, Any]()
        if own_generators:
            shared = [copy.deepcopy(x, memo) if isinstance(x, generators.KINDS) else x for x in shared]
        kind = type("Unpickler", (pickle.Unpickler,), {"persistent_load": shared.__getitem__})
        return kind(io.BytesIO(self.data)).load()
