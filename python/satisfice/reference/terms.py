"""The paper's terms. The order of the operations is part of each definition."""

from collections.abc import Callable, Sequence
from math import inf, sqrt
from typing import Any

from .._core import log
from .._policies.rule import Rule, Stats
from .._problems.bars import Bars
from .memory import Memory, total


class Twin(Rule):
    # The engine keeps the number of each arm's pulls whose rewards have not arrived.
    pending: Sequence[int]
    # The problem's, if it has one for each step.
    bars: Bars | None = None

    def __init__(self, options: Any) -> None:
        self.options = options

    def attach(self, memory: Memory) -> None:
        """A twin that reads more than its `stats` asks for that here, before the first reward."""

    def skip_opening(self, arms: int) -> None:
        """A search has played each arm once for it, in order."""


def total_by_eights(values: Sequence[float]) -> float:
    """In the order in which vectors add: every eighth value, and then those sums by halves."""
    a, b, c, d, e, f, g, h = (total(values[lane::8]) for lane in range(8))
    return ((a + e) + (c + g)) + ((b + f) + (d + h))


def log_f(t: int) -> float:
    """ln f(t), with f(t) = 1 + t·ln²t."""
    return log(1 + t * (log(t) * log(t)))


RATES: dict[str, Callable[[int], float]] = {"paper": log_f, "log": log}


def ucb(stats: Stats, rate: str = "paper") -> list[float]:
    """Equation 1."""
    c = stats.noise * sqrt(2 * RATES[rate](stats.t))
    return [m + c * (1 / sqrt(n)) for m, n in zip(stats.means, stats.counts, strict=True)]


def z(stats: Stats) -> list[float]:
    """Its argmax is in that of the confidence fraction, equation 10."""
    return [(m - stats.level) * sqrt(n) for m, n in zip(stats.means, stats.counts, strict=True)]


def reaching(stats: Stats, values: list[float]) -> list[int]:
    """The arms whose value is at least the level."""
    return [arm for arm in stats.arms if values[arm] >= stats.level]


def cheapest(prices: Sequence[float], arms: list[int]) -> list[int]:
    least = min((prices[arm] for arm in arms), default=0)
    return [arm for arm in arms if prices[arm] == least]


def allowance(noise: float, n: int) -> float:
    return noise * sqrt(4 * log(n) / n)


def success_rate(stats: Stats, mean: float) -> float:
    """A mean of rewards in [0, 1]. Negated ones get 1 added, which swaps successes with failures."""
    return mean + stats.minimize


def wins(stats: Stats, arm: int) -> float:
    return stats.sums[arm] + stats.minimize * stats.counts[arm]


def kl(p: float, q: float) -> float:
    def term(x: float, y: float) -> float:
        return 0.0 if x <= 0 else inf if y == 0 else x * log(x / y)

    return max(term(p, q) + term(1 - p, 1 - q), 0.0)
