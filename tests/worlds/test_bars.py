"""A bar for each step: the chances, what a policy is shown, and `threshold-ucb` against its twin and its definition."""

import json
import math
import pickle
from dataclasses import dataclass

import numpy as np
import own_indices
import pandas as pd
import pytest
import satisfice as sf
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice import _core
from satisfice._policies import POLICIES
from support import DATA, LATENESS, SEEDS, assert_same_bits, barred_problems, cpu_levels, problems, rewrite

CHANCES = [(0, 0.1, 0.8, 0.1, 0), (0.2,) * 5, (0.45, 0.05, 0, 0.05, 0.45)]
ARMS = [sf.Empirical(range(5), weights) for weights in CHANCES]
OPTIONS = {"horizon": 150, "runs": 10, "seed": 3, "checkpoints": 7, "curves": True}


def figure(censored=False, **options):
    return sf.Problem(
        ARMS, 0.5, **{"within": [1, 3, 2, 4], "minimize": False, "censored": censored} | options
    )


def drawn(problem, run, seed, count):
    """Each arm's draws, for which higher is better."""
    return [problem._drawn._native.rewards(arm, seed, run, count) for arm in range(len(problem.arms))]


def heights(problem, horizon):
    return np.resize(problem.within, horizon) * problem._drawn._sign


@pytest.mark.parametrize(("censored", "mean"), [(False, 46.6), (True, 82.4)])
def test_regret_matches_a_naive_simulator(censored, mean):
    [runs] = sf.simulate(figure(censored), "threshold-ucb", horizon=10**4, runs=1000, seed=1).values()
    assert abs(runs.regret.mean[-1] - mean) < 4 * math.hypot(0.8, runs.regret.se[-1])


@given(problems(most_arms=4), st.data())
def test_the_means_are_the_chances_at_each_bar_alone(plain, data):
    first = plain._sign * plain._native.rewards(0, 1, 0, 3)
    within = data.draw(
        st.lists(st.sampled_from([plain.level, *first, -0.0, 0.0, 1.0, -1e100, 1e100]), min_size=1)
    )
    problem = sf.Problem(plain.arms, 0.9, minimize=plain.minimize, within=within)
    alone = {bar: sf.Problem(plain.arms, 0.9, minimize=plain.minimize, within=bar) for bar in within}
    assert problem.means == pytest.approx(np.array([one.means for one in alone.values()]), rel=1e-14, abs=0)
    for step in (1, len(within), 10**12):
        moment, bar = problem.at(step=step), within[(step - 1) % len(within)]
        assert (moment.within, moment.means) == (bar, pytest.approx(alone[bar].means, rel=1e-14, abs=0))
    assert (problem.within, problem.noise, problem.minimize) == (tuple(within), 0.5, False)


@pytest.mark.parametrize("minimize", [False, True])
def test_scipys_arms_have_their_own_chances(minimize):
    laws, bars = (
        [scipy.stats.gamma(2), scipy.stats.poisson(3), scipy.stats.lognorm(1)],
        np.array([2, -1, 0.5, 3, 99]),
    )
    expected = [law.cdf(bars) if minimize else law.sf(bars - 1e-12) for law in laws]
    assert (
        pytest.approx(np.array(expected), abs=1e-5)
        == sf.Problem(laws, 0.5, within=bars, minimize=minimize).means.T
    )


def test_instances_have_their_own_chances_levels_and_prices():
    means, sds, within = [[0, 1], [2, 0.5], [1, 1]], [[1, 2], [0.5, 0], [3, 1]], [1, 0.5, 1]
    options = {"minimize": True, "within": within, "censored": True}
    problem = sf.Problem.instances(means, [0.2, 0.6, 0.4], sd=sds, prices=sds, **options)
    together = sf.simulate(problem, "threshold-ucb", measures="cost_regret", **OPTIONS)["threshold-ucb"]
    for run, level in enumerate(problem.level):
        alone = sf.Problem.gaussian(means[run], level, sd=sds[run], prices=sds[run], **options)
        assert np.array_equal(problem.means[run], alone.means)
        own = sf.simulate(alone, "threshold-ucb", measures="cost_regret", **OPTIONS)["threshold-ucb"]
        assert np.array_equal(
            own._outcome.finals.reshape(10, -1)[run], together._outcome.finals.reshape(10, -1)[run]
        )


@settings(max_examples=60)
@given(
    barred_problems(),
    st.sampled_from(["uniform", "threshold-ucb", "sat-ucb"]),
    SEEDS,
    st.sampled_from([None, 0.6]),
)
def test_rewards_and_measures_follow_from_the_draws_and_the_bars(problem, policy, seed, floor):
    [runs] = sf.simulate(problem, policy, floor=floor, **OPTIONS | {"seed": seed}).values()
    trace, steps = sf.trace(problem, policy, horizon=150, seed=seed, run=2), np.arange(150)
    draws = [iter(own) for own in drawn(problem, 2, seed, 150)]
    assert np.array_equal(problem._drawn._sign * trace.draws, [next(draws[arm]) for arm in trace.arms])
    assert np.array_equal(trace.rewards, problem._drawn._sign * trace.draws >= heights(problem, 150))
    moments = [problem.at(run=2, step=t) for t in steps + 1]
    gaps, short, means = (
        np.array([getattr(x, name) for x in moments])[steps, trace.arms]
        for name in ("_gaps", "_shortfalls", "means")
    )
    at = runs._plan.steps - 1
    assert np.array_equal(runs.regret.curves[2], gaps.cumsum()[at])
    assert np.array_equal(runs.satisficing_regret.curves[2], short.cumsum()[at])
    assert np.array_equal(runs.satisficing_share.curves[2], short[at] == 0)
    assert (runs.last_miss[2], runs.switches[2]) == (
        max((steps + 1)[short > 0], default=0),
        np.count_nonzero(np.diff(trace.arms)),
    )
    assert runs.mean_reward[2] == trace.rewards.mean()
    assert np.array_equal(runs.pulls[2], np.bincount(trace.arms, minlength=len(problem.arms)))
    if floor:
        assert runs.floor_deficit[2] == pytest.approx(max((floor - means).cumsum().max(), 0), abs=1e-12)


@settings(max_examples=120)
@given(barred_problems(), LATENESS, SEEDS, st.sampled_from([1, 3, 9]))
def test_threshold_ucb_agrees_with_its_twin(problem, late, seed, runs):
    options = OPTIONS | late | {"seed": seed, "runs": runs, "threads": 1}
    twin = sf.simulate(problem, "threshold-ucb", engine="reference", **options)["threshold-ucb"]._outcome
    for level in cpu_levels():
        ours = sf.simulate(problem, "threshold-ucb", **options)["threshold-ucb"]._outcome
        assert all(map(np.array_equal, ours, twin)), f"the engines part on {level}"


@pytest.mark.parametrize("censored", [False, True])
@pytest.mark.parametrize("count", [4, 16, 17, 1000])
@pytest.mark.parametrize("on_bars", [False, True])
def test_long_runs_agree_with_the_twin(censored, count, on_bars):
    within = np.random.default_rng(count).permutation(np.linspace(-1, 2, count))
    options = {"within": within, "minimize": False, "censored": censored}
    if on_bars:
        problem = sf.Problem([sf.Empirical(within[first : first + 2]) for first in range(3)], 0.5, **options)
    else:
        problem = sf.Problem.gaussian([0.5, 0.4, 0.6], 0.5, sd=[1, 2, 0.3], **options)
    ours, twin = (
        sf.simulate(problem, "threshold-ucb", horizon=2500, runs=2, seed=1, threads=1, engine=engine)[
            "threshold-ucb"
        ]
        for engine in ("fast", "reference")
    )
    assert all(map(np.array_equal, ours._outcome, twin._outcome)), "the engines part"


def by_definition(history, bar, bars, censored):
    """Ĝ and k from all of an arm's (bar, draw), with nothing kept from step to step."""
    if not censored:
        return np.mean([x >= bar for _, x in history]), len(history)
    share = 1
    for before, height in zip([-math.inf, *bars], [one for one in bars if one <= bar], strict=False):
        at_risk = [x for own, x in history if own >= height and x >= before]
        share *= np.mean([x >= height for x in at_risk]) if at_risk else 1
    return share, sum(own >= bar for own, _ in history)


@settings(max_examples=40)
@given(barred_problems(most_arms=4), SEEDS)
def test_threshold_ucb_plays_the_largest_index_by_its_definition(problem, seed):
    arms, steps = sf.trace(problem, "threshold-ucb", horizon=60, seed=seed).arms, heights(problem, 60)
    draws, histories = drawn(problem, 0, seed, 60), [[] for _ in problem.arms]
    for t, (arm, bar) in enumerate(zip(arms, steps, strict=True), 1):
        if t > len(histories):
            known = [
                by_definition(x, bar, np.unique(problem._bars.heights), problem.censored) for x in histories
            ]
            indices = [share + math.sqrt(math.log(t) / k) if k else math.inf for share, k in known]
            assert indices[arm] >= max(indices) - 1e-12
        histories[arm].append((bar, draws[arm][len(histories[arm])]))


@pytest.mark.parametrize("name", POLICIES)
def test_every_policy_agrees_with_its_twin_and_sees_only_the_rewards(name):
    late = {"delay": 2, "batch": 3} if name in _core.patient_policies() else {}
    ours = sf.simulate(figure(True), name, **OPTIONS | late)
    assert_same_bits(ours, sf.simulate(figure(True), name, engine="reference", **OPTIONS | late))
    is_alike = np.array_equal(ours[name].pulls, sf.simulate(figure(), name, **OPTIONS | late)[name].pulls)
    assert is_alike == (name != "threshold-ucb")


@pytest.mark.parametrize(
    "policy", [own_indices.ucb, sf.compiled(own_indices.ucb), "ucb1:window=20,noise=estimate"]
)
def test_index_functions_and_forgetting_work(policy):
    assert_same_bits(
        sf.simulate(figure(), policy, **OPTIONS), sf.simulate(figure(), policy, engine="reference", **OPTIONS)
    )


@dataclass
class Watcher(sf.Rule):
    opening = 0

    def __post_init__(self):
        self.bars, self.seen = [], []

    def choose(self, stats, rng):
        self.bars.append(stats.bar)
        for (arm, bar, draw), (same, reward) in zip(stats.draws, stats.news, strict=True):
            self.seen.append((float(arm), bar, draw, reward if arm == same else -1.0))
        return rng.pick(stats.arms)


@settings(max_examples=25)
@given(barred_problems(most_arms=4), LATENESS, st.booleans())
def test_a_rule_sees_the_bar_and_each_draw_that_is_not_censored(problem, late, is_compiled):
    trace = sf.trace(
        problem, sf.compiled(Watcher()) if is_compiled else Watcher(), horizon=90, seed=1, **late
    )
    draws, steps = [iter(own) for own in drawn(problem, 0, 1, 90)], heights(problem, 90)
    shown = np.array([next(draws[arm]) for arm in trace.arms])
    shown[(shown >= steps) & problem.censored] = np.nan
    expected = np.column_stack([trace.arms, steps, shown, trace.rewards])[
        : (89 - late["delay"]) // late["batch"] * late["batch"]
    ]
    assert trace.fields["bars"] == steps.tolist()
    assert np.array_equal(np.reshape(trace.fields["seen"], (-1, 4)), expected, equal_nan=True)


@pytest.mark.parametrize("rule", [Watcher(), sf.compiled(Watcher())])
def test_a_rule_that_reads_the_bar_needs_one(rule):
    with pytest.raises(ValueError, match="whose within is a list"):
        sf.simulate(figure(within=2), rule, **OPTIONS)


@pytest.mark.parametrize(("failure_as", "failed"), [(None, 1e100), (5, 1e100), (30, 30)])
def test_a_logs_failures_miss_every_bar(cli, tmp_path, failure_as, failed):
    rows = [(arm, x + 0.25 * (arm == "b"), x == 2) for arm in "ab" for x in (0.5, 1, 2, 3, 5) * 4]
    pd.DataFrame(rows, columns=["arm", "latency", "error"]).to_csv(log := tmp_path / "log.csv", index=False)
    options = {"reward": "latency", "failed": "error", "minimize": True, "failure_as": failure_as}
    problem = sf.Problem.from_log(log, 0.6, within=[5, 1, 2], censored=True, **options)
    alone = [sf.Problem.from_log(log, 0.6, within=bar, **options).means for bar in (5, 1, 2)]
    assert problem.means.tolist() == np.array(alone).tolist() == [[0.8, 0.6], [0.4, 0.2], [0.4, 0.4]]
    assert problem.read[2:] == (
        "Failures: 8, marked by 'true' (8); each counts as a miss.",
        "Target: 60% of outcomes at most 5, 1, 2 in turn, censored, lower is better.",
    )
    assert sf.trace(problem, "uniform", horizon=99, seed=1).draws.max() == failed
    flags = "--reward latency --failed error --minimize --level 0.6 --within 5,1 --within 2 --horizon 9 --runs 2 --json"
    summary = json.loads(cli("run", log, *flags.split())[1])
    assert (summary["arms"]["a"], summary["policies"][0]["policy"]) == ([0.8, 0.4, 0.4], "threshold-ucb")


def test_one_bar_hides_nothing_that_matters():
    listed, censored = (
        sf.simulate(x, "threshold-ucb", **OPTIONS) for x in (figure(within=[2]), figure(True, within=2))
    )
    assert (censored.problem.within, censored.problem.censored, listed.problem.censored) == (
        (2,),
        True,
        False,
    )
    assert np.array_equal(listed["threshold-ucb"].pulls, censored["threshold-ucb"].pulls)


def sample():
    options = {"family": "exponential", "minimize": True, "censored": True, "prices": [[1, 2], [3, 1]]}
    problem = sf.Problem.instances([[1, 2], [3, 0.5]], [0.5, 0.6], within=[2, 1, 2, 0.5], **options)
    measures = [
        "belief_regret",
        "lenient_regret:gap=count",
        "cost_regret",
        "discounted_regret:alpha=0.5,tolerance=0.1",
    ]
    return sf.simulate(problem, ["threshold-ucb", "ucl:delta=0.1"], measures=measures, **OPTIONS)


def test_the_frozen_sample_opens():
    assert_same_bits(sf.load(DATA / "result-v8.npz"), sample())
    assert str(sf.load(DATA / "result-v8.npz")) == str(sample())


@settings(max_examples=25)
@given(barred_problems(most_arms=4))
def test_a_result_is_saved_and_pickled_whole(tmp_path, problem):
    result = sf.simulate(problem, "threshold-ucb", **OPTIONS)
    result.save(tmp_path / "r.npz")
    for again in (sf.load(tmp_path / "r.npz"), pickle.loads(pickle.dumps(result))):
        assert_same_bits(sf.simulate(again.problem, "threshold-ucb", **OPTIONS), result)
        assert (str(again), hash(again.problem)) == (str(result), hash(problem))


@pytest.mark.parametrize(
    "change",
    [
        lambda _, arrays: arrays.update(within=arrays["within"] * np.nan),
        lambda _, arrays: arrays.update(within=np.arange(1001.0)),
        lambda _, arrays: arrays.pop("within"),
        lambda header, _: header["problem"]["bars"].update(censored=None),
    ],
)
def test_damaged_bars_are_refused(tmp_path, change):
    with pytest.raises(ValueError, match=r"r\.npz"):
        sf.load(rewrite(tmp_path / "r.npz", change, "result-v8.npz"))


@pytest.mark.parametrize(
    "other", [{"censored": True}, {"within": [1, 3, 4, 2]}, {"within": [1, 3, 2, 4, 1]}, {"minimize": True}]
)
def test_other_bars_are_another_problem(other, tmp_path):
    assert figure(**other) != figure() == figure().with_level(0.7).with_level(0.5)
    with pytest.raises(ValueError, match=f"differ in .*{next(iter(other))}"):
        sf.simulate(figure(), "ucb1", **OPTIONS).join(sf.simulate(figure(**other), "rs", **OPTIONS))
    for problem in (figure(), figure(**other)):
        kept = sf.sweep([problem], "threshold-ucb", out=tmp_path, **OPTIONS)[0]
        assert_same_bits(kept, sf.simulate(problem, "threshold-ucb", **OPTIONS))


def test_captions_and_plots_tell_of_the_bars():
    result = sf.simulate(figure(True), "threshold-ucb", **OPTIONS)
    assert "3 arms, level 0.5 for the share of rewards at least 1, 3, 2, 4 in turn, censored (mixed)" in str(
        result
    )
    assert "at most each step's bar (7 values, 0 to 6)" in repr(figure(within=range(7), minimize=True))
    assert "own bar, at the end at least 3" in result.table("satisficing_share").caption
    assert not result.plot().collections[1:]
    ax = sf.trace(figure().with_level(0.4), "ucb1", horizon=50).plot()
    assert [patch.get_y() for patch in ax.patches] == [1.5]


def test_the_command_line_and_experiment_files(cli, tmp_path):
    problem = sf.Problem.gaussian([1, 2], 0.5, within=[1.5, 3], minimize=True, censored=True)
    command = "run --means 1,2 --level 0.5 --within 1.5,3 --minimize --censored --policy threshold-ucb --horizon 150"
    (tmp_path / "e.toml").write_text(
        'horizon = 150\npolicies = ["threshold-ucb"]\n'
        "[problem]\nmeans = [1, 2]\nlevel = 0.5\nwithin = [1.5, 3]\nminimize = true\ncensored = true\n"
    )
    for arguments in (command.split(), ["run", tmp_path / "e.toml"]):
        summary = json.loads(cli(*arguments, "--runs", 10, "--seed", 3, "--json", "--out", tmp_path)[1])
        assert (summary["within"], summary["censored"]) == ([1.5, 3], True)
        expected = sf.simulate(problem, "threshold-ucb", horizon=150, runs=10, seed=3)
        assert_same_bits(sf.load(tmp_path / "result.npz"), expected)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: figure(within=[]), "at least one bar"),
        (lambda: figure(within=[1, math.nan]), r"within\[1\] must be a finite"),
        (lambda: figure(within=[[1, 2]]), "flat list"),
        (lambda: figure(within={1, 2}), "a set has no order"),
        (lambda: figure(within="1,2"), "a number, or a list"),
        (lambda: figure(within=range(1001)), "1,001 distinct bars, and can have at most 1,000"),
        (lambda: figure(True, within=None), "give the bars as within"),
        (lambda: figure("yes"), "true or false"),
        (lambda: figure(minimize=None), "no direction was stated"),
        (lambda: figure(noise=3), "a pull pays 0 or 1"),
        (lambda: figure().with_level(3), "level is a share"),
        (lambda: sf.Problem.changing({1: [0], 5: [1]}, 0.5, within=[1, 2], minimize=True), "stand still"),
        (lambda: figure(within=pd.Series({"0": 1, "1": 2, "2": 3})), "all arms meet the same"),
        (lambda: sf.simulate(figure(), "threshold-ucb:window=9", horizon=9), "takes no half_life"),
        (lambda: sf.simulate(figure(), "ucb1", horizon=9, engine="leap"), "cannot take a bar for each step"),
        (lambda: sf.simulate(figure(), "ucb1", horizon=9, floor=3), "the floor is a share"),
        (lambda: sf.simulate(sf.Problem(ARMS, 2), "threshold-ucb", horizon=9), "use within"),
        (lambda: sf.identify(figure(), goal="one"), r"problem\.at\(step"),
    ],
)
def test_what_cannot_be_done_is_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
