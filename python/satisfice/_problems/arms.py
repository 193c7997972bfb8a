"""Reward distributions."""

import math
from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, floats, number, positive, read_only
from .._base.containers import paired
from .._base.text import counted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

SD_ERROR = 1e-4  # Of a table, as a share of the standard deviation.
_NO_WEIGHTS = np.empty(0)


def exact_sum(values: Floats) -> float:
    """What `math.fsum` gives, without making a Python object of each value."""
    return sum(whole << shift for whole, shift in _core.exact_terms(values)) / (1 << 1074)


class Arm:
    """What every distribution has: a `mean`, a standard deviation `sd`, and a `support`."""

    if TYPE_CHECKING:

        @property
        def mean(self) -> float: ...
        @property
        def sd(self) -> float: ...

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest reward."""
        raise NotImplementedError

    @property
    def _scale(self) -> float:
        """A σ for which it is surely sub-Gaussian, or infinity."""
        return self.sd if isinstance(self, Gaussian) else (self.support[1] - self.support[0]) / 2

    def _is_binary(self) -> bool:
        return self.support in ((0, 0), (1, 1))

    def _describe(self) -> tuple[str, Floats, Floats]:
        """The family, its numbers and their weights, as a file has them."""
        # A user's subclass has a name and perhaps fields of its own, and draws as its family does.
        family = next(name for name, kind in FAMILIES.items() if isinstance(self, kind))
        values = [getattr(self, name) for name in parameters(family)]
        return family, np.array(values, np.float64), _NO_WEIGHTS

    def _for_core(self) -> tuple[str, Floats, Floats]:
        return self._describe()

    def _set(self, **values: object) -> None:
        vars(self).update(values)


@dataclass(frozen=True)
class Gaussian(Arm):
    """Normal rewards. With `sd=0` the arm is constant."""

    mean: float = 0.0
    sd: float = 1.0

    def __post_init__(self) -> None:
        self._set(mean=number("mean", self.mean), sd=number("sd", self.sd, 0))

    @property
    def support(self) -> tuple[float, float]:
        return (-math.inf, math.inf) if self.sd else (self.mean, self.mean)


@dataclass(frozen=True)
class Bernoulli(Arm):
    """A reward of 1 with probability `p`, and otherwise 0."""

    p: float

    def __post_init__(self) -> None:
        self._set(p=(p := number("p", self.p, 0, 1)), mean=p, sd=math.sqrt(p * (1 - p)))

    @property
    def support(self) -> tuple[float, float]:
        return float(self.p == 1), float(self.p > 0)

    def _is_binary(self) -> bool:
        return True


@dataclass(frozen=True)
class Uniform(Arm):
    """Rewards spread evenly from `low` to `high`."""

    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        low, high = number("low", self.low), number("high", self.high)
        if low > high:
            raise ValueError(f"low must not be above high, but {low} > {high}")
        self._set(low=low, high=high, mean=(low + high) / 2, sd=(high - low) / math.sqrt(12))

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high


@dataclass(frozen=True)
class Beta(Arm):
    """Rewards in [0, 1], with mean `a / (a + b)`."""

    a: float
    b: float

    def __post_init__(self) -> None:
        a, b = positive("a", self.a), positive("b", self.b)
        self._set(a=a, b=b, mean=a / (a + b), sd=math.sqrt(a / (a + b) * (b / (a + b)) / (a + b + 1)))

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, 1.0


@dataclass(frozen=True)
class Exponential(Arm):
    """Exponential rewards with the given `mean` (not a rate)."""

    mean: float = 1.0

    def __post_init__(self) -> None:
        self._set(mean=(mean := positive("mean", self.mean)), sd=mean)

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf


def _above_one(name: str, value: object) -> float:
    if not (checked := number(name, value)) > 1:
        raise ValueError(f"{name} must be above 1, or the rewards have no mean; not {checked:g}")
    return checked


@dataclass(frozen=True)
class LogNormal(Arm):
    """Positive rewards whose logarithm is normal, with a standard deviation of `sigma`.

    `mean` is that of the rewards, and not of their logarithm as in NumPy.
    """

    mean: float
    _: KW_ONLY
    sigma: float

    def __post_init__(self) -> None:
        mean = positive("mean (of the rewards, not of their logarithm)", self.mean)
        sigma = number("sigma", positive("sigma", self.sigma), 0, limits.LOG_SIGMA)
        self._set(mean=mean, sigma=sigma, sd=mean * math.sqrt(math.expm1(sigma * sigma)))

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf


@dataclass(frozen=True)
class Pareto(Arm):
    """Rewards with the given `mean`, whose chance of passing x falls as `x^−shape`.

    `shape` is above 1. Up to 2, the standard deviation is infinite.
    """

    mean: float
    _: KW_ONLY
    shape: float

    def __post_init__(self) -> None:
        mean, shape = positive("mean", self.mean), _above_one("shape", self.shape)
        self._set(mean=mean, shape=shape, sd=mean / math.sqrt(shape * (shape - 2)) if shape > 2 else math.inf)

    @property
    def support(self) -> tuple[float, float]:
        return self.mean * ((self.shape - 1) / self.shape), math.inf


@dataclass(frozen=True)
class StudentT(Arm):
    """`mean` plus `scale` times a draw from Student's t with `df` degrees of freedom.

    `df` is above 1. Up to 2, the standard deviation is infinite.
    """

    mean: float
    _: KW_ONLY
    df: float
    scale: float = 1.0

    def __post_init__(self) -> None:
        df, scale = _above_one("df", self.df), positive("scale", self.scale)
        sd = scale * math.sqrt(df / (df - 2)) if df > 2 else math.inf
        self._set(mean=number("mean", self.mean), df=df, scale=scale, sd=sd)

    @property
    def support(self) -> tuple[float, float]:
        return -math.inf, math.inf


class _Listed(Arm):
    """It is drawn from arrays, which a dataclass can neither compare nor keep read-only through a pickle."""

    values: Floats

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)
        for array in self._for_core()[1:]:
            read_only(array)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Listed):
            return NotImplemented
        ours, theirs = self._describe(), other._describe()
        return ours[0] == theirs[0] and all(map(np.array_equal, ours[1:], theirs[1:]))

    def __hash__(self) -> int:
        return hash((self.values.size, self.mean))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Empirical(_Listed):
    """Resamples `values`, evenly or in proportion to `weights`."""

    values: Floats
    weights: Floats | None

    def __init__(self, values: "ArrayLike", weights: "ArrayLike | None" = None) -> None:
        if weights is not None:
            weights = paired(values, weights, "values", "weights")
        values = floats("values", values)
        if not values.size:
            raise ValueError("an empirical arm needs at least one value")
        if weights is not None:
            weights = floats("weights", weights, 0)
            if weights.size != values.size:
                raise ValueError(f"there are {values.size} values but {weights.size} weights")
            positive("the sum of the weights", weights.max())
        self._set(values=values, weights=weights)
        low, high = self.support
        # Each sum rounds once, so neither the order of the values nor the CPU changes these.
        total, scale = (values.size, 1.0) if weights is None else (exact_sum(weights), weights)
        mean = min(max(exact_sum(values if weights is None else values * weights) / total, low), high)
        self._set(mean=mean, sd=math.sqrt(exact_sum((values - mean) ** 2 * (scale / total))))

    def _possible(self) -> Floats:
        return self.values if self.weights is None else self.values[self.weights > 0]

    @property
    def support(self) -> tuple[float, float]:
        return float(self._possible().min()), float(self._possible().max())

    def _is_binary(self) -> bool:
        return bool(np.isin(self._possible(), (0, 1)).all())

    def _describe(self) -> tuple[str, Floats, Floats]:
        return "empirical", self.values, _NO_WEIGHTS if self.weights is None else self.weights

    def __repr__(self) -> str:
        return f"Empirical({self.values.size:,} values, mean={self.mean:g})"


def centres(values: Floats, weights: Floats, mean: float) -> Floats:
    """How far each value of a table, or the middle of each of its bins, is above `mean`."""
    values = values - mean
    return values if values.size == weights.size else (values[:-1] + values[1:]) / 2


def moments(values: Floats, weights: Floats, mean: float) -> tuple[float, float]:
    """How far a table's mean is above `mean`, and its standard deviation. The weights add up to 1."""
    places = centres(values, weights, mean)
    offset = exact_sum(weights * places)
    inside = 0 if values.size == weights.size else np.diff(values) ** 2 / 12
    return offset, math.sqrt(exact_sum(weights * ((places - offset) ** 2 + inside)))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Tabulated(_Listed):
    """The table that one of SciPy's distributions is drawn from. Its `mean`, `sd` and `support` are the distribution's.

    `weights` are the chances of the `values`. With one weight fewer, they are those of the bins between the values,
    and a reward is spread evenly over its bin.
    """

    values: Floats
    weights: Floats

    def __init__(
        self, values: Floats, weights: Floats, mean: float, sd: float, support: tuple[float, float]
    ) -> None:
        values, weights = floats("values", values), floats("weights", weights, 0)
        mean, sd, (low, high) = number("mean", mean), number("sd", sd, 0), support
        is_table = values.size - weights.size in (0, 1) and abs(weights.sum() - 1) < 1e-9
        if not (is_table and low <= values[0] and values[-1] <= high and (np.diff(values) > 0).all()):
            raise ValueError("the table is not one of chances for rising values within the support")
        offset, found = moments(values, weights, mean)
        if abs(offset) > 1e-13 * sd + math.ulp(mean) or abs(found - sd) > SD_ERROR * sd:
            raise ValueError("the table does not have the mean and the standard deviation that it should")
        self._set(values=values, weights=weights, mean=mean, sd=sd, _support=(low, high))

    @property
    def support(self) -> tuple[float, float]:
        """It is not the table's, whose tails are cut off: half of that range would pass for a sub-Gaussian scale."""
        support: tuple[float, float] = vars(self)["_support"]
        return support

    @property
    def is_discrete(self) -> bool:
        return self.values.size == self.weights.size

    def _is_binary(self) -> bool:
        return self.is_discrete and set(self.support) <= {0, 1}

    def _describe(self) -> tuple[str, Floats, Floats]:
        return "tabulated", np.concatenate([[self.mean, self.sd], self.support, self.values]), self.weights

    def _for_core(self) -> tuple[str, Floats, Floats]:
        return "empirical" if self.is_discrete else "histogram", self.values, self.weights

    def __repr__(self) -> str:
        size = counted(self.weights.size, "value" if self.is_discrete else "bin")
        return f"Tabulated({size}, mean={self.mean:g}, sd={self.sd:g})"


FAMILIES: dict[str, type[Arm]] = {
    "gaussian": Gaussian,
    "bernoulli": Bernoulli,
    "uniform": Uniform,
    "beta": Beta,
    "exponential": Exponential,
    "lognormal": LogNormal,
    "pareto": Pareto,
    "student-t": StudentT,
    "empirical": Empirical,
    "tabulated": Tabulated,
}
KINDS = tuple(FAMILIES.values())


def parameters(family: str) -> list[str]:
    return [field.name for field in fields(FAMILIES[family])]  # type: ignore[arg-type]


def rebuild(family: str, values: Floats, weights: Floats) -> Arm:
    """The inverse of `Arm._describe`."""
    if family == "empirical":
        return Empirical(values, weights if weights.size else None)
    if family == "tabulated":
        mean, sd, low, high = values[:4].tolist()
        return Tabulated(values[4:], weights, mean, sd, (low, high))
    return FAMILIES[family](**dict(zip(parameters(family), values.tolist(), strict=True)))
