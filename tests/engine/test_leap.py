import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import satisfice as sf
from check_regret import distance, rows
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice import _core
from satisfice._engine.leap import Pace
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from scipy import stats
from support import SEEDS, THREE_ARMS, assert_same_bits, cases, cpu_levels
from tree import THINNED, walk

LEAPERS = _core.leaping_policies()
FAMILIES = ("gaussian", "constant", "bernoulli")


@pytest.mark.parametrize("name", LEAPERS)
def test_leaping_equals_walking_the_same_tree(name):
    long_stretches = Counter()

    @settings(max_examples=90)
    @given(cases(name, families=FAMILIES, most_arms=20), st.sampled_from([1, 1, 0.1, 0.0001]), SEEDS)
    def check(case, length, seed):
        problem, policy = case
        horizon = 1 + int(length * 100_000 / (len(problem.arms) + 8))
        expected = walk(problem, policy, horizon, seed)
        plan = make_plan(problem, {}, horizon=horizon, runs=1, seed=seed, engine="leap")
        for _ in cpu_levels():
            piece = play(plan, policy, range(1), 1, lambda _: None, lambda _: None)
            assert np.repeat(piece.stretches[0::3], piece.stretches[1::3]).tolist() == expected, (
                "the engines part"
            )
            assert piece.pulls.tolist() == np.bincount(expected, minlength=len(problem.arms)).tolist()
        long_stretches[name] += piece.stretches[1::3].max() > 500

    check()
    assert long_stretches[name] >= 5


@pytest.mark.parametrize("family", [sf.Problem.gaussian, sf.Problem.bernoulli])
@pytest.mark.parametrize("policy", [sf.UCB1(), sf.SatIMED()], ids=str)
def test_a_long_walk(family, policy):
    problem = family([0.3, 0.47, 0.5], 0.51)
    assert sf.trace(problem, policy, horizon=300_000, seed=3, engine="leap").arms.tolist() == walk(
        problem, policy, 300_000, 3
    )


def test_the_trees_steps_are_independent_draws_of_the_arm():
    problem = sf.Problem([sf.Gaussian(2, 3), sf.Bernoulli(0.3)], 0)
    normal, coins = (np.diff(problem._native.tree_sums(arm, 1, 0, 2**20), prepend=0) for arm in (0, 1))
    assert stats.kstest(normal, stats.norm(2, 3).cdf).pvalue > 1e-3
    assert set(coins) == {0, 1}
    for size in (1, 16, 1024):
        assert (
            stats.kstest((normal - 2).reshape(-1, size).sum(axis=1), stats.norm(0, 3 * size**0.5).cdf).pvalue
            > 1e-3
        )
        wins = coins.reshape(-1, size).sum(axis=1)
        assert abs(wins.var() / (0.21 * size) - 1) < 4 * (2 / wins.size) ** 0.5
        assert abs(np.corrcoef(wins[1:], wins[:-1])[0, 1]) < 4 / wins.size**0.5


@pytest.mark.parametrize("arm", [sf.Gaussian(0.3, 2), sf.Bernoulli(0.3)], ids=repr)
def test_a_trillion_rewards_have_the_right_total(arm):
    result = sf.simulate(sf.Problem([arm], 0), "sat-ucb", horizon=10**12, runs=3000, seed=1, engine="leap")
    assert stats.kstest(result["sat-ucb"].mean_reward, stats.norm(0.3, arm.sd / 1e6).cdf).pvalue > 1e-3


@pytest.mark.parametrize("family", ["gaussian", "bernoulli"])
def test_regret_has_the_fast_engines_distribution(family):
    problem, options = sf.paper.setting(1, family=family), {"horizon": 10_000, "runs": 1200, "seed": 1}
    names = [name for name in LEAPERS if name not in THINNED and (family, name) != ("gaussian", "kl-ucb")]
    leap, fast = (sf.simulate(problem, names, engine=engine, **options) for engine in ("leap", "fast"))
    for name in names:
        assert stats.mannwhitneyu(leap[name].regret.final, fast[name].regret.final).pvalue > 1e-3, name
        finals = (result[name].satisficing_regret.final.round(6) for result in (leap, fast))
        assert stats.ks_2samp(*finals, method="asymp").pvalue > 1e-3, name


@pytest.mark.parametrize("name", LEAPERS)
def test_regret_matches_the_independent_simulator(name):
    own = [row for row in rows() if row["policy"] == name and row.get("setting", "1") == "1"]
    assert max(distance(row, "leap", share=0.1) for row in own) <= 1


def test_threads_horizons_and_checkpoints_change_nothing():
    def run(**options):
        return sf.simulate(
            THREE_ARMS,
            ["sat-ucb", "ucb1", "thompson"],
            runs=13,
            seed=1,
            engine="leap",
            curves=True,
            **options,
        )

    long = run(horizon=10**12, checkpoints=[12_345_678], threads=1)
    for _ in cpu_levels():
        assert_same_bits(run(horizon=10**12, checkpoints=[12_345_678], threads=4), long)
    for name, short in run(horizon=12_345_678).items():
        assert np.array_equal(short.regret.final, long[name].regret.curves[:, 0])
        assert (long[name].pulls.sum(axis=1) == 10**12).all()


@sf.compiled
class First(sf.Rule):
    def choose(self, stats, rng):
        return 0


@pytest.mark.parametrize(
    ("problem", "policy", "message"),
    [
        (THREE_ARMS, "ucb-v", "supports simple-sat, .*moss and compiled index functions; not 'ucb-v'"),
        (THREE_ARMS, First(), "and compiled index functions; not 'First"),
        (THREE_ARMS, lambda *_: 0, "mark it with @sf.compiled"),
        (sf.Problem([sf.Uniform()], 0), "ucb1", "Gaussian and Bernoulli arms, but arm '0' is Uniform"),
    ],
)
def test_what_is_not_supported_is_named(problem, policy, message):
    with pytest.raises(ValueError, match=message):
        sf.simulate(problem, policy, horizon=10, engine="leap")


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(
    ("means", "policy"), [([0.2, 0.5], "simple-sat"), ([0.5, 0.5], "ucb1"), ([0.5, 0.5], "thompson")]
)
def test_it_says_when_there_is_nothing_to_skip(monkeypatch, means, policy, remote):
    monkeypatch.setattr("satisfice._engine.leap._PATIENCE", 0.1)
    # Warnings are errors here, which also ends the run.
    with (
        ThreadPoolExecutor(1) as pool,
        pytest.raises(UserWarning, match=f"little to skip for '{policy}': .* steps/s"),
    ):
        sf.simulate(
            sf.Problem.gaussian(means, 0.8),
            policy,
            horizon=10**12,
            engine="leap",
            executor=pool if remote else None,
        )


def test_it_says_so_when_a_later_run_is_the_slow_one(monkeypatch):
    monkeypatch.setattr("satisfice._engine.leap._PATIENCE", 0.1)
    problem = sf.Problem.instances([[0, 1], [0, 1], [0.5, 0.5]], 0.8)
    with pytest.raises(UserWarning, match="little to skip for 'thompson'"):
        sf.simulate(problem, "thompson", horizon=10**12, runs=3, threads=1, engine="leap")


@pytest.mark.parametrize(("growth", "warns"), [(1, True), (3, False)])
def test_leaps_that_keep_growing_are_headway(monkeypatch, growth, warns):
    now = 0
    monkeypatch.setattr("satisfice._engine.leap.time", SimpleNamespace(monotonic=lambda: now))
    pace = Pace("it", sf.UCB1(), (1, 10**12), 1, lambda _: None)
    with pytest.warns(UserWarning, match="a run would take 13 days") if warns else nullcontext():
        for tick in range(1, 9):
            now += 1.1
            pace.watch(10**6 * tick * growth**tick)
    assert pace.warned == warns


EDGES = {
    "one arm": sf.Problem.bernoulli([0.3], 0.5),
    "an arm that never loses": sf.Problem.bernoulli([0.5, 1, 0, 0.9], 0.5),
    "an arm that never fails": sf.Problem.bernoulli([0.1, 0], 0.5, minimize=True),
    "rare wins": sf.Problem.bernoulli([0.001, 0.01], 0.5),
    "rare losses": sf.Problem.bernoulli([0.99, 0.999], 0.5),
}


def turns(problem, policy, runs=1):
    plan = make_plan(problem, {}, horizon=10**12, runs=runs, seed=1, engine="leap")
    deadline = time.process_time() + 20

    def watch(_):
        assert time.process_time() < deadline, "it has found nothing to skip"

    pieces = (play(plan, policy, range(run, run + 1), 1, watch, lambda _: None) for run in range(runs))
    return [piece.stretches.size // 3 for piece in pieces]


@pytest.mark.parametrize(
    "policy", [sf.KLUCB(), sf.Thompson(model="bernoulli"), sf.EpsilonTS(epsilon=0)], ids=str
)
@pytest.mark.parametrize("edge", EDGES)
def test_coins_at_the_edges_take_few_turns(policy, edge):
    problem = EDGES[edge]
    assert sf.trace(problem, policy, horizon=6000, seed=2, engine="leap").arms.tolist() == walk(
        problem, policy, 6000, 2
    )
    assert turns(problem, policy)[0] < 100_000


def test_a_bar_that_was_set_during_a_rivals_burst_is_soon_replaced():
    assert max(turns(sf.Problem.gaussian([0.8, 1, 0.9], 0, noise=0.3), sf.Thompson(), runs=200)) < 30_000
