"""Under changing arms, late feedback and forgetting too, every policy chooses as its Python twin does."""

from dataclasses import replace

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice import _core
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from satisfice._policies import POLICIES, label_policies
from support import (
    LATENESS,
    SEEDS,
    assert_same_bits,
    cases,
    cpu_levels,
    policies,
    priced,
    varied_problems,
    with_learning,
)


@st.composite
def worlds(draw, name):
    problem, policy = draw(cases(name, most_arms=20))
    if draw(st.booleans()):
        unit = bool(policy._on(problem)._instead())
        problem = draw(priced(draw(varied_problems(unit=unit)), name))
        policy = draw(policies(name, problem.at(), unit=unit))
    if name in _core.live_policies():
        policy = draw(with_learning(policy, problem))
    return problem, policy, draw(LATENESS) if name in _core.patient_policies() else {}


def check_run(problem, policy, run=0, **options):
    """The run is played with barriers if the policy has any, alone in a cohort, and abreast with the next run."""
    expected = sf.trace(problem, policy, engine="reference", run=run, **options).arms
    [policy] = label_policies([policy]).values()
    plan = make_plan(problem, {}, runs=1, engine="fast", **options)
    for level in cpu_levels():
        for engine, runs in [("skipping", 1), ("stepwise", 1), ("stepwise", 2)]:
            played = play(
                replace(plan, engine=engine),
                policy,
                range(run, run + runs),
                1,
                lambda _: None,
                lambda _: None,
            )
            arms = np.repeat(played.stretches[::3], played.stretches[1::3]).reshape(runs, -1)[0]
            parted = np.flatnonzero(arms != expected)
            assert not parted.size, (
                f"the engines part at step {parted[0] + 1} on {level}, {engine} for {runs}"
            )


@pytest.mark.parametrize("policy", ["sat-ucb", "sat-ucb-plus"])
def test_several_arms_that_are_only_just_hopeful(policy):
    problem = sf.Problem.gaussian([0.5, 0.51, 0.52, 0.53], 0.6, sd=0.01, noise=0.05)
    check_run(problem, policy, horizon=300, seed=1, delay=1)


@pytest.mark.parametrize("name", POLICIES)
def test_same_arm_in_every_world(name):
    @settings(max_examples=80)
    @given(worlds(name), SEEDS, st.integers(0, 10))
    def check(world, seed, run):
        problem, policy, late = world
        check_run(problem, policy, horizon=1 + 4000 // (len(problem.arms) + 6), seed=seed, run=run, **late)

    check()


@settings(max_examples=150)
@given(st.sampled_from(list(POLICIES)).flatmap(worlds), st.integers(1, 90), st.integers(3, 11), SEEDS)
def test_runs_in_step_give_the_same_results(world, horizon, runs, seed):
    problem, policy, late = world
    options = {"horizon": horizon, "runs": runs, "seed": seed, "checkpoints": horizon, "curves": True, **late}
    expected = sf.simulate(problem, policy, engine="reference", **options)
    assert_same_bits(sf.simulate(problem, policy, **options), expected)


@pytest.mark.parametrize(
    ("learns", "late"),
    [({"half_life": 300}, {}), ({"window": 400}, {"delay": 3}), ({}, {"batch": 2, "delay": 9})],
)
@pytest.mark.parametrize("name", ["simple-sat", "pot-sat", "sat-ucb", "sat-imed", "moss", "satisficing-ts"])
def test_hundreds_of_arms_in_a_harder_world(name, learns, late):
    for level in (0.9, 2.5):
        problem = sf.Problem.gaussian(np.arange(205) / 205, level, sd=0.3)
        check_run(problem, sf.with_options(name, **learns), horizon=750, seed=1, **late)


def test_a_large_window_estimates_its_noise_as_seldom_as_the_twin():
    problem = sf.Problem([sf.StudentT(mean, df=2.1) for mean in (0, 0.1, 0.2)], 1)
    check_run(problem, "thompson:window=1100,noise=estimate", horizon=4000, seed=1)


SURE = [
    "ucb1",
    "ucl",
    "sat-ucb",
    "sat-ucb-plus",
    "sat-ucb-plus:explore=fraction",
    "sat-imed",
    "imed",
    "thompson",
]


@pytest.mark.parametrize("policy", SURE)
@pytest.mark.parametrize("learns", [{"half_life": 4}, {"half_life": 150}, {"window": 60}, {}], ids=str)
def test_a_full_cohort_in_and_out_of_doubt(policy, learns):
    """Long enough for rough roots to be renewed, and for the shortcut to be dropped and tried again."""
    problem = sf.Problem.instances([[0.2, 0.5, 0.6, 0.55, 0.1]] * 2, [0.45, 0.95], sd=0.4, noise=0.2)
    policy, options = (
        sf.with_options(policy, **learns),
        {"horizon": 1500, "seed": 1, "delay": 2, "curves": True},
    )
    [expected] = sf.simulate(problem, policy, runs=2, engine="reference", **options).values()
    for level in cpu_levels():
        [runs] = sf.simulate(problem, policy, runs=8, **options).values()
        assert np.array_equal(runs.regret.curves[:2], expected.regret.curves), f"the engines part on {level}"
        assert np.array_equal(runs._outcome.events[:4], expected._outcome.events)
        assert np.array_equal(runs.mean_reward[:2], expected.mean_reward)


@pytest.mark.parametrize("policy", ["imed", "ucb1"])
def test_an_arm_so_bad_that_its_count_fades_to_the_least(policy):
    check_run(sf.Problem.gaussian([0, 0.1, -10_000], 0.5), f"{policy}:half_life=2", horizon=600, seed=1)


@pytest.mark.parametrize("half_life", [7, 40, 300])
def test_a_choice_that_turns_on_the_last_bit_of_a_mean(half_life):
    def problem(mean):
        return sf.Problem.gaussian([1, mean], 2, sd=0, noise=0.3)

    def arms(mean):
        return sf.trace(problem(mean), policy, horizon=150, seed=1, engine="reference").arms.tolist()

    policy, low, high = sf.UCB1(half_life=half_life), 0.7, 0.8
    first = arms(low)
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if arms(middle) == first else (low, middle)
    assert arms(high) != first
    for mean in (low, high):
        check_run(problem(mean), policy, horizon=150, seed=1)
