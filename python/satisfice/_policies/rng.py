"""A rule's source of randomness. The core makes every draw.

The methods that have NumPy's names are compiled as they stand here. Only the private ones are written again for that.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.checks import Floats, refuse_masked


class Law(NamedTuple):
    number: int
    is_whole: bool
    address: int


LAWS = {name: Law(number, is_whole, address) for number, (name, is_whole, address) in enumerate(_core.laws())}
_NUMBERS = (float, int, np.generic)
# The names of `random` and of NumPy's older interface that are others here.
_RENAMED = {"rand": "random", "random_sample": "random", "randn": "standard_normal", "randint": "integers"}
_RENAMED |= {"randrange": "integers", "gauss": "normal", "betavariate": "beta", "choices": "choice"}


def counterpart(name: str) -> str | None:
    """The method of `Rng` for a function of `random` or `np.random`."""
    return _RENAMED.get(name, name if name in vars(Rng) and not name.startswith("_") else None)


def _flat(name: str, values: Any) -> Floats:
    refuse_masked(name, values)
    if (array := np.asarray(values, float)).ndim != 1:
        raise ValueError(f"{name} must be a flat list or array, not one of shape {array.shape}")
    return np.ascontiguousarray(array)


def _rows(size: Any, width: int, dtype: type) -> NDArray[Any]:
    return np.empty((*(() if size is None else np.atleast_1d(size)), width), dtype)


def _words(array: NDArray[Any]) -> NDArray[np.uint64]:
    return array.reshape(-1).view(np.uint64)


def _scored_arms(scores: Any) -> list[tuple[int, float]]:
    refuse_masked("scores", scores)
    # A filtered or sorted Series still has the arms' numbers as its labels.
    numbered = hasattr(scores, "iloc") and scores.index.dtype.kind in "iu"
    return list(scores.items() if numbered or isinstance(scores, Mapping) else enumerate(scores))


class Rng:
    """A run's own random stream, which no reward depends on.

    Besides `pick`, `argmax` and `normals`, its methods are those of a `numpy.random.Generator`, with the same
    distributions and the usual arguments, but other bits. A parameter may be an array, and `size` a number or a shape.
    """

    def __init__(self, seed: int, run: int) -> None:
        self._native = _core.Rng(seed, run)

    def pick(self, arms: Sequence[int]) -> int:
        """One of `arms`, uniformly. Nothing is drawn if there is only one."""
        if not len(arms):
            raise ValueError("there is no arm to pick from")
        return arms[self._native.index(len(arms))]

    def argmax(self, scores: Sequence[float] | Mapping[int, float]) -> int:
        """The arm with the largest score, from a list or from {arm: score}. Ties are broken uniformly."""
        pairs = list(enumerate(scores)) if isinstance(scores, list) else _scored_arms(scores)
        for arm, score in pairs:
            if score != score:
                raise ValueError(f"the score of arm {arm} is NaN")
        top = max(score for _, score in pairs)
        return self.pick([arm for arm, score in pairs if score == top])

    def normals(self, count: int) -> list[float]:
        """A list of `count` standard normal draws in single precision. They are those that `thompson` takes."""
        return self._native.normals(count)

    def random(self, size: Any = None) -> Any:
        """A draw from [0, 1)."""
        return self._draw("uniform", 0.0, 1.0, size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        """A draw from [`low`, `high`)."""
        return self._draw("uniform", low, high, size)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: Any = False
    ) -> Any:
        """A whole number from `low` up to `high`, which only `endpoint` includes. Without `high`, from 0 up to `low`.

        Both must lie within ±2**53.
        """
        if dtype is not int and dtype is not np.int64:
            raise TypeError("rng.integers gives only int64; convert its result with astype")
        if high is None:
            low, high = 0, low
        return self._draw("integers", low, np.add(high, 1) if endpoint else high, size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """A normal draw, whose standard deviation is `scale`."""
        return self._draw("normal", loc, scale, size)

    def standard_normal(self, size: Any = None) -> Any:
        """A normal draw with mean 0 and variance 1."""
        return self._draw("normal", 0.0, 1.0, size)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        """A draw whose logarithm is normal."""
        return self._draw("lognormal", mean, sigma, size)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        """A draw from Student's t with `df` degrees of freedom."""
        return self._draw("standard_t", df, 0.0, size)

    def standard_cauchy(self, size: Any = None) -> Any:
        """A Cauchy draw."""
        return self._draw("standard_t", 1.0, 0.0, size)

    def standard_exponential(self, size: Any = None) -> Any:
        """An exponential draw with mean 1."""
        return self._draw("exponential", 1.0, 0.0, size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        """An exponential draw with mean `scale`."""
        return self._draw("exponential", scale, 0.0, size)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        """A gamma draw with mean `shape` × `scale`."""
        return self._draw("gamma", shape, scale, size)

    def standard_gamma(self, shape: Any, size: Any = None) -> Any:
        """A gamma draw with mean `shape`."""
        return self._draw("gamma", shape, 1.0, size)

    def weibull(self, a: Any, size: Any = None) -> Any:
        """A Weibull draw with the shape `a`. Its inverse is a Fréchet draw."""
        return self._draw("weibull", a, 0.0, size)

    def pareto(self, a: Any, size: Any = None) -> Any:
        """A Pareto draw with the shape `a`, less 1, so that it starts at 0."""
        return self._draw("pareto", a, 0.0, size)

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """A logistic draw."""
        return self._draw("logistic", loc, scale, size)

    def chisquare(self, df: Any, size: Any = None) -> Any:
        """A chi-squared draw with `df` degrees of freedom."""
        return self._draw("gamma", np.multiply(df, 0.5), 2.0, size)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        """A draw from Beta(`a`, `b`), for shapes from 1e-100 to 1e100."""
        return self._draw("beta", a, b, size)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """A Gumbel draw, whose long tail is the upper one."""
        return self._draw("gumbel", loc, scale, size)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """A Laplace draw, whose mean distance from `loc` is `scale`."""
        return self._draw("laplace", loc, scale, size)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        """The successes in `n` trials, up to 1e12, of which each has the chance `p`. A fraction of a trial is dropped."""
        return self._draw("binomial", n, p, size)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        """A Poisson draw with mean `lam`, up to 1e12."""
        return self._draw("poisson", lam, 0.0, size)

    def geometric(self, p: Any, size: Any = None) -> Any:
        """The number of trials up to and including the first success."""
        return self._draw("geometric", p, 0.0, size)

    def dirichlet(self, alpha: Any, size: Any = None) -> Floats:
        """An array of shares that sum to 1."""
        shares = _rows(size, len(alpha := _flat("alpha", alpha)), float)
        self._native.dirichlet(alpha, shares.reshape(-1))
        return shares

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> NDArray[np.int64]:
        """An array that says how many of `n` trials had each outcome. The chances must sum to 1."""
        counts = _rows(size, len(pvals := _flat("pvals", pvals)), np.int64)
        self._native.multinomial(n, pvals, _words(counts))
        return counts

    def choice(self, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        """A sample from the sequence `a`, or from `range(a)`. `p` has the chances, which must sum to 1."""
        if isinstance(a, (int, np.integer)):
            return self._places(a, size, bool(replace), p)
        return np.asarray(a)[self._places(len(a), size, bool(replace), p)]

    def permutation(self, x: Any) -> Any:
        """An array with the entries of `x`, or of `range(x)`, in a random order."""
        return self.choice(x, x if isinstance(x, (int, np.integer)) else len(x), False)

    def shuffle(self, x: Any) -> None:
        """Puts a list or an array into a random order, in place."""
        order = self.permutation(len(x))
        x[:] = x[order] if isinstance(x, np.ndarray) else [x[place] for place in order]

    def _draw(self, name: str, a: Any, b: Any, size: Any) -> Any:
        law = LAWS[name]
        if size is None and isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS):
            value = self._native.draw(law.number, float(a), float(b))
            return int(value) if law.is_whole else value
        for values in (a, b):
            refuse_masked(f"the parameters of rng.{name}", values)
        a, b = np.asarray(a, float), np.asarray(b, float)
        out = np.empty(
            np.broadcast(a, b).shape if size is None else size, np.int64 if law.is_whole else float
        )
        a, b = ((x if x.shape in ((), out.shape) else np.broadcast_to(x, out.shape)).ravel() for x in (a, b))
        self._native.fill(law.number, a, b, _words(out))
        return out.item() if size is None and not out.ndim else out

    def _places(self, count: Any, size: Any, replace: bool, p: Any) -> Any:
        out = np.empty(() if size is None else size, np.int64)
        self._native.choice(max(int(count), 0), replace, None if p is None else _flat("p", p), _words(out))
        return out.item() if size is None else out

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            methods = ", ".join(sorted(filter(None, map(counterpart, vars(Rng)))))
            remedy = f"write rng.{other}" if (other := counterpart(name)) else f"it has {methods}"
            raise AttributeError(f"rng has no {name}; {remedy}")
