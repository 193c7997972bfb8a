import json

import pytest
import satisfice as sf
from hypothesis import given, settings
from live import LIVE
from support import DATA, SEEDS, agent_for, cases, cpu_levels


@pytest.mark.parametrize("name", LIVE)
def test_the_agent_makes_a_traces_choices(name):
    @settings(max_examples=40)
    @given(cases(name), SEEDS)
    def check(case, seed):
        problem, policy = case
        run = sf.trace(problem, policy, horizon=300, seed=seed)
        for _ in cpu_levels():
            agent = agent_for(problem, policy, seed)
            for arm, reward in zip(run.arms, run.rewards, strict=True):
                assert agent.select() == problem.names[arm], "the engines part"
                agent.update(problem.names[arm], reward)

    check()


def is_within(old, new):
    """Whether all that a file holds is still there, whatever later versions have added."""
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items() if not key.endswith("version"))
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("name", ["v1", "v1-beta", "v2", "v3", "v4", "v5", "v6", "v7"])
def test_a_frozen_sample_loads_whole(name):
    path = DATA / f"agent-{name}.json"
    assert is_within(json.loads(path.read_text()), sf.Agent.load(path).__getstate__())


def test_the_frozen_sample_of_a_router_goes_on():
    agent = sf.Agent.load(DATA / "agent-v4.json", clock=lambda: 0)
    status = agent.status()
    assert (agent.prices, agent.route().deadline) == ({"eu": 2, "us": 10, "=é": 1}, 3)
    assert (status.down, status.probes, status.achieved) == (("eu",), 3, 0.915)
    agent.update("gone", 1)
    assert [agent.select() for _ in range(6)] == ["us", "us", "us", "us", "us", "us"]


def test_the_frozen_sample_for_a_mean_goes_on():
    agent = sf.Agent.load(DATA / "agent-v5.json", clock=iter(range(99)).__next__)
    assert [(arm.limit, arm.down) for arm in agent.status().arms.values()] == [
        (8, True),
        (8, False),
        (1, False),
    ]
    assert [agent.select() for _ in range(6)] == ["us"] * 6
    with pytest.raises(ValueError, match="level=2000 seems to be in another unit"):
        agent.route().done(1)


def test_an_arm_of_an_old_file_goes_down_by_the_past_that_it_had(tmp_path):
    stored = json.loads((DATA / "agent-v1-beta.json").read_text())
    stored["state"]["arms"][0].update(n=1e6, sum=1e6, mean=1, squares=0, replies=10**6)
    (tmp_path / "a.json").write_text(json.dumps(stored))
    agent = sf.Agent.load(tmp_path / "a.json", keep_pending=False)
    for _ in range(5):
        agent.update(agent.select(agent.arms[:1]), 0)
    assert (agent.status().down, agent.status().arms[agent.arms[0]].mean) == (agent.arms[:1], 1)


def test_the_frozen_sample_opens_and_goes_on():
    agent = sf.Agent.load(DATA / "agent-v1.json")
    assert (str(agent.policy), agent.arms, agent.level) == ("thompson", ("eu", "us", "=é"), 3)
    assert [arm.count for arm in agent.status().arms.values()] == [12, 13, 6]
    assert [agent.select() for _ in range(8)] == ["=é", "eu", "eu", "eu", "eu", "us", "eu", "eu"]
    assert not any(
        arm.pending
        for arm in sf.Agent.load(DATA / "agent-v1.json", keep_pending=False).status().arms.values()
    )


def test_the_frozen_sample_with_beta_draws_opens_and_goes_on():
    agent = sf.Agent.load(DATA / "agent-v2.json")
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
