"""What a policy is shown under late feedback and forgetting, against the definitions; and the agent's choices."""

import json
import math
import pickle

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice import _core
from support import DATA, LATENESS, SEEDS, THREE_ARMS, agent_for, cases, problems, with_learning


def shown(problem, options, **settings):
    """A run of a rule without an opening, and what it saw whenever it was asked."""
    seen = []

    class Spy(sf.Rule):
        opening = 0

        def choose(self, stats, rng):
            seen.append((stats.t, list(stats.counts), list(stats.means)))
            return rng.pick(stats.arms)

    return sf.trace(problem, sf.with_options(Spy(), **options), **settings), seen


@settings(max_examples=40)
@given(
    problems(families=("gaussian", "bernoulli"), most_arms=4),
    LATENESS,
    st.sampled_from([None, 1, 7.5]),
    SEEDS,
)
def test_late_and_fading_rewards(problem, late, half_life, seed):
    one, seen = shown(problem, {"half_life": half_life}, horizon=60, seed=seed, **late)
    for step, (t, counts, means) in enumerate(seen[-60:], 1):
        known = max(step - 1 - late["delay"], 0) // late["batch"] * late["batch"]
        weights = 0.5 ** (np.arange(known)[::-1] / (half_life or math.inf))
        assert t == known + 1
        for arm in set(one.arms[:known].tolist()):
            own = one.arms[:known] == arm
            assert counts[arm] == pytest.approx(weights[own].sum(), abs=1e-6)
            mean = problem._sign * np.average(one.rewards[:known][own], weights=weights[own])
            assert means[arm] == pytest.approx(mean, abs=1e-5 * np.abs(one.rewards).max())
        assert np.flatnonzero(counts).tolist() == sorted(set(one.arms[:known].tolist()))


@pytest.mark.parametrize("window", [3, 4, 9])
def test_a_window_holds_the_last_rewards_and_no_trace_of_a_huge_one(window):
    problem = sf.Problem([sf.Empirical([1e30, 0.1, 0.3], [1, 9, 9]), sf.Gaussian(0.8, 0), sf.Gaussian()], 0)
    (one, seen), asked, forced = shown(problem, {"window": window}, horizon=600, seed=1), 0, 0
    for played in range(600):
        arms, rewards = (values[:played][-window:] for values in (one.arms, one.rewards))
        if emptied := set(one.arms[:played]) - set(arms):
            assert {one.arms[played]} == emptied
            forced += 1
            continue
        (t, counts, means), asked = seen[asked], asked + 1
        assert (t, counts) == (arms.size + 1, np.bincount(arms, minlength=3).tolist())
        assert means == pytest.approx([rewards[arms == arm].mean() if counts[arm] else 0 for arm in range(3)])
        assert means[1] in (0, 0.8)
    assert (asked, forced > 0, one.rewards.max()) == (len(seen), True, 1e30)


@pytest.mark.parametrize(
    ("late", "steps"), [({"delay": 10}, 13), ({"batch": 8}, 8), ({"delay": 3, "batch": 2}, 7)]
)
def test_the_opening_goes_on_until_it_has_been_seen(late, steps):
    arms = sf.trace(sf.Problem.gaussian([0, 0, 1], 1, sd=0), "greedy", horizon=20, seed=1, **late).arms
    assert arms.tolist() == [step % 3 for step in range(steps)] + [2] * (20 - steps)


@pytest.mark.parametrize("policy", ["sat-ucb", "thompson:model=bernoulli", "satisficing-ts"])
def test_a_window_beyond_the_horizon_forgets_nothing(policy):
    problem = sf.Problem.bernoulli([0.3, 0.5, 0.6], 0.55)
    sf.testing.assert_same_choices(policy, sf.with_options(policy, window=1000), problem)


@pytest.mark.parametrize("name", _core.live_policies())
@settings(max_examples=15)
@given(data=st.data(), seed=SEEDS)
def test_the_agent_makes_the_simulators_choices(name, data, seed):
    problem, policy = data.draw(cases(name, most_arms=9))
    policy = data.draw(with_learning(policy, problem))
    one = sf.trace(problem, policy, horizon=330, seed=seed)
    agent = agent_for(problem, policy, seed)
    for step, (arm, reward) in enumerate(zip(one.arms.tolist(), one.rewards.tolist(), strict=True)):
        assert agent.select() == problem.names[arm], f"they part at step {step + 1}"
        agent.update(problem.names[arm], reward)
        agent = pickle.loads(pickle.dumps(agent)) if step % 70 == 3 else agent


def test_arms_come_and_go_under_a_window():
    agent = sf.Agent("ucb1:window=4", ["a", "b", "c"], 0, seed=1)
    agent.update(["a", "b", "c", "c"], [1, 2, 3, 5])
    agent.remove_arm("a")
    agent.add_arm("d")
    agent = pickle.loads(pickle.dumps(agent))
    agent.update(["d", "d"], [7, 9])
    assert [arm.mean for arm in agent.status().arms.values()] == [None, 4, 8]
    assert agent.select() == "b"
    agent.add_arm("e")
    with pytest.raises(ValueError, match="window must be at least the number of arms"):
        agent.add_arm("f")
    assert agent.arms == ("b", "c", "d", "e")


def test_the_frozen_agent_with_a_window_opens_and_goes_on():
    agent = sf.Agent.load(DATA / "agent-v3.json")
    one = sf.trace(THREE_ARMS, "thompson:window=12,noise=estimate", horizon=60, seed=1)
    for arm, reward in zip(one.arms[30:].tolist(), one.rewards[30:].tolist(), strict=True):
        assert agent.select() == str(arm)
        agent.update(str(arm), reward)


@pytest.mark.parametrize(
    "change",
    [{"next": 13}, {"arms": 10**12}, {"size": 11}, {"ring": [[3, 0.0]] * 12}, {"ring": [[0, 0.0]] * 12}],
)
def test_a_damaged_window_is_refused(change, tmp_path):
    stored = json.loads((DATA / "agent-v3.json").read_text())
    stored["state"]["window"] |= change
    (tmp_path / "a.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=r"damaged|does not fit"):
        sf.Agent.load(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        *(
            (f"{name}:half_life=9", {}, "keeps rounds or drops arms")
            for name in ("select", "sat-ucl", "ucb-alpha")
        ),
        ("known-level:noise=estimate", {}, "keeps rounds or drops arms"),
        ("ucb1:half_life=9,window=9", {}, "not both"),
        ("ucb1:window=2", {}, "at least the number of arms, 3"),
        ("ucb1:window=2.5", {}, "whole number"),
        ("ucb1:half_life=0.5", {}, "at least 1"),
        ("ucb1:noise=auto", {}, 'a number or "estimate"'),
        ("select", {"batch": 2}, "phases"),
        ("ucb1", {"delay": -1}, "delay must be between 0"),
        ("ucb1", {"batch": 0}, "batch must be between 1"),
        ("ucb1", {"delay": 10**12}, "shorter delay"),
        ("ucb1", {"delay": 1, "engine": "leap"}, "leap.*delay"),
        ("ucb1:window=9", {"engine": "leap"}, "leap.*forgetting"),
        ("ucb1:noise=estimate", {"engine": "leap"}, "leap.*estimated noise"),
    ],
)
def test_what_cannot_be_played_is_named(policy, options, message):
    with pytest.raises(ValueError, match=message):
        sf.simulate(THREE_ARMS, policy, horizon=10**12, runs=1, **options)


def test_an_agent_forgets_in_one_way():
    for policy in ("ucb1:window=9", "ucb1:half_life=9"):
        with pytest.raises(ValueError, match="already says how to forget"):
            sf.Agent(policy, ["a"], 0, half_life=5)
    with pytest.raises(ValueError, match="use half_life"):
        sf.Agent.from_log(
            "ucb1:window=9",
            DATA.parent.parent / "examples/synthetic_calls.csv",
            1,
            reward="latency_s",
            failed="error_code",
            failure_as=9,
            minimize=True,
        )
