"""An index function cannot tell a tracer from the real value: it plays as plain Python does, or is refused."""

import collections
import dataclasses
import enum
import functools
import math
import operator
import re
import sys
import types

import numpy as np
import pytest
import satisfice as sf
from satisfice._compile.cache import MACHINES
from satisfice._compile.index.kernels import build, first_steps
from satisfice._compile.index.tracing import find_formula
from scipy import interpolate, special
from support import THREE_ARMS

HEAD = """
import contextlib, copy, decimal, fractions, scipy.stats

class Mode(enum.Enum):
    BOLD = 1

class Tools:
    @staticmethod
    def width(counts, t):
        return np.where(counts > 2, np.sqrt(np.log(t) / counts), 9)

    @staticmethod
    def is_whole(x):
        return type(x) is int

@dataclasses.dataclass(frozen=True)
class Pair:
    low: object
    high: object

Ends = collections.namedtuple("Ends", "low high")
SETTINGS = types.SimpleNamespace(mode=Mode.BOLD, flag=True, kind=type, widths=[0.5, 1, 2.0])
QUEUE = collections.deque([lambda x: hasattr(x, "bit_length")])
CURVE = interpolate.interp1d([0, 1000], [0, 1])

def policy(means, counts, t, level, noise):
    if t < 200:
        return -counts
"""
MODULES = (collections, dataclasses, enum, functools, math, operator, types)
NAMES = {module.__name__: module for module in MODULES} | {
    "np": np,
    "special": special,
    "interpolate": interpolate,
}


def define(tmp_path, body):
    """The body comes into play only after the steps that are rehearsed. A bare x chooses between two sets of scores."""
    body += "" if "return" in body else "|return means if x else -means"
    source = HEAD + "".join(f"    {line}\n" for line in body.split("|"))
    (path := tmp_path / "mine.py").write_text(source)
    exec(compile(source, str(path), "exec"), space := dict(NAMES, __name__="mine"))
    return space["policy"], source


def arms(policy):
    with np.errstate(all="ignore"):
        return sf.trace(THREE_ARMS, policy, horizon=700, seed=1).arms.tolist()


@pytest.mark.parametrize(
    "body",
    [
        "return np.nan_to_num(np.sqrt(means - 0.4), -1.0) + 0.1 * np.nan_to_num(np.log(means - 2), True, counts % 3)",
        "return np.copysign(means, (counts.astype(int) // 2 ** -(t // 200) * 0 * -1)) + 2 ** -(t // 200)",
        "x = np.isscalar(t) and not np.isscalar(means) and isinstance(t > 5, int) and np.ndim(t) == 0",
        "s = means.copy()|view = np.broadcast_to(s, s.shape)|s *= -1|return view",
        "return np.copysign(means, (counts < 0) * -1)",
        "return np.clip(-counts.astype(int), -150.9, -1) + (counts > 150.5) * 0.95",
        "return ((means > 0) + (counts > 1)) - counts / t * (means > 0.4)",
        "s = -means|s[means > level] = means[means > level] + 100|return s",
        "match t:|    case int():|        x = True|    case _:|        x = False",
        "import math|from numpy import isscalar|x = isscalar(t) and math.sin(t) > 0",
        "x = t % 7 in (1, 2) or t in range(300, 310)",
        "x = t is not None and SETTINGS.mode is Mode.BOLD and SETTINGS.flag is True and type(noise) is float",
        "try:|    c = {}['c']|except KeyError:|    c = hasattr(SETTINGS, 'mode')|x = c and str(noise) and t % 2",
        "return means + SETTINGS.widths[t % 3] * Tools.width(counts, t) * scipy.stats.norm.ppf(0.9)",
        "ends = Ends(means, counts)|pair = Pair(*ends)|return pair.low + 9 / ends.high",
    ],
)
def test_it_plays_as_plain_python_does(tmp_path, body):
    policy, _ = define(tmp_path, body)
    assert arms(sf.compiled(policy)) == arms(policy), "the engines part"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("x = type(t) is int  # here", "type is not among"),
        ("x = SETTINGS.kind(t) is int  # here", "type is not among"),
        ("x = all(map(callable, (s for s in [t])))  # here", "callable is not among"),
        ("x = hasattr(t, '__len__')  # here", "hasattr is not among"),
        ("x = getattr(t, 'real', None)  # here", "getattr is not among"),
        ("x = operator.is_(t > 5, True)  # here", "is_ is not among"),
        ("import sys|x = sys.getsizeof(t) < 40  # here", "getsizeof is not among"),
        ("x = np.iterable(t)  # here", "iterable needs the value of t"),
        ("x = max([t], key=np.iterable)  # here", "iterable needs the value of t"),
        ("x = CURVE(t) > 0.5  # here", "needs the value of t"),
        ("x = fractions.Fraction(1, 3) * t > 100  # here", "needs the value of t"),
        ("x = np.result_type(t) == int  # here", "result_type is not among"),
        ("x = str(t).endswith('0')  # here", "makes text"),
        ("x = f'{t:d}' < '3'  # here", "makes text"),
        ("x = t in {300, 400}  # here", "needs the value of t"),
        ("x = {300: 1}.get(t)  # here", "needs the value of t"),
        ("x = (t > 5) is True  # here", "`is`"),
        ("x = np.asarray(means) is means  # here", "`is`"),
        ("x = means.dtype.type is np.float64  # here", "`is`"),
        ("match t > 5:|    case True:  # here|        x = 1|    case _:|        x = 0", "case True"),
        ("try:|    x = 1 / (t - 300)  # here|except ZeroDivisionError:|    x = 0", "inside `try`"),
        (
            "try:|    with np.errstate():|        x = math.log(t - 300)  # here|except:|    x = 0",
            "inside `try`",
        ),
        ("try:|    x = hash(t)  # here|except BaseException:|    x = 0", "hash is not among"),
        ("try:|    x = decimal.Decimal(t)  # here|except TypeError:|    x = 0", "goes on after a TypeError"),
        ("x = 0|with contextlib.suppress(Exception):|    x = t.shape  # here", "goes on after an exception"),
        ("with np.errstate(divide='raise'):|    return means / (counts - 99)  # here", "NumPy raise"),
        ("with special.errstate(all='raise'):|    return special.ndtri(1 / counts)  # here", "SciPy raise"),
        ("Tools.calls = getattr(Tools, 'calls', 0) + 1|x = Tools.calls > 99", "keeps state"),
        ("QUEUE.append(0)|x = len(QUEUE) > 99", "keeps state"),
        ("x = Tools.is_whole(t)  # here", "has type in reach"),
        ("x = QUEUE[0](t)  # here", "has hasattr in reach"),
        ("x = eval('t > 300')  # here", "eval reaches"),
        ("return means * (-1) ** means.shape[0]", "size of a batch"),
        ("return means * np.ma.array([2.0])  # here", "MaskedArray cannot be part"),
        ("return means * (np.full(3, 0.1, np.float32) < 30 / t)  # here", "float32"),
        ("return counts ** np.array([0.3, 0.6, 0.7])[::-1]  # here", "reversed view"),
        ("return np.add(means, 1, casting='unsafe')  # here", "add with `casting`"),
        ("return np.zeros_like(means, order='F')  # here", "zeros_like with `order`"),
        ("return special.eval_legendre(3, means)  # here", "give it floats"),
        ("return special.erf(means, where=counts > 1, out=means * 0)  # here", "use np.where"),
        ("s = -means|s[means > 0.5] = means[means > 0.6]  # here|return s", "one arm to another"),
    ],
)
def test_it_is_refused_with_its_line(tmp_path, body, reason):
    policy, source = define(tmp_path, body)
    with pytest.raises(TypeError, match=f"^'policy' cannot be compiled: .*{re.escape(reason)}") as caught:
        arms(sf.compiled(policy))
    line = source[: source.index("# here" if "# here" in body else "def policy")].count("\n") + 1
    assert f"mine.py, line {line}:" in str(caught.value)


def test_text_may_go_into_an_exception(tmp_path):
    policy, _ = define(tmp_path, "assert t < 300, f'late: {t}'|return means")
    with pytest.raises(AssertionError, match="late: 300"):
        arms(sf.compiled(policy))


def test_a_library_may_decorate_the_function():
    @np.errstate(divide="ignore")
    def policy(means, counts, t, level, noise):
        return means + np.log(t) / (counts - 1)

    assert arms(sf.compiled(policy)) == arms(policy), "the engines part"


def test_a_module_of_ones_own_may_be_imported_in_the_function(tmp_path, monkeypatch):
    helper = (
        "import math\nW = [1, 0.5]\ndef width(t): return W[t % 2] * math.log(t)\ndef kind(t): return type(t)"
    )
    (tmp_path / "beside_policy.py").write_text(helper)
    monkeypatch.syspath_prepend(tmp_path)
    policy, _ = define(tmp_path, "import beside_policy|return means + beside_policy.width(t) / counts")
    assert arms(sf.compiled(policy)) == arms(policy), "the engines part"
    policy, _ = define(tmp_path, "from beside_policy import kind|x = kind(t) == int")
    with pytest.raises(TypeError, match=r"type is not among.*beside_policy\.py, line 4"):
        arms(sf.compiled(policy))


def test_a_debugger_keeps_its_hook():
    before, hook = sys.gettrace(), lambda *_: None
    sys.settrace(hook)
    try:
        find_formula(lambda means, *_: means, 3, {"level": 0.0, "noise": 1.0}, 10)
        assert sys.gettrace() is hook
    finally:
        sys.settrace(before)


@pytest.mark.parametrize(
    "make", [lambda: np.zeros(2000)[::2], lambda: np.zeros(200_000)], ids=["strided", "large"]
)
def test_a_table_is_never_stale(make):
    source = "def policy(means, counts, t, level, noise): return -abs(np.arange(3) - TABLE[t]) + 0 * means"
    exec(source, space := {"np": np, "TABLE": make()})
    policy, sizes = sf.compiled(space["policy"]), set()
    for arm, anew in ((0, False), (1, False), (2, True), (0, True), (1, False)):
        space["TABLE"] = make() if anew else space["TABLE"]
        space["TABLE"][300:] = arm
        assert arms(policy)[298:] == [0] + [arm] * 401, "the engines part"
        sizes.add(len(MACHINES))
    assert len(sizes) == 1


def test_a_mask_written_twice_needs_no_new_code_for_other_constants():
    def policy(means, counts, t, level, noise):
        scores = means * noise
        scores[means > level] = means[means > level] + 100
        return scores

    found = [find_formula(policy, 3, {"level": level, "noise": 1.0}, 10) for level in (0.5, 1.0, 100.0)]
    assert [formula.raised for formula in found] == [None] * 3
    assert len({(formula.nodes, formula.score) for formula in found}) == 1


def test_each_way_through_the_tests_of_t_has_its_first_step():
    def policy(means, counts, t, level, noise):
        return -counts if t < 4 or t % 7 == 0 else np.where(t > 6, means, 0)

    formula = find_formula(policy, 3, {"level": 0.0, "noise": 1.0}, 10)
    machine, ways = build(formula.nodes, formula.score, formula.ways), len(formula.ways)
    assert sorted(first_steps(machine, formula.data, ways, 2, 100)) == [2, 4, 7]
    assert sorted(first_steps(machine, formula.data, ways, 5, 6)) == [5]
