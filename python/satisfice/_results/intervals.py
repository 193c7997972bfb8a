"""Intervals for shares, and intervals and tests for means, corrected for many comparisons."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.checks import Floats, chance
from .._base.text import as_typed, counted
from .._display.headings import About, Heading
from .._display.table import Cell, Estimate, Table
from .means import mean_of, skew_of_mean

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


def _straightened(t: float, skew: float) -> float:
    """Hall's (1992) transformation, which takes the skew out of Student's statistic."""
    return t + skew * t * t / 3 + skew * skew * t * t * t / 27 + skew / 6


def _bent(t: float, skew: Any) -> Any:
    """Its inverse, in a form that holds without skew too."""
    root = np.cbrt(1 + skew * (t - skew / 6))
    return 3 * (t - skew / 6) / (root * root + root + 1)


def mean_interval(mean: Any, se: Any, skew: Any, units: int, tail: float) -> tuple[Any, Any]:
    """To each side the wider of Student's interval and Hall's, each of which is to miss a share `tail` there."""
    from scipy.special import stdtrit

    t = -float(stdtrit(units - 1, tail)) if units > 1 else math.nan
    return mean - se * np.maximum(t, _bent(t, skew)), mean - se * np.minimum(-t, _bent(-t, skew))


def share_interval(count: Any, total: int, confidence: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's exact interval for a share, or for each of several."""
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    low, high = betaincinv(count, total - count + 1, tail), betaincinv(count + 1, total - count, 1 - tail)
    return np.where(count <= 0, 0.0, low), np.where(count >= total, 1.0, high)


def p_value(difference: Estimate, skew: float, units: int) -> float:
    """Two-sided, against a mean of zero: twice the least tail at which `mean_interval` leaves zero out."""
    from scipy.special import stdtr

    if difference._varies():
        low, high = sorted([t := difference.mean / difference.se, _straightened(t, skew)])
        return 2 * float(stdtr(units - 1, -max(low, -high, 0)))
    # Student's test would be certain after two runs that happen to agree. The sign test is not.
    return 1.0 if difference.mean == 0 else 0.5 ** (units - 1)


def holm(p_values: Sequence[float]) -> list[float]:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(order.size, 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def compared(
    differences: dict[tuple[str, str], Floats],
    share: str,
    confidence: float,
    units: int,
    words: tuple[str, str, str],
) -> Table:
    """A row for each policy and measure. A difference that is not a number is no comparison, and is not counted.

    `share` is the measure that is 0 or 1. `words` are the first column's name, the baseline's label and the sample.
    """
    confidence, (first, base, sample) = check_confidence("confidence", confidence), words
    if units < 2:
        raise ValueError(f"an interval needs two or more independent runs, and this has {sample}")
    means = {key: mean_of(values, units) for key, values in differences.items()}
    tested = [key for key, x in means.items() if math.isfinite(x.mean) and math.isfinite(x.se)]
    skews = {key: float(skew_of_mean(differences[key], units)) for key in tested}
    tail = (1 - confidence) / (2 * max(len(tested), 1))
    adjusted = dict(
        zip(tested, holm([p_value(means[key], skews[key], units) for key in tested]), strict=True)
    )
    rows: list[list[Cell]] = []
    for key, x in means.items():
        low, high = mean_interval(x.mean, x.se, skews.get(key, 0), units, tail)
        if key[1] == share and not x._varies():
            # So large a share of all runs could go any other way, and yet none of these.
            unseen = 1 - tail ** (1 / units)
            low, high = (x.mean + unseen * (end - x.mean) for end in (-1, 1))
        rows.append([*key, x, float(low), float(high), adjusted.get(key, math.nan)])
    method = (
        f"{percent(confidence)} intervals that hold jointly (Student's t or Hall's, Bonferroni) and two-sided p-values "
        f"(Holm), corrected for {counted(len(tested), 'comparison')}"
    )
    return Table([first, *_COLUMNS], rows, f"Paired differences from {base} over {sample}: {method}")
