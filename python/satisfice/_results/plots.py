"""The plots of a result, a sweep and a trace."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex, to_rgb
from numpy.typing import NDArray

from .._base.checks import Ints, flag
from .._display.legends import legend_below, short_labels, whole_label
from .._display.maths import spaced, width
from .._display.plots import axes_or_new, dress
from .._display.scales import is_geometric, log_axes, set_log
from .._display.styles import pattern
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .bands import Spread
from .changes import mark_changes, shade_satisficing
from .policy_styles import styles_for


class Options(NamedTuple):
    note: Sequence[str]
    outlined: bool  # Wide bands overlap, and only their edges tell them apart.
    log: object
    math: bool


def policy_styles(policies: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For policies that are labelled by their own spelling."""
    return styles_for({policy: policy for policy in policies})


def free_styles(ax: Axes, policies: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """In colours that no line of the axes has yet."""
    return styles_for(policies, [to_hex(line.get_color()).upper() for line in ax.lines])


def _draw_band(ax: Axes, x: NDArray[Any], curve: Spread, style: dict[str, Any], outlined: bool) -> None:
    # One run above zero makes the standard error equal the mean. A log axis would show their rounding.
    low, colour = np.where(abs(curve.low) < 1e-9 * abs(curve.mean), 0, curve.low), style["color"]
    # PostScript has no transparency, and there a band in full colour would hide its line.
    pale = tuple((1 + part) / 2 for part in to_rgb(colour))
    ax.fill_between(x, low, curve.high, color=pale, alpha=0.2 if outlined else 0.4, lw=0)
    if outlined:
        edges = [np.column_stack([x, edge]) for edge in (low, curve.high)]
        ax.add_collection(LineCollection(edges, color=colour, linewidth=0.6, alpha=0.7), autolim=False)
    # A band has no width at a point without neighbours.
    edged = np.isfinite(low)
    if (alone := edged & ~np.append(edged[1:], False) & ~np.append(False, edged[:-1])).any():
        ax.vlines(x[alone], low[alone], curve.high[alone], color=colour, alpha=0.3, lw=5)


def draw_curves(
    ax: Axes,
    x: NDArray[Any],
    curves: Mapping[str, Spread],
    styles: Mapping[str, dict[str, Any]],
    math: bool = False,
    outlined: bool = False,
) -> list[Any]:
    """Lines in their bands. Markers are staggered, so that equal curves all show."""
    lines, gap = [], max(1, x.size // 8) if x.size > 16 else 1
    names = short_labels(curves, math=math)
    for index, (label, curve) in enumerate(curves.items()):
        style, first = styles[label], index * gap // len(curves)
        lines += ax.plot(x, curve.mean, label=names[index], markevery=(first, gap), markersize=4.5, **style)
        if np.isfinite(curve.low).any():
            _draw_band(ax, x, curve, style, outlined)
    return lines


def _set_scales(
    ax: Axes, x: NDArray[Any], curves: Mapping[str, Spread], logs: str, forced: bool
) -> list[str]:
    """Returns what the note must say of the axes. Unless `forced`, a scale that the user has set stays."""
    if forced:
        ax.set(xscale="linear", yscale="linear")
    note = set_log(ax, "x", x) if "x" in logs else []
    if "y" in logs:
        note += set_log(ax, "y", np.concatenate([curve.mean for curve in curves.values()]))
    return note


def plot_curves(
    ax: Axes | None,
    problem: Problem | MDP,
    steps: Ints,
    curves: Mapping[str, Spread],
    policies: Mapping[str, str],
    ylabel: str,
    options: Options,
) -> Axes:
    """`policies` has the spelling of each label's policy."""
    note, outlined, log, math = options
    logs, labels = log_axes(log, "x" * is_geometric(steps)), list(curves)
    short_labels(labels, math=flag("math", math))  # Bad maths must leave no half-drawn figure.
    ax = axes_or_new(ax)
    handles = draw_curves(ax, steps, curves, free_styles(ax, policies), math, outlined)
    note = [*note, *_set_scales(ax, steps, curves, logs, log is not None)]
    # A linear axis starts at 0. Setting its limit would keep it from growing with what is drawn later.
    ax.update_datalim([(0, 0)], ax.get_xscale() == "linear", ax.get_yscale() == "linear")
    handles[0].sticky_edges.x.append(0)
    handles[0].sticky_edges.y.append(0)
    ax.autoscale_view()
    marks = mark_changes(ax, problem, int(steps[-1]))
    dress(ax, "Step", ylabel)
    legend_below(ax, [*handles, *marks.values()], [*labels, *marks], note=note, math=math)
    return ax


def plot_sweep(
    ax: Axes | None,
    values: Sequence[str | float],
    points: Mapping[tuple[str, str], Sequence[Spread]],
    policies: Mapping[str, str],
    xlabel: str,
    ylabel: str,
    options: Options,
) -> Axes:
    """`points` has the mean and band at each value, for each policy and each setting of a grid's other parameters."""
    note, outlined, log, math = options
    named, math = any(isinstance(value, str | bool) for value in values), flag("math", math)
    x = np.arange(len(values)) if named else np.array(values, np.float64)
    logs, order = log_axes(log, "x" * is_geometric(x)), np.argsort(x)
    if named and "x" in logs:
        raise ValueError("the swept values are names, so the x axis cannot be logarithmic")
    labels = {(policy, setting): f"{policy}, {setting}" if setting else policy for policy, setting in points}
    curves = {labels[line]: Spread(*np.array(spreads)[order].T) for line, spreads in points.items()}
    ticks = short_labels(map(str, values), 16, math) if named else []
    xlabel = whole_label(spaced(xlabel, math), math)
    short_labels(curves, math=math)  # Bad maths must leave no half-drawn figure.
    ax, widest = axes_or_new(ax), max(map(width, ticks), default=0)
    crowded = len(ticks) * widest > 64
    usual, settings = free_styles(ax, policies), list(dict.fromkeys(setting for _, setting in points))
    styles = {
        label: usual[policy] | (pattern(settings.index(setting)) if len(settings) > 1 else {})
        for (policy, setting), label in labels.items()
    }
    handles = draw_curves(ax, x[order], curves, styles, math, outlined)
    note = [*note, *_set_scales(ax, x, curves, logs, log is not None)]
    dress(ax, "", ylabel)
    ax.set_xlabel(xlabel)
    if named:
        ax.set_xticks(x, ticks)
    for tick in ax.get_xticklabels() if crowded else ():
        tick.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
    legend_below(ax, handles, list(curves), 0.4 * widest if crowded else 0, note=note, math=math)
    return ax


def plot_pulls(
    ax: Axes | None, problem: Problem | MDP, policy: str, run: int, arms: Ints, math: bool
) -> Axes:
    """In an MDP, states take the place of the arms."""
    count = len(problem.names)
    ticks = range(0, count, 1 + count // 41)
    names = short_labels((problem.names[arm] for arm in ticks), 24, flag("math", math))
    ax = axes_or_new(ax)
    # Of the pulls of an arm that would fall on the same pixel, one is enough.
    _, steps = np.unique(
        np.arange(arms.size, dtype=np.int64) * 4000 // arms.size * count + arms, return_index=True
    )
    colour = policy_styles([policy])[policy]["color"]
    handles: list[Any] = [*ax.plot(steps + 1, arms[steps], "|", color=colour, markersize=5)]
    marks = shade_satisficing(ax, problem, run, arms.size) | mark_changes(ax, problem, arms.size, run)
    ax.set(xlim=(0, arms.size + 1), ylim=(-0.5, count - 0.5))
    dress(ax, "Step", "State" if isinstance(problem, MDP) else "Arm")
    ax.set_yticks(ticks, names, fontsize=8)
    legend_below(ax, [*handles, *marks.values()], [policy, *marks])
    return ax
