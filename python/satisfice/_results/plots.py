"""The plots of a result, a sweep and a trace."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .._base.checks import Floats, Ints
from .._display.legends import legend_below, short_labels
from .._display.plots import axes_or_new, dress
from .._display.styles import BLACK, BLUE, GREEN, GREY, INDIGO, OLIVE, ORANGE, PINK, RED, SKY, WINE, styles
from .._problems.problem import Problem

# A policy looks the same in every plot. Any that is not listed takes a look that these leave.
_LOOKS = {
    "sat-ucb": (BLUE, "-", "o"),
    "sat-ucb:exploit=ucb": (SKY, "--", "s"),
    "sat-ucb:exploit=mean": (INDIGO, ":", "^"),
    "sat-ucb-plus": (GREEN, "-", "D"),
    "sat-ucb-plus:exploit=ucb": (OLIVE, "--", "<"),
    "sat-ucb-plus:exploit=mean": (WINE, ":", ">"),
    "sat-ucb-plus:explore=fraction": (ORANGE, "-", "v"),
    "simple-sat": (GREY, "--", "x"),
    "pot-sat": (WINE, "-.", "P"),
    "ucb1": (RED, "--", "s"),
    "ucb-alpha": (PINK, "-.", "^"),
    "ucl": (BLACK, ":", "x"),
    "sat-ucl": (SKY, "-.", "+"),
    "sat-imed": (INDIGO, "-.", "*"),
    "thompson": (PINK, "--", "p"),
    "imed": (OLIVE, "-.", "h"),
    "greedy": (GREY, ":", "X"),
}


def policy_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    return styles(labels, _LOOKS)


class Curve(Protocol):
    @property
    def mean(self) -> Floats: ...
    @property
    def se(self) -> Floats: ...


def draw_curves(
    ax: Axes, x: NDArray[Any], curves: Mapping[str, Curve], looks: Mapping[str, dict[str, Any]] | None = None
) -> list[Any]:
    """Lines in bands of one standard error. Markers are staggered, so that equal curves all show."""
    lines, gap = [], max(1, x.size // 8) if x.size > 16 else 1
    looks, names = looks or policy_styles(curves), short_labels(curves)
    for index, (label, curve) in enumerate(curves.items()):
        look, first = looks[label], index * gap // len(curves)
        lines += ax.plot(x, curve.mean, label=names[index], markevery=(first, gap), markersize=4.5, **look)
        ax.fill_between(x, curve.mean - curve.se, curve.mean + curve.se, color=look["color"], alpha=0.2, lw=0)
    return lines


def is_geometric(x: NDArray[Any]) -> bool:
    return bool(x.size > 2 and x.min() > 0 and np.median(x) < x.max() / 6)


def plot_curves(ax: Axes | None, steps: Ints, curves: Mapping[str, Curve], ylabel: str) -> Axes:
    ax = axes_or_new(ax)
    legend_below(ax, draw_curves(ax, steps, curves), list(curves))
    if is_geometric(steps):
        ax.set_xscale("log")
    else:
        ax.set_xlim(left=0)
    ax.set_ylim(bottom=0)
    dress(ax, "Step", ylabel)
    return ax


class Band(NamedTuple):
    mean: Floats
    se: Floats


def plot_sweep(
    ax: Axes | None,
    values: Sequence[str | float],
    points: Mapping[str, Sequence[tuple[float, float]]],
    xlabel: str,
    ylabel: str,
) -> Axes:
    """`points` has each policy's mean and standard error at each value."""
    ax, named = axes_or_new(ax), any(isinstance(value, str | bool) for value in values)
    x = np.arange(len(values)) if named else np.array(values, np.float64)
    order = np.argsort(x)
    curves = {label: Band(*np.array(pairs)[order].T) for label, pairs in points.items()}
    ticks = short_labels(map(str, values), 16) if named else []
    crowded = len(ticks) * max(map(len, ticks), default=0) > 64
    legend_below(
        ax, draw_curves(ax, x[order], curves), list(curves), 0.4 * max(map(len, ticks)) if crowded else 0
    )
    if is_geometric(x):
        ax.set_xscale("log")
    dress(ax, xlabel.replace("_", " "), ylabel)
    if named:
        ax.set_xticks(x, ticks)
    for tick in ax.get_xticklabels() if crowded else ():
        tick.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
    return ax


def plot_pulls(ax: Axes | None, problem: Problem, policy: str, arms: Ints) -> Axes:
    ax = axes_or_new(ax)
    count = len(problem.arms)
    # Of the pulls of an arm that would fall on the same pixel, one is enough.
    _, steps = np.unique(np.arange(arms.size) * 4000 // arms.size * count + arms, return_index=True)
    colour = policy_styles([policy])[policy]["color"]
    handles: list[Any] = [*ax.plot(steps + 1, arms[steps], "|", color=colour, markersize=5)]
    edges = np.flatnonzero(np.diff(problem._shortfalls == 0, prepend=False, append=False)) - 0.5
    handles += [ax.axhspan(low, high, color="0.88", lw=0, zorder=0) for low, high in edges.reshape(-1, 2)][:1]
    ax.set(xlim=(0, arms.size + 1), ylim=(-0.5, count - 0.5))
    ticks = range(0, count, 1 + count // 41)
    dress(ax, "Step", "Arm")
    ax.set_yticks(ticks, short_labels((problem.names[arm] for arm in ticks), 24), fontsize=8)
    legend_below(ax, handles, [policy, "satisficing arms"][: len(handles)])
    return ax
