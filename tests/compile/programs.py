"""Writes random rules, whose variables change their types, share their lists, and pass through loops and closures."""

import re

import numpy as np
import satisfice as sf
from generated import NAMES, described, quietly
from satisfice import _core
from satisfice._engine.compiled import prepared
from satisfice._engine.plan import make_plan
from satisfice._engine.rules import first_stats, play_steps
from satisfice._policies import Own

HORIZON = 90
PLAN = make_plan(sf.Problem.gaussian([0, 0.5, 1], 1), {}, horizon=HORIZON, runs=1, seed=1, engine="fast")

# A capital in angle brackets is filled from its own list: a Number, an Index, a Count, a Truth, a List, an Array, an
# iterable (Each), a Function, a Statement or a Body. A small one is a variable of that sort.
LEAVES = {
    "n": ["p", "q", "self.n", "self.r"],
    "l": ["ls", "ms", "self.ls", "self.ms"],
    "a": ["u", "v", "self.u", "self.v"],
    "N": [
        "<n>",
        "<n>",
        "0",
        "1",
        "-2",
        "0.5",
        "-0.0",
        "True",
        "stats.t",
        "stats.level",
        "rng.uniform()",
        "stats.last_arm",
    ],
    "I": ["0", "-1", "stats.t % 3", "rng.pick(stats.arms)", "np.int64(1)"],
    "C": ["2", "stats.t % 4", "len(stats.arms)"],
    "T": ["stats.t % 2", "stats.t > 70", "rng.uniform() < 0.5", "self.o is None", "self.mode == 'a'"],
    "L": ["<l>", "<l>", "list(stats.means)", "stats.counts[:]", "self.row.copy()", "[1, 2.5, True]"],
    "A": ["<a>", "<a>", "np.array(stats.means)", "np.array(stats.counts)", "np.zeros(3)", "np.arange(3)"],
    "E": [
        "<l>",
        "<a>",
        "stats.arms",
        "stats.means",
        "(1, 0.5)",
        "range(<C>)",
        "self.row",
        "[r for _, r in stats.news]",
    ],
    "F": [
        "abs",
        "float",
        "(lambda z: -z)",
        "(lambda z, k=<n>: z * k)",
        "(lambda z: z + p)",
        "self.method",
        "helper",
    ],
    "S": ["<n> = <N>", "<l> = <L>", "<a> = <A>"],
}
_SIGNS = ["+", "-", "*", "+", "-", "*", "/", "//", "%"]
GROWN = {
    "N": [
        *(f"(<N> {sign} <N>)" for sign in _SIGNS),
        *(
            "(<T>)",
            "(-<N>)",
            "abs(<N>)",
            "(<N> if <T> else <N>)",
            "(<N> or <N>)",
            "(<N> and <N>)",
            "(<N> ** 2)",
        ),
        *(
            "2 ** (1 - <C>)",
            "abs(<N>) ** 0.5",
            "max(<N>, <N>)",
            "min(<N>, <N>, <N>)",
            "int(<N>)",
            "round(<N>)",
        ),
        *(
            "<L>[<I>]",
            "<A>[<I>]",
            "self.row[<I>]",
            "sum(<E>)",
            "max(<E>, default=<N>)",
            "min(<L>, key=<F>)",
            "len(<L>)",
        ),
        *(
            "<A>.sum()",
            "<A>.mean()",
            "<A>.max()",
            "np.argmax(<A>)",
            "np.std(<A>)",
            "(<A> @ <A>)",
            "np.median(<L>)",
        ),
        *(
            "math.log(1 + abs(<N>))",
            "np.tanh(1.0 * <N>)",
            "<F>(<N>)",
            "next(iter(<E>), <N>)",
            "rng.argmax(<L>)",
        ),
        *(
            "self.table.get(<I>, <N>)",
            "(self.o or 0)",
            "(q := <N>)",
            "self.pair[stats.t % 2]",
            "np.clip(<N>, -1, 1.5)",
        ),
        *(
            "self.nested[<I>][<I>]",
            "self.grid[<I>, <I>]",
            "<L>.count(<N>)",
            "max((z, k) for k, z in enumerate(<L>))[1]",
        ),
        *(
            "np.sum(<L>)",
            "self.late",
            "len(self.stack)",
            "self.arrays[-1][<I>]",
            "SETTINGS['b']",
            "TABLE[<I>]",
        ),
    ],
    "T": [
        *(f"<N> {sign} <N>" for sign in ("<", "<=", "==", "!=", ">")),
        *(
            "not <N>",
            "<N> < <N> <= <N>",
            "(<T> and <T>)",
            "(<T> or <T>)",
            "<N> in <L>",
            "any(z > <N> for z in <E>)",
        ),
        *(
            "all(<E>)",
            "isinstance(<N>, int)",
            "isinstance(<N>, (float, bool))",
            "<l> is <l>",
            "<L> == <L>",
            "<L> < <L>",
        ),
        *(
            "(<A> > <N>).any()",
            "<I> in self.table",
            "self.mode in ('b', 'c')",
            "self.state is Mode.A",
            "bool(self.stack)",
        ),
    ],
    "L": [
        *(
            "[<N>, <N>, <N>]",
            "[<N>] * 3",
            "[<N> for _ in stats.arms]",
            "[<F>(z) for z in <L>]",
            "list(<A>)",
            "<A>.tolist()",
        ),
        *(
            "sorted(<L>)",
            "sorted(<L>, key=<F>, reverse=bool(<T>))",
            "<L>[::-1]",
            "(<L> + <L>)[1:4]",
            "self.nested[<I>]",
        ),
        *(
            "(<L> if <T> else <L>)",
            "[y * z for y, z in zip(<L>, <A>)]",
            "list(map(<F>, <L>))",
            "[*<L>[1:], <N>]",
        ),
        *("rng.normals(3)", "same(<L>)", "list(reversed(<L>))", "[sum(y * z for y in <E>) for z in <L>]"),
    ],
    "A": [
        *(f"(<A> {sign} <{other}>)" for sign in "+-*/" for other in "AN"),
        *(
            "np.array(<L>)",
            "np.asarray(<A>)",
            "<A>[::-1]",
            "<A>.copy()",
            "np.where(<A> > <N>, <A>, <N>)",
            "(<A> ** 2)",
        ),
        *(
            "np.exp(-abs(<A> * 1.0))",
            "np.maximum(<A>, <N>)",
            "np.cumsum(<A>)",
            "np.argsort(<A>)",
            "np.sort(<A>)",
        ),
        *(
            "self.grid[<I>]",
            "self.grid[:, <I>]",
            "self.grid.sum(axis=1)",
            "self.grid.T[<I>]",
            "np.full(3, <N>)",
        ),
        *(
            "(<A> if <T> else <A>)",
            "same(<A>)",
            "<A>[[2, 0, 0]]",
            "np.roll(<A>, 1)",
            "self.arrays[0]",
            "(<L> * <A>)",
        ),
        *("<A>.astype(float)", "np.append(<A>, <N>)[1:]", "np.clip(<A>, 0, 2.5)"),
    ],
    "E": [
        *(
            "<L>",
            "<A>",
            "(<N> for _ in <E>)",
            "(z for z in <E> if <T>)",
            "filter(None, <E>)",
            "self.table.values()",
        ),
        *(
            "twice(<N>, <E>)",
            "(y + z for y in <E> for z in <E>)",
            "range(<C>, -1, -1)",
            "<A>[<A> > <N>]",
            "self.stack[-3:]",
        ),
    ],
    "S": [
        *(
            "<n> = <N>",
            "<l> = <L>",
            "<a> = <A>",
            "<n> += <N>",
            "<n>, <n> = <N>, <N>",
            "<l>, <l> = <l>, <l>",
            "<l> = <l> = <L>",
        ),
        *(
            "<a>, <a> = <a>, <a>",
            "<l>[<I>] = <N>",
            "<a>[<I>] = <N>",
            "<a>[<I>] += <N>",
            "self.row[<I>] = <N>",
            "<a> += <A>",
        ),
        *(
            "<a>[1:] += <a>[:-1]",
            "<a>[:] = <A>",
            "<a> *= <N>",
            "<a>[<A> > <N>] = <N>",
            "<l>.append(<N>); <l>.pop(0) if len(<l>) > 3 else None",
        ),
        *(
            "<l>.sort()",
            "<l>.reverse()",
            "<l>[:] = <L>",
            "self.o = <N> if <T> else None",
            "self.mode = 'b' if <T> else 'a'",
        ),
        *(
            "self.table[<I>] = <N>",
            "self.table.pop(<I>, None)",
            "self.nested[<I>] = <L>",
            "self.pair = (<N>, <N>)",
        ),
        *(
            "self.stack.append(<N>)",
            "self.stack and self.stack.pop()",
            "self.arrays.append(<A>); del self.arrays[0]",
        ),
        *(
            "self.grid[<I>] = <A>",
            "self.grid *= 0.5",
            "self.state = Mode.B if <T> else Mode.A",
            "print(repr(<N>), <L>)",
        ),
        *(
            "<n>, <n>, _ = <L>",
            "self.nested.reverse()",
            "self.stack = [<N>]",
            "self.row = <L>",
            "self.late = <N>",
        ),
        *[
            "if <T>:<B>",
            "if <T>:<B>\nelse:<B>",
            "for q in <E>:<B>",
            "for _ in range(<C>):<B>\n if <T>: break\nelse:<B>",
        ]
        * 3,
        *(
            "for k, p in enumerate(<E>):\n if <T>: continue<B>",
            "if <T>: return <I> % 3",
            "for _ in <E>:\n if <T>: return 1<B>",
        ),
        *["w = 0\nwhile (w := w + 1) < 3 and <T>:\n <n> = <N>\n <l>, <a> = <L>, <A>"] * 2,
        "def inner(z):\n nonlocal p, ls\n p, ls = z, <L>\n return <N>\nq = inner(<N>) + inner(<N>)",
    ],
}

HEAD = """
def helper(z, scale=2):
    return z * scale if z else 1

def same(thing):
    return thing

def twice(first, rest):
    yield first
    for z in rest:
        yield z

class Written(sf.Rule):
    row: list = sf.per_arm(0)

    def __init__(self):
        self.n, self.r, self.o, self.mode, self.state, self.pair = 1, 0.25, None, "a", Mode.A, (1, 0.5)
        self.ls, self.ms, self.u, self.v = [0, 1, 2], [0.5, 1.5, -1.0], np.array([1.0, 2, 3]), np.array([3, 1, 2])
        self.table, self.stack, self.nested, self.late = {0: 1.0}, [], [[1, 2, 3], self.ms, [0.0] * 3], 0
        self.grid, self.arrays = np.arange(9.0).reshape(3, 3), [self.u, np.ones(3)]

    def method(self, z):
        self.r = z
        return self.n

    def choose(self, stats, rng):
        p, q, ls, ms, u, v = 2, 0.5, [3, 1, 2], self.ms, np.ones(3), self.u
"""
TAIL = "self.kept = p, q, ls, ms, u, v\nreturn stats.t // 9 % 3"


def filled(draw, sort, depth):
    if sort == "B":
        lines = "\n".join(filled(draw, "S", depth) for _ in range(draw.choice([1, 1, 2])))
        return "".join(f"\n {line}" for line in lines.splitlines())
    text = draw.choice(
        GROWN[sort] if sort in GROWN and depth > 0 and (sort == "S" or draw.random() < 0.7) else LEAVES[sort]
    )
    return re.sub("<([A-Za-z])>", lambda hole: filled(draw, hole[1], depth - 1), text)


def source_of(statements):
    return HEAD + "".join(f"        {line}\n" for line in "\n".join([*statements, TAIL]).splitlines())


def rule_of(source):
    with quietly():
        exec(compile(source, "<written>", "exec"), scope := NAMES | {"__name__": "written_rules"})
    return scope["Written"]()


class Endless(BaseException):
    pass


def plainly(source):
    """The arms, the rule afterwards and what it printed, or else the step at which it raises."""
    rule, policy = rule_of(source), Own(rule_of(source))
    stats, environment = (
        first_stats(policy, PLAN.problem, HORIZON),
        _core.Environment(PLAN.job(policy, True), 0),
    )
    with quietly() as printed:
        try:
            curves = play_steps(policy, rule, stats, PLAN, 0, environment, lambda _: None)
        except Exception:
            return stats.t
    return environment.finish(curves)["stretches"], rule, printed.getvalue()


def write(draw):
    """Most such rules run to the horizon."""
    statements = []
    for _ in range(draw.randrange(4, 14)):
        longer = [*statements, filled(draw, "S", draw.choice([2, 2, 3]))]
        # A loop over a list that grows in it would never end, and a power of whole numbers can take as long.
        if re.search(r"for.*:(.|\n)*\.append", longer[-1]) or not is_tame(source_of(longer)):
            continue
        if not isinstance(plainly(source_of(longer)), int) or draw.random() < 0.03:
            statements = longer
    return source_of(statements)


def is_tame(source):
    """Whether it is Python, and its whole numbers stay short."""
    guard = "        if max(len(repr(x)) for x in vars(self).values()) > 3000: raise Endless\n"
    try:
        plainly(source.replace("        p, q, ls, ms, u, v = 2", f"{guard}        p, q, ls, ms, u, v = 2"))
    except (SyntaxError, Endless):
        return False
    return True


NAMES["Endless"] = Endless


def outcome(source):
    """It is "same", "raises", or why only the machine code stops or is refused. It fails if the two differ."""
    plain, policy = plainly(source), Own(sf.compiled(rule_of(source)))
    try:
        compiled = prepared(PLAN, policy)
    except TypeError as error:
        if "cannot be compiled" not in str(error):
            raise
        return f"refused: {error}"
    audit = _core.Audit([(0, HORIZON)], 2**30, [0] * len(compiled.machine.unchecked))
    try:
        with quietly() as printed:
            pulls = PLAN.job(policy).play(compiled.kernel(audit), (0, 1), 1, lambda _: None)["pulls"]
    except _core.Failed as failed:
        scene = failed.args[0]
        if plain == scene["step"]:
            return "raises"
        reason = compiled.fitted.fault(scene["fault"])[0]
        assert reason, (
            f"the engines part: only the machine code fails at step {scene['step']}, and gives no reason"
        )
        assert not isinstance(plain, int) or plain > scene["step"], (
            f"the engines part: plain Python raises at step {plain}"
        )
        return reason
    assert not isinstance(plain, int), f"the engines part: only plain Python raises, at step {plain}"
    arms, rule, plainly_printed = plain
    assert pulls.tolist() == np.bincount(arms[0::3], arms[1::3], 3).tolist(), "the engines part in their arms"
    assert printed.getvalue() == plainly_printed, "the engines part in what they print"
    fields = compiled.fitted.fields_in(audit.pop()["after"][0])
    ours, theirs = described(fields, fields), described(vars(rule), fields)
    for name in ours:
        assert ours[name] == theirs[name], f"the engines part in {name}: {ours[name]} for {theirs[name]}"
    return "same"
