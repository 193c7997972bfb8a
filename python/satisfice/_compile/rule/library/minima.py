"""SciPy's bounded `minimize_scalar`, turn for turn, so that it ends on the same float."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, TypeAlias

import numpy as np

from ...foreign import Foreign, require_agreement
from ..kinds import NONE, Minimum, known
from ..listing import ATuple, Flat, Num, listed
from ..primitives.objects import made, parts, stop

_ENTRY = Foreign("scipy.optimize", "minimize_scalar")
_GOLDEN, _RELATIVE, _ABSOLUTE, _MOST_CALLS = 0.5 * (3 - math.sqrt(5)), math.sqrt(2.2e-16), 1e-5, 500

Bounded: TypeAlias = Annotated[Any, lambda shape: shape in (NONE, known("bounded"), known("Bounded"))]


def _value(f: Any, x: Any, args: Any) -> Any:
    value = f(*((x,) + args))  # noqa: RUF005
    if not isinstance(value, float):
        stop("the function of minimize_scalar does not give a float")
    return np.float64(value)


def _vertex(x: Any, second: Any, third: Any, f_x: Any, f_second: Any, f_third: Any) -> Any:
    """The step from `x` to the vertex of the parabola through three points, as a fraction with a denominator ≥ 0."""
    near, far = (x - second) * (f_x - f_third), (x - third) * (f_x - f_second)
    above, below = (x - third) * far - (x - second) * near, 2 * (far - near)
    return -above if below > 0 else above, abs(below)


def _search(f: Any, low: Any, high: Any, args: Any) -> Any:
    """Brent (1973), "Algorithms for minimization without derivatives", chapter 5. It keeps the three best points."""
    x = second = third = low + _GOLDEN * (high - low)
    f_x = f_second = f_third = f_new = _value(f, x, args)
    step = earlier = np.float64(0)
    for _ in range(1, _MOST_CALLS):
        middle, least = 0.5 * (low + high), _RELATIVE * abs(x) + _ABSOLUTE / 3
        if not abs(x - middle) > 2 * least - 0.5 * (high - low):
            return x, f_x, not (math.isnan(x) or math.isnan(f_x) or math.isnan(f_new))
        above, below = _vertex(x, second, third, f_x, f_second, f_third)
        is_short = abs(earlier) > least and abs(above) < abs(0.5 * below * earlier)
        if is_short and below * (low - x) < above < below * (high - x):
            earlier, step = step, above / below
            if min(x + step - low, high - (x + step)) < 2 * least:
                step = least if middle >= x else -least
        else:
            earlier = (low if x >= middle else high) - x
            step = _GOLDEN * earlier
        new = x + (max(step, least) if step >= 0 else min(step, -least))
        f_new = _value(f, new, args)
        if f_new <= f_x:
            low, high = (x, high) if new >= x else (low, x)
            x, second, third, f_x, f_second, f_third = new, x, second, f_new, f_x, f_second
            continue
        low, high = (new, high) if new < x else (low, new)
        if f_new <= f_second or second == x:
            second, third, f_second, f_third = new, second, f_new, f_second
        elif f_new <= f_third or third == x or third == second:  # noqa: SIM109
            third, f_third = new, f_new
    return x, f_x, False


def _tried(f: Any, bracket: None, bounds: Any) -> Any:
    return _search(f, np.float64(bounds[0]), np.float64(bounds[1]), ())[0]


def _trials() -> Iterator[tuple[Any, ...]]:
    return ((lambda x, y=y: math.exp(x) - y * x, None, (0, 3)) for y in np.linspace(0.01, 30, 12))


def _agrees(*_: object) -> bool:
    return require_agreement(_ENTRY, _tried, _trials, "brentq on the derivative", part="x")


@listed(_ENTRY, when=_agrees)
def _minimize(f: Any, /, *, bounds: Flat, args: ATuple | Num = (), method: Bounded = None) -> Any:
    low, high = bounds
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError
    x, value, success = _search(
        f, np.float64(low), np.float64(high), args if isinstance(args, tuple) else (args,)
    )
    return made(Minimum, x, value, success)


_X, _FUN, _SUCCESS = (getattr(Minimum, name) for name in ("x", "fun", "success"))


@listed(_X, _FUN, _SUCCESS)
def _part(function: Any, found: Any, /) -> Any:
    return parts(found)[0 if function is _X else 1 if function is _FUN else 2]
