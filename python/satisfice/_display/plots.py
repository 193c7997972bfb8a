"""Plots. Only this module and the figures built on it import Matplotlib."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from numpy.typing import NDArray

from .._base.checks import Floats, Ints
from .._base.files import replacing
from .._problems.problem import Problem
from .styles import styles
from .text import for_plot

SIZE = (7.0, 4.6)


class Curve(Protocol):
    @property
    def mean(self) -> Floats: ...
    @property
    def se(self) -> Floats: ...


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """A figure that needs no display and that pyplot does not keep."""
    return Figure(figsize=size, layout="constrained")


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=SIZE, layout="constrained")[1]


def save_figure(figure: Figure, path: Path) -> None:
    import warnings

    import matplotlib

    # Journals refuse Type 3 fonts. A glyph that the font lacks shows as a box, which says enough.
    with replacing(path) as file, matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        metadata = {"CreationDate": None} if path.suffix == ".pdf" else {}
        figure.savefig(file, format=path.suffix[1:], dpi=160, metadata=metadata)


def short(label: str, most: int = 48) -> str:
    return for_plot(label if len(label) <= most else label[: most - 1] + "…")


def dress(ax: Axes, xlabel: str, ylabel: str) -> None:
    ax.set_xlabel(for_plot(xlabel))
    ax.set_ylabel(for_plot(ylabel))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25, linewidth=0.6)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear" and 1e3 < axis.get_view_interval()[1] < 1e7:
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))


def legend_below(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Outside the axes, where it hides nothing."""
    shown = [short(label) for label in labels]
    columns = min(max(1, 88 // (max(map(len, shown)) + 7)), len(shown))
    # Matplotlib would skip a label that starts with an underscore, so the texts are set afterwards.
    legend = ax.legend(
        handles,
        ["x"] * len(shown),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.2,
        ncols=columns,
        frameon=False,
        fontsize=9,
        handlelength=3.2,
    )
    for text, label in zip(legend.get_texts(), shown, strict=True):
        text.set_text(label)


def draw_curves(
    ax: Axes, x: NDArray[Any], curves: Mapping[str, Curve], looks: Mapping[str, dict[str, Any]] | None = None
) -> list[Any]:
    """Lines in bands of one standard error. Markers are staggered, so that equal curves all show."""
    lines, gap = [], max(1, x.size // 8) if x.size > 16 else 1
    looks = looks or styles(curves)
    for index, (label, curve) in enumerate(curves.items()):
        look, first = looks[label], index * gap // len(curves)
        lines += ax.plot(x, curve.mean, label=short(label), markevery=(first, gap), markersize=4.5, **look)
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
    legend_below(ax, draw_curves(ax, x[order], curves), list(curves))
    if is_geometric(x):
        ax.set_xscale("log")
    dress(ax, xlabel.replace("_", " "), ylabel)
    if named:
        ax.set_xticks(x, [short(str(value), 16) for value in values])
    return ax


def plot_pulls(ax: Axes | None, problem: Problem, policy: str, arms: Ints) -> Axes:
    ax = axes_or_new(ax)
    count = len(problem.arms)
    # Of the pulls of an arm that would fall on the same pixel, one is enough.
    _, steps = np.unique(np.arange(arms.size) * 4000 // arms.size * count + arms, return_index=True)
    colour = styles([policy])[policy]["color"]
    handles: list[Any] = [*ax.plot(steps + 1, arms[steps], "|", color=colour, markersize=5)]
    edges = np.flatnonzero(np.diff(problem._shortfalls == 0, prepend=False, append=False)) - 0.5
    handles += [ax.axhspan(low, high, color="0.88", lw=0, zorder=0) for low, high in edges.reshape(-1, 2)][:1]
    ax.set(xlim=(0, arms.size + 1), ylim=(-0.5, count - 0.5))
    ticks = range(0, count, 1 + count // 41)
    dress(ax, "Step", "Arm")
    ax.set_yticks(ticks, [short(problem.names[arm], 24) for arm in ticks], fontsize=8)
    legend_below(ax, handles, [policy, "satisficing arms"][: len(handles)])
    return ax
