"""The paper's theorems, evaluated for a problem, in the problem's own units.

The theorems need a scale σ for which every arm is sub-Gaussian: a Gaussian arm's standard deviation, or
half the range of a bounded arm. `noise` gives σ, and defaults to the problem's. Simple-Sat and Pot-Sat do
not use σ, so for them a problem's noise that is too small is raised to the least valid one.
Outside a theorem's conditions, each function raises a ValueError that names the condition.

The formulas below are for σ = 1. For another, the gaps are divided by σ and the bound is multiplied by it.
Δ is an arm's gap to the best mean, d its gap to the level, and `d*` the best arm's lead over the level.
"""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from . import _core
from ._base.checks import Floats, positive, whole
from ._base.text import brief
from ._policies.paper import PotSat
from ._problems.arms import Bernoulli, Gaussian
from ._problems.problem import Problem

__all__ = ["asymptotic_rate", "lai_robbins", "pot_sat", "sat_ucb", "sat_ucb_regret", "simple_sat"]

_FAR = 36.0  # In units of σ. The Gaussian factor of Theorem 4's integrand is below 1e-281 there.


def simple_sat(problem: Problem, *, noise: float | None = None) -> float:
    """Theorem 1: Simple-Sat's satisficing regret, at any horizon. It needs a realizable problem.

    It is the sum of `d + 2/d + 2d/d*²` over the arms below the level.
    """
    sigma = _sigma(problem, noise, used_by_policy=False)
    gaps, surplus = _realizable_gaps(problem, sigma, 1)
    return sigma * math.fsum(gaps + 2 / gaps + 2 * gaps / surplus / surplus)


def sat_ucb(problem: Problem, *, noise: float | None = None) -> float:
    """Theorem 2: Sat-UCB's satisficing regret, at any horizon. It needs a realizable problem.

    It is the sum of `d + 2/d + 7d/d*²` over the arms below the level.
    """
    sigma = _sigma(problem, noise, used_by_policy=True)
    gaps, surplus = _realizable_gaps(problem, sigma, 2)
    return sigma * math.fsum(gaps + 2 / gaps + 7 * gaps / surplus / surplus)


def sat_ucb_regret(problem: Problem, horizon: int, *, noise: float | None = None) -> float:
    """Theorem 3: Sat-UCB's regret after `horizon` steps. It needs a level that no arm is better than.

    It is the sum over the worse arms of the least `Δ·(1 + 5/ε² + 2(L + √(πL) + 1)/(Δ − ε)²)` for 0 < ε < Δ,
    where `L = ln(1 + T·ln²T)`.
    """
    sigma = _sigma(problem, noise, used_by_policy=True)
    gaps, horizon = _unrealizable_gaps(problem, sigma), whole("horizon", horizon, 1, 10**30)
    log_f = _core.log_f(horizon)
    b = 2 * (log_f + math.sqrt(math.pi * log_f) + 1)
    # The infimum of 5/ε² + b/(Δ − ε)² is at ε/(Δ − ε) = ∛(5/b).
    return sigma * math.fsum(gaps + (math.cbrt(5) + math.cbrt(b)) ** 3 / gaps)


def asymptotic_rate(problem: Problem, *, noise: float | None = None) -> float:
    """Theorem 3's limit for Sat-UCB's regret / ln T: the sum of 2σ²/Δ. Its condition is the same."""
    sigma = _sigma(problem, noise, used_by_policy=True)
    return sigma * math.fsum(2 / _unrealizable_gaps(problem, sigma))


def lai_robbins(problem: Problem) -> float:
    """The least regret / ln T that a consistent policy can have in the limit: the sum of Δ / KL(μ, μ*).

    It needs arms that are all Bernoulli, or all Gaussian with known standard deviations. The level plays no part.
    """
    arms, gaps = _checked(problem).arms, problem._gaps.tolist()
    best, worse = arms[gaps.index(0)].mean, [pair for pair in zip(arms, gaps, strict=True) if pair[1]]
    if all(isinstance(arm, Gaussian) for arm in arms):
        return math.fsum(2 * arm.sd**2 / gap for arm, gap in worse)
    if not all(isinstance(arm, Bernoulli) for arm in arms):
        raise ValueError("the Lai–Robbins rate needs arms that are all Bernoulli, or all Gaussian")
    return math.fsum(gap / _kl(arm.mean, best) for arm, gap in worse)


def _kl(p: float, q: float) -> float:
    """Between coins. Close ones would lose their digits in the usual form."""
    if q in (0, 1):
        return math.inf
    variance = q * (1 - q)
    if abs(p - q) < 1e-5 * variance:
        return (p - q) ** 2 / (2 * variance) * (1 - (p - q) * (1 - 2 * q) / (3 * variance))
    return sum(
        x * (math.log1p(step / y) if 2 * x > y else math.log(x / y))
        for x, y, step in [(p, q, p - q), (1 - p, 1 - q, q - p)]
        if x
    )


def pot_sat(
    problem: Problem,
    psi: Callable[[float], float] | None = None,
    *,
    power: float = 2.0,
    noise: float | None = None,
) -> float:
    """Theorem 4: Pot-Sat's satisficing regret, at any horizon. It needs a realizable problem.

    The potential is `x^power`, or `psi`: an increasing function of a gap in the problem's units.
    The bound is the sum of `d + 8/d + d/ψ(d/2)·(2ψ(0)/d*² + I)` over the arms below the level, where
    `I = ∫ ψ'(x) / (exp((d* + x)²/2) − 1) dx` from 0 to infinity.
    """
    PotSat(power=power, psi=psi)
    sigma = _sigma(problem, noise, used_by_policy=False)
    gaps, surplus = _realizable_gaps(problem, sigma, 4)

    def potential(x: float) -> float:
        return float(x**power if psi is None else psi(sigma * x))

    try:
        heights = [potential(x) for x in np.linspace(0, _FAR, 200).tolist()]
        if not (heights[0] >= 0 and heights[-1] > heights[0] and all(a <= b for a, b in pairwise(heights))):
            raise ValueError("Theorem 4 needs a potential that is increasing and not negative")
        factor = 2 * heights[0] / surplus / surplus + _integral(potential, surplus)
        return sigma * math.fsum(gap + 8 / gap + gap / potential(gap / 2) * factor for gap in gaps.tolist())
    except (OverflowError, ZeroDivisionError):
        raise ValueError("Theorem 4 cannot be evaluated: this potential leaves the range of floats") from None


def _integral(potential: Callable[[float], float], surplus: float) -> float:
    """∫ ψ'(x) / (exp((Δ* + x)²/2) − 1) dx, taken by parts so that ψ' is not needed."""
    from scipy.integrate import quad

    def integrand(x: float) -> float:
        u = surplus + x
        return (potential(x) - potential(0)) * u * math.exp(-u * u / 2) / math.expm1(-u * u / 2) ** 2

    # A small Δ* puts a narrow peak near zero, which one wide interval would miss.
    edges = [0, *np.geomspace(min(surplus, 1) / 100, _FAR, 60)]
    total = math.fsum(
        quad(integrand, a, b, epsabs=0, epsrel=1e-9, full_output=1)[0] for a, b in pairwise(edges)
    )
    if not integrand(_FAR) <= 1e-9 * total < math.inf:
        raise ValueError("Theorem 4 needs its integral to be finite, but this potential grows too fast")
    return total


def _checked(problem: Problem) -> Problem:
    if not isinstance(problem, Problem):
        raise TypeError(f"the bounds hold among arms, so problem must be a Problem, not {brief(problem)}")
    if problem._variation is not None:
        which = "run=…, step=…" if problem._changes else "run=…"
        raise ValueError(
            f"a bound is for one problem whose arms stand still, not for {problem!r}; problem.at({which}) gives one"
        )
    return problem


def _sigma(problem: Problem, noise: float | None, used_by_policy: bool) -> float:
    least, name = max(zip((arm._scale for arm in _checked(problem).arms), problem.names, strict=True))
    if math.isinf(least):
        family = problem.arms[problem.names.index(name)]._describe()[0]
        raise ValueError(
            f"the theorems need sub-Gaussian rewards, and arm {brief(name)} is {family} and unbounded"
        )
    if noise is None and not used_by_policy:
        return max(problem.noise, least)
    sigma = problem.noise if noise is None else positive("noise", noise)
    if sigma < least:
        raise ValueError(
            f"the theorems need a noise of at least {least!r}, the sub-Gaussian scale of arm {brief(name)}, "
            f"but it is {sigma:g}; set noise, for the policy too"
        )
    return sigma


def _failed(problem: Problem, theorem: int, need: str) -> ValueError:
    best = problem.means[problem._gaps.argmin()]
    return ValueError(
        f"Theorem {theorem} needs {need}, but the best mean is {best:g} and the level {problem.level:g}"
    )


def _realizable_gaps(problem: Problem, sigma: float, theorem: int) -> tuple[Floats, float]:
    """The non-satisficing arms' Δᵢˢ, and |Δ*ˢ|, in units of σ."""
    if problem.case != "realizable":
        raise _failed(problem, theorem, "a realizable problem (an arm strictly better than the level)")
    return problem._shortfalls[problem._shortfalls > 0] / sigma, problem._surplus / sigma


def _unrealizable_gaps(problem: Problem, sigma: float) -> Floats:
    if problem.case == "realizable":
        raise _failed(problem, 3, "a problem that is not realizable (no arm better than the level)")
    return problem._gaps[problem._gaps > 0] / sigma
