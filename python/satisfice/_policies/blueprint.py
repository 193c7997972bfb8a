"""Deep copies of a user's object that behave as it does. `copy.deepcopy` alone cuts two kinds of tie.

It leaves a lambda with the original `self`, and it parts an array from its views.
"""

import contextlib
import copy
import gc
import itertools
from collections.abc import Iterable, Iterator
from types import CellType, FunctionType
from typing import Any, TypeAlias

import numpy as np

# The size of one piece of memory, and the arrays that lie in it, each with its offset and strides. Pickle forgets those.
Overlap: TypeAlias = tuple[int, list[tuple[Any, int, tuple[int, ...]]]]


class Blueprint:
    """The copies share what is `shared`. An object that has been pickled needs the `overlaps` that it had before."""

    def __init__(self, thing: Any, shared: Iterable[Any] = (), overlaps: list[Overlap] | None = None) -> None:
        self._thing, self._shared = thing, {id(part): part for part in shared}
        copy.deepcopy(thing, memo := dict(self._shared))
        # That is where `deepcopy` keeps the originals of all that it has copied.
        parts = memo.get(id(memo), [])
        self.overlaps = list(_overlaps(parts)) or overlaps or []
        self.functions = _bound_functions(parts)

    def copy(self) -> tuple[Any, list[Any]]:
        """A new copy, and all the objects that were made for it."""
        memo, fresh = dict(self._shared), list[tuple[CellType, CellType]]()
        for size, views in self.overlaps:
            memory = np.zeros(size, np.uint8)
            for array, offset, strides in views:
                memo[id(array)] = view = np.ndarray(array.shape, array.dtype, memory, offset, strides)
                view[...] = array
        for function, bound in self.functions:
            # Its parts may lead back to it, so it is made first and filled afterwards.
            fresh += [
                (cell, memo.setdefault(id(cell), CellType())) for cell in bound if type(cell) is CellType
            ]
            cells = tuple(memo.get(id(cell), cell) for cell in function.__closure__ or ())
            memo[id(function)] = FunctionType(function.__code__, function.__globals__, closure=cells)
        made = copy.deepcopy(self._thing, memo)
        for old, new in fresh:
            new.cell_contents = memo[id(old.cell_contents)]
        for function, _ in self.functions:
            clone, named = memo[id(function)], function.__kwdefaults__ or {}
            clone.__defaults__ = tuple(memo.get(id(value), value) for value in function.__defaults__ or ())
            clone.__kwdefaults__ = {name: memo.get(id(value), value) for name, value in named.items()}
            vars(clone).update(vars(function))
        parts = [part for key, part in memo.items() if key not in self._shared and key != id(memo)]
        if self.functions:
            _put_functions(parts, {id(function): memo[id(function)] for function, _ in self.functions})
        return made, parts


def overlaps_in(thing: Any) -> list[Overlap]:
    """What cannot be copied has none, and gets its error where it is played."""
    with contextlib.suppress(Exception):
        return Blueprint(thing).overlaps
    return []


def shallow_copy(thing: Any) -> Any:
    """It shares its parts with the original, unless a function in them could lead back to that."""
    try:
        blueprint = Blueprint(thing)
    except Exception:
        return copy.copy(thing)
    return blueprint.copy()[0] if blueprint.functions else copy.copy(thing)


def _held(function: FunctionType) -> list[tuple[Any, Any]]:
    """Each value that it closes over with its cell, and each default."""
    cells = [(value, cell) for cell in function.__closure__ or () for value in gc.get_referents(cell)]
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return cells + [(value, None) for value in defaults]


def _put_functions(parts: list[Any], clones: dict[int, FunctionType]) -> None:
    """From Python 3.14 on, `deepcopy` passes over a function even if it has been given a copy for it."""
    for part in parts:
        holder = part if isinstance(part, list | dict) else getattr(part, "__dict__", {})
        for key, value in enumerate(holder) if isinstance(holder, list) else holder.items():
            if id(value) in clones:
                holder[key] = clones[id(value)]
    for left in _functions_in(parts):
        if id(left) in clones:
            raise TypeError(
                f"{left.__qualname__} refers to the policy's own object, and cannot be made to see a run's copy; "
                "make it a method, or keep it in a plain attribute, a list or a dict"
            )


def _functions_in(parts: list[Any]) -> list[FunctionType]:
    """The functions that the parts hold, and those that such a function holds."""
    waiting, functions = list(filter(gc.is_tracked, gc.get_referents(*parts))), dict[FunctionType, None]()
    while waiting:
        if type(thing := waiting.pop()) is tuple:
            waiting += filter(gc.is_tracked, thing)
        elif type(thing) is FunctionType and thing not in functions:
            functions[thing] = None
            waiting += [value for value, _ in _held(thing)]
    return list(functions)


def _bound_functions(parts: list[Any]) -> list[tuple[FunctionType, list[Any]]]:
    """The functions that hold a part or another such function, each with the cells in which it does."""
    functions = _functions_in(parts)
    copied, count = set(map(id, parts)), None
    while count != (count := len(copied)):
        copied |= {id(x) for x in functions if any(id(value) in copied for value, _ in _held(x))}
    return [
        (function, [cell for value, cell in _held(function) if id(value) in copied])
        for function in functions
        if id(function) in copied
    ]


def _start(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def byte_bounds(array: Any) -> tuple[int, int]:
    """The addresses between which it lies."""
    reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
    low = _start(array) + sum(min(reach, 0) for reach in reaches)
    return low, low + sum(map(abs, reaches)) + array.itemsize


def _overlaps(parts: list[Any]) -> Iterator[Overlap]:
    arrays = [x for x in parts if type(x) is np.ndarray and x.size and not x.dtype.hasobject]
    groups, ends = list[list[Any]](), [0]
    for array in sorted(arrays, key=byte_bounds):
        low, high = byte_bounds(array)
        if low >= ends[-1]:
            groups.append([])
            ends.append(high)
        groups[-1].append(array)
        ends[-1] = max(ends[-1], high)
    for group, end in zip(groups, ends[1:], strict=True):
        if any(itertools.starmap(np.shares_memory, itertools.combinations(group, 2))):
            # Rounding down keeps each array aligned.
            low = byte_bounds(group[0])[0] // 16 * 16
            yield end - low, [(array, _start(array) - low, array.strides) for array in group]
