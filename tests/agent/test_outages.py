"""Arms that are slow, fail, hang and come back."""

import asyncio
import random

import numpy as np
import pytest
import satisfice as sf
from live import LIVE, keep_busy, one_at_a_time, router, send, with_a_past

EVERY_POLICY = pytest.mark.parametrize("policy", LIVE)
BOTH_WAYS = pytest.mark.parametrize("how", ["route", "select"])


@EVERY_POLICY
@BOTH_WAYS
def test_a_slow_arm_is_not_taken_for_silent(policy, how):
    sent = keep_busy(*router(policy), how, 64, 100, a=(2, 0), b=(1, 1))
    later = [arm for time, arm in sent if time > 2.2]
    assert later.count("b") < 0.02 * len(later)


@EVERY_POLICY
@BOTH_WAYS
@pytest.mark.parametrize("max_pending", [1, 20, 10**6])
def test_a_cold_start_waits_for_the_arm_that_has_not_failed(policy, how, max_pending):
    agent, _ = router(policy, max_pending=max_pending)
    send(agent, how, ["a"])
    dead = 0
    for _ in range(1000):
        arm, answer = send(agent, how)
        dead += arm == "b" and not answer(None)
    assert dead < 50


@pytest.mark.parametrize(("how", "most"), [("route", 0), ("select", 5)])
@pytest.mark.parametrize("policy", ["sat-ucb", "sat-route", "ucb1"])
def test_a_burst_does_not_spill_onto_an_arm_that_is_ruled_out(policy, how, most):
    agent = with_a_past(router(policy)[0], a=1000)
    agent.update(["b"] * 1000, [1, 9] * 500)
    assert [send(agent, how)[0] for _ in range(200)].count("b") <= most


def test_an_arm_that_has_answered_a_burst_may_have_another():
    agent = with_a_past(router("cheapest-ucb", prices=[1, 9])[0], a=10, b=10)
    for _ in range(4):
        agent.update(arms := [agent.select() for _ in range(500)], [1] * 500)
    assert arms.count("a") == 500


@pytest.mark.parametrize("deadline", [1, 5, 6000, None], ids="a deadline of {}".format)
def test_a_hang_is_noticed_whenever_the_client_gives_up(deadline):
    agent, clock = router("sat-ucb", deadline=deadline, within=1)
    with_a_past(agent, a=1000, b=1)
    arms = []

    async def handle():
        with agent.route() as call:
            arms.append(call.arm)
            if call.arm == "a":
                await asyncio.Event().wait()
            call.done(1)

    async def serve():
        for _ in range(100):
            tasks = [asyncio.create_task(handle()) for _ in range(10)]
            await asyncio.sleep(0)
            clock.now += 5
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    asyncio.run(serve())
    assert arms.count("a") < 100
    assert agent.status().arms["a"].down or agent.status().arms["a"].silent


def test_a_hang_is_noticed_at_the_deadline_and_not_at_the_clients_timeout():
    agent, clock = router("sat-ucb")
    with_a_past(agent, a=1000, b=1)
    assert {agent.route().arm for _ in range(64)} == {"a"}
    clock.now = 3.01
    assert (agent.route().arm, agent.status().down, agent.status().satisfied) == ("b", ("a",), False)


@EVERY_POLICY
@BOTH_WAYS
def test_a_dead_arm_is_left_however_good_its_past_and_a_probe_brings_it_back(policy, how):
    agent, _ = router(policy, deadline=None)
    with_a_past(agent, a=10**5).update(["b"] * 1000, [1] * 800 + [9] * 200)
    failed = 0
    while not agent.status().down and failed < 25:
        send(agent, how, ["a"])[1](None)
        failed += 1
    assert (failed, agent.status().arms["a"].mean) == (3, 1)
    arms = one_at_a_time(agent, how, 1000, b=1)
    assert [step for step, arm in enumerate(arms) if arm == "a"] == [10, 31, 72, 153, 314, 515, 716, 917]
    assert agent.status().probes == 8
    assert "a" in one_at_a_time(agent, how, 200, a=1, b=1)
    assert agent.status().down == ()


@pytest.mark.parametrize(
    ("target", "good", "bad"),
    [
        ({"level": 0.95, "within": 3, "minimize": True}, 1, 4),
        ({"level": 0.05, "within": 3, "minimize": False}, 4, 1),
        ({"level": 0.95}, 1, 0),
        ({"level": 0.05, "minimize": True}, 0, 1),
        ({"level": 3, "minimize": True, "failure_as": 4}, 2, None),
    ],
)
def test_a_million_good_calls_under_any_target(target, good, bad):
    agent = sf.Agent("sat-ucb", ["a", "b"], **target, seed=1)
    agent.update(["a"] * 10**6 + ["b"], [good] * (10**6 + 1))
    assert one_at_a_time(agent, "select", 1000, a=bad, b=good).count("a") < 25


@pytest.mark.parametrize("policy", ["sat-ucb", "sat-ucb:half_life=500", "sat-ucb:window=70"])
def test_the_run_is_taken_out_of_the_record_which_then_stands_still(policy):
    agent, _ = router(policy)
    for seconds in [1] * 9 + [9] + [1] * 90:
        send(agent, "route", ["a"])[1](seconds)
    before = agent.status().arms["a"]
    for _ in range(20):
        send(agent, "route", ["a"])[1](None)
    one_at_a_time(agent, "route", 30, b=1)
    after = agent.status().arms["a"]
    assert (after.down, after.state, after.mean) == (True, "ruled out", before.mean)
    assert after.failures == 20 + after.probes


@pytest.mark.parametrize(
    ("target", "failures"),
    [({"within": None, "failure_as": 9}, 20), ({"level": 0.5}, 20), ({}, 5), ({"level": 1}, 3)],
)
def test_an_arm_without_a_past_is_held_to_the_level(target, failures):
    agent, _ = router("uniform", arms="a", **target)
    one_at_a_time(agent, "route", failures - 1)
    assert not agent.status().down
    one_at_a_time(agent, "route", 1)
    assert "every arm is down" in str(agent.status())


@BOTH_WAYS
@pytest.mark.parametrize("failures_come", ["first", "last"])
def test_failures_that_bunch_up_take_no_healthy_arm_down(how, failures_come):
    (agent, _), rng = router(arms="a"), random.Random(1)
    for _ in range(30):
        replies = [(rng.random() < 0.04, send(agent, how)[1]) for _ in range(1000)]
        for has_failed, answer in sorted(
            replies, key=lambda reply: reply[0], reverse=failures_come == "first"
        ):
            answer(None if has_failed else 1)
            assert not has_failed or not agent.status().down


@pytest.mark.parametrize(
    ("rate", "target"), [(0.12, {"within": 1, "minimize": False}), (0.01, {}), (0.7, {}), (0.97, {})]
)
def test_usual_misses_take_no_arm_down(rate, target):
    agent = sf.Agent("sat-ucb", ["a"], 0.1, **target)
    for reward in (rewards := np.random.default_rng(1).random(200_000) < rate).tolist():
        agent.update(agent.select(), reward)
    assert agent.status().arms["a"].mean == rewards.mean()


@pytest.mark.parametrize(("how", "down"), [("route", ("a",)), ("select", ())])
def test_under_a_half_life_the_zeros_of_selections_are_left_to_the_policy(how, down):
    agent = with_a_past(sf.Agent("kl-ucb:half_life=100", ["a"], 0.9), a=1000)
    one_at_a_time(agent, how, 30, a=0)
    assert agent.status().down == down


def test_timeouts_that_a_low_level_allows_take_no_arm_down():
    (agent, clock), rng = router(arms="a", level=0.05), np.random.default_rng(1)
    for is_quick in (quick := rng.random(3000) < 0.1):
        call = agent.route()
        clock.now += 1 if is_quick else 4
        call.done(call.elapsed)
    assert (agent.status().probes, agent.status().arms["a"].failures) == (0, (~quick).sum())


@pytest.mark.parametrize("level", [0.95, 0.999])
def test_an_arm_that_is_dead_from_the_start_is_taken_back_soon(level):
    agent, clock = router(level=level, prices=[1, 10])
    keep_busy(agent, clock, "route", 16, 60, a=(1, 1), b=(1, 0))
    assert agent.status().down == ("a",)
    sent = keep_busy(agent, clock, "route", 16, 200, a=(1, 0), b=(1, 0))
    assert [arm for _, arm in sent[-200:]].count("a") > 100


def test_sorted_history_is_no_outage():
    agent, _ = router("sat-ucb")
    agent.update(["a"] * 100 + ["b"] * 100, [1] * 70 + [9] * 60 + [1] * 70)
    assert [(arm.mean, arm.down) for arm in agent.status().arms.values()] == [(0.7, False)] * 2


@BOTH_WAYS
def test_a_hit_from_before_the_outage_does_not_end_it(how):
    agent = with_a_past(router()[0], a=1000)
    old = [send(agent, how, ["a"])[1] for _ in range(10)]
    for _ in range(3 if how == "route" else 4):
        send(agent, how, ["a"])[1](None)
    for answer in old:
        answer(1)
    assert agent.status().down == ("a",)
    send(agent, how, ["a"])[1](1)
    assert agent.status().down == ()


def test_probes_go_one_at_a_time_and_a_third_of_the_deadline_apart():
    agent, clock = router("sat-ucb")
    one_at_a_time(with_a_past(agent, a=1000, b=1), "route", 3)
    [probe] = [call for _ in range(5000) if (call := agent.route()).arm == "a" or call.done(1)]
    probe.fail()
    clock.now = 0.99
    assert "a" not in one_at_a_time(agent, "route", 500, b=1)
    clock.now = 1
    assert (agent.route(["b"]).arm, agent.route().arm) == ("b", "a")


def test_a_selection_that_is_lost_does_not_stop_the_probes():
    agent = with_a_past(router("sat-ucb", deadline=None)[0], a=1000, b=1)
    for _ in range(5):
        agent.select(["a"])
    one_at_a_time(agent, "select", 6, b=1)
    assert agent.status().down == ("a",)
    one_at_a_time(agent, "select", 1100, a=1, b=1)
    assert agent.status().down == ()


def test_many_dead_arms_leave_the_traffic_to_the_living():
    agent, _ = router("uniform", arms=map(str, range(300)), deadline=None)
    one_at_a_time(agent, "route", 30_000, **{"0": 1})
    assert one_at_a_time(agent, "route", 100_000, **{"0": 1}).count("0") > 95_000


def test_when_all_are_down_they_take_turns_from_the_one_with_the_latest_hit():
    agent = with_a_past(router("uniform", "abc")[0], a=1000, b=1000, c=1000)
    for arm, seconds in [("a", 1), ("c", 1), ("b", 1), *[(arm, None) for arm in "bca" * 3]]:
        send(agent, "route", [arm])[1](seconds)
    assert "".join(one_at_a_time(agent, "route", 99)) == "bca" * 33


@pytest.mark.parametrize("policy", ["sat-route", "sat-ucb"])
@pytest.mark.parametrize("back", "abc")
@pytest.mark.parametrize(("how", "workers"), [("route", 1), ("select", 1), ("route", 32)])
def test_the_first_arm_to_return_from_a_total_outage_is_found_at_once(policy, back, how, workers):
    agent, clock = router(policy, "abc", prices=[1, 2, 5])
    well, dead = dict.fromkeys("abc", (1, 0)), dict.fromkeys("abc", (1, 1))
    keep_busy(agent, clock, how, workers, 1000 / workers, **well)
    keep_busy(agent, clock, how, workers, clock.now + 60, **dead)
    assert len(agent.status().down) == 3
    sent = keep_busy(agent, clock, how, workers, clock.now + 3, **dead | {back: (1, 0)})
    # Each worker tries two dead arms at most, and a few probes follow.
    assert sum(arm != back for _, arm in sent) <= 2 * workers + 4


def test_when_all_are_down_one_that_keeps_callers_waiting_yields_its_turns():
    (agent, clock), arms = router(), []
    one_at_a_time(agent, "route", 20)
    for clock.now in range(300):
        arms.append((call := agent.route()).arm)
        if call.arm == "b":
            call.fail()
    assert 0 < arms.count("a") < 30


@EVERY_POLICY
@BOTH_WAYS
@pytest.mark.parametrize("past", [0, 100])
def test_an_arm_whose_calls_are_all_withdrawn_falls_silent_until_it_replies(policy, how, past):
    agent, arms = with_a_past(router(policy, prices=[1, 2])[0], a=past), []
    for _ in range(1000):
        call = agent.route() if how == "route" else None
        arms.append(call.arm if call else agent.select())
        if arms[-1] == "a":
            call.withdraw() if call else agent.withdraw("a")
        else:
            call.done(1) if call else agent.update("b", 1)
    assert arms.count("a") < 50
    assert (agent.status().down, agent.status().arms["a"].failures) == ((), 0)
    send(agent, how, ["a"])[1](1)
    assert not agent.status().arms["a"].silent
