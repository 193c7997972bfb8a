"""A digest of an own policy: its cloudpickle, and the user's other modules that this leads to.

It cannot see everything, so a sweep also replays a few runs before it resumes.
"""

import hashlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from . import generators, pickling
from .lines import in_site_packages

_NEVER_THE_USERS = {"satisfice", *sys.stdlib_module_names}


def fingerprint(code: object) -> str:
    own, modules, classes, words = ("__main__", pickling.home(code)), set[str](), set[type](), set[str]()

    def stand_in(thing: Any) -> object:
        """Leaves out what differs between two starts of one program: places, identities and the order of sets."""
        kind = type(thing)
        if kind in (str, tuple):
            return [thing.encode(errors="surrogatepass")] if kind is str else list(thing)
        if kind in (set, frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, generators.KINDS):
            # Each of SciPy's distributions holds the global one.
            return [kind]
        if kind is CodeType:
            words.update(thing.co_names)
            return [thing.co_code, thing.co_consts, thing.co_names]
        if isinstance(thing, type) and (thing.__module__ in own or "<locals>" in thing.__qualname__):
            body = {} if thing in classes else pickling.class_body(thing)
            classes.add(thing)
            return [thing.__qualname__, thing.__bases__, body]
        if isinstance(thing, ModuleType | type | FunctionType):
            modules.add(name := thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__))
            return None if kind is FunctionType else [name, thing.__name__]
        if kind in pickling.BUILT_IN_TYPES or (
            kind in cloudpickle.Pickler.dispatch_table and not isinstance(thing, io.IOBase)
        ):
            return None
        # A cache or a compiler stands for the function in it, and what cannot be pickled for its kind.
        if kind.__module__ not in own and (inner := getattr(thing, "__dict__", {}).get("__wrapped__")):
            return [kind, inner]
        return None if isinstance(recipe := pickling.recipe(thing), tuple) else [kind, recipe]

    digest = hashlib.sha256(pickling.dumps(code, stand_in))
    helpers = dict(_helpers(modules, set(own)))
    # What is loaded counts too: a script may set a helper's constants, and a notebook may outlive an edit.
    digest.update(pickling.dumps([_loaded(helpers[file]) for file in sorted(helpers)], stand_in))
    # An import inside a function may not have happened yet.
    home = Path(getattr(sys.modules.get(own[1]), "__file__", None) or "notebook")
    beside = {home.parent / f"{word.replace('.', '/')}.py" for word in words} - {home}
    for file in sorted(filter(Path.is_file, {*helpers, *beside})):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _helpers(names: set[str], seen: set[str]) -> Iterator[tuple[Path, ModuleType]]:
    """These modules and those that they import, but for Python's own and installed ones."""
    waiting = list(names)
    while waiting:
        module = sys.modules.get(name := waiting.pop())
        file = Path(str(getattr(module, "__file__", "")))
        installed = name.partition(".")[0] in _NEVER_THE_USERS or in_site_packages(str(file))
        if module is not None and name not in seen and file.suffix == ".py" and not installed:
            seen.add(name)
            yield file, module
            things = list(vars(module).values())
            waiting += [thing.__name__ for thing in things if isinstance(thing, ModuleType)]
            waiting += [str(thing.__module__) for thing in things if isinstance(thing, type | FunctionType)]


def _loaded(module: ModuleType) -> dict[str, object]:
    """Its functions' code and its constants. Nothing is followed from here."""
    return {
        name: value.__code__ if type(value) is FunctionType else value
        for name, value in vars(module).items()
        if type(value) in (FunctionType, bool, int, float, str) and not name.startswith("__")
    }
