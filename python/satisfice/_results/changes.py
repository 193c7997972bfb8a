"""Shows on a plot when the arms change, and which of them are satisficing."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._problems.mdp import MDP
from .._problems.problem import Problem, excess

_SHADE = "0.88"
_MOST_LINES = 20  # More would hide the curves, and become ticks along the top.
_MOST_TURNS = 200  # A drift with more is a curve, such as that of a share, and has none worth marking.
_SAMPLES = 2000  # Of the steps: more than a plot has pixels.


def mark_changes(ax: Axes, problem: Problem | MDP, horizon: int, run: int | None = None) -> dict[str, Any]:
    """Those of one run, or those that all instances share. Returns the legend's entry, if any is within the horizon."""
    if isinstance(problem, MDP) or (variation := problem._variation) is None or problem._bars:
        return {}
    changes = (variation if run is None else variation.only(run)).common_changes()
    if not (steps := changes[changes <= horizon].tolist()):
        return {}
    if problem._drifts and len(steps) > _MOST_TURNS:
        return {}
    low, dashes = (0, (0, (2, 3))) if len(steps) <= _MOST_LINES else (0.97, "-")
    style: dict[str, Any] = {"colors": "0.35", "linestyles": [dashes], "linewidths": 0.8, "zorder": 1}
    lines = ax.vlines(steps, low, 1, transform=ax.get_xaxis_transform(), **style)
    return {"the drift turns" if problem._drifts else "the arms change": lines}


def shade_satisficing(ax: Axes, problem: Problem | MDP, run: int, horizon: int) -> dict[str, Any]:
    """Behind a plot of arms against steps. Returns the legend's entry, if any arm is satisficing."""
    if isinstance(problem, MDP):
        return {}
    if (variation := problem._variation) is None or variation.only(run).starts.size == 1 or problem._bars:
        # Bars may take turns faster than a plot can show.
        means = problem._sign * (variation.only(run).means if variation else problem._phase_means)
        is_good = excess(problem._sign * problem.at(run=run).level, means.min(axis=0)) == 0
        edges = np.flatnonzero(np.diff(is_good, prepend=False, append=False)) - 0.5
        shades: list[Any] = [ax.axhspan(*ends, color=_SHADE, lw=0, zorder=0) for ends in edges.reshape(-1, 2)]
    else:
        starts = [start for start in variation.only(run).starts[:_SAMPLES].tolist() if start <= horizon]
        steps = np.union1d(np.linspace(1, horizon, min(horizon, _SAMPLES)).astype(np.int64), starts)
        means = np.array([variation.at(step, run) for step in steps.tolist()])
        good = excess(problem._sign * problem.at(run=run).level, problem._sign * means) == 0
        ends, shades = np.append(steps, horizon + 1) - 0.5, []
        for arm in np.flatnonzero(good.any(axis=0)).tolist():
            spans = ends[np.flatnonzero(np.diff(good[:, arm], prepend=False, append=False))].reshape(-1, 2)
            bars = [(first, last - first) for first, last in spans.tolist()]
            shades.append(ax.broken_barh(bars, (arm - 0.5, 1), color=_SHADE, lw=0, zorder=0))
    return {"satisficing at every bar" if problem._bars else "satisficing arms": shades[0]} if shades else {}
