"""The machine code of random formulas: its scores have NumPy's bits, and its bounds hold them."""

import ctypes
import math

import numpy as np
import pytest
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


FORMULAS = grown(st.recursive(st.sampled_from(LEAVES).map("({})".format), grown, max_leaves=4))


def function_of(text):
    return eval(
        f"lambda m, n, t, level, noise: {text}", {"np": np, "math": math, "TABLE": np.cos(np.arange(9))}
    )


def is_enclosed(scores, low, high):
    return np.where(np.isnan(scores), (low == -np.inf) & (high == np.inf), (low <= scores) & (scores <= high))


@settings(max_examples=60)
@given(FORMULAS)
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
@example("(m + (t - 12) / 4 == m) * 1.0")
@example("np.where(m + (t - 12) / 4 > 0.5, m, m - 1) + np.where(n > t, m - 1, m)")
def test_scores_are_exact_and_within_their_bounds(text):
    function = function_of(text)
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
            assert is_enclosed(plain, low, high).all(), "the engines part in a bound"


def enclosures(text, starts):
    """For some boxes of steps, counts and means: plain Python's scores at their corners and inside, and their bounds."""
    function, rng = function_of(text), np.random.default_rng(0)
    formula = find_formula(function, 8, {"level": 0.0, "noise": 1.0}, 20)
    machine = build(formula.nodes, formula.score, leaps=True)
    (span_terms, enclose), spans = machine.addresses[4:], np.zeros((formula.terms, 3))
    for first in starts:
        for steps in (0, 1, 6):
            corners = np.zeros((2, 7, 8))
            corners[:, 1] = rng.choice([1, 2, 4, 5, 17, 1000, first], 8) + np.outer(
                [0, 1], rng.integers(steps + 1, size=8)
            )
            corners[:, 2] = rng.choice([0, 0.5, -1, *rng.normal(size=3)], 8)
            corners[1, 2] += rng.choice([0, 1e-15, 1e-3, 1], 8) * steps
            call(span_terms, formula.data, float(first), float(first + steps), spans)
            call(enclose, formula.data, None, spans, corners, 1)
            counts = rng.integers(corners[0, 1], corners[1, 1] + 1, (40, 8)).astype(float)
            means = np.clip(
                corners[0, 2] + rng.uniform(-0.5, 1.5, (40, 8)) * np.ptp(corners[:, 2], axis=0),
                *corners[:, 2],
            )
            with np.errstate(all="ignore"):
                scores = [function(means, counts, t, 0.0, 1.0) for t in range(first, first + steps + 1)]
            yield np.array(scores), corners[0, 3], corners[0, 4]


@settings(max_examples=60)
@given(FORMULAS)
@example("m / n")
@example("m + t % 13 + (n - 3) % 4 + (m - t) % 12.5")
@example("(m + t) % -13 + (m / (n - 2)) % 3")
@example("m + np.sqrt(math.log(t) / n)")
@example("m * math.atan(t - 12) + math.pow(t, -0.5) * n ** 0.75")
@example("m + (t - 12) ** 2 + (t - 12) ** 3 // 5")
@example("(t - 12) // (m + 0.1) + n // (t - 12.5)")
@example("m + TABLE[t % 9] + TABLE[np.minimum(n // 3, 8).astype(int)]")
def test_scores_are_within_the_bounds_of_a_box(text):
    for found in enclosures(text, (2, 9, 1000, 10**5)):
        assert is_enclosed(*found).all(), "the engines part in a box"


@pytest.mark.parametrize(
    "text",
    [
        "m + np.sqrt(2 * np.log(t) / n)",
        "m + math.sqrt(2 * math.log(1 + t * math.log(t) ** 2)) / n ** 0.5",
        "m + np.sqrt(math.log(t ** 2) / n) + t ** 0.25 * n ** -0.75",
        "m + np.sqrt(np.log(np.maximum(1, t / (4e12 * n))) / n) + (t % 10**9 == 5)",
        "m + np.sqrt(np.maximum(np.log(t / n), 0) / n) + math.log2(t // 100) / n",
    ],
)
def test_a_box_at_a_trillion_steps_loses_little_to_rounding(text):
    (scores, low, high), *others = enclosures(text, [10**12])
    assert all(is_enclosed(*found).all() for found in [(scores, low, high), *others])
    assert (high - low < 1e-12 * (1 + np.abs(low))).all()
