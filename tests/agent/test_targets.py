"""Targets and outcomes that would make the worst arm look best."""

import json

import pandas as pd
import pytest
import satisfice as sf
from live import keep_busy, router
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
