"""The protocol of a shared record, on a list that stands in for Redis, and with no thread."""

import copy
import json
import random
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from live import LIVE, one_at_a_time, router
from satisfice._agent.sharing import member as protocol
from satisfice._agent.sharing.stream import Away
from satisfice._base import limits

from benches import scenarios
from benches.fleet import Fleet, ListStream, member
from benches.own_policies import Patient
from benches.traffic import Score, run

DATA = Path(__file__).parent.parent / "data"


class Flaky:
    """One worker's line to the record. A request may be lost, or only its answer."""

    def __init__(self, stream):
        self.stream, self.fault = stream, None

    def read(self):
        return self._ask(self.stream.read)

    def append(self, *arguments):
        return self._ask(self.stream.append, *arguments)

    def _ask(self, request, *arguments):
        answer = None if self.fault == "request" else request(*arguments)
        if self.fault:
            raise Away
        return answer


class Workers(list):
    """Each is an agent with a `line`, a `member` and a `clock`."""

    def __init__(self, count, **options):
        self.stream, self.options, self.made = ListStream(), options, 0
        super().__init__(self.new() for _ in range(count))

    def new(self, past=None, **options):
        self.made += 1
        agent, agent.clock = router(**{"seed": self.made} | self.options | options)
        if past:
            agent.update(*past)
        agent.line = Flaky(self.stream)
        agent.member = member(agent, agent.line, str(self.made))
        agent.member.exchange(0)
        return agent

    def settle(self, now=0):
        for agent in self * 4:
            agent.line.fault = None
            agent.member.exchange(now)


def totals(agent):
    return {
        name: (x.count, x.failures, x.cancelled, x.calls, x.hits, x.spend)
        for name, x in agent.status().arms.items()
    }


WORKER = st.integers(0, 2)
STEPS = st.one_of(
    st.tuples(st.just("calls"), WORKER, st.integers(1, 12), st.sampled_from([1, 5, None])),
    st.tuples(st.just("exchange"), WORKER, st.sampled_from([None, None, "request", "answer"])),
    st.tuples(st.sampled_from(["save", "restore", "empty", "restart"]), WORKER),
)


@settings(max_examples=150)
@given(st.lists(STEPS, min_size=10, max_size=50), st.sampled_from([500, 10**6]), st.sampled_from([None, 30]))
def test_each_reply_counts_once_whatever_redis_does(steps, summary_after, window):
    with mock.patch.object(protocol, "SUMMARY_AFTER", summary_after):
        workers, saved, sent = Workers(3, prices=[0.1, 0.7], window=window), [], []
        for step, place, *rest in steps:
            agent = workers[place]
            if step == "calls":
                sent += [
                    (arm, rest[1]) for arm in one_at_a_time(agent, "route", rest[0], a=rest[1], b=rest[1])
                ]
            elif step == "exchange":
                agent.line.fault = rest[0]
                try:
                    agent.member.exchange(0)
                except Away:
                    assert rest[0]
            elif step == "save":
                saved = workers.stream.read()
            elif step == "restart":
                workers.settle()
                # The new worker may be the first to find that the record is gone.
                workers.stream.entries = workers.stream.entries if place else []
                workers[place] = workers.new()
            else:
                workers.stream.entries = saved[:] if step == "restore" else []
        workers.settle()
        for agent in [*workers, workers.new()]:
            for name, price in agent.prices.items():
                own = [seconds for arm, seconds in sent if arm == name]
                expected = (len(own), own.count(None), 0, len(own), own.count(1), len(own) * price)
                assert totals(agent)[name] == expected
            assert totals(copy.copy(agent)) == totals(agent)  # A copy checks the whole state.
        assert len({agent.status().down for agent in workers}) == 1


@pytest.mark.parametrize("how", ["route", "select"])
@pytest.mark.parametrize("policy", LIVE)
def test_a_listener_and_a_newcomer_know_what_the_worker_knows(policy, how):
    workers, rng = (
        Workers(2, policy=policy, window=200 if policy == "npts" else None, prices=[1, 2]),
        random.Random(1),
    )
    for step in range(300):
        one_at_a_time(
            workers[0], how, 1, a=None if 100 < step < 160 else 3.2 * rng.random(), b=4 * rng.random()
        )
        if step % 7 == 0:
            workers.settle(step)
    workers.settle(300)
    own, *others = (agent.status().to_dict() for agent in [*workers, workers.new()])
    assert others == [own, own]


def test_failures_are_pooled_and_an_outage_and_its_end_reach_everyone():
    workers = Workers(6)
    workers[0].update(["a"] * 2000, [1] * 2000)
    workers.settle()
    workers.settle(10)  # By then the fleet is quiet, and no calls of its can be out of order.
    for agent in workers[:3]:
        assert workers[5].status().down == ()
        agent.route(["a"]).fail()
        workers.settle(10)
    late = workers.new()
    assert {(agent.status().down, agent.status().arms["a"].mean) for agent in [*workers, late]} == {
        (("a",), 1)
    }
    late.route(["a"]).done(1)
    late.member.exchange(10)
    workers.settle(10)
    assert {agent.status().down for agent in workers} == {()}


def test_quick_failures_that_overtake_other_workers_calls_take_no_arm_down():
    workers, calls = Workers(2), []
    workers[0].update(["a"] * 2000, [1] * 2000)
    for _ in range(5):
        workers[0].route(["a"]).fail()
        calls.append(workers[0].route(["a"]))
    workers.settle()
    assert [(agent.status().down, agent.status().arms["a"].pending) for agent in workers] == [((), 5)] * 2
    # A worker that has died stops counting as load.
    workers[1].member.exchange(3)
    assert workers[1].status().arms["a"].pending == 0


def test_failures_that_are_reported_before_the_hits_between_them_take_no_arm_down():
    workers = Workers(4)
    for tick in range(30):
        for _ in range(25):
            workers[3].route(["a"]).done(1)
        workers.settle(tick / 10)
    for agent in [*workers[:3], workers[0]]:
        agent.route(["a"]).fail()
        agent.member.exchange(3)
        one_at_a_time(workers[3], "route", 5, a=1, b=1)
    workers.settle(3)
    assert {agent.status().down for agent in workers} == {()}


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("dead", ["a", "abc"])
def test_each_arm_that_is_down_gets_its_probes_however_many_others_are(size, dead):
    workers = Workers(size, arms=[*dead, "z"], deadline=0.3, within=0.3)
    for arm in dead * 25:
        workers[0].route([arm]).fail()
    for tick in range(1000):
        for agent in workers:
            agent.clock.now = tick / 10
            one_at_a_time(agent, "route", 40 // size, z=0.1)
            agent.member.exchange(tick / 10)
    # In these 100 s, each probe waits half a second for its 200 selections, and about one more for its lot.
    probes = [workers[0].status().arms[arm].probes for arm in dead]
    assert all(50 < count < 100 for count in probes), probes


def test_only_a_few_busy_workers_exchange_at_the_quickest_pace():
    for busy, pause in [(0, 0.1), (4, 0.03), (40, 0.15)]:
        workers = Workers(busy or 4)
        for agent in workers[:busy]:
            agent.route().done(1)
        workers.settle()
        assert workers[0].member.pause == pytest.approx(pause)
        workers.settle(10)
        assert workers[0].member.pause == 0.1


def test_a_selection_may_be_answered_at_another_worker():
    workers = Workers(2)
    for _ in range(30):
        workers[1].update(workers[0].select(), 1)
        workers.settle()
    assert [(x.status().calls, sum(arm.pending for arm in x.status().arms.values())) for x in workers] == [
        (30, 0)
    ] * 2


def test_a_fleet_takes_its_name_back_from_a_stranger_that_found_the_record_lost():
    workers = Workers(2)
    one_at_a_time(workers[0], "route", 10, a=1, b=1)
    workers.settle()
    workers.stream.entries = []
    stranger = workers.new(level=0.9)
    workers.settle()
    one_at_a_time(stranger, "route", 50, a=1, b=1)
    with pytest.raises(ValueError, match=r"its agents have level=0\.95"):
        stranger.member.exchange(0)
    assert workers.new().status().calls == 10


def test_a_log_that_every_worker_starts_from_counts_once():
    workers = Workers(0)
    workers += [workers.new(past=(["a"] * 50, [1] * 50)) for _ in range(3)]
    workers.settle()
    assert [(agent.status().updates, agent.status().calls) for agent in workers] == [(50, 0)] * 3


def test_workers_may_differ_in_their_arms(monkeypatch):
    monkeypatch.setattr(protocol, "SUMMARY_AFTER", 2000)
    workers = Workers(1)
    workers.append(workers.new(arms="cba"))
    for _ in range(60):
        workers[0].route(["a"]).done(1)
        workers[1].route(["c"]).done(1)
        workers.settle()
    workers[0].add_arm("c")
    workers[0].member.must_join = True
    workers.settle()
    for agent in [*workers, workers.new(arms="ac")]:
        assert (totals(agent)["a"][0], totals(agent)["c"][0]) == (60, 60)


@dataclass
class Counting(sf.Rule):
    seen: list = field(default_factory=list)

    def choose(self, stats, rng):
        self.seen += [reward for _, reward in stats.news]
        return stats.last_arm


def test_a_rule_is_shown_the_other_workers_replies_once():
    workers = Workers(2, policy=Counting(), within=None, minimize=False, deadline=None)
    workers[0].update(["a", "b", "b"], [0.1, 0.2, 0.3])
    workers.settle()
    workers[1].member.must_join = True
    workers.settle()
    assert [workers[1].select(), workers.new().select()] == ["b", "b"]
    assert workers[1].__getstate__()["own"]["fields"]["seen"] == [0.1, 0.2, 0.3]


def test_what_is_kept_is_bounded_on_both_sides(monkeypatch):
    monkeypatch.setattr(protocol, "SUMMARY_AFTER", 10_000)
    monkeypatch.setattr(limits, "SHARED_BYTES", 20_000)
    monkeypatch.setattr(limits, "SHARED_WORKERS", 5)
    workers = Workers(2)
    for step in range(300):
        one_at_a_time(workers[0], "route", 5, a=1, b=1)
        workers.settle(step)
        workers[0] = workers.new() if step % 10 == 0 else workers[0]
        assert (len(str(workers.stream.entries)) < 60_000, len(workers[1].member.heard.numbers) <= 5) == (
            True,
            True,
        )
    workers[0].line.fault = "request"
    for _ in range(300):
        one_at_a_time(workers[0], "route", 5, a=1, b=1)
        with pytest.raises(Away):
            workers[0].member.exchange(300)
    workers.settle(300)
    lost = workers[0].member.lost
    assert (1000 < lost < 1450, [agent.status().updates for agent in workers]) == (True, [3000 - lost] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 0.9}, "its agents have level=0.95, and this one has level=0.9"),
        ({"within": 2}, "within=3.0"),
        ({"policy": "ucb1"}, "this one has policy='ucb1'"),
        ({"policy": Counting()}, "this one has policy='Counting"),
        ({"arms": "xy"}, "none of this one's arms"),
        ({"half_life": 50}, "half_life=50"),
        ({"window": 50}, "window=50"),
    ],
)
def test_a_worker_with_other_terms_is_refused_and_changes_nothing(options, message):
    before = (workers := Workers(1)).stream.read()
    with pytest.raises(ValueError, match=message):
        workers.new(**options)
    assert workers.stream.read() == before


def test_a_policy_of_ones_own_is_compared_by_its_numbers():
    def lead(means, counts, t, level, noise, power):
        return (means - level) * counts**power

    for one, other in [(Patient(0.5), Patient(0.7)), (partial(lead, power=0.5), partial(lead, power=0.7))]:
        workers = Workers(2, policy=one)
        with pytest.raises(ValueError, match=r"its agents have policy=.*=0\.5.*this one has policy=.*=0\.7"):
            workers.new(policy=other)


def frozen():
    workers = Workers(0, arms=["eu", "us", "=é"], prices=[2, 10, 1])
    workers.stream.entries = [
        tuple(entry) for entry in json.loads((DATA / "service/shared-v1.json").read_text())
    ]
    workers.stream.added = 10**6
    return workers


def test_the_frozen_sample_opens_whole():
    status = frozen().new().status()
    assert (status.updates, status.calls, status.hits, status.spend, status.down, status.probes) == (
        145,
        144,
        125,
        367.0,
        ("=é",),
        1,
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": "1"', '"version": "2"', "upgrade satisfice"),
        ('"summary"', '"other"', "damaged"),
        ('"number": "', '"number": "x', "damaged"),
        (r"\"reward\":1.0", r"\"reward\":7.0", "damaged"),
        (r"\"price\":2.0", r"\"price\":-2.0", "damaged"),
        (r"\"n\":", r"\"n\":-", "damaged"),
        (r"\"arms\": [", r"\"arms\": [\"x\", ", "damaged"),
    ],
)
def test_a_damaged_record_is_refused(old, new, message):
    workers = frozen()
    text = json.dumps(workers.stream.entries)
    assert old in text
    workers.stream.entries = json.loads(text.replace(old, new))
    with pytest.raises(ValueError, match=message):
        workers.new()


@settings(max_examples=300)
@given(st.data())
def test_a_record_with_any_wrong_value_is_refused_or_leaves_a_sound_agent(data):
    workers = frozen()
    fields = data.draw(st.sampled_from(workers.stream.entries))[1]
    key = data.draw(st.sampled_from(sorted(fields)))
    start, end = data.draw(
        st.sampled_from([x.span() for x in re.finditer(r"[\w.]+", fields[key])] or [(0, 0)])
    )
    wrong = data.draw(
        st.sampled_from(["", "0", "1", "-1", "1e308", "9" * 18, "9" * 30, "null", "[]", "[" * 3000])
    )
    fields[key] = fields[key][:start] + wrong + fields[key][end:]
    try:
        agent = workers.new()
    except ValueError:
        return
    one_at_a_time(agent, "route", 30, eu=1, us=1)
    assert totals(copy.copy(agent)) == totals(agent)


@pytest.mark.long
@pytest.mark.parametrize("name", ["dies", "recovers"])
def test_sixteen_agents_that_share_do_nearly_as_well_as_one(name):
    one, alone, shared = (
        Score(
            *np.mean(
                [
                    run(partial(Fleet, size=size, share=share), scenarios.STANDARD[name], 16, seed, 200)
                    for seed in (1, 2, 3)
                ],
                axis=0,
            )
        )
        for size, share in [(1, False), (16, False), (16, True)]
    )
    assert (shared.share > one.share - 0.01, shared.doomed < alone.doomed / 2) == (True, True)
