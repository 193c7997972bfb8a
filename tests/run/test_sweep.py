import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
import satisfice as sf
from satisfice._run import schedule
from satisfice._run.fingerprint import fingerprint
from support import THREE_ARMS, assert_same_bits

LEVELS = {level: THREE_ARMS.with_level(level) for level in (1.2, 0.6, 0.8)}
OPTIONS = {"horizon": 200, "runs": 37, "seed": 1}


@pytest.fixture
def played(monkeypatch):
    """The ranges of runs that were really simulated."""
    calls, play = [], schedule.play
    monkeypatch.setattr(schedule, "play", lambda *arguments: calls.append(arguments[2]) or play(*arguments))
    return calls


def test_a_sweep_is_simulate_for_each_problem():
    sweep = sf.sweep(LEVELS, ["sat-ucb", "ucb1"], over="level", **OPTIONS)
    for level, problem in LEVELS.items():
        assert_same_bits(sweep[level], sf.simulate(problem, ["sat-ucb", "ucb1"], **OPTIONS))
    assert sweep.to_frame()["level"].tolist() == [1.2, 1.2, 0.6, 0.6, 0.8, 0.8]
    x, y = sweep.plot().lines[0].get_data()
    assert x.tolist() == [0.6, 0.8, 1.2]
    assert y == pytest.approx([sweep[level]["sat-ucb"].avoidable_regret.mean[-1] for level in x])


def test_an_option_can_be_swept():
    problems = dict.fromkeys([0.1, 0.5], THREE_ARMS)
    sweep = sf.sweep(problems, "ucb1", varying=lambda e: {"mine": sf.Greedy(epsilon=e)}, **OPTIONS)
    assert [result["mine"].options["epsilon"] for result in sweep.values()] == [0.1, 0.5]
    assert len(sweep.plot("switches").lines) == 2


def test_a_list_and_a_varied_policy_get_true_labels():
    sweep = sf.sweep(
        list(LEVELS.values()), varying=lambda level: sf.SatUCB(level=level + 0.1), over="level", **OPTIONS
    )
    assert {level: list(result) for level, result in sweep.items()} == {
        level: ["sat-ucb (varied)"] for level in LEVELS
    }
    with pytest.raises(ValueError, match="as a mapping"):
        sf.sweep([THREE_ARMS], "ucb1", over="arms", **OPTIONS)


def test_kept_pieces_are_reused_even_with_no_seed_and_damaged_ones_are_remade(tmp_path, played):
    first = sf.sweep(LEVELS, "sat-ucb", horizon=200, runs=37, out=tmp_path)
    next(tmp_path.glob("pieces/*.npz")).write_bytes(b"PK")
    played.clear()
    second = sf.sweep(LEVELS, "sat-ucb", horizon=200, runs=37, out=tmp_path, threads=1)
    assert played == [range(37)]
    for level in LEVELS:
        assert_same_bits(first[level], second[level])


def scaled(factor):
    return lambda means, counts, *_: means + factor / counts


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2}, {"horizon": 201}, {"runs": 38}, {"checkpoints": 7}, {"curves": True}, {"lenience": 0.3},
        {"problems": [THREE_ARMS.with_level(0.7)]}, {"problems": [sf.Problem.gaussian([0.2, 0.5, 0.91], 0.8)]},
        {"policies": {"a": "ucl:a=2", "b": scaled(2)}},
    ],
    ids=lambda change: next(iter(change)),
)  # fmt: skip
def test_a_changed_experiment_meets_no_old_piece(tmp_path, played, change):
    arguments = {"problems": [THREE_ARMS], "policies": {"a": "ucl", "b": scaled(1)}} | OPTIONS
    sf.sweep(**arguments, out=tmp_path)
    sf.sweep(**arguments, out=tmp_path)
    assert len(played) == 2
    assert_same_bits(sf.sweep(**arguments | change, out=tmp_path)[0], sf.sweep(**arguments | change)[0])
    assert len(played) == 6


SOURCE = """
import dataclasses, numpy as np, satisfice as sf
WEIGHTS = np.array([1.0, 2.0])
def helper(x): return x * WEIGHTS[0]
@dataclasses.dataclass
class Mine(sf.Rule):
    size: int = 3
    bonus = 4
    def choose(self, stats, rng): return rng.argmax([helper(m) + self.bonus for m in stats.means])
rule = Mine(size=5)
"""


@pytest.mark.parametrize(
    ("old", "new"), [("1.0", "1.5"), ("x *", "x /"), ("= 4", "= 7"), ("=5", "=6"), ("s.means", "s.sums")]
)
def test_a_fingerprint_sees_code_state_and_what_they_refer_to(old, new):
    def of(source):
        exec(source, scope := {"__name__": "__main__"})
        return fingerprint(scope["rule"])

    assert of(SOURCE) == of("\n\n" + SOURCE) != of(SOURCE.replace(old, new))
    assert fingerprint(partial(scaled, 1)) != fingerprint(partial(scaled, 2))


@pytest.mark.parametrize(
    ("source", "change"),
    [
        ("import own_pkg.config\ndef index(): return own_pkg.config.C", "own_pkg.config.C += 1"),
        (
            "def index():\n from own_pkg.config import C\n return C",
            "import own_pkg.config; own_pkg.config.C += 1",
        ),
        ("def index(): return index.c\nindex.c = 1", "index.c = 2"),
        (
            "class W:\n def __call__(self): pass\nindex = W(); index.__wrapped__ = len; index.c = 1",
            "index.c = 2",
        ),
    ],
)
def test_a_fingerprint_follows_modules_and_attributes(tmp_path, monkeypatch, source, change):
    (tmp_path / "own_pkg").mkdir()
    (tmp_path / "own_pkg/config.py").write_text("C = 1")
    monkeypatch.syspath_prepend(tmp_path)
    exec(source, scope := {"__name__": "__main__"})
    before = fingerprint(scope["index"])
    assert before == fingerprint(scope["index"])
    exec(change, scope)
    assert before != fingerprint(scope["index"])


EXPERIMENT = """
horizon = 2_000_000
runs = 200
policies = ["sat-ucb", "ucb1"]
problem = { means = [0.2, 0.5, 0.9] }
sweep = { level = [0.7, 0.8] }
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_the_same_command_resumes_after_a_kill(cli, tmp_path, played, name):
    (tmp_path / "e.toml").write_text(EXPERIMENT)
    command = ["run", tmp_path / "e.toml", "--out", tmp_path]
    with subprocess.Popen(
        [sys.executable, "-m", "satisfice", *command, "--threads", "1"], stderr=subprocess.PIPE
    ) as child:
        while child.poll() is None and len(list(tmp_path.glob("pieces/*.npz"))) < 2:
            time.sleep(0.01)
        child.send_signal(getattr(signal, name))
        assert (child.wait(), child.stderr.read()) == (-9 if name == "SIGKILL" else 130, b"")
    assert cli(*command)[0] == 0
    assert 0 < sum(map(len, played)) < 800
    resumed = sf.load(tmp_path / "result-0.npz")
    assert_same_bits(
        resumed, sf.simulate(resumed.problem, list(resumed), horizon=2e6, runs=200, seed=resumed.seed)
    )


def test_named_values_are_plotted_as_text():
    sweep = sf.sweep({"$x^$": THREE_ARMS, ("a", np.int64(1)): THREE_ARMS}, "ucb1", **OPTIONS)
    sweep.plot().figure.canvas.draw()
    assert "$x^$" in str(sweep)
