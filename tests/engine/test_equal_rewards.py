"""An arm whose rewards are all equal has exactly that mean, however its sum rounds."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from satisfice.testing import assert_same_choices
from scipy import stats

CONSTANTS = {
    "gaussian": lambda x: sf.Gaussian(x, 0),
    "too narrow to vary": lambda x: sf.Gaussian(x, 1e-30),
    "uniform": lambda x: sf.Uniform(x, x),
    "empirical": lambda x: sf.Empirical([x, x]),
    "weighted": lambda x: sf.Empirical([x, 0], [1, 0]),
}


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("level", [0.7, 0.1])
@pytest.mark.parametrize(
    ("engine", "kind"),
    [*product(["fast", "reference"], CONSTANTS), *product(["leap"], list(CONSTANTS)[:2])],
)
def test_a_constant_arm_at_the_level_stays_good(engine, kind, level, minimize):
    problem = sf.Problem(
        [sf.Gaussian(9 if minimize else -9), CONSTANTS[kind](level)], level, minimize=minimize
    )
    result = sf.simulate(problem, ["simple-sat", "sat-ucb"], horizon=3000, runs=3, seed=1, engine=engine)
    assert [runs.pulls.tolist() for runs in result.values()] == [[[1, 2999]] * 3] * 2


@pytest.mark.parametrize("engine", ["fast", "leap"])
def test_the_regret_beside_a_noisy_arm(engine):
    problem = sf.Problem.gaussian([0.4, 0.7], 0.7, sd=[1, 0])
    runs = sf.simulate(problem, "simple-sat", horizon=10_000, runs=2000, seed=1, engine=engine)["simple-sat"]
    # The noisy arm is played until its mean first falls below the level: by Spitzer's identity, this often.
    k = np.arange(1, 5000)
    expected = 0.3 * np.exp((stats.norm.sf(0.3 * np.sqrt(k)) / k).sum())
    assert abs(runs.satisficing_regret.mean[-1] - expected) < 4 * runs.satisficing_regret.se[-1] < 0.2
    one = sf.trace(problem, "simple-sat", horizon=500, seed=1, engine=engine)
    assert set(one.rewards[one.arms == 1]) == {0.7}


def test_an_arm_that_only_starts_with_equal_rewards():
    problem, seen = sf.Problem([sf.Empirical([0.7, 0.2], [300, 1]), sf.Gaussian(0, 1)], 0.7), []

    def first(means, *_):
        seen.append(means[0, 0])
        return np.tile([1, 0], (len(means), 1))

    run = sf.trace(problem, first, horizon=2000, seed=2)
    rewards = run.rewards[run.arms == 0]
    streak, plain = int(rewards.argmin()), rewards.cumsum() / np.arange(1, 2000)
    assert streak > 128
    assert (plain[:streak] != 0.7).any()
    assert seen == [0.7] * streak + plain[streak:-1].tolist()
    assert_same_choices("simple-sat", "simple-sat", problem, runs=30, engines=("fast", "reference"))


@pytest.mark.parametrize("half_life", [None, 7])
@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("value", [0.8, 0.1, 0.7])
def test_the_agent(value, minimize, half_life, tmp_path):
    options = {"minimize": minimize, "half_life": half_life}
    log = pd.DataFrame({"arm": "a", "reward": [value] * 3})
    for agent in (
        sf.Agent("sat-ucb", ["a"], value, **options),
        sf.Agent.from_log("sat-ucb", log, value, **options),
    ):
        for count in range(40):
            agent.update("a", value)
            assert (agent.status().arms["a"].mean, agent.status().satisfied) == (value, True)
            if count == 10:
                agent.save(tmp_path / "a.json")
                agent = sf.Agent.load(tmp_path / "a.json")
        agent.update("a", value + (0.01 if minimize else -0.01))
        assert not agent.status().satisfied


def test_an_agent_loads_with_the_drift_that_rounding_can_cause_and_no_more():
    (agent := sf.Agent("sat-ucb", ["a"], 0.8)).update("a", 0.8)
    stored = agent.__getstate__()
    # 10¹¹ additions can move a sum by up to 6·10⁻⁶ of itself.
    stored["state"]["arms"][0].update(n=1e11, sum=0.8e11 * (1 + 5e-6))
    agent.__setstate__(stored)
    assert agent.status().arms["a"].mean == 0.8
    stored["state"]["arms"][0].update(sum=0.8e11 * (1 + 1e-4))
    with pytest.raises(ValueError, match="damaged"):
        agent.__setstate__(stored)
