"""SciPy's distributions as arms: one of our families where that is the same, and otherwise a table."""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from .._base.checks import Floats, number
from .arms import Arm, Bernoulli, Beta, Empirical, Exponential, Gaussian, LogNormal, Pareto, StudentT, Uniform
from .survival import Bar, chance
from .tabulation import Summary, tabulate_continuous, tabulate_discrete

# From the mean and SciPy's parameters, our arm, or False where our family has none such.
_SAME: dict[str, Callable[..., Any]] = {
    "norm": lambda _, loc, scale: Gaussian(loc, scale),
    "uniform": lambda _, loc, scale: Uniform(loc, loc + scale),
    "bernoulli": lambda _, p, loc, scale: loc == 0 and Bernoulli(p),
    "beta": lambda _, a, b, loc, scale: (loc, scale) == (0, 1) and Beta(a, b),
    "expon": lambda _, loc, scale: loc == 0 and Exponential(scale),
    "lognorm": lambda mean, s, loc, scale: loc == 0 and LogNormal(mean(), sigma=s),
    "pareto": lambda mean, b, loc, scale: loc == 0 and b > 1 and Pareto(mean(), shape=b),
    "t": lambda _, df, loc, scale: 1 < df < math.inf and StudentT(loc, df=df, scale=scale),
}


class Distribution(Protocol):
    """What a type checker can know of all of SciPy's univariate distributions."""

    def support(self) -> Any: ...


def is_from_scipy(thing: object) -> bool:
    """It goes by names, so that SciPy is not imported for the sake of any other arm."""
    kind = thing if isinstance(thing, type) else type(thing)
    return any(base.__module__.startswith("scipy.stats.") for base in kind.__mro__)


def arm_from_scipy(given: Any, bar: Bar | None) -> Arm:
    """With a `bar`, it is the coin that wins when a reward would clear that. Such a coin needs no mean and no table."""
    with _quietly():
        law = _Law(_frozen(given))
        arm = law.same_arm()
        if bar is None:
            return arm or law.table()
        return Bernoulli(float(chance(arm, arm.mean, *bar) if arm else law.chance(*bar)))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """SciPy warns of far tails and hard integrals. Whether they matter is for the rule of the tables to say."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def _frozen(given: Any) -> Any:
    from scipy import stats

    if isinstance(given, type):
        raise TypeError(f"{given.__name__} is a class; call it with its parameters")
    families: Any = stats.rv_continuous, stats.rv_discrete
    if isinstance(given, families):
        # One that a user made of values, of a histogram or of a formula may have nothing left to set.
        if given.shapes or type(given) is type(getattr(stats, str(given.name), None)):
            raise TypeError(
                f"{given.name} is a family of distributions; freeze it with its parameters, "
                f"as in {given.name}({given.shapes or 'loc, scale'})"
            )
        return given()
    if not isinstance(getattr(given, "dist", None), families) and not hasattr(given, "ccdf"):
        raise TypeError(
            f"{type(given).__name__} cannot be an arm; give a frozen distribution of a single number for each, "
            "or Empirical with draws from it"
        )
    return given


def _asked(what: str, method: Callable[[], Any]) -> Any:
    """SciPy may have to integrate a user's formula for this, and its errors do not say so."""
    try:
        return method()
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"SciPy cannot work out its {what} ({error!s:.200})") from None


def _as_meant(end: float, loc: float) -> float:
    """An end of the support is worked out from `loc`, and rounding must not take it past a bound such as 0 or 1."""
    is_whole = (
        math.isfinite(end) and end != loc and abs(end - round(end)) <= 4 * math.ulp(abs(end) + abs(loc))
    )
    return float(round(end)) if is_whole else end


class _Law:
    """One face for SciPy's frozen distributions, and for its newer objects such as `Normal`."""

    def __init__(self, given: Any) -> None:
        from scipy import stats

        low, high = _asked("support", given.support)
        if np.ndim(low) or np.ndim(high):
            raise TypeError("its parameters are arrays; give a distribution for each arm, in a list")
        if not low <= high:
            raise ValueError("SciPy does not allow its parameters")
        self.given, self.support, self.family = given, (float(low), float(high)), getattr(given, "dist", None)
        if self.family is None:
            self.is_discrete = "DiscreteDistribution" in (base.__name__ for base in type(given).__mro__)
            self.sd, self.loc, self.unshifted, self.sf = given.standard_deviation, 0.0, given, given.ccdf
            return
        names = (self.family.shapes or "").replace(",", " ").split()
        values = (
            {"loc": 0, "scale": 1}
            | dict(zip([*names, "loc", "scale"], given.args, strict=False))
            | given.kwds
        )
        self.shapes = [values[name] for name in names]
        self.loc = float(values["loc"])
        self.scale = float(values["scale"])
        self.is_discrete, self.sd = isinstance(self.family, stats.rv_discrete), given.std
        # SciPy subtracts `loc` from a value, and finds no chance there if that rounds to no whole number.
        self.unshifted = self.family(*self.shapes) if self.is_discrete and self.loc else given
        self.sf = self.unshifted.sf

    def same_arm(self) -> Arm | None:
        from scipy import stats

        if self.family is None:
            is_normal = type(self.given) in (stats.Normal, type(stats.Normal()))
            return Gaussian(float(self.given.mean()), float(self.sd())) if is_normal else None
        if hasattr(self.family, "xk"):
            return Empirical(self.family.xk + self.loc, self.family.pk)
        for name, make in _SAME.items():
            if type(self.family) is type(getattr(stats, name)):
                return make(self.given.mean, *map(float, self.shapes), self.loc, self.scale) or None
        return None

    def table(self) -> Arm:
        if not math.isfinite(mean := float(_asked("mean", self.given.mean))):
            raise ValueError(
                "SciPy gives it no finite mean, so it has no regret; within= with one number would count a share instead"
            )
        if not math.isfinite(sd := float(_asked("standard deviation", self.sd))):
            raise ValueError(
                "SciPy gives it no finite standard deviation, which a table needs; if its tails are that heavy, "
                "use Pareto, StudentT or within="
            )
        mean, sd, (low, high) = number("its mean", mean), number("its standard deviation", sd), self.support
        if self.is_discrete:
            return tabulate_discrete(Summary(mean, sd, (low, high)), self.unshifted.pmf, self.loc)
        summary = Summary(mean, sd, (_as_meant(low, self.loc), _as_meant(high, self.loc)))
        return tabulate_continuous(summary, self.given.cdf, self.sf, self._kinks())

    def _kinks(self) -> Floats:
        """A histogram's edges. They only make its table exact, so no harm is done if SciPy renames them."""
        edges = getattr(self.family, "_hbins", None)
        return np.empty(0) if edges is None else np.asarray(edges, np.float64) * self.scale + self.loc

    def chance(self, within: float, minimize: bool) -> float:
        if self.is_discrete:
            # The last whole number below the bar, or on it if lower is better.
            nearest = np.round(within - self.loc)
            within = nearest - (nearest + self.loc > within if minimize else nearest + self.loc >= within)
        return float((self.unshifted.cdf if minimize else self.sf)(within))
