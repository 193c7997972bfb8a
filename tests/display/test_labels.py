"""Users' text stays text: never markup or a command, and never mangled."""

import csv

import pandas as pd
import pytest
import satisfice as sf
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
