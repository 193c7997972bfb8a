"""The C functions of `rust/bindings/src/compiled/index.rs` that stand for a formula, and one for its audit."""

import ctypes
import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from ... import _core
from ..._base.checks import Floats
from ..cache import Machine
from ..linking import link, new_module
from .graph import Nodes, Reads, has_bounds, needed, terms
from .lanes import DOUBLE, EIGHT, WORD, Lanes, Value, literal
from .spans import Spans, exactly

# The rows of the core's `IndexGroup`, and the members of its `Aim`.
_ROWS = {name: row for row, name in enumerate(["arm", "n", "mean", "low", "high", "score", "variance"])}
_AIM = ["level", "noise"]
_SERIAL = itertools.count()
_FLOATS = DOUBLE.as_pointer()


def _write_function(
    module: Any, name: str, nodes: Nodes, given: list[Any], write: Callable[..., None]
) -> None:
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [_FLOATS, *given]), name)
    if _core.cpu_levels()[-1] != "avx512":
        # A load that is wider than the core's store has to wait for the cache.
        set.update(function.attributes, ['"min-legal-vector-width"="256"', '"prefer-vector-width"="256"'])
    builder = ir.IRBuilder(function.append_basic_block())
    write(Lanes(builder, nodes, function.args[0]), *function.args[1:])
    builder.ret_void()


def _evaluate(
    nodes: Nodes, wanted: list[int], values: dict[int, Any], apply: Callable[..., Any]
) -> list[Any]:
    for number in needed(nodes, wanted, list(values)):
        values[number] = apply(nodes[number], *(values[operand] for operand in nodes[number].operands))
    return [values[number] for number in wanted]


def build(nodes: Nodes, score: int, ways: tuple[int, ...] = (), leaps: bool = False) -> Machine:
    """The audit's function comes first. Two more come last if the formula `leaps`."""
    parts = terms(nodes, score)

    def fill_terms(lanes: Lanes, start: Value, out: Value) -> None:
        t = lanes.builder.fadd(lanes.splat(start), ir.Constant(EIGHT, list(map(float, range(8)))))
        given = {number: t for number, node in enumerate(nodes) if node.op == "t"}
        for term, value in enumerate(_evaluate(nodes, parts, given, lanes.apply)):
            lanes.builder.store(value, lanes.at(out, term), align=8)

    def find_ways(lanes: Lanes, first: Value, groups: Value, firsts: Value) -> None:
        builder = lanes.builder
        with cgutils.for_range(builder, groups) as loop:
            start = builder.sitofp(builder.add(first, builder.mul(loop.index, WORD(8))), DOUBLE)
            t = builder.fadd(lanes.splat(start), ir.Constant(EIGHT, list(map(float, range(8)))))
            given = {number: t for number, node in enumerate(nodes) if node.op == "t"}
            for way, truth in enumerate(_evaluate(nodes, list(ways), given, lanes.apply)):
                found = builder.select(lanes.test("==", truth, literal(1)), t, literal(math.inf))
                least = lanes.extreme("<", builder.load(lanes.at(firsts, way), align=8), found)
                builder.store(least, lanes.at(firsts, way), align=8)

    def on_groups(
        lanes: Lanes, aim: Value, groups: Value, count: Value
    ) -> Iterator[tuple[Value, Value, dict[int, Value]]]:
        """Writes a loop, around what the caller makes of a group, its spare lanes and the values of its arms."""
        builder = lanes.builder
        with cgutils.for_range(builder, count) as loop:
            group = builder.gep(groups, [builder.mul(loop.index, WORD(8 * len(_ROWS)))])
            arms = {
                number: lanes.splat(lanes.number(aim, _AIM.index(op)))
                if op in _AIM
                else builder.load(lanes.at(group, _ROWS[op]), align=8)
                for number, (op, operands, _, reads) in enumerate(nodes)
                if reads == Reads.ARM and not operands
            }
            yield (
                group,
                lanes.test("<", builder.load(lanes.at(group, _ROWS["arm"]), align=8), literal(0)),
                arms,
            )

    def put(lanes: Lanes, group: Value, spare: Value, **rows: Value) -> None:
        for name, value in rows.items():
            value = lanes.builder.select(spare, literal(-math.inf), value)
            lanes.builder.store(value, lanes.at(group, _ROWS[name]), align=8)

    def scores(lanes: Lanes, aim: Value, given: Value, groups: Value, count: Value) -> None:
        builder = lanes.builder
        known = {part: builder.load(lanes.at(given, term), align=8) for term, part in enumerate(parts)}
        for number in (x for x in needed(nodes, [score], parts) if nodes[x].op == "across"):
            sign, worst = (">", -math.inf) if nodes[number].detail == "maximum" else ("<", math.inf)
            best = cgutils.alloca_once_value(builder, literal(worst))
            for _, spare, arms in on_groups(lanes, aim, groups, count):
                [value] = _evaluate(nodes, list(nodes[number].operands), known | arms, lanes.apply)
                builder.store(
                    lanes.extreme(sign, builder.load(best), builder.select(spare, literal(worst), value)),
                    best,
                )
            # The lanes hold one arm of eight runs, or else eight arms of one run.
            is_abreast = builder.fcmp_ordered("==", *(lanes.number(groups, lane) for lane in (0, 1)))
            known[number] = builder.select(
                is_abreast, found := builder.load(best), lanes.extreme_of_all(sign, found)
            )
        for group, spare, arms in on_groups(lanes, aim, groups, count):
            put(lanes, group, spare, score=_evaluate(nodes, [score], known | arms, lanes.apply)[0])

    def span_terms(lanes: Lanes, first: Value, last: Value, out: Value) -> None:
        builder, spans = lanes.builder, Spans(lanes)
        t = spans.between(lanes.splat(first), lanes.splat(last))
        given = {number: t for number, node in enumerate(nodes) if node.op == "t"}
        for term, span in enumerate(_evaluate(nodes, parts, given, spans.apply)):
            for place, value in enumerate(spans.as_term(span), 3 * term):
                builder.store(builder.extract_element(value, WORD(0)), builder.gep(out, [WORD(place)]))

    def bounds(
        lanes: Lanes, aim: Value, given: Value, groups: Value, count: Value, moving: tuple[str, ...] = ()
    ) -> None:
        """Each `moving` row goes up to that of the next group."""
        for group, spare, arms in on_groups(lanes, aim, groups, count):
            low, high = literal(-math.inf), literal(math.inf)
            if has_bounds(nodes, score):
                values, spans = {number: exactly(value) for number, value in arms.items()}, Spans(lanes)
                for number in (number for number in arms if nodes[number].op in moving):
                    end = lanes.builder.load(lanes.at(group, len(_ROWS) + _ROWS[nodes[number].op]), align=8)
                    values[number] = spans.between(arms[number], end)
                for term, part in enumerate(parts):
                    values[part] = spans.term(
                        *(lanes.splat(lanes.number(given, 3 * term + x)) for x in range(3))
                    )
                low, high = spans.settled(_evaluate(nodes, [score], values, spans.apply)[0])
            put(lanes, group, spare, low=low, high=high)

    module, serial = new_module(), next(_SERIAL)
    writers: dict[str, tuple[list[Any], Callable[..., None]]] = {
        "ways": ([WORD, WORD, _FLOATS], find_ways),
        "terms": ([DOUBLE, _FLOATS], fill_terms),
        "score": ([_FLOATS, _FLOATS, _FLOATS, WORD], scores),
        "bound": ([_FLOATS, _FLOATS, _FLOATS, WORD], bounds),
    }
    if leaps:
        writers["spans"] = [DOUBLE, DOUBLE, _FLOATS], span_terms
        writers["enclose"] = writers["bound"][0], partial(bounds, moving=("n", "mean"))
    for name, writer in writers.items():
        _write_function(module, f"satisfice_{name}_{serial}", nodes, *writer)
    return Machine(*link(module, [f"satisfice_{name}_{serial}" for name in writers]))


def first_steps(machine: Machine, data: Floats, ways: int, first: int, last: int) -> list[int]:
    """For each way through the tests of t, the first t in this range that takes it, if any does."""
    firsts = np.full((ways, 8), np.inf)
    find = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *[ctypes.c_int64] * 2, ctypes.c_void_p)(
        machine.addresses[0]
    )
    find(data.ctypes.data, first, (last - first) // 8 + 1, firsts.ctypes.data)
    return [int(t) for t in firsts.min(axis=1) if t <= last]
