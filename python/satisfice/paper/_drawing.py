"""What the figures share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._base.checks import Floats, Ints
from .._base.text import counted
from .._display.legends import as_title
from .._display.plots import dress
from .._display.table import Cell, Estimate, Table
from .._results.bands import Band, Spread
from .._results.names import CURVES
from .._results.plots import draw_curves, policy_styles
from ._experiments import Experiments

Rows = list[list[Cell]]
Drawn = tuple[Figure, Table]


# Dark to light, in steps that survive colour blindness and greyscale.
SHADES = [
    {"color": colour, "marker": marker}
    for colour, marker in zip(("#440154", "#3b528b", "#21918c", "#5ec962", "#c9a800"), "osD^v", strict=True)
]


class Curve(Protocol):
    @property
    def mean(self) -> Floats: ...
    @property
    def se(self) -> Floats: ...


class Rate(NamedTuple):
    mean: Floats
    se: Floats


def draw(
    ax: Axes, steps: Ints, curves: Mapping[str, Curve], styles: Mapping[str, dict[str, Any]] | None = None
) -> list[Any]:
    spreads = {label: Spread(x.mean, x.mean - x.se, x.mean + x.se) for label, x in curves.items()}
    return draw_curves(ax, steps, spreads, styles or policy_styles(list(curves)))


def note(runs: int) -> list[str]:
    return Band().note(counted(runs, "run"), runs)


def curve_rows(labels: list[Cell], steps: Ints, curve: Curve, *more: Floats) -> Rows:
    estimates = map(Estimate, curve.mean.tolist(), curve.se.tolist())
    return [
        [*labels, *cells]
        for cells in zip(steps.tolist(), estimates, *(x.tolist() for x in more), strict=True)
    ]


def title_of(lab: Experiments, number: int, realizable: bool) -> str:
    return f"Setting {number}, {lab.family.title()} rewards, S = {lab.problem(number, realizable).level:g}"


def finish(ax: Axes, title: str, measure: str) -> None:
    ax.set_title(title, fontsize=10)
    ax.set_xlim(left=0)
    if ax.get_yscale() == "linear":
        ax.set_ylim(bottom=0)
    dress(ax, "Step", CURVES[measure])


def figure_legend(
    figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int, runs: int
) -> None:
    title = as_title(note(runs))
    figure.legend(
        handles, labels, loc="outside lower center", ncols=columns, frameon=False, handlelength=3.2, **title
    )
