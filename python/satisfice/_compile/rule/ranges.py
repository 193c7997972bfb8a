"""Quicker loops over `range(start, stop)`.

numba counts the turns apart from the value. LLVM then cannot see that the value stays under `stop`, and checks it
against a list's length at every turn.
"""

from typing import Any

from numba import types

from .rows import WORD


def next_value(context: Any, builder: Any, result: Any, iterator: Any) -> Any:
    """The next value of a range whose step is 1, and whether there is one."""
    state, pair = (
        context.make_helper(builder, types.range_iter64_type, iterator),
        context.make_helper(builder, result),
    )
    pair.first = value = builder.load(state.iter)
    pair.second = goes_on = builder.icmp_signed("<", value, state.stop)
    with builder.if_then(goes_on):
        builder.store(builder.add(value, WORD(1), flags=["nsw"]), state.iter)
    return pair._getvalue()
