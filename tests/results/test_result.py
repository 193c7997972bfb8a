import contextlib
import copy
import math
import pickle

import numpy as np
import pytest
import satisfice as sf
from satisfice._results.names import FINALS
from support import THREE_ARMS, assert_same_bits


@pytest.fixture(scope="module")
def result():
    return sf.simulate(
        THREE_ARMS, [sf.SatUCB(), "sat-ucb-plus:explore=fraction", "ucb1"], horizon=500, runs=40, seed=1
    )


def test_any_spelling_finds_a_policy(result):
    assert result["SAT_UCB:exploit=fraction"] is result[sf.SatUCB()] is result["sat-ucb"]
    assert "ucl" not in result
    with pytest.raises(KeyError, match="choose from 'sat-ucb'"):
        result["ucl"]


def test_the_table_shows_the_noise_and_each_estimate(result):
    regret = result["ucb1"].regret
    assert "noise 1," in str(result)
    assert str(sf.Estimate(regret.mean[-1], regret.se[-1])) in str(result).splitlines()[5]
    assert result.table("regret", quantiles=[0.9]).to_dict()["regret_q90"][2] == np.quantile(
        regret.final, 0.9
    )


@pytest.mark.parametrize(
    ("mean", "se", "text"),
    [
        (59.579, 1.019, "59.6 ± 1.0"),
        (26116.9, 95.4, "26,117 ± 95"),
        (9.5, 0, "9.5 ± 0"),
        (3, math.nan, "3"),
        (2e-50, 1e-51, "2e-50 ± 1e-51"),
    ],
)
def test_estimates_show_the_digits_that_count(mean, se, text):
    assert str(sf.Estimate(mean, se)) == text


def test_differences_are_paired(result):
    gaps = result["ucb1"].regret.final - result["sat-ucb"].regret.final
    expected = (gaps.mean(), gaps.std(ddof=1) / math.sqrt(40))
    assert result.difference("ucb1", "sat-ucb", "regret") == pytest.approx(expected)
    assert result.differences(measures="regret").rows[1] == ["ucb1", pytest.approx(expected)]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_tidy_frames(result, library):
    frame = result.tidy().to_frame(library)
    assert frame.shape == (300, 12)
    assert list(frame["regret_se"])[200:] == result["ucb1"].regret.se.tolist()


def test_the_plot_draws_each_mean(result):
    ax = result.plot("regret")
    assert [line.get_ydata().tolist() for line in ax.lines] == [
        runs.regret.mean.tolist() for runs in result.values()
    ]
    assert ax.get_ylabel() == "Regret"


def test_curves_must_be_asked_for(result):
    with pytest.raises(ValueError, match="curves=True"):
        _ = result["ucb1"].regret.curves


def through_a_file(result, folder):
    result.save(folder / "r.npz")
    return sf.load(folder / "r.npz")


@pytest.mark.parametrize(
    "passed",
    [
        lambda x, _: x,
        lambda x, _: pickle.loads(pickle.dumps(x)),
        lambda x, _: copy.deepcopy(x),
        through_a_file,
    ],
)
def test_nothing_that_a_result_hands_out_can_change_it(passed, tmp_path):
    problem = sf.Problem([sf.Gaussian(), sf.Empirical([0, 1], [1, 2])], 0.5, prices=[1, 2])
    expected = sf.simulate(problem, ["ucb1", "greedy"], horizon=50, runs=9, seed=1, curves=True, floor=1)
    result = passed(
        sf.simulate(problem, ["ucb1", "greedy"], horizon=50, runs=9, seed=1, curves=True, floor=1), tmp_path
    )
    runs, arm = result["ucb1"], result.problem.arms[1]
    with pytest.raises(ValueError, match="read-only"):
        runs.regret.final.sort()
    arrays = [result.steps, result.problem.means, arm.values, arm.weights, runs.pulls]
    for measure in (getattr(runs, name) for name in FINALS):
        is_curve = isinstance(measure, sf.Measure)
        arrays += [measure.final, measure.mean, measure.se, measure.curves] if is_curve else [measure]
    for array in arrays:
        with contextlib.suppress(ValueError):
            array += 1
    assert_same_bits(result, expected)
    assert (result.table(list(FINALS)), result.tidy()) == (expected.table(list(FINALS)), expected.tidy())
    assert result.problem.means.tolist() == [0, 2 / 3]


def test_a_trace_is_read_only():
    one = sf.trace(THREE_ARMS, "ucb1", horizon=9)
    assert [x.flags.writeable for run in (one, copy.deepcopy(one)) for x in (run.arms, run.rewards)] == [
        False
    ] * 4


def test_two_potentials_of_one_name_are_found_only_by_their_labels():
    a, b = sf.PotSat(psi=lambda x: x), sf.PotSat(psi=lambda x: x**8)
    result = sf.simulate(sf.paper.setting(1), {"a": a, "b": b}, horizon=30, runs=2, engine="reference")
    with pytest.raises(KeyError, match="'a', 'b'"):
        result.difference(a, b)
