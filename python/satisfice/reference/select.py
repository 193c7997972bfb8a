"""SELECT, with Gaussian Thompson sampling as its oracle."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, count

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, allowance
from .thompson import gaussian_draws


def rounds(stats: Stats, rng: Rng) -> Iterator[int]:
    """A phase's own sums are the arms' sums less what they were when it began."""
    for i in count(1):
        n, before = [0 for _ in stats.arms], list(stats.sums)
        for _ in range(4**i):
            if unplayed := [arm for arm in stats.arms if n[arm] == 0]:
                arm = rng.pick(unplayed)
            else:
                means = [(stats.sums[arm] - before[arm]) / n[arm] for arm in stats.arms]
                arm = rng.argmax(gaussian_draws(means, n, stats.noise, rng))
            n[arm] += 1
            yield arm
        candidate = bisect_right(list(accumulate(n)), rng.pick(range(4**i)))
        k, start = 0, stats.sums[candidate]
        while k < 4**i or (stats.sums[candidate] - start) / k - allowance(stats.noise, k) >= stats.level:
            k += 1
            yield candidate


class Select(Twin):
    opening = 0
    choices: Iterator[int] | None = None

    def choose(self, stats: Stats, rng: Rng) -> int:
        self.choices = self.choices or rounds(stats, rng)
        return next(self.choices)
