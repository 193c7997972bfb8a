"""The functions of NumPy that are no ufuncs, and that a compiled index can use all the same."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .tracer import Tracer, as_numpy, lift_all, refuse_function


def _where(*given: Any) -> Tracer:
    if len(given) == 1:
        refuse_function("nonzero")
    condition, yes, no = operands = lift_all(*given)
    graph, sample = condition.path.graph, np.where(*(operand.sample for operand in operands))
    return condition.derive(graph.where(graph.truth(condition.node), yes.node, no.node), sample, yes, no)


def _select(conditions: list[Any], choices: list[Any], default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = np.where(condition, choice, default)
    return default


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for limit, function in ((a_min, np.maximum), (min, np.maximum), (a_max, np.minimum), (max, np.minimum)):
        a = a if limit is None else function(a, limit)
    return a


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Tracer:
    like, value = lift_all(a, fill_value)
    sample = np.ones_like(np.asarray(like.sample), dtype)
    return like.derive(as_numpy(value).astype(sample.dtype).node, sample, value)


def _round(a: Tracer, decimals: int = 0) -> Any:
    scale = 10.0 ** abs(decimals)
    return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale


def _nan_to_num(x: Any, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Any:
    largest = np.finfo(float).max
    choices = [nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    return _select([np.isnan(x), x == math.inf, x == -math.inf], choices, x)


FUNCTIONS: dict[object, Callable[..., Any]] = {
    np.where: _where,
    np.select: _select,
    np.clip: _clip,
    np.round: _round,
    np.around: _round,
    np.nan_to_num: _nan_to_num,
    np.copy: as_numpy,
    np.full_like: _full_like,
    np.ones_like: lambda a, dtype=None: _full_like(a, 1, dtype),
    np.zeros_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.empty_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.broadcast_to: lambda a, shape: a.derive(a.node, np.broadcast_to(a.sample, shape)),
    np.shape: lambda a: as_numpy(a).shape,
    np.ndim: lambda a: np.ndim(a.sample),
}
