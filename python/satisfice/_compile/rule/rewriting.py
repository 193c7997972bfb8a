"""Rewrites numba's form of a function, before it has types, so that everyday Python compiles and means the same."""

import inspect
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir, ir_utils
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.inline_closurecall import callee_ir_validator, inline_closure_call
from numba.extending import intrinsic

from ..._policies.own.lines import Line
from ..refusal import Refusal
from . import builtins
from .rows import fail_if

_DRAWS = "it draws from a generator that does not follow the seed; use `rng`"


def line_at(place: Any) -> Line:
    return Line(place.filename, place.line)


@intrinsic
def _require(_: object, truth: Any) -> Any:
    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        fail_if(context, builder, builder.not_(given[0]))
        return context.get_dummy_value()

    return types.none(types.boolean), generate


@intrinsic
def _present(_: object, value: Any) -> Any:
    def generate(context: Any, builder: Any, call: Any, given: Any) -> Any:
        context.nrt.incref(builder, call.return_type, given[0])
        return given[0]

    kind = value.type if isinstance(value, types.Optional) else value
    return kind(kind), generate


class _Writer:
    """Collects statements that come from one line."""

    def __init__(self, scope: Any, place: Any) -> None:
        self._scope, self.place, self.statements = scope, place, list[Any]()

    def assign(self, value: Any) -> Any:
        target = self._scope.redefine(ir_utils.mk_unique_var("$made"), self.place)
        self.statements.append(ir.Assign(value, target, self.place))
        return target

    def known(self, value: object) -> Any:
        return self.assign(ir.Global(getattr(value, "__name__", "known"), value, self.place))

    def call(self, function: Any, *given: Any) -> Any:
        function = function if isinstance(function, ir.Var) else self.known(function)
        return self.assign(ir.Expr.call(function, list(given), (), self.place))


def _expressions(function: Any, *ops: str) -> Iterator[tuple[Any, Any]]:
    for block in list(function.blocks.values()):
        for statement in list(block.body):
            if isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) in ops:
                yield block, statement


def _before(block: Any, statement: Any, writer: _Writer) -> int:
    """Puts the writer's statements in, and returns where `statement` then is."""
    place = next(place for place, other in enumerate(block.body) if other is statement)
    block.body[place:place] = writer.statements
    return place + len(writer.statements)


def _definition(function: Any, variable: Any) -> Any:
    return ir_utils.guard(ir_utils.get_definition, function, variable)


def known_value(function: Any, variable: Any) -> Any:
    """The global that a variable holds, through modules, or None."""
    found = _definition(function, variable)
    if getattr(found, "op", None) == "getattr" and inspect.ismodule(
        owner := known_value(function, found.value)
    ):
        return getattr(owner, found.attr, None)
    return found.value if isinstance(found, ir.Global | ir.FreeVar | ir.Const) else None


def _listed(generator: Any) -> None:
    """Turns a generator expression into a list comprehension."""
    first = generator.blocks[min(generator.blocks)]
    start = _Writer(first.scope, first.loc)
    items = start.assign(ir.Expr.build_list([], first.loc))
    first.body[:0] = start.statements
    for block in generator.blocks.values():
        for statement in list(block.body):
            if isinstance(statement, ir.Return):
                statement.value = items
            elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Yield):
                writer = _Writer(block.scope, statement.loc)
                writer.call(
                    writer.assign(ir.Expr.getattr(items, "append", statement.loc)), statement.value.value
                )
                statement.value = ir.Const(None, statement.loc)
                _before(block, statement, writer)


def _moved_to(place: Any) -> Any:
    """A fault in a function of ours is then told as one in the line that calls it."""

    def move(callee: Any) -> None:
        for block in callee.blocks.values():
            for statement in block.body:
                for part in (statement, getattr(statement, "value", None), *statement.list_vars()):
                    if part is not None and hasattr(part, "loc"):
                        part.loc = place

    return move


def _write_out_one(function: Any) -> bool:
    """Puts the body of an inner function, a comprehension or a built-in in the place of one call."""
    function._definitions, space = (
        ir_utils.build_definitions(function.blocks),
        function.func_id.func.__globals__,
    )
    for block, statement in _expressions(function, "call"):
        call, writer = statement.value, _Writer(block.scope, statement.loc)
        callee, known = _definition(function, call.func), known_value(function, call.func)
        if getattr(callee, "op", None) == "make_function":
            prepare = _listed if callee.code.co_name == "<genexpr>" else callee_ir_validator
        elif inspect.isroutine(known) or isinstance(known, type):
            callee, prepare = builtins.WRITTEN_OUT.get((known, len(call.args))), _moved_to(statement.loc)
            if known is builtins.same:
                callee = known
            elif callee is None:
                continue
            named, wanted = dict(call.kws), list(inspect.signature(callee).parameters)[len(call.args) :]
            if unknown := set(named) - set(wanted):
                raise Refusal(f"{known.__name__} cannot take {min(unknown)}= here", line_at(statement.loc))
            call.args = [*call.args] + [
                named.get(name) or writer.known(builtins.DEFAULTS[name]) for name in wanted
            ]
            call.kws = ()
        else:
            continue
        place = _before(block, statement, writer)
        inline_closure_call(function, space, block, place, callee, callee_validator=prepare)
        return True
    return False


def _mend_calls(function: Any) -> None:
    for block, statement in _expressions(function, "call"):
        call, writer = statement.value, _Writer(block.scope, statement.loc)
        callee, known = _definition(function, call.func), known_value(function, call.func)
        if getattr(callee, "op", None) == "getattr" and callee.attr == "__getitem__":
            statement.value = ir.Expr.getitem(callee.value, call.args[0], statement.loc)
        elif getattr(callee, "op", None) == "getattr" and callee.attr == "sort" and "key" in dict(call.kws):
            raise Refusal("numba's sort changes the order of ties; use sorted", line_at(statement.loc))
        elif known is super:
            raise Refusal(
                "super() is not compiled; call the method by its class, as in Base.choose(self, …)",
                line_at(statement.loc),
            )
        elif "random" in str(
            getattr(known, "__module__", None) or type(getattr(known, "__self__", None)).__module__
        ).split("."):
            raise Refusal(_DRAWS, line_at(statement.loc))
        elif isinstance(known, np.ufunc) or getattr(known, "__module__", None) == "numpy":
            # A constant may have to stay one, as an axis does.
            call.args = [
                x if known_value(function, x) is not None else writer.call(builtins.as_array, x)
                for x in call.args
            ]
            if known is np.array and len(call.args) == 1:
                call.func = writer.known(np.asarray)
                call.args = [writer.call(np.copy, *call.args)]
            _before(block, statement, writer)


def _mend_powers(function: Any) -> None:
    """numba's `2 ** -k` is 0."""
    for block, statement in _expressions(function, "binop"):
        power, writer = statement.value, _Writer(block.scope, statement.loc)
        exponent = known_value(function, power.rhs)
        negated = getattr(_definition(function, power.rhs), "op", None) == "unary"
        if power.fn.__name__ == "pow" and (negated or (isinstance(exponent, int) and exponent < 0)):
            power.rhs = writer.assign(
                ir.Expr.binop(operator.mul, power.rhs, writer.known(1.0), statement.loc)
            )
            _before(block, statement, writer)


def _mend_updates(function: Any) -> None:
    """numba trips over `self.weights *= 0.9` if the field may be None."""
    for block, statement in _expressions(function, "inplace_binop"):
        if getattr(_definition(function, statement.value.lhs), "op", None) == "getattr":
            statement.value.lhs = (writer := _Writer(block.scope, statement.loc)).call(
                _present, statement.value.lhs
            )
            _before(block, statement, writer)


def _reads(statement: Any) -> set[str]:
    value = statement.value if isinstance(statement, ir.Assign) else statement
    return {
        variable.name
        for variable in ([value] if isinstance(value, ir.Var) else getattr(value, "list_vars", list)())
    }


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
            for name in sorted(_reads(statement) & every - known):
                if not name.startswith("$"):
                    flag = flags.setdefault(name, block.scope.get_or_define(f"{name}_is_set_", statement.loc))
                    (writer := _Writer(block.scope, statement.loc)).call(_require, flag)
                    _before(block, statement, writer)
            known |= {statement.target.name} if isinstance(statement, ir.Assign) else set()

    def raised(flag: Any, value: bool) -> Any:
        return ir.Assign(ir.Const(value, flag.loc), flag, flag.loc)

    for block in blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            if statement.target.name in flags:
                writer = _Writer(block.scope, statement.loc)
                writer.statements.append(raised(flags[statement.target.name], True))
                _before(block, statement, writer)
    blocks[graph.entry_point()].body[:0] = [raised(flag, False) for flag in flags.values()]


def rewrite(function: Any) -> None:
    while _write_out_one(function):
        pass
    ir_utils.remove_dels(function.blocks)
    for dead in compute_cfg_from_blocks(function.blocks).dead_nodes():
        del function.blocks[dead]
    _mend_calls(function)
    _mend_powers(function)
    _mend_updates(function)
    _guard_unset_variables(function)
    _drop_unused_functions(function)
    function.blocks = ir_utils.rename_labels(ir_utils.simplify_CFG(function.blocks))
    function._definitions = ir_utils.build_definitions(function.blocks)


def _drop_unused_functions(function: Any) -> None:
    """What was written out would still need a type."""
    while True:
        read = set[str]().union(*(_reads(x) for block in function.blocks.values() for x in block.body))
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
