"""The agent against a model that keeps every call, under any order of operations and a virtual clock."""

import asyncio
import math
import pickle
import tempfile
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import pytest
import satisfice as sf
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from live import LIVE, Clock
from support import GRID

DEADLINE = 3


@dataclass(eq=False)
class Arm:
    price: float
    count: int = 0
    failures: int = 0
    selected: int = 0
    down: bool = False
    # The record, as pairs of a weight and a reward, and a copy from its latest reward that cannot be taken out.
    record: list = field(default_factory=list)
    kept: list = field(default_factory=list)
    # Since it last went down or came back, in the order of sending.
    calls: list = field(default_factory=list)

    def longest_run(self):
        """Of failures, after the latest hit."""
        ends = [call.end for call in self.calls if call.end != "withdrawn"]
        ends = ends[max((i for i, end in enumerate(ends) if end == "hit"), default=-1) + 1 :]
        return max((len(list(run)) for end, run in groupby(ends) if end == "failure"), default=0)


@dataclass(eq=False)
class Sent:
    arm: Arm
    started: float = 0
    handles: tuple = ()
    end: str | None = None


class Model(RuleBasedStateMachine):
    """A twin that is never saved shows that saving changes no choice.

    Whether a run of 3 to 19 failures is too unlikely is left to the agent. The model checks all that follows from it.
    """

    @initialize(
        policy=st.sampled_from([*LIVE, "sat-route:target=share"]),
        minimize=st.booleans(),
        half_life=st.sampled_from([1e100, 20]),
        noise=st.sampled_from([None, 0.5]),
        past=st.sampled_from([1, 300]),
    )
    def start(self, policy, minimize, half_life, noise, past):
        self.clock, self.level, self.sign, self.half_life = Clock(), 0.5, -1 if minimize else 1, half_life
        self.failure = 0.5 - 0.375 * self.sign
        options = {
            "minimize": minimize,
            "half_life": half_life,
            "noise": noise,
            "failure_as": self.failure,
            "seed": 1,
        }
        options |= {"max_pending": 2, "deadline": DEADLINE, "clock": self.clock, "prices": [1, 2]}
        self.agent, self.twin = (sf.Agent(policy, ["a", "b"], 0.5, **options) for _ in range(2))
        self.arms, self.names, self.open = {"a": Arm(1), "b": Arm(2)}, 0, []
        self.updates, self.recent = 0, []
        # With a reward that is neither 0 nor 1, only failures count against an arm.
        self.feed(["a"] * (past + 1), [0.7] * (past + 1))

    def both(self, method, *arguments):
        result = getattr(self.agent, method)(*arguments)
        assert getattr(self.twin, method)(*arguments) == result
        return result

    def name(self, data):
        return data.draw(st.sampled_from(list(self.arms)))

    def learn(self, arm, reward):
        for other in (other for other in self.arms.values() if not other.down):
            other.record = [(weight * 2 ** (-1 / self.half_life), x) for weight, x in other.record]
        arm.record = [*arm.record, (1, reward)]

    def hear(self, sent, reward):
        """None is a failure. The agent has just heard it."""
        arm, sent.end = sent.arm, "failure" if reward is None else "hit"
        [name] = [name for name in self.arms if self.arms[name] is arm]
        self.updates, arm.count, arm.failures = (
            self.updates + 1,
            arm.count + 1,
            arm.failures + (reward is None),
        )
        self.recent.append((self.failure if reward is None else reward, arm.price))
        is_down = name in self.twin.status().down
        if sent not in arm.calls or (arm.down and reward is None):
            assert is_down == arm.down
        elif arm.down and is_down:
            assert not sent.handles, "only a reply to a selection can be taken for an old one"
        elif is_down:
            assert reward is None
            assert arm.longest_run() >= 3
            arm.down, arm.record, arm.calls = True, arm.kept, []
        else:
            arm.calls, arm.down = [] if arm.down else arm.calls, False
            self.learn(arm, self.recent[-1][0])
            arm.kept = arm.kept if reward is None else arm.record
            assert not sent.handles or reward is not None or arm.longest_run() < 20

    def hear_selection(self, name, reward):
        arm = self.arms[name]
        arm.selected = max(arm.selected - 1, 0)
        arm.calls.append(sent := Sent(arm))
        self.hear(sent, reward)

    def feed(self, names, rewards):
        self.both("update", names, rewards)
        for arm, reward in zip(map(self.arms.get, names), rewards, strict=True):
            self.learn(arm, reward)
            self.updates, arm.count, arm.kept = self.updates + 1, arm.count + 1, arm.record

    def in_flight(self):
        return [sent for sent in self.open if sent.end is None]

    def choose(self, data, masked, send):
        available = [self.name(data), self.name(data)] if masked else list(self.arms)
        before, name = self.twin.status(), send(available if masked else None)
        assert name in available
        if self.arms[name].down and not all(self.arms[other].down for other in available):
            # It is a probe, unless it takes what an arm that is up has no room for.
            up = [other for other in available if not self.arms[other].down]
            may_overflow = any(self.is_full(other, before.arms[other].limit) for other in up)
            assert self.twin.status().probes - before.probes in ((0, 1) if may_overflow else (1,))
        return self.arms[name]

    def is_full(self, name, limit):
        arm = self.arms[name]
        return limit is not None and arm.selected + sum(sent.arm is arm for sent in self.open) >= limit

    @rule(data=st.data(), masked=st.booleans())
    def select(self, data, masked):
        self.choose(data, masked, lambda available: self.both("select", available)).selected += 1

    @rule(data=st.data(), masked=st.booleans(), count=st.sampled_from([1, 1, 5, 22]))
    def route(self, data, masked, count):
        def send(available):
            handles[:] = self.agent.route(available), self.twin.route(available)
            assert handles[0].arm == handles[1].arm
            return handles[0].arm

        for _ in range(count):
            # No two deadlines fall together, so that the model can ask the agent after each.
            self.wait(2**-10)
            handles = []
            arm = self.choose(data, masked, send)
            arm.calls.append(sent := Sent(arm, self.clock.now, tuple(handles)))
            self.open.append(sent)

    @precondition(lambda self: self.open)
    @rule(
        data=st.data(),
        count=st.sampled_from([1, 1, 4]),
        how=GRID | st.sampled_from(["fail", "raise", "cancel", "withdraw"]),
    )
    def end(self, data, count, how):
        for _ in range(min(count, len(self.open))):
            self.open.remove(sent := data.draw(st.sampled_from(self.open)))
            for call in sent.handles:
                if how in ("raise", "cancel"):
                    assert not call.__exit__(
                        None, OSError() if how == "raise" else asyncio.CancelledError(), None
                    )
                else:
                    getattr(call, how)() if isinstance(how, str) else call.done(how)
            is_void = how == "withdraw" or (
                how == "cancel" and self.clock.now - sent.started < 0.9 * DEADLINE
            )
            if sent.end is None and is_void:
                sent.end = "withdrawn"
                self.recent += [(self.failure, sent.arm.price)] * (how == "cancel")
            elif sent.end is None:
                self.hear(sent, None if isinstance(how, str) else how)

    @rule(seconds=st.sampled_from([0.5, 1, 2.75, 3, 4]))
    def wait(self, seconds):
        until = self.clock.now + seconds
        for sent in (sent for sent in self.in_flight() if until - sent.started > DEADLINE):
            self.clock.now = sent.started + DEADLINE + 2**-12
            self.hear(sent, None)
        self.clock.now = until
        # An agent fails overdue calls when it next reads its clock, which `update` does not.
        self.agent.status()

    @rule(data=st.data(), reward=GRID | st.none())
    def reply(self, data, reward):
        name = self.name(data)
        self.both("fail", name) if reward is None else self.both("update", name, reward)
        self.hear_selection(name, reward)

    @rule(data=st.data(), rewards=st.lists(GRID, min_size=2, max_size=4), bad=st.booleans())
    def batch(self, data, rewards, bad):
        names = [self.name(data) for _ in rewards]
        if bad:
            with pytest.raises(ValueError, match=f"position {len(names)}"):
                self.agent.update([*names, self.name(data)], [*rewards, math.nan])
        elif not any(self.arms[name].selected for name in names):
            self.feed(names, rewards)
        elif all(self.arms[name].selected >= names.count(name) for name in names):
            self.agent.update(names, rewards)
            for name, reward in zip(names, rewards, strict=True):
                self.twin.update(name, reward)
                self.hear_selection(name, reward)

    @rule(data=st.data())
    def withdraw(self, data):
        if self.arms[name := self.name(data)].selected:
            self.both("withdraw", name)
            self.arms[name].selected -= 1

    @rule(price=GRID)
    def add(self, price):
        self.names += 1
        self.both("add_arm", str(self.names), price)
        self.arms[str(self.names)] = Arm(price)

    @precondition(lambda self: len(self.arms) > 1)
    @rule(data=st.data())
    def remove(self, data):
        self.both("remove_arm", name := self.name(data))
        arm = self.arms.pop(name)
        for sent in (sent for sent in self.in_flight() if sent.arm is arm):
            sent.end = "withdrawn"
        if arm.selected:
            self.both("fail", name)

    @rule(data=st.data(), level=st.sampled_from([0.25, 0.6]), price=GRID)
    def set_level_and_a_price(self, data, level, price):
        self.level, self.arms[self.name(data)].price = level, price
        self.both("set_level", level)
        self.both("set_prices", {name: arm.price for name, arm in self.arms.items()})

    @rule(as_file=st.booleans())
    def store(self, as_file):
        """To the stored agent, as to a forked one, the calls in flight were never sent."""
        with tempfile.TemporaryDirectory() as folder:
            self.agent.save(Path(folder, "a.json"))
            loaded = sf.Agent.load(Path(folder, "a.json"), clock=self.clock)
        self.agent = loaded if as_file else pickle.loads(pickle.dumps(self.agent))
        self.agent._clock = self.clock
        self.agent.__setstate__(self.agent.__getstate__())
        self.twin._part_from_parent(0)
        for sent in self.open:
            sent.end = sent.end or "withdrawn"
        self.open = []

    @invariant()
    def the_status_is_the_models(self):
        status = self.agent.status()
        assert (status, list(status.arms), status.updates) == (
            self.twin.status(),
            list(self.arms),
            self.updates,
        )
        assert not status.satisfied or any(
            seen.state == "good" and not seen.down for seen in status.arms.values()
        )
        if recent := self.recent[-200:]:
            means = [sum(column) / len(recent) for column in zip(*recent, strict=True)]
            assert [status.achieved, status.mean_price] == pytest.approx(means)
        for arm, seen in zip(self.arms.values(), status.arms.values(), strict=True):
            pending = arm.selected + sum(sent.arm is arm for sent in self.in_flight())
            assert (seen.count, seen.failures, seen.pending, seen.down) == (
                arm.count,
                arm.failures,
                pending,
                arm.down,
            )
            if not arm.record:
                assert seen.mean is None
                continue
            n, t = sum(weight for weight, _ in arm.record), self.updates + 1
            assert seen.mean == pytest.approx(sum(weight * x for weight, x in arm.record) / n)
            high = seen.mean + status.noise * math.sqrt(2 * math.log(1 + t * math.log(t) ** 2) / n)
            assert seen.high == pytest.approx(
                min(high, 1) if self.agent.policy._settled(lambda: False)._instead() else high
            )
            assert (seen.state == "good") == (
                self.sign * seen.mean >= self.sign * self.level and not arm.down
            )


TestModel = Model.TestCase
TestModel.settings = settings(max_examples=100, stateful_step_count=40)
