"""Policies from the literature around the paper, and our own three."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from .._base import limits
from .._base.checks import chance, number
from .._base.text import brief
from .._base.warn import warn_user
from .._problems.problem import Problem, excess
from .base import Floor, Policy, between, one_of, option


@dataclass(frozen=True, kw_only=True)
class Modelled(Policy):
    model: Literal["gaussian", "bernoulli"] = one_of("gaussian", "bernoulli")

    def _instead(self) -> str | None:
        return f"{self.name}:model=gaussian" if self.model == "bernoulli" else None


class SatIMED(Modelled):
    """The arm most surely above the level, unless all are surely below; then IMED.

    This policy is our own. Its merits are measured, not proved.
    """

    name = "sat-imed"

    def _check_level(self, level: float, minimize: bool) -> None:
        if self.model == "bernoulli" and not 0 <= level <= 1:
            raise ValueError(f"sat-imed:model=bernoulli needs a level in [0, 1], not {level:g}")


@dataclass(frozen=True, kw_only=True)
class RisingLevel(Policy):
    """Sat-UCB⁺ with a level that rises to `reach` standard errors above the most-played arm's mean.

    With `growth`, the reach is at least √(`growth`·ln(n/K)) for that arm's n, which suits long horizons.
    This policy is our own. Its merits are measured, not proved.
    """

    name = "rising-level"
    reach: float = between(2.0, 0, limits.REACH)
    growth: float = between(0.0, 0, limits.REACH)


class RS(Policy):
    """The largest n·(m − S)."""

    name = "rs"


class KnownLevel(Policy):
    """Any arm that is not clearly below the level; else every arm once."""

    name = "known-level"


class Select(Policy):
    """Ever longer rounds of Thompson sampling, each followed by a test of one candidate."""

    name = "select"


class Thompson(Modelled):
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
class SatisficingTS(Modelled):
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


class IMED(Modelled):
    """The smallest n·d(m, best m) + ln n.

    The divergence d is Gaussian, or with `model="bernoulli"` that of rewards in [0, 1].
    """

    name = "imed"


class MOSS(Policy):
    """The largest m + σ·√(2·max(0, ln(t/(K·n)))/n)."""

    name = "moss"


@dataclass(frozen=True, kw_only=True)
class ConservativeUCB(Policy):
    """The largest upper bound if the run can afford it; else the first arm, its baseline.

    With confidence 1 − `delta`, the sum of the means played never falls below (1 − `alpha`)·t·`baseline`. That is the
    first arm's mean, which by default the policy is told. It needs rewards in [0, 1], and ignores the level.
    """

    name = "conservative-ucb"
    alpha: float = between(0.1, 0, 1)
    delta: float = option(1e-4, chance)
    baseline: float | None = between(None, 0, 1)

    def _instead(self) -> str:
        return "ucb1"

    def _cannot_relearn(self) -> str:
        return "keeps an account of all its pulls against the first arm"

    def _cannot_wait(self) -> str:
        return "would overdraw its account with the pulls that a delay or a batch hides from it"

    def _check(self, problem: Problem, engine: str) -> None:
        super()._check(problem, engine)
        worst = float((problem._sign * problem._phase_means[:, 0]).min())
        (scale, name), cause = max(problem._scales), None
        if (noise := self._first_noise(problem.noise)) < scale:
            cause = f"a noise of {noise:.4g} is no sub-Gaussian scale for arm {brief(name)}; set the noise to {scale!r}"
            # To be told the wrong noise or baseline is an experiment, whose deficit is measured. A default is none.
            if self.noise is None and not problem._has_own_noise:
                raise ValueError(
                    f"{self} could fall below its floor, since {cause}, as in {replace(self, noise=scale)}"
                )
        if self.baseline is not None and excess(problem._sign * self.baseline, worst) > 0:
            cause = f"the first arm's mean of {problem._sign * worst:g} is worse than its baseline"
        if cause:
            warn_user(f"{self} may fall below its floor, since {cause}")

    def _aim(self, problem: Problem, run: int) -> float:
        first = problem._first_means[run % problem._levels.size, 0]
        return float(first) if self.baseline is None else self.baseline

    def _floor(self) -> Floor:
        return Floor(self.baseline, self.alpha)

    def _for_core(self, noise: float) -> dict[str, Any]:
        return super()._for_core(noise) | {"level": self.baseline, "on_baseline": True}


class ThresholdUCB(Policy):
    """The largest Ĝ + √(ln t/k), where Ĝ estimates an arm's chance of reaching the step's bar from k of its pulls.

    It is for a problem whose `within` is a list. If that is `censored`, Ĝ is Kaplan and Meier's estimate. In any other
    problem it needs rewards in [0, 1], and takes their mean for Ĝ.
    """

    name = "threshold-ucb"

    def _instead(self) -> str:
        return "within to set a bar"

    def _check(self, problem: Problem, engine: str) -> None:
        super()._check(problem, engine)
        if problem._bars and self._forgets:
            raise ValueError(
                "under a bar for each step, threshold-ucb counts all of an arm's draws, so it takes no half_life, "
                "gamma or window"
            )


@dataclass(frozen=True, kw_only=True)
class SatRoute(Policy):
    """Meets a target at the least price.

    For a share of calls, it plays the cheapest arms that seem good enough, and among those the least loaded. For a mean,
    it mixes in cheaper arms for as long as the mean of all its rewards can afford them. By default the `target` is a
    share if the rewards lie in [0, 1], and else a mean.

    Unless it is given a `half_life`, or for a share a `window`, its half-life is 333 replies times the arms, and longer
    for a share beyond 0.05 to 0.95, or with many calls in flight. This policy is our own. Its merits are measured,
    not proved.
    """

    name = "sat-route"
    target: Literal["auto", "share", "mean"] = one_of("auto", "share", "mean")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target == "mean" and self.window:
            raise ValueError("for a mean, sat-route forgets by a half_life, and takes no window")

    def _settled(self, is_unit: Callable[[], bool]) -> Policy:
        return replace(self, target="share" if is_unit() else "mean") if self.target == "auto" else self

    def _instead(self) -> str | None:
        return (
            "within to make the target a share, or sat-route:target=mean" if self.target == "share" else None
        )

    def _refuse_rewards(self, found: str) -> ValueError:
        return ValueError(
            f"for a share, sat-route needs rewards in [0, 1], but {found}; use {self._instead()}"
        )

    def _check_level(self, level: float, minimize: bool) -> None:
        if self.target == "share" and not 0 <= level <= 1:
            raise ValueError(
                f"sat-route needs a share as its level, such as 0.95, not {level:g}; "
                "say with within what a call must achieve, or use sat-route:target=mean"
            )

    def _check(self, problem: Problem, engine: str) -> None:
        Policy._check(self._on(problem), problem, engine)


class CheapestUCB(Policy):
    """The cheapest hopeful arm, by the problem's or the agent's `prices`; else any arm."""

    name = "cheapest-ucb"


@dataclass(frozen=True, kw_only=True)
class Greedy(Policy):
    """The best mean; with probability `epsilon`, any arm."""

    name = "greedy"
    epsilon: float = between(0.0, 0, 1)


class UniformPlay(Policy):
    """Any arm, uniformly."""

    name = "uniform"
