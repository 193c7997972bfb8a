"""The quantiles and chances of `scipy.stats`, in operations that a rule and an index function can both compile."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy

from .foreign import Foreign, require_agreement

# Each has its support, and its ppf, isf, cdf and sf without loc and scale. A shape that it lacks is given as 1.
_STANDARD: dict[str, tuple[tuple[float, float], list[Callable[..., Any]]]] = {
    "norm": (
        (-math.inf, math.inf),
        [
            lambda q, a, b: scipy.special.ndtri(q),
            lambda q, a, b: -scipy.special.ndtri(q),
            lambda x, a, b: scipy.special.ndtr(x),
            lambda x, a, b: scipy.special.ndtr(-x),
        ],
    ),
    "t": (
        (-math.inf, math.inf),
        [
            lambda q, a, b: scipy.special.stdtrit(a, q),
            lambda q, a, b: -scipy.special.stdtrit(a, q),
            lambda x, a, b: scipy.special.stdtr(a, x),
            lambda x, a, b: scipy.special.stdtr(a, -x),
        ],
    ),
    "beta": (
        (0.0, 1.0),
        [
            lambda q, a, b: scipy.special._ufuncs._beta_ppf(q, a, b),
            lambda q, a, b: scipy.special.betainccinv(a, b, q),
            lambda x, a, b: scipy.special.betainc(a, b, x),
            lambda x, a, b: scipy.special.betaincc(a, b, x),
        ],
    ),
    "gamma": (
        (0.0, math.inf),
        [
            lambda q, a, b: scipy.special.gammaincinv(a, q),
            lambda q, a, b: scipy.special.gammainccinv(a, q),
            lambda x, a, b: scipy.special.gammainc(a, x),
            lambda x, a, b: scipy.special.gammaincc(a, x),
        ],
    ),
    "chi2": (
        (0.0, math.inf),
        [
            lambda q, a, b: 2 * scipy.special.gammaincinv(a / 2, q),
            lambda q, a, b: scipy.special.chdtri(a, q),
            lambda x, a, b: scipy.special.chdtr(a, x),
            lambda x, a, b: scipy.special.chdtrc(a, x),
        ],
    ),
}
_ROOT_OF_TAU = math.sqrt(math.tau)
_METHODS = ("ppf", "isf", "cdf", "sf")


def _floats(values: Any) -> Any:
    return np.multiply(values, 1.0)


def _by_rows(result: Any) -> Any:
    """SciPy lays a table out row by row, which decides how a later sum rounds."""
    return result.copy() if isinstance(result, np.ndarray) and result.ndim > 1 else result


def _between(standard: Any, ends: Any, values: Any, x: Any, a: Any, b: Any, is_scaled: Any) -> Any:
    """`standard` between the `ends`, and the two `values` at them. It is never given an argument outside its domain."""
    is_inside = (x > ends[0]) & (x < ends[1])
    inner = standard(np.where(is_inside, x, 0.5), np.where(a > 0, a, 1.0), np.where(b > 0, b, 1.0))
    outer = np.where(x <= ends[0], values[0], np.where(x >= ends[1], values[1], np.nan))
    return np.where((a > 0) & (b > 0) & is_scaled, np.where(is_inside, inner, outer), np.nan)


def _method(standard: Any, support: Any, name: str) -> Any:
    values = {"ppf": support, "isf": support[::-1], "cdf": (0.0, 1.0), "sf": (1.0, 0.0)}[name]

    def quantile(q: Any, a: Any, b: Any, loc: Any, scale: Any) -> Any:
        return (
            _between(standard, (0, 1), values, np.where((q >= 0) & (q <= 1), q, np.nan), a, b, scale > 0)
            * scale
            + loc
        )

    def chance(x: Any, a: Any, b: Any, loc: Any, scale: Any) -> Any:
        return _between(standard, support, values, (x - loc) / scale, a, b, scale > 0) * 1.0

    work = quantile if name in ("ppf", "isf") else chance

    def on_floats(x: Any, a: Any, b: Any, loc: Any, scale: Any) -> Any:
        return _by_rows(work(_floats(x), _floats(a), _floats(b), _floats(loc), _floats(scale)))

    return on_floats


def _with_signature(distribution: str, method: Any) -> Callable[..., Any]:
    def norm(x: Any, /, loc: Any = 0, scale: Any = 1) -> Any:
        return method(x, 1, 1, loc, scale)

    def by_freedom(x: Any, /, df: Any, loc: Any = 0, scale: Any = 1) -> Any:
        return method(x, df, 1, loc, scale)

    def gamma(x: Any, /, a: Any, loc: Any = 0, scale: Any = 1) -> Any:
        return method(x, a, 1, loc, scale)

    def beta(x: Any, /, a: Any, b: Any, loc: Any = 0, scale: Any = 1) -> Any:
        return method(x, a, b, loc, scale)

    forms: dict[str, Callable[..., Any]] = {"norm": norm, "gamma": gamma, "beta": beta}
    return forms.get(distribution, by_freedom)


DISTRIBUTIONS = {
    Foreign("scipy.stats", f"{distribution}.{name}"): _with_signature(
        distribution, _method(standard, support, name)
    )
    for distribution, (support, standards) in _STANDARD.items()
    for name, standard in zip(_METHODS, standards, strict=True)
}


def _normal_density(x: Any, /, loc: Any = 0, scale: Any = 1) -> Any:
    z = (_floats(x) - _floats(loc)) / (width := _floats(scale))
    return _by_rows(np.where(width > 0, np.exp(-(z * z) / 2) / _ROOT_OF_TAU / width, np.nan) * 1.0)


DISTRIBUTIONS[Foreign("scipy.stats", "norm.pdf")] = _normal_density


@functools.cache
def _trials(shapes: int) -> Callable[[], Iterator[tuple[Any, ...]]]:
    def trials() -> Iterator[tuple[Any, ...]]:
        x = np.concatenate([np.linspace(-0.25, 1.25, 61), 1 - 0.1 ** np.arange(2, 9), [3, 40]])[:, None]
        yield (x, *([0.5, 1, 2, 7.5, 300], [0.5, 4, 1, 900, 2])[:shapes], 0.125, 0.75)

    return trials


def check(entry: Foreign) -> bool:
    shapes = (ours := DISTRIBUTIONS[entry]).__code__.co_argcount - 3
    return require_agreement(entry, ours, _trials(shapes), "scipy.special, as in ndtri for norm.ppf")
