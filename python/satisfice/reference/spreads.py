"""Each arm's variance within a window. It is the twin of the core's `Spreads`."""

from collections.abc import Iterable
from typing import NamedTuple

LEAST_SQUARE = 1e-280  # What tells rewards that differ by a hair from equal ones.


class Tally(NamedTuple):
    n: int = 0
    sum: float = 0.0
    mean: float = 0.0
    squares: float = 0.0

    def plus(self, reward: float) -> "Tally":
        n, total = self.n + 1, self.sum + reward
        if not self.squares and (self.n == 0 or reward == self.mean):
            return Tally(n, total, self.mean if self.n else total)
        square = (reward - self.mean) * (reward - total / n)
        return Tally(n, total, total / n, self.squares + max(square, LEAST_SQUARE))


class Spreads:
    """A variance joins the tally of the rewards since the window last filled with that of the older ones that are left."""

    def __init__(self, arms: int, last_first: Iterable[tuple[int, float]] = ()) -> None:
        # The older rewards have a tally of the last, of the last two, and so on.
        self.newer, self.older = [Tally()] * arms, [[Tally()] for _ in range(arms)]
        for arm, reward in last_first:
            self.older[arm].append(self.older[arm][-1].plus(reward))

    def variance(self, arm: int) -> float:
        older, newer = self.older[arm][-1], self.newer[arm]
        if not older.n:
            return newer.squares / (newer.n or 1)
        n, gap = older.n + newer.n, older.mean - newer.mean
        return (older.squares + newer.squares + gap * gap * (older.n * newer.n / n)) / n
