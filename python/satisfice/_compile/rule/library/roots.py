"""SciPy's root finders, turn for turn, so that they end on the same float."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...foreign import Foreign, require_agreement
from ..listing import ATuple, Index, Num, listed

_XTOL, _RTOL = 2e-12, 4 * 2.0**-52


def _value(f: Any, x: Any, args: Any) -> Any:
    """NumPy's floats divide by zero without raising, as C's do."""
    value = np.float64(float(f(*((float(x),) + args))))  # noqa: RUF005
    if value != value:
        raise ValueError
    return value


def _check(xtol: Any, rtol: Any) -> Any:
    if xtol <= 0 or rtol < _RTOL:
        raise ValueError


def _brent(
    f: Any,
    a: Num,
    b: Num,
    args: ATuple | Num = (),
    xtol: Num = _XTOL,
    rtol: Num = _RTOL,
    maxiter: Index = 100,
) -> Any:
    """Brent (1973), "Algorithms for minimization without derivatives", chapter 4. The root lies between `best` and `far`."""
    _check(xtol, rtol)
    others, old, best = args if isinstance(args, tuple) else (args,), np.float64(a), np.float64(b)
    f_old, f_best = _value(f, old, others), _value(f, best, others)
    if f_old == 0 or f_best == 0:
        return float(old if f_old == 0 else best)
    if (f_old < 0) == (f_best < 0):
        raise ValueError
    far = f_far = step = earlier = np.float64(0)
    for _ in range(maxiter):
        if f_best != 0 and (f_old < 0) != (f_best < 0):
            far, f_far, step, earlier = old, f_old, best - old, best - old
        if abs(f_far) < abs(f_best):
            old, best, far, f_old, f_best, f_far = best, far, best, f_best, f_far, f_best
        least, half = (xtol + rtol * abs(best)) / 2, (far - best) / 2
        if f_best == 0 or abs(half) < least:
            return float(best)
        guess = np.float64(math.inf)
        if abs(earlier) > least and abs(f_best) < abs(f_old):
            guess = _interpolated(old - best, far - best, f_best, f_old, f_far, old == far)
        is_short = 2 * abs(guess) < min(abs(earlier), 3 * abs(half) - least)
        earlier, step = (step, guess) if is_short else (half, half)
        old, f_old = best, f_best
        best += step if abs(step) > least else least if half > 0 else -least
        f_best = _value(f, best, others)
    raise RuntimeError


def _interpolated(to_old: Any, to_far: Any, f_best: Any, f_old: Any, f_far: Any, are_one: Any) -> Any:
    """The step to the root of a line through two points, or of a hyperbola through three."""
    if are_one:
        return -f_best * -to_old / (f_best - f_old)
    near, wide = (f_old - f_best) / to_old, (f_far - f_best) / to_far
    return -f_best * (f_far * wide - f_old * near) / (wide * near * (f_far - f_old))


def _bisect(
    f: Any,
    a: Num,
    b: Num,
    args: ATuple | Num = (),
    xtol: Num = _XTOL,
    rtol: Num = _RTOL,
    maxiter: Index = 100,
) -> Any:
    _check(xtol, rtol)
    others, low, width = args if isinstance(args, tuple) else (args,), float(a), float(b) - float(a)
    f_low, f_high = _value(f, a, others), _value(f, b, others)
    if f_low == 0 or f_high == 0:
        return low if f_low == 0 else float(b)
    if (f_low < 0) == (f_high < 0):
        raise ValueError
    for _ in range(maxiter):
        width *= 0.5
        value = _value(f, middle := low + width, others)
        if value == 0 or abs(width) < xtol + rtol * abs(middle):
            return middle
        low = middle if (value < 0) == (f_low < 0) else low
    raise RuntimeError


def _trials() -> Iterator[tuple[Any, ...]]:
    # A loose tolerance stops them on the way, where a difference has not yet died out.
    for target in np.linspace(0.01, 30, 12):
        yield from ((lambda x, y: x * math.exp(x) - y, 0, 3, (target,), xtol) for xtol in (0.1, 1e-4, _XTOL))


def _list(entry: Foreign, ours: Any) -> None:
    listed(entry, when=lambda *_: require_agreement(entry, ours, _trials, "a loop that halves the interval"))(
        ours
    )


_list(Foreign("scipy.optimize", "brentq"), _brent)
_list(Foreign("scipy.optimize", "bisect"), _bisect)
