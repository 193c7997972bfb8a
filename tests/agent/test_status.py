"""What an agent says of itself, and what it pays."""

import asyncio
import json

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from live import keep_busy, one_at_a_time, router, send, with_a_past


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"within": None, "policy": "kl-ucb", "minimize": False},
        {"within": None, "policy": "ucb1", "deadline": None},
    ],
)
def test_the_interval_of_a_share_lies_within_0_and_1(options):
    agent, _ = router(half_life=10, **options)
    agent.update(["a"] + ["b"] * 50, [1] * 51)
    agent.add_arm("c")
    assert [(arm.low, arm.high) for arm in agent.status().arms.values()][::2] == [(0, 1)] * 2


@pytest.mark.parametrize(
    ("target", "trouble"),
    [
        ({}, [1, None, 1, 1]),
        ({}, [1, 9, 1, 1]),
        ({"within": None, "level": 3, "failure_as": 30}, [1, None, 1, 1]),
        ({"within": None, "level": 3, "failure_as": 30}, [4, 5]),
    ],
)
def test_the_level_is_not_met_while_calls_fall_short_of_it(target, trouble):
    agent = with_a_past(router("sat-ucb", arms="a", **target)[0], a=10**5)
    for seconds in trouble * 100:
        send(agent, "route")[1](seconds)
    status = agent.status()
    assert (status.arms["a"].state, status.failing, status.satisfied) == ("good", True, False)
    assert "falling short" in str(status)
    one_at_a_time(agent, "route", 200, a=1)
    assert agent.status().satisfied


def test_three_failures_in_a_row_are_failing_at_any_level():
    agent, _ = router(arms="a", level=0.1)
    for seconds in [1, 9] * 100 + [None] * 3:
        send(agent, "route")[1](seconds)
    assert (agent.status().down, agent.status().satisfied) == ((), False)


def test_calls_that_are_cancelled_early_show_though_they_count_against_no_arm():
    agent, _ = router(arms="a")
    for _ in range(100):
        agent.route().done(1)
        agent.route().__exit__(None, asyncio.CancelledError(), None)
    status = agent.status()
    assert (status.arms["a"].mean, status.arms["a"].cancelled, status.achieved) == (1, 100, 0.5)
    assert not status.satisfied


def test_calls_to_an_arm_that_falls_short_are_not_put_down_to_noise():
    agent = sf.Agent("uniform", ["a", "b"], 0.5)
    agent.update("a", 2)
    for reward in [-0.55, 1.45] * 100:
        agent.update(agent.select(["b"]), reward)
    assert (agent.status().arms["a"].state, agent.status().failing) == ("good", True)
    assert "The target is a mean of at least 0.5." in str(agent.status())


def test_noise_alone_is_not_failing():
    agent, rng = sf.Agent("sat-ucb", ["a"], 0.8), np.random.default_rng(1)
    agent.update(["a"] * 10**5, rng.normal(0.82, 1, 10**5))
    statuses = []
    for _ in range(50):
        agent.update([agent.select() for _ in range(200)], rng.normal(0.82, 1, 200))
        statuses.append(agent.status())
    assert (
        min(status.achieved for status in statuses) < 0.8,
        any(status.failing for status in statuses),
    ) == (True, False)


def test_what_was_achieved_and_paid_is_of_the_last_200_replies():
    agent, _ = router(prices={"a": 2, "b": 10})
    assert (agent.status().achieved, agent.status().mean_price) == (None, None)
    for arm, seconds in [("b", 9)] * 2 + [("a", 1)] * 150 + [("b", 1), ("b", 9)] * 25:
        send(agent, "route", [arm])[1](seconds)
    shown = json.loads(json.dumps(agent.status().to_dict(), allow_nan=False))
    assert [shown[key] for key in ("achieved", "mean_price", "down", "probes")] == [0.875, 4, [], 0]


@pytest.mark.parametrize("policy", ["sat-route", "cheapest-ucb"])
def test_prices_follow_their_arms(policy):
    agent, clock = router(policy, "abc", prices={"c": 1, "b": 2, "a": 10})

    def favourite():
        sent = keep_busy(agent, clock, "route", 16, clock.now + 300, a=(1, 0), b=(1, 0), c=(1, 0.5), d=(1, 0))
        return pd.Series([arm for _, arm in sent]).mode()[0]

    assert favourite() == "b"
    agent.remove_arm("c"), agent.add_arm("d", price=1.5)
    assert (favourite(), agent.prices) == ("d", {"a": 10, "b": 2, "d": 1.5})
    agent.set_prices(agent.prices | {"a": 0})
    assert favourite() == "a"
    agent.set_prices(None)
    assert agent.prices is None


def test_a_status_shows_in_a_notebook_and_load_names_the_way_to_an_agent(tmp_path):
    agent = sf.Agent("sat-ucb", ["<b>"], 0.5)
    assert "<td>&lt;b&gt;</td>" in agent.status()._repr_html_()
    agent.save(tmp_path / "agent.json")
    with pytest.raises(ValueError, match=r"opens with Agent\.load"):
        sf.load(tmp_path / "agent.json")
