"""Bounds a formula over a window of steps, by interval arithmetic.

A span holds every value that the operation gives in the window, rounding included. A NaN at either end is doubt: the
value may be anything, even NaN. Doubt costs time and never a wrong choice, since the engine then takes exact scores.
"""

import functools
import itertools
import math
from typing import NamedTuple

from .graph import Node
from .lanes import COMPARISONS, Lanes, Value, literal

# Monotone in each operand, in floats too. So their extremes are at the corners.
_EXACT = {
    "add",
    "subtract",
    "multiply",
    "sqrt",
    "negative",
    "maximum",
    "minimum",
    "floor",
    "ceil",
    "trunc",
    "rint",
}
# Monotone, and undefined only beyond an end. Their code may miss by a few bits.
_SMOOTH = {
    "log",
    "log2",
    "log10",
    "log1p",
    "exp",
    "exp2",
    "expm1",
    "cbrt",
    "tanh",
    "arctan",
    "arcsinh",
    "sinh",
    "sign",
}
_SMOOTH |= {"erf", "erfc", "erfinv", "ndtr", "ndtri", "log_ndtr", "expit", "logit", "logaddexp"}
_SLACK = 2.0**-30


class Span(NamedTuple):
    low: Value
    high: Value

    @property
    def ends(self) -> tuple[Value, ...]:
        return (self.low,) if self.low is self.high else self


class Spans:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._builder, self._test = lanes, lanes.builder, lanes.test

    def apply(self, node: Node, *spans: Span) -> Span:
        op, outside = node.op, getattr(node.detail, "__name__", "")
        if all(span.low is span.high for span in spans):
            return Span(value := self._lanes.apply(node, *(span.low for span in spans)), value)
        if op == "where":
            return self._where(*spans)
        if op in COMPARISONS or op == "isnan":
            return self._truth(node, *spans)
        if op in _EXACT or (op == "divide" and len(spans[1].ends) == 1):
            return self._corners(node, *spans)
        if op == "divide":
            return self._doubt(self._corners(node, *spans), self._holds_zero(spans[1]))
        if op in ("absolute", "square"):
            low, high = self._corners(node, *spans)
            return Span(self._builder.select(self._holds_zero(spans[0]), literal(0), low), high)
        if outside in _SMOOTH:
            return self._widened(self._corners(node, *spans))
        if outside == "power":
            # From a base of zero up, −0 aside, which a negative exponent would take to −∞.
            base, exponent = spans[-2:]
            signed = self._builder.and_(self._holds_zero(base), self._test("<=", exponent.low, literal(0)))
            irregular = self._builder.or_(self._test("<", base.low, literal(0)), signed)
            return self._doubt(self._widened(self._corners(node, *spans)), irregular)
        # Of any other function, only that it stays put while its operands do.
        value = self._lanes.apply(node, *(span.low for span in spans))
        return self._doubt(Span(value, value), self._any(*(self._test("!=", *span) for span in spans)))

    def settled(self, span: Span) -> Span:
        """With doubt as the whole line, as the engine takes it."""
        doubt, select = self._test("uno", *span), self._builder.select
        return Span(select(doubt, literal(-math.inf), span.low), select(doubt, literal(math.inf), span.high))

    def _any(self, *masks: Value) -> Value:
        return functools.reduce(self._builder.or_, masks)

    def _holds_zero(self, span: Span) -> Value:
        return self._builder.and_(
            self._test("<=", span.low, literal(0)), self._test(">=", span.high, literal(0))
        )

    def _doubt(self, span: Span, mask: Value) -> Span:
        return Span(*(self._builder.select(mask, literal(math.nan), end) for end in span))

    def _hull(self, *values: Value) -> Span:
        return Span(
            *(functools.reduce(functools.partial(self._lanes.extreme, sign), values) for sign in "<>")
        )

    def _corners(self, node: Node, *spans: Span) -> Span:
        corners = itertools.product(*(span.ends for span in spans))
        hull = self._hull(*(self._lanes.apply(node, *corner) for corner in corners))
        if node.op not in ("multiply", "divide"):
            return hull
        # 0 × ∞ and 0 / 0 can hide between the corners, which are then both infinities.
        whole = self._builder.and_(
            self._test("==", hull.low, literal(-math.inf)), self._test("==", hull.high, literal(math.inf))
        )
        return self._doubt(hull, whole)

    def _widened(self, span: Span) -> Span:
        builder = self._builder
        low, high = (
            builder.fadd(builder.fmul(self._lanes.intrinsic("fabs", end), literal(_SLACK)), literal(1e-300))
            for end in span
        )
        return Span(builder.fsub(span.low, low), builder.fadd(span.high, high))

    def _where(self, condition: Span, yes: Span, no: Span) -> Span:
        select, either = self._builder.select, self._hull(*yes, *no)
        always, never = (
            self._test("==", condition.low, literal(1)),
            self._test("==", condition.high, literal(0)),
        )
        return Span(
            *(select(always, a, select(never, b, c)) for a, b, c in zip(yes, no, either, strict=True))
        )

    def _truth(self, node: Node, *spans: Span) -> Span:
        """A truth is never in doubt: at worst, it spans 0 and 1."""
        open_ = self._any(*(self._test("uno", *span) for span in spans))
        if node.op in ("equal", "not_equal"):
            a, b = spans
            meet = self._builder.and_(self._test("<=", a.low, b.high), self._test("<=", b.low, a.high))
            open_ = self._any(
                open_, self._builder.and_(meet, self._any(self._test("!=", *a), self._test("!=", *b)))
            )
        low, high = self._corners(node, *spans)
        return Span(
            self._builder.select(open_, literal(0), low), self._builder.select(open_, literal(1), high)
        )
