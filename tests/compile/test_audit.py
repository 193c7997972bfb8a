"""The twin finds machine code that strays from it, wherever that happens. Here the compiler takes `math.fabs` for a zero."""

import math

import numpy as np
import pytest
import satisfice as sf
from satisfice._compile.rule import library, listing  # noqa: F401
from satisfice._compile.rule.writer import constant
from support import THREE_ARMS


@pytest.fixture(autouse=True)
def _faulty_compiler(monkeypatch):
    [form] = listing.FORMS[math.fabs]
    monkeypatch.setitem(
        listing.FORMS, math.fabs, [form._replace(code=lambda w, _: constant(0.0), writes=True)]
    )


def rule(body):
    lines = "".join(f"  {line}\n" for line in body.split("; "))
    head = "class Stray(sf.Rule):\n kept = 0\n def choose(self, stats, rng):\n"
    exec(f"{head}{lines}  return stats.t // 50 % len(stats.arms)", space := {"sf": sf, "math": math})
    return sf.compiled(space["Stray"])


WORLDS = pytest.mark.parametrize("world", [{}, {"delay": 3}, {"threads": 1}], ids=str)


@WORLDS
@pytest.mark.parametrize(("horizon", "runs", "step"), [(2000, 20, 1777), (10**6, 1, 876_543)])
def test_a_branch_that_is_taken_once_is_checked_each_time_that_it_is_asked_for(horizon, runs, step, world):
    stray = rule(f"if stats.t == {step}: return int(math.fabs(2))")
    where = f"at step {step + world.get('delay', 0)} of run \\d+, plain Python plays arm 2 but the machine code plays arm 0"
    for _ in range(2):
        with pytest.raises(TypeError, match=where):
            sf.simulate(THREE_ARMS, stray, horizon=horizon, runs=runs, seed=1, **world)


@WORLDS
def test_a_branch_that_few_runs_take_is_checked(world):
    with pytest.raises(
        TypeError, match=r"of run [1-9]\d*, plain Python sets self.kept to 1.0 but the machine code to 0.0"
    ):
        sf.simulate(
            THREE_ARMS,
            rule("if rng.uniform() < 5e-6: self.kept = math.fabs(1)"),
            horizon=1000,
            runs=3000,
            seed=1,
            **world,
        )


def test_a_search_is_checked():
    stray = rule("if len(stats.arms) == 2 and stats.t % 97 == 0: rng.normals(int(math.fabs(1)))")
    with pytest.raises(TypeError, match="plain Python makes other random draws than the machine code"):
        sf.identify(THREE_ARMS, stray, goal="all", runs=20, seed=1)


@WORLDS
@pytest.mark.parametrize(
    "when",
    [
        "stats.t > 9000",
        "(stats.t > 200) & (stats.t < 800)",
        "(stats.means[0] > 0.215) & (stats.counts[0] > 2000)",
    ],
)
def test_steps_without_a_branch_are_checked_over_the_horizon_and_the_runs(when, world):
    with pytest.raises(TypeError, match=r"plain Python sets self\.kept"):
        sf.simulate(
            THREE_ARMS, rule(f"self.kept = math.fabs({when})"), horizon=10_000, runs=100, seed=1, **world
        )


def test_the_agent_checks_new_machine_code():
    with pytest.raises(TypeError, match="plain Python sets"):
        sf.Agent(rule("self.kept = math.fabs(stats.t)"), ["a", "b"], 0.5)


def test_what_is_checked_is_printed_once(capsys):
    sf.simulate(
        THREE_ARMS,
        rule("if stats.t % 100 == 0: print(f'step {stats.t:.1f}', stats.counts[:1])"),
        horizon=200,
        runs=1,
    )
    assert capsys.readouterr().out == "step 100.0 [47]\nstep 200.0 [97]\n"


@pytest.mark.parametrize("world", [{}, {"delay": 3}], ids=str)
@pytest.mark.parametrize("when", ["t == 7654", "t > 9000"])
def test_an_index_function_is_checked(when, world, monkeypatch):
    from satisfice._compile.index.lanes import Lanes

    intrinsic = Lanes.intrinsic
    monkeypatch.setattr(
        Lanes, "intrinsic", lambda self, name, x: intrinsic(self, name.replace("trunc", "ceil"), x)
    )
    index = eval(
        f"lambda means, counts, t, *_: means + np.trunc(1 / counts) * 0.731 if {when} else means / counts",
        {"np": np},
    )
    with pytest.raises(TypeError, match=r"plain Python gives arm \d the score"):
        sf.simulate(THREE_ARMS, sf.compiled(index), horizon=10_000, runs=10, seed=1, **world)
