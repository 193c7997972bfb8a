"""`Agent.record`, and reading what it wrote."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
import satisfice as sf
from live import one_at_a_time, router

SAMPLE = Path(__file__).parent.parent / "data/service/log-v1.jsonl"


def lines(path, *keys):
    return [tuple(map(json.loads(line).get, keys)) for line in path.read_text().splitlines()]


def counts(advice):
    return {row["arm"]: (row["count"], row["failures"], row["price"]) for row in advice.to_dict()["arms"]}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "calls.jsonl"


def test_each_call_and_each_outage_has_its_line(log):
    agent, clock = router(prices=[1, 2.5])
    start = datetime.now(UTC)
    agent.record(log)
    calls = [agent.route(["a"]) for _ in range(6)]
    clock.now = 2
    calls[0].done(1.5), calls[1].done(3.5), calls[2].fail(), calls[3].withdraw()
    calls[4].__exit__(KeyboardInterrupt, KeyboardInterrupt(), None)
    clock.now = 4
    calls[5].done(1)
    agent.update(["a", "b"], [1, 1])  # This is history.
    agent.set_prices({"a": 1, "b": 7})
    for _ in range(5):
        agent.fail(agent.select(["b"]))
    agent.update(agent.select(["b"]), 1)
    assert lines(log, "arm", "outcome", "reward", "elapsed", "price") == [
        ("a", "price", None, None, 1),
        ("b", "price", None, None, 2.5),
        ("a", "hit", 1.5, 2, 1),
        ("a", "miss", 3.5, 2, 1),
        ("a", "failure", None, 2, 1),
        ("a", "withdrawn", None, 2, None),
        ("a", "cancelled", None, 2, 1),
        ("a", "timeout", None, 4, 1),
        ("a", "price", None, None, 1),
        ("b", "price", None, None, 7),
        *[("b", "failure", None, None, 7)] * 5,
        ("b", "down", None, None, None),
        ("b", "hit", 1, None, 7),
        ("b", "up", None, None, None),
    ]
    assert all(start <= datetime.fromisoformat(time) <= datetime.now(UTC) for (time,) in lines(log, "time"))
    status = agent.status()
    assert (status.calls, status.hits, status.spend, status.recording) == (11, 2, 47, True)
    agent.close()
    agent.route().done(1)
    assert (len(lines(log)), agent.status().recording) == (18, None)


def test_the_frozen_sample_gives_advice_with_no_options(cli):
    advice = sf.advise(SAMPLE, horizon=100, seed=1)
    assert counts(advice) == {"eu": (25, 1, 2), "=é": (6, 5, 1)}
    assert advice.read[-1] == "Target: 95% of outcomes at most 3, lower is better."
    assert {"1 cancelled call left out", "1 withdrawn call left out"} <= set(advice.notes)
    assert advice.agent().status().arms["eu"].count == 25
    assert "95% of outcomes at most 3" in cli("advise", SAMPLE, "--horizon", "100")[1]


@pytest.mark.parametrize("form", ["csv", "german", "xlsx", "parquet", "frame"])
def test_a_log_that_was_saved_in_another_form_reads_the_same(tmp_path, form):
    frame, path = pd.DataFrame(map(json.loads, SAMPLE.read_text().splitlines())), tmp_path / f"log.{form}"
    save = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
    save |= {
        "german": lambda path: frame.rename(columns=str.upper).to_csv(path, sep=";", decimal=","),
        "frame": str,
    }
    frame["arm"] = frame["arm"].str.lstrip("=")  # pandas would write a formula.
    save[form](path)
    found, expected = (sf.advise(x, horizon=10, seed=1) for x in (frame if form == "frame" else path, SAMPLE))
    assert [row[1:] for row in found.arms.rows] == [row[1:] for row in expected.arms.rows]
    assert found.read[-1] == expected.read[-1]


@pytest.mark.parametrize(
    ("target", "rewards", "mean"),
    [
        ({"level": 0.5}, [True, True, False], 0.5),
        ({"level": 0.5, "minimize": True}, [0, 0, 0], 0.25),
        ({"level": 2, "minimize": True, "failure_as": 30}, [0, -1, 9999], 2507),
    ],
)
def test_the_log_has_the_agents_target_and_raises_no_doubts(log, target, rewards, mean):
    names = ["Total", "a", "a, b", "a:80 : b:80"]
    (agent := sf.Agent("sat-route", names, **target)).record(log)
    for name in names:
        [agent.update(agent.select([name]), reward) for reward in rewards]
        agent.fail(agent.select([name]))
    problem = sf.Problem.from_log(log, target["level"], minimize=target.get("minimize"))
    assert (problem.names, list(problem.means), problem.prices) == (tuple(names), [mean] * 4, None)
    assert [row["mean"] for row in sf.advise(log, horizon=10).to_dict()["arms"]] == [mean] * 4


def test_advice_goes_by_the_latest_prices_in_whatever_order_the_files_come(tmp_path):
    agent = router(prices=[1, 2])[0]
    for name, calls in [("old", 300), ("new", 3)]:
        agent.record(tmp_path / name)
        for arm in "ab" * calls:
            agent.route([arm]).done(1)
        agent.set_prices({"a": 10, "b": 2})
    advice = sf.advise([tmp_path / "new", tmp_path / "old"], horizon=10)
    assert (advice.prices, advice.fixed_arm) == ({"a": 10, "b": 2}, "b")
    assert sf.advise(tmp_path / "old", prices={"a": 3, "b": 4}, horizon=10).prices == {"a": 3, "b": 4}


@pytest.mark.parametrize("restarts", [False, True])
def test_advice_knows_the_price_of_an_arm_that_has_had_no_call_since_it_changed(log, restarts):
    agent = router(prices=[1, 2])[0]
    agent.record(log)
    for arm in "ab" * 200:
        agent.route([arm]).done(1)
    if restarts:
        (agent := router(prices=[100, 2])[0]).record(log)
    else:
        agent.set_prices({"a": 100, "b": 2})
    advice = sf.advise(log, horizon=10)
    assert (advice.fixed_arm, counts(advice)) == ("b", {"a": (200, 0, 100), "b": (200, 0, 2)})
    agent.set_prices(None)
    assert sf.advise(log, horizon=10).prices == {}


def test_a_target_of_ones_own_and_one_that_changed(log, write):
    (agent := router()[0]).record(log)
    one_at_a_time(agent, "route", 20, a=1, b=2)
    assert sf.advise(log, within=1.5, horizon=10).read[-1].startswith("Target: 95% of outcomes at most 1.5")
    assert sf.advise(log, 2, minimize=True, horizon=10).read[-1].startswith("Target: a mean of at most 2")
    with pytest.raises(ValueError, match=r"no direction was stated.*if you give no level"):
        sf.advise(log, 0.95)
    agent.set_level(0.9)
    one_at_a_time(agent, "route", 10, a=1, b=2)
    with pytest.raises(ValueError, match=r"differ in the agent's level.*where=\{'level': '0.95'\}"):
        sf.advise(log)
    assert sf.advise(log, where={"level": "0.95"}, horizon=10).read[0].startswith("Read 20 rows")
    for source, options in [(write("arm,reward\na,1\n"), {}), (log, {"reward": "elapsed"})]:
        with pytest.raises(ValueError, match="give the level"):
            sf.advise(source, **options)
    with pytest.raises(ValueError, match="some of the files are an agent's logs"):
        sf.advise([log, write("arm,reward\na,1\n")], 1)
    with pytest.raises(ValueError, match="upgrade satisfice"):
        sf.advise(write(log.read_text().replace('log": 1', 'log": 2')))


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_several_processes_write_whole_lines_to_one_file(log):
    (agent := router(arms=["a" * 5000])[0]).record(log)
    serve = {"target": one_at_a_time, "args": [agent, "route", 500], "kwargs": {"a" * 5000: 1}}
    children = [multiprocessing.get_context("fork").Process(**serve) for _ in range(4)]
    for step in ("start", "join"):
        [getattr(child, step)() for child in children]
    assert sorted(worker.partition("-")[0] for (worker,) in lines(log, "worker")) == sorted(
        [str(x.pid) for x in children] * 500
    )


def test_a_log_that_is_rotated_or_whose_folder_goes_is_taken_up_again(tmp_path, caplog):
    (folder := tmp_path / "logs").mkdir()
    (agent := router()[0]).record(log := folder / "calls.jsonl")
    agent.route().done(1)
    folder.rename(tmp_path / "old")
    one_at_a_time(agent, "route", 3, a=1, b=1)
    status = agent.status()
    assert (status.recording, status.lost_lines, status.calls, len(caplog.records)) == (False, 3, 4, 1)
    assert "is not being written: No such file or directory." in str(status)
    folder.mkdir()
    agent.route().done(1)
    assert (agent.status().recording, agent.status().troubles, len(lines(log))) == (True, (), 1)


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="it needs a limit on a file's size")
def test_a_disk_that_fills_in_the_middle_of_a_line_fails_no_call_and_spoils_no_line(log):
    code = """
import resource, sys, satisfice as sf
(agent := sf.Agent("sat-route", ["a"], 0.9)).record(sys.argv[1])
for size in (1000, resource.RLIM_INFINITY):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    for _ in range(20):
        agent.route().done(1)
print(agent.status().lost_lines)"""
    lost = int(subprocess.run([sys.executable, "-Bc", code, log], capture_output=True, check=True).stdout)
    assert (14 < lost < 20, len(lines(log))) == (True, 40 - lost)
    assert sf.Problem.from_log(log, 0.9).read[0].startswith(f"Read {40 - lost} rows")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a named pipe")
def test_a_pipe_that_nobody_empties_holds_no_call_up(log):
    os.mkfifo(log)
    with open(os.open(log, os.O_RDONLY | os.O_NONBLOCK), "rb"):
        (agent := router()[0]).record(log)
        one_at_a_time(agent, "route", 10_000, a=1, b=1)
    assert agent.status().lost_lines > 0


def test_a_bad_path_or_another_file_is_refused_at_once(tmp_path, write):
    agent = router()[0]
    for path, error in [
        (tmp_path / "no/log", FileNotFoundError),
        (tmp_path, OSError),
        (write("arm,reward\n"), ValueError),
    ]:
        with pytest.raises(error):
            agent.record(path)
    assert agent.status().recording is None


def test_an_interrupt_while_a_line_is_written_leaves_ones_own_policy_usable(log, monkeypatch):
    agent, clock = router(lambda means, counts, t, level, noise: means)
    one_at_a_time(agent, "route", 4, a=1, b=1)
    agent.record(log)
    agent.route()
    clock.now = 4
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda *_: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            agent.route()
    assert agent.route().arm in "ab"
