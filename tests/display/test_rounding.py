"""An estimate is printed to the digits that its error leaves it."""

import pytest
import satisfice as sf
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("mean", "se", "text"),
    [
        (0.87654321, 1.1e-6, "0.8765432 ± 0.0000011"),
        (0.8765432143, 3.1e-8, "0.876543214 ± 3.1e-08"),
        (1.234567e15, 3.1e11, "1.23457e+15 ± 3.1e+11"),
        (0.0, 3.1e-8, "0 ± 3.1e-08"),
    ],
)
def test_the_mean_ends_where_its_error_does(mean, se, text):
    assert str(sf.Estimate(mean, se)) == text


@given(st.floats(-1, 1), st.integers(-90, 90), st.floats(-11, 2))
def test_rounding_moves_a_mean_by_far_less_than_its_error(mean, scale, ratio):
    mean, se = mean * 10.0**scale, 10.0 ** (scale + ratio)
    shown = float(str(sf.Estimate(mean, se)).split()[0].replace(",", ""))
    assert abs(shown - mean) <= 0.051 * se or abs(shown - mean) <= 0.5 < se / 10


def test_the_interval_of_a_leap_holds_its_mean_as_printed():
    problem = sf.Problem.gaussian([0.1, 0.87654321], 0.8)
    result = sf.simulate(problem, "sat-ucb", horizon=10**12, runs=100, seed=1, engine="leap")
    _, mean, _, _, low, high = str(result.table("mean_reward", confidence=0.95)).splitlines()[-1].split()
    assert float(low) < float(mean) < float(high)
