"""Tsallis-INF, with importance-weighted losses."""

from bisect import bisect_right
from collections import deque
from itertools import accumulate
from math import inf, sqrt
from typing import Any

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, success_rate, total_by_eights


class TsallisINF(Twin):
    """With η = 2/√t, the chance 4/(η·(L − x))² is 1/span². The span is (L − min L)/√t, plus a depth that stands for x."""

    opening = 0

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.losses: list[float] = []
        self.depth = 1.0
        self.importances = deque[float]()  # 1/p of each pull whose reward has not arrived.

    def choose(self, stats: Stats, rng: Rng) -> int:
        self.losses = self.losses or [0.0 for _ in stats.arms]
        for arm, reward in stats.news:
            self.losses[arm] += (1 - success_rate(stats, reward)) * self.importances.popleft()
        arm = self.losses.index(least := min(self.losses))
        gaps, excess = [(loss - least) * (1 / sqrt(stats.t)) for loss in self.losses], inf
        # Newton's method starts at the last step's depth. Its last step leaves an error of about excess².
        while abs(excess) > 1e-3:
            roots = [1 / (gap + self.depth) for gap in gaps]
            excess = total_by_eights([x * x for x in roots]) - 1
            self.depth = max(self.depth + excess / (2 * total_by_eights([x * x * x for x in roots])), 1.0)
        importances = [(gap + self.depth) * (gap + self.depth) for gap in gaps]
        # The likeliest arm has a draw of its own, and the others share the rest.
        if rng.uniform() * importances[arm] >= 1:
            totals = list(accumulate((other != arm) / importances[other] for other in stats.arms))
            arm = bisect_right(totals, rng.uniform() * totals[-1])
        self.importances.append(importances[arm])
        return arm
