"""The draws that Thompson sampling and its relatives make have the right distributions."""

import math

import numpy as np
import pytest
import satisfice as sf
from scipy import stats


def test_posterior_draws_are_independent_normals():
    rng, edges = sf.Rng(1, 0), np.array([-np.inf, -4.5, -4, *np.linspace(-3.5, 3.5, 71), 4, 4.5, np.inf])
    x = np.concatenate([rng.normals(10**6) for _ in range(8)])
    assert stats.chisquare(np.histogram(x, edges)[0], np.diff(stats.norm.cdf(edges)) * x.size).pvalue > 1e-3
    # Draws 16 apart share a radius.
    for power in (1, 2):
        assert abs(np.corrcoef(x[:-16] ** power, x[16:] ** power)[0, 1]) < 4 / math.sqrt(x.size)


@pytest.mark.parametrize(
    ("a", "b"),
    [(0.2, 2), (0.5, 0.5), (1, 1), (2, 50), (30, 0.7), (0.5, 1e9), (1e9, 1), (40, 1e9), (1e9, 1e9)],
)
def test_beta_draws(a, b):
    tail = np.array([0, 1e-5, 1e-4, 1e-3, 3e-3, 0.01])
    x = sf.Rng(1, 0).beta(a, b, 1_500_000)
    shares = np.concatenate([tail, np.linspace(0.02, 0.98, 49), 1 - tail[::-1]])
    counts, expected = np.histogram(x, stats.beta.ppf(shares, a, b))[0], np.diff(shares) * x.size
    assert stats.chisquare(counts, expected).pvalue > 1e-3
    ends = [0, 1, 2, -3, -2, -1]
    assert np.all(np.abs(counts - expected)[ends] < 4 * np.sqrt(expected[ends]))
    # A batch has 512 draws, and those 16 apart share a radius.
    for lag in (1, 16, 256, 512):
        for y in (x, (x - x.mean()) ** 2):
            assert abs(np.corrcoef(y[:-lag], y[lag:])[0, 1]) < 4 / math.sqrt(x.size)
