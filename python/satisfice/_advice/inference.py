"""What a log shows of the arms' true means."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from .._base.checks import Floats
from .._logs import Sample

_PERMUTATIONS = 1999
_PERMUTED_BINS = 32


def moments(sample: Sample) -> tuple[float, float]:
    """The mean, and the variance about it."""
    mean = float(np.average(sample.values, weights=sample.counts))
    mean = min(max(mean, float(sample.values[0])), float(sample.values[-1]))
    return mean, float(np.average((sample.values - mean) ** 2, weights=sample.counts))


def intervals(samples: Sequence[Sample], risk: float) -> list[tuple[float, float]]:
    """For each mean, an interval that misses it with chance `risk`."""
    if all(sample.is_binary for sample in samples):
        return [
            _clopper_pearson(float(sample.values @ sample.counts), sample.size, risk) for sample in samples
        ]
    span = min(sample.values[0] for sample in samples), max(sample.values[-1] for sample in samples)
    return [_skewed_t(sample, risk, span) for sample in samples]


def _clopper_pearson(wins: float, size: int, risk: float) -> tuple[float, float]:
    low = stats.beta.ppf(risk / 2, wins, size - wins + 1) if wins else 0
    high = stats.beta.isf(risk / 2, wins + 1, size - wins) if wins < size else 1
    return float(low), float(high)


def _skewed_t(sample: Sample, risk: float, span: tuple[float, float]) -> tuple[float, float]:
    """Student's interval, widened on the side of the longer tail as in Hall (1992).

    Latencies have such a tail, and a sample that missed it has both a low mean and a low spread.
    """
    (mean, variance), n = moments(sample), sample.size
    if n < 2 or span[0] == span[1]:
        return -math.inf, math.inf
    if not variance:
        # A share of other values this large could have been missed.
        missed = 1 - (risk / 2) ** (1 / n)
        return float(mean - missed * (mean - span[0])), float(mean + missed * (span[1] - mean))
    skew = float(np.average(((sample.values - mean) / math.sqrt(variance)) ** 3, weights=sample.counts))
    a, quantile = skew / (6 * math.sqrt(n)), float(stats.t.isf(risk / 2, n - 1))

    def corrected(t: float) -> float:
        return t if abs(a) < 1e-9 else (math.cbrt(1 + 6 * a * (t - a)) - 1) / (2 * a)

    se = math.sqrt(variance / (n - 1))
    return mean - se * max(quantile, corrected(quantile)), mean + se * max(quantile, -corrected(-quantile))


def coarsen(sample: Sample, bins: int) -> Sample:
    """Runs of neighbouring values are replaced by their mean, which keeps the sample's own."""
    if sample.values.size <= bins:
        return sample
    before = np.cumsum(sample.counts) - sample.counts
    # A value that fills a bin starts its own, or the rare values below it would vanish into it.
    starts = np.flatnonzero(
        (np.diff(before * bins // sample.size, prepend=-1) > 0) | (sample.counts * bins >= sample.size)
    )
    counts = np.add.reduceat(sample.counts, starts)
    return Sample(np.add.reduceat(sample.values * sample.counts, starts) / counts, counts)


def permutation_test(samples: Sequence[Sample], rng: np.random.Generator) -> float:
    """The chance that shuffling the arms' labels spreads their means at least as far as they are.

    The values are pooled into bins, so a shuffle is a random table of counts and costs the same for any log.
    """
    values, position = np.unique(np.concatenate([sample.values for sample in samples]), return_inverse=True)
    counts = np.bincount(position, np.concatenate([sample.counts for sample in samples]))
    pooled = Sample(values, counts.astype(np.float64))
    coarse = coarsen(pooled, _PERMUTED_BINS)
    tops = values[np.searchsorted(np.cumsum(pooled.counts), np.cumsum(coarse.counts))]
    scores = coarse.values - moments(coarse)[0]
    observed = sum(float(scores[np.searchsorted(tops, s.values)] @ s.counts) ** 2 / s.size for s in samples)
    left = np.tile(coarse.counts.astype(np.int64)[:, None], _PERMUTATIONS)
    shuffled: Floats = np.zeros(_PERMUTATIONS)
    for sample in samples:
        wanted, rest, total = np.full(_PERMUTATIONS, sample.size), left.sum(axis=0), np.zeros(_PERMUTATIONS)
        for score, remaining in zip(scores, left, strict=True):
            rest -= remaining
            drawn = rng.hypergeometric(remaining, rest, wanted)
            remaining -= drawn
            wanted -= drawn
            total += score * drawn
        shuffled += total**2 / sample.size
    return float(1 + (shuffled >= observed * (1 - 1e-9)).sum()) / (1 + _PERMUTATIONS)
