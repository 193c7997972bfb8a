"""Targets and outcomes that would make the worst arm look best."""

import json
import pickle
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from live import Clock, keep_busy, router
from support import DATA

LOG = pd.DataFrame({"arm": ["a", "a", "b", "b"], "reward": [1, 0, 2, 2], "error": ["", "503", "", ""]})


@pytest.mark.parametrize("failure_as", [0, 3, 30])
def test_for_a_share_a_failure_is_a_miss_whatever_it_counts_as(failure_as):
    agent, clock = router(failure_as=failure_as, prices=[1, 5])
    sent = keep_busy(agent, clock, "route", 4, 1000, a=(1, 0.3), b=(1, 0))
    assert agent.status().arms["a"].failures < 0.02 * len(sent)
    target = {"within": 3, "minimize": True, "failure_as": failure_as, "failed": "error"}
    problem = sf.Problem.from_log(LOG, 0.95, **target)
    assert (list(problem.means), "each counts as a miss" in problem.read[2]) == ([0.5, 1], True)
    assert sf.Agent.from_log("sat-route", LOG, 0.95, **target).status().arms["a"].mean == 0.5


@pytest.mark.parametrize(("minimize", "failure_as"), [(True, 3), (True, 0), (False, 3), (False, 30)])
@pytest.mark.parametrize(
    "make",
    [
        lambda **target: sf.Agent("sat-route", ["a"], 3, **target),
        lambda **target: sf.Agent.from_log("sat-ucb", LOG[2:], 3, **target),
        lambda **target: sf.advise(LOG[2:], 3, failed="error", horizon=10, **target).agent(),
        lambda **target: sf.advise(LOG, 3, failed="error", **target),
        lambda **target: sf.Problem.from_log(LOG, 3, failed="error", **target),
    ],
)
def test_for_a_mean_a_failure_may_not_meet_the_target(make, minimize, failure_as):
    with pytest.raises(ValueError, match=f"failure_as={failure_as}, a failed call would meet the target"):
        make(minimize=minimize, failure_as=failure_as)


def test_nor_may_a_new_level_let_it():
    agent = sf.Agent("sat-route", ["a"], 3, minimize=True, failure_as=10)
    with pytest.raises(ValueError, match="a failed call would meet"):
        agent.set_level(10)
    assert agent.level == 3


def test_a_stored_agent_loads_though_its_target_would_now_be_refused(tmp_path):
    stored = json.loads((DATA / "agent-v1.json").read_text())
    stored["target"]["failure_as"] = stored["target"]["level"]
    (tmp_path / "a.json").write_text(json.dumps(stored))
    assert sf.Agent.load(tmp_path / "a.json").__getstate__()["target"] == stored["target"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: sf.Agent("sat-route", ["a"], 0.95, within=3),
        lambda: sf.Agent.from_log("sat-route", LOG, 0.95, within=3, failed="error"),
        lambda: sf.Agent.from_log("sat-ucb", LOG[2:].assign(latency=2), 3, reward="latency"),
    ],
)
def test_a_direction_that_is_in_doubt_must_be_stated(make):
    with pytest.raises(ValueError, match=r"no direction was stated.*minimize=True"):
        make()


def test_advice_that_was_stored_with_a_doubt_makes_no_agent():
    """A release gave such advice with a note."""
    undirected, suspect = (
        sf.advise(LOG, 0.95, within=3, minimize=False, failed="error", horizon=10) for _ in "12"
    )
    undirected.notes.append(undirected._target.doubt_of_direction())
    vars(suspect._log.samples["a"])["suspects"] = 1
    for advice in (undirected, suspect):
        with pytest.raises(ValueError, match="could favour the worst arm"):
            pickle.loads(pickle.dumps(advice)).agent()


@pytest.mark.parametrize("options", [{}, {"deadline": 3}, {"failure_as": 1}])
def test_a_high_share_that_is_minimized_is_refused_and_each_way_out_works(options):
    with pytest.raises(ValueError, match="would let most calls miss"):
        sf.Agent("sat-route", ["a"], 0.95, minimize=True, **options)
    for policy, more in [("", {"within": 3}), (":target=mean", {"failure_as": 1}), (":target=share", {})]:
        agent = sf.Agent(f"sat-route{policy}", ["a"], 0.95, minimize=True, **options | more)
        agent.route().done(0.5)
        assert agent.status().satisfied


REPORTS = pytest.mark.parametrize(
    "report",
    [
        lambda agent, flag: agent.route().done(flag),
        lambda agent, flag: agent.route().done(np.bool_(flag)),
        lambda agent, flag: agent.update("a", flag),
        lambda agent, flag: agent.update(["a"], [flag]),
        lambda agent, flag: agent.update(["a"], np.array([flag])),
        lambda agent, flag: agent.update(["a"], pd.Series([flag])),
    ],
)


@REPORTS
@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize(
    ("policy", "level", "target"),
    [
        ("sat-route", 0.95, {"within": 3, "minimize": True}),
        ("sat-route", 0.95, {"within": 0.5, "minimize": True}),
        ("sat-route", 0.95, {"within": 4, "minimize": False}),
        ("sat-route", 0.05, {"minimize": True}),
        ("sat-ucb", 0.95, {"minimize": True, "failure_as": 1}),
        ("sat-route", 95, {"failure_as": 0}),
    ],
)
def test_true_and_false_are_refused_where_true_is_no_success(report, flag, policy, level, target):
    agent = sf.Agent(policy, ["a"], level, **target)
    with pytest.raises(TypeError, match="not True or False"):
        report(agent, flag)
    assert agent.status().updates == 0


@REPORTS
@pytest.mark.parametrize("target", [{}, {"minimize": False}, {"within": 1, "minimize": False}])
def test_and_are_taken_where_it_is(report, target):
    agent = sf.Agent("sat-route", ["a"], 0.95, **target)
    report(agent, True), report(agent, False)
    assert agent.status().arms["a"].mean == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("policy", "level", "options", "message", "mends"),
    [
        ("sat-route", 0.95, {}, "no direction was stated", {"minimize": True, "within": 1}),
        ("sat-ucb", 3, {"failure_as": 0}, "no direction was stated", {"minimize": False}),
        (
            "sat-route",
            0.3,
            {"minimize": True},
            "taken for a share",
            {"level": timedelta(seconds=0.3), "failure_as": 1},
        ),
    ],
)
def test_a_calls_own_time_is_refused_where_the_target_only_guessed(policy, level, options, message, mends):
    def timed(**more):
        agent = sf.Agent(policy, ["a"], clock=(clock := Clock()), **{"level": level} | options | more)
        call, clock.now = agent.route(), 0.25
        return call

    with pytest.raises(ValueError, match=message):
        (call := timed()).done(call.elapsed)
    timed().done(0.25)  # A score that is the same by chance.
    (call := timed(**mends)).done(call.elapsed)


@pytest.mark.parametrize(("level", "failure_as"), [(timedelta(seconds=0.8), 1), (0.002, 0.03), (0.3, 30)])
def test_a_small_mean_is_no_share(level, failure_as):
    (agent := sf.Agent("sat-route", ["a"], level, minimize=True, failure_as=failure_as)).update("a", 5)
    assert agent.status().arms["a"].mean == 5


def test_but_it_stays_one_in_a_file_from_before_there_were_means(tmp_path):
    stored = json.loads((DATA / "agent-v4.json").read_text())
    stored["target"] |= {"within": None, "minimize": False, "failure_as": 0.25}
    (tmp_path / "a.json").write_text(json.dumps(stored))
    sf.Agent.load(tmp_path / "a.json").save(tmp_path / "a.json")
    assert str(sf.Agent.load(tmp_path / "a.json").policy) == "sat-route:target=share"


def test_a_reward_that_is_refused_for_its_size_leaves_the_doubt():
    agent = sf.Agent("sat-route", ["a"], 0.3, minimize=True, clock=(clock := Clock()))
    call, clock.now = agent.route(), 0.25
    with pytest.raises(ValueError, match="needs rewards in"):
        call.done(5)
    with pytest.raises(ValueError, match="taken for a share"):
        call.done(call.elapsed)
