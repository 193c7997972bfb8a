"""Makes a figure's own `savefig` embed TrueType fonts, since many journals refuse Matplotlib's Type 3."""

from functools import partial
from typing import Any

import matplotlib
from matplotlib.figure import Figure


def save_for_journals(figure: Figure) -> None:
    """The kind of font is a global setting that is read on saving, so only `savefig` can set it for one figure."""
    vars(figure).setdefault("savefig", partial(_savefig, figure))


def _savefig(figure: Figure, fname: Any, **options: Any) -> None:
    # PdfPages writes its fonts on closing, and would garble text that was written for another kind.
    is_pages = any(base.__name__ == "PdfPages" for base in type(fname).__mro__)
    with matplotlib.rc_context(None if is_pages else {"pdf.fonttype": 42, "ps.fonttype": 42}):
        type(figure).savefig(figure, fname, **options)
