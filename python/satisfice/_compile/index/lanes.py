"""Writes a formula's operations as LLVM code on eight numbers at once, with NumPy's bits."""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils

from ..loops import call_loop
from .graph import Node, Nodes, Reads

Value: TypeAlias = Any

DOUBLE, WORD, INT = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
EIGHT = ir.VectorType(DOUBLE, 8)

_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv", "negative": "fneg"}
_INTRINSICS = {"absolute": "fabs", **{name: name for name in ("sqrt", "floor", "ceil", "trunc", "rint")}}
_BITWISE = {"bitwise_and": "and_", "bitwise_or": "or_", "bitwise_xor": "xor"}
COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}


def literal(value: float) -> Value:
    return ir.Constant(EIGHT, [value] * 8)


def _whole_power(module: Any) -> Value:
    """A function for the float nearest to a power below 2**127, which the C library's `pow` can miss. It takes no signs."""
    function = cgutils.get_or_insert_function(module, ir.FunctionType(DOUBLE, [DOUBLE] * 2), "whole_power")
    if function.blocks:
        return function
    function.linkage = "internal"
    function.attributes.add("noinline")
    builder, wide = ir.IRBuilder(function.append_basic_block()), ir.IntType(128)
    factor, times = (
        builder.fptoui(
            builder.select(builder.fcmp_ordered("<", value, DOUBLE(most)), value, DOUBLE(most)), WORD
        )
        for value, most in zip(function.args, (2.0**53, 127.0), strict=True)
    )
    product = cgutils.alloca_once_value(builder, wide(1))
    with cgutils.for_range(builder, times):
        builder.store(builder.mul(builder.load(product), builder.zext(factor, wide)), product)
    power = builder.load(product)
    # The top 64 bits round as the whole does, if the last of them says whether any below are set.
    top = builder.trunc(builder.lshr(power, wide(64)), WORD)
    excess = builder.sub(WORD(64), builder.ctlz(top, cgutils.false_bit))
    kept = builder.lshr(power, shift := builder.zext(excess, wide))
    lost = builder.zext(builder.icmp_unsigned("!=", builder.shl(kept, shift), power), WORD)
    scale = builder.bitcast(builder.shl(builder.add(excess, WORD(1023)), WORD(52)), DOUBLE)
    builder.ret(builder.fmul(builder.uitofp(builder.or_(builder.trunc(kept, WORD), lost), DOUBLE), scale))
    return function


class Lanes:
    def __init__(self, builder: Any, nodes: Nodes, data: Value) -> None:
        self.builder, self.nodes, self._data = builder, nodes, data

    def number(self, pointer: Value, offset: int) -> Value:
        return self.builder.load(self.builder.gep(pointer, [WORD(offset)]))

    def splat(self, number: Value) -> Value:
        first = self.builder.insert_element(literal(0), number, INT(0))
        return self.builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(INT, 8), [0] * 8))

    def at(self, pointer: Value, row: int) -> Value:
        return self.builder.bitcast(self.builder.gep(pointer, [WORD(8 * row)]), EIGHT.as_pointer())

    def test(self, sign: str, a: Value, b: Value) -> Value:
        return (self.builder.fcmp_unordered if sign in ("!=", "uno") else self.builder.fcmp_ordered)(
            sign, a, b
        )

    def truth(self, mask: Value) -> Value:
        return self.builder.select(mask, literal(1), literal(0))

    def extreme(self, sign: str, a: Value, b: Value) -> Value:
        """NaN if either is, as in NumPy."""
        return self.builder.select(self.builder.or_(self.test(sign, a, b), self.test("uno", a, a)), a, b)

    def extreme_of_all(self, sign: str, value: Value) -> Value:
        """The extreme of its eight numbers, in each lane."""
        for distance in (4, 2, 1):
            others = ir.Constant(ir.VectorType(INT, 8), [lane ^ distance for lane in range(8)])
            value = self.extreme(sign, value, self.builder.shuffle_vector(value, value, others))
        return value

    def apply(self, node: Node, *values: Value) -> Value:
        builder, op = self.builder, node.op
        if op in _ARITHMETIC:
            return getattr(builder, _ARITHMETIC[op])(*values)
        if op in _INTRINSICS:
            return self.intrinsic(_INTRINSICS[op], *values)
        if op in COMPARISONS:
            return self.truth(self.test(COMPARISONS[op], *values))
        if op in _BITWISE:
            wholes = [builder.fptosi(value, ir.VectorType(WORD, 8)) for value in values]
            return builder.sitofp(getattr(builder, _BITWISE[op])(*wholes), EIGHT)
        match op:
            case "literal":
                return literal(float.fromhex(str(node.detail)))
            case "constant":
                return self.splat(self._entry(self._ends(node.detail)[0]))
            case "spread":
                return values[0]
            case "whole_power":
                power = _whole_power(builder.module)
                return self._each(lambda *numbers: builder.call(power, numbers), *values)
            case "square":
                return builder.fmul(*values, *values)
            case "maximum" | "minimum":
                return self.extreme(">" if op == "maximum" else "<", *values)
            case "isnan":
                return self.truth(self.test("uno", *values, *values))
            case "where":
                return builder.select(self.test("!=", values[0], literal(0)), *values[1:])
            case "lookup":
                return self._lookup(node.detail, *values)
            case "tabled":
                return self._tabled(node, *values)
            case "libm":
                function = self._declare(str(node.detail), DOUBLE, len(values))
                return self._each(lambda *numbers: builder.call(function, numbers), *values)
            case "ufunc_unless":
                return self._ufunc_unless(node, *values)
        return self._ufunc(node.detail, node.operands, values)

    def intrinsic(self, name: str, value: Value) -> Value:
        return self.builder.call(self._declare(f"llvm.{name}.v8f64", EIGHT, 1), [value])

    def _declare(self, name: str, kind: Any, arguments: int) -> Value:
        return cgutils.get_or_insert_function(
            self.builder.module, ir.FunctionType(kind, [kind] * arguments), name
        )

    def _each(self, function: Callable[..., Value], *values: Value) -> Value:
        result = literal(0)
        for lane in map(INT, range(8)):
            number = function(*(self.builder.extract_element(value, lane) for value in values))
            result = self.builder.insert_element(result, number, lane)
        return result

    def _ends(self, table: Any) -> list[Value]:
        return [self.number(self._data, 2 * table + side) for side in (0, 1)]

    def _entry(self, place: Value) -> Value:
        return self.builder.load(self.builder.gep(self._data, [self.builder.fptosi(place, WORD)]))

    def _lookup(self, table: object, position: Value) -> Value:
        """A position outside the table reads its first entry. The formula has its own test for that."""
        builder, (first, last) = self.builder, map(self.splat, self._ends(table))
        place = builder.fadd(first, position)
        inside = builder.and_(self.test(">=", place, first), self.test("<=", place, last))
        return self._each(self._entry, builder.select(inside, place, first))

    def _tabled(self, node: Any, count: Value, *values: Value) -> Value:
        builder, (table, call), result = self.builder, node.detail, cgutils.alloca_once(self.builder, EIGHT)
        first, last = self._ends(table)
        with builder.if_else(self._all(self.test("<=", count, self.splat(builder.fsub(last, first))))) as (
            inside,
            beyond,
        ):
            with inside:
                builder.store(self._each(self._entry, builder.fadd(self.splat(first), count)), result)
            with beyond:
                builder.store(self.apply(call, *values), result)
        return builder.load(result)

    def _all(self, mask: Value) -> Value:
        lanes = self.builder.bitcast(mask, ir.IntType(8))
        return self.builder.icmp_signed("==", lanes, lanes.type(-1))

    def _ufunc_unless(self, node: Node, skip: Value, *values: Value) -> Value:
        """Saves the call if `skip` holds in all lanes."""
        builder, result = self.builder, cgutils.alloca_once_value(self.builder, literal(0))
        with builder.if_then(builder.not_(self._all(self.test("==", skip, literal(1))))):
            builder.store(self._ufunc(node.detail, node.operands[1:], values), result)
        return builder.load(result)

    def _ufunc(self, ufunc: object, operands: tuple[int, ...], values: tuple[Value, ...]) -> Value:
        builder = self.builder
        # With a row between them: NumPy takes arrays that touch for overlapping ones, and then runs other code.
        rows = cgutils.alloca_once(builder, DOUBLE, size=16 * (len(values) + 1))
        # A row that lay across two lines of the cache would stall the load after each store.
        rows.align = 64
        places = [self.at(rows, 2 * row) for row in range(len(values) + 1)]
        for value, place in zip(values, places, strict=False):
            builder.store(value, place, align=8)
        # A constant has a stride of 0, as in plain Python, for which NumPy also has other code.
        strides = [WORD(8 * (self.nodes[operand].reads != Reads.NOTHING)) for operand in operands]
        call_loop(builder, ufunc, places, WORD(8), [*strides, WORD(8)])
        return builder.load(places[-1], align=8)
