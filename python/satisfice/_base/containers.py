"""Dicts and pandas Series have labels, and sets have no order. Neither may pass for a plain list."""

import math
from collections.abc import Mapping, Sequence, Sized
from typing import Any

from .text import listing


def labels(container: Any) -> list[str] | None:
    if not hasattr(container, "items"):
        return None
    # str() of an enum's member is not its text.
    return [str.__str__(key) if isinstance(key, str) else str(key) for key in container.keys()]  # noqa: SIM118


def count_numbers(container: Any, depth: int = 2) -> int:
    """How many an array of it would hold, judged by its first row. A view or a range may stand for billions."""
    if isinstance(shape := getattr(container, "shape", None), tuple):
        return math.prod(size for size in shape if isinstance(size, int))
    if not (depth and isinstance(container, Sized)) or isinstance(container, str):
        return 1
    first = container[0] if isinstance(container, list | tuple) and container else None
    return len(container) * count_numbers(first, depth - 1)


def by_name(names: Sequence[str], container: Any, what: str) -> list[Any]:
    """The values of a labelled container, in the order of `names`."""
    own, values = labels(container) or [], [value for _, value in container.items()]
    if own == list(names):
        return values
    found = dict(zip(own, values, strict=True))
    for cause, odd in [
        ("nothing for", [name for name in names if name not in found]),
        ("the unexpected", sorted(found.keys() - set(names))),
    ]:
        if odd:
            raise ValueError(f"{what} is matched by its labels, and has {cause} {listing(odd, 5)}")
    if not len(names) == len(own) == len(found):
        raise ValueError(f"{what} is matched by its labels, but some repeat; give lists to match by position")
    return [found[name] for name in names]


def paired(first: Any, second: Any, first_name: str, second_name: str) -> Any:
    """`second` in the order of `first`: by label where both have labels, and else by position."""
    for name, container in ((first_name, first), (second_name, second)):
        if isinstance(container, set | frozenset) and len(container) > 1:
            raise TypeError(f"{name} is a set, which has no order to pair {first_name} with {second_name} by")
    if not hasattr(second, "items"):
        return second
    if hasattr(first, "iloc") and hasattr(second, "iloc") and first.index.equals(second.index):
        return second
    ours, theirs = labels(first), labels(second) or []
    if isinstance(second, Mapping):
        if ours is None:
            raise TypeError(f"{second_name} has labels, so {first_name} needs them too; or give two lists")
    # A Series that was never given labels has 0, 1, 2 and so on.
    elif ours is None or (set(ours) != set(theirs) and list(map(str, range(len(ours)))) in (ours, theirs)):
        return second
    return by_name(ours, second, second_name)


def as_mapping(container: Any) -> Any:
    """A Series that was given labels becomes a dict. Anything else stays as it is."""
    if not hasattr(container, "iloc") or not hasattr(container, "to_list"):
        return container
    keys = container.index.to_list()
    return (
        dict(container.items())
        if len(set(keys)) == len(keys) and keys != list(range(len(keys)))
        else container
    )


def by_number(container: Any) -> Any:
    """A frame or Series whose labels are 0, 1, 2 and so on, in any order, is put into that order."""
    for axis, own in enumerate(container.axes if hasattr(container, "iloc") else []):
        if set(own) == set(range(len(own))):
            container = container.sort_index(axis=axis)
    return container
