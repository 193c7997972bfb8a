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
    def __init__(
        self, label: str, runs: int, horizon: int, threads: int, then: Callable[[int], None]
    ) -> None:
        self._label, self._steps, self._then = label, runs * horizon, then
        # With fewer steps done, no thread is even a quarter through its first run.
        self._expected = threads * horizon / 4
        self._started = time.monotonic()
        self.judged = False

    def watch(self, steps: int) -> None:
        elapsed = time.monotonic() - self._started
        if not self.judged and elapsed > _PATIENCE:
            self.judged, rate = True, max(steps, 1) / elapsed
            if steps < self._expected:
                warn_user(
                    f"the leap engine finds little to skip for {brief(self._label)}: {rate:.2g} steps/s so far, "
                    f"at which its runs would take {_duration(self._steps / rate)}. "
                    "It keeps changing arms, as with a level out of reach or equal best arms; try a shorter horizon"
                )
        self._then(steps)
