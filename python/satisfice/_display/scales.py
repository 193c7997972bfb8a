"""Logarithmic axes that lose no zero."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .._base.text import brief

Axis: TypeAlias = Literal["x", "y"]


def log_axes(log: object, usual: str) -> str:
    """The names of the axes that are to be logarithmic."""
    if log is None or log is False:
        return usual if log is None else ""
    if not isinstance(log, str) or log not in ("x", "y", "xy"):
        raise ValueError(f"log must be 'x', 'y', 'xy', False or None, not {brief(log)}")
    return log


def is_geometric(x: NDArray[Any]) -> bool:
    return bool(x.size > 2 and x.min() > 0 and np.median(x) < x.max() / 6)


def set_log(ax: Axes, axis: Axis, values: NDArray[Any]) -> list[str]:
    """An axis that shows all `values`, and the sentence that a reader needs if it is linear near zero."""
    values = values[np.isfinite(values)]
    set_scale, set_limits = (ax.set_xscale, ax.set_xlim) if axis == "x" else (ax.set_yscale, ax.set_ylim)
    if values.size and values.min() > 0:
        set_scale("log")
        return []
    # What is a trillion times smaller than the rest is a zero that was rounded.
    sizes = np.abs(values)
    sizes = sizes[sizes > 1e-12 * sizes.max(initial=0)]
    edge = 10.0 ** math.floor(math.log10(sizes.min())) if sizes.size else 1.0
    set_scale("symlog", linthresh=edge, linscale=0.5, subs=range(2, 10))
    if values.min(initial=0) < 0:
        return [f"The {axis} axis is linear within ±{edge:g}."]
    ax.autoscale(axis=axis)
    set_limits(-0.2 * edge, None if sizes.size else edge)
    return [f"The {axis} axis is linear below {edge:g}."]
