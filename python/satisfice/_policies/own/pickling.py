"""Pickles an own policy with its code, to copy it or to tell whether it has changed."""

import contextlib
import io
import sys
import threading
from collections.abc import Callable, Iterator
from types import FunctionType, MemberDescriptorType
from typing import Any

import cloudpickle

PROTOCOL = 4  # The next one would hand arrays over without copying them.
BUILT_IN_TYPES = frozenset({type(None), bool, int, float, str, bytes, tuple, list, dict, set, frozenset})

_REGISTRY = threading.Lock()


def home(code: object) -> str:
    """The name of the module that a policy was written in."""
    return str(getattr(getattr(code, "func", code), "__module__", None))


@contextlib.contextmanager
def _by_value(name: str) -> Iterator[None]:
    """Otherwise cloudpickle takes only the names of the functions in a module that can be imported."""
    with _REGISTRY, contextlib.ExitStack() as undo:
        module = sys.modules.get(name)
        if (
            getattr(module, "__name__", None) == name
            and name not in cloudpickle.list_registry_pickle_by_value()
        ):
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def dumps(code: object, stand_in: Callable[[Any], object], base: type = cloudpickle.Pickler) -> bytes:
    """`stand_in` is asked of each part of `code`, and may answer with something to pickle in its place."""
    kind = type("Pickler", (base,), {"persistent_id": staticmethod(stand_in)})
    with _by_value(home(code)):
        kind(file := io.BytesIO(), PROTOCOL).dump(code)
    return file.getvalue()


def recipe(thing: Any) -> object:
    """How plain pickle takes `thing`: as a tuple, by its name, or (None) not at all, like a lock or a file."""
    try:
        return thing.__reduce_ex__(PROTOCOL)
    except Exception:
        return None


def class_body(kind: type) -> dict[str, Any]:
    """Its methods and data, without Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(kind).items()
        if isinstance(value, FunctionType)
        or not (name.startswith(("__", "_abc_")) or isinstance(value, MemberDescriptorType))
    }
