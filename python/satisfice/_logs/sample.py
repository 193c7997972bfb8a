"""What a log saw of one arm."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._base.checks import Floats, Ints
from .._problems.arms import Empirical
from .._problems.target import Target
from .cells import Mask


def tally(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The distinct values that were seen, in order, and their counts."""
    distinct, position = np.unique(values, return_inverse=True)
    totals = np.bincount(position, counts).astype(np.float64)
    return distinct[totals > 0] + 0.0, totals[totals > 0]


def ordered(values: Floats) -> tuple[Floats, Floats]:
    """As `tally`, in place. A long list with few repeats keeps them, since counts would only double it."""
    values += 0.0
    values.sort()
    is_last = np.append(values[1:] != values[:-1], True)[: values.size]
    if 4096 < values.size <= 2 * np.count_nonzero(is_last):
        return values, np.broadcast_to(1.0, values.size)
    return values[is_last], np.diff(np.flatnonzero(is_last), prepend=-1.0)


def groups(keys: Ints) -> list[Ints]:
    """The rows that share each key."""
    order = keys.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def joined(first: Ints, second: Ints) -> Ints:
    """A key for each different pair."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def centred(values: Floats, arms: Ints) -> Floats:
    """Each less the mean of its arm."""
    return np.asarray(values - (np.bincount(arms, values) / np.maximum(np.bincount(arms), 1))[arms])


def is_scale(values: Floats) -> bool:
    """Whether they could be the steps of a rating, or 0 and 1."""
    return bool(np.abs(values).max(initial=0) <= 10 and not (2 * values % 1).any())


def _fails(values: Floats, failing: list[float]) -> Mask:
    return np.isnan(values) | np.isin(values, failing)


def scores(values: Floats, target: Target, failing: list[float]) -> Floats:
    """NaN and the `failing` values stand for a failed call."""
    found, failed = target.scores(np.nan_to_num(values)), _fails(values, failing)
    return np.where(failed, target.failure_score(), found) if failed.any() else found


@dataclass(frozen=True)
class Sample:
    """An arm's scores in order, with their counts. The order of the rows leaves no trace.

    Until it is `scored`, it holds the log's own values, and NaN for failed calls.
    """

    values: Floats
    counts: Floats
    failures: int = 0
    batches: Floats | None = None  # If the log gave counts: each one's score, itself, and its row or day.
    is_averaged: bool = False  # Whether a row's calls were all given its average.

    @cached_property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def is_binary(self) -> bool:
        return self.values.size <= 2 and set(self.values.tolist()) <= {0, 1}

    def scored(self, target: Target, failing: list[float]) -> "Sample":
        has_failures = bool(failing) or np.isnan(self.values[-1])
        failures = int(self.counts[_fails(self.values, failing)].sum()) if has_failures else 0
        if not failures and target.within is None:
            return self
        batches = (
            self.batches
            if self.batches is None
            else np.c_[scores(self.batches[:, 0], target, failing), self.batches[:, 1:]]
        )
        # Averages serve `within` only if the user vouches that they are exact values.
        is_averaged = self.is_averaged and target.within is None
        values, counts = tally(scores(self.values, target, failing), self.counts)
        return replace(
            self, values=values, counts=counts, failures=failures, batches=batches, is_averaged=is_averaged
        )

    def arm(self) -> Empirical:
        if self.size == self.values.size:
            return Empirical(self.values)
        # Resampling a short list is quicker, and a long one smaller, without weights.
        if self.size <= max(4096, 2 * self.values.size):
            return Empirical(np.repeat(self.values, self.counts.astype(np.int64)))
        return Empirical(self.values, self.counts)
