"""The regrets that are measured on request. Each function is the twin of one: it gives what one step adds.

Its decorator has all else that Python needs to know, which is the title and the options.
"""

from collections.abc import Callable
from functools import partial
from math import inf, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple, TypeVar

from .._base.checks import Floats, choice, number
from .._problems.problem import excess


class Step(NamedTuple):
    """Step `t`, at which `arm` is played. Higher is always better, and `means` are the true ones at that step."""

    t: int
    arm: int
    means: Floats
    prices: Floats
    level: float
    noise: float
    lenience: float
    # The count and the mean of the arm's rewards that have arrived.
    n: int
    m: float

    @property
    def gap(self) -> float:
        return float(excess(self.means.max(), self.means[self.arm]))


class Option(NamedTuple):
    default: Any
    check: Callable[[str, Any], Any]


class Regret(NamedTuple):
    title: str
    options: dict[str, Option]
    twin: Callable[..., float]


REGRETS: dict[str, Regret] = {}

_Twin = TypeVar("_Twin", bound=Callable[..., float])
_SHARE = partial(number, low=0, high=1)


def _on_request(title: str, **options: Option) -> Callable[[_Twin], _Twin]:
    def register(twin: _Twin) -> _Twin:
        REGRETS[twin.__name__] = Regret(title, options, twin)
        return twin

    return register


@_on_request("Belief-weighted regret", delta=Option(0.05, _SHARE))
def belief_regret(step: Step, delta: float) -> float:
    """The sum of max(S − μ, 0), but for the steps at which the arm was satisficing with a belief of 1 − `delta`."""
    quantile = inf if delta == 0 else -inf if delta == 1 else -NormalDist().inv_cdf(delta)
    is_believed = step.n > 0 and (step.m - step.level) * sqrt(step.n) >= step.noise * quantile
    return 0.0 if is_believed else float(excess(step.level, step.means[step.arm]))


@_on_request("Discounted regret", alpha=Option(0.99, _SHARE), tolerance=Option(0.0, partial(number, low=0)))
def discounted_regret(step: Step, alpha: float, tolerance: float) -> float:
    """The sum over the steps t of `alpha^(t − 1)·(μ* − μ − tolerance)`."""
    return alpha ** (step.t - 1) * (step.gap - tolerance)


@_on_request("Lenient regret", gap=Option("hinge", partial(choice, choices=("hinge", "linear", "count"))))
def lenient_regret(step: Step, gap: str) -> float:
    """The sum of a function of the gaps that are above the lenience."""
    if not (
        excess(step.gap, step.lenience) and excess(step.means.max(), step.means[step.arm] + step.lenience)
    ):
        return 0.0
    return {"hinge": step.gap - step.lenience, "linear": step.gap, "count": 1.0}[gap]


@_on_request("Cost regret")
def cost_regret(step: Step) -> float:
    """The sum of what each pull costs beyond the cheapest satisficing arm, or beyond the best arm if there is none."""
    enough = excess(min(step.level, step.means.max()), step.means) == 0
    return max(float(step.prices[step.arm] - step.prices[enough].min()), 0.0)
