"""Labels and legends that stay readable, however many and long they are."""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import Any

from matplotlib.axes import Axes
from matplotlib.legend import Legend

from .escapes import for_plot
from .plots import SIZE, any_glyphs

_POINTS = 9
_CHARACTERS = 88  # Of a legend's row, across a figure of the usual size.
# In inches. A legend takes its first rows from the axes, and the figure grows for the rest.
_FIRST_ROWS, _AXES_AND_LABELS, _MARGIN = 0.9, 3.7, 0.1


def short_labels(labels: Iterable[str], most: int = 48) -> list[str]:
    """Cut at the end, or in the middle, or around where they first differ; or not at all, if they would be alike."""
    whole = list(labels)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*whole, strict=False))))
    start = max(shared - most // 2, 0)
    cuts: list[Callable[[str], str]] = [
        lambda x: f"{x[: most - 1]}…",
        lambda x: f"{x[: most - most // 2 - 1]}…{x[-(most // 2) :]}",
        lambda x: f"…{x[start : start + most - 2]}…",
    ]
    tries = ([x if len(x) <= most else cut(x) for x in whole] for cut in cuts)
    return list(map(for_plot, next((cut for cut in tries if len(set(cut)) == len(set(whole))), whole)))


def legend_below(ax: Axes, handles: Sequence[Any], labels: Sequence[str], lower: float = 0) -> None:
    """Outside the axes, where it hides nothing: `lower` lines lower, if the ticks' labels are tall."""
    shown, figure = short_labels(labels), ax.figure.figure
    across = _CHARACTERS * min(figure.get_figwidth() / _grid(ax)[1] / SIZE[0], 1)
    # Matplotlib would skip a label that starts with an underscore, so the texts are set afterwards.
    legend = ax.legend(
        handles,
        ["x"] * len(shown),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.2 + lower,
        ncols=min(max(1, int(across) // (max(map(len, shown)) + 7)), len(shown)),
        frameon=False,
        fontsize=_POINTS,
        handlelength=3.2,
    )
    for text, label in zip(legend.get_texts(), shown, strict=True):
        text.set_text(label)
    with any_glyphs():
        _make_room(ax, legend, lower * _POINTS / 72)


def _grid(ax: Axes) -> tuple[int, int]:
    """How many axes of this size the figure has room for, down and across."""
    if (place := ax.get_subplotspec()) is None:
        return 1, 1
    rows, columns = place.get_gridspec().get_geometry()
    return rows // len(place.rowspan), columns // len(place.colspan)


def _make_room(ax: Axes, legend: Legend, gap: float) -> None:
    figure, (rows, columns) = ax.figure.figure, _grid(ax)
    (width, height), box = figure.get_size_inches(), legend.get_window_extent()
    wide, tall = box.width / figure.dpi, box.height / figure.dpi + gap
    if columns * wide > 0.85 * width:
        figure.set_figwidth(columns * wide / 0.85)
    if tall > _FIRST_ROWS:
        figure.set_figheight(max(height, rows * (_AXES_AND_LABELS + tall)))
    # A layout engine moves the axes up by itself.
    if figure.get_layout_engine() is None and ax.get_subplotspec() is not None:
        figure.subplots_adjust(top=1 - (1 - figure.subplotpars.top) * height / figure.get_figheight())
        below = (_MARGIN - legend.get_window_extent().y0 / figure.dpi) / figure.get_figheight()
        if 0 < below < figure.subplotpars.top - figure.subplotpars.bottom:
            figure.subplots_adjust(bottom=figure.subplotpars.bottom + below)
