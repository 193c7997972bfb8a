"""Copies of a user's functions that see something else in the place of what they use from outside."""

import builtins
import dis
import functools
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from ..._policies.own.lines import is_library

Swap = Callable[[Any], Any]


def codes(code: CodeType) -> Iterator[CodeType]:
    """It, and the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


@functools.lru_cache(maxsize=1024)
def names(code: CodeType, *operations: str) -> tuple[str, ...]:
    """What instructions such as LOAD_GLOBAL name in it."""
    steps = (step for part in codes(code) for step in dis.get_instructions(part))
    return tuple(dict.fromkeys(step.argval for step in steps if step.opname in operations))


def attributes(code: CodeType) -> tuple[str, ...]:
    return names(code, "LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")


def own_function(thing: object) -> FunctionType | None:
    """The user's function that `thing` is, under any cache or numba decorator."""
    if hasattr(type(thing), "cache_info") or type(thing).__name__ == "CPUDispatcher":
        thing = getattr(thing, "__wrapped__", None)
    return thing if isinstance(thing, FunctionType) and not is_library(thing.__code__.co_filename) else None


def is_own_module(thing: object) -> bool:
    file = getattr(thing, "__file__", None) if isinstance(thing, ModuleType) else None
    return file is not None and not is_library(file)


def fill_clone(clone: FunctionType, function: FunctionType, swap: Swap) -> None:
    """Gives it what `swap` makes of each global, built-in, closed-over value and default that the function uses."""
    code = function.__code__

    def swapped(value: object) -> Any:
        if not is_own_module(value):
            return swap(value)
        # Only what the function can reach, so that the rest of a module need not be fit to compile.
        module = ModuleType(vars(value)["__name__"])
        vars(module).update(
            {name: swapped(vars(value)[name]) for name in attributes(code) if name in vars(value)}
        )
        return module

    for name in names(code, "LOAD_GLOBAL"):
        for place in (function.__globals__, vars(builtins)):
            if name in place:
                clone.__globals__[name] = swapped(place[name])
                break
    for new, old in zip(clone.__closure__ or (), function.__closure__ or (), strict=True):
        if old != CellType():
            new.cell_contents = swapped(old.cell_contents)
    clone.__defaults__ = tuple(map(swapped, function.__defaults__ or ())) or None
    clone.__kwdefaults__ = {
        name: swapped(value) for name, value in (function.__kwdefaults__ or {}).items()
    } or None
