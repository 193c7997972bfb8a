"""Policies from the literature around the paper, and our own Sat-IMED."""

from dataclasses import dataclass
from typing import Literal

from .._base.checks import number
from .base import Policy, between, one_of, option


@dataclass(frozen=True, kw_only=True)
class _Modelled(Policy):
    model: Literal["gaussian", "bernoulli"] = one_of("gaussian", "bernoulli")

    def _instead(self) -> str | None:
        return f"{self.name}:model=gaussian" if self.model == "bernoulli" else None


class SatIMED(_Modelled):
    """The arm most surely above the level, unless all are surely below; then IMED.

    This policy is our own. Its merits are measured, not proved.
    """

    name = "sat-imed"

    def _check_level(self, level: float, minimize: bool) -> None:
        if self.model == "bernoulli" and not 0 <= level <= 1:
            raise ValueError(f"sat-imed:model=bernoulli needs a level in [0, 1], not {level:g}")


class RS(Policy):
    """The largest n·(m − S)."""

    name = "rs"


class KnownLevel(Policy):
    """Any arm that is not clearly below the level; else every arm once."""

    name = "known-level"


class Select(Policy):
    """Ever longer rounds of Thompson sampling, each followed by a test of one candidate."""

    name = "select"


class Thompson(_Modelled):
    """The largest draw from each arm's posterior.

    `model="bernoulli"` uses Beta posteriors, and needs rewards in [0, 1].
    """

    name = "thompson"


@dataclass(frozen=True, kw_only=True)
class EpsilonTS(Policy):
    """Thompson sampling that is content within ε of 1, for rewards in [0, 1].

    By default the level stands for 1 − `epsilon`.
    """

    name = "epsilon-ts"
    epsilon: float | None = between(None, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epsilon == 1:
            raise ValueError("epsilon-ts: epsilon must be below 1")

    def _instead(self) -> str:
        return "satisficing-ts"

    def _check_level(self, level: float, minimize: bool) -> None:
        if self.epsilon is None and not 0 < (1 - level if minimize else level) <= 1:
            span = "[0, 1)" if minimize else "(0, 1]"
            raise ValueError(f"epsilon-ts needs a level in {span}, not {level:g}; or give epsilon")


@dataclass(frozen=True, kw_only=True)
class SatisficingTS(_Modelled):
    """The earliest-played arm whose posterior draw is within `tolerance` of the largest.

    If no played arm is, it takes the largest draw. The Bernoulli model has no opening, so it need not try every
    arm. The Gaussian model has no prior, and so first plays every arm once, in random order.
    """

    name = "satisficing-ts"
    tolerance: float = option(0.05, lambda name, value: number(name, value, 0))


@dataclass(frozen=True, kw_only=True)
class KLUCB(Policy):
    """The largest Kullback–Leibler upper bound, for rewards in [0, 1].

    `rate="log"` puts ln t in place of the paper's ln f(t), as most other papers do.
    """

    name = "kl-ucb"
    rate: Literal["paper", "log"] = one_of("paper", "log")

    def _instead(self) -> str:
        return "ucb1"


class IMED(_Modelled):
    """The smallest n·d(m, best m) + ln n.

    The divergence d is Gaussian, or with `model="bernoulli"` that of rewards in [0, 1].
    """

    name = "imed"


class MOSS(Policy):
    """The largest m + σ·√(2·max(0, ln(t/(K·n)))/n)."""

    name = "moss"


@dataclass(frozen=True, kw_only=True)
class Greedy(Policy):
    """The best mean; with probability `epsilon`, any arm."""

    name = "greedy"
    epsilon: float = between(0.0, 0, 1)


class UniformPlay(Policy):
    """Any arm, uniformly."""

    name = "uniform"
