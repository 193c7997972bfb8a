"""A digest of an own policy: its cloudpickle, and the source of the other modules that this names.

It spares a replay the obvious changes, and cannot see all: see `Store.drop_stale`.
"""

import hashlib
import io
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from . import pickling


def fingerprint(code: object) -> str:
    own, modules, classes = ("__main__", pickling.home(code)), set[str](), set[type]()

    def stand_in(thing: Any) -> object:
        """Leaves out what differs between two starts of one program: places, identities and the order of sets."""
        kind = type(thing)
        if kind in (str, tuple):
            return [thing.encode(errors="surrogatepass")] if kind is str else list(thing)
        if kind in (set, frozenset):
            return sorted(thing, key=repr)
        if kind is CodeType:
            return [thing.co_code, thing.co_consts, thing.co_names]
        if isinstance(thing, type) and (thing.__module__ in own or "<locals>" in thing.__qualname__):
            body = [] if thing in classes else [item for item in vars(thing).items() if _is_behaviour(*item)]
            classes.add(thing)
            return [thing.__qualname__, thing.__bases__, body]
        if isinstance(thing, ModuleType | type | FunctionType):
            modules.add(name := thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__))
            return None if kind is FunctionType else [name, thing.__name__]
        if kind in pickling.PLAIN or (
            kind in cloudpickle.Pickler.dispatch_table and not isinstance(thing, io.IOBase)
        ):
            return None
        # A cache or a compiler stands for the function in it, and what cannot be pickled for its kind.
        if kind.__module__ not in own and (inner := getattr(thing, "__dict__", {}).get("__wrapped__")):
            return [kind, inner]
        return None if isinstance(recipe := pickling.recipe(thing), tuple) else [kind, recipe]

    digest = hashlib.sha256(pickling.dumps(code, stand_in))
    for name in sorted(modules.difference(own)):
        source = Path(str(getattr(sys.modules.get(name), "__file__", "")))
        digest.update(source.read_bytes() if source.suffix == ".py" and source.is_file() else b"")
    return digest.hexdigest()


def _is_behaviour(name: str, value: object) -> bool:
    return isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
