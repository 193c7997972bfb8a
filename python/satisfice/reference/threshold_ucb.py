"""DKWUCB and KMUCB (Abernethy, Amin and Zhu, 2016), with a width of our own."""

from collections.abc import Iterable
from math import inf, isnan, prod, sqrt

import numpy as np

from .._core import log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .._problems.bars import Bars
from .terms import Twin


class Survival:
    """One arm's estimated chance of reaching each bar. The counts are by bar, from the lowest."""

    def __init__(self, bars: Bars) -> None:
        self.bars, self.censored = np.sort(bars.heights), bars.censored
        self.pulls, self.at_risk, self.reached = np.zeros((3, self.bars.size))

    def add(self, bar: float, draw: float) -> None:
        # A censored pull says nothing of the bars above its own.
        counted = (self.bars <= bar) | (not self.censored)
        draw = bar if isnan(draw) else draw
        self.pulls += counted
        self.at_risk += counted & (np.append(-inf, self.bars[:-1]) <= draw)
        self.reached += self.bars <= draw

    def estimate(self, bar: float) -> tuple[float, float]:
        """Ĝ at the bar, and the k pulls that it rests on."""
        place = int(self.bars.searchsorted(bar))
        if not self.censored:
            return self.reached[place] * (1 / self.pulls[place]), self.pulls[place]
        ratios = zip(self.reached[: place + 1].tolist(), self.at_risk.tolist(), strict=False)
        return prod(reached / at_risk for reached, at_risk in ratios if at_risk), self.pulls[place]


class ThresholdUCB(Twin):
    curves: list[Survival] | None = None

    def choose(self, stats: Stats, rng: Rng) -> int:
        c = sqrt(log(stats.t))
        return rng.argmax([share + c * (1 / sqrt(k)) if k else inf for share, k in self.estimates(stats)])

    def estimates(self, stats: Stats) -> Iterable[tuple[float, float]]:
        if self.bars is None:
            return zip(stats.means, stats.counts, strict=True)
        self.curves = self.curves or [Survival(self.bars) for _ in stats.arms]
        for arm, bar, draw in stats.draws:
            self.curves[arm].add(bar, draw)
        return [curve.estimate(stats.bar) for curve in self.curves]
