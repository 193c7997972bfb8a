"""Machine code by what it was made from, so that a process compiles a policy once, however often it is unpickled."""

import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Machine:
    # What keeps the C functions loaded.
    owner: Any
    addresses: list[int]
    # For each branch of a rule, how many more times the twin is to check it.
    unchecked: list[int] = field(default_factory=list, kw_only=True)
    # Compiles it again without the marks of the branches that have been checked, if that is worth while.
    lighten: Callable[[], None] | None = field(default=None, kw_only=True)
    # Until the twin has found nothing wrong in it.
    is_new: bool = field(default=True, kw_only=True)


MACHINES: dict[Hashable, Machine] = {}
_lock = threading.Lock()


def building() -> "threading.Lock":
    """One policy is compiled at a time."""
    return _lock


def once(key: Hashable, build: Callable[[], Machine]) -> Machine:
    with building():
        if key not in MACHINES:
            MACHINES[key] = build()
        return MACHINES[key]


def _unlock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)
