"""Makes calls of the entries on the list of what a rule may use, and plays each as machine code and as plain Python."""

import contextlib
import copy
import enum
import inspect
import io
import itertools
import math
import operator
import random
import re
import warnings
from collections import namedtuple
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from types import GetSetDescriptorType, MemberDescriptorType

import numpy as np
import satisfice as sf
import scipy.optimize
import scipy.stats
from satisfice import _core
from satisfice._compile import linking
from satisfice._compile.foreign import Foreign
from satisfice._compile.rule import kinds, library, primitives  # noqa: F401
from satisfice._compile.rule.listing import ASKED, CLIP, FORMS, entry_of, is_ufunc
from satisfice._compile.rule.outside import Node, Outside
from satisfice._compile.rule.writer import Writer, constant
from satisfice._engine.compiled import prepared
from satisfice._engine.plan import make_plan
from satisfice._engine.rules import first_stats
from satisfice._policies import Own
from satisfice._policies.rng import Rng
from satisfice.reference.history import Histories
from scipy import special

linking.load()
PLAN = make_plan(sf.Problem.gaussian([0, 1, 2], 1), {}, horizon=1, runs=1, seed=1, engine="fast")
WHOLES = [0, 1, 1, 2, 2, 3, 5, 7, -1, -1, -2, -3, 64, 1000]
LARGE = [2**31, 2**53 + 1, -(2**53) - 1, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, 0.5, 1.0, -1.0, 2.0, 2.5, -2.5, 0.1, 3.0]
ODD = [math.inf, -math.inf, math.nan, 1e300, -1e-300, 5e-324, 2.0**53, 2.0**63, 1e16]


class Mode(enum.Enum):
    A, B = 1, "b"


class Level(enum.IntEnum):
    LOW, HIGH = 0, 2


Pair = namedtuple("Pair", "first second")
NAMES = {"sf": sf, "np": np, "math": math, "operator": operator, "itertools": itertools, "special": special}
NAMES |= {
    "Mode": Mode,
    "Level": Level,
    "Pair": Pair,
    "SETTINGS": {"a": 1, "b": 2.5},
    "TABLE": np.arange(8.0)[::2],
}


def values(draw, size=None, is_wild=False):
    """The rule's fields. The kinds are the same whatever is drawn, if the size is 3."""
    size = draw.choice([0, 1, 1, 2, 3, 3, 4, 9, 20, 140]) if size is None else size

    def whole():
        return draw.choice(LARGE if is_wild and draw.random() < 0.15 else WHOLES)

    def real():
        if is_wild and draw.random() < 0.15:
            return draw.choice(ODD)
        return (
            draw.choice(FLOATS)
            if draw.random() < 0.3
            else draw.gauss(0.5, 1) * 10 ** draw.choice([0, 0, 0, 2])
        )

    def some(make, count=None):
        is_odd = is_wild and draw.random() < 0.1
        return [make() for _ in range(draw.randrange(4) if is_odd else size if count is None else count)]

    def truth():
        return draw.random() < 0.5

    def mixed(*makers):
        return [
            makers[place % len(makers) if size == 3 else draw.randrange(len(makers))]()
            for place in range(size)
        ]

    width = min(size, 9)
    return {
        "b": truth(),
        "i": whole(),
        "j": draw.randrange(max(size, 1)),
        "x": real(),
        "y": draw.random(),
        "nb": np.bool_(truth()),
        "ni": np.int64(whole()),
        "nx": np.float64(real()),
        "bs": some(truth),
        "js": some(whole),
        "xs": some(real),
        "ns": some(lambda: np.float64(real())),
        "mixed": mixed(whole, real, truth),
        "blend": mixed(real, lambda: np.float64(real()), whole),
        "pairs": some(lambda: (real(), whole()), width),
        "nested": [[real() for _ in range(width)] for _ in range(width)],
        "t": (whole(), real()),
        "d": {whole(): real() for _ in range(size)},
        "mask": np.array(some(truth), bool),
        "k": np.array(some(whole), int),
        "places": np.array(some(lambda: draw.randrange(-size, size) if size else 0), int),
        "u": np.array(some(real), float),
        "v": np.array(some(draw.random), float),
        "rising": np.sort(np.array(some(real), float)),
        "m": np.array([real() for _ in range(width**2)], float).reshape(width, width) + 9 * np.eye(width),
        "km": np.array([whole() for _ in range(2 * width)], int).reshape(2, width),
        "zero": np.array(real()),
    }


FIELDS = list(values(random.Random(0), 3))
CONSTANTS = [
    "0",
    "1",
    "-1",
    "2",
    "0.5",
    "2.0",
    "True",
    "False",
    "None",
    "()",
    "(2, 3)",
    "(-1, 1)",
    "'text'",
    "'stable'",
    "'right'",
]
CONSTANTS += [
    "float",
    "int",
    "bool",
    "np.float64",
    "np.float32",
    "Mode.A",
    "Level.HIGH",
    "SETTINGS",
    "'inf'",
    "'{}!'",
]
CONSTANTS += ["slice(1, None)", "slice(None, None, -1)", "..."]
VIEWS = [
    "$u[1:]",
    "$u[:-1]",
    "$u[::-1]",
    "$u[::2]",
    "$k[1:]",
    "$m.T",
    "$m[:, 0]",
    "$m[:, :2]",
    "$m[0]",
    "$v[:, None]",
    "$v[:, None, None]",
]
OTHERS = [
    "range($j)",
    "range($j, -2, -2)",
    "slice($j, None)",
    "slice($ni, $j, -1)",
    "slice(None, $j, 2)",
    "TABLE",
]
OTHERS += [
    "($j, $j)",
    "($j, slice(None))",
    "(None, slice($j))",
    "($u, $v)",
    "($x, $y, $nx)",
    "Pair($i, $x)",
    "[$j, 0]",
    "[$u, $k, $xs]",
    "[$v, $v * 2]",
    "($x, $u, $j)",
]
OTHERS += [
    "iter($xs)",
    "(z for z in $js)",
    "zip($js, $xs)",
    "(lambda z: -z)",
    "abs",
    "stats.means",
    "stats.counts",
    "$xs[0]",
    "$js[-1]",
    "range(-3, $j + 3)",
]
ARGUMENTS = [*(f"${name}" for name in FIELDS), *CONSTANTS, *VIEWS, *OTHERS]
CURVES = ["(lambda z, *more: z**3 - 0.1 * len(more) - $y)", "(lambda z, *_: np.tanh($y - z))"]
KEYWORDS = {
    "key": ["None", "abs", "(lambda z: z % 2)"],
    "axis": ["0", "1", "-1", "None"],
    "out": ["$u", "$k"],
}
KEYWORDS |= {
    "dtype": ["float", "int", "bool", "np.float32"],
    "kind": ["'stable'", "None"],
    "side": ["'right'"],
}
KEYWORDS |= {
    "method": ["'bounded'", "'lower'", "'higher'", "'inverted_cdf'", "'linear'"],
    "minlength": ["$j"],
    "ddof": ["1", "$j"],
    "reverse": ["True", "$b"],
    "keepdims": ["True"],
    "strict": ["True"],
    "where": ["$mask"],
}


def name_of(entry):
    if isinstance(entry_of(entry), Foreign):
        return str(entry_of(entry))
    if isinstance(entry, np.ufunc):
        return f"{'numpy' if getattr(np, entry.__name__, None) is entry else 'special'}.{entry.__name__}"
    owner = getattr(entry, "__objclass__", None)
    return f"{owner.__name__ if owner else getattr(entry, '__module__', None) or 'np'}.{entry.__name__}"


def entries():
    """All that a user can call, by name. Each element-wise function counts by itself."""
    inner = (
        x
        for x in [*FORMS, *ASKED]
        if isinstance(x, Foreign)
        or (not isinstance(x, str) and "_compile" not in str(getattr(x, "__module__", "")))
    )
    inner = (x for x in inner if getattr(x, "__objclass__", None) is not kinds.Minimum)
    public = [
        x.find() if isinstance(x, Foreign) else x
        for x in inner
        if x not in (np.ufunc, Rng._draw, Rng._places)
    ]
    ufuncs = [x for home in (np, special) for x in vars(home).values() if is_ufunc(x)]
    return dict(sorted({name_of(x): x for x in [*public, *ufuncs] if x is not CLIP}.items()))


def space(fields):
    stats = first_stats(Own(lambda *_: 0), PLAN.problem, 1)
    stats._rewards = Histories(3)
    return NAMES | {"self": type("Fields", (), fields)(), "stats": stats, "rng": Rng(1, 0)}


@contextlib.contextmanager
def quietly():
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        contextlib.redirect_stdout(io.StringIO()) as out,
    ):
        yield out


def shape_of(text, fields):
    """What the compiler takes an argument for."""
    value = eval(text.replace("$", "self."), space(fields))
    if isinstance(value, Iterator):
        return kinds.Record(kinds.Generator(None, ()), ())
    if text in CONSTANTS and not isinstance(value, dict | enum.Enum):
        return constant(value).shape
    if isinstance(value, slice):
        return kinds.Record(slice, ((kinds.Number(int),),) * 3)
    if isinstance(value, tuple) and any(isinstance(item, slice) for item in value):
        return kinds.Record(tuple, tuple(constant(item).kind for item in value))
    if text == "SETTINGS":
        return kinds.Known(value, 1, 1)
    return (
        Outside(Writer(), (value,)).kind_of(value, lambda: Node(0), False)[0]
        if not callable(value)
        else kinds.known(value)
    )


SHAPES = {text: shape_of(text, values(random.Random(0), 3)) for text in ARGUMENTS}


def written(entry, given, named=None):
    """The text of a call. `F` is the entry."""
    rest = [*given, *(f"{name}={text}" for name, text in (named or {}).items())]
    owner = getattr(entry, "__objclass__", None)
    if isinstance(entry, GetSetDescriptorType | MemberDescriptorType):
        return f"({given[0] if given else '$u'}).{entry.__name__}"
    if owner is np.ufunc:
        return f"np.{['add', 'maximum'][len(''.join(rest)) % 2]}.{entry.__name__}({', '.join(rest)})"
    if getattr(Rng, entry.__name__, None) is entry:
        return f"rng.{entry.__name__}({', '.join(rest[1:])})"
    if entry is sf.Stats.rewards:
        return f"stats.rewards({', '.join(rest[1:])})"
    if owner and given and issubclass(kinds.python_type(SHAPES[given[0]]), owner):
        return f"({given[0]}).{entry.__name__}({', '.join(rest[1:])})"
    return f"F({', '.join(rest)})"


def for_form(draw, entry, form):
    """A call that the form would take, by the tests on its parameters."""
    given, named = [], {}
    for name, parameter in form.signature.parameters.items():
        fitting = [text for text in ARGUMENTS if form.test_of(name)(SHAPES[text])]
        fitting = {"f": CURVES, "joiner": ["np.r_"]}.get(name, fitting)
        if parameter.kind is parameter.VAR_POSITIONAL:
            given += draw.choices(fitting, k=getattr(entry, "nin", draw.randrange(3)))
        elif parameter.kind is parameter.VAR_KEYWORD or (
            parameter.default is not parameter.empty and draw.random() < 0.5
        ):
            break
        elif parameter.kind is parameter.POSITIONAL_ONLY or name == "self":
            given.append(draw.choice(fitting))
        elif named or parameter.kind is parameter.KEYWORD_ONLY or draw.random() < 0.3:
            named[name] = draw.choice(KEYWORDS.get(name, fitting))
        else:
            given.append(draw.choice(fitting))
    is_taken = form.when is None or form.when(*(SHAPES.get(text) for text in given))
    return written(entry, given, dict(draw.sample(sorted(named.items()), len(named)))) if is_taken else None


def at_random(draw, entry):
    """Any arguments, and a name from the function's own signature."""
    pool = draw.choice(
        [
            ARGUMENTS,
            [f"${name}" for name in FIELDS],
            ["$u", "$v", "$k", "$m", "$y", "$j", "$rising", "1", "-1"],
        ]
    )
    given, names = (
        draw.choices(pool, k=getattr(entry, "nin", draw.choice([1, 1, 2, 2, 3, 4]))),
        list(KEYWORDS),
    )
    with contextlib.suppress(ValueError, TypeError):
        names = list(inspect.signature(entry).parameters) or names
    name = draw.choice(names)
    return written(entry, given, {name: draw.choice(KEYWORDS.get(name, pool))} if draw.random() < 0.3 else {})


def is_safe(entry, text):
    """Otherwise NumPy leaves some of the result to chance, as NumPy 1 does when it deletes from a scalar."""
    if entry is np.delete and re.match(r"F\(\$n[bix]\b", text):
        return False
    return not ("where=" in text and "out=" not in text)


def tried(entry, text):
    """The statement for a call that plain Python takes, or None if it raises."""
    try:
        with quietly():
            result = eval(text.replace("$", "self."), space(values(random.Random(1), 3)) | {"F": entry})
            is_lazy = isinstance(result, Iterator | KeysView | ValuesView | ItemsView)
            list(result) if is_lazy else None
    except Exception:
        return None
    if entry is scipy.optimize.minimize_scalar:
        return f"found = {text}; self.result = found.x, found.fun, found.success"
    if entry in (np.empty, np.empty_like):
        return f"self.result = {text}; self.result[...] = 1"
    if isinstance(result, str):
        return f"print({text})"
    return f"self.result = list({text})" if is_lazy else f"self.result = {text}"


def calls(draw, entry, count):
    """So many statements for each form of the entry and so many others, of which most run in plain Python."""
    makers = [lambda form=form: for_form(draw, entry, form) for form in FORMS.get(entry_of(entry), [])]
    found = {}
    for make in [*makers, lambda: at_random(draw, entry)]:
        wanted, raising = len(found) + count + (0 if makers else 2), None
        for _ in range(400):
            if (text := make()) and is_safe(entry, text):
                if statement := tried(entry, text):
                    found[statement] = None
                raising = raising or (None if statement else f"self.result = {text}")
            if len(found) >= wanted:
                break
        found |= {raising: None} if raising and draw.random() < 0.5 else {}
    return [statement.replace("$", "self.") for statement in found]


def rule_of(statements, entry):
    """Statement number `case` is on line `case + 4`."""
    lines = [
        f"  if self.case == {case}: {text.replace('self.result', f'self.result{case}')}"
        for case, text in enumerate(statements)
    ]
    source = "\n".join(
        ["class Generated(sf.Rule):", " opening = 0", " def choose(self, stats, rng):", *lines, "  return 0"]
    )
    with warnings.catch_warnings(action="ignore"):
        exec(
            compile(source, "<generated>", "exec"),
            scope := NAMES | {"F": entry, "__name__": "generated_rules"},
        )
    return scope["Generated"]


def made(kind, fields, case):
    vars(rule := kind()).update(copy.deepcopy(fields), case=case)
    return rule


def as_machine_code(rule):
    """The fields afterwards and the next draw, or else why it failed."""
    policy = Own(sf.compiled(rule))
    vars(policy)["fields"] = {}
    compiled = prepared(PLAN, policy)
    audit = _core.Audit([(0, 1)], 2**30, [0] * len(compiled.machine.unchecked))
    try:
        PLAN.job(policy).play(compiled.kernel(audit), (0, 1), 1, lambda _: None)
    except _core.Failed as failed:
        return compiled.fitted.fault(failed.args[0]["fault"])[0]
    heap, rng = audit.pop()["after"]
    return compiled.fitted.fields_in(heap), rng.uniform()


def described(fields, names):
    """Each value to its last bit and with its exact type, and which of them share their memory."""
    seen = []

    def text(value):
        if isinstance(value, np.ndarray):
            shared = [
                at
                for at, other in enumerate(seen)
                if isinstance(other, np.ndarray) and np.shares_memory(value, other)
            ]
            seen.append(value)
            order = [
                stride
                for size, stride in zip(value.shape, value.strides, strict=True)
                if size > 1 and value.size
            ]
            return (
                value.dtype.name,
                value.shape,
                repr(value.tolist()),
                np.argsort(np.abs(order)).tolist(),
                shared,
            )
        if isinstance(value, list | dict):
            if earlier := [at for at, other in enumerate(seen) if other is value]:
                return earlier
            seen.append(value)
        if isinstance(value, list | tuple | dict):
            return type(value).__name__, [
                text(item) for item in (value.items() if isinstance(value, dict) else value)
            ]
        return type(value).__name__, repr(value)

    return {name: text(fields[name]) for name in sorted(names)}


def outcome(kind, fields, case):
    """It is "same", "raises", or the reason for which only the machine code stops. It fails if the two differ."""
    with quietly() as printed:
        compiled = as_machine_code(made(kind, fields, case))
    plain, scope = made(kind, fields, case), space({})
    chosen = None
    with contextlib.suppress(Exception), quietly() as plainly_printed:
        chosen = plain.choose(scope["stats"], scope["rng"])
    if chosen is None:
        assert isinstance(compiled, str), "the engines part: only plain Python raises"
        return "raises"
    assert compiled, "the engines part: only the machine code fails, and gives no reason"
    if isinstance(compiled, str):
        return compiled
    assert compiled[0].keys() >= vars(plain).keys() - fields.keys(), "the engines part in their fields"
    ours, theirs = described(compiled[0], compiled[0]), described(vars(plain), compiled[0])
    for name in ours:
        assert ours[name] == theirs[name], f"the engines part in {name}: {ours[name]} for {theirs[name]}"
    assert compiled[1] == scope["rng"].uniform(), "the engines part in their draws"
    assert printed.getvalue() == plainly_printed.getvalue(), "the engines part in what they print"
    return "same"


# With a large count, plain Python would take for ever or all memory. So would its SVD of an infinity.
_COUNTING = re.compile(
    "range|mul|pow|shift|zeros|ones|empty|full|eye|identity|space|repeat|tile|rng|factorial|comb|diff|histogram"
    "|split|bincount|round|diag|tri|special|stats|kron|pinv|norm$"
)


def check(entry, draw, count, trials):
    """The outcomes of each statement, which has "refused" if it does not compile."""
    statements, first, outcomes = calls(draw, entry, count), values(draw, 3), {}
    while True:
        try:
            with quietly():
                as_machine_code(made(kind := rule_of(statements, entry), first, -1))
            break
        except TypeError as error:
            # A refusal names its line.
            case = int(re.search(r"cannot be compiled: .*; at <generated>, line (\d+)", str(error))[1]) - 4
            outcomes[statements.pop(case)] = [f"refused: {error}"]
    is_counting = _COUNTING.search(name_of(entry))
    for trial in range(trials):
        fields = first if trial == 0 else values(draw, is_wild=trial % 2 == 0)
        if is_counting and trial:
            fields = tamed(fields)
        for case, statement in enumerate(statements):
            try:
                outcomes.setdefault(statement, []).append(outcome(kind, fields, case))
            except AssertionError as error:
                used = {
                    name: fields[name] for name in re.findall(r"self\.(\w+)", statement) if name in fields
                }
                raise AssertionError(
                    f"{name_of(entry)}: {statement} with {used!r:.600}: {error!s:.900}"
                ) from None
    return outcomes


def tamed(value):
    """Without large whole numbers."""
    if isinstance(value, dict) and "mask" in value:
        return {name: tamed(x) for name, x in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(tamed, value))
    if isinstance(value, np.ndarray) and value.ndim:
        return np.where(abs(value.astype(float)) > 100, value.dtype.type(5), value)
    return type(value)(5) if isinstance(value, int | float | np.number) and abs(float(value)) > 100 else value
