"""Makes a figure's own `savefig` write files that journals accept."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

BAND = "_band"  # The label of a band. Legends skip it for its underscore.


def save_for_journals(figure: Figure) -> None:
    """The kind of font is a global setting that is read on saving, so only `savefig` can set it for one figure."""
    vars(figure).setdefault("savefig", partial(_savefig, figure))


def _savefig(figure: Figure, fname: Any, **options: Any) -> None:
    kind = options.get("format") or str(fname).rpartition(".")[2]
    with ExitStack() as stack:
        # PdfPages writes its fonts on closing, and would garble text that was written for another kind.
        if not any(base.__name__ == "PdfPages" for base in type(fname).__mro__):
            stack.enter_context(matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}))
        if kind.lower() in ("ps", "eps"):
            _make_bands_pale(figure, stack)
        type(figure).savefig(figure, fname, **options)


def _make_bands_pale(figure: Figure, stack: ExitStack) -> None:
    """PostScript has no transparency, and a band in full colour would hide its line."""
    for band in figure.findobj(PolyCollection):
        if band.get_label() == BAND:
            colours, alpha = np.array(band.get_facecolor()), band.get_alpha()
            stack.callback(band.set, facecolor=colours, alpha=alpha)
            band.set(facecolor=1 - colours[:, 3:] * (1 - colours[:, :3]), alpha=1)
