"""Sat-Route under traffic: in virtual time, and in `simulate`."""

from collections import deque

import numpy as np
import pytest
import satisfice as sf

from benches import routers, scenarios, traffic


def test_the_standard_scenarios():
    def table(router, names):
        return {
            n: np.array([traffic.run(router, scenarios.STANDARD[n], w, 1) for w in traffic.SECONDS])
            for n in names
        }

    ours = table(routers.Routing, scenarios.STANDARD)
    assert np.mean([cells[:, 0] for cells in ours.values()]) > 0.955
    assert ours["price"][:, 1].max() < 2.6
    # This is where it trails most.
    assert (ours["rate limit"] - table(routers.RoundRobin, ["rate limit"])["rate limit"])[:, 0].min() > -0.08


@pytest.mark.parametrize("delay", [7, 63])
def test_a_simulation_with_a_delay_rehearses_the_agent_while_no_arm_is_full(delay):
    problem = sf.Problem.bernoulli([0.88, 0.975, 0.995], 0.95, prices=[1, 2, 10])
    run = sf.trace(problem, "sat-route", horizon=3000, delay=delay, seed=5)
    agent = sf.Agent(
        "sat-route", problem.names, 0.95, prices=problem.prices, deadline=1, clock=lambda: 0, seed=5
    )
    stored, calls = agent.__getstate__(), deque()
    for limit in stored["state"]["limits"]:
        limit["calls"] = 100
    agent.__setstate__(stored)
    for arm, reward in zip(run.arms, run.rewards, strict=True):
        calls.append((call := agent.route(), reward))
        assert call.arm == problem.names[arm]
        if len(calls) > delay:
            sf.Call.done(*calls.popleft())
    assert np.bincount(run.arms).argmax() == 1


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("allowed", [0.1, 0.05, 0.01, 0.001])
def test_a_strict_level_is_met_at_the_least_price_too(allowed, minimize):
    misses = allowed * np.array([6, 2.4, 0.5, 0.1])
    means, level = (misses, allowed) if minimize else (1 - misses, 1 - allowed)
    problem = sf.Problem.bernoulli(means, level, minimize=minimize, prices=[0.5, 1, 2, 10])
    [runs] = sf.simulate(
        problem, "sat-route", horizon=round(200 / allowed), runs=8, seed=1, delay=15
    ).values()
    assert (runs.pulls @ misses / runs.pulls.sum(axis=1)).mean() < allowed
    assert runs.mean_price.mean() < 2.6


@pytest.mark.parametrize("level", [0.012, 0.0012])
def test_so_is_a_level_of_rare_hits(level):
    problem = sf.Problem.bernoulli(level * np.array([0.3, 0.7, 1.3, 1.7]), level, prices=[1, 2, 3, 9])
    [runs] = sf.simulate(problem, "sat-route", horizon=round(1000 / level), runs=8, seed=1).values()
    assert (runs.pulls @ problem.means / runs.pulls.sum(axis=1)).min() > level
    assert runs.mean_price.mean() < 3.5


def test_a_low_level_does_not_keep_many_workers_from_the_cheap_arm():
    problem = sf.Problem.bernoulli([0.1, 0.25, 0.9], 0.2, prices=[1, 2, 10])
    [runs] = sf.simulate(problem, "sat-route", horizon=20_000, runs=8, seed=1, delay=63).values()
    assert runs.mean_price.mean() < 2.6


@pytest.mark.parametrize("prices", [None, [1, 2, 10]])
@pytest.mark.parametrize("failure_as", [10, 60, 600])
def test_a_mean_is_kept_however_much_a_failure_costs(failure_as, prices):
    agent = sf.Agent(
        "sat-route", list("abc"), 0.2, minimize=True, failure_as=failure_as, prices=prices, seed=1
    )
    values = []
    for chance in np.random.default_rng(1).random(4000 * failure_as).tolist()[:400_000]:
        call = agent.route()
        values.append(failure_as if chance < {"a": 0.05, "b": 0.01, "c": 0}[call.arm] else 0.1)
        call.fail() if values[-1] == failure_as else call.done(0.1)
    assert np.mean(values) <= 0.2
