"""A copy of an index function, in which what comes from a library hands tracers to the list of operations."""

import builtins
import collections
import copy
import functools
import inspect
import operator
import random
from types import CellType, FrameType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from ..._policies.own import generators
from ..._policies.own.lines import home
from ..._policies.own.reach import class_body
from ..distributions import DISTRIBUTIONS, check
from ..foreign import foreign_among
from ..refusal import Refusal
from . import cloning
from .operations import OPERATIONS, perform
from .tracer import Path, Tracer, real_type
from .watch import StandIn, Watch, holds_tracer, unwrapped

# Other classes ask a tracer for its value or only hold it, and many must stay themselves for `except` or `super`.
_CLASSES = (type, float, int, np.float64, np.int64)
_CONSTRUCTORS = (np.zeros, np.ones, np.empty, np.full)
_CONVERTERS = (np.array, np.asarray, np.ascontiguousarray, np.asanyarray)


def refuse_draws(*_: object, **__: object) -> NoReturn:
    raise Refusal("it draws random numbers, which a compiled index cannot; write a Rule, which has `rng`")


class _Draws:
    """Stands for a generator, or a module of them."""

    __getattr__ = __call__ = refuse_draws


class _Proxy(StandIn):
    """Stands for a library's module or function."""

    surroundings: "Surroundings"

    def __call__(self, /, *given: Any, **options: Any) -> Any:
        return self.surroundings.call_library(self.real, given, options)

    def __getattr__(self, name: str) -> Any:
        return self.surroundings.swap(getattr(self.real, name))

    def __setattr__(self, name: str, _: object) -> NoReturn:
        raise Refusal(f"it sets {name} on a module or a function, but a compiled index cannot keep state")

    def __eq__(self, other: object) -> bool:
        return bool(self.real == unwrapped(other))

    def __hash__(self) -> int:
        return hash(self.real)

    def __repr__(self) -> str:
        return repr(self.real)


class _ClassProxy(_Proxy, type):
    """Stands for `float` or the like, also as a dtype, in `isinstance` and in `match`."""

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(unwrapped(kind), cls.real)


class _Distribution(StandIn):
    """Stands for one of `scipy.stats`."""

    def __init__(self, real: Any) -> None:
        self.real = real

    def __call__(self, /, *given: Any, **options: Any) -> Any:
        return self.real(*given, **options)

    def __getattr__(self, name: str) -> Any:
        return _traced(method := getattr(self.real, name)) or method


def _traced(method: Any) -> Any:
    """A method of a distribution that can take tracers too, if it is a listed one."""
    if (entry := foreign_among(DISTRIBUTIONS, method)) is None:
        return None

    def call(*given: Any, **options: Any) -> Any:
        is_traced = holds_tracer(given, options) and check(entry)
        return (DISTRIBUTIONS[entry] if is_traced else method)(*given, **options)

    return call


def _table(kind: Any) -> Any:
    def get(self: Any, key: Any) -> Any:
        if isinstance(key, Tracer):
            return perform(key.path, operator.getitem, (self, key), {})
        return kind.__getitem__(self, key)

    def wrap(self: Any, array: Any, *_: object) -> Any:
        """A sum is a scalar, where that of a subclass would be an array without axes."""
        return _as_table(array) if array.ndim else array[()]

    body = {"__getitem__": get, "_stands_for": kind} | (
        {"__array_wrap__": wrap} if kind is np.ndarray else {}
    )
    return type(kind.__name__, (kind,), body)


_TABLES = {kind: _table(kind) for kind in (list, tuple, np.ndarray)}


def _as_table(array: Any) -> Any:
    """An array without axes is no table, and must stay an array when it is an `out`."""
    return array.view(_TABLES[np.ndarray]) if type(array) is np.ndarray and array.ndim else array


def _is_safe(function: Any) -> bool:
    """Unswapped, a listed function still has to ask the tracer. But `sum` and `pow` do so in ways that round otherwise."""
    return function is tuple.__new__ or (function in OPERATIONS and function not in (sum, pow, operator.pow))


def _contents(thing: Any) -> list[object]:
    if isinstance(thing, FunctionType):
        cells = [cell.cell_contents for cell in thing.__closure__ or () if "empty" not in repr(cell)]
        return [*thing.__globals__.values(), *cells, *vars(thing).values()]
    if isinstance(thing, np.ndarray):
        return [thing.tobytes()]
    return list(thing.values() if hasattr(thing, "values") else thing)


class Surroundings:
    """The copy shares nothing that it could change with the user's function."""

    _path: Path

    def __init__(self, code: Any) -> None:
        self._copies: dict[int, tuple[object, Any]] = {}
        self._changeable: list[Any] = []
        self._home = home(code)
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._function = self.swap(code)

    def call(self, path: Path, *given: Any, **named: Any) -> Any:
        self._path = path
        return Watch(path, self._is_copy, _is_safe).call(self._function, *given, **named)

    def _is_copy(self, frame: FrameType) -> bool:
        return frame.f_builtins is self._builtins

    def _import(self, *given: Any, **options: Any) -> Any:
        return self.swap(__import__(*given, **options))

    def contents(self) -> list[list[object]]:
        """Everything that the function could remember a call by. An import in a call adds to the end."""
        return list(map(_contents, self._changeable))

    def swap(self, thing: Any) -> Any:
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
            self._keep(thing, clone := self._blank_clone(function), clone)
            cloning.fill_clone(clone, function, self.swap)
            vars(clone).update(vars(function))
            return clone
        if kind is functools.partial:
            options = {name: self.swap(value) for name, value in thing.keywords.items()}
            return functools.partial(self.swap(thing.func), *map(self.swap, thing.args), **options)
        if (
            thing is random
            or thing is np.random
            or isinstance(getattr(thing, "__self__", thing), generators.KINDS)
        ):
            return _Draws()
        if kind.__module__.startswith("scipy.stats.") and _traced(getattr(thing, "ppf", None)):
            return _Distribution(thing)
        if kind is MethodType and (traced := _traced(thing)):
            return traced
        if kind is MethodType:
            owner = self.swap(thing.__self__)
            return MethodType(
                self.swap(thing.__func__), owner.real if type(owner) is _Distribution else owner
            )
        if kind in (staticmethod, classmethod, property):
            return kind(self.swap(thing.fget if kind is property else thing.__func__))
        if kind in (list, tuple, np.ndarray, dict, set, SimpleNamespace):
            return self._container(thing)
        if kind.__module__ == self._home or cloning.own_function(getattr(kind, "__call__", None)):  # noqa: B004
            return self._object(thing)
        # These stay the user's own, but a change to them is seen.
        if isinstance(thing, type) and thing.__module__ == self._home:
            self._changeable.append(vars(thing))
        elif isinstance(thing, list | dict | set | collections.deque):
            self._changeable.append(thing)
        return self._library(thing)

    def _blank_clone(self, function: FunctionType) -> FunctionType:
        """A function takes its built-ins when it is made, and these swap what it imports."""
        space = {name: function.__globals__.get(name) for name in ("__name__", "__package__")}
        cells = tuple(CellType() for _ in function.__closure__ or ())
        return FunctionType(
            function.__code__, space | {"__builtins__": self._builtins}, function.__name__, None, cells
        )

    def _container(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is np.ndarray:
            # A reversed view stays one, since NumPy's last bits hang on that.
            flips = (*(slice(None, None, -1 if stride < 0 else 1) for stride in thing.strides), ...)
            made = _as_table(thing[flips].copy()[flips])
        elif kind is SimpleNamespace:
            self._keep(thing, made := SimpleNamespace(), vars(made))
            vars(made).update({name: self.swap(value) for name, value in vars(thing).items()})
            return made
        elif kind is dict:
            made = {key: self.swap(value) for key, value in thing.items()}
        else:
            made = _TABLES.get(kind, kind)(map(self.swap, thing))
        self._changeable.append(made)
        return made

    def _object(self, thing: Any) -> Any:
        made = copy.copy(thing)
        if made is thing or not hasattr(made, "__dict__"):
            return made
        self._keep(thing, made, vars(made))
        vars(made).update({name: self.swap(value) for name, value in vars(made).items()})
        bodies = [class_body(kind) for kind in reversed(type(thing).__mro__[:-1])]
        body = {name: self.swap(value) for part in bodies for name, value in part.items()}
        object.__setattr__(
            made,
            "__class__",
            type(type(thing).__name__, (type(thing),), {**body, "__slots__": (), "_stands_for": type(thing)}),
        )
        return made

    def _library(self, thing: Any) -> Any:
        state = {"real": thing, "surroundings": self}
        if any(thing is kind for kind in _CLASSES):
            return _ClassProxy(thing.__name__, (), state | {"dtype": np.dtype(thing)})
        # The watch sees what is written in Python, and a ufunc always asks the tracer.
        compiled = callable(thing) and inspect.isroutine(thing) and not isinstance(thing, FunctionType)
        if (
            compiled
            or isinstance(thing, ModuleType)
            or (isinstance(thing, FunctionType) and thing in OPERATIONS)
        ):
            vars(proxy := _Proxy()).update(state)
            return proxy
        return thing

    def call_library(self, function: Any, given: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if function in (eval, exec, globals, locals) or (function in (vars, dir) and not given):
            self._path.refuse(f"{function.__name__} reaches variables out of a compiled index's sight")
        if holds_tracer(given, options) or (
            function in _CONSTRUCTORS and self._fits_scores(*given, **options)
        ):
            return perform(self._path, function, given, options)
        if function is type and len(given) == 1:
            return self.swap(real_type(unwrapped(given[0])))
        result = function(
            *map(unwrapped, given), **{name: unwrapped(value) for name, value in options.items()}
        )
        return _as_table(result) if function in _CONVERTERS else result

    def _fits_scores(self, shape: Any = None, *_: object, **__: object) -> bool:
        """An array with a score's shape must be able to take a tracer in."""
        return np.shape(shape) == (2,) and tuple(shape) in (self._path.shape, (1, self._path.shape[1]))
