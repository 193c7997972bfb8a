"""Figures, axes and legends. Import it only when a plot is wanted, since it loads Matplotlib."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from .._base.files import replacing
from .escapes import for_plot

SIZE = (7.0, 4.6)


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
