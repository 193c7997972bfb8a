"""The paper's policies and its baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from .._base import limits
from .._base.checks import chance, number, positive
from .._base.text import brief
from .._problems.problem import Problem
from .base import Policy, between, one_of, option


def _function(name: str, value: object) -> object:
    if not callable(value):
        raise TypeError(f"{name} must be a Python function, not {brief(value)}")
    return value


class SimpleSat(Policy):
    """The best mean if it is good; else any arm (Algorithm 1)."""

    name = "simple-sat"


@dataclass(frozen=True, kw_only=True)
class PotSat(Policy):
    """The best mean if it is good; else arms near the level more often (Algorithm 4).

    An arm is drawn in proportion to 1/ψ(S − m), with ψ(x) = `x^power`. `psi` gives any other increasing
    function, and needs `engine="reference"`.
    """

    name = "pot-sat"
    power: float = option(2.0, positive)
    psi: Callable[[float], float] | None = option(None, _function)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.psi is not None and self.power != 2:
            raise ValueError("pot-sat: give power or psi, not both")

    def _check(self, problem: Problem, engine: str) -> None:
        if self.psi is not None and engine != "reference":
            raise ValueError('pot-sat: a Python function as psi needs engine="reference"')


@dataclass(frozen=True, kw_only=True)
class SatUCB(Policy):
    """A good arm if there is one; else any hopeful arm; else the largest UCB (Algorithm 2).

    `exploit` chooses among the good arms: by the confidence fraction, by UCB or by mean.
    """

    name = "sat-ucb"
    exploit: Literal["fraction", "ucb", "mean"] = one_of("fraction", "ucb", "mean")


@dataclass(frozen=True, kw_only=True)
class SatUCBPlus(Policy):
    """A good arm if there is one; else the largest UCB (Algorithm 3).

    `explore="ucb"` is the algorithm as printed. `explore="fraction"` is what the authors' experiments
    ran: the largest confidence fraction for as long as some arm is hopeful.
    """

    name = "sat-ucb-plus"
    exploit: Literal["fraction", "ucb", "mean"] = one_of("fraction", "ucb", "mean")
    explore: Literal["ucb", "fraction"] = one_of("ucb", "fraction")


@dataclass(frozen=True, kw_only=True)
class UCB1(Policy):
    """The largest upper confidence bound.

    `rate="log"` puts ln t in place of the paper's ln f(t), as most other papers do.
    """

    name = "ucb1"
    rate: Literal["paper", "log"] = one_of("paper", "log")


@dataclass(frozen=True, kw_only=True)
class UCBAlpha(Policy):
    """The largest m + `alpha`·w, dropping arms that are worse with confidence 1 − `delta`."""

    name = "ucb-alpha"
    alpha: float = between(1.0, 0, limits.UCB_ALPHA)
    delta: float = option(0.001, chance)


@dataclass(frozen=True, kw_only=True)
class _Credible(Policy):
    a: float = between(1.0, 0, limits.UCL_A)
    prior_mean: float | None = option(None, number)
    prior_sd: float | None = option(None, positive)
    delta: float | None = option(None, chance)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delta is not None and self.a != 1:
            raise ValueError(f"{self.name}: give a or delta, not both, since each sets the quantile")
        if (self.prior_mean is None) != (self.prior_sd is None):
            raise ValueError(f"{self.name}: give both prior_mean and prior_sd, or neither")

    def _check_noise(self, noise: float) -> None:
        if self.prior_sd is not None and self.prior_sd < 1e-12 * noise:
            raise ValueError(f"{self.name}: prior_sd must be at least 1e-12 times the noise")


class UCL(_Credible):
    """The largest upper credible limit.

    The limit is the posterior's quantile at `1 − 1/(√(2πe)·t^a)`, or with a `delta` always at 1 − `delta`/2. The prior
    is flat, or normal with `prior_mean` and `prior_sd`.
    """

    name = "ucl"


class SatUCL(_Credible):
    """Rounds of the arms whose credible limit reaches the level; else the largest limit.

    The options are those of `UCL`, but with a `delta` the quantile is at 1 − `delta`/3.
    """

    name = "sat-ucl"
