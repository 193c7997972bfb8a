"""The digest of an own policy follows its code, and nothing that differs between two starts."""

import importlib
import os
import subprocess
import sys
from functools import partial

import pytest
from satisfice._policies.own.fingerprint import fingerprint

SOURCE = """
import dataclasses, enum, functools, threading, types, numpy as np, satisfice as sf
from numpy import sqrt, sum
WEIGHTS, WORDS, LOCK = np.array([1.0, 2.0]), {"a", "b", "c", "d"}, threading.Lock()
def width(): return 11
@functools.cache
def cached(): return 12
@np.vectorize
def wrapped(x): return 13
class Mode(enum.Enum): FAST = 14
cfg = types.SimpleNamespace(width=width, made=functools.partial(max, 15))
def helper(x): return x * WEIGHTS[0] + cfg.width() + cached() + wrapped(x) + Mode.FAST.value + helper.c
helper.c = 16
@dataclasses.dataclass
class Mine(sf.Rule):
    size: int = 3
    seen: list = dataclasses.field(default_factory=list)
    _bonus = 4
    @functools.cached_property
    def lazy(self): return 17
    def __post_init__(self): super().__init__()
    def choose(self, stats, rng):
        with LOCK: extra = sum(sqrt(len(WORDS))) + self._bonus + ("x" in {"y", "z"})
        return rng.argmax([helper(m) + extra for m in stats.means])
rule = Mine(size=5)
"""
EDITS = [("1.0", "1.5"), ("x *", "x /"), ("= 4", "= 7"), ("=5", "=6"), ("s.means", "s.sums"), ('"d"', '"e"')]


@pytest.mark.parametrize(("old", "new"), [*EDITS, *((str(number), "99") for number in range(11, 18))])
def test_it_sees_code_state_and_what_they_refer_to(old, new):
    def of(source, file="cell 1"):
        exec(compile(source, file, "exec"), scope := {"__name__": "__main__"})
        return fingerprint(scope["rule"])

    assert of(SOURCE) == of(f"\n\n{SOURCE}\nunrelated = 1", "cell 2") != of(SOURCE.replace(old, new))


@pytest.mark.parametrize("start", ["from own import rule", SOURCE], ids=["module", "script"])
def test_it_is_the_same_in_every_process(tmp_path, start):
    def of(hash_seed):
        code = (
            f"{start}\nfrom satisfice._policies.own.fingerprint import fingerprint\nprint(fingerprint(rule))"
        )
        environment = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)

    (tmp_path / "own.py").write_text(SOURCE)
    assert of("1") == of("2") == of("3")


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A user's package, or a library that was installed where no list of folders would find it."""
    (tmp_path / "own_pkg").mkdir()
    for name, source in {
        "__init__": "",
        "config": "C = 1",
        "tools": "from . import config\ndef make(c): return lambda *_: c\ndef bonus(): return 1",
        "policy": "from .tools import bonus\nD = 1\ndef index(*_):\n from . import config\n return bonus() + D",
    }.items():
        (tmp_path / f"own_pkg/{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    yield (
        tmp_path / "own_pkg",
        importlib.import_module("own_pkg.policy"),
        importlib.import_module("own_pkg.tools"),
    )
    for name in [name for name in sys.modules if name.startswith("own_pkg")]:
        del sys.modules[name]


def test_it_follows_a_policys_own_module_as_loaded_and_others_by_their_source(package):
    folder, policy, tools = package
    seen = [fingerprint(policy.index)]
    assert fingerprint(policy.index) == seen[0]
    policy.D = 2
    seen.append(fingerprint(policy.index))
    (folder / "tools.py").write_text("def bonus(): return 2")
    seen += [
        fingerprint(policy.index),
        *(fingerprint(make(c)) for c in (1, 2) for make in (tools.make, partial(partial, max))),
    ]
    assert len(set(seen)) == 7


def test_it_does_not_walk_into_a_library(package):
    class Trap:
        def __reduce_ex__(self, _):
            pytest.fail("the library was walked")

    tools = package[2]
    tools.trap = tools.config.trap = Trap()
    assert fingerprint(lambda *_: tools.trap + tools.config.trap + tools.bonus())
