"""What the leap engine can take, and an early word when it finds little to skip and would seem to hang."""

import time
from collections.abc import Callable, Mapping

from .. import _core
from .._base.text import brief
from .._base.warn import warn_user
from .._policies import Own, Player, Policy
from .._policies.own.marking import is_compiled
from .._problems.arms import Bernoulli, Gaussian
from .._problems.problem import Problem

_PATIENCE = 2.0  # seconds
# A warning needs runs that far outlast the patience, and so many seconds in all.
_LONG_JOB = 120
# A rate that has grown by this factor in half of the patience is still rising.
_GROWTH = 1.25


def check_leap(problem: Problem, policies: Mapping[str, Player]) -> None:
    for name, arm in zip(problem.names, problem.arms, strict=True):
        if not isinstance(arm, Gaussian | Bernoulli):
            raise ValueError(
                f"the leap engine supports Gaussian and Bernoulli arms, but arm {brief(name)} is {type(arm).__name__}"
            )
    leapers = _core.leaping_policies()
    for label, policy in policies.items():
        if isinstance(policy, Own) and policy.is_index:
            if not is_compiled(policy.code):
                raise ValueError(
                    f"the leap engine needs bounds on the scores of {brief(label)}; mark it with @sf.compiled"
                )
        elif not isinstance(policy, Policy) or policy.name not in leapers:
            raise ValueError(
                f"the leap engine supports {', '.join(leapers)} and compiled index functions; not {brief(label)}"
            )


def _duration(seconds: float) -> str:
    for unit, size in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"


class Pace:
    """Warns once if a leap is too slow. It goes by the latest seconds, since one run among many can be the slow one."""

    def __init__(
        self, label: str, policy: Player, size: tuple[int, int], threads: int, then: Callable[[int], None]
    ) -> None:
        """`size` is the runs and their horizon."""
        self._label, self._policy, self._threads, self._then = label, policy, threads, then
        self._runs, self._horizon = size
        self._marks = [(time.monotonic(), 0)]
        self.judged = self.warned = False

    def watch(self, steps: int) -> None:
        if not self.warned and time.monotonic() - self._marks[-1][0] > _PATIENCE / 2:
            self._marks = [*self._marks[-2:], (time.monotonic(), steps)]
            if len(self._marks) == 3:
                self._judge()
        self._then(steps)

    def _judge(self) -> None:
        (start, first), (_, middle), (end, last) = self._marks
        rate = max(last - first, 1) / (end - start) / self._threads
        seconds = self._horizon / rate
        is_quick = seconds < 4 * _PATIENCE or seconds * self._runs / self._threads < _LONG_JOB
        # While the leaps keep growing, the rate says little.
        self.judged = is_quick or last - middle <= _GROWTH * (middle - first)
        if is_quick or not self.judged:
            return
        self.warned = True
        advice = "It keeps changing arms, as with a level out of reach or nearly equal best arms; try a shorter horizon"
        if isinstance(self._policy, Own):
            advice = (
                "Either it keeps changing arms, or its formula has no close bounds; "
                "the manual's page on the leap engine says which formulas have them"
            )
        warn_user(
            f"the leap engine finds little to skip for {brief(self._label)}: {rate:.2g} steps/s, "
            f"at which a run would take {_duration(seconds)} unless it speeds up. {advice}"
        )
