"""Bold, signs and maths in tables."""

import copy
import dataclasses
import math
import pickle
import re

import numpy as np
import pytest
import satisfice as sf
from satisfice._results.names import FINALS
from support import THREE_ARMS


def bold_rows(table, column, bold=True):
    at = table.columns.index(column)
    rows = table.to_latex(bold=bold).split("\\midrule\n")[1].splitlines()[:-2]
    return [i for i, row in enumerate(rows) if row.split(" & ")[at].startswith(r"\textbf")]


@pytest.mark.parametrize("minimize", [False, True])
def test_the_better_policy_is_bold_in_every_measure(minimize):
    problem = sf.Problem.gaussian([0, 1, 1, 2], 1, sd=0.1)
    problem = sf.Problem(problem.arms, 0.5 if minimize else 1.5, minimize=minimize, prices=[1, 5, 5, 1])
    result = sf.simulate(problem, ["uniform", "greedy:epsilon=0"], horizon=50, runs=20, seed=1, floor=1)
    table = result.table(list(FINALS), quantiles=0.5)
    assert {name: bold_rows(table, name) for name in table.columns[1:]} == {
        name: [1] for name in table.columns[1:]
    }


@pytest.mark.parametrize(
    ("cells", "best"),
    [
        ([2, 1, 1.0, 3], [1, 2]),
        ([sf.Estimate(1.04, 2), sf.Estimate(1.01, 2), sf.Estimate(1.06, 2)], [0, 1]),
        ([sf.Estimate(1.26, 2), sf.Estimate(1.26, 20)], [0, 1]),
        ([math.nan, None, "text", True, 12_345.0, math.inf], [4]),
        ([np.int64(1), np.float32(2), 3], [0]),
        ([math.nan], []),
    ],
)
def test_ties_and_gaps(cells, best):
    assert bold_rows(sf.Table(["name", "x"], [["a", cell] for cell in cells]), "x", {"x": "min"}) == best


def test_a_mapping_overrides_a_measure_or_one_column():
    result = sf.simulate(THREE_ARMS, ["uniform", "sat-ucb"], horizon=300, runs=20, seed=1)
    table = result.table(["regret", "switches"], quantiles=0.5)
    said = {"regret": "max", "switches_q50": None}
    assert [bold_rows(table, name, said) for name in table.columns[1:]] == [[0], [0], [1], []]
    assert "**" not in table.to_markdown()
    assert table.to_markdown(bold=True).splitlines()[-1].count("**") == 8
    for again in (pickle.loads(pickle.dumps(table, 0)), copy.deepcopy(table), dataclasses.replace(table)):
        assert again.to_latex(bold=True) == table.to_latex(bold=True)
    assert {type(name) for name in table.to_dict()} == {str}


def test_a_long_sweep_has_a_best_for_each_value():
    problems = {"up": THREE_ARMS, "down": sf.Problem(THREE_ARMS.arms, 0.3, minimize=True)}
    swept = sf.sweep(problems, ["uniform", "ucb1"], horizon=300, runs=20, seed=1)
    assert [bold_rows(swept.table(), name) for name in ("regret", "mean_reward")] == [[1, 3], [1, 3]]
    assert bold_rows(swept.table(), "problem_noise") == []
    assert [bold_rows(swept.pivot("mean_reward"), name) for name in problems] == [[1], [1]]


@pytest.mark.parametrize(
    ("bold", "message"),
    [
        (True, "no column of this table has a known best"),
        ("min", "bold must be"),
        ({"regrte": "min"}, "did you mean 'regret'"),
        ({"regret": "low"}, "must be 'min', 'max' or None"),
    ],
)
def test_bad_bold(bold, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sf.Table(["policy", "regret"], [["a", 1]]).to_latex(bold=bold)


def test_signs_are_typeset_and_hyphens_are_not():
    table = sf.Table(["k", "a", "b", "c"], [[-1, sf.Estimate(-2.5, 1), 2e-50, "e-1"]])
    assert table.to_latex(bold={"a": "min"}).splitlines()[4] == (
        r"$-$1 & \textbf{\boldmath $-$2.5 $\pm$ 1.0} & 2${\times}$10$^{-50}$ & e-1 \\"
    )


@pytest.mark.parametrize("ligature", ["--", "---", "''", "``", "!`", "?`", ",,", "<<", ">>"])
def test_no_two_characters_of_a_label_are_joined_into_a_third(ligature):
    assert ligature not in sf.Table(["name"], [[f"a{ligature}b"]]).to_latex()


def test_maths_is_kept_only_when_asked_for():
    table = sf.Table(["my_$x_1$"], [[r"$\alpha_{\%}$ & \$5_b"]])
    assert table.to_latex(math=True).splitlines()[2:5:2] == [r"my $x_1$ \\", r"$\alpha_{\%}$ \& \$5\_b \\"]
    assert table.to_latex().splitlines()[2] == r"my \$x 1\$ \\"


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("cost $5", "not closed"),
        ("$$x$$", "not closed"),
        ("$\alpha$", "raw string"),
    ],
)
def test_bad_maths_is_named(label, cause):
    for table in (sf.Table(["a"], [[label]]), sf.Table([label], [])):
        with pytest.raises(ValueError, match=f"{re.escape(repr(label))}.*{re.escape(cause)}"):
            table.to_latex(math=True)
