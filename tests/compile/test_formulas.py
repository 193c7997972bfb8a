"""The machine code of random formulas: its scores have NumPy's bits, and its bounds hold them."""

import ctypes
import math

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from satisfice._compile.index.kernels import build
from satisfice._compile.index.tracing import find_formula

UNARY = ["-{}", "abs({})", "{} ** 2", "{} ** 0.5", "{} ** 1.5", "{} ** -1", "np.isnan({}) * 1.0"]
UNARY += [f"np.{name}({{}})" for name in ("sqrt", "log", "exp", "tanh", "floor", "sin", "sign")]
BINARY = [f"{{}} {sign} {{}}" for sign in ("+", "-", "*", "/", "%", "**")]
BINARY += [f"({{}} {sign} {{}}) * 1.0" for sign in ("<", ">=", "==", "!=")]
BINARY += ["np.maximum({}, {})", "np.minimum({}, {})", "np.where({0} > 0.5, {0}, {1})"]
LEAVES = ["m", "n", "m + (t - 12) / 4", "m * (t - 12)", "n - t // 2", "t / n", "m - math.log(t)"]


def grown(parts):
    return st.one_of(
        st.builds(str.format, st.sampled_from(UNARY), parts),
        st.builds(str.format, st.sampled_from(BINARY), parts, parts),
    ).map("({})".format)


def call(address, *given):
    kinds = [{int: ctypes.c_ssize_t, float: ctypes.c_double}.get(type(x), ctypes.c_void_p) for x in given]
    ctypes.CFUNCTYPE(None, *kinds)(address)(
        *(x.ctypes.data if isinstance(x, np.ndarray) else x for x in given)
    )


@settings(max_examples=60)
@given(grown(st.recursive(st.sampled_from(LEAVES).map("({})".format), grown, max_leaves=4)))
@example("np.exp((m * (t - 12.5)) * (1 / (n - 1)))")
@example("m + np.sqrt(math.log(t) / n)")
@example("np.sqrt((t - 12) / m) + np.sqrt(t * 1e-310 / n)")
@example("np.sqrt((t - 12) / m)")
@example("np.sqrt(t * 5e-324 / n)")
@example("np.tanh(np.sqrt(t * 1e300 / (m * 1e-7)))")
@example("np.maximum(np.sqrt((t - 5) / n) * m + t, m)")
@example("np.tanh(1 / (m + (t - 12) / 4))")
@example("(m + (t - 12) / 4) ** 2")
@example("np.sin(m + t)")
@example("np.where(m + (t - 12) / 4 > 0.5, m, m - 1) + np.where(n > t, m - 1, m)")
def test_scores_are_exact_and_within_their_bounds(text):
    function = eval(f"lambda m, n, t, level, noise: {text}", {"np": np, "math": math})
    formula, rng = find_formula(function, 64, {"level": 0.0, "noise": 1.0}, 20), np.random.default_rng(0)
    machine = build(formula.nodes, formula.score)
    fill_terms, score, bound = machine.addresses[1:]
    # Groups of eight: arm, n, mean, low, high, score, variance.
    groups = np.zeros((8, 7, 8))
    groups[:, 1] = rng.choice([1, 2, 4, 5, 6, 7, 25, 1000], (8, 8))
    groups[:, 2] = np.where(
        rng.random((8, 8)) < 0.5, rng.normal(size=(8, 8)), rng.choice([0, 0.5, 1, -1], (8, 8))
    )
    counts, means = (groups[:, row].reshape(1, -1) for row in (1, 2))
    for start in (2, 9, 1000):
        terms = np.zeros((formula.terms, 8))
        call(fill_terms, formula.data, float(start), terms)
        least, most = terms.min(1), terms.max(1)
        with np.errstate(all="ignore"):
            spans = np.column_stack([least, most, np.sqrt(least) / np.sqrt(most)])
        call(bound, formula.data, None, spans, groups, 8)
        low, high = groups[:, 3].ravel(), groups[:, 4].ravel()
        for step in range(8):
            call(score, formula.data, None, np.repeat(terms[:, step], 8), groups, 8)
            with np.errstate(all="ignore"):
                [plain] = function(means, counts, start + step, 0.0, 1.0)
            assert np.array_equal(groups[:, 5].ravel(), plain, equal_nan=True), "the engines part in a score"
            assert np.where(
                np.isnan(plain), (low == -np.inf) & (high == np.inf), (low <= plain) & (plain <= high)
            ).all(), "the engines part in a bound"
