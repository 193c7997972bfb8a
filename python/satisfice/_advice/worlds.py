"""The true means that could lie behind a log."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from .._base.checks import Floats, Ints
from .intervals import Evidence

WORLDS = 48
_STEPS, _CENTRES, _WIDTHS = 256, 32, 12  # Of the grids.
_APART = 0.1  # The chance that an arm has nothing to do with the others.


class Posterior:
    """The best of many similar arms owes part of its lead to luck.

    So most means are taken to come from one normal distribution, whose centre and width the log decides:
    arms that are alike draw together, and one that stands apart is left alone.
    """

    def __init__(self, evidence: Sequence[Evidence], sign: float) -> None:
        own = np.array([arm.quantiles((np.arange(_STEPS) + 0.5) / _STEPS, sign) for arm in evidence])
        self._own = own = np.sort(np.where(np.isfinite(own), own, [[arm.calls.mean] for arm in evidence]))
        span = float(np.ptp(own)) or 1
        self._scaled, self._limits = own / span, np.array(evidence[0].limits) / span
        error = max(float(np.median(self._scaled.std(axis=1))), 1e-9)
        centres = np.quantile(self._scaled, (np.arange(_CENTRES) + 0.5) / _CENTRES)
        self._grid = [(centre, width) for centre in centres for width in np.geomspace(error / 8, 1, _WIDTHS)]
        # The prior of the width is midway between flat and flat in its logarithm.
        self._weights = special.softmax(
            [np.log(self._density(*at).mean(axis=1)).sum() + math.log(at[1]) / 2 for at in self._grid]
        )

    def _density(self, centre: float, width: float) -> Floats:
        low, high = special.ndtr((self._limits - centre) / width)
        bell = np.exp(-0.5 * ((self._scaled - centre) / width) ** 2) / (math.sqrt(2 * math.pi) * width)
        return np.asarray((1 - _APART) * bell / (high - low) + _APART)

    def means(self) -> Floats:
        given = (np.average(self._own, 1, self._density(*at)) for at in self._grid)
        return np.asarray(self._weights @ np.array(list(given)))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """As `count` × arms, from a Latin hypercube so that a few draws stand for the whole."""
        arms = np.arange(len(self._own))
        shares = stats.qmc.LatinHypercube(arms.size + 1, seed=rng).random(count)[..., None]
        points = [self._grid[point] for point in _pick(self._weights[None], shares[:, -1])]
        picks = [_pick(self._density(*at), row[:-1]) for at, row in zip(points, shares, strict=True)]
        return np.asarray(self._own[arms, np.array(picks)])


def _pick(weights: Floats, shares: Floats) -> Ints:
    """In each row of weights, the place at which they add up to its share."""
    totals = weights.cumsum(axis=1)
    return np.asarray((totals[:, :-1] < shares * totals[:, -1:]).sum(axis=1))
