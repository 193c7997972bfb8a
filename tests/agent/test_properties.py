import json
import math
import pickle
import tempfile
from pathlib import Path

import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from satisfice import _core
from support import DATA, GRID, SEEDS, cases, cpu_levels

LIVE = _core.live_policies()


@pytest.mark.parametrize("name", LIVE)
def test_the_agent_makes_a_traces_choices(name):
    @settings(max_examples=40)
    @given(cases(name), SEEDS)
    def check(case, seed):
        problem, policy = case
        run = sf.trace(problem, policy, horizon=300, seed=seed)
        for _ in cpu_levels():
            agent = sf.Agent(
                policy,
                problem.names,
                problem.level,
                minimize=problem.minimize,
                noise=problem.noise,
                seed=seed,
            )
            for arm, reward in zip(run.arms, run.rewards, strict=True):
                assert agent.select() == problem.names[arm]
                agent.update(problem.names[arm], reward)

    check()


class Model(RuleBasedStateMachine):
    """The model keeps every reply. A twin that is never saved shows that saving changes no choice."""

    @initialize(
        policy=st.sampled_from(LIVE),
        minimize=st.booleans(),
        half_life=st.sampled_from([None, 20]),
        noise=st.sampled_from([None, 0.5]),
    )
    def start(self, policy, minimize, half_life, noise):
        options = {
            "minimize": minimize,
            "half_life": half_life,
            "noise": noise,
            "failure_as": 1,
            "max_pending": 2,
            "seed": 1,
        }
        self.agent, self.twin = (sf.Agent(policy, ["a", "b"], 0.5, **options) for _ in range(2))
        self.level, self.sign, self.half_life, self.updates = (
            0.5,
            -1 if minimize else 1,
            half_life or math.inf,
            0,
        )
        self.replies, self.pending, self.names = {"a": [], "b": []}, {"a": 0, "b": 0}, 0

    def both(self, method, *arguments):
        result = getattr(self.agent, method)(*arguments)
        assert getattr(self.twin, method)(*arguments) == result
        return result

    def arm(self, data):
        return data.draw(st.sampled_from(list(self.replies)))

    def note(self, arm, reward):
        self.updates += 1
        self.replies[arm].append((self.updates, reward))
        self.pending[arm] = max(self.pending[arm] - 1, 0)

    @rule(data=st.data(), masked=st.booleans())
    def select(self, data, masked):
        available = [self.arm(data), self.arm(data)] if masked else None
        arm = self.both("select", available)
        assert arm in (available or self.replies)
        self.pending[arm] += 1

    @rule(data=st.data(), reward=GRID)
    def update(self, data, reward):
        self.both("update", arm := self.arm(data), reward)
        self.note(arm, reward)

    @rule(data=st.data(), rewards=st.lists(GRID, max_size=4), bad=st.booleans())
    def batch(self, data, rewards, bad):
        arms = [self.arm(data) for _ in rewards]
        if bad:
            with pytest.raises(ValueError, match=f"position {len(arms)}"):
                self.agent.update([*arms, self.arm(data)], [*rewards, math.nan])
            return
        self.both("update", arms, rewards)
        for reply in zip(arms, rewards, strict=True):
            self.note(*reply)

    @rule(data=st.data())
    def fail(self, data):
        self.both("fail", arm := self.arm(data))
        self.note(arm, 1)

    @rule(data=st.data())
    def withdraw(self, data):
        if self.pending[arm := self.arm(data)]:
            self.both("withdraw", arm)
            self.pending[arm] -= 1

    @rule()
    def add(self):
        self.names += 1
        self.both("add_arm", name := str(self.names))
        self.replies[name], self.pending[name] = [], 0

    @precondition(lambda self: len(self.replies) > 1)
    @rule(data=st.data())
    def remove(self, data):
        self.both("remove_arm", arm := self.arm(data))
        del self.replies[arm], self.pending[arm]

    @rule(level=st.sampled_from([0.25, 0.6]))
    def set_level(self, level):
        self.both("set_level", level)
        self.level = level

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.agent.save(Path(folder, "a.json"))
            self.agent = sf.Agent.load(Path(folder, "a.json"))

    @rule()
    def repickle(self):
        self.agent = pickle.loads(pickle.dumps(self.agent))

    @invariant()
    def the_status_is_the_models(self):
        status = self.agent.status()
        assert (status, list(status.arms), status.updates) == (
            self.twin.status(),
            list(self.replies),
            self.updates,
        )
        for name, replies in self.replies.items():
            arm = status.arms[name]
            assert (arm.count, arm.pending) == (len(replies), self.pending[name])
            if replies:
                weights = [2 ** ((time - self.updates) / self.half_life) for time, _ in replies]
                assert arm.mean == pytest.approx(
                    sum(w * x for w, (_, x) in zip(weights, replies, strict=True)) / sum(weights)
                )
                t = self.updates + 1
                assert arm.high - arm.mean == pytest.approx(
                    status.noise * math.sqrt(2 * math.log(1 + t * math.log(t) ** 2) / sum(weights))
                )
                assert (arm.state == "good") == (self.sign * arm.mean >= self.sign * self.level)


TestModel = Model.TestCase
TestModel.settings = settings(max_examples=100, stateful_step_count=40)


def upgraded(stored):
    """With what later versions add."""
    return stored | {
        "version": 3,
        "stream_version": _core.STREAM_VERSION,
        "policy": stored["policy"] | {"half_life": None, "window": None},
        "state": stored["state"] | {"window": None},
    }


def test_the_frozen_sample_opens_and_goes_on():
    agent = sf.Agent.load(DATA / "agent-v1.json")
    stored = json.loads((DATA / "agent-v1.json").read_text())
    stored["state"]["rng"]["tickets"] = None
    assert agent.__getstate__() == upgraded(stored)
    assert (str(agent.policy), agent.arms, agent.level) == ("thompson", ("eu", "us", "=é"), 3)
    assert [arm.count for arm in agent.status().arms.values()] == [12, 13, 6]
    assert [agent.select() for _ in range(8)] == ["=é", "eu", "eu", "eu", "eu", "us", "eu", "eu"]
    assert not any(
        arm.pending
        for arm in sf.Agent.load(DATA / "agent-v1.json", keep_pending=False).status().arms.values()
    )


def test_the_frozen_sample_with_beta_draws_opens_and_goes_on():
    agent = sf.Agent.load(DATA / "agent-v2.json")
    assert agent.__getstate__() == upgraded(json.loads((DATA / "agent-v2.json").read_text()))
    assert [agent.select() for _ in range(8)] == ["us", "eu", "eu", "eu", "us", "us", "us", "us"]


def test_an_agent_from_before_the_beta_draws_changed_goes_on_learning(tmp_path):
    agent = sf.Agent.load(DATA / "agent-v1-beta.json")
    assert [arm.count for arm in agent.status().arms.values()] == [6, 14, 10]
    for _ in range(300):
        agent.update(arm := agent.select(), arm == "=é")
    assert agent.status().arms["=é"].count > 200
    agent.save(tmp_path / "agent.json")
    again = sf.Agent.load(tmp_path / "agent.json")
    assert again.__getstate__() == agent.__getstate__()
