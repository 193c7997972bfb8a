"""Says early when the leap engine finds little to skip, so that it does not seem to hang."""

import time
import warnings
from collections.abc import Callable

from .._base.checks import brief
from .plan import Plan

_PATIENCE = 2.0  # seconds


def _duration(seconds: float) -> str:
    for unit, size in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"


class Pace:
    def __init__(self, label: str, plan: Plan, threads: int, then: Callable[[int], None]) -> None:
        self._label, self._plan, self._threads, self._then = label, plan, threads, then
        self._started = time.monotonic()
        self.judged = False

    def watch(self, steps: int) -> None:
        elapsed = time.monotonic() - self._started
        if not self.judged and elapsed > _PATIENCE:
            self.judged, rate = True, max(steps, 1) / elapsed
            # No thread is even a quarter through its first run.
            if steps < self._threads * self._plan.horizon / 4:
                warnings.warn(
                    f"the leap engine finds little to skip for {brief(self._label)}: {rate:.2g} steps/s so far, "
                    f"at which its runs would take {_duration(self._plan.runs * self._plan.horizon / rate)}. "
                    "It keeps changing arms, as with a level out of reach or equal best arms; try a shorter horizon",
                    stacklevel=2,
                )
        self._then(steps)
