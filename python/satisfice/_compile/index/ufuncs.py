"""What NumPy's element-wise functions are in a formula."""

import numpy as np

from ..loops import EXACT, loop
from ..refusal import Refusal
from .graph import Graph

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
