"""Pickles that release 0.1.0 wrote. They name its private modules, and must never be written again."""

import operator
import pickle

import numpy as np
import pytest
import satisfice as sf
from support import DATA, assert_same_bits

PROBLEM = sf.Problem(
    {
        "g": sf.Gaussian(0.5, 2),
        "b": sf.Bernoulli(0.3),
        "u": sf.Uniform(0, 2),
        "beta": sf.Beta(2, 3),
        "x": sf.Exponential(0.7),
        "e": sf.Empirical([0, 0.5, 1]),
        "w": sf.Empirical([0, 1], [1, 3]),
    },
    0.45,
    minimize=True,
)
OPTIONS = {"horizon": 60, "runs": 3, "seed": 9, "checkpoints": 4, "curves": True}


def thaw(name):
    return pickle.loads((DATA / f"pickles-0.1.0/{name}.pickle").read_bytes())


@pytest.fixture(scope="module")
def result():
    return sf.simulate(PROBLEM, {"mine": "ucl:a=2", "sat-ucb": "sat-ucb"}, **OPTIONS)


def test_a_problem(result):
    assert thaw("problem") == PROBLEM
    assert_same_bits(
        sf.simulate(thaw("problem"), {"mine": "ucl:a=2", "sat-ucb": "sat-ucb"}, **OPTIONS), result
    )


def test_every_policy():
    *defaults, ucl, pot_sat = thaw("policies")
    assert (ucl, pot_sat) == (sf.UCL(a=2, prior_mean=0.5, prior_sd=1, level=0.3), sf.PotSat(psi=abs))
    assert defaults == [type(policy)() for policy in defaults]
    assert len(sf.simulate(sf.Problem.bernoulli([0.2, 0.9], 0.5), defaults, horizon=9, runs=1)) == 19


@pytest.mark.parametrize("name", ["result", "result-protocol-0"])
def test_a_result(result, name, tmp_path):
    old = thaw(name)
    assert_same_bits(old, result)
    assert (str(old), old.tidy()) == (str(result), result.tidy())
    assert old.table(["last_miss", "switches"]) == result.table(["last_miss", "switches"])
    old.save(tmp_path / "again.npz")
    assert_same_bits(sf.load(tmp_path / "again.npz"), result)


def test_an_agent():
    agent, saved = thaw("agent"), sf.Agent.load(DATA / "agent-v1.json")
    assert agent.status() == saved.status()
    assert [agent.select() for _ in range(20)] == [saved.select() for _ in range(20)]


def test_all_else_that_the_package_returns(result):
    old = thaw("others")
    assert_same_bits(old["sweep"][0.6], sf.simulate(PROBLEM.with_level(0.6), "ucb1", **OPTIONS))
    assert "level" in str(old["sweep"])
    assert np.array_equal(old["trace"].rewards, sf.trace(PROBLEM, "ucb1", horizon=20, seed=9).rewards)
    assert np.array_equal(old["runs"].pulls, result["mine"].pulls)
    assert np.array_equal(old["measure"].curves, result["mine"].regret.curves)
    assert (old["table"], old["estimate"]) == (result.table(), sf.Estimate(1.5, 0.25))
    status = sf.Agent.load(DATA / "agent-v1.json").status()
    assert (old["status"], old["status"].to_dict()) == (status, status.to_dict())
    assert str(old["status"]).startswith("The level is met.")
    assert (old["stats"].t, old["stats"].means, old["stats"].last_arm) == (3, [0.5, 1.0], -1)
    assert "too little data" in str(old["advice"])
    assert old["advice"].agent().status().arms["eu"].mean == 3


def test_classes_and_functions_by_name():
    names = thaw("names")
    assert len(names) > 50
    assert [name for name, thing in names.items() if thing is not operator.attrgetter(name)(sf)] == []
