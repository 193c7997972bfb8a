"""A copy of an index function in which `math`, `float`, tables and NumPy's constructors take tracers too."""

import copy
import functools
import math
import random
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import numpy as np

from ..._policies.own import generators, pickling
from .. import cloning
from ..refusal import Refusal
from .tracer import Path, Tracer, as_numpy, lift_all

# Python's `math` calls the C library's functions of these names.
_LIBM = {"log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "pow", "cbrt", "erf", "erfc"}
_LIBM |= {"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"}


def refuse_draws(*_: object, **__: object) -> NoReturn:
    raise Refusal("it draws random numbers, which a compiled index cannot; write a Rule, which has `rng`")


class _Draws:
    """Stands for a generator, or a module of them."""

    __getattr__ = __call__ = refuse_draws


def _math(function: Callable[..., Any]) -> Callable[..., Any]:
    name = function.__name__

    def traced(*given: Any) -> Any:
        if not any(isinstance(value, Tracer) for value in given):
            return function(*given)
        if name == "log" and len(given) == 2:
            return traced(given[0]) / traced(given[1])
        operands = lift_all(*given)
        first, nodes = operands[0], [operand.node for operand in operands]
        if any(operand.is_array for operand in operands):
            raise Refusal(f"math.{name} takes one number, not an array; use NumPy's function")
        graph = first.path.graph
        node = graph.add("libm", *nodes, detail=name) if name in _LIBM else graph.add("sqrt", *nodes)
        first.fail_unless_finite(node, nodes)
        return first.derive(node, 1.0)

    return traced


class _Number:
    """Stands for `float`, `int` or one of NumPy's, also as a dtype and in `isinstance`."""

    def __init__(self, kind: type) -> None:
        self._kind, self.dtype = kind, np.dtype(kind)

    def __call__(self, value: Any = 0) -> Any:
        if not isinstance(value, Tracer):
            return self._kind(value)
        if issubclass(self._kind, np.generic):
            return as_numpy(value).astype(self.dtype)
        if value.is_array:
            float(value)
        return value.whole("trunc") if self._kind is int else value.derive(value.node, 1.0)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value.sample if isinstance(value, Tracer) else value, self._kind)


def _look_up(table: Any, key: Any) -> Any:
    """`table[key]`, or NotImplemented if no tracer is in the key."""
    if not isinstance(key, Tracer):
        return NotImplemented
    entries = np.asarray(table)
    if entries.ndim != 1 or entries.dtype.kind not in "biuf" or np.asarray(key.sample).dtype.kind == "b":
        raise Refusal("a compiled index can look up only in a flat list or array of numbers, by position")
    sample, graph = table[key.sample * 0], key.path.graph
    size = graph.constant(len(table))
    position = graph.where(
        graph.add("less", key.node, graph.literal(0)), graph.add("add", key.node, size), key.node
    )
    key.fail_if(
        graph.either(
            graph.add("less", position, graph.literal(0)), graph.add("greater_equal", position, size)
        )
    )
    return key.derive(graph.lookup(entries.astype(float), position), sample)


def _table(kind: Any) -> Any:
    def get(self: Any, key: Any) -> Any:
        found = _look_up(self, key)
        return kind.__getitem__(self, key) if found is NotImplemented else found

    return type(kind.__name__, (kind,), {"__getitem__": get})


_TABLES = {kind: _table(kind) for kind in (list, tuple, np.ndarray)}


class _Module:
    def __init__(self, module: ModuleType, swap: cloning.Swap) -> None:
        self.__module, self.__swap = module, swap

    def __getattr__(self, name: str) -> Any:
        return self.__swap(getattr(self.__module, name))


class Surroundings:
    """`function` is the copy. It shares nothing that it could change with the user's."""

    path: Path

    def __init__(self, code: Any) -> None:
        self._copies: dict[int, tuple[object, Any]] = {}
        self._changeable: list[Any] = []
        self._home = pickling.home(code)
        self.function = self._swap(code)

    def contents(self) -> list[object]:
        """Everything that the function could remember a call by."""
        found: list[object] = []
        for thing in self._changeable:
            if isinstance(thing, FunctionType):
                cells = [cell.cell_contents for cell in thing.__closure__ or () if "empty" not in repr(cell)]
                found += [*thing.__globals__.values(), *cells, *vars(thing).values()]
            elif isinstance(thing, np.ndarray):
                found.append(thing.tobytes())
            else:
                found += thing.values() if hasattr(thing, "values") else thing
        return found

    def _swap(self, thing: Any) -> Any:
        if id(thing) not in self._copies:
            self._copies[id(thing)] = thing, self._stand_in(thing)
        return self._copies[id(thing)][1]

    def _keep(self, thing: object, stand_in: Any, changeable: object) -> None:
        """Before it is filled, in case it leads back to itself."""
        self._copies[id(thing)] = thing, stand_in
        self._changeable.append(changeable)

    def _stand_in(self, thing: Any) -> Any:
        kind = type(thing)
        if function := cloning.own_function(thing) or (
            kind is FunctionType and thing.__module__ == self._home and thing
        ):
            self._keep(thing, clone := cloning.blank_clone(function), clone)
            cloning.fill_clone(clone, function, self._swap)
            vars(clone).update(vars(function))
            return clone
        if kind is functools.partial:
            options = {name: self._swap(value) for name, value in thing.keywords.items()}
            return functools.partial(self._swap(thing.func), *map(self._swap, thing.args), **options)
        if (
            thing is random
            or thing is np.random
            or isinstance(getattr(thing, "__self__", thing), generators.KINDS)
        ):
            return _Draws()
        if kind is MethodType:
            return MethodType(self._swap(thing.__func__), self._swap(thing.__self__))
        if kind in (staticmethod, classmethod, property):
            return kind(self._swap(thing.fget if kind is property else thing.__func__))
        if kind in (list, tuple, np.ndarray, dict, set):
            return self._container(thing)
        if kind.__module__ == self._home or cloning.own_function(getattr(kind, "__call__", None)):  # noqa: B004
            return self._object(thing)
        return self._library(thing)

    def _container(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is np.ndarray:
            made = thing.copy().view(_TABLES[kind])
        elif kind is dict:
            made = {key: self._swap(value) for key, value in thing.items()}
        else:
            made = _TABLES.get(kind, kind)(map(self._swap, thing))
        self._changeable.append(made)
        return made

    def _object(self, thing: Any) -> Any:
        made = copy.copy(thing)
        if made is thing or not hasattr(made, "__dict__"):
            return made
        self._keep(thing, made, vars(made))
        vars(made).update({name: self._swap(value) for name, value in vars(made).items()})
        bodies = [pickling.class_body(kind) for kind in reversed(type(thing).__mro__[:-1])]
        body = {name: self._swap(value) for part in bodies for name, value in part.items()}
        object.__setattr__(
            made, "__class__", type(type(thing).__name__, (type(thing),), {**body, "__slots__": ()})
        )
        return made

    def _library(self, thing: Any) -> Any:
        if thing is math or thing is np:
            return _Module(thing, self._swap)
        if any(thing is kind for kind in (float, int, np.float64, np.int64)):
            return _Number(thing)
        if getattr(thing, "__self__", None) is math and thing.__name__ in {"sqrt", *_LIBM}:
            return _math(thing)
        if any(thing is maker for maker in (np.array, np.asarray, np.ascontiguousarray, np.asanyarray)):
            return functools.partial(self._convert, thing)
        if any(thing is maker for maker in (np.zeros, np.ones, np.empty, np.full)):
            return functools.partial(self._construct, np.zeros if thing is np.empty else thing)
        return thing

    def _convert(self, maker: Any, value: Any, dtype: Any = None, **options: Any) -> Any:
        if not isinstance(value, Tracer):
            return maker(value, dtype, **options).view(_TABLES[np.ndarray])
        value = value if value.is_array else as_numpy(value)
        return value.astype(dtype or value.dtype, copy=options.get("copy", maker is np.array))

    def _construct(self, maker: Any, shape: Any, *given: Any, **options: Any) -> Any:
        """An array with a score's shape must be able to take a tracer in."""
        if np.shape(shape) != (2,) or tuple(shape) != self.path.shape:
            return maker(shape, *given, **options)
        if maker is not np.full:
            given = (int(maker is np.ones), *(given or [options.pop("dtype", float)]))
        value = as_numpy(self.path.lift(given[0] if given else options.pop("fill_value")))
        like = Tracer(self.path, value.node, np.ones(shape, value.dtype))
        return np.full_like(like, value, *given[1:], **options)
