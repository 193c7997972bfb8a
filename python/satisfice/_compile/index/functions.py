"""What NumPy's functions that are no ufuncs are in a formula. Parameters have NumPy's names and order."""

import math
from typing import Any

import numpy as np

from ..refusal import Refusal
from .graph import Reads
from .tracer import ALONE, Call, Tracer, require_64_bits
from .ufuncs import is_repeated, loosen_zero, store, writable

# Whether np.clip between two scalars leaves a zero as it is. NumPy's versions differ.
_CLIP_KEEPS_ZEROS = bool(np.signbit(np.clip(-np.zeros(2), 0.0, 1.0))[0])


def _kind(call: Call) -> str:
    require_64_bits(dtype := getattr(call.sample, "dtype", type(call.sample)))
    return np.dtype(dtype).kind


def _fixed(*options: object) -> None:
    if any(isinstance(option, Tracer) for option in options):
        raise Refusal("this option of NumPy's cannot depend on t or on the arms")


def _deliver(call: Call, result: Tracer, out: Any) -> Tracer:
    """A scalar's methods fill `out` too, but give back a scalar."""
    target = result if out is None else store(writable(out), result)
    return target if call.sample is target.sample else result


def _check_out(out: Any, *operands: Tracer) -> None:
    """With `out`, the sample has that array's dtype and not the one that is computed in."""
    if (
        out is not None
        and np.result_type(*(operand.sample for operand in operands)) != writable(out).sample.dtype
    ):
        raise Refusal("`out` must have the dtype of the result here")


def convert(call: Call, a: Any, /, dtype: Any = None, *, copy: Any = None) -> Tracer:
    """A copy, a cast or a view, whichever the sample has become."""
    value = call.path.lift(a)
    _fixed(dtype, copy)
    result = call.path.result(value.cast(_kind(call)), call.sample, value)
    if np.shares_memory(call.sample, value.sample):
        result.cell, result.sample = value.cell, call.sample
    return result


def broadcast_to(call: Call, array: Any, /, shape: Any) -> Tracer:
    _fixed(*(shape if isinstance(shape, tuple | list) else [shape]))
    if call.path.lift(array).picked:
        raise Refusal(f"it moves values from one arm to another, {ALONE}")
    result = convert(call, array)
    # Even that of a scalar is read-only, and repeats one entry.
    result.sample = call.sample
    return result


def where(call: Call, condition: Any, /, *choices: Any) -> Tracer:
    if not choices:
        raise Refusal(f"it mixes arms with nonzero, {ALONE}")
    return select(call, [condition], choices[:1], choices[1])


def select(call: Call, condlist: Any, /, choicelist: Any, default: Any = 0) -> Tracer:
    path, kind = call.path, _kind(call)
    conditions, choices = ([path.lift(x) for x in part] for part in (condlist, [*choicelist, default]))
    node = choices[-1].cast(kind)
    for condition, choice in reversed(list(zip(conditions, choices, strict=False))):
        node = path.graph.where(condition.cast("b"), choice.cast(kind), node)
    return path.result(node, call.sample, *conditions, *choices)


def clip(
    call: Call,
    a: Any,
    /,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Tracer:
    path, kind, value = call.path, _kind(call), call.path.lift(a)
    given = {"maximum": min if a_min is None else a_min, "minimum": max if a_max is None else a_max}
    limits = {op: path.lift(limit) for op, limit in given.items() if limit is not None}
    _check_out(out, value, *limits.values())
    node, both = value.cast(kind), len(limits) == 2
    keeps = both and _CLIP_KEEPS_ZEROS and not any(limit.axes for limit in limits.values())
    loose = both and not keeps and all(not limit.axes or is_repeated(limit) for limit in limits.values())
    for op, limit in limits.items():
        # Of two zeros, the second is the result.
        pair = (limit.cast(kind), node) if keeps else (node, limit.cast(kind))
        node = path.graph.add(op, *pair)
        if loose:
            loosen_zero(path, node, *pair)
    return _deliver(call, path.result(node, call.sample, value, *limits.values()), out)


def round_to(call: Call, a: Any, /, decimals: Any = 0, out: Any = None) -> Tracer:
    graph, value, kind = call.path.graph, call.path.lift(a), _kind(call)
    _fixed(decimals)
    _check_out(out, value)
    if abs(decimals) > 22:
        raise Refusal("it rounds to more than 22 places, where a power of ten is no exact float")
    if kind != "f" and decimals >= 0:
        return _deliver(call, convert(call, a), out)
    scale = graph.constant(10 ** abs(int(decimals)))
    there, back = ("multiply", "divide") if decimals >= 0 else ("divide", "multiply")
    node = graph.add(back, graph.add("rint", graph.add(there, value.cast(kind), scale)), scale)
    return _deliver(
        call, call.path.result(node if kind == "f" else graph.whole(node), call.sample, value), out
    )


def nan_to_num(
    call: Call, x: Any, /, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Tracer:
    path, graph, largest = call.path, call.path.graph, np.finfo(float).max
    _fixed(copy)
    if _kind(call) != "f":
        return convert(call, x)
    value = path.lift(x)
    tests = [
        graph.add("isnan", value.node),
        *(graph.equals(value.node, end) for end in (math.inf, -math.inf)),
    ]
    given = [nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    node, others = value.node, [path.lift(other) for other in given]
    for test, other in zip(tests, others, strict=True):
        node = graph.where(test, other.cast("f"), node)
    result = path.result(node, call.sample, value, *others)
    if copy or not isinstance(x, np.ndarray):
        return result
    target = store(writable(x), result)
    return target if target.axes else result


def full(call: Call, shape: Any, /, fill_value: Any, dtype: Any = None) -> Tracer:
    _fixed(*(shape if isinstance(shape, tuple | list) else [shape]))
    value = call.path.lift(fill_value)
    return call.path.result(value.cast(_kind(call)), call.sample, value, Tracer(call.path, 0, call.sample))


def full_like(call: Call, a: Any, /, fill_value: Any, dtype: Any = None) -> Tracer:
    value = call.path.lift(fill_value)
    return call.path.result(value.cast(_kind(call)), call.sample, value, call.path.lift(a))


def filled(value: int, call: Call, /, shape: Any, dtype: Any = None) -> Tracer:
    return full(call, shape, value)


def filled_like(value: int, call: Call, a: Any, /, dtype: Any = None) -> Tracer:
    return full_like(call, a, value)


def across(op: str, call: Call, a: Any, /, axis: Any = None, *, keepdims: Any = False) -> Tracer:
    """The maximum or the minimum over each run's arms."""
    path, graph, value = call.path, call.path.graph, call.path.lift(a)
    _fixed(axis, keepdims)
    if value.picked or value.axes != 2 or axis not in (1, -1) or not keepdims:
        raise Refusal("each run must keep to its own row of arms, as in means.max(axis=1, keepdims=True)")

    def over_arms(op: str, node: int) -> int:
        return graph.add("across", node, detail=op, reads=Reads.ARM)

    node = over_arms(op, value.cast(kind := _kind(call)))
    # No statistic of an arm is −0, but among other values NumPy picks either zero.
    if kind == "f" and graph.nodes[value.node].operands:
        inverse = graph.add("divide", graph.literal(1), value.node)
        zeros = (over_arms("maximum", graph.equals(inverse, end)) for end in (math.inf, -math.inf))
        path.loose_zeros[node] = graph.both(graph.equals(node, 0), graph.both(*zeros))
    return path.result(node, call.sample, value)


def of_type(call: Call, value: Any, /, *_: object) -> Any:
    """What hangs on the type alone is the same for the sample."""
    return call.sample


def shape_of(call: Call, a: Any, /) -> Any:
    if call.path.lift(a).picked:
        raise Refusal(f"it mixes arms with count_nonzero, {ALONE}")
    return call.sample


def duplicate(call: Call, x: Any, /) -> Tracer:
    if not isinstance(x, Tracer):
        raise Refusal("a compiled index can copy a number or an array, but not what holds one")
    return call.path.result(x.node, call.sample, x)
