"""Python that machine code could easily get wrong. Each case comes into play only after 300 steps."""

import contextlib
import enum
import math
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import satisfice as sf
from satisfice._compile import loops
from satisfice._compile.refusal import Refusal
from satisfice._compile.rule.primitives import sums
from support import THREE_ARMS

HEAD = """
class Late(sf.Rule):
    value: float = 0.0

    def __init__(self):
        self.seen, self.weights, self.state = [], None, {"n": 0, "last": None, "all": []}

    def choose(self, stats, rng):
        t, means, counts = stats.t, np.array(stats.means), np.array(stats.counts)
        if t < 300:
            return t % 3
"""


def late(body, **names):
    """A rule that adds up the `x` of this body, and chooses by that."""
    lines = [*body.split("; "), "self.value += t * x", "return int(abs(7 * x)) % 3"]
    source = HEAD + "".join(f"        {line}\n" for line in lines)
    exec(
        compile(source, "mine.py", "exec"),
        space := {"sf": sf, "np": np, "math": math, "__name__": "mine"} | names,
    )
    return space["Late"]


def traced(rule):
    with np.errstate(all="ignore"):
        return sf.trace(THREE_ARMS, rule, horizon=400, seed=1)


def played(rule):
    run = traced(rule)
    return run.arms.tolist(), repr(run.fields)


@pytest.mark.parametrize(
    "body",
    [
        "x = np.clip(counts * 2, 1, 150.9).sum()",
        "s = [0]; s += [0.5]; x = s[1] + s[0]",
        "s = [0] * 3; s[1] = means[1]; x = np.array(s).sum()",
        "s = np.array([0 if t % 2 else 0.5] * 3); s[0] = 1.75; x = s[0]",
        "x = (means[0] < 9) + (means[1] < 9)",
        "x = (t < 900) + (t < 901) + ~(means[0] > 9)",
        "x = isinstance(t > 5, int) + 2 * isinstance(means[0] > 5, int) + 4 * isinstance(counts[0], int)",
        "y = 2**60 + t if t else 0.5; x = y % 3",
        "y = 0 if t % 2 else 0.5; x = math.copysign(1, -y)",
        "x = 2 ** -(t // 350) + 2 ** (t % 3)",
        "x = 1 / (means[0] - means[0]) > 0",
        "for y in (rng.uniform() for _ in range(5)):;     if y < 0.5: break; x = rng.uniform()",
        "x = sum(rng.uniform() * y for y in (rng.uniform() for _ in range(3)))",
        "y = np.arange(5.0) + t; y[1:] += y[:-1]; x = y[4]",
        "y = np.arange(5.0) + t; z = y[::2]; z *= 2; x = y[2]",
        "y = np.zeros(40); y[t % 40] = -1; x = np.argsort(y) @ np.arange(40)",
        "x = sum(np.full(10, 0.1) * t) * 2**50 % 8",
        "x = sum([0.1 * t] * 10) * 2**50 % 8",
        "y = np.sin(np.arange(50.0) * t); x = (y.std() + y @ y + y[::-1].sum()) * 2**48 % 8",
        "x = sum(round(mean, 2) for mean in stats.means) + math.lgamma(t) + math.hypot(t, 1.5)",
        "s = means.copy(); s[means > 0.4] = means[means > 0.4] + 100; x = s.sum()",
        "if t > 350: self.seen.append(means[0]); x = len(self.seen) and self.seen[0]",
        "if t > 350: self.seen.append((t, [0.5])); x = len(self.seen) and self.seen[-1][1][0]",
        "x = (1 / t**7 * 2.0**110 + (t**7 + 1) / -(3**35) * 2**48) % 8 + (2**60 + t > 2.0**60)",
        "a = b = [t]; a[0] = 2; x = b[0]",
        "x = (y := t % 4) + y",
        "y = z = stats.means; y += counts; z *= counts; x = y[0] + z[1]",
        "y = np.array([t / 777]); y **= np.array([-1]); x = y[0] * 2**50 % 8",
        "x = (counts[0] != 'text') + (means[0] != 'text') + (t != 'text')",
        "self.weights = means * t; x = np.cumsum(self.weights)[1] + np.where(means > 0, self.weights, 0)[0]",
        "self.seen.append(means * t); x = self.seen[0][0] + self.seen[-1][1]",
        "self.state['n'] += 1; self.state['all'].append(t); x = self.state['n'] + sum(self.state['all'])",
    ],
)
def test_it_gives_what_plain_python_does(body):
    assert played(sf.compiled(late(body))) == played(late(body)), "the engines part"


@pytest.mark.parametrize(
    "body",
    [
        "y = self.weights; churn(); x = y[0]",
        "y = self.weights[1:]; churn(); x = y[0]",
        "x = (self.weights + churn())[0]",
        "x = ((self.weights if t % 2 else means) + churn())[0]",
        "def given(): return self.weights; x = (given() + churn())[0]",
        "def given(): yield self.weights; for y in given(): x = churn() + y[0]",
        "x = 0; for y in self.weights: x += y + churn()",
        "def hold(y): return lambda: y[0]; first = hold(self.weights); x = churn() + first()",
        "y = means; def put(z):;     nonlocal y;     y = z; put(self.weights); x = churn() + y[0]",
        "y, x = means, 0; def old(): return y; for k in range(4): x += (old() + (y := means + k))[0]",
    ],
)
def test_an_array_outlives_the_field_or_cell_that_it_was_read_from(body):
    """Each call of `churn` makes new arrays in any block that nothing holds."""
    start = (
        "if t == 300: self.weights = means; def churn():;     for k in range(4): self.weights = means * k + t"
    )
    rule = late(f"{start};     return 0; {body}")
    assert played(sf.compiled(rule)) == played(rule), "the engines part"


def test_a_remembered_result_serves_only_its_function_and_its_arguments():
    calls = "np.log(y) + np.exp(-y) + np.sin(y) + y**0.3 + 1.01**y + y**0.7 + np.hypot(y, 2) + np.hypot(3, y)"
    rule = late(f"x = 0; for k in range(1, 900):;     y = k / 7;     x += {calls}")
    assert played(sf.compiled(rule)) == played(rule), "the engines part"


@pytest.mark.parametrize("is_numpys_order", [True, False])
def test_a_sum_of_any_length_has_numpys_bits(monkeypatch, is_numpys_order):
    # Else the core's sum would never be used, and only the speed would show it.
    assert sums.has_numpys_bits(), "the engines part"
    monkeypatch.setattr(sums, "has_numpys_bits", lambda: is_numpys_order)
    totals = "y[:k].sum() + np.sum(list(y[:k])) + y[:k:2].sum()"
    body = f"y, x = np.tan(np.arange(1200.0) + t), {int(is_numpys_order)}; for k in range(t % 50, 1200, 50):"
    rule = late(f"{body};     x += ({totals}) * 2**46 % 8")
    assert played(sf.compiled(rule)) == played(rule), "the engines part"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("x = np.float32(t) / 3", "numpy.float32 is not on the list"),
        ("x = (np.ones(3, np.uint8) * 200).sum()", "numpy.ones gives uint8"),
        ("x = np.exp(means > 0).sum()", "exp gives float16"),
        ("x = TABLE[0] * t", "np.float32"),
        ("g = (y for y in means); x = next(g) + next(g)", "an iterator is used in more than one place"),
        ("g = reversed(stats.means); x = sum(g) + sum(g)", "an iterator is used in more than one place"),
        ("g = iter(means); for _ in range(2): x = next(g)", "an iterator is used in more than one place"),
        ("g = iter(means); x = max(next(g) for _ in range(2))", "an iterator is used in more than one place"),
        ("x = means.flat[10**9]", "ndarray.flat is not on the list"),
        ("x = optimize.newton(lambda y: y - t, 0)", "scipy.optimize.newton is not on the list"),
    ],
)
def test_it_is_refused_with_its_line(body, reason):
    from scipy import optimize

    with pytest.raises(TypeError, match=rf"cannot be compiled: .*{reason}.*; at mine.py, line 1[23]$"):
        played(sf.compiled(late(body, optimize=optimize, TABLE=np.ones(3, np.float32))))


@pytest.mark.parametrize(
    "body",
    [
        "x = means[np.array([True, False])].sum()",
        "means[counts[:2] > 0] = 1; x = 0",
        "y = np.zeros(10**7); y += means; x = y[0]",
        "y = np.zeros(1); y += means; x = y[0]",
        "counts += means; x = 0",
        "x = means[t * 10**9]",
        "x = means[[0, t]].sum()",
        "x = (means[0] > 0) - (means[1] > 0)",
        "x = counts[0] ** -1",
        "x = np.zeros(-t).sum()",
        "x = [1, 2][0.5 if means[0] > 9.0 else 1.0]",
        "x = self.never_set",
        "x = counts[:0] in {t: 1}",
    ],
)
def test_it_raises_what_plain_python_does(body):
    errors = []
    for rule in (late(body), sf.compiled(late(body))):
        with pytest.raises((ValueError, IndexError, TypeError, AttributeError)) as caught:
            played(rule)
        errors.append((type(caught.value), str(caught.value), caught.value.__notes__))
    assert errors[0] == errors[1], "the engines part"


@pytest.mark.parametrize("value", ["Phase.LATE", "TABLE[0]", "np.array(2.0)", "np.full((1, 1), 2)"])
def test_a_field_comes_back_if_it_holds_any_kind_of_number(value):
    names = {"Phase": enum.IntEnum("Phase", "EARLY LATE"), "TABLE": np.full(3, 2, np.float32)}
    rule = late(f"self.value = {value}; return 0", **names)
    assert [traced(x).fields["value"] for x in (rule, sf.compiled(rule))] == [2, 2], "the engines part"


def test_a_helper_under_njit_is_taken_as_its_python():
    import numba

    def width(t):
        return math.sqrt(2 * math.log(t))

    compiled = sf.compiled(late("x = width(t)", width=numba.njit(width)))
    assert played(compiled) == played(late("x = width(t)", width=width)), "the engines part"


@pytest.mark.parametrize("body", ["x = np.zeros(10**13)[0]", "x = len([0.0] * 10**15)"])
def test_it_does_not_take_all_the_memory(body):
    with pytest.raises(MemoryError, match="half of the memory"):
        played(sf.compiled(late(body)))


@pytest.mark.parametrize(
    "make", [lambda: np.zeros(6)[::2], lambda: np.zeros(200_000), lambda: [0.0] * 200_000]
)
def test_a_table_has_its_new_values(make):
    rule = sf.compiled(late("x = TABLE[1]", TABLE=(table := make())))
    for value in (0.0, 1.0):
        table[1] = value
        assert traced(rule).fields["value"] == value * sum(range(300, 401)), "the engines part"
    table[1] = 5.0
    rule.choose.__globals__["TABLE"] = make()
    assert traced(rule).fields["value"] == 0, "the engines part"


SCRIPT = """
import numpy as np, satisfice as sf

@sf.compiled
class Beyond(sf.Rule):
    def choose(self, stats, rng):
        return int(np.exp(np.zeros(3))[stats.t // 100 * 10**9])

@sf.compiled
def index(means, counts, t, level, noise):
    return means + np.log(t) / counts

def play():
    try:
        sf.simulate(sf.paper.setting(1), [index, Beyond], horizon=400, runs=1)
    except (IndexError, TypeError) as error:
        print(type(error).__name__, error)
"""


@pytest.mark.parametrize(
    ("variables", "printed"),
    [
        (
            "BOUNDSCHECK=0 OPT=0 CPU_NAME=generic CPU_FEATURES= DEBUGINFO=1 LLVM_REFPRUNE_PASS=0",
            "IndexError index",
        ),
        ("DISABLE_JIT=1 ENABLE_AVX=0 OPT=max SLP_VECTORIZE=1 DEBUG_NRT=1 NUM_THREADS=1", "IndexError index"),
        ("CPU_FEATURES=+xop", "another processor"),
    ],
)
def test_numbas_variables_cause_no_crash(variables, printed):
    environment = os.environ | dict(f"NUMBA_{pair}".split("=") for pair in variables.split())
    done = subprocess.run(
        [sys.executable, "-c", f"{SCRIPT}play()"], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, printed in done.stdout) == (0, True), done.stderr


INTERRUPTING = """
import os, signal, sys

class Interrupt:
    def find_spec(self, name, *_):
        if name == "{}":
            os.kill(os.getpid(), signal.SIGINT)

sys.meta_path.insert(0, Interrupt())
try:
    play()
except KeyboardInterrupt:
    print("interrupted")
sys.meta_path.pop(0)
play()
"""


@pytest.mark.skipif(not hasattr(signal, "SIGUSR1"), reason="needs signals")
@pytest.mark.parametrize("module", ["numba.np.ufunc", "satisfice._compile.rule.library.lists"])
def test_a_call_works_after_its_compilation_was_interrupted(module):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT + INTERRUPTING.format(module)], capture_output=True, text=True
    )
    assert done.stdout.startswith("interrupted\nIndexError index"), done.stderr


class Changed:
    """An element-wise function of a NumPy that lends its code in another way."""

    __name__, signature, resolve_dtypes = "exp", None, np.exp.resolve_dtypes

    def __init__(self, lender):
        with contextlib.suppress(AttributeError):
            self._resolve_dtypes_and_context = lender._resolve_dtypes_and_context
            self._get_strided_loop = lender._get_strided_loop

    def __call__(self, values):
        return np.exp(values)


def test_a_loop_of_numpys_is_tried_before_it_is_used():
    assert loops.find_loop(Changed(np.exp), (np.dtype(float),))
    for lender in (np.expm1, None):
        with pytest.raises(Refusal) as caught:
            loops.find_loop(Changed(lender), (np.dtype(float),))
        assert f"NumPy {np.__version__} has changed how it lends its code for exp" in caught.value.reason
