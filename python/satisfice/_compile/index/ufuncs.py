"""What operators and element-wise functions are in a formula."""

from typing import Any

import numpy as np
from scipy import special

from ..loops import EXACT, loop
from ..refusal import Refusal
from .graph import Graph, Reads, needed
from .tracer import PYTHON_NUMBERS, Call, Path, Tracer, require_64_bits

_BITWISE = {"bitwise_and", "bitwise_or", "bitwise_xor"}
_DIVISIONS = {"divide", "floor_divide", "remainder", "fmod"}
_ON_TRUTHS = {"add": "logical_or", "multiply": "logical_and", "invert": "logical_not"}
_ON_TRUTHS |= {name: name.replace("bitwise", "logical") for name in _BITWISE}
# NumPy's versions differ in these two: the scalar exponents for which np.power has the shortcuts of `array ** number`,
# and whether a float beside a whole number past 64 bits makes a float of it.
_PROBE = np.linspace(0.1, 10, 30_000)
_SHORTCUTS = [
    x for x in (0.5, 2, -1, 1) if (np.power(_PROBE, x) != np.power(_PROBE, np.full_like(_PROBE, x))).any()
]
_ROUNDS_HUGE = (np.ones(1) * 2**70).dtype == float


def operate(ufunc: np.ufunc, call: Call, /, *given: Any) -> Tracer:
    """An operator, which is much like that ufunc."""
    operands, sample = [call.path.lift(value) for value in given], call.sample
    if ufunc is np.power and operands[0].kind == "b" and isinstance(operands[0].sample, np.ndarray):
        raise Refusal("the type of a power of truths hangs on the exponent; multiply them by 1.0 first")
    if ufunc is np.power and type(sample) is int and isinstance(given[1], Tracer):
        # Python makes a float of a negative power, so the exponent's sign is one more test of t.
        sample = 1.0 if call.path.branch(call.path.graph.is_negative(operands[1].node)) else 1
    return _compute(call.path, ufunc, operands, sample, is_operator=True)


def operate_in_place(plain: Any, ufunc: np.ufunc, call: Call, target: Any, other: Any, /) -> Tracer:
    if not isinstance(call.sample, np.ndarray) or not isinstance(target, np.ndarray):
        return operate(ufunc, call, target, other)
    target = writable(target)
    sample = plain(target.sample, call.path.lift(other).sample)
    return store(target, operate(ufunc, call._replace(sample=sample), target, other))


def element_wise(call: Call, /, *given: Any, out: Any = None, where: Any = True, dtype: Any = None) -> Tracer:
    path, ufunc = call.path, call.function
    if where is not True and getattr(np, ufunc.__name__, None) is not ufunc:
        raise Refusal("some of SciPy's functions write to the wrong entries under `where`; use np.where")
    target, operands = out and writable(*out), [path.lift(value) for value in given]
    sample = ufunc(*(operand.sample for operand in operands), dtype=dtype) if out else call.sample
    result = _compute(path, ufunc, operands, sample, is_operator=False)
    if out is None and where is not True:
        raise Refusal(f"`where` without `out` leaves entries of {ufunc.__name__} unset")
    return result if out is None else store(target, result, None if where is True else path.lift(where))


def writable(target: Any) -> Tracer:
    if not isinstance(target, Tracer):
        raise Refusal(
            "it writes into an array of constants; start from np.zeros_like(means), or write a = a + b"
        )
    # The real operation has just written into the sample.
    target.sample[...] = 1
    return target


def store(target: Tracer, value: Tracer, where: Tracer | None = None) -> Tracer:
    path, node, operands = target.path, value.cast(target.kind), [target, value]
    if where is not None:
        node = path.graph.where(where.cast("b"), node, target.node)
        operands.append(where)
    target.cell[0] = path.result(node, target.sample, *operands).node
    return target


def is_repeated(operand: Tracer) -> bool:
    """Whether it is an array with one entry for all arms. The batch decides if NumPy takes it for a scalar."""
    sample = operand.sample
    return (
        bool(operand.axes) and operand.path.shape[1] > 1 and (sample.shape[-1] == 1 or not sample.strides[-1])
    )


def loosen_zero(path: Path, node: int, first: int, second: int) -> None:
    """Of 0 and −0, NumPy picks one at this node by the entry's place in memory."""
    graph = path.graph
    signs = [graph.add("divide", graph.literal(1), operand) for operand in (first, second)]
    tie = graph.both(graph.add("equal", first, second), graph.add("not_equal", *signs))
    path.loose_zeros[node] = graph.either(tie, path.loose_zeros.get(node, tie))


def python_faults(graph: Graph, result: int, operands: list[int]) -> int:
    """Python raises where C makes an infinity of finite numbers, or NaN of any numbers."""
    overflow, invalid = graph.negation(graph.is_finite(result)), graph.add("isnan", result)
    for operand in operands:
        overflow = graph.both(overflow, graph.is_finite(operand))
        invalid = graph.both(invalid, graph.add("equal", operand, operand))
    return graph.either(overflow, invalid)


def _compute(path: Path, ufunc: np.ufunc, operands: list[Tracer], sample: Any, is_operator: bool) -> Tracer:
    graph, in_python = path.graph, type(sample) in PYTHON_NUMBERS
    name = ufunc.__name__ if getattr(np, ufunc.__name__, None) is ufunc else ""
    if isinstance(sample, complex):
        raise Refusal("it takes a power of a negative number")
    if not in_python:
        _check_types(ufunc, operands, sample, is_numpys=bool(name))
    kind = "i" if type(sample) is int else np.asarray(sample).dtype.kind
    nodes = _read(operands, kind, in_python)
    # The faults that Python or NumPy would raise.
    faults = [graph.equals(nodes[1], 0)] if in_python and name in _DIVISIONS else []
    if name == "power" and kind == "i":
        node = _whole_power(graph, *nodes)
        faults += [graph.is_negative(nodes[1]), graph.negation(graph.is_within(node, 2.0**126))]
    elif name == "power":
        node = _float_power(operands, in_python, is_operator)
        faults += [python_faults(graph, node, nodes)] if in_python else []
    elif kind == "i":
        node = _on_wholes(graph, ufunc, name, nodes)
    else:
        node = _apply(graph, ufunc, _ON_TRUTHS.get(name, name) if kind == "b" else name, nodes)
    if (
        kind == "f"
        and name not in EXACT
        and any(min(np.asarray(x.sample).strides, default=0) < 0 for x in operands)
    ):
        raise Refusal(f"NumPy has other code for {ufunc.__name__} on a reversed view; give it a .copy()")
    if kind == "f":
        faults += _unknown_signs(path, name, node, nodes)
    result = path.result(node, sample, *operands)
    for fault in faults:
        result.fail_if(fault)
    return result


def _check_types(ufunc: np.ufunc, operands: list[Tracer], sample: Any, is_numpys: bool) -> None:
    """The result's dtype does not show in which one a comparison is made, nor which of its loops SciPy runs."""
    require_64_bits(getattr(sample, "dtype", type(sample)))
    values = [1 if type(operand.sample) is int else operand.sample for operand in operands]
    if sample.dtype == bool:
        require_64_bits(np.result_type(*values))
    if not is_numpys:
        # SciPy always raises if it runs out of memory.
        if any(action == "raise" for error, action in special.geterr().items() if error != "memory"):
            raise Refusal("a compiled index cannot have SciPy raise for floating-point errors")
        dtypes = ufunc.resolve_dtypes((*(np.asarray(value).dtype for value in values), None))
        if any(dtype != np.float64 for dtype in dtypes):
            raise Refusal(f"{ufunc.__name__} has other code for whole numbers and truths; give it floats")


def _read(operands: list[Tracer], kind: str, in_python: bool) -> list[int]:
    """A whole number past 2**53 serves only where the real operation rounds it to a float too."""
    wholes = all(operand.kind != "f" for operand in operands)
    if (wholes or kind == "b") if in_python else (wholes and kind != "f"):
        return [operand.exact() for operand in operands]
    if in_python or (_ROUNDS_HUGE and any(x.kind == "f" and type(x.sample) is not float for x in operands)):
        return [operand.node for operand in operands]
    return [operand.cast("f") for operand in operands]


def _unknown_signs(path: Path, name: str, node: int, operands: list[int]) -> list[int]:
    """The faults where a result hangs on a sign that NumPy leaves open: that of NaN, or of a loose zero."""
    graph = path.graph
    faults = [graph.add("isnan", operands[1])] if name == "copysign" else []
    if name in ("fmax", "fmin"):
        loosen_zero(path, node, *operands)
    elif path.loose_zeros and (name == "divide" or name not in EXACT):
        for operand in operands[name == "divide" :]:
            sources = path.loose_zeros.keys() & needed(tuple(graph.nodes), [operand], [])
            faults += [
                graph.both(path.loose_zeros[source], graph.equals(operand, 0)) for source in sorted(sources)
            ]
    return faults


def _on_wholes(graph: Graph, ufunc: np.ufunc, name: str, operands: list[int]) -> int:
    if name == "invert":
        return graph.add("subtract", graph.literal(-1), *operands)
    if name == "reciprocal":
        raise Refusal("reciprocal cannot take whole numbers here; write 1 / x")
    node = _apply(graph, ufunc, name, operands)
    if name in _DIVISIONS:
        # NumPy's answer, where Python raises.
        node = graph.where(graph.equals(operands[1], 0), graph.literal(0), node)
    return graph.whole(node) if name in {"negative", "multiply", *_DIVISIONS} else node


def _apply(graph: Graph, ufunc: np.ufunc, name: str, operands: list[int]) -> int:
    first, last = operands[0], operands[-1]
    if name in EXACT | _BITWISE:
        return graph.add(name, *operands)
    match name:
        case "logical_and":
            return graph.both(*map(graph.truth, operands))
        case "logical_or":
            return graph.either(*map(graph.truth, operands))
        case "logical_xor":
            return graph.add("not_equal", *map(graph.truth, operands))
        case "logical_not":
            return graph.equals(first, 0)
        case "isfinite":
            return graph.is_finite(first)
        case "isinf":
            return graph.equals(graph.add("absolute", first), np.inf)
        case "positive" | "conjugate":
            return first
        case "fabs":
            return graph.add("absolute", first)
        case "reciprocal":
            return graph.add("divide", graph.literal(1), first)
        case "fmax" | "fmin":
            extreme = graph.add(f"{name[1:]}imum", first, last)
            return graph.where(
                graph.add("isnan", first), last, graph.where(graph.add("isnan", last), first, extreme)
            )
    loop(ufunc)
    return graph.add("ufunc", *operands, detail=ufunc)


def _whole_power(graph: Graph, base: int, exponent: int) -> int:
    """The C library gives the sign, and the size by which the exact power is known to fit in 128 bits."""
    rough = graph.add("libm", base, exponent, detail="pow")
    size = graph.add("whole_power", graph.add("absolute", base), graph.add("absolute", exponent))
    exact = graph.where(graph.is_negative(rough), graph.add("negative", size), size)
    return graph.where(graph.is_within(rough, 2.0**126), exact, rough)


def _float_power(operands: list[Tracer], in_python: bool, is_operator: bool) -> int:
    """The types of the operands decide whose code takes the power, and so its last bits."""
    base, exponent = operands
    graph, types = base.path.graph, [type(operand.sample) for operand in operands]
    scalars = not any(isinstance(operand.sample, np.ndarray) for operand in operands)
    if in_python or (is_operator and scalars and np.float64 in types and types[0] is not np.bool_):
        return graph.add("libm", base.node, exponent.node, detail="pow")
    if is_repeated(exponent):
        raise Refusal(
            "NumPy rounds this power by the size of the batch; multiply the exponent by np.ones_like(means)"
        )
    if exponent.axes:
        # An array of equal exponents is no scalar to NumPy.
        power = exponent.node
        if Reads.ARM not in graph.nodes[power].reads:
            power = graph.add("spread", power, reads=Reads.ARM)
        return graph.add("ufunc", base.node, power, detail=np.power)
    shortcuts = {
        0.5: graph.add("sqrt", base.node),
        2: graph.add("square", base.node),
        -1: graph.add("divide", graph.literal(1), base.node),
        1: base.node,
    }
    if scalars or not is_operator:
        shortcuts = {value: shortcuts[value] for value in _SHORTCUTS}
    tests = [graph.equals(exponent.node, value) for value in shortcuts]
    node = graph.add("ufunc_unless", graph.either(*tests), base.node, exponent.node, detail=np.power)
    for test, value in zip(tests, shortcuts.values(), strict=True):
        node = graph.where(test, value, node)
    return node
