"""Figures and axes. Import it only when a plot is wanted, since it loads Matplotlib."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from .._base.files import replacing
from .escapes import for_plot
from .saving import save_for_journals

SIZE = (7.0, 4.6)


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """A figure that needs no display and that pyplot does not keep."""
    return Figure(figsize=size, layout="constrained")


def axes_or_new(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


@contextlib.contextmanager
def any_glyphs() -> Iterator[None]:
    """A glyph that the font lacks shows as a box, which says enough."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def save_figure(figure: Figure, path: Path) -> None:
    save_for_journals(figure)
    with replacing(path) as file, any_glyphs():
        metadata = {"CreationDate": None} if path.suffix == ".pdf" else {}
        figure.savefig(file, format=path.suffix[1:], dpi=160, metadata=metadata)


def dress(ax: Axes, xlabel: str, ylabel: str) -> None:
    """What every plot of ours has in common."""
    save_for_journals(ax.figure.figure)
    ax.set_xlabel(for_plot(xlabel))
    ax.set_ylabel(for_plot(ylabel))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25, linewidth=0.6)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear" and 1e3 < axis.get_view_interval()[1] < 1e7:
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
