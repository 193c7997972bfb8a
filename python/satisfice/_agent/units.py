"""The clock counts seconds, and a target that was given as a bare number may not."""

from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np

from .._base import limits
from .._base.checks import positive
from .._problems.target import Target

Duration: TypeAlias = float | timedelta

_LONG = 60  # More seconds than this are likelier to be milliseconds.
_FAR_BELOW = 30  # A time this far below the target's is nearer to a thousandth of it.


def is_duration(value: object) -> bool:
    return isinstance(value, timedelta | np.timedelta64)


def seconds(value: Any) -> Any:
    """Anything but a duration stays as it is."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    return float(value / np.timedelta64(1, "s")) if isinstance(value, np.timedelta64) else value


def stated_target(level: Any, minimize: bool | None, within: Any, failure_as: Any) -> tuple[Target, bool]:
    """The target, and whether what a call must achieve came as a duration."""
    share_or_mean = seconds(level) if within is None else level
    direction = False if minimize is None else minimize
    target = Target(share_or_mean, direction, seconds(within), seconds(failure_as))
    is_timed = is_duration(level if within is None else within)
    if minimize is None and (within is not None or is_timed):
        raise ValueError(target.doubt_of_direction())
    return target, is_timed


def least_time(target: Target, deadline: Any, has_own_clock: bool, is_logged_finer: bool) -> float | None:
    """If a target's bare number may be in other units than the clock's, a reported time under this shows that it is.

    The numbers alone cannot show it, since they may be no times at all, or the user may convert each outcome.
    """
    bar = target.level if target.within is None else target.within
    if not target.minimize or bar <= 0:
        return None
    if deadline is not None and bar > 2 * positive("deadline", seconds(deadline)):
        return limits.MAGNITUDE
    if has_own_clock and deadline is not None:
        return None
    return bar / _FAR_BELOW if is_logged_finer or (bar > _LONG and not is_duration(deadline)) else None
