"""Rewrites numba's form of a function, before it has types, so that everyday Python compiles and means the same."""

import inspect
import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir, ir_utils
from numba.core.analysis import compute_cfg_from_blocks
from numba.extending import intrinsic

from ..refusal import Refusal
from . import arrays
from .builtins import STRAYING
from .editing import Writer, definition, expressions, known_value, line_at, put_before, reads
from .fields import SET, TEXT, Self
from .inlining import write_out_one
from .kinds import DRAWS
from .rows import fail_if

_SUMS = {"sum": arrays.total, "mean": arrays.mean}
_TAKE_NONE = (operator.is_, operator.is_not, operator.eq, operator.ne, operator.not_, operator.contains)


@intrinsic
def _require(_: object, truth: Any) -> Any:
    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        fail_if(context, builder, builder.not_(given[0]))
        return context.get_dummy_value()

    return types.none(types.boolean), generate


@intrinsic
def _as_text(_: object, text: Any) -> Any:
    return TEXT(TEXT), lambda context, builder, _, given: given[0]


def _mend_calls(function: Any) -> None:
    for block, statement in expressions(function, "call"):
        call, writer = statement.value, Writer(block.scope, statement.loc)
        callee, known = definition(function, call.func), known_value(function, call.func)
        if getattr(callee, "op", None) == "getattr" and callee.attr == "__getitem__":
            statement.value = ir.Expr.getitem(callee.value, call.args[0], statement.loc)
        elif getattr(callee, "op", None) == "getattr" and callee.attr == "sort" and "key" in dict(call.kws):
            raise Refusal("numba's sort changes the order of ties; use sorted", line_at(statement.loc))
        elif getattr(callee, "attr", None) in _SUMS and known is None and not call.args and not call.kws:
            call.func, call.args = writer.known(_SUMS[callee.attr]), [callee.value]
            put_before(block, statement, writer)
        elif known is hasattr or known is getattr:
            raise Refusal(
                "a field must exist from the start; declare it, as None if need be", line_at(statement.loc)
            )
        elif inspect.isroutine(known) and (like := STRAYING.get((known, len(call.args) + len(call.kws)))):
            raise Refusal(
                f"numba's {known.__name__} gives other numbers than Python's; use {like}",
                line_at(statement.loc),
            )
        elif known is super:
            raise Refusal(
                "super() is not compiled; call the method by its class, as in Base.choose(self, …)",
                line_at(statement.loc),
            )
        elif "random" in str(
            getattr(known, "__module__", None) or type(getattr(known, "__self__", None)).__module__
        ).split("."):
            raise Refusal(DRAWS, line_at(statement.loc))
        elif isinstance(known, np.ufunc) or getattr(known, "__module__", None) == "numpy":
            # A constant may have to stay one, as an axis does.
            call.args = [
                x if known_value(function, x) is not None else writer.call(arrays.as_array, x)
                for x in call.args
            ]
            if arrays.has_own_bits(known) and len(call.args) == known.nin and not call.kws:
                call.func = writer.known(arrays.through_numpy(known))
            elif (known is np.sum or known is np.mean) and len(call.args) == 1 and not call.kws:
                call.func = writer.known(_SUMS[known.__name__])
            elif known is np.array and len(call.args) == 1:
                call.func = writer.known(np.asarray)
                call.args = [writer.call(np.copy, *call.args)]
            put_before(block, statement, writer)


def _mend_powers(function: Any) -> None:
    """numba's `2 ** -k` is 0."""
    for block, statement in expressions(function, "binop"):
        power, writer = statement.value, Writer(block.scope, statement.loc)
        exponent = known_value(function, power.rhs)
        negated = getattr(definition(function, power.rhs), "op", None) == "unary"
        if power.fn.__name__ == "pow" and (negated or (isinstance(exponent, int) and exponent < 0)):
            power.rhs = writer.assign(
                ir.Expr.binop(operator.mul, power.rhs, writer.known(1.0), statement.loc)
            )
            put_before(block, statement, writer)


def _mend_texts(function: Any) -> None:
    """`phase in ("a", "b")` as comparisons, since the texts in a tuple are no constants to numba."""
    for block, statement in expressions(function, "binop"):
        test, writer = statement.value, Writer(block.scope, statement.loc)
        if test.fn is not operator.contains:
            continue
        texts = known_value(function, test.lhs)
        if getattr(made := definition(function, test.lhs), "op", None) == "build_tuple":
            texts = tuple(known_value(function, item) for item in made.items)
        if isinstance(texts, tuple | frozenset) and texts and all(isinstance(text, str) for text in texts):
            found = writer.known(False)
            for text in sorted(texts):
                same = writer.assign(ir.Expr.binop(operator.eq, test.rhs, writer.known(text), statement.loc))
                found = writer.assign(ir.Expr.binop(operator.or_, found, same, statement.loc))
            statement.value = found
            put_before(block, statement, writer)


def _mend_chosen_texts(function: Any) -> None:
    """In `self.mode = "a" if … else "b"`, numba would join the two into a string that is no constant."""
    blocks = function.blocks.values()
    assigned = [(block, statement) for block in blocks for statement in block.find_insts(ir.Assign)]
    stored = [statement.value.name for block in blocks for statement in block.find_insts(ir.SetAttr)]
    stored = [name for name in stored if not isinstance(known_value(function, name), str)]
    for name in stored:
        for block, statement in assigned:
            value = statement.value
            if statement.target.name != name:
                continue
            if isinstance(value, ir.Var) and value.name not in stored:
                stored.append(value.name)
            elif isinstance(value, ir.Const | ir.Global | ir.FreeVar) and isinstance(value.value, str):
                writer = Writer(block.scope, statement.loc)
                statement.value = writer.call(_as_text, writer.assign(value))
                put_before(block, statement, writer)


def _drop_messages(function: Any) -> None:
    """Plain Python makes the real exception, so whatever formats its message need not compile."""
    for block in function.blocks.values():
        if isinstance(block.terminator, ir.Raise):
            writer = Writer(block.scope, place := block.terminator.loc)
            error = writer.known(ValueError)
            block.body = [*writer.statements, ir.Raise(error, place)]


def _mend_optional_fields(function: Any, arguments: Any) -> None:
    """numba trips over an array that may be None. So where None would be an error anyway, the field is read as set."""
    for block, statement in expressions(function, "getattr"):
        read, owner = statement.value, definition(function, statement.value.value)
        if (
            isinstance(owner, ir.Arg)
            and isinstance(rule := arguments[owner.index], Self)
            and read.attr in rule.layout
        ):
            uses = [other for other in block.body if statement.target.name in reads(other)]
            if (
                statement.target.is_temp
                and uses
                and all(_needs_a_value(function, use, statement.target) for use in uses)
            ):
                read.attr += SET


def _needs_a_value(function: Any, use: Any, variable: Any) -> bool:
    if isinstance(use, ir.SetItem):
        return bool(use.value is not variable)
    op = getattr(getattr(use, "value", None), "op", None)
    if op == "call":
        called = known_value(function, use.value.func)
        return called is len or isinstance(called, np.ufunc) or getattr(called, "__module__", None) == "numpy"
    return op in ("getitem", "getattr", "getiter") or (
        op in ("binop", "inplace_binop", "unary") and use.value.fn not in _TAKE_NONE
    )


def _read_settings(function: Any) -> None:
    """`SETTINGS["slack"]` is a constant, though numba takes no dict from outside."""
    for _, statement in expressions(function, "getitem"):
        table, key = (known_value(function, part) for part in (statement.value.value, statement.value.index))
        if isinstance(table, dict) and isinstance(key, str | int) and key in table:
            statement.value = ir.Global("setting", table[key], statement.loc)


def _guard_unset_variables(function: Any) -> None:
    """numba reads a variable that was never set as 0, which would be an arm."""
    blocks, graph = function.blocks, compute_cfg_from_blocks(function.blocks)
    sets = {label: {x.target.name for x in block.find_insts(ir.Assign)} for label, block in blocks.items()}
    every = set[str]().union(*sets.values())
    surely = {label: set() if label == graph.entry_point() else every for label in blocks}
    before = None
    while before != surely:
        before = dict(surely)
        for label in graph.topo_order()[1:]:
            surely[label] = every.intersection(*(surely[x] | sets[x] for x, _ in graph.predecessors(label)))

    flags: dict[str, Any] = {}
    for label, block in blocks.items():
        known = set(surely[label])
        for statement in list(block.body):
            for name in sorted(reads(statement) & every - known):
                if not name.startswith("$"):
                    flag = flags.setdefault(name, block.scope.get_or_define(f"{name}_is_set_", statement.loc))
                    (writer := Writer(block.scope, statement.loc)).call(_require, flag)
                    put_before(block, statement, writer)
            known |= {statement.target.name} if isinstance(statement, ir.Assign) else set()

    def raised(flag: Any, value: bool) -> Any:
        return ir.Assign(ir.Const(value, flag.loc), flag, flag.loc)

    for block in blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            if statement.target.name in flags:
                writer = Writer(block.scope, statement.loc)
                writer.statements.append(raised(flags[statement.target.name], True))
                put_before(block, statement, writer)
    blocks[graph.entry_point()].body[:0] = [raised(flag, False) for flag in flags.values()]


def rewrite(function: Any, arguments: Any) -> None:
    while write_out_one(function):
        pass
    ir_utils.remove_dels(function.blocks)
    for dead in compute_cfg_from_blocks(function.blocks).dead_nodes():
        del function.blocks[dead]
    _drop_messages(function)
    _read_settings(function)
    _mend_optional_fields(function, arguments)
    _mend_calls(function)
    _mend_texts(function)
    _mend_chosen_texts(function)
    _mend_powers(function)
    _guard_unset_variables(function)
    _drop_unused_functions(function)
    function.blocks = ir_utils.rename_labels(ir_utils.simplify_CFG(function.blocks))
    function._definitions = ir_utils.build_definitions(function.blocks)


def _drop_unused_functions(function: Any) -> None:
    """What was written out would still need a type."""
    while True:
        read = set[str]().union(*(reads(x) for block in function.blocks.values() for x in block.body))
        dropped = False
        for block in function.blocks.values():
            kept = [
                x
                for x in block.body
                if not (isinstance(x, ir.Assign) and x.target.name not in read and _is_idle(x.value))
            ]
            dropped, block.body = dropped or len(kept) < len(block.body), kept
        if not dropped:
            return


def _is_idle(value: Any) -> bool:
    idle = getattr(value, "op", None) in ("make_function", "build_tuple", "getattr")
    return idle or isinstance(value, ir.Global | ir.FreeVar | ir.Const | ir.Var)
