"""The samplers against their distributions. Golden vectors are in engine/test_streams.py."""

import math

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given
from hypothesis import strategies as st
from satisfice._problems.arms import exact_sum
from scipy import stats


def draws(arm, count, seed=1):
    return sf.Problem([arm], 0, noise=1)._native.rewards(0, seed, 0, count)


@pytest.mark.parametrize(
    ("arm", "law"),
    [
        (sf.Gaussian(2, 3), stats.norm(2, 3)),
        (sf.Uniform(-1, 4), stats.uniform(-1, 5)),
        (sf.Exponential(2.5), stats.expon(scale=2.5)),
        (sf.LogNormal(2, sigma=1.5), stats.lognorm(1.5, scale=2 * math.exp(-1.125))),
        (sf.Pareto(5, shape=2.5), stats.pareto(2.5, scale=3)),
        (sf.Pareto(6, shape=1.2), stats.pareto(1.2)),
        (sf.StudentT(-1, df=3, scale=2), stats.t(3, -1, 2)),
        (sf.StudentT(0, df=1.1), stats.t(1.1)),
        (sf.StudentT(0, df=1e12), stats.norm()),
        (sf.Beta(2, 5), stats.beta(2, 5)),
        (sf.Beta(1, 1), stats.uniform()),
        (sf.Beta(0.05, 0.7), stats.beta(0.05, 0.7)),
        (sf.Beta(300, 0.9), stats.beta(300, 0.9)),
    ],
)
def test_continuous_laws_with_their_tails(arm, law):
    x = draws(arm, 2_000_000)
    tails = [0, 1e-5, 1e-4, 1e-3]
    shares = np.array([*tails, *np.linspace(0.005, 0.995, 199), *(1 - np.array(tails[::-1]))])
    counts = np.histogram(x, law.ppf(shares))[0]
    assert stats.chisquare(counts, np.diff(shares) * x.size).pvalue > 1e-3
    assert (arm.mean, arm.sd) == pytest.approx((law.mean(), law.std()))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sf.LogNormal(0, sigma=1), "not of their logarithm"),
        (lambda: sf.LogNormal(1, sigma=11), "sigma must be between"),
        (lambda: sf.Pareto(1, shape=1), "no mean"),
        (lambda: sf.StudentT(0, df=1), "no mean"),
        (lambda: sf.Problem([sf.StudentT(0, df=2)], 0), "give the noise"),
        (lambda: sf.bounds.sat_ucb(sf.Problem([sf.Pareto(1, shape=3)], 0)), "sub-Gaussian.*pareto"),
    ],
)
def test_heavy_tails_that_cannot_be(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_far_gaussian_tails():
    edges = np.array([-np.inf, -5, -4.5, -4, -3.5, 0, 3.5, 4, 4.5, 5, np.inf])
    counts = sum(np.histogram(draws(sf.Gaussian(), 5_000_000, seed), edges)[0] for seed in range(12))
    assert stats.chisquare(counts, np.diff(stats.norm.cdf(edges)) * 6e7).pvalue > 1e-3


@pytest.mark.parametrize(
    ("arm", "law"),
    [
        (sf.Bernoulli(0.3), {0: 0.7, 1: 0.3}),
        (sf.Bernoulli(1e-4), {0: 1 - 1e-4, 1: 1e-4}),
        (sf.Empirical([5, -1, 5]), {-1: 1 / 3, 5: 2 / 3}),
        (sf.Empirical([1, 2, 3, 4], [1, 0, 9999, 10_000]), {1: 5e-5, 3: 0.49995, 4: 0.5}),
    ],
)
def test_discrete_laws(arm, law):
    values, counts = np.unique(draws(arm, 1_000_000), return_counts=True)
    assert values.tolist() == list(law)
    assert stats.chisquare(counts, np.array(list(law.values())) * 1e6).pvalue > 1e-3
    assert arm.mean == pytest.approx(sum(value * p for value, p in law.items()))


@pytest.mark.parametrize("p", [0, 1])
def test_certain_coins(p):
    assert set(draws(sf.Bernoulli(p), 100_000)) == {p}


def test_draws_are_uncorrelated_across_lanes_arms_runs_and_seeds():
    native, count = sf.Problem.gaussian([0, 0], 0)._native, 400_000
    x = native.rewards(0, 1, 0, count + 64)
    others = [native.rewards(*key, count) for key in [(1, 1, 0), (0, 2, 0), (0, 1, 1)]]
    for other in others + [x[lag : count + lag] for lag in (1, 2, 8, 64)]:
        assert abs(np.corrcoef(x[:count], other)[0, 1]) < 4 / math.sqrt(count)


def test_first_draws_of_many_runs_are_normal():
    result = sf.simulate(sf.Problem.gaussian([0], 0), "ucb1", horizon=1, runs=200_000, seed=0)
    assert stats.kstest(result["ucb1"].mean_reward, "norm").pvalue > 1e-3


@given(st.lists(st.floats(-1e200, 1e200)))
def test_an_exact_sum_is_that_of_fsum(values):
    assert exact_sum(np.array(values)) == math.fsum(values)
