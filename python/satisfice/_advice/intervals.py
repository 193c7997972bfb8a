"""What a log shows of each arm's true mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import stats

from .._base.checks import Floats
from .._logs import Sample

_SCALE = 12  # With at most so many distinct values in a log, they are taken for the steps of a rating.
# The p-values of the test that rows vary by more than chance. The first is lenient, since missing it costs more.
_MAY_VARY, _VARIES = 0.25, 0.01


def moments(sample: Sample) -> tuple[float, float]:
    """The mean, and the variance about it."""
    mean = float(np.average(sample.values, weights=sample.counts))
    mean = min(max(mean, float(sample.values[0])), float(sample.values[-1]))
    return mean, float(np.average((sample.values - mean) ** 2, weights=sample.counts))


@dataclass(frozen=True)
class Spread:
    """Independent units, summed up. One that has not been seen yet might be as far out as `reach`."""

    size: float
    mean: float
    sd: float
    skew: float
    reach: tuple[float, float]

    @classmethod
    def of(cls, sample: Sample) -> "Spread":
        (mean, variance), ends = moments(sample), sample.values[[0, -1]]
        sd = math.sqrt(variance)
        skew = float(np.average(((sample.values - mean) / (sd or 1)) ** 3, weights=sample.counts))
        # The more a few units weigh in the tail, the further it is likely to go on: up to five times as far.
        stretch = 1 + 4 * np.maximum([-skew, skew], 0) / math.sqrt(sample.size)
        low, high = (mean + (ends - mean) * stretch).tolist()
        return cls(sample.size, mean, sd, skew, (low, high))

    def reaching(self, *values: float) -> "Spread":
        return replace(self, reach=(min(*self.reach, *values), max(*self.reach, *values)))

    def quantiles(self, shares: Floats, toward: Floats) -> Floats:
        """Of the mean, by Student's t or, where that is nearer, by the Bayesian bootstrap with one more unit.

        That unit lies at the low end of `reach`, where `toward` is 0, or at the high end. The bootstrap's
        distribution is matched in three moments. On 0s and 1s this is close to Clopper and Pearson's rule.
        """
        n, scale = self.size, max(self.sd, self.reach[1] - self.reach[0])
        if n < 2 or not scale:
            return np.where(shares < 0.5, -math.inf, math.inf)
        sd, extra = self.sd / scale, (np.where(toward, self.reach[1], self.reach[0]) - self.mean) / scale
        shift = extra / (n + 1)
        second = np.maximum((n * (sd**2 + shift**2) + (extra - shift) ** 2) / (n + 1), 1e-100)
        third = (n * (self.skew * sd**3 - 3 * shift * sd**2 - shift**3) + (extra - shift) ** 3) / (n + 1)
        skew = 2 * third / second**1.5 * math.sqrt(n + 2) / (n + 3)
        bootstrap = shift + np.sqrt(second / (n + 2)) * stats.pearson3.ppf(shares, skew)
        student = stats.t.ppf(shares, n - 1) * sd / math.sqrt(n - 1)
        further = np.where(shares < 0.5, np.minimum(bootstrap, student), np.maximum(bootstrap, student))
        return np.asarray(self.mean + scale * further)


@dataclass(frozen=True)
class Evidence:
    """`calls` are the observations. `rows` are a log's totals, if they are averages or vary more than chance allows."""

    calls: Spread
    rows: Spread | None
    is_binary: bool
    seen: tuple[float, float]  # A likely reach, where that of `calls` is a cautious one.

    def interval(self, risk: float) -> tuple[float, float]:
        """It misses the true mean with chance `risk`."""
        ends, n, wins = np.array([risk / 2, 1 - risk / 2]), self.calls.size, self.calls.mean * self.calls.size
        if not self.is_binary:
            found = [self.calls.quantiles(ends, ends.round())]
        elif isinstance(n, int):
            found = [np.array(stats.binomtest(round(wins), n).proportion_ci(1 - risk))]
        else:  # The same rule, for the fractional counts of `grown`.
            found = [np.array(stats.beta.ppf(ends, np.add(wins, [1e-9, 1]), np.add(n - wins, [1, 1e-9])))]
        found += [self.rows.quantiles(ends, ends.round())] if self.rows else []
        low, high = np.clip(found, *self.limits).T
        return float(low.min()), float(high.max())

    def quantiles(self, shares: Floats, sign: float) -> Floats:
        """Of the true mean, given this arm's rows alone. `sign` is 1 if higher is better."""
        if self.is_binary and not self.rows:
            wins, losses = self.calls.mean * self.calls.size, (1 - self.calls.mean) * self.calls.size
            # An arm that has never missed is most often just lucky, so it is given one miss.
            wins, losses = (wins, max(losses, 1)) if sign > 0 else (max(wins, 1), losses)
            return np.asarray(stats.beta.ppf(shares, wins + 1, losses + 1))
        units = self.rows if self.rows and self.rows.size > 1 else replace(self.calls, reach=self.seen)
        both = [units.quantiles(shares, np.full(shares.size, side)) for side in (0, 1)]
        return np.asarray(np.clip(np.mean(both, axis=0), *self.limits))

    def grown(self, factor: float, mean: float) -> "Evidence":
        """With `factor` times the rows, if the further ones had this `mean`."""
        shift = (mean - self.calls.mean) * (1 - 1 / factor)

        def grow(units: Spread) -> Spread:
            return replace(units, size=units.size * factor, mean=units.mean + shift).reaching(mean)

        return replace(self, calls=grow(self.calls), rows=self.rows and grow(self.rows))

    @cached_property
    def limits(self) -> tuple[float, float]:
        return (0, 1) if self.is_binary else (-math.inf, math.inf)


@dataclass(frozen=True)
class Rows:
    """An arm's totals for each row or day, as one value each, whose plain mean is as uncertain as the arm's."""

    values: Floats
    excess: float  # Pearson's chi-square, with one degree of freedom fewer than there are values.

    @classmethod
    def of(cls, sample: Sample) -> "Rows":
        mean, variance = moments(sample)
        if sample.batches is None:
            return cls(np.array([mean]), 0)
        scores, counts, units = sample.batches[sample.batches[:, 1] > 0].T
        units = np.unique(units, return_inverse=True)[1]
        sizes, surplus = np.bincount(units, counts), np.bincount(units, counts * (scores - mean))
        if sizes.size < 2:
            return cls(np.array([mean]), 0)
        jackknife = (sizes.size - 1) * surplus / (sizes.sum() - sizes)
        return cls(mean + jackknife - jackknife.mean(), float((surplus**2 / sizes).sum() / (variance or 1)))


def chance_of_such_rows(rows: Sequence[Rows]) -> float:
    """If each arm's rate were the same in all its rows."""
    freedom = sum(each.values.size - 1 for each in rows if each.excess)
    return float(stats.chi2.sf(sum(each.excess for each in rows), freedom)) if freedom else 1.0


def weigh(samples: Sequence[Sample], failure: float | None = None) -> tuple[list[Evidence], list[Floats]]:
    """Each arm's evidence; and its rows, if those plainly vary. `failure` is what any call might yet score."""
    is_binary, spreads = all(sample.is_binary for sample in samples), list(map(Spread.of, samples))
    low, high = min(float(s.values[0]) for s in samples), max(float(s.values[-1]) for s in samples)
    is_scale = len({value for s in samples for value in s.values[: _SCALE + 1].tolist()}) <= _SCALE
    # A rare spike that one arm has shown may await the others, in proportion.
    ratios = [float(s.values[-1]) / own.mean for s, own in zip(samples, spreads, strict=True) if own.mean]
    spike = max(ratios, default=0) if low >= 0 else 0
    rows = list(map(Rows.of, samples))
    chance, found = chance_of_such_rows(rows), []
    for sample, calls, own in zip(samples, spreads, rows, strict=True):
        possible = [low, high] if is_scale or not calls.sd else sample.values[[0, -1]].tolist()
        possible += [] if failure is None else [failure]
        calls = calls.reaching(*possible, min(spike * calls.mean, high) if spike else calls.mean)
        varies = (
            chance < (_MAY_VARY if own.values.size > 1 else _VARIES) or chance_of_such_rows([own]) < _VARIES
        )
        by_row = None
        if varies or sample.is_averaged:
            by_row = Spread.of(Sample(np.sort(own.values), np.ones(own.values.size)))
            if not by_row.sd and by_row.size > 1:
                by_row = by_row.reaching(*possible) if sample.is_averaged else None
        found.append(Evidence(calls, by_row, is_binary, (min(possible), max(possible))))
    return found, [own.values for own in rows] if any(arm.rows for arm in found) else []
