"""Saved figures have no Type 3 fonts."""

import io
import pickle
from functools import partial

import matplotlib
import matplotlib.pyplot as plt
import satisfice as sf
from matplotlib.backends.backend_pdf import PdfPages
from support import THREE_ARMS

RESULT = sf.simulate(THREE_ARMS, {"a": "ucb1"}, horizon=5, runs=3, seed=1)


def saved(save, kind="pdf"):
    file = io.BytesIO()
    save(file, format=kind)
    return file.getvalue()


def test_a_figure_and_its_pickle_embed_true_type_and_other_figures_are_left_alone():
    figure = RESULT.plot(ax=plt.subplots()[1]).figure
    for pdf in (saved(plt.savefig), saved(pickle.loads(pickle.dumps(figure)).savefig)):
        assert (b"/Type3" in pdf, b"/CIDFontType2" in pdf) == (False, True)
    assert matplotlib.rcParams["pdf.fonttype"] == matplotlib.rcParams["ps.fonttype"] == 3
    plt.figure().text(0, 0, "a")
    assert b"/Type3" in saved(plt.savefig)


def test_postscript_has_true_type_and_pale_bands(tmp_path):
    ax = RESULT.plot()
    ax.figure.savefig(tmp_path / "a.eps")
    text = (tmp_path / "a.eps").read_bytes()
    assert (b"to Type 3" in text, b"/FontType 42" in text) == (False, True)
    assert b"0.918 0.684 0.5 setrgbcolor" in text


def test_pdf_pages_are_left_alone_since_they_write_their_fonts_later():
    figure, files = RESULT.plot(ax=plt.subplots()[1]).figure, [io.BytesIO(), io.BytesIO()]
    for file, save in zip(files, (figure.savefig, partial(plt.Figure.savefig, figure)), strict=True):
        with PdfPages(file, metadata={"CreationDate": None}) as pages:
            save(pages, format="pdf")
    assert files[0].getvalue() == files[1].getvalue()
