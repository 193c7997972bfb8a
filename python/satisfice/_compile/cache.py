"""Machine code by what it was made from, so that a process compiles a policy once, however often it is unpickled."""

import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Machine:
    # What keeps the C functions loaded.
    owner: Any
    addresses: list[int]
    # Where a rule's fields are.
    layout: Any = None


MACHINES: dict[Hashable, Machine] = {}
_lock = threading.Lock()


def once(key: Hashable, build: Callable[[], Machine]) -> Machine:
    with _lock:
        if key not in MACHINES:
            MACHINES[key] = build()
        return MACHINES[key]


def _unlock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)
