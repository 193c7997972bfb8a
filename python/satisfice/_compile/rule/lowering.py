"""Writes a typed function as machine code that fails where Python would raise, or numba would answer otherwise."""

import functools
import math
import operator
from typing import Any

from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.lowering import Lower

from ..._policies.own.fields import KINDS
from ..refusal import Refusal
from . import arrays, lists, ranges
from .editing import definition, known_value, line_at
from .fields import SET, TEXT, Self, kind_of_type
from .frame import DOUBLE, FRAME_BYTES, InFrame, call_back
from .kinds import Kind
from .powers import below, power
from .rows import WORD, Row, fail_if

_CHECKED = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_ROUNDINGS = (int, round, math.floor, math.ceil, math.trunc)
_REAL = types.Integer | types.Float | types.Boolean
# For a value that a field cannot take.
_HINTS = {
    Row: "copy it with list()",
    types.UnicodeType: 'write the text where it is set, as in self.mode = "stay"',
    types.Tuple: "give each of a tuple's types a field of its own",
}
# Turns of a function's loops between two looks at whether the user has interrupted.
_TURNS = 2**16


class Widen(BaseException):
    """A field is given more than its kind holds."""

    def __init__(self, name: str, kind: Kind, refusal: Refusal) -> None:
        self.name, self.kind, self.refusal = name, kind, refusal


class Strict(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        for kind, given in zip(self.fndesc.argtypes, self.fnargs, strict=True):
            if isinstance(kind, InFrame):
                # LLVM may then load from it ahead of a loop or a test.
                given.attributes.dereferenceable, given.attributes.align = FRAME_BYTES, 8
        headers = [self.blocks[label] for label in compute_cfg_from_blocks(self.blocks).loops()]
        self._headers = [header for header in headers if not self._ends_soon(header)]
        self._turns = cgutils.alloca_once_value(self.builder, WORD(_TURNS))

    def _ends_soon(self, header: Any) -> bool:
        """Whether a loop is a `for` over something that is no longer than a list."""
        for step in header.find_exprs("iternext"):
            if (call := self._range_of(step)) is None:
                return True
            if call.vararg or len(call.args) > 2:
                return False
            stop = definition(self.func_ir, call.args[-1])
            return getattr(stop, "op", None) == "call" and known_value(self.func_ir, stop.func) is len
        return False

    def _range_of(self, step: Any) -> Any:
        """The call of `range` that a loop's step goes through, or None."""
        items = definition(self.func_ir, getattr(definition(self.func_ir, step.value), "value", None))
        is_range = getattr(items, "op", None) == "call" and known_value(self.func_ir, items.func) is range
        return items if is_range else None

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if any(block is header for header in self._headers):
            builder = self.builder
            builder.store(left := builder.sub(builder.load(self._turns), WORD(1)), self._turns)
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, left)):
                builder.store(WORD(_TURNS), self._turns)
                self._fail_if(cgutils.is_not_null(builder, call_back(builder, "stopped", WORD)))

    def _fail_if(self, condition: Any) -> None:
        fail_if(self.context, self.builder, condition)

    def _type(self, variable: Any) -> Any:
        kind = types.unliteral(self.typeof(variable.name))
        return kind.type if isinstance(kind, types.Optional) else kind

    def _as(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _fail_unless_finite(self, result: Any, operands: list[Any]) -> None:
        """Python raises where C makes an infinity or NaN of finite numbers."""
        builder, infinity = self.builder, DOUBLE(math.inf)
        with cgutils.if_unlikely(builder, builder.not_(below(builder, result, infinity))):
            unsound = [builder.fcmp_unordered("uno", value, value) for value in operands]
            if_nan = builder.fcmp_unordered("uno", result, result)
            excuses = [
                builder.select(if_nan, nan, builder.not_(below(builder, x, infinity)))
                for nan, x in zip(unsound, operands, strict=True)
            ]
            self._fail_if(builder.not_(functools.reduce(builder.or_, excuses)))

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op == "build_list" and not expression.items and lists.is_of_numbers(result):
            return lists.roomy(self.context, self.builder, result)
        call = self._range_of(expression) if expression.op == "iternext" else None
        counts_up = call is not None and len(call.args) == 2 and not call.vararg
        if counts_up and self._type(expression.value) == types.range_iter64_type:
            return ranges.next_value(self.context, self.builder, result, self.loadvar(expression.value.name))
        inverts = expression.op == "unary" and expression.fn is operator.invert
        if inverts and self._type(expression.value) == types.boolean:
            raise Refusal("~ of True is -2 in Python and False in NumPy; write `not`", line_at(self.loc))
        return self._minding_none(result, expression)

    def _minding_none(self, result: Any, expression: Any) -> Any:
        """`if x`, `not x`, `x == y` and `x != y` have an answer for None too, where numba would fail."""
        op, operands, builder = None, [], self.builder
        if expression.op == "call" and known_value(self.func_ir, expression.func) is bool:
            op, operands = bool, expression.args
        elif expression.op in ("unary", "binop") and expression.fn in (
            operator.not_,
            operator.eq,
            operator.ne,
        ):
            op, operands = expression.fn, expression.list_vars()
        kinds = [self.typeof(operand.name) for operand in operands]
        if (
            result != types.boolean
            or types.none in kinds
            or not any(isinstance(x, types.Optional) for x in kinds)
        ):
            return super().lower_expr(result, expression)
        present = [
            self.context.make_helper(builder, kind, self.loadvar(operand.name)).valid
            if isinstance(kind, types.Optional)
            else cgutils.true_bit
            for operand, kind in zip(operands, kinds, strict=True)
        ]
        alike = builder.icmp_unsigned("!=" if op in (bool, operator.ne) else "==", present[0], present[-1])
        answer = cgutils.alloca_once_value(builder, alike)
        with builder.if_then(builder.and_(present[0], present[-1])):
            builder.store(super().lower_expr(result, expression), answer)
        return builder.load(answer)

    def lower_binop(self, result: Any, expression: Any, op: Any) -> Any:
        builder, sides = self.builder, (expression.lhs, expression.rhs)
        made = self.fndesc.calltypes[expression].return_type
        if op is operator.pow and isinstance(made, types.Array) and made.dtype == types.float64:
            kinds = [self._type(side) for side in sides]
            function = arrays.array_power if isinstance(kinds[1], types.Array) else arrays.array_to_number
            given = [self._as(side, kind) for side, kind in zip(sides, kinds, strict=True)]
            return self.context.compile_internal(builder, function, result(*kinds), given)
        if not all(isinstance(self._type(side), _REAL) for side in sides):
            return super().lower_binop(result, expression, op)
        plain = expression.immutable_fn if expression.op == "inplace_binop" else op
        if plain in _CHECKED and made == types.int64:
            pair = getattr(builder, f"{_CHECKED[plain]}_with_overflow")(
                *(self._as(side, made) for side in sides)
            )
            self._fail_if(builder.extract_value(pair, 1))
            return self.context.cast(builder, builder.extract_value(pair, 0), made, result)
        if plain in (operator.pow, operator.lshift):
            left, right = (self._as(side, types.float64) for side in sides)
            whole = (
                self._as(sides[0], types.int64) if isinstance(self._type(sides[0]), types.Integer) else None
            )
            check = functools.partial(self._fail_unless_finite, operands=[left, right])
            if plain is operator.lshift:
                value = builder.fmul(left, power(builder, DOUBLE(2), right, None, check))
            else:
                value = power(builder, left, right, whole, check)
            if made == types.float64:
                return self.context.cast(builder, value, made, result)
            self._fail_if(builder.fcmp_ordered("<", right, DOUBLE(0)))
            self._fail_if(builder.not_(below(builder, value, DOUBLE(2.0**63))))
        return super().lower_binop(result, expression, op)

    def lower_call(self, result: Any, call: Any) -> Any:
        function, kind = known_value(self.func_ir, call.func), self.typeof(call.func.name)
        method = definition(self.func_ir, call.func)
        if isinstance(kind, types.BoundFunction) and getattr(method, "attr", None) in (
            "append",
            "insert",
            "extend",
        ):
            self._check_entry(method.value, call.args[-1])
            if method.attr == "append" and lists.is_of_numbers(held := self._type(method.value)):
                given = self._as(method.value, held), self._as(call.args[0], held.dtype)
                lists.append(self.context, self.builder, held, *given)
                return self.context.get_dummy_value()
        numbers = bool(call.args) and all(isinstance(self._type(given), _REAL) for given in call.args)
        if (
            numbers
            and function in _ROUNDINGS
            and len(call.args) == 1
            and self._type(call.args[0]) == types.float64
        ):
            self._fail_if(
                self.builder.not_(below(self.builder, self._as(call.args[0], types.float64), DOUBLE(2.0**63)))
            )
        value = super().lower_call(result, call)
        if numbers and getattr(function, "__module__", None) == "math" and result == types.float64:
            self._fail_unless_finite(value, [self._as(given, types.float64) for given in call.args])
        return value

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.SetAttr) and isinstance(rule := self._type(statement.target), Self):
            self._check_field(rule, statement.attr, self.typeof(statement.value.name))
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self._check_entry(statement.target, statement.value)
        super().lower_inst(statement)

    def _check_field(self, rule: Self, name: str, given: Any) -> None:
        kind, new = rule.layout[name].kind, kind_of_type(given)
        if isinstance(given, types.StringLiteral) or given == TEXT:
            new = Kind("text")
        elif isinstance(given, types.EnumMember):
            new = Kind("enum", detail=given.instance_class)
        hint = next((f"; {hint}" for cause, hint in _HINTS.items() if isinstance(given, cause)), "")
        refusal = Refusal(f"self.{name} cannot take a {types.unliteral(given)}{hint}", line_at(self.loc))
        if new is None or (new.form != kind.form and "unknown" not in (new.form, kind.form)):
            raise refusal
        if kind.joined(new) != kind:
            raise Widen(name, kind.joined(new), refusal)

    def _check_entry(self, holder: Any, entry: Any) -> None:
        """numba would cut a float down to fit a list of whole numbers."""
        kind, new = self._type(holder), kind_of_type(self.typeof(entry.name))
        old = kind_of_type(kind.dtype) if isinstance(kind, Row | types.List) else None
        if old and new and KINDS.index(new.number) > KINDS.index(old.number):
            start = {"int": "0", "float": "0.0"}[new.number]
            refusal = Refusal(
                f"a list that starts with {old.number}s is given {new.number}s; start it with {start}",
                line_at(self.loc),
            )
            found = definition(self.func_ir, holder)
            if getattr(found, "op", None) == "getattr" and isinstance(rule := self._type(found.value), Self):
                name = found.attr.removesuffix(SET)
                raise Widen(name, rule.layout[name].kind._replace(number=new.number), refusal)
            raise refusal
