"""Agents that are forked, stored, and given or relieved of arms."""

import json
import multiprocessing
import os
import threading

import pytest
import satisfice as sf
from live import one_at_a_time, router, send
from satisfice._agent import agent as module
from satisfice._base import limits
from support import DATA

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORKS = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(work()))
    child.start()
    try:
        assert ours.poll(30), "the child hangs"
        return ours.recv()
    finally:
        child.kill(), child.join()


def choices(agent):
    return "".join(one_at_a_time(agent, "route", 64, a=1, b=1))


@FORKS
@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize(("seed", "different"), [(None, 3), (1, 1)])
def test_forks_move_in_step_only_under_a_seed(seed, different, is_loaded, tmp_path):
    (agent := router("uniform", seed=seed)[0]).save(tmp_path / "a.json")
    agent = sf.Agent.load(tmp_path / "a.json") if is_loaded else agent
    assert (
        len({in_a_fork(lambda: choices(agent)), in_a_fork(lambda: choices(agent)), choices(agent)})
        == different
    )


def test_workers_that_load_one_file_can_each_have_a_seed(tmp_path):
    router("uniform", seed=None)[0].save(tmp_path / "a.json")
    made = [choices(sf.Agent.load(tmp_path / "a.json", seed=seed)) for seed in (None, None, 1, 1, 2)]
    assert made[0] == made[1] != made[2] == made[3] != made[4]


@FORKS
def test_a_fork_while_another_thread_saves(tmp_path, monkeypatch):
    agent, clock = router()
    inside, forked, fsync = threading.Event(), threading.Event(), os.fsync
    monkeypatch.setattr("os.fsync", lambda _: (inside.set(), forked.wait()))
    (saver := threading.Thread(target=agent.save, args=[tmp_path / "parent.json"])).start()
    inside.wait()
    agent.route()

    def work():
        os.fsync, clock.now = fsync, 9
        agent.add_arm("c"), agent.save(tmp_path / "child.json")
        return [(arm.failures, arm.pending) for arm in agent.status().arms.values()]

    try:
        assert in_a_fork(work) == [(0, 0)] * 3
    finally:
        forked.set(), saver.join()
    assert [len(sf.Agent.load(tmp_path / name).arms) for name in ("parent.json", "child.json")] == [2, 3]


def test_replies_in_flight_are_ignored_after_their_arm_is_removed(tmp_path):
    agent, clock = router(arms="abc")
    routed, kept = [agent.route(["a"]) for _ in range(3)], agent.route(["c"])
    for _ in range(4):
        agent.select(["a"])
    agent.remove_arm("a")
    routed[0].done(1), routed[1].fail(), kept.done(1)
    clock.now = 9
    agent.save(tmp_path / "a.json")
    agent = sf.Agent.load(tmp_path / "a.json")
    agent.update("a", 1), agent.fail("a"), agent.withdraw("a"), agent.update(["a", "b"], [1, 1])
    assert [(arm.count, arm.failures) for arm in agent.status().arms.values()] == [(1, 0), (1, 0)]
    with pytest.raises(ValueError, match="unknown arm"):
        agent.update("a", 1)


def test_an_arm_that_is_added_again_does_not_inherit_a_routed_call():
    agent, _ = router()
    _, answer = send(agent, "route", ["a"])
    agent.remove_arm("a"), agent.add_arm("a"), answer(None)
    assert agent.status().updates == 0


def test_save_refuses_what_load_would_and_the_old_file_stays(tmp_path):
    router()[0].save(tmp_path / "a.json")
    agent, _ = router(arms=[f"{i:01000}" for i in range(limits.ARMS)])
    with pytest.raises(ValueError, match=r"cannot save.*load would refuse"):
        agent.save(tmp_path / "a.json")
    assert sf.Agent.load(tmp_path / "a.json").arms == ("a", "b")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(stream_version=99), "upgrade"),
        (lambda stored: stored.update(stream_version=0), "stream_version"),
        (lambda stored: stored["policy"].update(level=3), "needs a share"),
        (lambda stored: stored["state"]["prices"].pop(), "damaged"),
        (lambda stored: stored["state"]["health"].pop(), "damaged"),
        (lambda stored: stored["state"]["settings"].update(deadline=-1), "damaged"),
    ],
)
def test_a_file_gets_the_checks_of_a_new_agent(change, message, tmp_path):
    change(stored := json.loads((DATA / "agent-v4.json").read_text()))
    (tmp_path / "a.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=f"cannot load.*{message}"):
        sf.Agent.load(tmp_path / "a.json")


@pytest.mark.parametrize("key", ["sum", "mean"])
def test_a_tally_that_parts_from_its_window_by_more_than_rounding_is_refused(key, tmp_path):
    agent, path = sf.Agent("ucb1", ["a", "b"], 0.8, noise=1, window=20), tmp_path / "a.json"
    for step in range(50):
        agent.update("ab"[step % 2], step / 7)
    agent.save(path)
    assert sf.Agent.load(path).arms == ("a", "b")
    stored = json.loads(path.read_text())
    stored["state"]["arms"][0][key] *= 1 + 1e-13
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=r"cannot load.*damaged"):
        sf.Agent.load(path)


@pytest.mark.parametrize(
    ("policy", "level"),
    [
        ("sat-imed:model=bernoulli", 3),
        ("epsilon-ts", 0),
        ("sat-route:target=share", 2),
        ("ucl:prior_mean=0,prior_sd=1e-20", 1),
    ],
)
def test_a_policy_that_simulate_refuses_is_refused_alike(policy, level):
    with pytest.raises(ValueError, match=policy[:3]) as refusal:
        sf.simulate(sf.Problem.bernoulli([0.5], level), policy, horizon=1)
    with pytest.raises(ValueError, match=policy[:3]) as ours:
        sf.Agent(policy, ["a"], level, noise=0.5)
    assert str(ours.value) == str(refusal.value)


def test_a_prior_is_not_judged_by_a_noise_that_is_still_to_be_estimated():
    agent = sf.Agent("ucl:prior_mean=0,prior_sd=1e-20", ["a"], 0)
    agent.update(["a", "a"], [1e-20, 3e-20])
    assert (agent.select(), agent.status().noise < 1e-19) == ("a", True)


def test_adding_an_arm_does_not_go_through_the_others(monkeypatch):
    (agent, _), checked = router(), []
    monkeypatch.setattr(module, "arm_name", lambda name: checked.append(name) or name)
    monkeypatch.setattr(sf.Agent, "_names", None)
    for i in range(limits.ARMS - 2):
        agent.add_arm(str(i))
    assert len(checked) == limits.ARMS - 2
    with pytest.raises(ValueError, match="at most 100,000 arms"):
        agent.add_arm("one more")
