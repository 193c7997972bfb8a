"""The picture that goes with advice."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._display.legends import short_labels
from .._display.plots import dress
from .._display.styles import BLUE, GREY, RED
from .._display.table import Table
from .._problems.target import Target

_MOST_ARMS = 60
_STYLES = {"yes": ("meets it", BLUE, "o"), "no": ("misses it", RED, "X"), "": ("unclear", GREY, "s")}


def _finish(ax: Axes, labels: list[str], title: str, target: Target) -> None:
    ax.axvline(target.level, color="black", linestyle="--", linewidth=1, label="the target")
    dress(ax, "Mean" if target.within is None else "Share", "")
    ax.set_yticks(range(len(labels)), labels, fontsize=8)
    ax.set(ylim=(len(labels) - 0.5, -0.5))
    ax.set_title(title, fontsize=10)


def plot_advice(figure: Figure | None, arms: Table, policies: Table, target: Target) -> Figure:
    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure()
    data = {name: np.array(values) for name, values in arms.to_dict().items()}
    order = np.argsort(-target.sign * data["mean"], kind="stable")[:_MOST_ARMS]
    mean, low, high, verdicts = (data[name][order] for name in ("mean", "low", "high", "meets_target"))
    figure.set_layout_engine("constrained")
    figure.set_size_inches(12 if policies.rows else 7, max(4, 1.8 + 0.17 * order.size))
    axes = figure.subplots(1, 1 + bool(policies.rows), squeeze=False)[0]
    for verdict, (label, colour, marker) in _STYLES.items():
        rows = np.flatnonzero(verdicts == verdict if verdict else ~np.isin(verdicts, ("yes", "no")))
        if rows.size:
            reach = np.nan_to_num([mean[rows] - low[rows], high[rows] - mean[rows]], posinf=0)
            axes[0].errorbar(
                mean[rows], rows, xerr=reach, fmt=marker, color=colour, markersize=4, label=label
            )
    which = "Arms" if order.size == len(arms.rows) else f"The best {order.size} arms"
    _finish(axes[0], short_labels(data["arm"][order], 30), f"{which}, with 95% intervals", target)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(f"Target: {target}")
    if policies.rows:
        tried = policies.to_dict()
        axes[1].errorbar(
            tried["mean_outcome"],
            range(len(policies.rows)),
            xerr=tried["mean_outcome_se"],
            fmt="D",
            color="black",
            markersize=4,
        )
        labels = [
            f"{name}\n{chance:.0%} chance"
            for name, chance in zip(
                short_labels(tried["policy"], 60), tried["chance_of_meeting_target"], strict=True
            )
        ]
        _finish(axes[1], labels, "Policies' mean outcomes, ± 1 s.d. over the worlds", target)
    return figure
