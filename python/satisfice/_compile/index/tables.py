"""Looks up the slow parts of a formula that read only the count, such as `counts**0.75`."""

from typing import Any

import numpy as np

from ... import _core
from ..loops import EXACT
from .graph import Graph, Nodes, needed

_CALLS = ("ufunc", "ufunc_unless")


def tabulate(graph: Graph, score: int, horizon: int) -> Nodes:
    """The graph's nodes, in which each such call has become `tabled`: the count, and then the call's own operands."""
    nodes, counts = list(graph.nodes), np.arange(min(horizon + 8, _core.TABLE_CAP), dtype=float)
    count = next(number for number, node in enumerate(nodes) if node.op == "n")
    values: dict[int, Any] = {count: counts}
    for number in needed(tuple(nodes), [score], [count]):
        node = nodes[number]
        if not all(operand in values for operand in node.operands):
            continue
        given = [values[operand] for operand in node.operands]
        if node.op in ("literal", "constant"):
            values[number] = float.fromhex(str(node.detail)) if node.op == "literal" else graph.value(node)
        elif node.op in EXACT or node.op == "where":
            values[number] = np.asarray(getattr(np, node.op)(*given), float)
        elif node.op in _CALLS and callable(node.detail):
            values[number] = node.detail(*given[node.op == "ufunc_unless" :])
            if np.ndim(values[number]):
                detail = graph.keep(values[number]), node
                nodes[number] = node._replace(op="tabled", operands=(count, *node.operands), detail=detail)
    return tuple(nodes)
