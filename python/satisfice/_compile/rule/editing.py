"""Reads and edits numba's form of a function."""

import inspect
from collections.abc import Iterator
from typing import Any

from numba.core import ir, ir_utils

from ..._policies.own.lines import Line


def line_at(place: Any) -> Line:
    return Line(place.filename, place.line)


class Writer:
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


def expressions(function: Any, *ops: str) -> Iterator[tuple[Any, Any]]:
    for block in list(function.blocks.values()):
        for statement in list(block.body):
            if isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) in ops:
                yield block, statement


def put_before(block: Any, statement: Any, writer: Writer) -> int:
    """Puts the writer's statements in, and returns where `statement` then is."""
    place = next(place for place, other in enumerate(block.body) if other is statement)
    block.body[place:place] = writer.statements
    return place + len(writer.statements)


def definition(function: Any, variable: Any) -> Any:
    return ir_utils.guard(ir_utils.get_definition, function, variable)


def known_value(function: Any, variable: Any) -> Any:
    """The global that a variable holds, through modules, or None."""
    found = definition(function, variable)
    if getattr(found, "op", None) == "getattr" and inspect.ismodule(
        owner := known_value(function, found.value)
    ):
        return getattr(owner, found.attr, None)
    return found.value if isinstance(found, ir.Global | ir.FreeVar | ir.Const) else None


def reads(statement: Any) -> set[str]:
    value = statement.value if isinstance(statement, ir.Assign) else statement
    return {
        variable.name
        for variable in ([value] if isinstance(value, ir.Var) else getattr(value, "list_vars", list)())
    }
