"""GLR-klUCB, with local restarts."""

from math import ceil, sqrt
from typing import Any

from .._core import kl_upper, log
from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, kl, success_rate


def has_changed(sums: list[float], horizon: int) -> bool:
    """`sums` has the sum of an arm's first 0, 1, … n rewards."""
    n, whole = len(sums) - 1, sums[-1]
    mean, threshold = whole / n, 1.5 * log(n) + 0.5 * log(horizon)
    return 0 < mean < 1 and any(
        s * kl(sums[s] / s, mean) + (n - s) * kl((whole - sums[s]) / (n - s), mean) > threshold
        for s in range(5, n, 5)
    )


class GLRKLUCB(Twin):
    def __init__(self, options: Any) -> None:
        super().__init__(options)
        # For each arm: its running sums since its last restart, and the t of that.
        self.sums: list[list[float]] = []
        self.restarted: list[int] = []
        self.restarts = 0

    def choose(self, stats: Stats, rng: Rng) -> int:
        if not self.sums:
            self.sums, self.restarted = [[0.0] for _ in stats.arms], [0 for _ in stats.arms]
        for t, (arm, reward) in enumerate(stats.news, stats.t - len(stats.news)):
            sums = self.sums[arm]
            sums.append(sums[-1] + success_rate(stats, reward))
            if (len(sums) - 1) % 10 == 0 and has_changed(sums, stats.horizon):
                self.sums[arm], self.restarted[arm], self.restarts = [0.0], t, self.restarts + 1
        count, share = len(stats.arms), sqrt((self.restarts + 1) * log(stats.horizon) / stats.horizon)
        # Exploration goes by the steps, since t stands still within a batch.
        turn = (stats.t + sum(self.pending) - 1) % max(ceil(count / share), count)
        if turn < count:
            return turn
        counts = [len(sums) - 1 for sums in self.sums]
        if empty := [arm for arm in stats.arms if not counts[arm]]:
            return rng.pick(empty)
        arms = zip(self.sums, counts, self.restarted, strict=True)
        return rng.argmax([kl_upper(sums[-1] / n, log(stats.t - start) / n) for sums, n, start in arms])
