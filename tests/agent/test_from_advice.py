"""The agent that advice makes keeps the target."""

from collections import deque
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from live import one_at_a_time

SYNTHETIC = Path(__file__).resolve().parents[2] / "examples/synthetic_calls.csv"
COLUMNS = {"reward": "latency_s", "failed": "error_code", "minimize": True}


def replay(agent, log, failure_as, calls, in_flight):
    """Each call gets a row of its arm. Returns the values and the prices, in the order of sending."""
    rows = {arm: some.latency_s.where(some.error_code.isna()).to_numpy() for arm, some in log.groupby("arm")}
    rng, flying, values, arms = np.random.default_rng(1), deque(), [], []
    for _ in range(calls):
        arms.append((call := agent.route()).arm)
        values.append(rows[call.arm][rng.integers(len(rows[call.arm]))])
        flying.append((call, values[-1]))
        if len(flying) == in_flight:
            call, value = flying.popleft()
            call.fail() if np.isnan(value) else call.done(value)
    return np.nan_to_num(values, nan=failure_as), pd.Series(agent.prices)[arms].to_numpy()


@pytest.mark.parametrize("in_flight", [1, 32])
def test_the_manuals_mean_is_kept_for_less_than_the_fixed_arm_costs(in_flight):
    prices = {"central": 1, "west": 2, "east": 3, "north": 5, "south": 8}
    advice = sf.advise(SYNTHETIC, 3.2, prices=prices, failure_as=10, horizon=10, seed=1, **COLUMNS)
    values, paid = replay(advice.agent(seed=1), pd.read_csv(SYNTHETIC), 10, 10_000, in_flight)
    assert max(values[:1000].mean(), values.mean()) <= 3.2
    assert paid.mean() < prices[advice.fixed_arm]


@pytest.mark.parametrize("is_warm", [True, False])
@pytest.mark.parametrize("in_flight", [1, 16, 64])
def test_so_is_a_mean_on_the_llmperf_log(real_logs, in_flight, is_warm):
    log = pd.read_csv(real_logs / "llmperf/llama2_70b_latency.csv")
    prices = dict(zip(sorted(set(log.arm)), [1, 2.2, 0.9, 3, 0.8, 0.7, 1.5, 1.2], strict=True))
    advice = sf.advise(log, 2, prices=prices, failure_as=30, horizon=10, seed=1, **COLUMNS)
    cold = sf.Agent("sat-route", list(prices), 2, minimize=True, failure_as=30, prices=prices, seed=1)
    values, paid = replay(advice.agent(seed=1) if is_warm else cold, log, 30, 50_000, in_flight)
    assert max(values[:1000].mean(), values.mean()) <= 2
    assert paid.mean() < prices[advice.fixed_arm]


def test_without_prices_it_leaves_an_arm_that_begins_to_fail():
    log = pd.DataFrame({"arm": ["a", "b"] * 5000, "s": [1, 1] * 4900 + [1, 9] * 100})
    agent = sf.advise(log, 0.95, within=3, minimize=True, reward="s", horizon=10).agent(seed=1)
    rng, failed = np.random.default_rng(1), 0
    for _ in range(10_000):
        call = agent.route()
        has_failed = rng.random() < {"a": 0.2, "b": 0.02}[call.arm]
        call.fail() if has_failed else call.done(1)
        failed += has_failed
    assert failed < 400


@pytest.mark.parametrize("target", [{"within": 3, "level": 0.9}, {"level": 3}])
def test_a_log_passes_its_prices_on(target):
    log = pd.DataFrame(
        {"arm": ["slow", "fair", "best"] * 300, "s": [50, 2, 1] * 300, "cost": [1, 2, 10] * 300}
    )
    options = {"reward": "s", "prices": "cost", "minimize": True, **target}
    advice = sf.advise(log, horizon=10, **options)
    for agent in (advice.agent(seed=1), sf.Agent.from_log("sat-route", log, seed=1, **options)):
        assert (str(agent.policy), agent.prices) == ("sat-route", {"slow": 1, "fair": 2, "best": 10})
        assert one_at_a_time(agent, "select", 1000, slow=50, fair=2, best=1).count("fair") > 800
    assert advice.agent("ucb1").prices == advice.prices
    assert (str((agent := advice.agent(prices=None)).policy), agent.prices) == ("sat-route", None)


@pytest.mark.parametrize("level", [0.3, 0.8])
def test_times_below_a_second_are_a_mean(level):
    log = pd.DataFrame({"arm": ["a", "b"] * 50, "reward": [0.2, 0.9] * 50})
    agent = sf.advise(log, level, minimize=True, horizon=10).agent()
    agent.update("a", 1.5)
    assert str(agent.policy) == "sat-route:target=mean"


def test_the_target_is_not_its_to_change():
    advice = sf.advise(pd.DataFrame({"arm": ["a"], "reward": [2]}), 3, minimize=True)
    with pytest.raises(ValueError, match="failure_as is part of the target, so give it to advise"):
        advice.agent(failure_as=30)
