"""What goes wrong with live bandits."""

import enum
import math
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from support import DATA


def agent(policy="sat-ucb", arms="ab", level=0.7, **options):
    return sf.Agent(policy, list(arms), level, **{"noise": 0.5, "seed": 1} | options)


def serve(live, means, steps, seed=1, **options):
    """An arm without a mean never answers."""
    rng, chosen = np.random.default_rng(seed), []
    for _ in range(steps):
        chosen.append(arm := live.select(**options))
        if means.get(arm) is not None:
            live.update(arm, float(rng.random() < means[arm]))
    return chosen


@pytest.mark.parametrize("reward", [250, -1])
def test_rewards_outside_a_posteriors_range(reward):
    with pytest.raises(
        ValueError, match=rf"\[0, 1\], but the reward is {reward}.*use thompson:model=gaussian"
    ):
        agent("thompson:model=bernoulli").update("a", reward)


def test_an_idle_arms_index_is_not_stale():
    live = agent("ucb1", noise=1)
    live.update(["a"] + ["b"] * 99, [0] + [1] * 99)
    assert live.status().arms["a"].high == pytest.approx(
        math.sqrt(2 * math.log(1 + 101 * math.log(101) ** 2))
    )
    assert live.select() == "a"


@pytest.mark.parametrize(
    ("arms", "rewards", "message"),
    [
        ("aba", [1, math.nan, 0], "position 1.*finite"),
        ("aba", np.array([1, 0, math.inf]), "position 2.*finite"),
        ("abc", [1, 0, 1], 'position 2.*unknown arm "c"'),
        ("ab", [1, "x"], "position 1"),
        ("ab", [1], "2 arms but 1 rewards"),
        ("ab", 1, "needs a list of rewards"),
    ],
)
def test_a_bad_batch_changes_nothing(arms, rewards, message):
    live = agent()
    before = live.__getstate__()
    with pytest.raises((ValueError, TypeError), match=message):
        live.update(list(arms), rewards)
    assert live.__getstate__() == before


@pytest.mark.parametrize("policy", ["sat-ucb", "ucb1", "thompson:model=bernoulli", "satisficing-ts"])
def test_late_feedback_spreads_the_traffic(policy):
    assert 430 <= serve(agent(policy), {}, 1000).count("a") <= 570


def test_the_order_of_feedback_does_not_matter():
    statuses = []
    for how in ("in order", "reversed", "batch"):
        live = agent()
        replies = list(zip(serve(live, {}, 3), [0.1, 0.7, 0.3], strict=True))
        for arm, reward in {
            "in order": replies,
            "reversed": replies[::-1],
            "batch": [zip(*replies, strict=True)],
        }[how]:
            live.update(arm, reward)
        statuses.append(
            [value for arm in live.status().arms.values() for value in (arm.count, arm.pending, arm.mean)]
        )
    assert statuses[1] == pytest.approx(statuses[0])
    assert statuses[2] == statuses[0]


def test_arms_come_and_go():
    live = agent(arms="abc")
    serve(live, {"a": 0.2, "b": 0.9, "c": 0.5}, 1000)
    before = live.status().arms
    live.add_arm("d")
    live.remove_arm("a")
    assert [live.status().arms[name] for name in "bc"] == [before["b"], before["c"]]
    assert (live.arms, live.select()) == (("b", "c", "d"), "d")


def test_only_available_arms_serve():
    live, means = agent(arms="abc"), {"a": 0.2, "b": 0.9, "c": 0.5}
    serve(live, means, 200)
    assert "b" not in serve(live, means, 500, available={"a", "c"})
    for available, message in [([], "no arm is available"), (["z"], "unknown arm"), ("a", "must be a list")]:
        with pytest.raises((ValueError, TypeError), match=message):
            live.select(available=available)


@pytest.mark.parametrize("policy", ["sat-ucb", "thompson", "uniform"])
def test_restoring_does_not_rewind_the_generator(tmp_path, policy):
    live, means = agent(policy, "abc", 0.9), {"a": 0.4, "b": 0.5, "c": 0.5}
    serve(live, means, 50)
    live.save(tmp_path / "a.json")
    assert serve(sf.Agent.load(tmp_path / "a.json"), means, 100) == serve(live, means, 100)


def test_history_does_not_grow(tmp_path):
    live, sizes = agent("thompson"), []
    for count in (10**3, 10**6):
        live.update(["a", "b"] * (count // 2), np.random.default_rng(1).random(count))
        serve(live, {"a": 0.5, "b": 0.5}, 300)
        live.save(tmp_path / "a.json")
        sizes.append((tmp_path / "a.json").read_text().count(","))
    assert sizes[0] == sizes[1]


def test_an_arm_that_degrades_is_left():
    for seed in range(10):
        live = agent(half_life=100, seed=seed)
        serve(live, {"a": 0.9, "b": 0.1}, 5000, seed)
        assert serve(live, {"a": 0.1, "b": 0.9}, 300, seed).count("b") > 150


def test_an_idle_arm_does_not_underflow():
    live = agent(half_life=100)
    live.update(["a"] + ["b"] * 200_000, [0.25] + [1] * 200_000)
    assert (live.status().arms["a"].mean, live.status().arms["a"].state) == (0.25, "hopeful")
    assert "a" in serve(live, {"a": 0.9, "b": 0}, 100)


@pytest.mark.parametrize("policy", ["sat-ucb", "ucb1", "thompson", "thompson:model=bernoulli"])
@pytest.mark.parametrize("level", [0.4, 0.9])
def test_a_provider_that_never_answers(policy, level):
    assert serve(agent(policy, "abcdefgh", level), dict.fromkeys("bcdefgh", 0.5), 2000).count("a") < 40


def test_a_silent_leader_is_left_and_then_taken_back():
    live = agent()
    serve(live, {"a": 1, "b": 0.1}, 100)
    assert serve(live, {"b": 0.1}, 2000).count("a") < 60
    assert not live.status().satisfied
    assert serve(live, {"a": 1, "b": 0.1}, 1000)[-10:] == ["a"] * 10


def test_a_probe_finds_an_arm_that_has_recovered():
    counts = []
    for probe in (0, 0.05):
        live = agent(half_life=200, probe=probe, level=0.5)
        serve(live, {"a": 0.7, "b": 0}, 300)
        counts.append(serve(live, {"a": 0.7, "b": 1}, 1000).count("b"))
    assert counts[0] == 0 < 10 < counts[1]


def test_a_share_target_with_failures_and_a_change_of_level():
    live = agent(level=0.95, minimize=True, within=3, noise=None)
    live.update(["a"] * 300 + ["b"] * 300, [3, 3.1, 1] * 100 + [9] * 300)
    live.fail("a")
    status = live.status()
    assert (status.arms["a"].mean, status.arms["a"].failures, status.noise) == (200 / 301, 1, 0.5)
    assert (status.satisfied, status.out_of_reach) == (False, True)
    assert "Nothing meets the level" in str(status)
    assert status.to_dict()["arms"][0]["failures"] == 1
    live.set_level(0.6)
    assert [arm.state for arm in live.status().arms.values()] == ["good", "ruled out"]


def test_a_failure_needs_a_value_for_a_mean_target():
    with pytest.raises(ValueError, match="failure_as"):
        agent().fail("a")
    (live := agent(minimize=True, failure_as=30)).fail("a")
    assert live.status().arms["a"].mean == 30


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_noise_is_estimated_in_the_users_units(scale):
    live, rng = agent(noise=None), np.random.default_rng(1)
    live.update(["a", "b"] * 2048, scale * rng.normal([5, 6] * 2048, [1, 3] * 2048))
    assert live.status().noise == pytest.approx(3 * scale, rel=0.05)


def test_a_warm_start_equals_the_same_updates():
    warm = sf.Agent.from_log("sat-ucb", DATA / "calls.csv", 3, reward="latency_s", minimize=True)
    cold = sf.Agent("sat-ucb", warm.arms, 3, minimize=True)
    cold.update(["eu"] * 3 + ["são paulo"] * 2 + ["007"] * 2, [2.5, 3, 3.5, 1.25, 1234.75, 4, 0.5])
    assert str(warm.status()) == str(cold.status())
    assert warm.select() == "007"


def test_an_arm_added_after_a_warm_start_ranks_last():
    log = pd.DataFrame({"a": [-9.0] * 9, "b": [1.0] * 9})
    live = sf.Agent.from_log("satisficing-ts:tolerance=1", log, 0, noise=0.01, seed=1)
    live.add_arm("new")
    live.update(live.select(), 0.5)
    assert (live.select(), live.status().noise) == ("b", 0.01)


def test_enum_members_are_names():
    provider = enum.Enum("Provider", {"EU": "eu"}, type=str)
    (live := agent(arms=provider)).update(provider.EU, 1)
    assert live.select() == provider.EU


def test_threads_lose_no_update():
    live = agent(arms="abcd", level=0.9)

    def work():
        serve(live, dict.fromkeys("abcd", 0.5), 20_000)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        live.set_level(0.8)
        live.status()
    totals = sum(
        (Counter(count=arm.count, pending=arm.pending) for arm in live.status().arms.values()), Counter()
    )
    assert totals == Counter(count=80_000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *(
            (lambda name=name: agent(name), "keeps rounds or drops arms")
            for name in ("ucb-alpha", "sat-ucl", "known-level", "select")
        ),
        (lambda: agent(sf.PotSat(psi=abs)), "write a Rule instead"),
        (lambda: agent(arms=""), "at least one arm"),
        (lambda: agent(arms="aa"), "already an arm named 'a'"),
        (lambda: agent(arms=[1, 2]), "must be text"),
        (lambda: agent(half_life=0), "half_life must be above 0"),
        (lambda: agent(probe=2), "probe must be between"),
        (lambda: agent(noise=0), "noise must be above 0"),
        (lambda: agent().add_arm("a"), "already an arm"),
        (lambda: agent(arms="a").remove_arm("a"), "last arm"),
        (lambda: agent().withdraw("a"), "no pending selection"),
        (lambda: agent().set_level(math.nan), "finite"),
        (lambda: agent().update("a", None), r"must be a number.*fail\(\)"),
        (lambda: agent().update(0, 1), "an arm's name"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_window_can_be_given_as_a_half_life_can():
    assert str(sf.Agent("sat-ucb", ["a", "b"], 0.5, window=50).policy) == "sat-ucb:window=50"
    for policy, options in ("ucb1:window=9", {}), ("ucb1:half_life=9", {}), ("ucb1", {"half_life": 9}):
        with pytest.raises(ValueError, match="already says how to forget"):
            sf.Agent(policy, ["a", "b"], 0.5, window=50, **options)


def test_a_log_in_the_place_of_the_policy_is_named_as_the_cause():
    with pytest.raises(ValueError, match=r"unknown policy 'calls\.csv'"):
        sf.Agent.from_log("calls.csv", "sat-ucb", 0.5)
