"""Walks all that a policy can reach through the user's own code. Of a library it takes objects, but no globals."""

import contextlib
import dis
import functools
import importlib.util
import io
import itertools
import sys
import threading
from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from . import generators
from .lines import home, is_library

ATOMS = {type(None), bool, int, float, complex, str, bytes, range, *np.sctypeDict.values()} - {np.void}
# A library's object that holds one of these is at work, perhaps in another thread, and is left alone.
_AT_WORK = (type(threading.Lock()), type(threading.RLock()), threading.Condition, io.IOBase)
_LIBRARIES = {"satisfice", "numpy", "scipy", *sys.stdlib_module_names}
_MADE_IN_C = 1 << 8  # The flag of a class that cannot be changed.


@dataclass(slots=True)
class Variable:
    """A global, in the dict of its module, or an attribute. `place` names it to the user."""

    holder: Any
    name: str
    place: str = ""

    def value(self) -> list[Any]:
        """Its value in a list, which is empty while the variable is not set."""
        with contextlib.suppress(KeyError, AttributeError, ValueError):
            space = vars(self.holder) if isinstance(self.holder, type) else self.holder
            is_dict = type(space) in (dict, MappingProxyType)
            return [space[self.name] if is_dict else object.__getattribute__(space, self.name)]
        return []


class Node(NamedTuple):
    place: str  # The last variable on the way to it, as the user would name that.
    thing: Any
    links: list[Any]
    is_sealed: bool  # Whether it can be neither copied nor put back.


def key(thing: object) -> Hashable:
    return (id(thing.holder), thing.name) if type(thing) is Variable else id(thing)


def is_flat(things: list[Any]) -> bool:
    """Whether all are numbers and text, or tuples of those. A long table or record then takes no step for each."""
    if (kinds := set(map(type, things)) - ATOMS) != {tuple}:
        return not kinds
    return is_flat([entry for thing in things if type(thing) is tuple for entry in thing])


def walk(code: object) -> Iterator[Node]:
    """All that the code can reach, in an order that is the same in every process."""
    walker, seen, waiting = _Walker(code), dict[Hashable, object](), deque([("the policy's object", code)])
    while waiting:
        place, thing = waiting.popleft()
        # Whether equal tuples are one object, or two closures share a cell, differs between processes.
        is_cell = type(thing) is Variable and thing.name == "cell_contents"
        if key(thing) not in seen or is_cell or type(thing) in (tuple, frozenset):
            seen[key(thing)], place = thing, (type(thing) is Variable and thing.place) or place
            yield (node := Node(place, thing, *walker.links(thing)))
            if not is_flat(node.links):
                waiting.extend((place, link) for link in node.links if type(link) not in ATOMS)
        if not waiting:
            waiting.extend(("", found) for found in walker.attributes_of_modules() if key(found) not in seen)


def _global(space: dict[str, Any], name: str) -> Variable:
    return Variable(space, name, f"the global {space.get('__name__')}.{name}")


@functools.lru_cache(1024)
def _operations(code: CodeType) -> list[tuple[str, Any]]:
    found = [(x.opname, x.argval) for x in dis.get_instructions(code) if x.opname != "EXTENDED_ARG"]
    return found + [x for inner in code.co_consts if type(inner) is CodeType for x in _operations(inner)]


class _Walker:
    def __init__(self, code: object) -> None:
        # The policy's own package is the user's, even where it is installed.
        self._packages = dict.fromkeys({"__main__", home(code).partition(".")[0]} - _LIBRARIES, True)
        self._modules: list[dict[str, Any]] = []
        self._words, self._stored = set[str](), set[str]()

    def _is_users(self, name: object) -> bool:
        if (package := str(name).partition(".")[0]) not in self._packages:
            self._packages[package] = package not in _LIBRARIES
            with contextlib.suppress(ImportError, ValueError):
                if spec := importlib.util.find_spec(package):
                    files = [spec.origin] if spec.has_location else spec.submodule_search_locations or ()
                    self._packages[package] = any(not is_library(str(file)) for file in files)
        return self._packages[package]

    def _is_users_class(self, kind: type) -> bool:
        """One that `type(…)` made takes the name of some other module."""
        is_named = getattr(sys.modules.get(kind.__module__), "__dict__", {}).get(kind.__name__) is kind
        has_code = not is_named and FunctionType in map(type, vars(kind).values())
        return not kind.__flags__ & _MADE_IN_C and (has_code or self._is_users(kind.__module__))

    def attributes_of_modules(self) -> list[Variable]:
        """The globals of the user's modules that any code or text so far has named."""
        named = ((space, self._words & space.keys() | self._stored) for space in self._modules)
        return [_global(space, name) for space, names in named for name in sorted(names) if name[:2] != "__"]

    def links(self, thing: Any) -> tuple[list[Any], bool]:
        if (kind := type(thing)) is Variable:
            return thing.value(), False
        if kind is CodeType:
            return [thing.co_code, thing.co_consts, thing.co_names], True
        if kind is FunctionType:
            return self._of_function(thing), True
        if issubclass(kind, ModuleType):
            self._modules += [vars(thing)] * self._is_users(name := vars(thing).get("__name__"))
            return [name], True
        if issubclass(kind, type):
            if not self._is_users_class(thing):
                return [thing.__module__, thing.__qualname__], True
            names = sorted(class_body(thing).keys() | vars(thing).keys() & {"__call__"})
            body = [Variable(thing, x, f"the class attribute {thing.__name__}.{x}") for x in names]
            # A class that travels loses the attributes that only repeat those of its base.
            new = [x for x in names if all(vars(thing)[x] is not vars(b).get(x) for b in thing.__mro__[1:])]
            return [thing.__name__, *thing.__bases__, *new, *body], False
        if issubclass(kind, generators.KINDS):
            return [kind.__name__], True
        if issubclass(kind, np.ndarray):
            entries = thing.ravel().tolist() if thing.dtype.hasobject else []
            links = [str(thing.dtype), thing.shape, getattr(thing, "__dict__", None), *entries]
            return links, not thing.flags.writeable or kind is np.memmap
        if kind in (list, tuple, dict, set, frozenset):
            return entries_of(thing), False
        if kind is MethodType:
            return [thing.__func__, thing.__self__], False
        if not self._is_users_class(kind):
            return _of_librarys(thing)
        # Text may name an attribute, as in `getattr(helpers, self.name)`.
        self._words.update(x for x in getattr(thing, "__dict__", {}).values() if type(x) is str)
        members = (pair for base in kind.__mro__ if "__slots__" in vars(base) for pair in vars(base).items())
        slots = [Variable(thing, name) for name, member in members if type(member) is MemberDescriptorType]
        value = thing.__getnewargs__() if isinstance(thing, int | float | str) else None
        return [kind, getattr(thing, "__dict__", None), value, *slots, *entries_of(thing)], False

    def _of_function(self, function: FunctionType) -> list[Any]:
        code, space, name = function.__code__, function.__globals__, function.__name__
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        links: list[Any] = [
            Variable(cell, "cell_contents", f"the variable {x} of {name}") for x, cell in cells
        ]
        if not self._is_users(space.get("__name__")):
            return [space.get("__name__"), code.co_qualname, *links]
        links += [Variable(function, x, f"a default of {name}") for x in ("__defaults__", "__kwdefaults__")]
        links += [code, Variable(function, "__dict__", f"an attribute of {name}")]
        for at, (operation, word) in enumerate(steps := _operations(code)):
            if operation.endswith("_GLOBAL") or operation == "LOAD_NAME":
                links.append(_global(space, word))
            elif operation == "IMPORT_NAME" and (steps[at - 2][1] or self._is_users(word)):
                # A run would import it, and then what it held at first could not be known.
                with contextlib.suppress(Exception):
                    links.append(__import__(word, space, None, steps[at - 1][1] or (), steps[at - 2][1]))
            elif type(word) is str:
                (self._stored if operation == "STORE_ATTR" else self._words).add(word)
        return links


def entries_of(thing: Any) -> list[Any]:
    """The entries of a container. A dict's keys and values take turns."""
    if isinstance(thing, dict):
        return list(itertools.chain.from_iterable(thing.items()))
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    return list(thing) if isinstance(thing, list | tuple | deque) else []


def _of_librarys(thing: Any) -> tuple[list[Any], bool]:
    """What pickle would take of it, which leaves out most caches."""
    kind, held = type(thing), {}
    with contextlib.suppress(Exception):
        held = dict(getattr(thing, "__dict__", {}))
        if "__wrapped__" in held and kind is not functools.partial:
            return [kind, held["__wrapped__"]], True
        if not any(isinstance(value, _AT_WORK) for value in (thing, *held.values())):
            special = cloudpickle.Pickler.dispatch_table.get(kind)
            if isinstance(recipe := special(thing) if special else thing.__reduce_ex__(4), str):
                return [kind, recipe], True
            # The fourth and fifth parts yield a container's entries.
            entries = [entry for part in recipe[3:5] for entry in part or ()]
            return [kind, *recipe[1:3], *entries], bool(special)
    return [kind, *(value for value in held.values() if type(value) is FunctionType)], True


def class_body(kind: type) -> dict[str, Any]:
    """Its methods and data, without Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(kind).items()
        if (isinstance(value, FunctionType) and not name.startswith("__annotate"))
        or not (name.startswith(("__", "_abc_")) or isinstance(value, MemberDescriptorType))
    }
