"""The box plot of a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from .._base.checks import Floats, flag
from .._display.legends import legend_below, short_labels
from .._display.plots import SIZE, axes_or_new, dress
from .._display.scales import set_log
from .measures import Runs
from .policy_styles import spelling, styles_for

_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_DOTS = 200  # Of one tail. More could not be told apart, and would swell a PDF.
_MEDIAN: dict[str, Any] = {"color": "black", "linewidth": 1.6, "solid_capstyle": "butt"}
_MEAN: dict[str, Any] = {"marker": "D", "markersize": 5, "color": "black", "mfc": "white", "linestyle": ""}
_DOT: dict[str, Any] = {"marker": ".", "markersize": 3, "markeredgewidth": 0, "linestyle": ""}


def _thinned(tail: Floats) -> Floats:
    """Runs at even ranks, and on both sides of the widest gaps, so that the ends and every lone run show."""
    tail = np.sort(tail)
    if tail.size <= _MOST_DOTS:
        return tail
    gaps = np.argsort(np.diff(tail))[-_MOST_DOTS // 4 :]
    return np.take(
        tail, np.unique([*np.linspace(0, tail.size - 1, _MOST_DOTS // 2).astype(int), *gaps, *gaps + 1])
    )


def _draw_box(ax: Axes, row: int, values: Floats, mean: float, colour: str) -> Floats:
    """Returns the places that it drew at."""
    low, first, median, third, high = marks = np.quantile(values, _SHARES)
    dots = np.concatenate([_thinned(values[values < low]), _thinned(values[values > high])])
    ax.add_patch(
        Rectangle((first, row - 0.3), third - first, 0.6, facecolor=to_rgba(colour, 0.35), edgecolor=colour)
    )
    for end, edge in ((low, first), (high, third)):
        ax.plot([end, edge], [row, row], color=colour, linewidth=1, marker="|", markersize=8, markevery=[0])
    ax.plot(dots, np.full(dots.size, row), color=colour, **_DOT)
    ax.plot([median, median], [row - 0.3, row + 0.3], **_MEDIAN)
    ax.plot([mean], [row], **_MEAN)
    return np.concatenate([marks, dots, [mean]])


def _has_long_tail(finals: list[Floats]) -> bool:
    """Whether a linear axis would leave the typical box less than a twentieth of its length."""
    typical = np.median([np.quantile(values, 0.75) for values in finals]) if finals else 0
    return bool(typical > 0 and min(map(np.min, finals)) >= 0 and max(map(np.max, finals)) > 20 * typical)


def plot_boxes(
    ax: Axes | None,
    policies: Mapping[str, Runs],
    measure: str,
    title: str,
    sample: str,
    terms: list[str],
    log: bool | None,
    math: bool,
) -> Axes:
    """The boxes lie on their sides, so that long labels fit. A policy that lacks the measure has an empty row."""
    log, ticks = log if log is None else flag("log", log), short_labels(policies, 36, flag("math", math))
    finals = {label: x for label, runs in policies.items() if np.isfinite(x := runs._final(measure)).all()}
    styles = styles_for({label: spelling(runs._options) for label, runs in policies.items()})
    ax = axes_or_new(ax, (SIZE[0], 1.7 + max(1.1, min(0.36 * len(policies), 2 + 0.2 * len(policies)))))
    places = [
        _draw_box(ax, row, finals[label], runs._estimate(finals[label]).mean, styles[label]["color"])
        for row, (label, runs) in enumerate(policies.items())
        if label in finals
    ]
    note = [f"Boxes: quartiles of {sample}.", "Whiskers: 5% to 95% quantiles.", *terms]
    if log or (log is None and _has_long_tail(list(finals.values()))):
        note += set_log(ax, "x", np.concatenate([[], *places]))
    elif log is False:
        ax.set_xscale("linear")
    dress(ax, title, "")
    ax.set_yticks(range(len(ticks)), ticks)
    ax.set_ylim(len(ticks) - 0.4, -0.6)
    ax.grid(False, axis="y")
    median = Line2D([], [], color="black", marker="|", markersize=10, markeredgewidth=1.6, linestyle="")
    handles = [median, Line2D([], [], **_MEAN), Line2D([], [], color="black", **_DOT)]
    legend_below(ax, handles, ["median", "mean", "runs beyond"], note=note)
    return ax
