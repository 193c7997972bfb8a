"""An arm's chance of reaching a bar. A pull pays 1 if its reward is as good as `within`, so the arm becomes a coin."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, number
from .._base.text import as_typed
from .arms import (
    Arm,
    Bernoulli,
    Beta,
    Empirical,
    Exponential,
    Gaussian,
    LogNormal,
    Pareto,
    StudentT,
    Tabulated,
    Uniform,
)
from .target import Target
from .variation import Variation, joined

# A longer drift gets its chances at so many even steps, and moves straight between them.
_MOST_KNOTS = 100_000


class Bar(NamedTuple):
    """What a reward had to be for its pull to pay."""

    within: float
    minimize: bool

    def __str__(self) -> str:
        return f"{'at most' if self.minimize else 'at least'} {as_typed(self.within)}"


def read_bar(within: Any, minimize: bool | None, levels: Any, noise: float | None) -> Bar:
    """It refuses a level or a noise that must be in the rewards' own units, and a bar with no direction."""
    for level in (np.min(levels), np.max(levels)):
        target = Target(level, False if minimize is None else minimize, within)
    target.check_noise(noise)
    if minimize is None:
        raise ValueError(target.doubt_of_direction())
    return Bar(number("within", within), target.minimize)


def _normal_chance(mean: Any, sd: Any, within: Any, minimize: bool) -> Any:
    from scipy.special import ndtr

    lead = _core.sign(minimize) * (mean - within)
    with np.errstate(all="ignore"):
        return np.where(sd > 0, ndtr(np.divide(lead, sd)), lead >= 0)


def _table_chances(arm: Empirical | Tabulated, bars: Floats, minimize: bool) -> Any:
    """For many bars, with one pass over the table. The values that pay come first, so a small chance keeps its digits."""
    sign = -_core.sign(minimize)
    weights = np.ones(arm.values.size) if arm.weights is None else arm.weights
    order = np.argsort(sign * arm.values, kind="stable")
    is_binned = weights.size < arm.values.size
    passing = np.append(0, (weights[:: int(sign)] if is_binned else weights[order]).cumsum())
    if is_binned:
        return np.interp(sign * bars, sign * arm.values[order], passing) / passing[-1]
    return passing[np.searchsorted(sign * arm.values[order], sign * bars, "right")] / passing[-1]


def chance(arm: Arm, mean: Any, within: Any, minimize: bool) -> Any:
    """The chance that the arm pays, if its mean is `mean`. `within` may be an array, and so may a mean that can be set."""
    from scipy.special import betainc, betaincc, ndtr, stdtr

    sign = _core.sign(minimize)
    with np.errstate(divide="ignore", over="ignore"):
        match arm:
            case Gaussian() | Uniform(sd=0):
                return _normal_chance(mean, arm.sd, within, minimize)
            case StudentT(df=df, scale=scale):
                return stdtr(df, sign * (mean - within) / scale)
            case LogNormal(sigma=sigma):
                return ndtr(
                    sign * (np.log(np.divide(mean, np.maximum(within, 0.0) + 0.0)) / sigma - sigma / 2)
                )
            case Uniform(low=low, high=high):
                return np.clip((within - low if minimize else high - within) / (high - low), 0, 1)
            case Beta(a=a, b=b):
                return (betainc if minimize else betaincc)(a, b, np.clip(within, 0, 1))
            case Bernoulli():
                loss, win = (1.0 * (sign * value >= sign * within) for value in (0, 1))
                return loss + (win - loss) * mean
            case Empirical() | Tabulated() if np.ndim(within):
                return _table_chances(arm, within, minimize)
            case Tabulated(is_discrete=False, values=edges, weights=weights):
                passing = (within - edges[:-1] if minimize else edges[1:] - within) / np.diff(edges)
                return math.fsum((passing.clip(0, 1) * weights).data) / math.fsum(weights.data)
            case Empirical(values=values, weights=weights) | Tabulated(values=values, weights=weights):
                weights = np.ones(values.size) if weights is None else weights
                scores = _core.Scoring(minimize, within).scores(values)
                return math.fsum((scores * weights).data) / math.fsum(weights.data)
            case Exponential():
                log_above = -np.maximum(within, 0) / mean
            case Pareto(shape=shape):
                log_above = -shape * np.log(np.maximum(within / (mean * ((shape - 1) / shape)), 1))
    return -np.expm1(log_above) + 0.0 if minimize else np.exp(log_above)


def chances(arms: list[Arm], variation: Variation, within: Any, minimize: bool) -> Variation:
    """`within` is one bar, or one for each row of the means."""
    variation = _step_by_step(variation) if variation.drift else variation
    if variation.sds is not None:
        sds, bars = variation.for_each_row(variation.sds), np.reshape(within, (-1, 1))
        return replace(variation, means=_normal_chance(variation.means, sds, bars, minimize), sds=None)
    columns = [chance(arm, variation.means[:, place], within, minimize) for place, arm in enumerate(arms)]
    return replace(variation, means=np.stack(columns, axis=-1))


def _step_by_step(variation: Variation) -> Variation:
    """The same drift with a phase for each step, since a chance does not move in a straight line as its mean does."""
    # Each list of starts ends where the next begins.
    lasts = variation.starts[np.roll(variation.starts == 1, -1)]
    gaps, arms = -(-lasts // _MOST_KNOTS), variation.means.shape[1]
    knots = (lasts / gaps).mean() * variation.instances + len(variation.means)
    limits.check_memory(
        32 * (arms + variation.has_own_steps) * knots, "the drifting chances", "use fewer instances"
    )
    if variation.has_own_steps:
        alone = [_step_by_step(variation.only(row)) for row in range(variation.instances)]
        return replace(joined(alone), sds=variation.sds)
    means, starts, parts = variation.means.reshape(variation.instances, -1, arms), [], []
    for phase, (start, end) in enumerate(pairwise(variation.starts.tolist())):
        starts.append(steps := np.arange(start, end, gaps[0], dtype=np.int64))
        shares = (steps - start) / (end - start)
        parts.append(means[:, [phase]] + (means[:, [phase + 1]] - means[:, [phase]]) * shares[:, None])
    return replace(
        variation,
        means=np.concatenate([*parts, means[:, -1:]], axis=1).reshape(-1, arms),
        starts=np.concatenate([*starts, lasts]),
    )
