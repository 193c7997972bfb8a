"""Checks of single arguments, with errors that name them."""

import math
import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import limits
from .containers import count_numbers
from .text import brief, listing, spelled_out

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def number(name: str, value: object, low: float = -limits.MAGNITUDE, high: float = limits.MAGNITUDE) -> float:
    if not isinstance(value, float | int | numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {brief(value)}")
    x: Any = value if isinstance(value, int) else float(value)
    if low <= x <= high:
        return float(x)
    if isinstance(x, float) and not math.isfinite(x):
        raise ValueError(f"{name} must be a finite number, not {x}")
    if high < limits.MAGNITUDE:
        raise ValueError(f"{name} must be between {low:g} and {high:g}, not {brief(x)}")
    bound = f"at most {high:g}" if x > high else "above 0" if x <= 0 < low else f"at least {low:g}"
    raise ValueError(f"{name} must be {bound}, not {brief(x)}")


def positive(name: str, value: object) -> float:
    return number(name, value, 1 / limits.MAGNITUDE)


def chance(name: str, value: object, hint: str = "") -> float:
    if not 0 < number(name, value) < 1:
        raise ValueError(f"{name} must be above 0 and below 1, {hint}not {brief(value)}")
    return positive(name, value)


def whole(name: str, value: object, low: int, high: int) -> int:
    """Whole floats pass, so that a horizon can be written 1e6."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, int | np.integer) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {brief(value)}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be between {low:,} and {high:,}, not {brief(value)}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be true or false, not {brief(value)}")
    return bool(value)


def unknown(what: str, value: object, choices: Collection[str]) -> str:
    """The message for a name that is not among the choices."""
    import difflib

    close = difflib.get_close_matches(value[:100], choices, 1) if isinstance(value, str) else []
    hint = f" (did you mean {spelled_out(close[0])}?)" if close else ""
    return f"unknown {what} {spelled_out(value)}{hint}; choose from {listing(choices)}"


def choice(what: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(unknown(what, value, choices))
    return value


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """For an array that is both kept and handed out. A pickle or a copy forgets this, so `__setstate__` repeats it."""
    array.setflags(write=False)
    return array


def refuse_masked(name: str, values: object) -> None:
    """NumPy would drop the mask without a word, and the hidden values would count."""
    if hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(
            f"{name} has masked entries; leave them out with compressed(), or replace them with filled()"
        )


def check_room(name: str, *given: object) -> None:
    """Refuses numbers that would not fit in memory once they are copied, for us and again for the core."""
    limits.check_memory(16 * sum(map(count_numbers, given)), name, "give fewer numbers")


def floats(name: str, values: object, low: float = -limits.MAGNITUDE) -> Floats:
    """A read-only copy of a flat list of numbers."""
    check_room(name, values)
    refuse_masked(name, values)
    try:
        array = np.asarray(
            list(values) if isinstance(values, Iterable) and not hasattr(values, "shape") else values
        )
        if array.dtype.kind not in "biufO" or isinstance(values, Mapping):
            raise TypeError
        array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{name} must be a list of numbers, not {brief(values)}") from None
    if array.ndim != 1:
        raise TypeError(f"{name} must be a flat list of numbers, not {brief(values)}")
    for position in np.flatnonzero(~((array >= low) & (array <= limits.MAGNITUDE)))[:1]:
        number(f"{name}[{position}]", array[position], low)
    return read_only(array)
