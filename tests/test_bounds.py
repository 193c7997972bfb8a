import math

import numpy as np
import pytest
import satisfice as sf
from satisfice import bounds
from satisfice.paper import setting
from scipy import integrate, optimize, special

# From two independent calculations, with ψ(x) = x² and T = 50,000.
TABLE = {
    1: (746.474, 2257.58, 2038.65, 10710.3, 141.910),
    2: (4054.94, 13581.2, 5358.48, 19016.8, 252.105),
    3: (161.500, 351.500, 596.919, 2884.41, 38.0000),
}


def all_five(easy, hard):
    realizable = [bound(easy) for bound in (bounds.simple_sat, bounds.sat_ucb, bounds.pot_sat)]
    return [*realizable, bounds.sat_ucb_regret(hard, 50_000), bounds.asymptotic_rate(hard)]


@pytest.mark.parametrize("number", TABLE)
def test_the_table(number):
    ours = all_five(setting(number), setting(number, realizable=False))
    assert tuple(float(f"{value:.6g}") for value in ours) == TABLE[number]


def test_other_units_minimize_and_a_gap_of_rounding():
    means = 100 - 7 * np.linspace(0, 0.95, 20)
    easy, hard = (sf.Problem.gaussian(means, 100 - 7 * level, sd=7, minimize=True) for level in (0.8, 1))
    assert all_five(easy, hard) == pytest.approx(7 * np.array(TABLE[1]), rel=1e-5)
    assert bounds.sat_ucb(sf.Problem.gaussian(np.linspace(0, 0.95, 20), 0.8)) == pytest.approx(
        2257.58, rel=1e-5
    )


def test_theorem_3_is_the_infimum_and_covers_a_level_at_the_best_mean():
    log_f = math.log(1 + 300 * math.log(300) ** 2)
    found = optimize.minimize_scalar(
        lambda e: 0.4 * (1 + 5 / e**2 + 2 * (log_f + math.sqrt(math.pi * log_f) + 1) / (0.4 - e) ** 2),
        bounds=(0, 0.4),
    )
    assert bounds.sat_ucb_regret(sf.Problem.gaussian([0, 0.4], 0.4), 300) == pytest.approx(
        found.fun, rel=1e-7
    )


@pytest.mark.parametrize("surplus", [0.3, 1e-3])
def test_theorem_4_for_another_potential_and_noise(surplus):
    # With σ = 2, ψ(x) = eˣ is read as e²ˣ, and the arm 1 below the level has a gap of 0.5.
    def integrand(x):
        return 2 * math.exp(2 * x) / math.expm1((surplus + x) ** 2 / 2)

    integral = integrate.quad(integrand, 0, 20, points=[surplus, 0.1, 1])[0]
    expected = 2 * (0.5 + 16 + 0.5 / math.exp(0.5) * (2 / surplus**2 + integral))
    assert bounds.pot_sat(sf.Problem.gaussian([-1, 2 * surplus], 0, sd=2), math.exp) == pytest.approx(
        expected
    )


BOUNDED = sf.Problem([sf.Uniform(0, 4), sf.Uniform(2, 4)], 2.5)


def test_bounded_arms_count_with_half_their_range():
    assert bounds.simple_sat(BOUNDED) == pytest.approx(2 * (0.25 + 8 + 8))
    assert bounds.sat_ucb(BOUNDED, noise=2) == pytest.approx(2 * (0.25 + 8 + 28))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bounds.simple_sat(setting(1).with_level(0.95)), "Theorem 1 needs a realizable"),
        (lambda: bounds.sat_ucb(setting(1, realizable=False)), "Theorem 2 needs a realizable"),
        (lambda: bounds.pot_sat(setting(1, realizable=False)), "Theorem 4 needs a realizable"),
        (lambda: bounds.sat_ucb_regret(setting(1), 10), "Theorem 3 needs a problem that is not"),
        (lambda: bounds.asymptotic_rate(setting(1)), "Theorem 3 needs a problem that is not"),
        (lambda: bounds.sat_ucb(BOUNDED), "noise of at least 2.0"),
        (lambda: bounds.simple_sat(sf.Problem([sf.Exponential()], 0)), "sub-Gaussian"),
        (lambda: bounds.pot_sat(setting(1), lambda x: 1 / (1 + x)), "increasing"),
        (lambda: bounds.pot_sat(setting(1), lambda x: math.exp(0.52 * x * x)), "finite"),
    ],
)
def test_a_failed_condition_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("family", ["gaussian", "bernoulli"])
@pytest.mark.parametrize("number", TABLE)
def test_simulated_regret_stays_below_each_bound(number, family):
    easy, hard = setting(number, family=family), setting(number, realizable=False, family=family)
    result = sf.simulate(easy, ["simple-sat", "sat-ucb", "pot-sat"], horizon=50_000, runs=200, seed=1)
    for runs, bound in zip(result.values(), all_five(easy, hard), strict=False):
        assert runs.satisficing_regret.mean.max() < bound
    result = sf.simulate(hard, "sat-ucb", horizon=50_000, runs=50, seed=1)
    assert (
        result["sat-ucb"].regret.mean < [bounds.sat_ucb_regret(hard, step) for step in result.steps]
    ).all()


def test_the_lai_robbins_rate():
    means = np.arange(1, 10) / 10
    divergences = special.rel_entr(means[:-1], 0.9) + special.rel_entr(1 - means[:-1], 0.1)
    rate = pytest.approx(np.sum((0.9 - means[:-1]) / divergences))
    assert sf.bounds.lai_robbins(sf.Problem.bernoulli(means, 0.5)) == rate
    assert sf.bounds.lai_robbins(sf.Problem.bernoulli(1 - means, 0.5, minimize=True)) == rate
    assert sf.bounds.lai_robbins(sf.Problem.bernoulli([0, 1e-30, 0.5, 0.5], 0.5)) == pytest.approx(
        1 / np.log(2)
    )
    assert sf.bounds.lai_robbins(sf.Problem.bernoulli([0.3, 1], 0.5)) == 0
    assert sf.bounds.lai_robbins(sf.Problem.bernoulli([0.5, 0.5 + 2**-40], 0.5)) == pytest.approx(2**39)
    assert sf.bounds.lai_robbins(sf.Problem.gaussian([0, 0.5], 0, sd=[2, 1])) == 16
    with pytest.raises(ValueError, match="all Bernoulli, or all Gaussian"):
        sf.bounds.lai_robbins(sf.Problem([sf.Beta(1, 2), sf.Bernoulli(0.5)], 0.5))
