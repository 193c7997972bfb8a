"""Index functions and rules of one's own in the agent, plain and compiled."""

import contextlib
import copy
import functools
import gc
import json
import os
import pickle
import signal
import threading
import weakref
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
import own_indices
import own_rules
import pytest
import satisfice as sf
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from live import Clock
from satisfice._agent import own
from support import DATA, SEEDS, THREE_ARMS, problems

pytestmark = pytest.mark.filterwarnings("ignore:the field .* seems to have an entry for each arm")

BOTH = pytest.mark.parametrize("made", [lambda policy: policy, sf.compiled], ids=["plain", "compiled"])
MEMORIES = [{}, {"window": 25}, {"half_life": 20.0}, {"noise": "estimate"}, {"level": 0.3}]
POLICIES = [
    own_indices.ucb,
    own_indices.bonus,
    own_indices.phased,
    *own_rules.RULES,
    own_rules.BetaThompson(),
]


def name(policy):
    return getattr(policy, "__name__", type(policy).__name__)


def agent_for(problem, policy, seed=1, horizon=200):
    is_rule = isinstance(getattr(policy, "code", policy), sf.Rule)
    known = {"minimize": problem.minimize, "noise": problem.noise, "horizon": horizon if is_rule else None}
    return sf.Agent(policy, problem.names, problem.level, seed=seed, **known)


def follow(agent, run, steps):
    for step in steps:
        arm = run.problem.names[run.arms[step]]
        assert agent.select() == arm, "the engines part"
        agent.update(arm, run.rewards[step])


def play(agent, steps, available=None):
    """Later letters pay more."""
    arms = []
    for _ in range(steps):
        arms.append(agent.select(available))
        agent.update(arms[-1], (ord(arms[-1]) - 96) / 10 + agent.status().updates % 7 / 20)
    return "".join(arms)


@pytest.mark.parametrize("policy", POLICIES, ids=name)
@settings(max_examples=12)
@given(problems(most_arms=12), SEEDS, st.sampled_from(MEMORIES), st.integers(0, 199))
def test_the_agent_makes_a_traces_choices_across_a_save(
    policy, tmp_path_factory, problem, seed, options, pause
):
    if isinstance(policy, own_rules.BetaThompson):
        problem = sf.Problem.bernoulli([0.3, 0.5, 0.6], 0.55)
    with np.errstate(all="ignore"):
        try:
            run = sf.trace(problem, sf.with_options(policy, **options), horizon=200, seed=seed)
        except (ValueError, ArithmeticError, TypeError):
            reject()
        # The last two are saved as one kind and loaded as the other.
        kinds, path = (policy, sf.compiled(policy)), tmp_path_factory.mktemp("own") / "agent.json"
        for before, after in [(0, 0), (1, 1), (0, 1), (1, 0)]:
            agent = agent_for(problem, sf.with_options(kinds[before], **options), seed)
            follow(agent, run, range(pause))
            agent.save(path)
            follow(sf.Agent.load(path, policy=kinds[after]), run, range(pause, 200))


@pytest.mark.parametrize("policy", [own_indices.ucb, own_rules.Patient(0.5), own_rules.Windowed()], ids=name)
def test_a_compiled_policy_runs_as_machine_code_also_after_loading(policy, tmp_path, monkeypatch):
    monkeypatch.delattr(own, "_PlainRule")
    monkeypatch.delattr(own, "_PlainIndex")
    run, agent = sf.trace(THREE_ARMS, policy, horizon=200, seed=1), agent_for(THREE_ARMS, sf.compiled(policy))
    follow(agent, run, range(100))
    agent.save(tmp_path / "a.json")
    follow(sf.Agent.load(tmp_path / "a.json", policy=sf.compiled(policy)), run, range(100, 200))


@BOTH
@pytest.mark.parametrize("twin", [copy.copy, copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))])
def test_a_copy_goes_on_by_itself(made, twin):
    policy = made(own_rules.Windowed())
    run, agent = sf.trace(THREE_ARMS, policy, horizon=200, seed=1), agent_for(THREE_ARMS, policy)
    follow(agent, run, range(90))
    for each in (twin(agent), agent):
        follow(each, run, range(90, 200))
    assert agent.policy is policy


@dataclass
class Fewest(sf.Rule):
    """Its own count for each arm must stay with that arm, and `turns` must start afresh."""

    turns: int = 0
    chosen: list[int] = sf.per_arm(0)

    def choose(self, stats, rng):
        self.turns += 1
        arm = min(stats.arms, key=lambda a: self.chosen[a])
        arm = rng.pick(stats.arms) if self.turns % 3 == 0 and stats.last_arm != 0 else arm
        self.chosen[arm] += 1
        return arm


@dataclass
class Queueing(sf.Rule):
    """Its list holds arms' numbers, and so must never meet other arms."""

    queue: list[int] = field(default_factory=list)
    level: list[float] = sf.per_arm(0.5)

    def choose(self, stats, rng):
        self.level[stats.last_arm] += (stats.last_reward - self.level[stats.last_arm]) / 4
        if not self.queue:
            self.queue = [rng.argmax(self.level), rng.pick(stats.arms), stats.last_arm]
        return self.queue.pop()


STEPS = st.sampled_from(["select", "update", "fail", "add", "remove", "level", "store"])


@pytest.mark.parametrize("policy", [Fewest(), Queueing(), own_indices.moss], ids=name)
@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(STEPS | st.just("select") | st.just("update"), st.integers(0, 255)),
        min_size=40,
        max_size=150,
    )
)
def test_plain_and_compiled_agree_whatever_happens_to_the_arms(policy, tmp_path_factory, steps):
    path, seen = tmp_path_factory.mktemp("own") / "agent.json", []
    for kind in (policy, sf.compiled(policy)):
        agent, pending = sf.Agent(kind, list("abc"), 0.5, failure_as=-1, noise=1, seed=1), []
        seen.append([play(agent, 6)])
        for number, (step, x) in enumerate(steps):
            if step == "select":
                available = [arm for i, arm in enumerate(agent.arms) if x >> i % 8 & 1] if x % 3 == 0 else []
                pending.append(agent.select(available or None))
                assert pending[-1] in (available or agent.arms)
                seen[-1].append(pending[-1])
            elif step in ("update", "fail") and pending:
                arm = pending.pop(x % len(pending))
                agent.fail(arm) if step == "fail" else agent.update(arm, x / 255)
            elif step == "add":
                agent.add_arm(f"new{number}")
            elif step == "remove" and len(agent.arms) > 1:
                agent.remove_arm(agent.arms[x % len(agent.arms)])
            elif step == "level":
                agent.set_level(x / 255)
            elif step == "store" and kind is policy:
                # Only one of the two is stored, so this also shows that nothing is lost.
                agent.save(path)
                agent = sf.Agent.load(path, policy=sf.compiled(policy) if x % 2 else policy)
    assert seen[0] == seen[1], "the engines part"


def stored_fields(agent, path):
    agent.save(path)
    return json.loads(path.read_text())["own"]["fields"]


@BOTH
def test_a_new_copy_of_a_rule_chooses_among_other_arms_until_all_are_back(made, tmp_path):
    agent, path = sf.Agent(made(Fewest()), list("abc"), 0.5, seed=1), tmp_path / "a.json"
    chosen = Counter(play(agent, 23)[3:])
    assert stored_fields(agent, path) == {"turns": 20, "chosen": [chosen[arm] for arm in "abc"]}
    chosen.update(play(agent, 5, ["a", "c"]))
    assert stored_fields(agent, path) == {"turns": 5, "chosen": [chosen[arm] for arm in "abc"]}
    agent = sf.Agent.load(path, policy=made(Fewest()))
    chosen.update(play(agent, 2))
    assert stored_fields(agent, path) == {"turns": 22, "chosen": [chosen[arm] for arm in "abc"]}
    agent.remove_arm("a")
    agent.add_arm("d")
    chosen.update(play(agent, 8)[1:])
    assert stored_fields(agent, path) == {"turns": 7, "chosen": [chosen[arm] for arm in "bcd"]}


class Twice(sf.Rule):
    opening = 2

    def choose(self, stats, rng):
        return rng.argmax([1 / (n - 1) for n in stats.counts])


@BOTH
def test_a_rule_sees_no_arm_before_the_replies_to_its_opening(made):
    agent = sf.Agent(made(Twice()), list("abc"), 0.5, failure_as=0, deadline=5, clock=Clock(), seed=1)
    play(agent, 3)
    calls = [agent.route() for _ in range(6)]
    assert [call.arm for call in calls[:3]] == list("abc")
    calls[1].done(1)
    assert {agent.select() for _ in range(5)} == {"b"}


@dataclass
class Flaky(sf.Rule):
    calls: int = 0
    seen: list[float] = field(default_factory=list)

    def choose(self, stats, rng):
        self.calls += 1
        self.seen.append(stats.last_reward)
        if rng.uniform() < 0.3 or self.calls == 1:
            raise KeyError("unlucky")
        return len(stats.arms) if self.calls % 7 == 0 else self.calls % 2


@BOTH
def test_an_exception_leaves_the_agent_usable(made):
    agent, outcomes, notes = sf.Agent(made(Flaky()), list("ab"), 0.5, failure_as=0, seed=1), [], set()
    for _ in range(100):
        try:
            with agent.route() as call:
                call.done(0.7)
            outcomes.append(call.arm)
        except (KeyError, ValueError) as error:
            outcomes.append(type(error).__name__)
            notes.add(error.__notes__[0].partition(" at choice ")[0])
    assert notes == {"in the policy 'Flaky',"}
    counts, status = Counter(outcomes), agent.status()
    assert (outcomes[2], counts["ValueError"] > 5, 20 < counts["KeyError"] < 45) == ("KeyError", True, True)
    assert [(arm.count, arm.pending) for arm in status.arms.values()] == [(counts["a"], 0), (counts["b"], 0)]


@BOTH
def test_a_nan_counts_only_for_an_arm_that_may_be_chosen(made):
    def root(means, counts, t, level, noise):
        return np.sqrt(means)

    agent = sf.Agent(made(root), list("ab"), 0.5)
    agent.update(list("ab"), [-1, 1])
    with np.errstate(invalid="ignore"):
        with pytest.raises(ValueError, match="arm 'a' is NaN at choice 1 of the agent"):
            agent.select()
        assert agent.select(["b"]) == "b"


class Stubborn(sf.Rule):
    def choose(self, stats, rng):
        if len(stats.arms) < 2:
            raise KeyError("where is the other one?")
        return 1


@BOTH
def test_an_arm_is_probed_though_the_policy_fails_without_it(made):
    agent, arms = sf.Agent(made(Stubborn()), list("ab"), 0.5, failure_as=0), []
    for step in range(100):
        with contextlib.suppress(KeyError), agent.route() as call:
            call.fail() if step < 40 and call.arm == "b" else call.done(1)
            arms.append(call.arm)
    assert (len(arms) < 100, agent.status().down, arms[-20:]) == (True, (), ["b"] * 20)


class Echo(sf.Rule):
    def choose(self, stats, rng):
        self.seen = stats.last_reward
        return stats.last_arm


@BOTH
def test_the_last_reward_is_that_of_an_arm_that_is_shown(made, tmp_path):
    agent = sf.Agent(made(Echo()), list("abc"), 0.5)
    agent.update(list("bac"), [0.2, 0.1, 0.3])
    agent.save(tmp_path / "a.json")
    for each in (agent, sf.Agent.load(tmp_path / "a.json", policy=made(Echo()))):
        assert (each.select(["a", "b"]), stored_fields(each, tmp_path / "b.json")) == ("a", {"seen": 0.1})
    agent = sf.Agent.from_log(made(Echo()), DATA / "calls.csv", 3, reward="latency_s", minimize=True)
    mean = agent.status().arms[agent.select()].mean
    assert stored_fields(agent, tmp_path / "b.json") == {"seen": -mean}


@BOTH
def test_a_list_by_arm_that_would_not_follow_its_arms_is_refused(made):
    class Cheapest(sf.Rule):
        def __init__(self):
            self.price = [5, 1, 9]

        def choose(self, stats, rng):
            return min(stats.arms, key=lambda arm: self.price[arm])

    with pytest.warns(UserWarning, match="price of 'Cheapest' seems to have an entry for each arm"):
        agent = sf.Agent(made(Cheapest()), list("abc"), 0.5)
    assert play(agent, 5) == "abcbb"
    for work in (lambda: agent.select(["b", "c"]), lambda: agent.remove_arm("a"), lambda: agent.add_arm("d")):
        with pytest.raises(ValueError, match="would not match"):
            work()
    assert (agent.arms, agent.select()) == (tuple("abc"), "b")


class Calling(sf.Rule):
    opening = 0
    work = staticmethod(lambda: None)

    def choose(self, stats, rng):
        Calling.work()
        return max(stats.last_arm, 0)


def test_other_threads_go_on_while_a_policy_chooses(monkeypatch):
    def meanwhile():
        agent.update("b", 1)
        agent.set_prices({"a": 1, "b": 2})
        seen.append(agent.status().updates)

    def work():
        (thread := threading.Thread(target=meanwhile, daemon=True)).start()
        thread.join(60)

    agent, seen = sf.Agent(Calling(), list("ab"), 0.5), []
    monkeypatch.setattr(Calling, "work", work)
    # The second choice shows that the reply which came during the first was not lost.
    assert ([agent.select(), agent.select()], seen) == (["a", "b"], [1, 2])


@pytest.mark.parametrize(
    "work",
    [
        sf.Agent.select,
        lambda agent: agent.set_level(1),
        lambda agent: agent.add_arm("c"),
        lambda agent: agent.remove_arm("b"),
    ],
    ids=["select", "level", "add", "remove"],
)
def test_a_policy_cannot_use_its_own_agent_for_more_than_that(monkeypatch, work):
    agent = sf.Agent(Calling(), list("ab"), 0.5)
    with monkeypatch.context() as patch:
        patch.setattr(Calling, "work", lambda: work(agent))
        with pytest.raises(ValueError, match=r"a policy cannot .* its own agent"):
            agent.select()
    assert (agent.select(), agent.arms) == ("a", ("a", "b"))


def test_a_signals_handler_can_save_during_a_choice(monkeypatch, tmp_path):
    agent = sf.Agent(Calling(), list("ab"), 0.5)
    agent.update("b", 1)
    with monkeypatch.context() as patch:
        patch.setattr(Calling, "work", lambda: agent.save(tmp_path / "a.json"))
        assert agent.select() == "b"
    assert sf.Agent.load(tmp_path / "a.json", policy=Calling).select() == "b"


@BOTH
def test_choices_take_turns_among_threads(made, tmp_path):
    agent = sf.Agent(made(Fewest()), list("abc"), 0.5, max_pending=10**6)
    play(agent, 3)
    threads = [threading.Thread(target=play, args=(agent, 300)) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    fields = stored_fields(agent, tmp_path / "a.json")
    assert (fields["turns"], sum(fields["chosen"]), agent.status().updates) == (1200, 1200, 1203)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_can_choose_though_it_was_forked_during_a_choice(monkeypatch):
    agent, inside, release = sf.Agent(Calling(), list("ab"), 0.5), threading.Event(), threading.Event()
    monkeypatch.setattr(Calling, "work", lambda: (inside.set(), release.wait()))
    (thread := threading.Thread(target=agent.select, daemon=True)).start()
    inside.wait()
    if not (child := os.fork()):
        try:
            signal.alarm(60)
            Calling.work = lambda: None
            agent.update("b", 1)
            os._exit(0 if agent.select() == "b" else 1)
        finally:
            os._exit(2)
    release.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_ctrl_c_ends_an_endless_compiled_choice():
    class Endless(sf.Rule):
        def choose(self, stats, rng):
            while stats.last_reward > 5 and rng.uniform() < 2:
                pass
            return 0

    agent = sf.Agent(sf.compiled(Endless()), ["a"], 0.5)
    agent.update("a", 9)

    def interrupt():
        while not agent._is_choosing():
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        agent.select()
    agent.update("a", 1)
    assert agent.select() == "a"


def test_an_agent_is_freed_though_its_policy_holds_it():
    def make():
        agent = sf.Agent(lambda means, *_: means + agent.level, ["a"], 0.5)
        return weakref.ref(agent)

    reference = make()
    gc.collect()
    assert reference() is None


@BOTH
def test_a_rule_that_reads_the_horizon_needs_one(made):
    agent = sf.Agent(made(own_rules.Eliminate()), list("ab"), 0.5)
    with pytest.raises(AttributeError, match="give the agent a horizon="):
        play(agent, 50)
    with pytest.raises(ValueError, match="only a Rule reads a horizon"):
        sf.Agent(made(own_indices.ucb), list("ab"), 0.5, horizon=10)


@BOTH
def test_an_index_follows_the_level_and_a_change_that_it_cannot_take_is_refused(made):
    def nearest(means, counts, t, level, noise):
        return -abs(means - level) * np.ones(3)

    agent = sf.Agent(made(nearest), list("abc"), 1)
    agent.update(list("abc"), [1, 2, 3])
    agent.set_level(3)
    assert agent.select() == "c"
    agent.remove_arm("a")
    with pytest.raises(ValueError, match="broadcast"):
        agent.select()


class Hoarder(sf.Rule):
    opening = 0

    def __init__(self):
        self.secret, self.helper, self.mood = "hunter2", threading.Barrier, next(iter(own_rules.Mood))
        self.tally, self.lately, self.other = defaultdict(int), deque(maxlen=2), None

    def choose(self, stats, rng):
        self.tally[stats.t, "x"] += 1
        self.lately.append(np.float32(stats.t))
        self.mood = list(own_rules.Mood)[-1]
        self.other = [{1: {2.5, -np.inf}}, (None, "é", 2**70, True), np.eye(2, dtype=np.int8)]
        return 0


def test_a_file_holds_the_fields_that_have_changed_and_no_code(tmp_path):
    agent = sf.Agent(Hoarder(), ["a"], 0.5)
    play(agent, 3)
    agent.save(tmp_path / "a.json")
    text = (tmp_path / "a.json").read_text()
    assert json.loads(text, parse_constant=pytest.fail)["own"]["fields"].keys() == {
        "mood",
        "tally",
        "lately",
        "other",
    }
    assert "hunter2" not in text
    loaded = sf.Agent.load(tmp_path / "a.json", policy=Hoarder)
    assert repr(loaded.__getstate__()["own"]["fields"]) == repr(agent.__getstate__()["own"]["fields"])


def test_a_field_that_a_file_cannot_hold_is_refused_and_the_old_file_stays(tmp_path):
    class Drawing(sf.Rule):
        def __init__(self):
            self.dice = np.random.default_rng(1)

        def choose(self, stats, rng):
            return int(self.dice.integers(len(stats.arms)))

    agent = sf.Agent(Drawing(), list("ab"), 0.5)
    play(agent, 5)
    (tmp_path / "a.json").write_text("old")
    with pytest.raises(ValueError, match=r"field dice, which has changed and holds a Generator.*pickle"):
        agent.save(tmp_path / "a.json")
    assert ((tmp_path / "a.json").read_text(), play(copy.copy(agent), 30)) == ("old", play(agent, 30))


def test_an_index_object_keeps_its_state_in_a_copy_and_in_the_file(tmp_path):
    class Rotating:
        __slots__ = ("calls",)

        def __init__(self):
            self.calls = 0

        def __call__(self, means, counts, t, level, noise):
            self.calls += 1
            return np.roll(np.eye(1, means.shape[1]), self.calls)

    agent = sf.Agent(policy := Rotating(), list("abc"), 0.5)
    assert play(agent, 7) == "abcbcab"
    agent.set_level(0.6)
    agent.save(tmp_path / "a.json")
    assert (play(sf.Agent.load(tmp_path / "a.json", policy=policy), 3), policy.calls) == ("cab", 0)
    agent.remove_arm("c")
    assert (play(agent, 1), stored_fields(agent, tmp_path / "a.json")) == ("b", {"calls": 1})


def counting(means, counts, t, level, noise, state):
    state["calls"] += 1
    return np.roll(np.eye(1, means.shape[1]), state["calls"])


class Sharing(sf.Rule):
    def __init__(self):
        self.table, self.row = np.zeros((5, 1)), None

    def choose(self, stats, rng):
        self.row = self.table[0] if self.row is None else self.row
        self.row += 1
        return int(self.table[0, 0]) % 2


class Growing(sf.Rule):
    def __init__(self):
        self.lately = deque(maxlen=2)

    def choose(self, stats, rng):
        self.lately = deque([*self.lately, stats.t], 5)
        return len(self.lately) % 2


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (functools.partial(counting, state={"calls": 0}), "field of its partial, which has changed"),
        (Sharing(), "fields table and row, which hold one and the same ndarray"),
        (Growing(), "field lately, which has changed and holds a deque"),
    ],
    ids=["partial", "view", "deque"],
)
def test_state_that_a_file_would_change_is_refused(tmp_path, policy, message):
    play(agent := sf.Agent(policy, list("abc"), 0.5), 7)
    with pytest.raises(ValueError, match=message):
        agent.save(tmp_path / "a.json")


@pytest.mark.parametrize(
    "policy",
    [sf.compiled(own_indices.ucb), lambda means, *_: -means, functools.partial(counting, state={"calls": 0})],
)
def test_a_pickle_holds_a_policy_that_no_name_finds(policy):
    play(agent := sf.Agent(policy, list("abc"), 0.5, seed=1), 7)
    assert play(pickle.loads(pickle.dumps(agent)), 20) == play(agent, 20)


def test_a_partial_that_has_not_changed_is_saved(tmp_path):
    play(agent := sf.Agent(functools.partial(own_indices.weighted, weight=0.5), list("abcd"), 0.5), 7)
    assert stored_fields(agent, tmp_path / "a.json") == {}


@pytest.mark.parametrize(
    ("saved", "given", "message"),
    [
        (Fewest(), None, "your own policy 'Fewest', and holds no code; pass that as policy="),
        (Fewest(), Twice(), "saved with the policy 'Fewest', not with 'Twice'"),
        (Fewest(), "ucb1", "saved with the policy 'Fewest', not with 'ucb1'"),
        (Fewest(), sf.with_options(Fewest(), window=9), "no options of its own.*leave out with_options"),
        ("ucb1", Twice(), "saved with the policy 'ucb1', not with 'Twice'"),
    ],
)
def test_load_takes_only_the_policy_that_was_saved(tmp_path, saved, given, message):
    sf.Agent(saved, list("ab"), 0.5).save(tmp_path / "a.json")
    with pytest.raises(ValueError, match=f"a.json.*{message}"):
        sf.Agent.load(tmp_path / "a.json", policy=given)


def test_a_policy_starts_from_a_log():
    agent = sf.Agent.from_log(own_indices.z_score, DATA / "calls.csv", 3, reward="latency_s", minimize=True)
    means = {name: (3 - arm.mean) * arm.count**0.5 for name, arm in agent.status().arms.items()}
    assert agent.select() == max(means, key=means.get)


@BOTH
def test_the_frozen_sample_of_a_rule_goes_on(made):
    agent = sf.Agent.load(DATA / "agent-with-rule.json", policy=made(Fewest()))
    assert play(agent, 5, ["a", "c"]) + play(agent, 12) == "cacacabbbbbbcacab"


@BOTH
@settings(max_examples=150)
@given(st.data())
def test_damaged_fields_are_refused_or_reach_the_rule_as_data(made, tmp_path_factory, data):
    stored, path = (
        json.loads((DATA / "agent-with-rule.json").read_text()),
        tmp_path_factory.mktemp("own") / "a.json",
    )
    values = st.sampled_from(
        [None, -1, 7, 2**70, 0.5, "x", [], [9], [0, 0], [2, 0], [1, 2, 3, 4], {}, {"set": 1}]
    )
    node, key = data.draw(
        st.sampled_from([(node, key) for node in (stored["own"], stored["own"]["fields"]) for key in node])
    )
    node[key] = value = data.draw(values)
    path.write_text(json.dumps(stored))
    try:
        agent = sf.Agent.load(path, policy=made(Fewest()))
    except ValueError as error:
        assert str(error).startswith(f"cannot load {str(path)!r}")  # noqa: PT017
    else:
        assert key not in ("name", "chosen")
        assert key != "turns" or stored_fields(agent, path)["turns"] == value
