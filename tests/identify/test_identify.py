"""What `identify` gives, and what it refuses."""

import json
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import satisfice as sf
from scipy import stats
from support import DATA, TEN_COINS, assert_same_findings, rewrite

NAN = np.nan
AT_THE_LEVEL = sf.Problem.bernoulli({"low": 0.1, "even": 0.5, "high": 0.9}, 0.5)


def test_constant_arms_are_settled_when_the_width_says():
    # With σ = 1, K = 3 and δ = 0.05, the width √(2 ln(240 n²)/n) is first below 2 at n = 5, and below 1 at n = 24.
    problem = sf.Problem.gaussian([-2, 1, 2], 0, sd=0)
    [every] = sf.identify(problem, "apgai", goal="all", runs=1).values()
    assert every.pulls.tolist() == [[5, 24, 5]]
    assert np.array_equal(every.named_at, [[NAN, 30, 7]], equal_nan=True)
    assert np.array_equal(every.ruled_out_at, [[34, NAN, NAN]], equal_nan=True)
    assert (every.steps.tolist(), every.correct.tolist()) == ([34], [True])
    [one] = sf.identify(problem, "apgai", runs=1).values()
    assert (one.steps.tolist(), one.answer.tolist()) == ([7], [[False, False, True]])
    [none] = sf.identify(problem.with_level(4), "apgai", runs=1).values()
    assert (none.answer.any(), none.correct.all()) == (False, True)


def test_rewards_are_those_of_simulate():
    problem = sf.Problem([sf.Gaussian(0.2), sf.Exponential(2), sf.Beta(2, 3)], 1, minimize=True)
    [found] = sf.identify(problem, "uniform", budget=300, runs=3, seed=5).values()
    run = sf.trace(problem, "uniform", horizon=900, seed=5, run=2)
    means = [run.rewards[run.arms == arm][:n].mean() for arm, n in enumerate(found.pulls[2])]
    assert found.means[2] == pytest.approx(means, rel=1e-12)


def test_an_arm_at_the_level_leaves_runs_undecided_and_they_are_never_averaged_in():
    found = sf.identify(AT_THE_LEVEL, "hdoc", goal="all", runs=4, seed=1)
    searches, table = found["hdoc"], found.table()
    assert searches.pulls.sum(axis=1).tolist() == [found.question["max_steps"]] * 4 == [10**6] * 4
    assert (searches.undecided.all(), searches.correct.any(), searches.wrong.any()) == (True, False, False)
    assert np.isnan(searches.steps).all()
    assert table.rows[0][1:3] == [None, None]
    assert "Undecided runs reached the cap of 1,000,000 steps" in table.caption
    assert found.tidy().rows[0] == ["hdoc", 0, None, "undecided", "high"]


def test_a_cap_that_only_some_runs_reach():
    whole = sf.identify(TEN_COINS, "hdoc", runs=101, seed=1)["hdoc"].steps
    cap = int(np.sort(whole)[70])
    table = sf.identify(TEN_COINS, "hdoc", runs=101, seed=1, max_steps=cap).table()
    [row] = table._records()
    assert (row["undecided"], row["median_steps"]) == ((whole > cap).sum(), np.median(whole))
    assert row["steps"] == pytest.approx(whole[whole <= cap].mean())
    assert "**" not in table.to_markdown(bold=True).splitlines()[-1].split("|")[2]


@pytest.mark.parametrize("sampler", ["apt", "aug-ucb", "uniform"])
def test_each_point_of_the_curve_is_a_search_with_that_budget(sampler):
    options = {"tolerance": 0.05, "runs": 200, "seed": 1}
    found = sf.identify(TEN_COINS, sampler, budget=300, checkpoints=[30, 100], **options)
    for column, budget in enumerate(found.budgets):
        alone = sf.identify(TEN_COINS, sampler, budget=budget, **options)[sampler]
        # The arms of 0.45 and 0.55 are not further than the tolerance from the level.
        wrong = (alone.means >= 0.5)[:, [0, 1, 2, 3, 6, 7, 8, 9]] != [False] * 4 + [True] * 4
        assert np.array_equal(found[sampler].wrong_by_budget[:, column], wrong.any(axis=1))
        assert np.array_equal(alone.wrong, wrong.any(axis=1))
    for _, budget, error, *interval in found.curve(confidence=0.9).rows:
        assert 0 < error < 1, budget
        assert interval == pytest.approx(list(stats.binomtest(round(200 * error), 200).proportion_ci(0.9)))


def test_the_tables_of_arms_and_of_differences():
    found = sf.identify(sf.Problem.gaussian({"a": -2, "b": 1, "c": 2}, 0, sd=0), ["apgai", "apt"], runs=2)
    assert found.arms().rows[:3] == [
        ["apgai", "a", 0, 0, 1],
        ["apgai", "b", 0, 0, 1],
        ["apgai", "c", 1, 0, 5],
    ]
    [[label, steps, error]] = found.differences("APT").rows
    assert (label, steps.mean, error.mean) == ("apgai", 7 - found["apt"].steps.mean(), 0)
    assert found.to_frame("pandas")["answer"].tolist()[:2] == ["c", "c"]


def test_a_plot_of_nothing_has_sound_axes():
    ax = sf.identify(TEN_COINS.with_level(2), "hdoc", goal="all", runs=5, seed=1).plot()
    assert (ax.get_ylim()[0], ax.get_ylim()[1] >= 1, ax.get_xlim()[1] < 1000) == (0, True, True)


def test_which_answers_are_wrong(any_noise):
    means = np.array([0.3, 0.45, 0.5, 0.6, 0.7])
    problem, options = sf.Problem.gaussian(means, 0.5, sd=0.5, noise=0.05), {"runs": 300, "seed": 1}
    one, every, near, top = (
        next(iter(sf.identify(problem, **options, **question).values()))
        for question in [
            {},
            {"goal": "all"},
            {"goal": "epsilon-good", "epsilon": 0.2},
            {"goal": "k-of-m", "k": 2, "m": 2, "epsilon": 0.1},
        ]
    )
    decided = ~near.undecided
    assert np.array_equal(one.wrong, one.answer[:, :2].any(axis=1) | ~one.answer.any(axis=1))
    assert np.array_equal(every.correct, (every.answer == (means >= 0.5)).all(axis=1) & ~every.undecided)
    assert np.array_equal(near.wrong, (near.answer != (means >= 0.5)).any(axis=1) & decided)
    assert np.array_equal(top.wrong, top.answer[:, :2].any(axis=1))
    assert (top.answer.sum(axis=1) == 2).all()
    assert all(0 < searches.wrong.mean() < 1 for searches in (one, every, near, top))


@pytest.mark.parametrize("question", [{"goal": "all"}, {"budget": 200}])
def test_threads_and_executors_change_nothing(question):
    samplers = ["apt", "thompson", lambda means, counts, *_: means + 1 / np.sqrt(counts)]
    options = {"runs": 77, "seed": 1} | question
    problem = sf.Problem.gaussian([0, 1, 0.2], 0.5, sd=0.3)
    alone = sf.identify(problem, samplers, threads=1, **options)
    assert_same_findings(sf.identify(problem, samplers, threads=3, **options), alone)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_same_findings(sf.identify(problem, samplers, executor=pool, **options), alone)


@pytest.mark.parametrize("sampler", ["hdoc", "uniform"])
def test_ctrl_c_stops_a_search_that_would_never_end(sampler, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        sf.identify(AT_THE_LEVEL, sampler, goal="all", max_steps=10**12, runs=2, seed=1)
    assert ctrl_c() < 5


MOVING = sf.Problem.changing({1: [0, 1], 5: [1, 0]}, 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"samplers": "hdco"}, "unknown sampler 'hdco' .did you mean 'hdoc'"),
        ({"samplers": "ucb-alpha"}, "drops arms .* cannot sample"),
        ({"samplers": "hdoc:window=50"}, "cannot forget"),
        ({"samplers": "aug-ucb"}, "plans by its budget"),
        ({"samplers": "lucb-g", "budget": 50}, "goes by delta"),
        ({"samplers": "st2"}, "rule of the goal epsilon-good"),
        ({"samplers": "hdoc", "goal": "k-of-m", "m": 2}, "a rule of its own"),
        ({"samplers": "st2:noise=1", "goal": "epsilon-good", "epsilon": 1}, "the problem's noise"),
        ({"samplers": []}, "at least one"),
        ({"goal": "best"}, "unknown goal"),
        ({"goal": "k-of-m", "m": 2, "budget": 50}, "does not go with the goal k-of-m"),
        ({"budget": 50, "delta": 0.1}, "delta does not go with a budget"),
        ({"budget": 9}, "at least the number of arms"),
        ({"tolerance": 0.1}, "it is for a budget"),
        ({"epsilon": 0.1}, "epsilon does not go with the goal one"),
        ({"checkpoints": 5}, "for the curve over a budget"),
        ({"delta": 1}, "above 0 and below 1"),
        ({"delta": 0.95}, "for 95% confidence, give 0.05"),
        ({"max_steps": 0}, "max_steps must be between"),
        ({"goal": "epsilon-good"}, "needs epsilon"),
        ({"goal": "epsilon-good", "epsilon": 0}, "above 0"),
        ({"goal": "k-of-m", "m": 10}, "below the number of arms"),
        ({"goal": "k-of-m", "m": 2, "k": 3}, "k must be between 1 and 2"),
        ({"engine": "leap"}, "unknown engine"),
        ({"problem": MOVING}, "which arms are good changes"),
        ({"problem": MOVING.at(), "test": "e-process"}, r"needs rewards in \[0, 1\], but arm '0'"),
        ({"problem": TEN_COINS.with_level(1), "test": "e-process"}, "a level above 0 and below 1"),
        ({"problem": MOVING.at(), "samplers": "kl-ucb"}, r"kl-ucb needs rewards in \[0, 1\]"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        sf.identify(**{"problem": TEN_COINS} | arguments)


def test_a_sampler_is_no_policy():
    with pytest.raises(ValueError, match="it is a sampler for identify"):
        sf.simulate(TEN_COINS, "hdoc", horizon=10)


QUESTIONS = [
    {},
    {"goal": "all", "max_steps": 300},
    {"budget": 50},
    {"goal": "k-of-m", "m": 4, "max_steps": 5},
]


@pytest.mark.parametrize("question", QUESTIONS)
def test_it_comes_back_whole_from_a_file_and_a_pickle(question, tmp_path):
    found = sf.identify(TEN_COINS, runs=9, seed=1, **question)
    found.save(tmp_path / "found.npz")
    for again in (sf.load(tmp_path / "found.npz"), pickle.loads(pickle.dumps(found))):
        assert_same_findings(again, found)
        assert (repr(again), again.question, again.problem) == (repr(found), found.question, TEN_COINS)
        assert not any(searches.pulls.flags.writeable for searches in again.values())


def test_the_frozen_sample_opens_and_its_seed_repeats_it():
    found = sf.load(DATA / "identification-v1.npz")
    assert found.question == {"goal": "all", "test": "e-process", "delta": 0.1, "max_steps": 150}
    assert found["APT: Epsilon = 0.1"].options["epsilon"] == 0.1
    assert 0 < found["hdoc"].undecided.sum() < found.runs
    assert_same_findings(found, sf.identify(found.problem, list(found), runs=6, seed=7, **found.question))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(version=4), "newer than this release"),
        (lambda header, _: header["question"].update(max_steps=5), "do not fit its question"),
        (lambda _, arrays: arrays.update({"0.decided": np.ones(5, bool)}), "wrong type or size"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(change, message, tmp_path):
    with pytest.raises(ValueError, match=f"cannot load .*{message}"):
        sf.load(rewrite(tmp_path / "bad.npz", change, "identification-v1.npz"))


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_plot_ends_where_the_numbers_do(question):
    found = sf.identify(TEN_COINS, runs=20, seed=1, **question)
    for line, searches in zip(found.plot().lines, found.values(), strict=True):
        ends = searches.wrong if "budget" in question else ~searches.undecided
        ends = searches.answer.sum(axis=1) if question.get("goal") == "all" else ends
        assert line.get_ydata()[-1] == pytest.approx(ends.mean())


def test_the_command(cli, tmp_path):
    coins = [
        "identify",
        "--means",
        ",".join(map(str, TEN_COINS.means)),
        "--family",
        "bernoulli",
        "--runs",
        20,
    ]
    status, out, err = cli(*coins, "--level", 0.5, "--budget", "1e2", "--seed", 1, "--out", tmp_path)
    assert (status, err) == (0, "")
    assert repr(sf.identify(TEN_COINS, budget=100, runs=20, seed=1)) in out
    files = {"identification.npz", "identification.png", "summary.csv", "arms.csv", "runs.csv", "errors.csv"}
    assert {path.name for path in tmp_path.iterdir()} == files
    status, out, err = cli(*coins, "--goal", "k-of-m", "--m", 3, "--json", "--out", tmp_path)
    assert (status, json.loads(out)["samplers"][0]["sampler"], "errors.csv" in err) == (0, "lucb-km", True)
    assert json.loads(out)["engine"] == "fast"
    assert cli(*coins)[::2] == (2, "satisfice: error: give the mean that is good enough with --level\n")


def test_differences_have_intervals_as_those_of_a_result_do():
    found = sf.identify(TEN_COINS, ["hdoc", "lucb-g"], runs=50, seed=1)
    table, test = (
        found.differences(confidence=0.9).to_dict(),
        stats.ttest_rel(found["lucb-g"].steps, found["hdoc"].steps),
    )
    assert (table["sampler"], table["measure"], found.engine) == (["lucb-g"] * 2, ["steps", "error"], "fast")
    # These differences are skewed to the right, so that end is Hall's.
    low, high = test.confidence_interval(0.95)
    assert (table["low"][0], table["high"][0] > high) == (pytest.approx(low), True)
    assert table["p"][0] == pytest.approx(2 * test.pvalue)
    assert table["high"][1] == -table["low"][1] == pytest.approx(stats.binomtest(0, 50).proportion_ci().high)


def test_a_sampler_takes_options_and_prices_as_a_policy_does(cli):
    sampler = sf.with_options("hdoc", noise=2)
    assert list(sf.identify(TEN_COINS, sampler, runs=1)) == ["hdoc:noise=2"]
    with pytest.raises(ValueError, match="a sampler for identify"):
        sf.simulate(TEN_COINS, sampler, horizon=5)
    flags = "identify --means 0.9,0.9 --family bernoulli --level 0.5 --sampler cheapest-ucb --runs 20 --seed 1 --json"
    for prices, named in [("1,2", [1, 0]), ("2,1", [0, 1])]:
        assert [
            arm["named"] for arm in json.loads(cli(*flags.split(), "--prices", prices)[1])["by_arm"]
        ] == named


def test_a_saved_sampler_is_found_after_it_has_gained_an_option(tmp_path):
    def forget(header, _):
        for sampler in header["samplers"]:
            del sampler["options"]["window"]

    old, now = (
        sf.load(rewrite(tmp_path / "old.npz", forget, "identification-v2.npz")),
        sf.load(DATA / "identification-v2.npz"),
    )
    assert [x.options for x in old.values()] == [x.options for x in now.values()]


def test_one_difference_is_that_of_the_runs():
    found = sf.identify(sf.Problem.bernoulli([0.1, 0.6, 0.9], 0.5), ["hdoc", "apt"], runs=30, seed=1)
    gap = found["apt"].steps - found["hdoc"].steps
    assert found.difference("apt", "hdoc") == pytest.approx((gap.mean(), gap.std(ddof=1) / 30**0.5))
    with pytest.raises(ValueError, match="steps"):
        found.difference("apt", "hdoc", "regret")


def test_the_command_says_that_searches_on_a_log_are_no_verdict(cli, tmp_path):
    (log := tmp_path / "log.csv").write_text("arm,reward\na,1\na,1\nb,0\nb,1\n")
    command = "identify", log, "--level", 0.8, "--runs", 2, "--policy", "apgai"
    status, output, _ = cli(*command)
    assert (status, "take the log's means as true" in output, "apgai" in output) == (0, True, True)
    assert "ARM=PRICE" in cli(*command, "--prices", "1,2")[2]
