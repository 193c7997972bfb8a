"""Threshold bandits: `within` on any problem."""

import json

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from hypothesis import given
from hypothesis import strategies as st
from satisfice import _core
from support import problems

DRAWS = 20_000


@given(problems(most_arms=4), st.data())
def test_an_arm_pays_as_often_as_its_own_rewards_clear_the_threshold(problem, data):
    drawn = [problem._sign * problem._native.rewards(arm, 1, 0, DRAWS) for arm in range(len(problem.arms))]
    # A reward itself tests the tie.
    within = data.draw(st.sampled_from([problem.level, drawn[0][0], -0.0, 1.0, -1e100, 1e100]))
    shares = sf.Problem(problem.arms, 0.9, minimize=problem.minimize, within=within)
    assert (shares.minimize, shares.noise, shares.level) == (False, 0.5, 0.9)
    for arm, rewards, chance in zip(problem.arms, drawn, shares.means, strict=True):
        # Rounding piles the rewards of such an arm onto a few floats.
        if isinstance(arm, sf.Beta) and min(arm.a, arm.b) < 0.3:
            continue
        if 0 < arm.sd < 1e-12 * abs(arm.mean) and not isinstance(arm, sf.Empirical):
            continue
        seen = _core.Scoring(problem.minimize, within).scores(rewards).mean()
        assert abs(seen - chance) <= 5 * (chance * (1 - chance) / DRAWS) ** 0.5 + 3 / DRAWS


def test_known_chances():
    assert sf.Problem.gaussian([1, 0], 0.5, sd=[1, 0], within=0, minimize=False).means == pytest.approx(
        [0.8413447460685429, 1]
    )
    assert sf.Problem.bernoulli([0.3], 0.5, within=0, minimize=True).means == pytest.approx([0.7])
    heavy = sf.Problem([sf.Pareto(3, shape=1.5), sf.Exponential(1e20)], 0.5, within=4, minimize=True)
    assert heavy.means == pytest.approx([1 - 4**-1.5, 4e-20], abs=0, rel=1e-12)


@pytest.mark.parametrize(
    "family", ["gaussian", "bernoulli", "exponential", "lognormal:sigma=1", "pareto:shape=3"]
)
@pytest.mark.parametrize(("drift", "end"), [(False, 40), (True, 40), (True, 10**9)])
def test_instances_and_changes_have_the_chances_of_each_moment(family, drift, end):
    means = {1: [[0.2, 0.9], [0.5, 0.1]], end // 2: [0.9, 0.3], end: [0.1, 0.6]}
    options = {"drift": drift, "family": family, "minimize": True}
    plain, shares = (sf.Problem.changing(means, [0.9, 0.8], within=x, **options) for x in (None, 0.7))
    for run, step in [(0, 1), (1, 7), (1, end // 2), (0, 2 * end // 3), (1, 2 * end)]:
        moment = plain.at(run=run, step=step)
        expected = sf.Problem(moment.arms, moment.level, minimize=True, within=0.7)
        assert shares.at(run=run, step=step).means == pytest.approx(
            expected.means, rel=1e-8 if end > 40 else 1e-15
        )
    assert (shares.level, shares.minimize) == ((0.9, 0.8), False)


def test_the_best_mean_need_not_be_the_best_share(cli):
    arguments = [
        "--means",
        "1,1.2",
        "--sd",
        "1,0.1",
        "--minimize",
        "--within",
        1.5,
        "--level",
        0.9,
        "--runs",
        50,
    ]
    found = json.loads(cli("run", *arguments, "--policy", "kl-ucb", "--horizon", 500, "--json")[1])
    assert list(found["arms"].values()) == pytest.approx([0.69146, 0.99865], abs=1e-5)
    assert found["policies"][0]["mean_reward"] > 0.98


@pytest.mark.parametrize(
    "make",
    [
        lambda: sf.Problem.gaussian([1, 2], 95, within=1),
        lambda: sf.Problem.instances(np.eye(2), [0.5, 95], within=1),
    ],
)
def test_the_level_must_be_a_share(make):
    with pytest.raises(ValueError, match=r"a share such as 0\.95, not 95"):
        make()


def test_a_problem_of_shares_says_so_and_refuses_the_rewards_units(tmp_path):
    problem = sf.Problem.gaussian([100, 200], 0.9, sd=50, within=150, minimize=True).with_level(0.8)
    sf.simulate(problem, "ucb1", horizon=5, runs=2).save(tmp_path / "saved.npz")
    again = sf.load(tmp_path / "saved.npz")
    assert again.problem.within == 150
    assert "level 0.8 for the share of rewards at most 150" in repr(again)
    assert "a share of 0.8 or more of its rewards at most 150" in repr(sf.identify(problem, "apt", budget=5))
    many = sf.Problem.instances([[100], [200]], 0.9, within=150, minimize=True)
    for shares, level in [(problem, 95), (again.problem, 0), (many, [0.9, 95]), (many.at(run=1), -3)]:
        with pytest.raises(ValueError, match="level is a share such as"):
            shares.with_level(level)
    with pytest.raises(ValueError, match="the floor is a share"):
        sf.simulate(problem, "ucb1", horizon=5, floor=150)
    with pytest.raises(ValueError, match="a pull pays 0 or 1"):
        sf.Problem.gaussian([100, 200], 0.9, within=150, minimize=True, noise=50)


LOG = pd.DataFrame({"arm": ["a", "b"], "reward": [100, 200]})
TAKERS = {
    "Problem": lambda **target: sf.Problem([sf.Gaussian(100)], 0.9, **target),
    "gaussian": lambda **target: sf.Problem.gaussian([100], 0.9, **target),
    "bernoulli": lambda **target: sf.Problem.bernoulli([0.5], 0.9, **target),
    "instances": lambda **target: sf.Problem.instances([[100], [200]], 0.9, **target),
    "changing": lambda **target: sf.Problem.changing({1: [100], 5: [200]}, 0.9, **target),
    "from_log": lambda **target: sf.Problem.from_log(LOG, 0.9, **target),
    "Agent": lambda **target: sf.Agent("sat-ucb", ["a"], 0.9, **target),
    "Agent.from_log": lambda **target: sf.Agent.from_log("sat-ucb", LOG, 0.9, **target),
    "advise": lambda **target: sf.advise(LOG, 0.9, horizon=10, **target),
}


@pytest.mark.parametrize("name", TAKERS)
def test_everything_that_takes_within_insists_on_the_direction(name):
    with pytest.raises(ValueError, match="no direction was stated"):
        TAKERS[name](within=150)
    TAKERS[name](within=150, minimize=False)


@pytest.mark.parametrize("name", [name for name in TAKERS if name != "advise"])
def test_a_noise_in_the_rewards_units_is_refused(name):
    with pytest.raises(ValueError, match="a noise of 30 cannot be"):
        TAKERS[name](within=150, minimize=True, noise=30)
    TAKERS[name](within=150, minimize=True, noise=1)
