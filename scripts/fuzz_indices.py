"""Compares the machine code of random index functions with their plain Python: scores, types and bounds.

    python scripts/fuzz_indices.py --minutes 10 --seed 1

It prints the source of each function that differs, and then exits with 1. The tests take their cases from here too.
"""

import argparse
import collections
import contextlib
import copy
import ctypes
import faulthandler
import functools
import io
import itertools
import math
import operator
import random
import re
import sys
import time
import warnings

import numpy as np
from satisfice._compile.index.graph import Graph, has_bounds, needed, terms
from satisfice._compile.index.kernels import build
from satisfice._compile.index.operations import OPERATIONS
from satisfice._compile.index.tracing import find_formula
from satisfice._compile.refusal import Refusal
from scipy import special

RUNS, ARMS = 2, 24
STARTS = (2, 9, 1000)
LEVEL, NOISE = 0.5, 2.0
# It takes the place of a NaN among the scores, so that NaN shows only where the machine code stops.
NO_NUMBER = -12345.678

# Operands by their type. The functions' arguments are m, n, t, level and noise, and `level` is one for each run.
ARRAYS = {
    "f": [
        "m",
        "n",
        "m * (t - 12)",
        "n - t // 2",
        "t / n",
        "W * t",
        "level",
        "np.full(m.shape, 0.5)",
        "W",
        "BACK",
    ],
    "i": ["n.astype(int) - 4", "n.astype(int) % 5 * (12 - t)", "K + t", "K"],
    "b": ["m > 0.2", "n < t", "W > 0"],
}
ARRAYS["f"] += ["np.broadcast_to(t / 4, m.shape)", "W.tolist()", "W.astype(np.float32)"]
STEPS = {
    "f": [
        "t / 4 - 3",
        "-(t - 12.0)",
        "t * 0.37",
        "np.float64(t / 4 - 2)",
        "np.log(t)",
        "np.array(t / 4 - 3)",
    ],
    "i": [
        "t",
        "t - 12",
        "(12 - t) // 3",
        "t**6",
        "np.int64(t - 12)",
        "np.int64(t % 4)",
        "np.array(t % 7 - 2)",
    ],
    "b": ["t > 11", "np.greater(t, 11)", "np.array(t % 2 == 0)"],
}
STEPS["f"] += ["(t - 12) * 1e308"]
CONSTANTS = {
    "f": [
        "0.5",
        "-0.0",
        "0.0",
        "2.0",
        "-1.0",
        "1.0",
        "-2.7",
        "math.nan",
        "math.inf",
        "F64",
        "F32",
        "np.array(2.0)",
    ],
    "i": ["0", "1", "2", "-1", "-3", "7", "2**53 + 1", "10**20", "I64", "U8"],
    "b": ["True", "False", "np.True_"],
}
# Some of SciPy's functions take minutes on large numbers.
_TAME = ["np.clip(m, -3, 3)", "n % 5", "t % 5 / 4", "t % 3", "0.5", "2", "n.astype(int) % 4", "W"]
RETURN = "return scores_of(r, m)"


def kind_of(value):
    """A number for its type, dtype and axes, which stands in for the first arm's score."""
    kinds = (np.ndarray, np.generic, bool, int, float, object)
    code = next(number for number, kind in enumerate(kinds) if isinstance(value, kind))
    return code + (10 * value.dtype.num + 1000 * value.ndim if code < 2 else 0)


def small(exponent):
    """Python would take for ever over a power such as 2**10**20."""
    return (
        (exponent + 8) % 20 - 8 if isinstance(exponent, int) and not isinstance(exponent, bool) else exponent
    )


def scores_of(value, m, mask=...):
    scores = np.zeros(m.shape)
    scores[mask] = value
    return np.where(np.arange(ARMS) == 0, kind_of(value), np.where(scores != scores, NO_NUMBER, scores))


NAMES = {
    "np": np,
    "math": math,
    "special": special,
    "operator": operator,
    "functools": functools,
    "copy": copy,
}
NAMES |= {"F64": np.float64(1.7), "F32": np.float32(0.1), "I64": np.int64(3), "U8": np.uint8(3)}
NAMES |= {"W": np.resize([0.5, -1.5, 2, 0, -0.0, 0.1, 1, -1, 3.3], ARMS), "K": np.arange(ARMS) % 7 - 2}
NAMES |= {
    "TABLE": np.linspace(-1, 2, 13),
    "MIXED": [1, -0.5, True, np.float64(0), 0],
}
NAMES |= {"BACK": np.linspace(0.1, 3, ARMS), "scores_of": scores_of, "small": small}

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_SIGNS |= {"and_": "&", "or_": "|", "xor": "^"}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_DTYPES = ["float", "int", "bool", "np.float64", "np.int64", "np.float32", "'d'", "None"]
_OPTIONS = {"DTYPE": _DTYPES, "FLAG": ["True", "False", "None"], "DIGITS": ["0", "1", "2", "-1", "17", "400"]}


def _written_forms():
    """For each entry, the forms that must compile, and others. All work on a, b, c and d, and leave a result in r.

    A usual form follows the kinds of its operands: arrays of F, I and B, or f and i for Python's numbers from t.
    """
    forms = {}

    def add(key, usual, *others):
        forms[key] = (usual.split(" | ") if isinstance(usual, str) else usual), list(others)

    for name, sign in (_SIGNS | _COMPARISONS).items():
        kinds = ["BB", "Ii", "ii"] if sign in "&|^" else ["FF", "Ff", "fF", "fi"]
        add(getattr(operator, name), [f"{x}: a {sign} b" for x in kinds], f"operator.{name}(a, b)")
    for name, sign in _SIGNS.items():
        kinds = ["BB", "ii"] if sign in "&|^" else ["FF", "Ff", "fi"]
        usual = [f"{x}: a = copy.copy(a); r = a; a {sign}= b" for x in kinds]
        add(getattr(operator, f"i{name.rstrip('_')}"), usual, f"a {sign}= b; r = a", f"r = a; a {sign}= b")
    for name, sign, kinds in (("neg", "-", "FIfi"), ("pos", "+", "FIfi"), ("invert", "~", "BIi")):
        add(getattr(operator, name), [f"{x}: {sign}a" for x in kinds])
    add(operator.abs, "F: operator.abs(a)")
    add(abs, "F: abs(a) | i: abs(a)")
    add(pow, "Ff: pow(a, b) | fi: pow(a, b)", "pow(a, b, c)")
    add(
        operator.truth,
        "i: 1.5 if a else 2 | f: not a",
        "a and b",
        "a or b",
        "bool(a)",
        "a < b < c",
        "a in (1, b)",
    )
    add(
        operator.getitem,
        "F: a[:] | F: a[...] | F: a[:, :] | i: TABLE[a % 13] | I: TABLE[a % 13 - 13] | i: MIXED[a % 5]",
        *("a[()]", "a[b]", "a[:, b]", "a[::-1]", "a[None]", "TABLE[a]", "MIXED[a]", "K[a]", "a[0]", "a[b:]"),
    )
    add(
        operator.setitem,
        "FBf: r = a.copy(); r[b] = c | FF: r = a.copy(); r[:] = b | FF: r = a.copy(); r[a > 1] = b[a > 1] + 9",
        *(
            "r = copy.copy(a); r[b] = c",
            "r = copy.copy(a); r[...] = b",
            "r = a; a[:] = b",
            "r = a.copy(); r[b] += c",
        ),
        *(
            "r = m.copy(); r[m > 0] = a[m > 0]",
            "r = m.copy(); r[m > 0] = a[m > 1]",
            "r = a.copy(); r[n > 3] = b",
        ),
        "r = a.copy(); q = r[...]; q[n > 3] = b",
    )
    add(np.where, "BFf: np.where(a, b, c) | BIi: np.where(a, b, c)", "np.where(a)", "np.where(a, b)")
    add(
        np.select,
        "BFf: np.select([a, b > 1], [b, c], 7) | BFf: np.select(choicelist=[b], condlist=[a], default=c)",
        *("np.select([a > 0, b > 0], [c, d])", "np.select([W > 0], [a], b)", "np.select([a], [b, c])"),
    )
    add(
        np.nan_to_num,
        "F: np.nan_to_num(a) | Ff: np.nan_to_num(a, nan=b, neginf=-9) | F: np.nan_to_num(a + 0, -1.0)",
        *(
            "np.nan_to_num(a, FLAG, b, c, d)",
            "np.nan_to_num(x=a, copy=FLAG, posinf=b)",
            "np.nan_to_num(a, b)",
        ),
    )
    for key, start in ((np.clip, "np.clip(a, "), ("clip", "a.clip(")):
        usual = [f"F: {start}0, 1)", f"I: {start}1, 150.9)", f"FFf: {start}b, c)", f"Ff: {start}None, b)"]
        others = [
            "b, None)",
            "max=b)",
            "min=b, max=c)",
            "a_max=b, a_min=c)",
            "b, c, a)",
            "b, c, out=d)",
            "None, None)",
        ]
        add(key, usual, *(start + end for end in [*others, "b, c, dtype=DTYPE)", "0.0, b)", "b, -0.0)"]))
    for key, start in ((np.round, "np.round(a, "), (np.around, "np.around(a, "), ("round", "a.round(")):
        usual = [f"F: {start})", f"F: {start}2)", f"I: {start}decimals=-1)"]
        add(key, usual, *(start + end for end in ("DIGITS)", "DIGITS, b)", "out=a)", "b)")))
    for name in ("array", "asarray", "asanyarray", "ascontiguousarray"):
        others = [
            "a, DTYPE)",
            "a, dtype=DTYPE, copy=FLAG)",
            "a, order='F')",
            "a, ndmin=2)",
            "[a, b])",
            "a, None, 'C')",
        ]
        usual = [f"F: np.{name}(a)", f"B: np.{name}(a, float)", f"i: np.{name}(a, dtype=float)"]
        add(getattr(np, name), usual, *(f"np.{name}({end}" for end in others))
    add(np.copy, "F: np.copy(a) | f: np.copy(a=a)", "np.copy(a, 'F')")
    add("copy", "F: a.copy()", "a.copy('F')", "a.copy(order='C')")
    add(
        "astype",
        "B: a.astype(float) | I: a.astype(bool)",
        "a.astype(DTYPE, copy=FLAG)",
        "a.astype(DTYPE, 'K')",
    )
    for name in ("copy", "deepcopy"):
        add(getattr(copy, name), f"F: copy.{name}(a) | i: copy.{name}(a)", f"copy.{name}([a])[0]")
    add(np.float64, "i: np.float64(a) | I: np.float64(a)")
    add(np.int64, "f: np.int64(a) | B: np.int64(a)")
    add(
        np.broadcast_to,
        "F: np.broadcast_to(a, m.shape) | f: np.broadcast_to(shape=m.shape, array=a)",
        *("np.broadcast_to(a, ())", "np.broadcast_to(a, ARMS)", "np.broadcast_to(a, m.shape, True)"),
    )
    add(np.full, "f: np.full(m.shape, a)", "np.full(m.shape, a, DTYPE)", "np.full(fill_value=a, shape=ARMS)")
    add(
        np.full_like,
        "Ff: np.full_like(a, b) | Ii: np.full_like(a, dtype=float, fill_value=b)",
        "np.full_like(a, b, DTYPE)",
    )
    for name, end in (("zeros", ""), ("ones", ""), ("empty", "; r[...] = 3")):
        usual = [
            f"Bf: r = np.{name}(m.shape){end}; r[a] = b",
            f"B: r = np.{name}(shape=m.shape, dtype=int){end}",
        ]
        add(
            getattr(np, name),
            usual,
            f"r = np.{name}(m.shape, DTYPE){end}; r += a",
            f"r = np.{name}(a.shape){end}",
        )
        others = [
            f"r = np.{name}_like(a, {option}){end}" for option in ("DTYPE", "dtype=DTYPE", "shape=ARMS")
        ]
        add(getattr(np, f"{name}_like"), f"F: r = np.{name}_like(a){end}", *others)
    for name in ("max", "amax", "min", "amin", "any", "all"):
        for key, start in ((getattr(np, name), f"np.{name}(a, "), (name, f"a.{name}(")):
            usual = f"F: {start}axis=1, keepdims=True) | I: {start}-1, keepdims=True) | B: {start}1, keepdims=True)"
            add(key, usual, f"{start}axis=1)", f"{start}keepdims=True)", f"1 / {start}1, keepdims=True)")
    add(np.shape, "F: np.shape(a)[1] | i: len(np.shape(a))")
    add("shape", "F: a.shape[-1]", "len(a.shape)", "a.shape[0]")
    add(np.ndim, "F: np.ndim(a) | i: np.ndim(a)")
    add("ndim", "F: a.ndim")
    add("dtype", "F: a.dtype == float | I: n.astype(a.dtype).dtype.num", "a.dtype.itemsize")
    add(np.isscalar, "F: np.isscalar(a) | i: np.isscalar(a)")
    add(
        isinstance,
        "i: isinstance(a > 5, int) | F: isinstance(a, np.ndarray)",
        "isinstance(a, (float, np.int64))",
    )
    for name in ("float", "int", "round", "math.floor", "math.ceil", "math.trunc"):
        add(eval(name), f"f: {name}(a) | i: {name}(a)", f"{name}(a, b)")
    for name in ("min", "max"):
        add(
            eval(name),
            f"fi: {name}(a, b)",
            f"{name}([a, b, c], key=abs)",
            f"{name}(x for x in (a, b))",
            f"{name}(a)",
        )
    add(sorted, "fi: sorted([a, b])[0]", "sorted([a, b, c], reverse=True)[1]")
    add(any, "fi: any([a, b])", "any(a)")
    add(all, "fi: all(x > 1 for x in (a, b))", "all(a)")
    add(next, "F: next(x for x in [a])")
    add(iter, "F: next(iter([a]))", "next(iter(a))")
    add(len, "Ff: len([a, b])", "len(a)")
    add(sum, "FFf: sum([a, b, c]) | Fi: sum((x for x in [a, a]), start=b)", "sum([a, b, c, 0.1])", "sum(a)")
    add(math.prod, "Ffi: math.prod([a, b, c])", "math.prod([a], start=b)")
    add(
        functools.reduce,
        "FFf: functools.reduce(np.maximum, [a, b, c])",
        "functools.reduce(operator.pow, [a, b])",
    )
    add(print, "Fi: print(a, b, sep=','); r = a", "print(a, file=b); r = a")
    add(math.pow, "fi: math.pow(a, b)")
    add(math.log, "i: math.log(a) | fi: math.log(a, b)")
    return forms


_WRITTEN = _written_forms()


def is_scipys(key):
    return isinstance(key, np.ufunc) and getattr(np, key.__name__, None) is not key


def name_of(key):
    if isinstance(key, str):
        return f"array.{key}"
    return f"{'special' if is_scipys(key) else getattr(key, '__module__', 'numpy')}.{key.__name__}"


def forms_of(key):
    """An entry for which nothing here knows the forms raises a KeyError."""
    if key in _WRITTEN:
        return _WRITTEN[key]
    if getattr(key, "__self__", None) is math:
        return [f"{kind}: math.{key.__name__}(a)" for kind in "fi"], [f"math.{key.__name__}(a, b)"]
    if not isinstance(key, np.ufunc):
        raise KeyError(f"{name_of(key)} is on the list, but has no forms to test")
    homes = {"special": special, "special._ufuncs": special._ufuncs} if is_scipys(key) else {"np": np}
    home, name = next((x, name) for x in homes for name, thing in vars(homes[x]).items() if thing is key)
    start = f"{home}.{name}({', '.join('abcde'[: key.nin])}"
    kinds = ["BB", "Ii"] if re.match("bitwise|invert", name) else ["FFFFF", "fFfFf"]
    ends = [", dtype=DTYPE)", ", out=a)", ", a)", ", out=copy.copy(d))", ", where=n > 3, out=m * 2)"]
    ends += [", out=(copy.copy(c),), where=d > 0)", ", casting='unsafe', out=n > 3)"]
    usual = [f"{kind[: key.nin]}: {start})" for kind in kinds[is_scipys(key) :]]
    return usual, [start + end for end in ends]


_USUAL = {
    "F": ["m", "n - t // 2"],
    "I": ["n.astype(int) - 4"],
    "B": ["m > 0.2", "n < t"],
    "f": ["t / 16"],
    "i": ["t % 7"],
}
# What shows whether the result shares its memory with an operand, and whether it can be changed in place.
_ALIASING = ["a[...] = n > 3", "r[...] = n > 3; r = a", "q = r; q += True", "q = a; q *= t > 11"]


def _statements(form, operands, rng):
    form = re.sub("|".join(_OPTIONS), lambda found: rng.choice(_OPTIONS[found[0]]), form).replace(
        "ARMS", str(ARMS)
    )
    used = [
        f"{name} = {text}"
        for name, text in zip("abcde", operands, strict=False)
        if re.search(rf"\b{name}\b", form)
    ]
    if re.search(r"(pow|\*\*|round).*\bb\b", form):
        used.append("b = small(b)")
    return used + (form.split("; ") if re.search(r"\br = ", form) else [f"r = {form}"])


def usual_cases(key):
    usual = _USUAL | ({"F": ["n % 5", "n / (n + 1)"], "f": ["t % 16 / 16"]} if is_scipys(key) else {})
    for kinds, form in (text.split(": ", 1) for text in forms_of(key)[0]):
        operands = [usual[kind][place % len(usual[kind])] for place, kind in enumerate(kinds)]
        yield [*_statements(form, operands, None), RETURN]


def _operand(rng, kinds="ffiib"):
    return rng.choice(rng.choice([ARRAYS, ARRAYS, STEPS, STEPS, CONSTANTS])[rng.choice(kinds)])


def all_forms(key):
    usual, others = forms_of(key)
    return list(dict.fromkeys([form.split(": ", 1)[1] for form in usual] + others))


def random_case(key, form, rng, kinds="ffiib", twist=None):
    """The form on random operands, of which the first has one of those kinds. It is drawn again while it shows little."""
    ones = np.ones((RUNS, ARMS))
    for _ in range(rng.choice([1, *[20] * 7])):
        operands = [_operand(rng, kinds), *(_operand(rng) for _ in range(4))]
        if is_scipys(key):
            operands = [rng.choice(_TAME) for _ in operands]
        lines = _statements(form, operands, rng)
        is_traced = re.search(r"\b(m|n|t|level)\b", " ".join(lines))
        lines = _twisted(lines, twist, rng)
        # SciPy's `where` can crash plain Python too.
        if is_traced and not (is_scipys(key) and "where=" in form):
            with _quiet(), contextlib.suppress(Exception):
                function_of(lines)(4 * ones, 4 * ones, 15, ones[:, :1], NOISE)
                break
    return lines


def _twisted(lines, twist, rng):
    given = list(itertools.takewhile(re.compile(r"[a-e] = (?!copy)").match, lines))
    rest = lines[len(given) :]
    if twist == "alias":
        return ["a = 0", *given, "a = copy.copy(a)", *rest, *rng.choice(_ALIASING).split("; "), RETURN]
    if twist == "mask":
        picks = [
            f"{x} = {x}[n > 3] if np.ndim({x}) == 2 else {x}" for x in dict.fromkeys(x[0] for x in given)
        ]
        return [*given, *picks, *rest, "return scores_of(r, m, n > 3)"]
    return [*lines, RETURN]


def random_program(rng):
    """Several entries, each on the results of those before. A step that raises or is refused is left out."""
    keys, lines, made = [key for key in OPERATIONS if not is_scipys(key)], [], []
    keys += [key for key in keys if getattr(key, "__module__", "") == "_operator"] * 2
    for _ in range(rng.randint(3, 12)):
        operands = [rng.choice(made[-3:]) if made and rng.random() < 0.6 else _operand(rng) for _ in range(5)]
        step = [*_statements(rng.choice(all_forms(rng.choice(keys))), operands, rng), f"v{len(made)} = r"]
        if rng.random() < 0.1:
            step.append(f"if t % 3 == 1: v{len(made)} = {rng.choice(operands)}")
        with contextlib.suppress(Refusal):
            if not trace(function_of([*lines, *step, RETURN])).raised:
                lines += step
                made.append(f"v{len(made)}")
    return [*lines, f"r = {rng.choice(made[-2:] or ['m'])}", RETURN]


def source_of(lines):
    return "def index(m, n, t, level, noise):\n" + "".join(f"    {line}\n" for line in lines)


def function_of(lines):
    space = {name: copy.copy(x) if isinstance(x, np.ndarray | list) else x for name, x in NAMES.items()}
    space["BACK"] = space["BACK"][::-1]
    exec(source_of(lines), space)
    return space["index"]


@contextlib.contextmanager
def _quiet():
    with np.errstate(all="ignore"), warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        yield


def trace(function):
    with _quiet():
        return find_formula(function, ARMS, {"level": None, "noise": NOISE}, 20)


def call(address, *given):
    kinds = [{int: ctypes.c_ssize_t, float: ctypes.c_double}.get(type(x), ctypes.c_void_p) for x in given]
    ctypes.CFUNCTYPE(None, *kinds)(address)(
        *(x.ctypes.data if isinstance(x, np.ndarray) else x for x in given)
    )


def _copy_into(graph, tables, formula):
    """The formula's score in another graph, in which equal constants are one."""

    def table(number):
        first, last = formula.data[2 * number : 2 * number + 2].astype(int)
        if (key := (values := formula.data[first : last + 1]).tobytes()) not in tables:
            tables[key] = graph.keep(values)
        return tables[key]

    moved = {}
    for number in needed(formula.nodes, [formula.score], []):
        op, operands, detail, reads = formula.nodes[number]
        operands = [moved[operand] for operand in operands]
        if op in ("constant", "lookup"):
            detail = table(detail)
        elif op == "tabled":
            detail = table(detail[0]), detail[1]._replace(operands=tuple(operands[1:]))
        moved[number] = graph.add(op, *operands, detail=detail, reads=reads)
    return moved[formula.score]


def run_all(formulas, means, counts):
    """Each formula's scores and bounds in each window. One without bounds would take those of all in its build."""
    found = {}
    for is_bounded in (True, False):
        places = [at for at, x in enumerate(formulas) if has_bounds(x.nodes, x.score) == is_bounded]
        found |= zip(
            places,
            run_together([formulas[at] for at in places], means, counts) if places else [],
            strict=True,
        )
    return [found[at] for at in range(len(formulas))]


def run_together(formulas, means, counts):
    """One build serves all, which saves much of the time."""
    graph, tables = Graph(), {}
    choice, score = graph.constant(0), graph.literal(0)
    scores = [_copy_into(graph, tables, formula) for formula in formulas]
    for node in dict.fromkeys(scores):
        score = graph.where(graph.equals(choice, node), node, score)
    nodes, data, aim = tuple(graph.nodes), graph.data(), np.array([LEVEL, NOISE])
    machine = build(nodes, score, leaps=True)
    fill_terms, find_scores, find_bounds, span_terms, enclose = machine.addresses[1:]
    # Groups of eight: arm, n, mean, low, high, score, variance.
    groups, parts = np.zeros((means.size // 8, 7, 8)), np.zeros((len(terms(nodes, score)), 8))
    for row, values in enumerate([np.indices(means.shape)[1], counts, means]):
        groups[:, row] = values.reshape(-1, 8)

    def window(start):
        call(fill_terms, data, float(start), parts)
        least, most, found = parts.min(1), parts.max(1), []
        spans = np.column_stack([least, most, np.sqrt(least) / np.sqrt(most)])
        call(find_bounds, data, aim, spans, groups, len(groups))
        for step in range(8):
            for run in np.split(groups, len(means)):
                call(find_scores, data, aim, np.repeat(parts[:, step], 8), run, len(run))
            found.append(groups[:, 5].flatten())
        # The leap engine's bounds must hold too, for boxes of several sizes around each arm.
        boxes = np.stack([groups, groups], axis=1)
        widths = np.resize([[0, 0], [0, 1e-3], [1, 0], [2, 0.3], [0, 0]], (means.size, 2)).T.reshape(2, -1, 8)
        for end, sign in enumerate((-1, 1)):
            boxes[:, end, 1] = np.maximum(groups[:, 1] + sign * widths[0], np.minimum(groups[:, 1], 1))
            boxes[:, end, 2] = np.where(widths[1] > 0, groups[:, 2] + sign * widths[1], groups[:, 2])
        call(span_terms, data, float(start), start + 7.0, spans)
        for box in boxes:
            call(enclose, data, aim, spans, box, 1)
        low, high = np.maximum(groups[:, 3], boxes[:, 0, 3]), np.minimum(groups[:, 4], boxes[:, 0, 4])
        return np.array(found), low.flatten(), high.flatten()

    @functools.cache
    def windows(node):
        data[int(data[0])] = node
        return [window(start) for start in STARTS]

    return [windows(node) for node in scores]


def _may_stop(lines, arguments):
    """Whether plain Python meets what the machine code may stop at, of which a whole number past 2**53 is the chief."""
    space = function_of(lines).__globals__ | dict(
        zip(("m", "n", "t", "level", "noise"), arguments, strict=True)
    )
    for line in lines[:-1]:
        exec(line, space)
        values = [x for name, x in space.items() if re.fullmatch(r"[a-eqr]|v\d+", name)]
        wholes = [x for x in values if isinstance(x, int) or np.asarray(x).dtype.kind == "i"]
        if any(np.any((x >= 2**53) | (x <= -(2**53))) for x in wholes if not isinstance(x, list)):
            return True
        # NumPy's whole powers wrap round. The sign of NaN, and that of the larger zero, are not fixed.
        if (wholes and re.search(r"pow|\*\*", line)) or re.search("copysign|fmax|fmin|clip", line):
            return True
        if any(isinstance(x, complex) for x in values):
            return True
    return False


def _judge(lines, formula, windows, means, counts):
    function, level, verdict = function_of(lines), np.full((RUNS, 1), LEVEL), "raises"
    level.flags.writeable = False
    # NumPy itself gives either zero in these, by the place in memory.
    loose = re.search(r"fmax|fmin|(level|broadcast_to)(.|\n)*clip", "\n".join(lines))
    for start, (scores, low, high) in zip(STARTS, windows, strict=True):
        whole_line = (low == -np.inf) & (high == np.inf)
        if not np.where(np.isnan(scores), whole_line, (low <= scores) & (scores <= high)).all():
            return f"DIFFERS: a score is out of its bounds from step {start}"
        for t, fast in enumerate(scores, start):
            stops, arguments = np.isnan(fast), (means, counts, t, level, NOISE)
            try:
                plain = function(*arguments).ravel()
            except Exception as error:
                if not stops.any():
                    return f"DIFFERS: at step {t} only plain Python raises {error!r}"
                continue
            apart = ~stops & ((fast != plain) if loose else (fast.view(np.int64) != plain.view(np.int64)))
            for place in np.flatnonzero(apart)[:1]:
                return f"DIFFERS: at step {t}, place {place} has {fast[place]!r} for {plain[place]!r}"
            if stops.any() and formula.raised:
                return f"refused: at step {t}, {formula.raised.reason}"
            if stops.any() and verdict != "stops" and not _may_stop(lines, arguments):
                return f"DIFFERS: at step {t} only the machine code stops"
            verdict = "stops" if stops.any() or verdict == "stops" else "same"
    return verdict


def compare(cases, seed):
    """A verdict on each case. It starts with same, refused, raises, stops or DIFFERS."""
    rng, verdicts, formulas = np.random.default_rng(seed), {}, {}
    edges = np.resize(
        [0, -0.0, 0.5, 1, -1, 2, 1.5, 2.5, np.nan, np.inf, -np.inf, 1e300, 5e-324], RUNS * ARMS // 2
    )
    means = rng.permutation([*edges, *rng.normal(size=edges.size)]).reshape(RUNS, ARMS)
    counts = rng.choice([1.0, 2, 3, 4, 5, 6, 7, 25, 1000], means.shape)
    means.flags.writeable = counts.flags.writeable = False
    for number, lines in enumerate(cases):
        try:
            formulas[number] = trace(function_of(lines))
        except Refusal as refusal:
            verdicts[number] = f"refused: {refusal.reason}"
    with _quiet():
        found = run_all(list(formulas.values()), means, counts)
        for (number, formula), windows in zip(formulas.items(), found, strict=True):
            verdicts[number] = _judge(cases[number], formula, windows, means, counts)
    return [verdicts[number] for number in range(len(cases))]


def draw_cases(rng):
    keys = [key for key in OPERATIONS if not is_scipys(key)]
    # Their results hang most on the types of the operands.
    keys += [
        operator.pow,
        operator.ipow,
        np.power,
        np.clip,
        operator.getitem,
        operator.setitem,
        np.nan_to_num,
    ] * 6
    # SciPy's come few at a time, since each case computes all of its round and some of them are slow.
    if rng.random() < 0.5:
        for key in rng.choices([key for key in OPERATIONS if is_scipys(key)], k=8):
            yield random_case(key, rng.choice(all_forms(key)[: rng.choice([1, None])]), rng)
        return
    for key in rng.choices(keys, k=50):
        form = rng.choice(all_forms(key)[: rng.choice([1, None])])
        yield random_case(key, form, rng, twist=rng.choice([None, None, None, "alias", "mask"]))
    for _ in range(4):
        yield random_program(rng)


def run(minutes, seed, each_round=lambda: None):
    rng, tally, end = random.Random(seed), collections.Counter(), time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        each_round()
        cases, data = list(draw_cases(rng)), rng.randrange(2**32)
        try:
            verdicts = compare(cases, data)
        except Exception:
            print(*map(source_of, cases), sep="\n")
            raise
        for lines, verdict in zip(cases, verdicts, strict=True):
            tally[verdict.partition(":")[0]] += 1
            if verdict.startswith("DIFFERS"):
                print(f"# {verdict}, on the data of seed {data}\n{source_of(lines)}", flush=True)
    print(", ".join(f"{count:,} {verdict}" for verdict, count in tally.most_common()))
    return int("DIFFERS" in tally)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # A crash, or a round that hangs, ends it with a traceback.
    faulthandler.enable()
    return run(options.minutes, options.seed, lambda: faulthandler.dump_traceback_later(120, exit=True))


if __name__ == "__main__":
    sys.exit(main())
