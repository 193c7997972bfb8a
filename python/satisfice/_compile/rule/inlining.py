"""Writes inner functions, comprehensions and some built-ins out in the place of their calls."""

import functools
import inspect
import warnings
from typing import Any

from numba.core import ir, ir_utils
from numba.core.inline_closurecall import callee_ir_validator, inline_closure_call

from ..refusal import Refusal
from . import builtins
from .editing import Writer, definition, expressions, known_value, line_at, put_before, reads


def _listed(consumer: object, generator: Any) -> None:
    """Turns a generator expression into a list comprehension, which ends where `consumer` would stop asking."""
    blocks = generator.blocks
    first = blocks[min(blocks)]
    start = Writer(first.scope, first.loc)
    items = start.assign(ir.Expr.build_list([], first.loc))
    first.body[:0] = start.statements
    for block in list(blocks.values()):
        for statement in list(block.body):
            if isinstance(statement, ir.Return):
                statement.value = items
            elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Yield):
                writer, item = Writer(block.scope, statement.loc), statement.value.value
                writer.call(writer.assign(ir.Expr.getattr(items, "append", statement.loc)), item)
                truth = writer.call(bool, item) if consumer in (any, all) else writer.known(True)
                statement.value = ir.Const(None, statement.loc)
                place = put_before(block, statement, writer)
                if consumer in (any, all, next):
                    end, rest = max(blocks) + 1, max(blocks) + 2
                    blocks[end], blocks[rest] = (ir.Block(block.scope, statement.loc) for _ in range(2))
                    blocks[end].body, blocks[rest].body = (
                        [ir.Return(items, statement.loc)],
                        block.body[place:],
                    )
                    ways = (rest, end) if consumer is all else (end, rest)
                    block.body[place:] = [ir.Branch(truth, *ways, statement.loc)]


def _consumer(function: Any, variable: Any) -> object:
    calls = (statement.value for _, statement in expressions(function, "call"))
    return next((known_value(function, call.func) for call in calls if variable in call.args[:1]), None)


def _postpone(block: Any, statement: Any) -> None:
    """A generator runs when it is consumed, which is after the call's other arguments."""
    users = [other for other in block.body if statement.target.name in reads(other)]
    if users:
        block.body = [other for other in block.body if other is not statement]
        block.body.insert(
            next(place for place, other in enumerate(block.body) if other is users[0]), statement
        )


def _moved_to(place: Any) -> Any:
    """A fault in a function of ours is then told as one in the line that calls it."""

    def move(callee: Any) -> None:
        for block in callee.blocks.values():
            for statement in block.body:
                for part in (statement, getattr(statement, "value", None), *statement.list_vars()):
                    if part is not None and hasattr(part, "loc"):
                        part.loc = place

    return move


def write_out_one(function: Any) -> bool:
    """Puts the body of an inner function, a comprehension or a built-in in the place of one call."""
    function._definitions, space = (
        ir_utils.build_definitions(function.blocks),
        function.func_id.func.__globals__,
    )
    for block, statement in expressions(function, "call"):
        call, writer = statement.value, Writer(block.scope, statement.loc)
        callee, known = definition(function, call.func), known_value(function, call.func)
        if getattr(callee, "op", None) == "make_function":
            prepare = callee_ir_validator
            if callee.code.co_name == "<genexpr>":
                prepare = functools.partial(_listed, _consumer(function, statement.target))
                _postpone(block, statement)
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
        place = put_before(block, statement, writer)
        # From Python 3.13 on, the way that numba reads a generator's code draws a warning.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            inline_closure_call(function, space, block, place, callee, callee_validator=prepare)
        return True
    return False
