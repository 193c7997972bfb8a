"""Labels and legends that stay readable, however many and long they are."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.mathtext import MathTextParser
from matplotlib.transforms import Bbox

from . import maths
from .escapes import for_plot
from .plots import SIZE, any_glyphs

_POINTS, _NOTE_POINTS = 9, 8
_CONTENT = "_satisfice_content"  # Of a legend: its handles, their texts and its note.
_CHARACTERS = 88  # Of a legend's row, across a figure of the usual size.
_NOTE_CHARACTERS = 17.5  # To an inch.
_GLUE = "\0"  # It stands for a space in a formula, where a line must not break.
# In inches. A legend takes its first rows from the axes, and the figure grows for the rest.
_FIRST_ROWS, _AXES_AND_LABELS = 0.9, 3.7


def _for_plot(label: str, units: Sequence[str]) -> str:
    """Matplotlib would find bad maths only on drawing, far from the call that gave the label."""
    shown = for_plot(units)
    if any(map(maths.is_maths, units)) and not matplotlib.rcParams["text.usetex"]:
        try:
            with any_glyphs():
                MathTextParser("path").parse(shown)
        except ValueError as error:
            cause = re.sub(r"^\w+Exception: |\s*\(at char.*", "", str(error).strip().splitlines()[-1])
            raise maths.bad_maths(label, f"Matplotlib cannot set it ({cause})") from None
    return shown


def whole_label(label: str, math: bool) -> str:
    return _for_plot(label, maths.units(label, math))


def short_labels(labels: Iterable[str], most: int = 48, math: bool = False) -> list[str]:
    """Cut at the end, or in the middle, or around where they first differ; or not at all, if they would be alike.

    A formula counts as one character, so it is kept or dropped whole.
    """
    labels = list(labels)
    whole = [maths.units(label, math) for label in labels]
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*whole, strict=False))))
    start = max(shared - most // 2, 0)
    cuts: list[Callable[[tuple[str, ...]], tuple[str, ...]]] = [
        lambda x: (*x[: most - 1], "…"),
        lambda x: (*x[: most - most // 2 - 1], "…", *x[-(most // 2) :]),
        lambda x: ("…", *x[start : start + most - 2], "…"),
    ]
    tries = ([x if len(x) <= most else cut(x) for x in whole] for cut in cuts)
    return list(
        map(_for_plot, labels, next((cut for cut in tries if len(set(cut)) == len(set(whole))), whole))
    )


def as_title(note: Sequence[Iterable[str]], inches: float = SIZE[0]) -> dict[str, Any]:
    """The options that give a legend these sentences, or their units, as its title. There they hide nothing."""
    lines: list[str] = []
    across = max(int(inches * _NOTE_CHARACTERS), 20)
    for units in note:
        sentence = for_plot(unit.replace(" ", _GLUE) if maths.is_maths(unit) else unit for unit in units)
        if lines and len(lines[-1]) + len(sentence) < across:
            lines[-1] += f" {sentence}"
        else:
            lines += textwrap.wrap(sentence, across, break_long_words=False, break_on_hyphens=False)
    return {"title": "\n".join(lines).replace(_GLUE, " "), "title_fontsize": _NOTE_POINTS} if note else {}


def legend_below(
    ax: Axes,
    handles: Sequence[Any],
    labels: Sequence[str],
    lower: float = 0,
    *,
    note: Sequence[str] = (),
    math: bool = False,
) -> None:
    """Outside the axes, where it hides nothing: `lower` lines lower, if the ticks' labels are tall.

    It keeps what an earlier plot of ours put into this legend. Call it last, since it fits the axes into the figure.
    """
    shown, figure = short_labels(labels, math=math), ax.figure.figure
    earlier, texts, said = getattr(ax.get_legend(), _CONTENT, ([], [], []))
    handles, shown = [*earlier, *handles], [*texts, *shown]
    said = list(dict.fromkeys([*said, *(maths.units(sentence, math) for sentence in note)]))
    across = _CHARACTERS * min(figure.get_figwidth() / _grid(ax)[1] / SIZE[0], 1)
    # Matplotlib would skip a label that starts with an underscore, so the texts are set afterwards.
    legend = ax.legend(
        handles,
        ["x"] * len(shown),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.2 + lower,
        ncols=min(max(1, int(across) // (max(map(maths.width, shown)) + 7)), len(shown)),
        frameon=False,
        fontsize=_POINTS,
        handlelength=3.2,
        **as_title(said, ax.get_position().width * figure.get_figwidth()),
    )
    setattr(legend, _CONTENT, (handles, shown, said))
    legend.get_title().set_multialignment("center")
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
    # A note alone must not resize a figure that was made to fit a column.
    title = legend.get_title()
    if tall - title.get_visible() * title.get_window_extent().height / figure.dpi > _FIRST_ROWS:
        figure.set_figheight(max(height, rows * (_AXES_AND_LABELS + tall)))
    # A figure with a layout engine fits its axes by itself. Any other keeps its margins if they suffice.
    if figure.get_layout_engine() is None and ax.get_subplotspec() is not None:
        whole = Bbox.union([box for box in (ax.get_tightbbox(), figure.bbox) if box])
        if whole.bounds != figure.bbox.bounds:
            TightLayoutEngine().execute(figure)
