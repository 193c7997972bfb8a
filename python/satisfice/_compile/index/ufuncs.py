"""What NumPy's element-wise functions are in a formula."""

import ctypes
import functools
from typing import Any, NamedTuple

import numpy as np

from ..refusal import Refusal
from .graph import Graph

# IEEE 754 fixes their results, so they are single instructions.
EXACT = {
    "add",
    "subtract",
    "multiply",
    "divide",
    "sqrt",
    "negative",
    "absolute",
    "square",
    "maximum",
    "minimum",
}
EXACT |= {"floor", "ceil", "trunc", "rint", "isnan"}
EXACT |= {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
BITWISE = {"bitwise_and", "bitwise_or", "bitwise_xor"}

_ON_TRUTHS = {"add": "logical_or", "multiply": "logical_and", "invert": "logical_not"}
_ON_TRUTHS |= {name: name.replace("bitwise", "logical") for name in BITWISE}


def apply(graph: Graph, ufunc: np.ufunc, operands: list[int], kind: str) -> int:
    """`kind` is that of the result's dtype."""
    name = ufunc.__name__ if getattr(np, ufunc.__name__, None) is ufunc else ""
    name, first = _ON_TRUTHS.get(name, name) if kind == "b" else name, operands[0]
    if name in EXACT | BITWISE:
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
        case "positive":
            return first
        case "fabs":
            return graph.add("absolute", first)
        case "reciprocal" if kind == "f":
            return graph.add("divide", graph.literal(1), first)
    if kind != "f" and name not in ("power", "floor_divide", "remainder", "sign", "fmax", "fmin", "fmod"):
        raise Refusal(f"{ufunc.__name__} cannot be used here")
    loop(ufunc)
    return graph.add("ufunc", *operands, detail=ufunc)


class Loop(NamedTuple):
    function: int
    context: int
    auxiliary: int
    owner: object


@functools.cache
def loop(ufunc: Any) -> Loop:
    """The ufunc's own machine code for floats. Its last bits differ from those of the C library's log or pow."""
    try:
        dtypes, capsule = ufunc._resolve_dtypes_and_context((np.dtype(float),) * ufunc.nin + (None,))
        ufunc._get_strided_loop(capsule)
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"numpy_1.24_ufunc_call_info")
    except (TypeError, ValueError, AttributeError) as error:
        raise Refusal(f"NumPy does not lend its code for {ufunc.__name__} on floats ({error})") from None
    function, context, auxiliary = (ctypes.c_size_t * 3).from_address(address)
    needs_python = ctypes.c_bool.from_address(address + 3 * ctypes.sizeof(ctypes.c_size_t)).value
    if needs_python or any(dtype != np.float64 for dtype in dtypes):
        raise Refusal(f"{ufunc.__name__} does not go from floats to a float without Python")
    return Loop(function, context, auxiliary, capsule)
