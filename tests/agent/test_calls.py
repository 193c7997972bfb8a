"""`route`, and the ways in which a call can end."""

import asyncio
import copy
import gc
import math
import threading
import weakref

import pytest
import satisfice as sf
from live import one_at_a_time, router
from satisfice._base import limits


def counts(agent, arm="a"):
    seen = agent.status().arms[arm]
    return seen.count, seen.failures, seen.pending


def test_a_call_is_timed_until_its_outcome():
    agent, clock = router(arms="a")
    clock.now = 100
    with agent.route() as call:
        clock.now = 102
        assert (call.arm, call.deadline, call.elapsed, counts(agent)) == ("a", 3, 2, (0, 0, 1))
        call.done(call.elapsed)
    clock.now = 200
    assert (call.elapsed, counts(agent), agent.status().achieved) == (2, (1, 0, 0), 1)
    assert isinstance(call, sf.Call)


@pytest.mark.parametrize(
    ("error", "seconds", "failures"),
    [
        (ConnectionError, 1, 1),
        (TimeoutError, 9, 1),
        (asyncio.CancelledError, 2.6, 0),
        (asyncio.CancelledError, 2.99, 1),
        (asyncio.CancelledError, 3, 1),
        (asyncio.CancelledError, 9, 1),
        (KeyboardInterrupt, 1, 0),
    ],
)
def test_an_exception_is_a_failure_and_a_cancellation_is_one_near_the_deadline(error, seconds, failures):
    agent, clock = router(arms="a")

    def handle():
        with agent.route():
            clock.now = seconds
            raise error

    with pytest.raises(error):
        handle()
    assert counts(agent) == (failures, failures, 0)


def test_an_exception_after_the_outcome_leaves_it_standing():
    agent, _ = router(arms="a")
    with pytest.raises(TypeError), agent.route() as call:
        len(call.done(1))
    assert counts(agent) == (1, 0, 0)


def test_a_block_needs_an_outcome_and_a_call_takes_only_one():
    agent, _ = router(arms="a")
    with pytest.raises(RuntimeError, match="without an outcome"), agent.route():
        pass
    with agent.route() as call:
        call.withdraw()
    with pytest.raises(RuntimeError, match="already has an outcome"):
        call.done(1)
    assert counts(agent) == (0, 0, 0)


@pytest.mark.parametrize("bad", [math.nan, None, "1"])
def test_a_bad_reward_leaves_the_call_open(bad):
    agent, _ = router(arms="a")
    call = agent.route()
    with pytest.raises((ValueError, TypeError), match="a reward must be"):
        call.done(bad)
    call.done(1)
    assert counts(agent) == (1, 0, 0)


@pytest.mark.parametrize("is_noticed_first", [False, True])
def test_a_call_fails_at_its_deadline_and_its_late_reply_is_ignored(is_noticed_first):
    agent, clock = router(arms="a", within=5)
    late, punctual = agent.route(), agent.route()
    clock.now = 3
    punctual.done(3)
    clock.now = 3.1
    if is_noticed_first:
        assert counts(agent) == (2, 1, 0)
    late.done(3.1)
    assert (counts(agent), agent.status().achieved) == ((2, 1, 0), 0.5)


def test_a_failure_is_worth_what_the_target_says():
    for policy, options, mean in [
        ("sat-ucb", {"failure_as": 30, "minimize": True}, 30),
        ("sat-route", {}, 0),
        ("sat-route", {"minimize": True}, 1),
    ]:
        (agent := sf.Agent(policy, ["a"], 0.5, **options)).route().fail()
        assert agent.status().arms["a"].mean == mean


@pytest.mark.parametrize("deadline", [None, 3])
def test_calls_that_never_end_do_not_pile_up(deadline):
    agent, _ = router(deadline=deadline)
    first = agent.route()
    for i in range(3 * limits.AGENT_CALLS):
        call = agent.route()
        if i % 2:
            call.withdraw()
    first.done(1)
    arms = agent.status().arms.values()
    assert (sum(arm.pending for arm in arms), sum(arm.count for arm in arms)) == (limits.AGENT_CALLS - 1, 0)
    assert len(str(agent.__getstate__())) < 10_000


def test_calls_to_an_arm_that_is_down_leave_nothing_behind():
    agent, _ = router(arms="a")
    for _ in range(5000):
        agent.route().fail(), agent.route().withdraw()
    assert len(str(agent.__getstate__())) < 10_000


def test_a_saved_agent_has_no_routed_calls_and_keeps_its_deadline(tmp_path):
    agent, clock = router(arms="a")
    agent.route(), agent.select(), agent.save(tmp_path / "a.json")
    again = sf.Agent.load(tmp_path / "a.json", clock=clock)
    again.route()
    clock.now = 4
    assert (counts(agent), counts(again)) == ((1, 1, 1), (1, 1, 1))


@pytest.mark.parametrize("make", [copy.copy, copy.deepcopy])
def test_a_copy_has_the_same_clock_and_data_of_its_own(make):
    agent, clock = router(arms="a")
    (other := make(agent)).route()
    clock.now = 4
    assert (counts(agent), counts(other)) == ((0, 0, 0), (1, 1, 0))


def test_threads_lose_no_outcome():
    agent, _ = router(arms="abc")
    threads = [
        threading.Thread(target=one_at_a_time, args=(agent, "route", 20_000), kwargs={"a": 1})
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        agent.status(), agent.set_level(0.9)
    arms = agent.status().arms.values()
    assert (sum(arm.count for arm in arms), sum(arm.pending for arm in arms)) == (80_000, 0)


def test_an_agent_is_freed_though_its_clock_holds_its_calls():
    calls = []
    agent, _ = router(clock=lambda calls=calls: len(calls))
    calls.append(agent.route())
    alive = weakref.ref(agent)
    del agent, calls
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: router(deadline=0), "deadline must be above 0"),
        (lambda: router(deadline=math.inf), "deadline must be a finite"),
        (lambda: router(clock=5), "clock must be a function"),
        (lambda: router(clock=lambda: math.nan)[0].route(), "clock must give a finite number, not nan"),
        (lambda: router(clock=lambda: "noon")[0].select(), "clock must give a finite number, not 'noon'"),
        (lambda: router("sat-ucb", within=None), "fails at its deadline.*failure_as"),
        (lambda: router("sat-ucb", within=None, deadline=None)[0].route(), "failure_as"),
        (lambda: router("sat-route:target=share", within=None, level=3), "needs a share as its level"),
        (
            lambda: router(within=None, minimize=False)[0].route().done(2),
            r"needs rewards in \[0, 1\].*use within",
        ),
        (lambda: router()[0].route([]), "no arm is available"),
        (lambda: router(prices={"a": 1}), "no price for 'b'"),
        (lambda: sf.Agent("sat-route", {"a", "b"}, 0.9, prices=[1, 2]), "no order"),
        (lambda: router(prices=[1, 2])[0].add_arm("c"), "give this one a price"),
        (lambda: router(prices=[1, 2])[0].add_arm("c", -1), "price of 'c' must be at least 0"),
        (lambda: router()[0].add_arm("c", 1), "set_prices"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_number_for_an_arm_and_a_huge_whole_reward_are_named():
    agent, _ = router()
    with pytest.raises(TypeError, match="an arm is given by its name"):
        agent.withdraw(0)
    with pytest.raises(ValueError, match="finite"):
        agent.update("a", 10**400)
