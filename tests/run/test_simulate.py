import io
import math
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given
from satisfice._display.progress import Progress
from satisfice._policies import POLICIES
from support import SEEDS, THREE_ARMS, problems


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_regret_comes_from_the_true_means(engine):
    problem = sf.Problem.gaussian([0.2, 0.5, 0.8], level=0.6)
    runs = sf.simulate(problem, "sat-ucb", horizon=3, runs=5, seed=1, engine=engine)["sat-ucb"]
    assert runs.regret.final == pytest.approx([0.9] * 5)
    assert runs.satisficing_regret.final == pytest.approx([0.5] * 5)


@pytest.mark.parametrize("level", [0.3, 0.9])
@pytest.mark.parametrize("name", [name for name in POLICIES if name != "conservative-ucb"])
def test_no_arm_gains_by_its_place(name, level):
    pulls = sf.simulate(sf.Problem.bernoulli([0.5] * 4, level), name, horizon=1000, runs=2000, seed=1)[
        name
    ].pulls
    # A round that the horizon cuts short may owe the later arms one pull.
    allowed = 4 * pulls.std(axis=0) / math.sqrt(2000) + 1
    assert (abs(pulls.mean(axis=0) - 250) < allowed).all()


@given(problems(most_arms=20), SEEDS)
def test_every_measure_follows_from_the_trace(problem, seed):
    result = sf.simulate(problem, "sat-ucb", horizon=150, runs=3, seed=seed, checkpoints=7, curves=True)
    runs, one = result["sat-ucb"], sf.trace(problem, "sat-ucb", horizon=150, seed=seed, run=2)
    sign = -1 if problem.minimize else 1
    means, level = sign * problem.means, sign * problem.level
    played, rounding = means[one.arms], 1e-12 * max(abs(means).max(), abs(level))
    bars = {"regret": means.max(), "satisficing_regret": level, "avoidable_regret": min(level, means.max()),
            "lenient_regret": means.max() - problem.noise / 10}  # fmt: skip
    for name, bar in bars.items():
        measure = getattr(runs, name)
        expected = np.maximum(bar - played, 0).cumsum()[result.steps - 1]
        assert measure.curves[2] == pytest.approx(expected, rel=1e-12, abs=rounding)
        assert np.array_equal(measure.final, measure.curves[:, -1])
    misses = problem._shortfalls[one.arms] > 0
    assert runs.pulls[2].tolist() == np.bincount(one.arms, minlength=len(means)).tolist()
    assert runs.satisficing_share.curves[2].tolist() == (~misses[result.steps - 1]).tolist()
    assert np.array_equal(runs.satisficing_share.final, runs.satisficing_share.curves[:, -1])
    assert runs.last_miss[2] == max(np.flatnonzero(misses) + 1, default=0)
    assert runs.switches[2] == np.count_nonzero(np.diff(one.arms))
    assert runs.mean_reward[2] == pytest.approx(one.rewards.mean(), abs=1e-12 * abs(one.rewards).max())


def test_means_errors_and_quantiles_are_those_of_the_curves():
    regret = sf.simulate(THREE_ARMS, "ucb1", horizon=500, runs=333, seed=1, curves=True)["ucb1"].regret
    assert regret.mean == pytest.approx(regret.curves.mean(axis=0))
    assert regret.se == pytest.approx(regret.curves.std(axis=0, ddof=1) / math.sqrt(333))
    assert regret.quantile(0.5) == np.median(regret.final) == regret.quantile(0.5, curves=True)[-1]


@pytest.mark.parametrize(
    "policy", ["simple-sat", "pot-sat", "sat-ucb", "sat-ucb-plus", "ucb1", "ucb-alpha", "sat-ucl"]
)
def test_units_change_no_decision(policy):
    def arms(unit):
        problem = sf.Problem.gaussian(np.array([0.2, 0.5, 0.7]) * unit, 0.75 * unit, sd=unit)
        return sf.trace(problem, policy, horizon=3000, seed=1).arms.tolist()

    assert arms(1) == arms(2.0**200) == arms(2.0**-200)


def test_minimize_seeks_low_values_and_reports_them_as_given():
    problem = sf.Problem({"slow": sf.Gaussian(5, 0.5), "quick": sf.Uniform(1, 3)}, level=3, minimize=True)
    runs = sf.simulate(problem, "sat-ucb", horizon=1000, runs=50, seed=1)["sat-ucb"]
    assert runs.mean_reward.mean() == pytest.approx(2, abs=0.02)
    assert runs.satisficing_regret.final.tolist() == (2 * runs.pulls[:, 0]).tolist()


def test_a_policys_own_level_does_not_move_the_measure():
    problem = sf.Problem.gaussian([0.2, 0.5], level=0.9, sd=0)
    result = sf.simulate(problem, "sat-ucb:level=0.4", horizon=10, runs=1, seed=1)
    assert result["sat-ucb:level=0.4"].satisficing_regret.final == pytest.approx([0.7 + 9 * 0.4])


@pytest.mark.parametrize(
    ("checkpoints", "horizon", "steps"),
    [
        (4, 10, [2, 5, 7, 10]),
        (100, 3, [1, 2, 3]),
        ([7, 2, 2], 10, [2, 7, 10]),
        ("log", 12, [1, 2, 3, 4, 5, 6, 8, 10, 12]),
    ],
)
def test_checkpoints(checkpoints, horizon, steps):
    assert (
        sf.simulate(THREE_ARMS, "ucb1", horizon=horizon, runs=1, checkpoints=checkpoints).steps.tolist()
        == steps
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "runs must be between 1 and"),
        ({"runs": 2.5}, "runs must be a whole number"),
        ({"horizon": 0}, "horizon must be between"),
        ({"horizon": 10**13}, "horizon must be between"),
        ({"horizon": 10**12, "runs": 10**8}, "runs × horizon"),
        ({"runs": 10**8, "curves": True, "checkpoints": 10**5}, "GB of memory"),
        ({"threads": 0}, "threads must be between"),
        ({"seed": -1}, "seed must be 0 or more"),
        ({"seed": "1"}, "seed must be an int"),
        ({"engine": "fats"}, "did you mean 'fast'"),
        ({"checkpoints": [0]}, "a checkpoint must be between"),
        ({"checkpoints": range(1, 10**9)}, "at most 100,000 checkpoints"),
        ({"checkpoints": "ln"}, "unknown checkpoints"),
        ({"lenience": -1}, "lenience must be at least 0"),
        ({"policies": []}, "at least one policy"),
        ({"policies": ["ucb1", "UCB1"]}, "two policies are both 'ucb1'"),
        ({"policies": ["ucb1", "nope"]}, "unknown policy 'nope'"),
        ({"policies": ["ucb1", sf.PotSat(psi=abs)]}, 'needs engine="reference"'),
        ({"policies": ["ucb1", "kl-ucb"]}, r"rewards in \[0, 1\].*use ucb1"),
        ({"policies": "thompson:model=bernoulli"}, "use thompson:model=gaussian"),
        ({"policies": "epsilon-ts", "problem": sf.Problem.bernoulli([0.5], 1.1)}, r"a level in \(0, 1\]"),
        ({"executor": 4}, "executor must be"),
        ({"problem": [0.1, 0.2]}, "must be a Problem"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message):
    # The horizon is such that any work at all would not end.
    with pytest.raises((ValueError, TypeError), match=message):
        sf.simulate(**{"problem": THREE_ARMS, "policies": "ucb1", "horizon": 10**11} | options)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("engine", "arms"), [("fast", 3), ("fast", 100_000), ("reference", 3)])
def test_ctrl_c_stops_endless_work(engine, arms):
    code = f"""
import functools, resource, time
import satisfice as sf
from satisfice._display.progress import Progress
@functools.cache
def under_way():
    # Work that ignores the signal is killed. Unlike a timeout, this does not count the wait for a core.
    resource.setrlimit(resource.RLIMIT_CPU, [int(time.process_time()) + 30] * 2)
    print(flush=True)
Progress.watch = lambda *_: under_way()
problem = sf.Problem.gaussian([0] * {arms}, 9)
sf.simulate(problem, "pot-sat", horizon=10**11, runs=4, engine={engine!r})
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate()[1].strip().endswith(b"KeyboardInterrupt")
        finally:
            child.kill()


def test_other_python_threads_run_meanwhile(monkeypatch):
    polls, turns, over = [], [], threading.Event()

    def take_turns():
        while not over.wait(0.001):
            turns.append(len(polls))

    def watch(*_):
        polls.append(sum(map(bool, turns)))
        if polls[-1] > 20 or len(polls) > 300:
            raise InterruptedError

    monkeypatch.setattr(Progress, "watch", watch)
    other, usual = threading.Thread(target=take_turns), sys.getswitchinterval()
    # The GIL now changes hands only where it is let go, and not whenever the core calls `watch`.
    sys.setswitchinterval(1000)
    try:
        other.start()
        with pytest.raises(InterruptedError):
            sf.simulate(THREE_ARMS, "ucb1", horizon=10**11, runs=100)
    finally:
        sys.setswitchinterval(usual)
        over.set()
        other.join()
    assert polls[-1] > 20


@pytest.mark.parametrize(
    ("terminal", "progress", "shown"), [(True, None, True), (False, None, False), (True, False, False)]
)
def test_the_bar_shows_in_a_terminal(monkeypatch, terminal, progress, shown):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr("satisfice._display.progress._PATIENCE", 0)
    sf.simulate(THREE_ARMS, {"[red]x": "ucb1"}, horizon=10, runs=1, progress=progress)
    assert ("[red]x" in screen.getvalue()) == shown


def test_the_bar_shows_in_a_notebook_without_widgets(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    monkeypatch.setattr("satisfice._display.progress._PATIENCE", 0)
    sf.simulate(THREE_ARMS, "ucb1", horizon=10, runs=1)
    assert capsys.readouterr().err.startswith(f"\rucb1 {'█' * 30} 100% ")


def test_importing_loads_only_numpy():
    code = "import sys, satisfice; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"scipy", "matplotlib", "rich", "typer", "pandas", "polars", "dask"} & set(loaded)


def test_a_trace_shows_a_bar_only_if_it_is_wanted(monkeypatch):
    asked = []
    monkeypatch.setattr(
        "satisfice._run.trace.Progress", lambda *given: asked.append(given) or Progress(*given)
    )
    sf.trace(sf.paper.setting(1), "ucb1", horizon=30, progress=False)
    assert asked == [(30, False)]
