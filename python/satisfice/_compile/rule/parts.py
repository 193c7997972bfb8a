"""Finds all that a rule's `choose` can reach: fields, methods, helper functions and constants."""

import enum
import functools
import inspect
import numbers
from collections.abc import Callable, Hashable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ..._policies.own import generators, pickling
from ..._policies.own.fields import annotation, reported
from ..._policies.own.lines import Line
from ..._policies.rule import PerArm, Rule
from .. import cloning
from ..refusal import Refusal
from .kinds import DRAWS, Kind, kind_of_field

_ABSENT = object()


class Parts:
    """`key` is all that the machine code depends on. `jit` is applied to the copy of each helper function."""

    def __init__(self, rule: Rule, jit: Callable[[FunctionType], Any] = lambda function: function) -> None:
        self._rule, self._jit, self._home = rule, jit, pickling.home(rule)
        self._clones: dict[FunctionType, FunctionType] = {}
        self._helpers: dict[FunctionType, Any] = {}
        self._open: list[FunctionType] = []
        self._key: list[Hashable] = []
        # Copies of the functions that take `self`, and anything else on it that can be called.
        self.methods: dict[str, FunctionType] = {}
        self.properties: dict[str, FunctionType] = {}
        self.callables: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        # The name of every attribute that is read, of whatever object.
        self.attributes = set[str]()
        self._seen = set[str]()
        self._stored = set[str]()
        for name in ("choose", *reported(rule)):
            self._reach(name)
        if "choose" not in self.methods:
            raise Refusal("choose must be a plain method")
        self.values |= dict.fromkeys(sorted(self._stored - self._seen))
        self._check_fields()
        self.kinds = {name: self._kind(name, value) for name, value in self.values.items()}
        self.key = (
            *self._key,
            *self.kinds.items(),
            *(isinstance(value, PerArm) for value in self.values.values()),
        )

    def _check_fields(self) -> None:
        holders: dict[int, str] = {}
        for name, value in self.values.items():
            if isinstance(value, list | np.ndarray) and holders.setdefault(id(value), name) != name:
                reason = (
                    f"self.{holders[id(value)]} and self.{name} are one and the same {type(value).__name__}"
                )
                raise Refusal(f"{reason}; give each its own", self._first_use(name))
            if name in self._stored and getattr(
                getattr(self._rule, "__dataclass_params__", None), "frozen", False
            ):
                raise Refusal(f"it sets self.{name}, but its dataclass is frozen", self._first_use(name))

    def _first_use(self, name: str) -> Line | None:
        return next(
            filter(None, (cloning.first_use(function.__code__, name) for function in self._clones)), None
        )

    def digests(self) -> dict[str, Hashable]:
        return {name: _digest(value) for name, value in self.values.items()}

    def check_unchanged(self, digests: dict[str, Hashable]) -> None:
        """A copy's steps can change the rule itself only through what its class holds."""
        for name, digest in self.digests().items():
            if digest != digests[name]:
                reason = (
                    f"{name} belongs to the class, so all runs share it; set it in __init__, or use per_arm"
                )
                raise Refusal(reason, self._first_use(name))

    def kinds_after(self, tried: Rule) -> dict[str, Kind]:
        """The kinds, with what a copy that has played some steps shows of fields that start as None or empty."""
        kinds = {}
        for name, kind in self.kinds.items():
            later = self._kind(name, getattr(tried, name, None)) if hasattr(tried, name) else kind
            kinds[name] = kind.joined(
                later._replace(form="row") if (kind.form, later.form) == ("row", "list") else later
            )
        return kinds

    def _kind(self, name: str, value: object) -> Kind:
        try:
            kind = kind_of_field(name, value, annotation(self._rule, name))
        except Refusal as refusal:
            refusal.line = self._first_use(name)
            raise
        # Another list can take its place only if it is a list of its own.
        return kind._replace(form="list") if kind.form == "row" and name in self._stored else kind

    def _reach(self, name: str) -> None:
        found = inspect.getattr_static(self._rule, name, _ABSENT)
        if name in self._seen or found is _ABSENT:
            return
        self._seen.add(name)
        self._key.append(name)
        if isinstance(found, property | functools.cached_property):
            if isinstance(found, functools.cached_property) or found.fset:
                raise Refusal(f"{name} is a cached property, or one with a setter; use a field or a method")
            self.properties[name] = self._clone(found.fget)
        elif inspect.ismethod(value := getattr(self._rule, name, None)) and value.__self__ is self._rule:
            self.methods[name] = self._clone(value.__func__)
        elif callable(value):
            self.callables[name] = self._swap(value)
        else:
            self.values[name] = value

    def _clone(self, function: Any) -> FunctionType:
        function = cloning.own_function(function) or function
        if function not in self._clones:
            clone = self._clones[function] = cloning.blank_clone(function)
            code = function.__code__
            if cloning.names(code, "PUSH_EXC_INFO"):
                raise Refusal(
                    "`try` and `with` are not compiled; test for the case with `if`", cloning.first_try(code)
                )
            self._key += [code, code.co_filename]
            self._stored.update(cloning.names(code, "STORE_ATTR"))
            self.attributes.update(cloning.attributes(code))
            self._open.append(function)
            cloning.fill_clone(clone, function, functools.partial(self._swap, user=function))
            self._open.pop()
            for name in cloning.own_attributes(code):
                self._reach(name)
        return self._clones[function]

    def _swap(self, thing: Any, user: FunctionType | None = None) -> Any:
        is_home = getattr(thing, "__module__", None) == self._home
        if function := cloning.own_function(thing) or (isinstance(thing, FunctionType) and is_home and thing):
            self._key.append(function.__code__)
            if function not in self._helpers:
                if function in self._open:
                    raise Refusal(
                        f"{function.__name__} calls itself",
                        cloning.first_use(self._open[-1].__code__, function.__name__),
                    )
                self._helpers[function] = self._jit(self._clone(function))
            return self._helpers[function]
        holds = isinstance(thing, SimpleNamespace) or (is_home and not callable(thing))
        holds |= isinstance(thing, type) and (is_home or issubclass(thing, Rule))
        if (
            user
            and holds
            and not issubclass(thing if isinstance(thing, type) else type(thing), enum.Enum | tuple)
        ):
            # As in `Base.choose(self, stats, rng)` or `settings.slack`.
            space = ModuleType(getattr(thing, "__name__", type(thing).__name__))
            for name in cloning.attributes(user.__code__):
                if getattr(thing, name, user) is not user:
                    setattr(space, name, self._swap(getattr(thing, name)))
            return space
        if user and isinstance(thing, generators.KINDS):
            names = (name for name, value in user.__globals__.items() if value is thing)
            raise Refusal(DRAWS, cloning.first_use(user.__code__, next(names, "")))
        if type(thing) is list and thing and all(isinstance(entry, numbers.Real) for entry in thing):
            # A tuple cannot be changed either, and numba takes it as a constant.
            thing = tuple(np.array(thing).tolist()) if len(thing) <= 100 else np.array(thing)
        self._key.append(_digest(thing))
        return thing


def _digest(thing: Any) -> Hashable:
    """numba freezes the values of globals."""
    if isinstance(thing, np.ndarray):
        return thing.dtype.str, thing.shape, thing.tobytes()
    if isinstance(thing, dict):
        return dict, *map(_digest, thing.items())
    if isinstance(thing, tuple):
        return type(thing), *map(_digest, thing)
    return repr(thing) if isinstance(thing, numbers.Number) or not isinstance(thing, Hashable) else thing
