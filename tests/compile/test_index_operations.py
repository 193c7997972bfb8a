"""Each entry on the list of operations against plain Python, in machine code: bits, types, aliasing and bounds."""

import collections
import itertools
import operator
import random
import types

import fuzz_indices as fuzz
import numpy as np
import pytest
from satisfice._compile.index.operations import OPERATIONS

# Entries share a build, which is most of the cost. But each case computes all in its batch, and SciPy is slow.
BATCHES = [
    entries[start : start + size]
    for is_scipys, size in ((False, 12), (True, 4))
    for entries in [[key for key in OPERATIONS if fuzz.is_scipys(key) == is_scipys]]
    for start in range(0, len(entries), size)
]


def varied_cases(key):
    """Its forms in turn, on each kind of first operand in turn. One case looks for aliasing, and one is under a mask."""
    rng, forms = random.Random(fuzz.name_of(key)), fuzz.all_forms(key)
    if fuzz.is_scipys(key):
        return [fuzz.random_case(key, forms[0], rng)]
    # All ufuncs take their options through the same code, so each tries one.
    options = [rng.choice(forms[1:])] if isinstance(key, np.ufunc) else forms[1:]
    plan = zip([forms[0]] * 3 + options, itertools.cycle(rng.sample("fib", 3)))
    cases = [fuzz.random_case(key, form, rng, kind) for form, kind in plan]
    return [*cases, fuzz.random_case(key, forms[0], rng, twist=rng.choice(["alias", "mask"]))]


def check(cases, allowed):
    verdicts = fuzz.compare(cases, seed=0)
    wrong = [
        f"# {verdict}\n{fuzz.source_of(lines)}"
        for lines, verdict, fine in zip(cases, verdicts, allowed, strict=True)
        if not verdict.startswith(fine)
    ]
    assert not wrong, "the engines part\n" + "\n".join(wrong)
    return collections.Counter(verdict.partition(":")[0] for verdict in verdicts)


ANY = ("same", "raises", "stops", "refused")


@pytest.mark.long
@pytest.mark.parametrize("keys", BATCHES, ids=lambda keys: fuzz.name_of(keys[0]))
def test_each_entry_compiles_and_equals_plain_python(keys):
    usual = [lines for key in keys for lines in fuzz.usual_cases(key)]
    varied = [lines for key in keys for lines in varied_cases(key)]
    tally = check(usual + varied, ["same"] * len(usual) + [ANY] * len(varied))
    assert tally["same"] - len(usual) > len(varied) / 3 or fuzz.is_scipys(keys[0])


def test_an_entry_without_forms_fails():
    with pytest.raises(KeyError, match="no forms to test"):
        list(fuzz.usual_cases(np.tile))


def lines_of(text):
    *lines, last = text.split("; ")
    return [*lines, f"r = {last}", fuzz.RETURN]


WHOLES = "(n.astype(int) - 4)"
FINE_POINTS = {
    "zeros of whole numbers": [
        *(f"np.copysign(1, {zero})" for zero in ("(n < 0) * -1", "-(t // 2000)", "-t % 1", "0 // -t")),
        *(f"1 / {zero}" for zero in (f"-{WHOLES}", "(-0.1 / n).astype(int)", f"np.fmod({WHOLES}, 2)")),
        *(f"math.pow(-1, t) * {name}(-0.1 / t) * 1.0" for name in ("int", "round", "math.ceil")),
        f"np.round({WHOLES}, -1)",
    ],
    "types that hang on t": [
        "2 ** -(t // 12)",
        "(t - 20) ** (t % 3 - 1)",
        "(n.astype(int) // 2 ** -(t // 12)).dtype.num",
        "(m > 0) * -MIXED[t % 5]",
    ],
    "truths": [
        "(m > 0) + (n > 2)",
        "(t > 5) + (t > 10)",
        "np.greater(t, 5) + (t > 10)",
        "np.add(m > 0, n > 2, dtype=int)",
    ],
    "division": [
        f"t // {WHOLES}",
        f"t % {WHOLES}",
        "np.int64(7) // (t - 12)",
        "7 // (t - 12)",
        "1.0 % (t - 12)",
    ],
    "large whole numbers": [
        "math.log(t**9)",
        "float((-t) ** 7)",
        "t**6 / n",
        "1.0 / (t * 3**30)",
        "float(9749 ** (t % 9))",
    ],
    "powers": [
        *(
            f"{base} ** {power}"
            for base in ("(t * 0.37)", "np.int64(t)", "np.log(t)")
            for power in ("F64", "-2.7", "I64")
        ),
        *("np.power(F64, t / 7)", "F64 ** (t / 7)", "np.power(m, t / 4 - 2)", "m ** np.full(m.shape, 0.5)"),
        *(
            "np.array(t * 0.37) ** 1.7",
            f"({WHOLES} % 17) ** 13",
            "np.log(BACK) * t",
            "TABLE.max() ** (t / 7)",
            "math.sqrt(-math.inf * t)",
        ),
    ],
    "zeros at a limit": [
        *(
            f"np.clip(m, {limits})"
            for limits in ("0.0, 1", "-1, -0.0", "0 * n, 1", "0.0, None", "-1, -0.0 * n")
        ),
        *(
            "np.maximum(m, 0)",
            "np.minimum(-0.0, m)",
            "np.arctan2(m * (t - 12), K)",
            "np.copysign(n, (t - 12) * 0.0)",
        ),
    ],
    "aliasing": [
        *(
            f"a = m + 1; b = {view}; a += t; b"
            for view in (
                "np.broadcast_to(a, m.shape)",
                "a[:]",
                "a[...]",
                "np.asarray(a)",
                "np.array(a)",
                "+a",
            )
        ),
        *(f"a = m + 1; b = a.astype({kind}, copy=False); a *= 2; b" for kind in ("float", "bool")),
        *(f"a = m + 1; np.nan_to_num(a, {copy}); a" for copy in ("-1.0", "False")),
        *(
            f"a = {number}; b = a; b += 1; a"
            for number in ("np.array(t)", "np.int64(t)", "np.where(t > 5, t, 0)")
        ),
        "a = m + 1; b = np.broadcast_to(a, m.shape); b += 1; a",
        "a = m + 1; b = a[m > 0]; b += 1; a",
        "a = np.array(2.0); np.multiply(a, 2, out=a)",
        "a = np.array(t / 4); np.round(np.float64(t / 7), 1, a)",
        "a = m + 1; np.clip(m, 0, 1, a); a",
    ],
}


@pytest.mark.parametrize("kind", FINE_POINTS)
def test_a_fine_point_compiles_and_equals_plain_python(kind):
    cases = [lines_of(text) for text in FINE_POINTS[kind]]
    check(cases, [("same", "raises")] * len(cases))


def test_what_numpy_leaves_open_or_a_float_cannot_hold_stops():
    texts = [
        "t**7 % 3",
        "t**7 + 1 - t**7",
        "a = t**7; 1 / a",
        "a = t**7; a > 1e21",
        "a = t**7; a * 3 * 1.0",
        "m.astype(int)",
    ]
    texts += ["1 / np.fmax(m, 0)", "np.copysign(1, m)", "a = t**13; float(a)"]
    check([lines_of(text) for text in texts], ["stops"] * len(texts))


def test_random_programs():
    rng = random.Random(0)
    assert check([fuzz.random_program(rng) for _ in range(10)], [ANY] * 10)["same"] > 5


@pytest.mark.parametrize(
    ("key", "other"), [(operator.add, operator.sub), (operator.floordiv, operator.truediv)]
)
def test_a_wrong_entry_is_found(monkeypatch, capsys, key, other):
    monkeypatch.setitem(OPERATIONS, key, OPERATIONS[other])
    # One round, which is all on this entry.
    monkeypatch.setattr(fuzz, "time", types.SimpleNamespace(monotonic=iter([0, 0, 100]).__next__))
    monkeypatch.setattr(fuzz, "draw_cases", lambda _: list(fuzz.usual_cases(key)))
    assert fuzz.run(minutes=1, seed=0) == 1
    assert "def index(m, n, t, level, noise):" in capsys.readouterr().out
