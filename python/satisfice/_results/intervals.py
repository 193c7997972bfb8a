"""Intervals for shares, and Student's intervals and tests, corrected for many comparisons."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.checks import Floats, chance
from .._base.text import as_typed, counted
from .._display.headings import About, Heading
from .._display.table import Cell, Estimate, Table

_COLUMNS = [
    Heading("measure", About("name")),
    "difference",
    Heading("low", About("bound")),
    Heading("high", About("bound")),
    Heading("p", About("p")),
]


def check_confidence(name: str, value: object) -> float:
    return chance(name, value, "such as 0.95, ")


def percent(share: float) -> str:
    return f"{as_typed(100 * share)}%"


def reach(confidence: float, units: int, comparisons: int = 1) -> float:
    """How many standard errors an interval reaches to each side, for all `comparisons` to hold at once."""
    from scipy.special import stdtrit

    return -float(stdtrit(units - 1, (1 - confidence) / (2 * comparisons))) if units > 1 else math.nan


def share_interval(count: Any, total: int, confidence: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's exact interval for a share, or for each of several."""
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    low, high = betaincinv(count, total - count + 1, tail), betaincinv(count + 1, total - count, 1 - tail)
    return np.where(count == 0, 0.0, low), np.where(count == total, 1.0, high)


def p_value(difference: Estimate, units: int) -> float:
    """Two-sided, against a mean of zero."""
    from scipy.special import stdtr

    if difference._varies():
        return 2 * float(stdtr(units - 1, -abs(difference.mean) / difference.se))
    # Student's test would be certain after two runs that happen to agree. The sign test is not.
    return 1.0 if difference.mean == 0 else 0.5 ** (units - 1)


def holm(p_values: Sequence[float]) -> list[float]:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(order.size, 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def compared(
    differences: dict[tuple[str, str], Estimate], confidence: float, units: int, words: tuple[str, str, str]
) -> Table:
    """A row for each policy and measure. A difference that is not a number is no comparison, and is not counted.

    `words` are the first column's name, the baseline's label and the sample.
    """
    confidence, (first, base, sample) = check_confidence("confidence", confidence), words
    if units < 2:
        raise ValueError(f"an interval needs two or more independent runs, and this has {sample}")
    tested = {key: x for key, x in differences.items() if math.isfinite(x.mean) and math.isfinite(x.se)}
    errors = reach(confidence, units, max(len(tested), 1))
    adjusted = dict(zip(tested, holm([p_value(x, units) for x in tested.values()]), strict=True))
    rows: list[list[Cell]] = [
        [*key, x, x.mean - errors * x.se, x.mean + errors * x.se, adjusted.get(key, math.nan)]
        for key, x in differences.items()
    ]
    method = (
        f"{percent(confidence)} intervals that hold jointly (Student's t, Bonferroni) and two-sided p-values "
        f"(Holm), corrected for {counted(len(tested), 'comparison')}"
    )
    return Table([first, *_COLUMNS], rows, f"Paired differences from {base} over {sample}: {method}")
