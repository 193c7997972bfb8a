"""The three C functions of `rust/bindings/src/compiled.rs` that stand for a formula."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .graph import Nodes, Reads, needed, terms
from .lanes import EIGHT, INT, WORD, Lanes, Value
from .spans import Span, Spans

# The rows of the core's `Eight`.
_ROWS = {name: row for row, name in enumerate(["arm", "n", "mean", "low", "high", "score"])}
_FLOATS = types.CPointer(types.float64)


def _c_function(nodes: Nodes, second: Any, write: Callable[[Lanes, Value, Value, Value], None]) -> Any:
    signature = types.void(_FLOATS, second, _FLOATS, types.intp)

    def generate(context: Any, builder: Any, _: object, arguments: list[Value]) -> Value:
        write(Lanes(builder, nodes, arguments[0]), *arguments[1:])
        return context.get_dummy_value()

    body = intrinsic(lambda typing, data, given, out, count: (signature, generate))
    return numba.cfunc(signature)(lambda data, given, out, count: body(data, given, out, count))


def _evaluate(
    nodes: Nodes, wanted: list[int], values: dict[int, Any], apply: Callable[..., Any]
) -> list[Any]:
    for number in needed(nodes, wanted, list(values)):
        values[number] = apply(nodes[number], *(values[operand] for operand in nodes[number].operands))
    return [values[number] for number in wanted]


def build(nodes: Nodes, score: int) -> list[Any]:
    parts = terms(nodes, score)

    def fill_terms(lanes: Lanes, start: Value, rows: Value, steps: Value) -> None:
        builder = lanes.builder
        with cgutils.for_range_slice(builder, WORD(0), steps, WORD(8)) as (step, _):
            first = builder.fadd(start, builder.sitofp(step, start.type))
            t = builder.fadd(lanes.splat(first), ir.Constant(EIGHT, list(map(float, range(8)))))
            given = {number: t for number, node in enumerate(nodes) if node.op == "t"}
            row = builder.gep(rows, [builder.mul(step, WORD(len(parts)))])
            for term, value in enumerate(_evaluate(nodes, parts, given, lanes.apply)):
                for lane in range(8):
                    place = builder.gep(row, [WORD(lane * len(parts) + term)])
                    builder.store(builder.extract_element(value, INT(lane)), place)

    def on_groups(work: Callable[[Lanes, Value, dict[int, Value]], dict[str, Value]]) -> Any:
        def write(lanes: Lanes, given: Value, groups: Value, count: Value) -> None:
            builder = lanes.builder
            with cgutils.for_range(builder, count) as loop:
                group = builder.gep(groups, [builder.mul(loop.index, WORD(8 * len(_ROWS)))])
                inputs = {
                    n: node.op
                    for n, node in enumerate(nodes)
                    if node.reads == Reads.ARM and not node.operands
                }
                arms = {n: builder.load(lanes.at(group, _ROWS[op]), align=8) for n, op in inputs.items()}
                for name, value in work(lanes, given, arms).items():
                    builder.store(value, lanes.at(group, _ROWS[name]), align=8)

        return _c_function(nodes, _FLOATS, write)

    def scores(lanes: Lanes, given: Value, values: dict[int, Value]) -> dict[str, Value]:
        values |= {part: lanes.splat(lanes.number(given, term)) for term, part in enumerate(parts)}
        return {"score": _evaluate(nodes, [score], values, lanes.apply)[0]}

    def bounds(lanes: Lanes, given: Value, arms: dict[int, Value]) -> dict[str, Value]:
        values, spans = {number: Span(value, value) for number, value in arms.items()}, Spans(lanes)
        for term, part in enumerate(parts):
            values[part] = Span(*(lanes.splat(lanes.number(given, 2 * term + end)) for end in (0, 1)))
        return spans.settled(_evaluate(nodes, [score], values, spans.apply)[0])._asdict()

    return [_c_function(nodes, types.float64, fill_terms), on_groups(scores), on_groups(bounds)]
