"""A target as the user typed it, and what that leaves in doubt."""

from datetime import timedelta
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base import limits
from .._base.checks import positive
from .._problems.target import Target

Duration: TypeAlias = float | timedelta

_DURATIONS = (timedelta, np.timedelta64)
FLAGS_AND_DURATIONS = (bool, np.bool_, *_DURATIONS)
LONG = 60  # More seconds than this are likelier to be milliseconds.
_FAR_BELOW = 30  # A time this far below the target's is nearer to a thousandth of it.


def is_duration(value: object) -> bool:
    return isinstance(value, _DURATIONS)


def seconds(value: Any) -> Any:
    """A duration in seconds. Anything else stays as it is."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    return float(value / np.timedelta64(1, "s")) if isinstance(value, np.timedelta64) else value


class Stated(NamedTuple):
    target: Target
    is_timed: bool = False  # What a call must achieve came as a duration.
    is_directed: bool = True  # The user said which way is better.

    def doubt(
        self, is_guessed_share: bool, deadline: Any, has_own_clock: bool, is_logged_finer: bool
    ) -> object:
        """The core's `Doubt`, if any. Only a reward can settle it, since the user may report no time, or convert it."""
        target = self.target
        bar = target.level if target.within is None else target.within
        if not self.is_directed:
            return "direction"
        if not target.minimize or self.is_timed or bar <= 0:
            return None
        if is_guessed_share:
            return "share"
        if deadline is not None and bar > 2 * positive("deadline", seconds(deadline)):
            return {"units": limits.MAGNITUDE}
        is_odd = is_logged_finer or (bar > LONG and not is_duration(deadline))
        return (
            {"units": bar / _FAR_BELOW} if is_odd and not (has_own_clock and deadline is not None) else None
        )


def state_target(level: Any, minimize: bool | None, within: Any, failure_as: Any) -> Stated:
    share_or_mean = seconds(level) if within is None else level
    target = Target(
        share_or_mean, False if minimize is None else minimize, seconds(within), seconds(failure_as)
    )
    is_timed = is_duration(level if within is None else within)
    if minimize is None and (within is not None or is_timed):
        raise ValueError(target.doubt_of_direction())
    return Stated(target, is_timed, minimize is not None)
