"""Compiled policies wherever policies run, with one compilation for each process."""

import json
import multiprocessing
import pickle
import subprocess
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
import numpy as np
import own_indices
import own_rules
import pytest
import satisfice as sf
from satisfice._compile import linking
from satisfice._engine.plan import make_plan
from satisfice._run import schedule
from support import THREE_ARMS, assert_same_bits, dask_client

OPTIONS = {"horizon": 400, "runs": 40, "seed": 1}
# How many times this process has compiled a policy.
COUNT = (
    "len((x := __import__('satisfice._compile.rule.fitted')._compile).cache.MACHINES)"
    " + sum(map(len, x.rule.fitted.MACHINES.values()))"
)


def in_a_notebook():
    """Classes and functions that no other process can import, and that have no source file."""
    cell = """
@sf.compiled
@dataclass
class Sticky(sf.Rule):
    chance: float = 0.9
    moves: list[int] = sf.per_arm(0)

    def choose(self, stats, rng):
        arm = stats.last_arm if rng.uniform() < self.chance else rng.pick(stats.arms)
        self.moves[arm] += arm != stats.last_arm
        return arm

@sf.compiled
def lenient(means, counts, t, level, noise):
    return means + noise * math.log(t) / counts
"""
    exec(f"import math\n{cell}", space := {"__name__": "__main__", "sf": sf, "dataclass": dataclass})
    return [space["Sticky"](0.8), space["Sticky"](1.0), space["lenient"]]


def test_what_is_passed_stays_plain_and_what_comes_back_still_works():
    fast, reference = (
        make_plan(THREE_ARMS, {}, engine=engine, **OPTIONS) for engine in ("fast", "reference")
    )
    for plain in (own_rules.Patient, own_rules.Patient(2), own_indices.ucb, own_indices.Scaled(2)):
        marked = sf.compiled(plain)
        [(a, first)], [(b, second)] = (sf._policies.label_policies(x).items() for x in (plain, marked))
        assert a == b
        assert (fast.compiles(first), fast.compiles(second)) == (False, True)
        assert fast.compiles(pickle.loads(cloudpickle.dumps(second)))
        assert not reference.compiles(second)


def test_other_values_of_fields_and_other_problems_compile_nothing():
    def play(value, problem):
        policies = [sf.compiled(own_rules.Patient(value)), sf.compiled(own_indices.Scaled(value, value))]
        fast = sf.simulate(problem, policies, horizon=200, runs=2, seed=1)
        assert_same_bits(
            fast, sf.simulate(problem, policies, horizon=200, runs=2, seed=1, engine="reference")
        )
        return eval(COUNT)

    first = play(0.3, THREE_ARMS)
    assert {play(value, sf.paper.setting(1)) for value in (0.5, 1.0, 2.0, 0.8)} == {first}


def test_a_global_that_changes_is_seen():
    exec("class Fixed(sf.Rule):\n def choose(self, stats, rng): return ARM", space := {"sf": sf})
    for space["ARM"] in (1, 2):
        assert sf.trace(THREE_ARMS, sf.compiled(space["Fixed"]), horizon=9).arms[-1] == space["ARM"], (
            "the engines part"
        )


def test_a_global_array_that_changes_is_seen():
    source = "class Fixed(sf.Rule):\n def choose(self, stats, rng): return ARMS[stats.t % 2]"
    exec(source, space := {"sf": sf, "ARMS": np.zeros(2, int)})
    for arm in (1, 2):
        space["ARMS"][:] = arm
        assert sf.trace(THREE_ARMS, sf.compiled(space["Fixed"]), horizon=9).arms[-1] == arm, (
            "the engines part"
        )


def test_a_field_of_another_kind_is_compiled_again():
    class Leaning(sf.Rule):
        def __init__(self, weight):
            self.weight = weight

        def choose(self, stats, rng):
            return 2 if self.weight > 0 else 1

    played = [sf.trace(THREE_ARMS, sf.compiled(Leaning(weight)), horizon=9).arms[-1] for weight in (0, 0.5)]
    assert played == [1, 2], "the engines part"


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("kind", ["processes", "dask"])
def test_a_worker_compiles_each_policy_once_and_gives_the_same_bits(kind):
    if kind == "dask":
        pool = dask_client(workers=1, threads=2)
    else:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    plain = sf.simulate(THREE_ARMS, in_a_notebook(), engine="reference", **OPTIONS)
    with pool as executor:
        assert_same_bits(sf.simulate(THREE_ARMS, in_a_notebook(), executor=executor, **OPTIONS), plain)
        assert executor.submit(eval, COUNT).result() == 2
    assert_same_bits(sf.simulate(THREE_ARMS, in_a_notebook(), threads=3, **OPTIONS), plain)


def test_a_sweep_resumes_and_notices_another_value(tmp_path, monkeypatch):
    played, play = [], schedule.play
    monkeypatch.setattr(schedule, "play", lambda *given: played.append(len(given[2])) or play(*given))

    def sweep(slack):
        played.clear()
        policies = {"rule": sf.compiled(own_rules.Patient(slack)), "index": sf.compiled(own_indices.ucb)}
        return sf.sweep([THREE_ARMS], policies, out=tmp_path, **OPTIONS)[0], sum(played)

    (first, whole), (again, few), (other, more) = sweep(0.5), sweep(0.5), sweep(2)
    assert_same_bits(first, again)
    assert (whole, few < 10, 40 <= more < 50) == (80, True, True)
    assert first["rule"].pulls.tolist() != other["rule"].pulls.tolist()


class Stuck(sf.Rule):
    def choose(self, stats, rng):
        while stats.t > 200 and rng.uniform() < 2:
            pass
        return 0


class Nested(sf.Rule):
    def choose(self, stats, rng):
        wide = np.ones(10**4)
        return int(sum(a * b * c for a in wide for b in wide for c in wide) > 0)


@pytest.mark.parametrize(
    ("policy", "horizon"),
    [(Stuck, 300), (Nested, 300), (own_rules.Patient, 10**11), (own_indices.ucb, 10**11)],
)
def test_ctrl_c_stops_it_and_python_runs_meanwhile(policy, horizon, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        sf.simulate(THREE_ARMS, sf.compiled(policy), horizon=horizon, runs=2, progress=False)
    assert ctrl_c() < 5


def test_numba_is_needed_only_to_compile():
    code = "import sys; sys.modules['numba'] = None; import satisfice as sf; sf.compiled(lambda *given: 0)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("ImportError: sf.compiled needs numba; install")


def test_a_numba_beyond_the_cap_is_refused(monkeypatch):
    import numba

    monkeypatch.setattr(numba, "version_info", numba.version_info._replace(short=(0, 69)))
    with pytest.raises(ImportError, match="has not been tested with numba") as caught:
        linking._generator.__wrapped__()
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    [requirement] = project["project"]["optional-dependencies"]["compiled"]
    assert str(caught.value).endswith(f'pip install "{requirement}"')


FILE = """
from __future__ import annotations
from dataclasses import dataclass
import satisfice as sf
from beside_mine import POWER
print("loading")

def helper(x):
    return x**POWER

@sf.compiled
def bonus(means, counts, t, level, noise):
    return (means - level) * helper(counts)

@dataclass
class Fixed(sf.Rule):
    arm: int = 2

    def choose(self, stats, rng):
        return self.arm if stats.t < 50 else 2 // (self.arm - 1)
"""


@pytest.fixture
def run(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "mine.py").write_text(FILE)
    (tmp_path / "beside_mine.py").write_text("POWER = 0.75")
    common = ["--means", "0.2,0.5,0.9", "--level", 0.8, "--horizon", 100, "--runs", 5, "--seed", 1]
    return lambda *policies: cli("run", *common, "--json", *(f"--policy={text}" for text in policies))


def test_the_command_line_takes_a_file_or_names_in_it(run):
    status, out, err = run("mine.py", "ucb1", "mine.py:Fixed(arm=2)")
    assert (status, err) == (0, "loading\n")
    direct = sf.simulate(THREE_ARMS, own_indices.bonus, horizon=100, runs=5, seed=1)["bonus"].regret.mean[-1]
    assert repr(float(direct)) in out
    assert [
        label for label in ("bonus", "Fixed", "ucb1", "Fixed(arm=2)", "helper") if json.dumps(label) in out
    ] == ["bonus", "Fixed", "ucb1", "Fixed(arm=2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mine.py:Fixed(1)", "at step 50 of run 0 with seed 1; at mine.py, line 20: return self.arm"),
        ("mine.py:bonsu", "bonus"),
        ("mine.py:helper", "helper is not a policy"),
        ("beside_mine.py", "defines no Rule"),
        ("absent.py", "No such file"),
        ("broken.py", "SyntaxError: '(' was never closed; at broken.py, line 2"),
    ],
)
def test_the_command_line_tells_a_mistake_in_one_line(run, tmp_path, text, message):
    (tmp_path / "broken.py").write_text("x = 1\ny = (")
    status, _, err = run(text)
    [line] = err.removeprefix("loading\n").splitlines()
    assert (status, message in line) == (2, True), line


def test_an_experiment_takes_code_only_from_the_command_line(run, cli, tmp_path):
    experiment = (
        "horizon = 40\nruns = 2\npolicies = [{!r}]\n[problem]\nmeans = [0, 1, 2]\n[sweep]\nlevel = [0, 1]"
    )
    (tmp_path / "a.toml").write_text(experiment.format("ucb1"))
    status, out, _ = cli("run", "a.toml", "--policy", "mine.py:Fixed")
    assert (status, out.count("Fixed"), out.count("ucb1")) == (0, 2, 2)
    (tmp_path / "a.toml").write_text(experiment.format("mine.py"))
    status, _, err = cli("run", "a.toml")
    assert (status, "loading" in err) == (2, False)
