import csv
import json
import re

import numpy as np
import pytest
import satisfice as sf
from satisfice.paper._experiments import Experiments
from satisfice.paper._figures import FIGURES
from satisfice.paper._unproved import levels_off
from satisfice.paper._verdicts import FAILS, HOLDS, UNCLEAR, Claim, Quantity, less, same
from support import THREE_ARMS


def test_the_whole_paper(cli, tmp_path):
    status, out, _ = cli("paper", "--out", tmp_path, "--runs", 300, "--json")
    verdicts = {row["claim"]: row["verdict"] for row in json.loads(out)}
    assert status == 0
    assert verdicts["UCL does better than Sat-UCL"] == HOLDS
    assert verdicts["Pot-Sat beats Sat-UCB in Settings 1 and 2"] == HOLDS
    assert verdicts["A level just above μ* beats a far one: Sat-UCB⁺, explore=fraction, Setting 1"] == HOLDS
    assert verdicts["A level just above μ* beats a far one: Sat-UCB⁺ as printed, Setting 1"] != HOLDS
    assert verdicts["Sat-UCB⁺ and Sat-UCB do equally well: Sat-UCB⁺ as printed"] == FAILS
    assert [row["verdict"] for row in json.loads(out) if row["section"] == "beyond"] == [HOLDS] * 5
    assert [row["verdict"] for row in json.loads(out) if row["section"] == "measured"] == [HOLDS] * 3
    with (tmp_path / "figure-long.csv").open(encoding="utf-8") as file:
        lasts = {row["policy"]: row for row in csv.DictReader(file)}
    last, thompson = lasts["ucb1"], lasts["thompson"]
    assert 0.65 < float(thompson["value"]) / float(thompson["limit"]) < 0.9
    assert float(last["value"]) == pytest.approx(float(last["limit_with_f"]), rel=0.08)
    assert float(last["value"]) > 1.12 * float(last["limit"])
    linked = set(re.findall(r"\]\((figure-.*?)\)", (tmp_path / "report.md").read_text(encoding="utf-8")))
    assert linked == {path.name for path in tmp_path.glob("figure-*")}
    assert len(linked) == 3 * len(FIGURES)


@pytest.mark.parametrize(("policy", "verdict"), [("sat-ucb", HOLDS), ("thompson", FAILS), ("ucb1", FAILS)])
def test_only_a_bounded_regret_levels_off(policy, verdict):
    assert levels_off(Experiments(200, 1, "gaussian", 1), THREE_ARMS, policy).verdict == verdict


def test_one_figure_has_the_numbers_of_simulate(cli, tmp_path):
    assert (
        cli("paper", "--out", tmp_path, "--runs", 9, "--seed", 4, "--figure", "2b", "--family", "bernoulli")[
            0
        ]
        == 0
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "figure-2b.csv",
        "figure-2b.pdf",
        "figure-2b.png",
    ]
    result = sf.simulate(sf.paper.setting(2, family="bernoulli"), "ucl", horizon=10_000, runs=9, seed=4)
    with (tmp_path / "figure-2b.csv").open() as file:
        written = [float(row["satisficing_regret"]) for row in csv.DictReader(file) if row["policy"] == "ucl"]
    assert written == result["ucl"].satisficing_regret.mean.tolist()


@pytest.mark.parametrize("option", [("--figure", "6a"), ("--family", "beta"), ("--runs", "1")])
def test_bad_options_write_nothing(cli, tmp_path, option):
    assert cli("paper", "--out", tmp_path / "new", *option)[0] == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("shift", "spread", "below", "about"),
    [
        (-20, 1, HOLDS, FAILS),
        (20, 1, FAILS, FAILS),
        (-1, 1, HOLDS, HOLDS),
        (0, 0, UNCLEAR, HOLDS),
        (8, 100, UNCLEAR, UNCLEAR),
    ],
)
def test_verdicts_follow_the_numbers(shift, spread, below, about):
    a, b = (
        Quantity("a", 100 + shift + spread * np.resize([-1.0, 1.0], 100)),
        Quantity("b", np.full(100, 100.0)),
    )
    assert (less(a, b).verdict, same(a, b).verdict) == (below, about)
    assert Claim("", "", [less(b, Quantity("c", b.values + 1)), less(a, b)]).verdict == below


def test_the_settings_have_the_papers_satisficing_arms():
    problems = [sf.paper.setting(number) for number in (1, 2, 3)]
    assert [(problem.means >= problem.level).sum() for problem in problems] == [4, 3, 1]
    assert sf.paper.setting(3, family="bernoulli").noise == 1
