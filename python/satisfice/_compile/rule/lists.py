"""Quicker comprehensions. numba starts a list empty, and moves it three times on the way to twenty entries."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.cpython.listobj import ListInstance

from .rows import WORD

_ROOM = 32


def is_of_numbers(kind: Any) -> bool:
    return isinstance(kind, types.List) and isinstance(kind.dtype, types.Number | types.Boolean)


def roomy(context: Any, builder: Any, kind: Any) -> Any:
    """An empty list."""
    return ListInstance.allocate(context, builder, kind, WORD(_ROOM)).value


def append(context: Any, builder: Any, kind: Any, value: Any, entry: Any) -> None:
    """numba's own would give the spare room back."""
    entries = ListInstance(context, builder, kind, value)
    size = entries.size
    with cgutils.if_unlikely(builder, builder.icmp_signed(">=", size, entries._payload.allocated)):
        entries.resize(builder.add(size, WORD(1)))
    entries.size = builder.add(size, WORD(1))
    entries.inititem(size, entry, incref=False)
