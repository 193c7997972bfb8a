"""The limit on each arm's calls in flight, in virtual time."""

from dataclasses import replace

import numpy as np
import pytest
import satisfice as sf
from live import keep_busy, router, send, with_a_past

from benches import routers, scenarios, traffic


def runs(make, scenario, load, seeds=3, end=300):
    return traffic.Score(*np.array([traffic.run(make, scenario, load, seed, end) for seed in range(seeds)]).T)


def limits(agent):
    return [arm.limit for arm in agent.status().arms.values()]


@pytest.mark.parametrize("make", [routers.Routing, routers.Selecting])
@pytest.mark.parametrize("name", ["near capacity", "near capacity, close prices"])
@pytest.mark.parametrize(("load", "end"), [(16, 600), (64, 180), (256, 60)])
def test_prices_do_not_overload_an_arm(make, name, load, end):
    ours, theirs = (runs(r, scenarios.PRICED[name], load, end=end) for r in (make, routers.LeastPending))
    assert ours.share.min() >= 0.96
    assert (ours.price < theirs.price).all()


@pytest.mark.parametrize("name", ["queues, four agents", "queues, four agents, spikes"])
def test_four_agents_share_providers_with_10_10_and_20_slots(name):
    ours, theirs = (runs(r, scenarios.PRICED[name], 20) for r in (routers.Routing, routers.LeastPending))
    assert ours.share.min() >= 0.96
    assert (ours.price < theirs.price).all()


def test_a_mean_is_kept_near_capacity():
    assert runs(routers.Routing, scenarios.MEANS["near capacity, Poisson"], 16).mean.max() <= 2


def test_more_calls_than_all_can_carry_leave_no_lasting_harm():
    scenario = replace(scenarios.PRICED["queues"], surge=lambda x: 2.6 if 0.3 < x < 0.4 else 1)
    ours, theirs = (runs(r, scenario, 16, end=600) for r in (routers.Routing, routers.LeastPending))
    assert ours.share.min() > max(theirs.share.max(), 0.85)


@pytest.mark.parametrize("name", ["slow but roomy", "long tail but roomy"])
def test_an_arm_that_is_slow_under_any_load_keeps_its_traffic(name):
    assert runs(routers.Routing, scenarios.PRICED[name], 64).price.max() < 1.5


@pytest.mark.parametrize("how", ["route", "select"])
def test_a_dead_arm_does_not_take_the_calls_that_the_others_have_no_room_for_yet(how):
    agent, clock = router(prices=[1, 3])
    keep_busy(agent, clock, how, 64, 60, a=(1, 0), b=(2, 0))
    sent = keep_busy(agent, clock, how, 64, 90, a=(1, 1), b=(2, 0))
    assert sum(arm == "a" for time, arm in sent if time > 63) < 20


def test_the_status_shows_each_limit_and_only_sat_route_has_them():
    agent, clock = router(prices=[1, 3])
    assert (limits(agent), limits(router("sat-ucb")[0])) == ([8, 8], [None, None])
    keep_busy(agent, clock, "route", 100, 30, a=(1, 0), b=(1, 0))
    assert limits(agent)[0] >= 100
    assert agent.status().to_dict()["arms"][0]["limit"] == limits(agent)[0]


def test_a_full_arm_is_passed_over_and_no_call_is_refused():
    agent = with_a_past(router(prices=[1, 3])[0], a=1000, b=1000)
    arms = [send(agent, "route")[0] for _ in range(16)]
    assert arms.count("a") == 8
    assert {send(agent, "route")[0] for _ in range(100)} == {"a", "b"}
    assert agent.route(["a"]).arm == "a"


def test_limits_are_saved_and_follow_their_arms(tmp_path):
    agent, clock = router(arms="abc", prices=[3, 1, 2])
    keep_busy(agent, clock, "route", 50, 30, **dict.fromkeys("abc", (1, 0)))
    before = limits(agent)
    agent.remove_arm("a"), agent.add_arm("d", 1), agent.save(tmp_path / "a.json")
    assert limits(sf.Agent.load(tmp_path / "a.json")) == [*before[1:], 8]
    assert before[1] > 50


def test_selections_that_are_never_ended_do_not_keep_an_arm_full_for_good():
    agent = with_a_past(router(prices=[1, 3], max_pending=10**6)[0], a=1000, b=1000)
    for _ in range(30):
        agent.select(["a"])
    arms = []
    for _ in range(3000):
        agent.update(arm := agent.select(), 1)
        arms.append(arm)
    assert arms[-100:].count("a") > 50


@pytest.mark.parametrize("name", ["brownout", "take turns"])
def test_an_arm_that_gets_worse_is_left_about_as_soon_as_by_windowed_thompson(name):
    ours, theirs = (
        runs(r, scenarios.TROUBLED[name], 64, end=180) for r in (routers.Routing, routers.WindowedThompson)
    )
    assert ours.share.mean() > theirs.share.mean() - 0.02
