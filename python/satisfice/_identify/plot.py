"""The plot of an identification."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from .._base.checks import Floats, Ints, flag
from .._base.text import counted
from .._display.legends import legend_below, short_labels
from .._display.plots import axes_or_new, dress
from .._results.bands import Spread
from .._results.intervals import share_interval
from .._results.plots import draw_curves, free_styles
from .._results.policy_styles import spelling
from .plan import SearchPlan
from .searches import Searches

_POINTS = 400


def _share(counts: Ints, runs: int) -> Spread:
    return Spread(counts / runs, *share_interval(counts, runs, 0.95))


def _reached(times: Floats, steps: Ints) -> Ints:
    """How many of the times have come by each step. NaN sorts last, and so never does."""
    return np.searchsorted(np.sort(times, axis=None), steps, side="right")


def _steps(times: list[Floats], plan: SearchPlan, to_cap: bool) -> Ints:
    known = np.concatenate([x[np.isfinite(x)] for x in times])
    first, last = (known.min(), known.max()) if known.size else (1, plan.horizon)
    last = plan.horizon if to_cap else min(1.25 * last, plan.horizon)
    return np.unique(np.geomspace(max(first / 1.5, 1), last, _POINTS).round().astype(np.int64))


def plot_searches(
    ax: Axes | None, plan: SearchPlan, samplers: Mapping[str, Searches], sample: str, math: bool
) -> Axes:
    short_labels(samplers, math=flag("math", math))  # Bad maths must leave no half-drawn figure.
    note = [f"Lines: {sample}.", "Bands: pointwise 95% confidence intervals."]
    undecided = sum(int(searches.undecided.sum()) for searches in samplers.values())
    if plan.question.budget:
        steps, labels = plan.steps, ("Budget", "Share of runs with a wrong answer")
        curves = [_share(searches.wrong_by_budget.sum(axis=0), plan.runs) for searches in samplers.values()]
    elif plan.question.goal == "all":
        times = [searches.named_at for searches in samplers.values()]
        shown = times if any(np.isfinite(x).any() for x in times) else [x.steps for x in samplers.values()]
        steps, labels = _steps(shown, plan, undecided > 0), ("Step", "Arms named good")
        no_band = np.full(steps.size, np.nan)
        curves = [Spread(_reached(x, steps) / plan.runs, no_band, no_band) for x in times]
        note = [f"Lines: mean of {sample}."]
    else:
        times = [searches.steps for searches in samplers.values()]
        steps, labels = _steps(times, plan, undecided > 0), ("Step", "Share of runs that have ended")
        curves = [_share(_reached(x, steps), plan.runs) for x in times]
    if undecided:
        note.append(f"Undecided at the cap of {plan.horizon:,}: {counted(undecided, 'run')} in all.")
    ax = axes_or_new(ax)
    styles = free_styles(ax, {label: spelling(searches._options) for label, searches in samplers.items()})
    handles = draw_curves(ax, steps, dict(zip(samplers, curves, strict=True)), styles, math)
    ax.set_xscale("linear" if plan.question.budget else "log")
    # Curves that are all 0 would fill the axes with their bands.
    is_flat = not any(curve.mean.any() for curve in curves)
    ax.update_datalim([(0, 0), (0, is_flat)], bool(plan.question.budget), True)
    handles[0].sticky_edges.x.append(0)
    handles[0].sticky_edges.y.append(0)
    ax.autoscale_view()
    dress(ax, *labels)
    legend_below(ax, handles, list(samplers), note=note, math=math)
    return ax
