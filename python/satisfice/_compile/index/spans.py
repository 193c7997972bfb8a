"""Bounds a formula over a window of steps, or over a box of counts and means too, by interval arithmetic.

A span holds every value that the operation gives there, rounding included. Where it is in doubt, the
value may be anything, even NaN. Doubt costs time and never a wrong choice, since the engine then takes exact scores.
"""

import functools
import itertools
import math
from typing import NamedTuple, cast

from .graph import Node, Reads
from .lanes import COMPARISONS, Lanes, Value, literal

# Monotone in each operand, in floats too. So their extremes are at the corners.
_RISING = {"add", "sqrt", "maximum", "minimum", "floor", "ceil", "trunc", "rint"}
_EXACT = {"subtract", "multiply", "negative", *_RISING}
# The share by which a function's code may miss. After 10¹² pulls a reward moves a mean by little more than the first.
_FINE, _SLACK = 2.0**-46, 2.0**-30
# Monotone, and undefined only beyond an end.
_SMOOTH = dict.fromkeys(["log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "cbrt", "sign"], _FINE)
_SMOOTH |= dict.fromkeys(["tanh", "sinh", "arctan", "atan", "arcsinh", "asinh"], _FINE)
_SMOOTH |= dict.fromkeys(
    ["erf", "erfc", "erfinv", "ndtr", "ndtri", "log_ndtr", "expit", "logit", "logaddexp"], _SLACK
)
# An end that is not finite, in one of their first so many operands, gives a corner that is not.
_CARRY = {"add": 2, "subtract": 2, "multiply": 2, "negative": 1, "sqrt": 1, "divide": 1}

_NEVER = literal(0)


class Span(NamedTuple):
    low: Value
    high: Value
    # NaN where it is in doubt, and else 0. Such numbers combine more cheaply than masks.
    doubt: Value
    # If given, the part of the doubt that does not show as an end that is not finite.
    hidden: Value = None
    # For a term, or its quotient by an exact value: what it is at the term's high end, and the share of that
    # value's root that is left at the low end.
    root: tuple[Value, Value] | None = None

    @property
    def ends(self) -> tuple[Value, ...]:
        return (self.low,) if self.low is self.high else (self.low, self.high)


def exactly(value: Value) -> Span:
    """What reads nothing that moves is one value, which may be NaN."""
    return Span(value, value, _NEVER)


class Spans:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._builder, self._test = lanes, lanes.builder, lanes.test

    def between(self, low: Value, high: Value) -> Span:
        return self._doubt(Span(low, high, _NEVER), self._test("uno", low, high))._replace(hidden=_NEVER)

    def term(self, low: Value, high: Value, root_share: Value) -> Span:
        return self.between(low, high)._replace(root=(high, root_share))

    def apply(self, node: Node, *spans: Span) -> Span:
        op, outside = node.op, getattr(node.detail, "__name__", node.detail if node.op == "libm" else "")
        if all(span.low is span.high and span.doubt is _NEVER for span in spans):
            return exactly(self._lanes.apply(node, *(span.low for span in spans)))
        if op == "tabled":
            return self.apply(cast(tuple[int, Node], node.detail)[1], *spans[1:])
        if op == "where":
            return self._where(*spans)
        if op in COMPARISONS or op == "isnan":
            return self._truth(node, *spans)
        if op == "sqrt" and spans[0].root:
            return self._root(*spans[0].root)
        if op in _EXACT:
            return self._corners(node, *spans)
        if op == "divide" and len(spans[1].ends) == 1:
            is_term = self._lanes.nodes[node.operands[0]].reads == Reads.STEP
            root = spans[0].root and (self._builder.fdiv(spans[0].root[0], spans[1].low), spans[0].root[1])
            return self._corners(node, *spans)._replace(root=root if is_term else None)
        if op == "divide":
            return self._doubt(self._corners(node, *spans), self._holds_zero(spans[1]))
        if outside == "floor_divide":
            # Beyond this size its rounding is not monotone.
            span, most = self._corners(node, *spans), 2.0**50
            huge = self._test("<", span.low, literal(-most)), self._test(">", span.high, literal(most))
            return self._doubt(span, self._holds_zero(spans[1]), *huge)
        if outside == "remainder" and len(spans[1].ends) == 1:
            return self._remainder(node, *spans)
        if op in ("absolute", "square"):
            span = self._corners(node, *spans)
            low = self._builder.select(self._holds_zero(spans[0]), literal(0), span.low)
            return Span(low, span.high, span.doubt)
        if outside in _SMOOTH:
            return self._widened(self._corners(node, *spans), _SMOOTH[outside])
        if outside in ("power", "pow") or op == "whole_power":
            return self._power(node, *spans)
        # Of any other function, only that it stays put while its operands do.
        value = self._lanes.apply(node, *(span.low for span in spans))
        moves = [self._test("!=", span.low, span.high) for span in spans]
        if op in ("ufunc", "libm"):
            # A zero may change its sign, which shows in copysign and arctan2.
            moves += [self._test("==", span.low, literal(0)) for span in spans if len(span.ends) > 1]
        return self._doubt(self._inherit(self.between(value, value), *spans), *moves)

    def settled(self, span: Span) -> tuple[Value, Value]:
        """Its two ends as the engine takes them, which are infinite where it is in doubt."""
        doubt, select = self._in_doubt(self._told(span)), self._builder.select
        return select(doubt, literal(-math.inf), span.low), select(doubt, literal(math.inf), span.high)

    def as_term(self, span: Span) -> tuple[Value, Value, Value]:
        """The three numbers that `term` takes."""
        low, high = (self._builder.fadd(end, self._told(span).doubt) for end in span[:2])
        return low, high, self._builder.fdiv(*(self._lanes.intrinsic("sqrt", end) for end in (low, high)))

    def _any(self, *masks: Value) -> Value:
        return functools.reduce(self._builder.or_, masks)

    def _in_doubt(self, span: Span) -> Value:
        return self._test("uno", span.doubt, span.doubt)

    def _told(self, span: Span) -> Span:
        """The same span, but in doubt where it is an exact value and that is NaN."""
        return self.between(span.low, span.high) if span.doubt is _NEVER else span

    def _inherit(self, span: Span, *operands: Span) -> Span:
        return Span(span.low, span.high, self._joined(*(other.doubt for other in (span, *operands))))

    def _joined(self, *doubts: Value) -> Value:
        return functools.reduce(
            self._builder.fadd, [doubt for doubt in doubts if doubt is not _NEVER] or [_NEVER]
        )

    def _holds_zero(self, span: Span) -> Value:
        return self._builder.and_(
            self._test("<=", span.low, literal(0)), self._test(">=", span.high, literal(0))
        )

    def _doubt(self, span: Span, *masks: Value) -> Span:
        return Span(
            span.low, span.high, self._builder.select(self._any(*masks), literal(math.nan), span.doubt)
        )

    def _hull(self, *values: Value) -> tuple[Value, Value]:
        """The least and the greatest. Of two values, both are kept, even if one is NaN."""
        low, high, select = values[0], values[0], self._builder.select
        for value in values[1:]:
            low = select(self._test("<", low, value), low, value)
            high = select(self._test(">", value, high), value, high)
        return low, high

    def _corners(self, node: Node, *spans: Span) -> Span:
        corners = [
            self._lanes.apply(node, *corner) for corner in itertools.product(*(span.ends for span in spans))
        ]
        by_count = node.op == "divide" and self._lanes.nodes[node.operands[1]].op == "n"
        rises = node.op in _RISING or (by_count and len(spans[1].ends) == 1)
        low, high = (corners[0], corners[-1]) if rises else self._hull(*corners)
        # Then a corner that is not finite shows in an end.
        shown = rises or len(corners) <= 2
        # An infinite corner is doubted too, since 0 × ∞ could hide between the corners.
        doubt = self._builder.fmul(
            functools.reduce(self._builder.fadd, (low, high) if shown else corners), _NEVER
        )
        carried = _CARRY.get(node.op, 0)
        hidden = self._joined(
            *(span.hidden or span.doubt for span in spans[:carried]),
            *(span.doubt for span in spans[carried:]),
        )
        return Span(low, high, self._joined(doubt, hidden), hidden if shown else None)

    def _root(self, top: Value, share: Value) -> Span:
        """√(term / n) is in most indices, and this takes one slow division and root where the corners take two.

        A negative term or divisor makes an end NaN. The margin is for a quotient that underflows.
        """
        builder, high = self._builder, self._lanes.intrinsic("sqrt", top)
        low = builder.fsub(builder.fmul(high, builder.fmul(share, literal(1 - _SLACK))), literal(1e-150))
        return Span(low, high, builder.fmul(low, _NEVER), hidden=_NEVER)

    def _remainder(self, node: Node, value: Span, period: Span) -> Span:
        """It rises within one period. Only a positive period is bounded."""
        builder, (low, high) = self._builder, (self._lanes.apply(node, end, period.low) for end in value[:2])
        is_short = self._test(
            "<", builder.fsub(value.high, value.low), builder.fmul(period.low, literal(0.5))
        )
        rises = builder.and_(is_short, self._test("<=", low, high))
        span = Span(builder.select(rises, low, literal(0)), builder.select(rises, high, period.low), _NEVER)
        wrong = self._test("uno", low, high), self._test("<=", period.low, literal(0))
        return self._doubt(self._inherit(span, value, period), *wrong)

    def _power(self, node: Node, *spans: Span) -> Span:
        """Monotone from a base of zero up, but for −0, which a negative exponent takes to −∞."""
        base, exponent = spans[-2:]
        signed = self._builder.and_(self._holds_zero(base), self._test("<=", exponent.low, literal(0)))
        return self._doubt(
            self._widened(self._corners(node, *spans), _FINE), self._test("<", base.low, literal(0)), signed
        )

    def _widened(self, span: Span, share: float) -> Span:
        builder = self._builder
        low, high = (
            builder.fadd(builder.fmul(self._lanes.intrinsic("fabs", end), literal(share)), literal(1e-300))
            for end in span[:2]
        )
        low, high, zero = builder.fsub(span.low, low), builder.fadd(span.high, high), literal(0)
        # Their code has the sign right, which keeps a root of log(1) out of doubt.
        return Span(
            builder.select(
                builder.and_(self._test(">=", span.low, zero), self._test("<", low, zero)), zero, low
            ),
            builder.select(
                builder.and_(self._test("<=", span.high, zero), self._test(">", high, zero)), zero, high
            ),
            span.doubt,
        )

    def _where(self, condition: Span, yes: Span, no: Span) -> Span:
        select, yes, no = self._builder.select, self._told(yes), self._told(no)
        either = self._inherit(
            Span(self._hull(yes.low, no.low)[0], self._hull(yes.high, no.high)[1], yes.doubt), no
        )
        always = self._test("==", condition.low, literal(1))
        never = self._test("==", condition.high, literal(0))
        chosen = Span(
            *(
                select(always, a, select(never, b, c))
                for a, b, c in zip(yes[:3], no[:3], either[:3], strict=True)
            )
        )
        return self._inherit(chosen, condition)

    def _truth(self, node: Node, *spans: Span) -> Span:
        """A truth is never in doubt: at worst, it spans 0 and 1."""
        open_ = self._any(*map(self._in_doubt, spans))
        if node.op in ("equal", "not_equal"):
            a, b = spans
            meet = self._builder.and_(self._test("<=", a.low, b.high), self._test("<=", b.low, a.high))
            moves = self._any(self._test("!=", a.low, a.high), self._test("!=", b.low, b.high))
            open_ = self._any(open_, self._builder.and_(meet, moves))
        low, high = self._corners(node, *spans)[:2]
        return self.between(
            self._builder.select(open_, literal(0), low), self._builder.select(open_, literal(1), high)
        )
