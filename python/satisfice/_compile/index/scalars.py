"""What Python's own functions are in a formula."""

import functools
import math
import operator
import sys
from typing import Any

import numpy as np

from ..refusal import Refusal
from .tracer import ALONE, RUNS, Call, Tracer
from .ufuncs import python_faults
from .watch import as_user


def _number(call: Call, value: Any) -> Tracer:
    number = call.path.lift(value)
    if number.axes:
        raise Refusal(f"{call.function.__name__} takes one number, not an array; use NumPy's function")
    return number


def libm(call: Call, /, *given: Any) -> Tracer:
    """Python's `math` calls the C library's function of the same name."""
    graph, name = call.path.graph, call.function.__name__
    nodes = [_number(call, value).node for value in given]
    # For the exception that a wrong number of arguments raises. Each function is defined at one of these.
    call.function(*[2.0 if name == "acosh" else 0.5] * len(given))
    if name == "log" and len(given) == 2:
        quotient: Tracer = operator.truediv(*(libm(call, value) for value in given))
        return quotient
    node = graph.add("sqrt", *nodes) if name == "sqrt" else graph.add("libm", *nodes, detail=name)
    result = call.path.result(node, 1.0)
    result.fail_if(python_faults(graph, node, nodes))
    return result


def like_numpy(ufunc: np.ufunc, call: Call, value: Any, /) -> Tracer:
    return call.path.result(ufunc(to_float(call, value)).node, call.sample)


def to_float(call: Call, value: Any, /) -> Tracer:
    return call.path.result(_number(call, value).node, 1.0)


def to_whole(rounding: str, call: Call, value: Any, /) -> Tracer:
    graph, number = call.path.graph, _number(call, value)
    number.fail_beyond(math.inf)
    return call.path.result(graph.whole(graph.add(rounding, number.node)), call.sample)


def truth(call: Call, value: Tracer, /) -> bool:
    if value.axes:
        raise Refusal(
            "`if`, `and`, `or`, `min` and `max` cannot take an array; use np.where, &, | or np.maximum"
        )
    return call.path.branch(call.path.graph.truth(value.node))


def carry(call: Call, /, *given: Any, **options: Any) -> Any:
    """For a function that only passes values around, and applies operators to them."""
    return as_user(call.function, *given, **options)


def on_container(call: Call, container: Any, /) -> Any:
    if not isinstance(container, Tracer):
        return as_user(call.function, container)
    call.function(container.sample)
    if call.function is iter:
        raise Refusal(f"it goes through the runs or the arms one by one, {ALONE}")
    raise Refusal(
        f"it mixes arms with count_nonzero, {ALONE}" if container.picked else f"len and size {RUNS}"
    )


def add_up(call: Call, iterable: Any, /, start: Any = 0) -> Any:
    parts = [start, *as_user(list, iterable)]
    floats = [part for part in parts if type(part.sample if isinstance(part, Tracer) else part) is float]
    if not any(isinstance(part, Tracer) for part in parts):
        return sum(parts[1:], start)
    if sys.version_info >= (3, 12) and len(floats) > 1 and len(parts) > 3 - (start is floats[0]):
        raise Refusal("`sum` makes up for the rounding of Python's floats; add them with +")
    return as_user(functools.reduce, operator.add, parts)


def show(call: Call, /, *given: Any, sep: Any = None, end: Any = None, flush: Any = False) -> None:
    """Printing changes no score, and machine code leaves it out."""
