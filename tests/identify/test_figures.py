"""Searches against figures from elsewhere, and their errors against δ."""

import numpy as np
import pytest
import satisfice as sf
from support import TEN_COINS


def assert_near(values, figure, error):
    assert abs(values.mean() - figure) < 4 * np.hypot(error, values.std() / values.size**0.5)


# These are from a separate, naive simulator. Where it gave no standard error, 5% is allowed.
def test_steps_to_the_first_good_arm_and_to_the_end():
    one = sf.identify(TEN_COINS, ["hdoc", "lucb-g", "apt:epsilon=0"], seed=1)
    every = sf.identify(TEN_COINS, list(one), goal="all", seed=1)
    assert_near(one["hdoc"].steps, 110.3, 0.6)
    assert [x.steps.mean() for x in one.values()] == pytest.approx([110.3, 124, 5926], rel=0.05)
    assert [x.steps.mean() for x in every.values()] == pytest.approx([10174, 10272, 10108], rel=0.05)
    assert all(np.array_equal(np.nanmin(every[x].named_at, axis=1), one[x].steps) for x in one)
    assert_near(sf.identify(TEN_COINS, "moss", test="e-process", seed=1)["moss"].steps, 37.0, 0.2)


def test_errors_under_a_budget():
    means = [0.2, 0.25, 0.3, 0.35, 0.45, 0.55, 0.65, 0.7, 0.75, 0.8] + [0.4] * 90
    sd = [0.5] * 5 + [0.6] * 5 + np.linspace(0.38, 0.42, 90).tolist()
    samplers = {"apt:epsilon=0.05": 0.138, "aug-ucb": 0.14, "uniform": 0.637}
    problem = sf.Problem.gaussian(means, 0.5, sd=sd, noise=0.5)
    found = sf.identify(problem, list(samplers), budget=10_000, checkpoints=1, seed=1)
    for sampler, error in samplers.items():
        assert_near(found[sampler].wrong, error, 0.015)


# Arms a hair on the wrong side, and a cap, give each test as many chances to go wrong as a run can have.
HAIR = 1e-9
HARD = {
    "hoeffding": (sf.Problem.bernoulli([0.5 - HAIR] * 4, 0.5), {"goal": "one"}),
    "gaussian": (sf.Problem.gaussian([HAIR, -HAIR], 0, minimize=True), {"goal": "all"}),
    "e-process": (
        sf.Problem.bernoulli([0.9 - HAIR, 0.9 + HAIR] * 2, 0.9),
        {"goal": "all", "test": "e-process"},
    ),
    "rare": (sf.Problem.bernoulli([0.02 + HAIR] * 3, 0.02, minimize=True), {"test": "e-process"}),
    "epsilon-good": (
        sf.Problem.gaussian([1, 0.5 + HAIR, 0.5 - HAIR], 0),
        {"goal": "epsilon-good", "epsilon": 0.5},
    ),
    "k-of-m": (
        sf.Problem.gaussian([1, 0.5 - HAIR, 0.5 - HAIR], 0),
        {"goal": "k-of-m", "m": 1, "epsilon": 0.5},
    ),
}


@pytest.mark.parametrize("name", HARD)
def test_the_error_is_below_delta_on_hard_problems(name):
    problem, question = HARD[name]
    samplers = None if "epsilon" in question else ["hdoc", "apgai"]
    found = sf.identify(problem, samplers, delta=0.1, max_steps=4000, runs=1500, seed=1, **question)
    assert max(found.table().to_dict()["error_high"]) < 0.1


@pytest.mark.parametrize("name", ["gaussian", "epsilon-good", "k-of-m"])
def test_those_problems_do_show_a_test_that_is_too_bold(name, any_noise):
    problem, question = HARD[name]
    bold = sf.Problem(problem.arms, problem.level, minimize=problem.minimize, noise=0.1)
    found = sf.identify(bold, delta=0.1, max_steps=4000, runs=500, seed=1, **question)
    assert min(found.table().to_dict()["error_low"]) > 0.1
