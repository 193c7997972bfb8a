import math
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
from support import assert_same_bits


@pytest.mark.parametrize(
    ("arms", "noise"),
    [
        ([sf.Gaussian(0, 2), sf.Exponential(3)], 3),
        ([sf.Bernoulli(0.01), sf.Empirical([0, 1, 1])], 0.5),
        ([sf.Bernoulli(0), sf.Bernoulli(1)], 0.5),
        ([sf.Gaussian(0, 0), sf.Empirical([7, 7])], 1),
        ([sf.Empirical([0, 4], [1, 3])], math.sqrt(3)),
    ],
)
def test_default_noise(arms, noise):
    assert sf.Problem(arms, 0).noise == noise


@pytest.mark.parametrize(
    ("level", "minimize", "case"),
    [
        (0.5, False, "realizable"),
        (0.8, False, "borderline"),
        (0.9, False, "not realizable"),
        (0.9, True, "realizable"),
    ],
)
def test_case(level, minimize, case):
    assert sf.Problem.gaussian(np.linspace(0, 0.95, 20)[:17], level, minimize=minimize).case == case


def test_a_problem_keeps_its_names_and_pickles_after_use():
    problem = sf.Problem.gaussian({"eu": 2.4, "us": 3}, level=3, sd=[1, 2], minimize=True)
    sf.trace(problem, "ucb1", horizon=5)
    assert (problem.names, problem.means.tolist()) == (("eu", "us"), [2.4, 3])
    assert pickle.loads(pickle.dumps(problem)) == problem != problem.with_level(2)


def test_an_empirical_arm_owns_its_values():
    values = np.array([1.0, 2.0])
    arm = sf.Empirical(values)
    values[0] = 9
    assert arm == sf.Empirical([1, 2])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sf.Problem([], 0), "at least one arm"),
        (lambda: sf.Problem([0.5], 0), "use Problem.gaussian"),
        (
            lambda: sf.Problem([type("Paid", (sf.Bernoulli,), {"mean": property(lambda _: 3)})(0.3)], 0),
            "family's mean",
        ),
        (lambda: sf.Problem([type("Cauchy", (sf.Arm,), {})()], 0), "one of our distributions"),
        (lambda: sf.Problem({7: sf.Gaussian(), "7": sf.Gaussian()}, 0), "two arms are named '7'"),
        (lambda: sf.Problem.gaussian(range(10**9), 0), "at most 100,000 arms"),
        (lambda: sf.Problem.gaussian([0, math.nan], 0), "arm '1': mean must be a finite number"),
        (lambda: sf.Problem.gaussian([1e101], 0), r"mean must be at most 1e\+100"),
        (lambda: sf.Problem.gaussian([0], math.inf), "level must be a finite number"),
        (lambda: sf.Problem.gaussian([0], 0, sd=-1), "sd must be at least 0"),
        (lambda: sf.Problem.gaussian([0], 0, sd=[1, 2]), "1 means but 2 values of sd"),
        (lambda: sf.Problem.gaussian([0], 0, noise=0), "noise must be above 0"),
        (lambda: sf.Problem.gaussian([0], 0, minimize="no"), "minimize must be true or false"),
        (lambda: sf.Problem.bernoulli([1.2], 0), "p must be between 0 and 1, not 1.2"),
        (lambda: sf.Uniform(2, 1), "low must not be above high"),
        (lambda: sf.Beta(0, 1), "a must be above 0"),
        (lambda: sf.Exponential(-1), "mean must be above 0"),
        (lambda: sf.Empirical([]), "at least one value"),
        (lambda: sf.Empirical(["1"]), "list of numbers"),
        (lambda: sf.Empirical([1, math.nan]), r"values\[1\] must be a finite number"),
        (lambda: sf.Empirical([1, 2], [1]), "2 values but 1 weights"),
        (lambda: sf.Empirical([1, 2], [1, -1]), r"weights\[1\] must be at least 0"),
        (lambda: sf.Empirical([1, 2], [0, 0]), "weights must be above 0"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


@pytest.mark.parametrize(
    ("family", "values"),
    [
        (sf.Gaussian, (0.5, 2)),
        (sf.Bernoulli, (0.3,)),
        (sf.Uniform, (0, 2)),
        (sf.Beta, (2, 3)),
        (sf.Exponential, (2,)),
    ],
)
def test_a_subclass_draws_as_its_family_whatever_its_name_and_fields(family, values, tmp_path):
    @dataclass(frozen=True)
    class Uniform(family):
        region: str = "eu"

    ours, plain = (
        sf.simulate(sf.Problem([kind(*values), sf.Gaussian()], 0.4), "ucb1", horizon=50, runs=3, seed=1)
        for kind in (Uniform, family)
    )
    ours.save(tmp_path / "r.npz")
    assert_same_bits(sf.load(tmp_path / "r.npz"), plain)
