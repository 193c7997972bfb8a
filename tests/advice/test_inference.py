"""On synthetic logs, where the truth is known."""

import numpy as np
import pytest
from satisfice._advice.inference import coarsen, permutation_test
from satisfice._advice.intervals import moments, weigh
from satisfice._logs import Sample
from scipy import stats


def sample(values):
    values, counts = np.unique(values, return_counts=True)
    return Sample(values.astype(float), counts.astype(float))


def intervals(samples, risk):
    return [arm.interval(risk) for arm in weigh(samples)[0]]


def test_binary_intervals_are_exact():
    assert intervals([sample([1] * 3 + [0] * 17)], 0.05) == [
        pytest.approx(stats.binomtest(3, 20).proportion_ci())
    ]


def test_one_row_or_equal_rows_do_not_pass_for_certainty():
    alone, equal, _ = intervals([sample([2]), sample([2, 2, 2]), sample([0, 9])], 0.05)
    assert alone == (-np.inf, np.inf)
    assert intervals([sample([3, 3])], 0.05) == [alone]
    assert equal[0] < 1 < 6 < equal[1]


def test_the_permutation_test_agrees_with_scipy():
    rng = np.random.default_rng(1)
    groups = [rng.poisson(mean, size) for mean, size in [(2, 30), (2.5, 50), (2.7, 20)]]
    theirs = stats.permutation_test(
        groups, lambda *g: sum(x.sum() ** 2 / x.size for x in g), alternative="greater", random_state=1
    )
    assert permutation_test(list(map(sample, groups)), rng) == pytest.approx(theirs.pvalue, abs=0.03)


def test_the_permutation_test_is_level_on_identical_skewed_arms():
    rng = np.random.default_rng(1)
    chances = [
        permutation_test([sample(rng.lognormal(size=size)) for size in (10, 40, 200)], rng)
        for _ in range(100)
    ]
    assert stats.kstest(chances, "uniform").pvalue > 1e-3


def test_rare_values_below_a_common_one_are_seen():
    rng = np.random.default_rng(1)
    assert (
        permutation_test([sample(np.ones(5000)), sample(np.r_[np.ones(4720), rng.random(280) / 2])], rng)
        < 0.01
    )


def test_coarsening_keeps_the_mean():
    fine = sample(np.random.default_rng(1).lognormal(size=50_000))
    coarse = coarsen(fine, 2048)
    assert (coarse.values.size, coarse.size) == (2048, 50_000)
    assert moments(coarse)[0] == pytest.approx(moments(fine)[0], rel=1e-12)
