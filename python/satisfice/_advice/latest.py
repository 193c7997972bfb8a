"""Whether an arm that meets the target over the whole log still does in its latest rows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from .._base.checks import Floats, Ints
from .._logs import History
from .._problems.target import Target

RISK = 0.02  # That any arm of a log with no trend is said to have got worse.
_FEWEST = 5  # Calls in a stretch.
_TILTS = np.geomspace(0.005, 10, 20)  # For losses in standard deviations.


@dataclass(frozen=True)
class Decline:
    since: str
    calls: int
    mean: float


def decline(history: History, target: Target, arms: int) -> Decline | None:
    """The latest stretch that misses the target, and is worse than luck would make any of so many `arms`.

    Ever longer stretches are tried. Chernoff's bound for calls drawn from the arm's own holds however long
    their tail is. Where a row stands for many calls, the stretch must also stand out among the earlier rows.
    """
    if history.times.size < 2 or not np.ptp(history.scores):
        return None
    counts = np.ones(history.times.size) if history.counts is None else history.counts
    mean = float(np.average(history.scores, weights=counts))
    losses = target.sign * (mean - history.scores) / np.ptp(history.scores)
    losses /= math.sqrt(np.average(losses**2, weights=counts))
    # Calls that share a time have no order among themselves.
    starts = np.flatnonzero(np.diff(history.times, prepend=-np.inf))
    sizes, lost, totals = (np.add.reduceat(counts * x, starts)[::-1] for x in (1, losses, history.scores))
    calls, excess, means = sizes.cumsum(), lost.cumsum(), totals.cumsum() / sizes.cumsum()
    misses = (target.sign * means < target.sign * target.level) & (excess > 0) & (calls < calls[-1])
    ends = np.unique(
        calls.searchsorted(_FEWEST * 2 ** np.arange(0, math.log2(max(calls[-1] / _FEWEST, 1)), 0.5))
    )
    risk, tried = RISK / arms / max(ends.size, 1), ends[misses[ends]]
    if not tried.size:
        return None
    distinct, which = np.unique(losses, return_inverse=True)
    shares = np.bincount(which, counts) / calls[-1]
    growth = np.array([special.logsumexp(tilt * distinct, b=shares) for tilt in _TILTS])
    odds = (np.outer(excess[tried], _TILTS) - np.outer(calls[tried], growth)).max(axis=1)
    plain = tried[odds > -math.log(risk)]
    # Student's rule understates a long tail, so it is held to the square of the risk.
    if not any(
        history.counts is None or _chance_among_rows(lost / sizes, end + 1) < risk**2 for end in plain
    ):
        return None
    # The change is likeliest where the two sides differ by the most standard errors.
    options: Ints = np.flatnonzero(misses)
    end = options[(excess[options] ** 2 / (calls[options] * (calls[-1] - calls[options]))).argmax()]
    return Decline(
        history.show(float(history.times[starts[::-1][end]])), round(calls[end]), float(means[end])
    )


def _chance_among_rows(rows: Floats, latest: int) -> float:
    """That so many rows would be this much worse than the earlier ones, by Student's t. The latest row comes first."""
    recent, earlier = rows[:latest], rows[latest:]
    if earlier.size < 2:
        return 1.0
    error = earlier.std(ddof=1) * math.sqrt(1 / recent.size + 1 / earlier.size)
    return float(stats.t.sf((recent.mean() - earlier.mean()) / max(error, 1e-12), earlier.size - 1))
