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
from scipy.stats import norm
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
        with LOCK: extra = sum(sqrt(len(WORDS))) + self._bonus + ("x" in {"y", "z"}) + norm.ppf(0.5)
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


FILES = {
    "__init__": "from .tools import bonus",
    "config": "C = 1",
    "late": "L = 1",
    "unused": "",
    "tools": "from . import config\ndef make(c): return lambda *_: c\ndef bonus(): return config.C",
    "policy": "import own_pkg\nD = 1\ndef index(*_):\n from .late import L\n return own_pkg.bonus() + D + L",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    def install(place):
        (folder := tmp_path / place / "own_pkg").mkdir(parents=True)
        for name, source in FILES.items():
            (folder / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(folder.parent)
        importlib.import_module("own_pkg.policy")
        return folder, sys.modules["own_pkg"]

    yield install
    for name in [name for name in sys.modules if name.startswith("own_pkg")]:
        del sys.modules[name]


def test_it_follows_the_users_modules_as_loaded_and_as_saved(package):
    folder, own = package("project")
    seen = [fingerprint(own.policy.index)]
    (folder / "unused.py").write_text("U = 2")
    assert fingerprint(own.policy.index) == seen[0]
    for change in [
        lambda: setattr(own.policy, "D", 2),
        lambda: setattr(own.config, "C", 2),
        *(partial((folder / f"{name}.py").write_text, "X = 2") for name in ("tools", "config", "late")),
        lambda: setattr(sys.modules["own_pkg.late"], "L", [2]),
        lambda: sys.modules["own_pkg.late"].L.append(3),
        lambda: setattr(own.tools.bonus, "__code__", (lambda: 2).__code__),
    ]:
        change()
        seen.append(fingerprint(own.policy.index))
    assert len(set(seen)) == 9


@pytest.mark.parametrize("place", [".local/lib/python3.11/site-packages", "anywhere"])
def test_it_sees_a_librarys_closures_and_does_not_walk_into_the_library(package, place):
    class Trap:
        def __reduce_ex__(self, _):
            pytest.fail("the library was walked")

    tools = package(place)[1].tools
    tools.trap = tools.config.trap = Trap()
    assert fingerprint(lambda *_: tools.trap + tools.config.trap + tools.bonus())
    assert fingerprint(tools.make(1)) == fingerprint(tools.make(1)) != fingerprint(tools.make(2))


def test_a_folder_of_the_users_is_no_library_for_its_name(tmp_path, monkeypatch):
    (folder := tmp_path / "my-packages").mkdir()
    (folder / "bonus_helper.py").write_text("def bonus(x): return x + 1")
    monkeypatch.syspath_prepend(folder)
    helper = importlib.import_module("bonus_helper")

    def index(means, *_):
        return helper.bonus(means)

    before = fingerprint(index)
    (folder / "bonus_helper.py").write_text("def bonus(x): return x + 2")
    assert fingerprint(index) != before
