"""What the runs say of their mean. Runs that share an instance count as one observation, which is called a unit."""

import numpy as np

from .._base.checks import Floats
from .._display.table import Estimate, RoughEstimate, RoughOverInstances, estimate

# A mean is rough if so many units, and no more than one in so many, make up most of its variance. In a normal
# sample it takes one in eight.
_FEW, _ONE_IN = 5, 20


def _deviations(values: Floats, units: int) -> Floats:
    """Each unit's sum of its runs' deviations from the mean. `values` has a row for each run."""
    totals, mean = np.zeros((units, *values.shape[1:])), values.mean(axis=0)
    rounds, rest = divmod(len(values), units)
    totals += values[: rounds * units].reshape(rounds, *totals.shape).sum(axis=0) - rounds * mean
    totals[:rest] += values[rounds * units :] - mean
    return totals


def _scaled(values: Floats, units: int) -> Floats:
    """Those, with squares that sum to 1 unless all are 0."""
    deviations = _deviations(values, units)
    size = np.sqrt((deviations**2).sum(axis=0))
    scaled: Floats = deviations / np.where(size > 0, size, 1)
    return scaled


def error_by_instance(values: Floats, instances: int) -> Floats:
    """The standard error of the mean over runs."""
    squares = (_deviations(values, instances) ** 2).sum(axis=0)
    error: Floats = np.sqrt(squares * instances / (instances - 1)) / len(values)
    return error


def skew_of_mean(values: Floats, units: int) -> Floats:
    """The units' skewness, divided by the root of their number."""
    skew: Floats = (_scaled(values, units) ** 3).sum(axis=0)
    return skew


def mean_of(values: Floats, units: int) -> Estimate:
    """Of a number for each run."""
    if units == values.size:
        found = estimate(values)
    else:
        found = Estimate(float(values.mean()), float(error_by_instance(values, units)))
    few = min(_FEW, units // _ONE_IN)
    if few and found._varies() and np.partition(_scaled(values, units) ** 2, -few)[-few:].sum() > 0.5:
        return (RoughEstimate if units == values.size else RoughOverInstances)(*found)
    return found
