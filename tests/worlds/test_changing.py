"""Instances and changing arms against the ordinary problems that they are made of."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from support import LATENESS, SEEDS, varied_problems

FRAME = pd.DataFrame([[1, 2], [3, 4]], index=["x", "y"])
SWAP = {1: [0.2, 0.9], 51: [0.9, 0.2]}


@settings(max_examples=60)
@given(varied_problems(most_arms=5), SEEDS, st.integers(0, 4), LATENESS)
def test_each_step_has_the_reward_and_the_regret_of_the_problem_at_that_step(problem, seed, run, late):
    options = {"horizon": 120, "seed": seed, **late}
    one, pulls, steps = sf.trace(problem, "thompson", run=run, **options), [0] * len(problem.arms), []
    for step, arm in enumerate(one.arms.tolist(), 1):
        now, pulls[arm] = problem.at(run=run, step=step), pulls[arm] + 1
        assert one.rewards[step - 1] == now._sign * now._native.rewards(arm, seed, run, pulls[arm])[-1]
        gap, shortfall = now._gaps[arm], now._shortfalls[arm]
        steps.append([gap, shortfall, shortfall if now.case == "realizable" else gap, max(gap - 0.15, 0)])
    runs = sf.simulate(problem, "thompson", runs=5, checkpoints=120, curves=True, lenience=0.15, **options)[
        "thompson"
    ]
    measures = [runs.regret, runs.satisficing_regret, runs.avoidable_regret, runs.lenient_regret]
    assert (
        pytest.approx(np.cumsum(steps, axis=0)) == np.array([measure.curves[run] for measure in measures]).T
    )
    missed = np.array(steps)[:, 1] > 0
    assert runs.satisficing_share.curves[run].tolist() == (~missed).tolist()
    assert runs.last_miss[run] == max(np.flatnonzero(missed) + 1, default=0)
    assert runs.switches[run] == np.count_nonzero(np.diff(one.arms))
    assert runs.mean_reward[run] == pytest.approx(one.rewards.mean())


@pytest.mark.parametrize("engine", ["fast", "leap"])
@pytest.mark.parametrize("family", ["gaussian", "bernoulli"])
def test_run_r_plays_row_r(engine, family):
    rng = np.random.default_rng(1)
    means, levels, options = rng.random((3, 9)), rng.random(3), {"horizon": 3000, "seed": 1, "engine": engine}
    many = sf.Problem.instances(means, levels, family=family)
    for label, runs in sf.simulate(many, ["sat-ucb", "sat-imed", "rs"], runs=7, **options).items():
        for run in range(7):
            alone = getattr(sf.Problem, family)(means[run % 3], levels[run % 3])
            expected = sf.simulate(alone, label, runs=7, **options)[label]
            assert runs.pulls[run].tolist() == expected.pulls[run].tolist()
            assert runs.avoidable_regret.final[run] == expected.avoidable_regret.final[run]
            drawn = [sf.trace(problem, label, run=run, **options).rewards for problem in (many, alone)]
            assert np.array_equal(*drawn)


@pytest.mark.parametrize("runs", [60, 600, 630])
def test_intervals_cover_the_mean_over_all_problems(runs):
    def regret(seed, instances, runs):
        many = sf.Problem.instances(np.random.default_rng(seed).random((instances, 3)), 0.5, sd=0.2)
        return sf.simulate(many, "ucb1", horizon=12, runs=runs, seed=seed, checkpoints=2)

    truth, covered = regret(0, 200_000, 200_000)["ucb1"].regret.mean[-1], 0
    for seed in range(1, 301):
        result = regret(seed, 60, runs)
        mean, se = result.table("regret").rows[0][1]
        assert se == pytest.approx(result["ucb1"].regret.se[-1])
        covered += abs(mean - truth) < 2 * se
    assert 0.91 <= covered / 300 <= 0.985
    assert ("between instances" in str(result)) == (runs > 60)


def test_means_and_levels_come_back_as_given():
    table = [[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]]
    both = sf.Problem.changing({9: table, 1: [0.7, 0.8]}, [0.1, 0.2, 0.3], drift=True)
    assert (sf.Problem.instances(table, 0).means.tolist(), sf.Problem.changing(SWAP, 0).means.shape) == (
        table,
        (2, 2),
    )
    assert both.means.tolist() == [[[0.7, 0.8], row] for row in table]
    assert (both.level, both.with_level(1).level, both.at(run=4).level) == ((0.1, 0.2, 0.3), 1, 0.2)
    assert both.at(run=1, step=5).means == pytest.approx([0.5, 0.6])
    assert both.at(run=1, step=10**9).means.tolist() == table[1]
    again = pickle.loads(pickle.dumps(both))
    assert (again, hash(again), again.means.flags.writeable) == (both, hash(both), False)
    assert both != sf.Problem.changing({9: table, 1: [0.7, 0.8]}, [0.1, 0.2, 0.3])


def test_labels_name_the_arms_and_match_the_phases():
    for frame in (pd.DataFrame, pl.DataFrame):
        many = sf.Problem.instances(frame({"eu": [0.1, 0.2, 0.3], "us": [4, 5, 6]}), 0, sd={"us": 2, "eu": 1})
        assert many.at(run=1) == sf.Problem.gaussian({"eu": 0.2, "us": 5}, 0, sd=[1, 2])
    rows = sf.Problem.instances([pd.Series({"a": 1, "b": 2}), {"b": 3, "a": 4}], 0)
    assert (rows.names, rows.means.tolist()) == (("a", "b"), [[1, 2], [4, 3]])
    assert sf.Problem.instances(FRAME, FRAME.max(axis=1)).level == (2, 4)
    moving = sf.Problem.changing({1: {"a": 1, "b": 2}, 5: pd.Series({"b": 3, "a": 4})}, 0)
    assert (moving.names, moving.means.tolist()) == (("a", "b"), [[1, 2], [4, 3]])


@pytest.mark.parametrize(
    ("level", "drift", "case"),
    [(0.8, False, "realizable"), (0.8, True, "mixed"), (0.5, True, "realizable"), (0.9, False, "borderline")],
)
def test_the_case_holds_at_every_step(level, drift, case):
    assert sf.Problem.changing(SWAP, level, drift=drift).case == case
    assert sf.Problem.instances([[0.2], [0.95]], level).case == "mixed"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sf.Problem.instances([0.1, 0.2], 0), "a row for each instance"),
        (lambda: sf.Problem.instances([[0.1, 0.2], [0.3]], 0), "as many in each row"),
        (lambda: sf.Problem.instances({"a": [1, 2], "b": [3, 4]}, 0), "a mapping could be"),
        (lambda: sf.Problem.instances([[]], 0), "at least one arm"),
        (lambda: sf.Problem.instances([[0.1, 0.2], [np.nan, 1]], 0), "arm '0' of instance 1: .*finite"),
        (lambda: sf.Problem.instances(np.ma.masked_equal([[1, 2]], 2), 0), "masked"),
        (lambda: sf.Problem.instances([[0.1], [0.2]], [1, 2, 3]), "2 instances but 3 levels"),
        (lambda: sf.Problem.instances([[0.1]], 0, family="bernoulli", sd=1), "sd is for Gaussian"),
        (lambda: sf.Problem.instances([[0.1]], 0, family="pareto"), "pareto:shape=2.5"),
        (lambda: sf.Problem.instances([[0.1]], 0, family="pareto:shape=1.5"), "give the noise"),
        (lambda: sf.Problem.instances(pd.DataFrame([[1], [2]]), pd.Series([1, 2], [1, 0])), "indexes"),
        (lambda: sf.Problem.changing({1: FRAME, 9: FRAME[::-1]}, 0), "indexes"),
        (lambda: sf.Problem.changing({1: FRAME, 9: FRAME}, FRAME[0][::-1]), "indexes"),
        (lambda: sf.Problem.instances(FRAME, 0).with_level(FRAME[0][::-1]), "indexes"),
        (lambda: sf.Problem.instances([{"a": 1}, [2]], 0), "some do not"),
        (
            lambda: sf.sweep([sf.Problem.instances(FRAME, [1, 2])], "rs", over="level", horizon=9),
            "as a mapping",
        ),
        (lambda: sf.Problem.changing({0: [0.1], 9: [0.2]}, 0), "step 1"),
        (lambda: sf.Problem.changing([[0.1], [0.2]], 0), "map steps"),
        (lambda: sf.Problem.changing({1: [0.1], 9: [0.2, 1]}, 0), "step 9 are for 2 arms"),
        (lambda: sf.Problem.changing({1: {"a": 1}, 9: {"b": 1}}, 0), "nothing for 'a'"),
        (lambda: sf.Problem.changing({1: [0.1], 9: [1.2]}, 0, family="bernoulli"), "at step 9: p must be"),
        (lambda: sf.Problem.changing({1: [[1]] * 2, 9: [[1]] * 3}, 0), "same instances"),
        (lambda: sf.Problem.changing(SWAP, [0.1, 0.2]), "level must be a number"),
        (lambda: sf.bounds.sat_ucb(sf.Problem.changing(SWAP, 0.5)), "stand still"),
        (lambda: sf.bounds.lai_robbins(sf.Problem.instances([[0, 1]] * 2, 0.5)), "stand still"),
        (
            lambda: sf.simulate(sf.Problem.changing(SWAP, 0), "ucb1", horizon=9, engine="leap"),
            "changing arms",
        ),
        (lambda: sf.simulate(sf.Problem.instances([[0], [2]], 0, sd=0), "kl-ucb", horizon=9), r"\[0, 1\]"),
        (
            lambda: sf.simulate(sf.Problem.instances([[0], [1]], [1, 2], sd=0), "epsilon-ts", horizon=9),
            "a level in",
        ),
    ],
)
def test_what_cannot_be_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_plots_mark_the_changes_within_the_horizon():
    problem = sf.Problem.changing(SWAP | {500: [0, 0]}, 0.5)
    ax = sf.simulate(problem, "ucb1", horizon=100, runs=5, seed=1).plot()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["ucb1", "the arms change"]
    assert [line[0, 0] for line in ax.collections[-1].get_segments()] == [51]
    *shades, _ = sf.trace(problem, "ucb1", horizon=100, seed=1).plot().collections
    spans = [shade.get_paths()[0].get_extents().extents.tolist() for shade in shades]
    assert spans == [[50.5, -0.5, 100.5, 0.5], [0.5, 0.5, 50.5, 1.5]]
