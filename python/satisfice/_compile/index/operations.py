"""The one list of what may be done to a traced value. Each entry is tested against plain Python, and all else is refused."""

import copy
import functools
import inspect
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..foreign import beta_quantile
from ..refusal import Refusal
from . import functions, places, scalars, ufuncs
from .tracer import ALONE, RUNS, Call, Path, Tracer
from .watch import check_setting


class Entry(NamedTuple):
    # It takes a `Call` and then the arguments that it implements, by the real function's names.
    trace: Callable[..., Any]
    # Whether the real function is first called on the samples.
    sampled: bool = True


def _named(module: object, names: str) -> list[Any]:
    return [getattr(module, name) for name in names.split()]


_UFUNCS = """
    add subtract multiply divide floor_divide remainder fmod power float_power negative positive conjugate
    absolute fabs sign copysign heaviside reciprocal square sqrt cbrt hypot nextafter spacing
    floor ceil trunc rint maximum minimum fmax fmin
    exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2
    sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh deg2rad rad2deg degrees radians
    less less_equal greater greater_equal equal not_equal isnan isinf isfinite
    logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor invert
"""
# These run SciPy's own machine code, so one test serves all that go from floats to a float.
_SPECIAL = [
    thing
    for thing in (beta_quantile(), *(getattr(special, name) for name in special.__all__))
    if isinstance(thing, np.ufunc) and not thing.signature and "d" * thing.nin + "->d" in thing.types
    # These two crash outside their domain, and machine code also computes what an `if` or a mask leaves out.
    if thing.__name__ not in ("obl_cv", "pro_cv")
]
_LIBM = "sqrt cbrt pow exp exp2 expm1 log log2 log10 log1p erf erfc "
_LIBM += "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
_ARITHMETIC = "add sub mul truediv floordiv mod pow and_ or_ xor"
_OPERATORS = dict(
    zip(
        _named(operator, f"{_ARITHMETIC} lt le gt ge eq ne neg pos abs invert"),
        _named(
            np,
            "add subtract multiply divide floor_divide remainder power bitwise_and bitwise_or bitwise_xor "
            "less less_equal greater greater_equal equal not_equal negative positive absolute invert",
        ),
        strict=True,
    )
)

# A name stands for an attribute or a method of the value.
OPERATIONS: dict[Any, Entry] = {
    **{plain: Entry(partial(ufuncs.operate, ufunc)) for plain, ufunc in _OPERATORS.items()},
    **{
        getattr(operator, "i" + plain.__name__.rstrip("_")): Entry(
            partial(ufuncs.operate_in_place, plain, _OPERATORS[plain])
        )
        for plain in _named(operator, _ARITHMETIC)
    },
    operator.getitem: Entry(places.get, sampled=False),
    operator.setitem: Entry(places.put, sampled=False),
    operator.truth: Entry(scalars.truth, sampled=False),
    **dict.fromkeys([*_named(np, _UFUNCS), *_SPECIAL], Entry(ufuncs.element_wise)),
    np.where: Entry(functions.where),
    np.select: Entry(functions.select),
    np.nan_to_num: Entry(functions.nan_to_num),
    **dict.fromkeys([np.clip, "clip"], Entry(functions.clip)),
    **dict.fromkeys([np.round, np.around, "round"], Entry(functions.round_to)),
    **dict.fromkeys(
        [*_named(np, "array asarray asanyarray ascontiguousarray copy float64 int64"), "astype", "copy"],
        Entry(functions.convert),
    ),
    **dict.fromkeys([copy.copy, copy.deepcopy], Entry(functions.duplicate)),
    **dict.fromkeys([np.max, np.amax, "max", np.any, "any"], Entry(partial(functions.across, "maximum"))),
    **dict.fromkeys([np.min, np.amin, "min", np.all, "all"], Entry(partial(functions.across, "minimum"))),
    np.broadcast_to: Entry(functions.broadcast_to),
    np.full: Entry(functions.full),
    np.full_like: Entry(functions.full_like),
    np.ones: Entry(partial(functions.filled, 1)),
    np.ones_like: Entry(partial(functions.filled_like, 1)),
    **dict.fromkeys([np.zeros, np.empty], Entry(partial(functions.filled, 0))),
    **dict.fromkeys([np.zeros_like, np.empty_like], Entry(partial(functions.filled_like, 0))),
    **dict.fromkeys([np.shape, "shape"], Entry(functions.shape_of)),
    **dict.fromkeys([isinstance, np.isscalar, np.ndim, "ndim", "dtype"], Entry(functions.of_type)),
    **dict.fromkeys(_named(math, _LIBM), Entry(scalars.libm, sampled=False)),
    **{
        getattr(math, name): Entry(partial(scalars.like_numpy, getattr(np, name)))
        for name in ("fabs", "isnan", "isinf", "isfinite")
    },
    **{
        plain: Entry(partial(scalars.to_whole, rounding))
        for plain, rounding in zip(
            [int, round, math.floor, math.ceil, math.trunc],
            ["trunc", "rint", "floor", "ceil", "trunc"],
            strict=True,
        )
    },
    float: Entry(scalars.to_float),
    abs: Entry(partial(ufuncs.operate, np.absolute)),
    pow: Entry(partial(ufuncs.operate, np.power)),
    **dict.fromkeys(
        [min, max, sorted, any, all, next, math.prod, functools.reduce], Entry(scalars.carry, sampled=False)
    ),
    **dict.fromkeys([len, iter], Entry(scalars.on_container, sampled=False)),
    sum: Entry(scalars.add_up, sampled=False),
    print: Entry(scalars.show, sampled=False),
}

_INSTEAD = "use element-wise functions, or write a Rule"
# These only choose the words of a refusal.
_MIXING = """
    max min sum mean std var prod any all argmax argmin argsort sort cumsum cumprod dot T transpose ptp partition
    argpartition nonzero amax amin median average quantile percentile roll flip diff norm count_nonzero
    take_along_axis matmul contains
"""


def perform(path: Path, key: Any, given: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Every use of a traced value comes through here."""
    try:
        if key not in OPERATIONS:
            if isinstance(key, str):
                # For the exception that a misspelt name raises.
                getattr(given[0].sample, key)
            raise Refusal(_why_not(_name(key)))
        check_setting()
        entry, function = OPERATIONS[key], partial(_member, key) if isinstance(key, str) else key
        sample = None
        if entry.sampled:
            sample = function(*_samples(given), **{name: _samples(value) for name, value in options.items()})
        given, options = _bind(key, given, options)
        return entry.trace(Call(path, function, sample), *given, **options)
    except Refusal as refusal:
        path.refuse(refusal.reason)
    except Exception as error:
        path.distrust(f"it goes on after an exception from t or from an array ({error})")
        raise


def _name(key: Any) -> str:
    return str(getattr(key, "__name__", key))


def _why_not(name: str) -> str:
    if name.removeprefix("nan") in _MIXING.split():
        return f"it mixes arms with {name}, {ALONE}"
    if name == "size":
        return f"len and size {RUNS}"
    return (
        f"{name} is not among the operations that a compiled index can use on t or on the arrays; {_INSTEAD}"
    )


def _member(name: str, value: Any, *given: Any, **options: Any) -> Any:
    found = getattr(value, name)
    return found(*given, **options) if callable(found) else found


def _samples(value: Any) -> Any:
    if isinstance(value, Tracer):
        return value.sample
    return type(value)(map(_samples, value)) if type(value) in (list, tuple) else value


@functools.cache
def _signatures(key: Any) -> tuple[inspect.Signature | None, inspect.Signature]:
    """The real function's, if it has one that is needed, and the entry's."""
    ours = inspect.signature(partial(OPERATIONS[key].trace, None))
    # Such an entry takes the arguments as they come. NumPy has already put a ufunc's in order.
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in ours.parameters.values()):
        return None, ours
    try:
        return inspect.signature(getattr(np.ndarray, key) if isinstance(key, str) else key), ours
    except (TypeError, ValueError):
        return None, ours


def _is_default(value: object, default: object) -> bool:
    return value is default or (type(value) is str and value == default)


def _bind(
    key: Any, given: tuple[Any, ...], options: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments for the entry, named by the real function's signature."""
    if key in _OPERATORS:
        return given, options
    real, ours = _signatures(key)
    if real is not None:
        arguments, given, options = real.bind(*given, **options).arguments, (), {}
        for name, value in arguments.items():
            parameter = real.parameters[name]
            if not given or parameter.kind is parameter.POSITIONAL_ONLY:
                given += (value,)
            elif parameter.kind is parameter.VAR_KEYWORD:
                options |= value
            elif name in ours.parameters or not _is_default(value, parameter.default):
                options[name] = value
    try:
        ours.bind(*given, **options)
    except TypeError:
        unknown = next((f"`{name}`" for name in options if name not in ours.parameters), "these arguments")
        raise Refusal(f"a compiled index cannot call {_name(key)} with {unknown}") from None
    return given, options
