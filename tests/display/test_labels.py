"""Users' text stays text: never markup or a command, and never mangled."""

import csv

import matplotlib
import pandas as pd
import pytest
import satisfice as sf
from satisfice._display.legends import short_labels
from support import THREE_ARMS

AWKWARD = ["=1+1", "$x^$", "[red]", "../a", "_b|<i>", "\x1b[2Jc"]
# Wide and unbreakable spaces, a Persian non-joiner, a joined emoji, a flag of tags, and one newer than Python.
ORDINARY = [
    "東\u3000京",
    "a\xa0b",
    "می\u200cشود",
    "👩\u200d💻",
    "🏴\U000e0067\U000e007f",
    "\U0001fae9",
    "c\\xa0",
]
UNSAFE = ["\x1b[2J", "\x9b2J", "a\nb", "a\u2028b", "\u202eabc", "\ud800"]


@pytest.fixture(scope="module")
def awkward():
    return sf.simulate(THREE_ARMS, dict.fromkeys(AWKWARD, "ucb1"), horizon=20, runs=2, seed=1)


def test_labels_stay_text_in_the_terminal_and_exports(awkward):
    assert all(label in str(awkward) for label in [*AWKWARD[:-1], r"\x1b[2Jc"])
    assert r"| \_b\|\<i\> |" in awkward.table().to_markdown()
    assert r"\$x\textasciicircum{}\$ &" in awkward.table().to_latex()
    assert "<i>" not in awkward._repr_html_()


def test_labels_stay_text_in_a_spreadsheet(awkward, tmp_path):
    awkward.to_csv(tmp_path / "r.csv")
    with (tmp_path / "r.csv").open() as file:
        assert {row["policy"] for row in csv.DictReader(file)} == {"'=1+1", *AWKWARD[1:]}


def test_labels_stay_text_in_plots(awkward):
    pulls = sf.trace(sf.Problem.gaussian(dict.fromkeys(AWKWARD, 1), 0), "ucb1", horizon=9).plot()
    curves = awkward.plot()
    for ax, texts in [(pulls, pulls.get_yticklabels()), (curves, curves.get_legend().get_texts())]:
        ax.figure.canvas.draw()
        assert [text.get_text() for text in texts][:5] == ["=1+1", r"\$x^\$", *AWKWARD[2:5]]


def drawn(text):
    """What Matplotlib hands to its renderer for each line, and whether as maths."""
    return [text._preprocess_math(line) for line in text.get_text().split("\n")]


def side_by_side(*names):
    results = (sf.simulate(THREE_ARMS, {names[0]: "ucb1"}, horizon=5, runs=2, lenience=x) for x in (0.1, 0.2))
    return sf.Sweep(names[0], dict(zip(names, results, strict=True)))


@pytest.mark.parametrize("parse_math", [True, False])
def test_dollars_stay_as_typed_in_every_part_of_a_plot(parse_math):
    with matplotlib.rc_context({"text.parse_math": parse_math}):
        ax = side_by_side(r"\$5", "$6 or $7").plot("lenient_regret")
        legend = ax.get_legend()
        for text in (legend.get_texts()[0], ax.xaxis.label, ax.get_xticklabels()[0]):
            assert drawn(text) == [(r"\$5", False)]
        lines, is_maths = zip(*drawn(legend.get_title()), strict=True)
    assert (r"\$5:" in " ".join(lines), "$6 or $7:" in " ".join(lines), any(is_maths)) == (True, True, False)


def test_a_formula_in_the_note_stays_on_one_line():
    formula = "$" + " + ".join(["x"] * 40) + "$"
    assert (
        formula
        in side_by_side(formula, "b").plot("lenient_regret", math=True).get_legend().get_title().get_text()
    )


def test_labels_stay_text_where_latex_sets_the_plot():
    with matplotlib.rc_context({"text.usetex": True}):
        assert short_labels([r"\$5_a%"]) == [r"\textbackslash{}\$5\_a\%"]


@pytest.mark.parametrize("label", ORDINARY, ids=ascii)
def test_ordinary_text_is_shown_as_typed(label, monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    result = sf.simulate(THREE_ARMS, {label: "ucb1", "b": "rs"}, horizon=5, runs=2)
    legend = result.plot().get_legend().get_texts()[0].get_text()
    agent, table = sf.Agent("ucb1", [label], 0), result.differences()
    shown = [str(result), str(table), table._repr_html_(), str(agent.status()), legend]
    assert [text for text in shown if label not in text] == []
    if "\\" not in label:
        advice = sf.advise(pd.DataFrame({"arm": label, "reward": [1, 2] * 20}), 0, seed=1)
        assert all(label in text for text in (advice.summary, table.to_markdown(), table.to_latex()))


@pytest.mark.parametrize("label", UNSAFE, ids=ascii)
def test_control_characters_are_escaped_in_cells_captions_and_messages(label):
    table = sf.Table([label], [[label]], label)
    for text in (str(table), table._repr_html_(), table.to_markdown(), table.to_latex()):
        assert label not in text
    with pytest.raises(ValueError, match="two arms") as caught:
        sf.Problem.gaussian(pd.Series([1, 2], pd.Index([label] * 2, object)), 0)
    assert str(caught.value).isprintable()


def test_a_name_that_only_looks_right_is_spelled_out():
    with pytest.raises(KeyError, match=r"xa0b.*did you mean 'a b'"):
        sf.simulate(THREE_ARMS, {"a b": "ucb1"}, horizon=5, runs=1)["a\xa0b"]
