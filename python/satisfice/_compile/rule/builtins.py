"""Python's built-in functions where numba lacks them, or treats ties or NaN in another way.

Each is written out in the place of its call, so that a `key` may use the caller's variables.
"""

import math
import sys
from collections.abc import Callable
from typing import Any


def _max(items: Any, key: Any) -> Any:
    rest = iter(items)
    best = next(rest)
    top = key(best)
    for item in rest:
        value = key(item)
        if value > top:
            best, top = item, value
    return best


def _min(items: Any, key: Any) -> Any:
    rest = iter(items)
    best = next(rest)
    top = key(best)
    for item in rest:
        value = key(item)
        if value < top:
            best, top = item, value
    return best


def _larger(a: Any, b: Any) -> Any:
    return b if b > a else a


def _smaller(a: Any, b: Any) -> Any:
    return b if b < a else a


def _sorted(items: Any, key: Any, reverse: bool) -> Any:
    """By binary insertion, which keeps the order of ties as Python does."""
    entries = list(items)
    keys = [key(entry) for entry in entries]
    for end in range(1, len(entries)):
        low, high, entry, value = 0, end, entries[end], keys[end]
        while low < high:
            middle = (low + high) // 2
            if keys[middle] < value if reverse else value < keys[middle]:
                high = middle
            else:
                low = middle + 1
        for place in range(end, low, -1):
            entries[place], keys[place] = entries[place - 1], keys[place - 1]
        entries[low], keys[low] = entry, value
    return entries


def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _sum(items: Any) -> Any:
    total = 0
    for item in items:
        total += item
    return total


def _compensated_sum(items: Any) -> Any:
    """From 3.12 on, Python keeps what each addition of floats loses."""
    total = lost = 0
    for item in items:
        new = total + item
        lost += (total - new) + item if abs(total) >= abs(item) else (item - new) + total
        total = new
    return total + lost if lost - lost == 0 else total


def _next(items: Any) -> Any:
    for item in items:
        return item
    raise ValueError


def _next_or(items: Any, default: Any) -> Any:
    for item in items:
        return item
    return default


def _reversed(items: Any) -> Any:
    return list(items)[::-1]


def _power(base: Any, exponent: Any) -> Any:
    return base**exponent


def _float_power(base: Any, exponent: Any) -> Any:
    return (base * 1.0) ** (exponent * 1.0)


def _log_to_base(value: Any, base: Any, log: Any) -> Any:
    return log(value) / log(base)


def same(item: Any) -> Any:
    return item


# By the function and how many arguments it is given without a name.
WRITTEN_OUT: dict[tuple[object, int], Callable[..., Any]] = {
    (max, 1): _max,
    (min, 1): _min,
    (max, 2): _larger,
    (min, 2): _smaller,
    (sorted, 1): _sorted,
    (any, 1): _any,
    (all, 1): _all,
    (next, 1): _next,
    (next, 2): _next_or,
    (reversed, 1): _reversed,
    (pow, 2): _power,
    (math.pow, 2): _float_power,
    (math.log, 2): _log_to_base,
    (sum, 1): _compensated_sum if sys.version_info >= (3, 12) else _sum,
}

DEFAULTS = {"key": same, "reverse": False, "log": math.log}

# Python computes these with code of its own, from which numba's strays. What to use instead.
STRAYING: dict[tuple[object, int], str] = {
    (round, 2): "np.round",
    (math.hypot, 2): "np.hypot",
    (math.gamma, 1): "scipy.special.gamma",
    (math.lgamma, 1): "scipy.special.gammaln",
}
