"""Whether a log can tell its arms apart."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from .._base.checks import Floats
from .._logs import Sample
from .intervals import moments

_PERMUTATIONS = 1999
_PERMUTED_BINS = 32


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
    left = np.tile(coarse.counts.astype(np.int64), (_PERMUTATIONS, 1))
    shuffled: Floats = np.zeros(_PERMUTATIONS)
    for sample in samples:
        drawn = stats.multivariate_hypergeom.rvs(left, sample.size, random_state=rng)
        left -= drawn.astype(np.int64)
        shuffled += (drawn @ scores) ** 2 / sample.size
    return float(1 + (shuffled >= observed * (1 - 1e-9)).sum()) / (1 + _PERMUTATIONS)


def row_test(rows: Sequence[Floats]) -> float:
    """The same chance where the row is the unit, by an analysis of variance."""
    if len(rows) < 2 or sum(each.size for each in rows) == len(rows):
        return 1.0
    return float(stats.f_oneway(*rows).pvalue)
