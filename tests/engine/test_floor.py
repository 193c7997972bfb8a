"""How far a run ever falls below its floor, and the policy that promises not to."""

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given
from hypothesis import strategies as st
from own_indices import ucb
from own_rules import Patient
from support import DATA, SEEDS, assert_same_bits, problems, varied_problems

COINS = sf.Problem.bernoulli([0.5, 0.6, 0.4, 0.4, 0.4], 0.5)


def check(problem, policy, floor, seed, **options):
    options |= {"horizon": 200, "seed": seed}
    [runs] = sf.simulate(problem, policy, runs=10, checkpoints=2, floor=floor, **options).values()
    arms = sf.trace(problem, policy, run=9, **options).arms
    means = np.array([problem.at(run=9, step=t).means[arm] for t, arm in enumerate(arms.tolist(), 1)])
    expected = max(np.cumsum(problem._sign * (floor - means)).max(), 0)
    assert runs.floor_deficit[9] == pytest.approx(expected, abs=1e-12 * max(abs(means).max(), abs(floor)))
    return runs.floor_deficit


@given(problems(most_arms=20) | varied_problems(), st.sampled_from([0, 0, 3]), SEEDS)
def test_the_deficit_follows_from_the_trace_and_has_the_same_bits_in_both_engines(problem, delay, seed):
    given = problem, "sat-ucb", float(problem.at().means.mean()), seed
    assert np.array_equal(check(*given, delay=delay), check(*given, delay=delay, engine="reference"))


@pytest.mark.parametrize(
    ("policy", "engine"),
    [("ucb1", "leap"), (ucb, "fast"), (sf.compiled(ucb), "fast"), (sf.compiled(Patient()), "fast")],
)
def test_every_way_of_playing_measures_it(policy, engine):
    assert check(COINS, policy, 0.58, 1, engine=engine)[9] > 1


def test_a_run_that_only_touches_its_floor_has_no_deficit():
    class Alternate(sf.Rule):
        def choose(self, stats, rng):
            return (stats.t - 1) % 2

    [runs] = sf.simulate(
        sf.Problem.bernoulli([0.7, 0.1], 0.5), Alternate, horizon=999, runs=1, floor=0.4
    ).values()
    assert runs.floor_deficit.tolist() == [0]


@pytest.mark.parametrize("minimize", [False, True])
def test_conservative_ucb_keeps_its_promise_where_ucb1_would_not(minimize):
    means = np.random.default_rng(1).uniform(0.2, 0.8, (300, 6))
    problem = sf.Problem.instances(
        1 - means if minimize else means, 0.5, family="bernoulli", minimize=minimize
    )
    result = sf.simulate(problem, ["conservative-ucb:alpha=0.05", "ucb1"], horizon=5000, runs=300, seed=1)
    safe, bold = result.values()
    assert not safe.floor_deficit.any()
    assert np.mean(bold.floor_deficit > 1) > 0.25
    assert np.mean(safe.pulls[:, 0] < 2500) > 0.25
    # The floor is each instance's own.
    assert not bold.floor_deficit[means[:, 0] * 0.95 < means.min(axis=1)].any()


def test_its_regret_matches_a_naive_simulator():
    regret = sf.simulate(COINS, "conservative-ucb", horizon=10_000, runs=500, seed=1)[
        "conservative-ucb"
    ].regret
    assert abs(regret.mean[-1] - 381.5) < 4 * np.hypot(2.7, regret.se[-1])


def test_floors_that_differ_are_each_policys_own_and_no_other_has_one():
    policies = ["conservative-ucb:baseline=0.9", "conservative-ucb", "ucb1"]
    told_wrong, usual, other = sf.simulate(COINS, policies, horizon=100, runs=3, seed=1).values()
    assert told_wrong.floor_deficit == pytest.approx([100 * (0.81 - 0.5)] * 3, rel=0.05)
    assert (usual.floor_deficit.any(), np.isnan(other.floor_deficit).all()) == (False, True)


@pytest.mark.parametrize(
    ("problem", "policy", "cause"),
    [
        (
            sf.Problem([sf.Empirical([0.1]), sf.Empirical([0, 0.9], [99, 1])], 0.5),
            "noise=0.09",
            "set the noise to 0.45",
        ),
        (COINS, "baseline=0.7", "mean of 0.5 is worse than its baseline"),
    ],
)
def test_a_promise_that_does_not_hold_is_warned_of(problem, policy, cause):
    with pytest.warns(UserWarning, match=f"may fall below its floor.*{cause}"):
        [runs] = sf.simulate(problem, f"conservative-ucb:{policy}", horizon=500, runs=500, seed=1).values()
    assert runs.floor_deficit.any()


@pytest.mark.filterwarnings("error")
def test_a_default_noise_that_would_break_the_promise_is_refused():
    problem = sf.Problem([sf.Empirical([0.1]), sf.Empirical([0, 0.9], [99, 1])], 0.5)
    with pytest.raises(ValueError, match=r"could fall below its floor.*as in conservative-ucb:noise=0\.45$"):
        sf.simulate(problem, "conservative-ucb", horizon=500)
    [runs] = sf.simulate(problem, "conservative-ucb:noise=0.45", horizon=500, runs=500, seed=1).values()
    assert not runs.floor_deficit.any()


@pytest.mark.filterwarnings("error")
def test_printing_shows_the_floor_and_the_deficit():
    problems = [sf.Problem.bernoulli([0.01, 0.1], 0.05, minimize=True)]
    swept = sf.sweep(problems, "conservative-ucb:baseline=0.01", horizon=9, runs=2)
    for text in map(repr, (swept, swept[0])):
        assert ("floor at a mean of at most 0.109," in text, "floor deficit" in text) == (True, True)


def test_it_is_refused_where_its_account_would_be_wrong():
    for use in [
        lambda: sf.simulate(COINS, "conservative-ucb", horizon=9, delay=1),
        lambda: sf.ConservativeUCB(window=50),
        lambda: sf.Agent("conservative-ucb", ["a", "b"], level=0.5),
        lambda: sf.identify(COINS, "conservative-ucb"),
    ]:
        with pytest.raises(ValueError, match="account"):
            use()


def test_the_frozen_sample_keeps_its_floor():
    old = sf.load(DATA / "result-v4.npz")
    assert "floor at a mean of 0.4," in repr(old)
    assert_same_bits(old, sf.simulate(old.problem, list(old), horizon=50, runs=4, seed=3, checkpoints=2))
    assert old["uniform"].floor_deficit.any()


def test_the_command_shows_it_when_there_is_a_floor(cli):
    command = ["run", "--means", "0.5,0.1", "--level", 0.5, "--horizon", 10, "--runs", 2]
    assert ["floor deficit" in cli(*command, *more)[1] for more in ([], ["--floor", 0.4])] == [False, True]
