"""Differences with intervals that hold jointly, and Holm's p-values."""

import csv
import math
from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
from satisfice._display.table import estimate
from satisfice._results.intervals import compared, holm
from scipy import stats
from support import THREE_ARMS

MEASURES = ["regret", "mean_reward"]


@dataclass
class Counter(sf.Rule):
    steps: int = 0

    def choose(self, stats, rng):
        self.steps += 1
        return 0


@pytest.fixture(scope="module")
def result():
    return sf.simulate(THREE_ARMS, ["ucb1", "sat-ucb", "thompson"], horizon=100, runs=12, seed=1)


def test_intervals_and_p_values_are_those_of_scipy(result):
    table = result.differences(measures=MEASURES, confidence=0.9)
    data = table.to_dict()
    tests = [
        stats.ttest_rel(result[policy]._final(measure), result["ucb1"]._final(measure))
        for policy, measure in zip(data["policy"], data["measure"], strict=True)
    ]
    intervals = np.array([test.confidence_interval(1 - 0.1 / 4) for test in tests])
    assert np.column_stack([data["low"], data["high"]]) == pytest.approx(intervals)
    assert data["p"] == pytest.approx(holm([test.pvalue for test in tests]))
    for words in ("from ucb1 over 12 runs", "90% intervals", "Bonferroni", "Holm", "4 comparisons"):
        assert words in table.caption


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


def test_the_intervals_hold_jointly():
    # Six comparisons, in each of 300 experiments of 10 runs.
    policies = ["uniform", "ucb1", "sat-ucb", "thompson"]
    big = sf.simulate(THREE_ARMS, policies, horizon=30, runs=20_000, seed=1)
    gaps = {
        (policy, name): big[policy]._final(name) - big["uniform"]._final(name)
        for policy in policies[1:]
        for name in MEASURES
    }
    truth, t = {key: gap.mean() for key, gap in gaps.items()}, stats.t.isf(0.05, 9)
    held, uncorrected = [], []
    for start in range(0, 3000, 10):
        found = {key: estimate(gap[start : start + 10]) for key, gap in gaps.items()}
        rows = compared(found, 0.9, 10, ("policy", "base", "10 runs")).rows
        held.append(all(low <= truth[policy, name] <= high for policy, name, _, low, high, _ in rows))
        uncorrected.append(all(abs(x.mean - truth[key]) <= t * x.se for key, x in found.items()))
    assert np.mean(uncorrected) < 0.8 < 0.87 < np.mean(held) < 0.97


def test_degrees_of_freedom_come_from_the_independent_units(result, monkeypatch):
    monkeypatch.setattr(sf.Runs, "_units", 3)
    [_, _, (mean, se), _, high, _], _ = result.differences(measures="regret", confidence=0.95).rows
    assert (high - mean) / se == pytest.approx(stats.t.isf(0.05 / 4, 2))


def test_a_difference_that_never_varies_gets_the_sign_test():
    policies = {
        "a": Counter(),
        "b": Counter(),
        "last": lambda means, counts, t, level, noise: 0 * means + np.arange(3),
    }
    result = sf.simulate(THREE_ARMS, policies, horizon=10, runs=3, seed=1)
    same, other = result.differences(measures="regret", confidence=0.95).rows
    assert same[3:] == [0, 0, 1]
    assert other[3:] == pytest.approx([other[2].mean, other[2].mean, 2 * 0.25])


def test_a_field_that_a_policy_lacks_is_no_comparison():
    result = sf.simulate(THREE_ARMS, {"mine": Counter(), "ucb1": "ucb1"}, horizon=10, runs=3, seed=1)
    table = result.differences(measures=["steps", "regret"], confidence=0.95)
    assert all(map(math.isnan, table.rows[0][3:]))
    assert table.rows[1] == result.differences(measures="regret", confidence=0.95).rows[0]
    assert table.caption.endswith("for 1 comparison")
    assert r"ucb1 & steps & -- & -- & -- & -- \\" in table.to_latex()


def test_one_policy_has_no_rows_and_one_run_no_intervals():
    assert sf.simulate(THREE_ARMS, "ucb1", horizon=5, runs=2, seed=1).differences(confidence=0.9).rows == []
    with pytest.raises(ValueError, match=r"two or more .* has 1 run"):
        sf.simulate(THREE_ARMS, ["ucb1", "rs"], horizon=5, runs=1, seed=1).differences(confidence=0.9)


@pytest.mark.parametrize("confidence", [95, 1, 0, math.nan, True, "95%"])
def test_a_bad_confidence(result, confidence):
    with pytest.raises((TypeError, ValueError), match="confidence must be"):
        result.differences(confidence=confidence)


def test_bounds_show_the_digits_of_their_difference():
    table = compared(
        {("a", "mean_reward"): sf.Estimate(-0.851234, 0.00002)}, 0.95, 1000, ("policy", "b", "runs")
    )
    assert (
        "| a | mean reward | -0.851234 ± 0.000020 | -0.851273 | -0.851195 | \\< 0.001 |"
        in table.to_markdown()
    )
    assert r"$-$0.851273 & $-$0.851195 & $<$ 0.001 \\" in table.to_latex()


def test_exports(result, tmp_path):
    table = result.differences(confidence=0.95)
    names = ["policy", "measure", "difference", "difference_se", "low", "high", "p"]
    table.to_csv(tmp_path / "d.csv")
    with (tmp_path / "d.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == list(table.to_frame("pandas")) == table.to_frame("polars").columns == names
    assert (rows[0]["measure"], float(rows[0]["p"])) == ("satisficing_regret", table.rows[0][-1])
