"""A whole rule, in which each call is written out in its place."""

import enum
import functools
import inspect
import operator
from collections.abc import Callable, Hashable
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from ..._policies.own import generators
from ..._policies.own.lines import is_library
from ..._policies.rng import counterpart
from ..hints import hint
from ..refusal import Refusal
from . import kinds, samples
from .activation import Activation
from .attributes import Attributes
from .kinds import BOUND, Function, Generator, Known, Record, Shape
from .listing import ASKED, FORMS, Form, entry_of, name_of
from .writer import WORD, Value, constant, record

_DEEPEST = 40  # Calls within calls.
_DRAWS = "it draws from a generator that does not follow the seed"


def _closed_over(function: FunctionType, place: int) -> Any:
    return (function.__closure__ or ())[place].cell_contents


def _default(function: FunctionType, name: str) -> Any:
    code = function.__code__
    by_name = dict(
        zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False)
    )
    return (by_name | (function.__kwdefaults__ or {}))[name]


class Program(Attributes):
    def __init__(self, rule: object) -> None:
        super().__init__(rule)
        self._home = type(rule).__module__.partition(".")[0]
        self.branches: dict[Hashable, int] = {}
        # The words with a bit for each branch that has been taken, and the branches that leave no such mark.
        self.taken, self.skipped = list[Any](), set[int]()
        # The entries of the list that it calls.
        self.used = set[Hashable]()
        self._open = list[CodeType]()
        self.w.call = self._call_of_compiler

    def _call_of_compiler(self, function: Any, *given: Any) -> Value:
        values = [x if isinstance(x, Value) else constant(x) for x in given]
        if isinstance(function, str):
            return self._call_listed(function, function, values, {})
        return self.call(function if isinstance(function, Value) else constant(function), values, {})

    def mark(self, branch: Hashable) -> None:
        word, bit = divmod(number := self.branches.setdefault(branch, len(self.branches)), 64)
        if word < len(self.taken) and number not in self.skipped:
            self.w.b.store(self.w.b.or_(self.w.b.load(self.taken[word]), WORD(1 << bit)), self.taken[word])

    def call(self, function: Value, given: list[Value], named: dict[str, Value]) -> Value:
        if len(function.kind) > 1:
            return self.w.split([function], lambda one: self.call(one, given, named))
        shape, thing = function.shape, function.constant
        if isinstance(shape, Record) and shape.make == BOUND:
            return self.call(function.items[0], [function.items[1], *given], named)
        if isinstance(shape, Record) and isinstance(shape.make, Function):
            return self._enter(function, given, named)
        if (entry := entry_of(thing)) is not None:
            # An attribute that only Python has, such as an array's `T`, is asked for as a call.
            return self._call_listed(
                entry, thing if entry in FORMS or callable(thing) else thing.__get__, given, named
            )
        if not isinstance(shape, Known) or not (callable(thing) or inspect.isdatadescriptor(thing)):
            self.w.fail()
        if (
            isinstance(thing, FunctionType)
            and shape.node is None
            and thing.__module__.startswith(__package__.removesuffix(".rule"))
        ):
            return self._by_shapes(given, named, functools.partial(self._enter, function))
        if shape.node is not None and (value := self._call_object(shape, given, named)) is not None:
            return value
        if isinstance(getattr(thing, "__self__", None), generators.KINDS) or "random" in name_of(thing).split(
            "."
        ):
            method = counterpart(getattr(thing, "__name__", ""))
            raise Refusal(f"{_DRAWS}; use `rng{f'.{method}' if method else ''}`")
        raise Refusal(f"{name_of(thing)} is not on the list of what can be compiled; {hint(name_of(thing))}")

    def _is_users(self, thing: Any) -> bool:
        return isinstance(thing, FunctionType) and (
            not is_library(thing.__code__.co_filename)
            or str(thing.__module__).partition(".")[0] == self._home
        )

    def _call_object(self, shape: Known, given: list[Value], named: dict[str, Value]) -> Value | None:
        thing, part = shape.thing, functools.partial(self._look, getattr, shape)
        if self._is_users(thing):
            return self._enter(Value((shape,)), given, named)
        if isinstance(thing, MethodType) and self._is_users(
            getattr(thing.__func__, "__wrapped__", thing.__func__)
        ):
            return self.call(part("__func__"), [part("__self__"), *given], named)
        if hasattr(type(thing), "cache_info") or type(thing).__name__ == "CPUDispatcher":
            return self.call(part("__wrapped__"), given, named)
        if type(thing) is functools.partial:
            earlier = {
                key.constant: value for key, value in (x.items for x in self._look(_keywords, shape).items)
            }
            return self.call(part("func"), [*part("args").items, *given], earlier | named)
        if isinstance(thing, type) and issubclass(thing, enum.Enum) and len(given) == 1 and not named:
            return self.w.call("member", self._look(_members, shape), *given)
        if isinstance(thing, type) and issubclass(thing, tuple) and hasattr(thing, "_fields"):
            names = self._field_names(shape)
            items = dict(zip(names, given, strict=False)) | named
            is_whole = len(given) + len(named) == len(names) and set(items) == set(names)
            return record(shape, *(items[name] for name in names)) if is_whole else None
        return self.call(part("__call__"), given, named) if self._is_users(type(thing).__call__) else None

    def _by_shapes(self, given: list[Value], named: dict[str, Value], work: Callable[..., Value]) -> Value:
        def each(*values: Value) -> Value:
            return work(list(values[: len(given)]), dict(zip(named, values[len(given) :], strict=True)))

        return self.w.split([*given, *named.values()], each)

    def _call_listed(
        self, entry: Hashable, function: Any, given: list[Value], named: dict[str, Value]
    ) -> Value:
        w, called = self.w, self.w.called
        self.used.add(entry)
        if w.is_in_users_code and not isinstance(function, str):
            w.called = name_of(function if entry is np.ufunc else entry)
        is_in_users_code, w.is_in_users_code = w.is_in_users_code, False
        try:
            return self._by_shapes(given, named, functools.partial(self._by_form, entry, function))
        finally:
            w.called, w.is_in_users_code = called, is_in_users_code

    def _by_form(self, entry: Hashable, function: Any, given: list[Value], named: dict[str, Value]) -> Value:
        w, values = self.w, [*given, *named.values()]
        owner = getattr(entry, "__objclass__", object)
        if given and owner is not np.ufunc and not issubclass(kinds.python_type(given[0].shape), owner):
            w.fail()
        for form in FORMS.get(entry, ()):
            if _fits(form, given, named):
                if form.writes:
                    result: Value = form.code(w, *[function] * form.takes_entry, *given, **named)
                    return result
                return self._enter(
                    constant(form.code), [*[constant(function)] * form.takes_entry, *given], named
                )
        if entry in ASKED:
            return self._by_form("ask", "ask", [constant(function), *given], named)
        if any(isinstance(value.constant, enum.IntEnum) for value in given):
            whole = [self._look(int, x) if isinstance(x.constant, enum.IntEnum) else x for x in given]
            return self._by_form(entry, function, whole, named)
        if _raises(function, values, list(named)):
            w.fail(f"{w.called} cannot take this")
        taken = [*(kinds.describe(x.shape) for x in given), *(f"{x}=" for x in named)]
        raise Refusal(
            f"{w.called} is not on the list of what can be compiled for: {', '.join(taken)}; {hint(w.called)}"
        )

    def _enter(self, function: Value, given: list[Value], named: dict[str, Value]) -> Value:
        code, _ = _code_of(function.shape)
        variables = self._bind(function, code, given, named)
        if code.co_flags & inspect.CO_GENERATOR:
            return record(Generator(code, tuple(variables)), function, *variables.values())
        return self._run(function, variables, None)

    def iterate(self, iterator: Value, body: Callable[[Value], None]) -> None:
        def run(one: Value) -> Value:
            function, *values = one.items
            return self.w.split(
                [function], lambda f: self._run(f, dict(zip(one.shape.make.names, values, strict=True)), body)
            )

        self.w.split([iterator], run)

    def _run(
        self, function: Value, variables: dict[str, Value], body: Callable[[Value], None] | None
    ) -> Value:
        w, (code, home) = self.w, _code_of(function.shape)
        for place, name in enumerate(code.co_freevars):
            is_inner = isinstance(function.shape, Record)
            variables[name] = (
                function.items[1].items[place] if is_inner else self._part(_closed_over, home, place)
            )
        if self._open.count(code) >= (_DEEPEST if home.node is None else 4):
            raise Refusal(
                f"{code.co_name} calls itself; write a loop, with a list of what is left to do"
                if home.node is not None
                else "its lists are nested too deeply"
            )
        self._open.append(code)
        try:
            with w.inside(code):
                return Activation(self, code, home, body).run(variables)
        finally:
            self._open.pop()

    def _bind(
        self, function: Value, code: CodeType, given: list[Value], named: dict[str, Value]
    ) -> dict[str, Value]:
        count, names = code.co_argcount, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if code.co_flags & inspect.CO_VARKEYWORDS:
            raise Refusal(f"{code.co_name} takes **, which is not compiled")
        variables = dict(zip(names[:count], given, strict=False))
        if code.co_flags & inspect.CO_VARARGS:
            variables[code.co_varnames[len(names)]] = record(tuple, *given[count:])
        elif len(given) > count:
            self.w.fail()
        if any(name in variables or name not in names[code.co_posonlyargcount :] for name in named):
            self.w.fail()
        variables |= named
        for place, name in enumerate(names):
            if name not in variables and isinstance(function.shape, Known):
                variables[name] = self.w.defined(self._part(_default, function.shape, name))
            elif name not in variables:
                defaults = function.items[0].items
                variables[name] = (
                    defaults[place - count] if 0 < count - place <= len(defaults) else self.w.fail()
                )
        return dict(sorted(variables.items()))


def _keywords(function: functools.partial[Any]) -> tuple[Any, ...]:
    return tuple(function.keywords.items())


def _members(kind: type[enum.Enum]) -> tuple[Any, ...]:
    return tuple((member.value, member) for member in kind)


def _code_of(function: Shape) -> tuple[CodeType, Known]:
    """Its code, and the function whose globals it has."""
    if isinstance(function, Known):
        return function.thing.__code__, function
    make: Any = getattr(function, "make", None)
    return make.code, make.home


def _fits(form: Form, given: list[Value], named: dict[str, Value]) -> bool:
    try:
        bound = form.signature.bind(*given, **named).arguments
    except TypeError:
        return False
    for name, values in bound.items():
        each = (
            [values] if isinstance(values, Value) else values.values() if isinstance(values, dict) else values
        )
        if not all(form.test_of(name)(value.shape) for value in each):
            return False
    return form.when is None or form.when(*(value.shape for value in given))


def _raises(function: Any, values: list[Value], names: list[str]) -> bool:
    """Whether Python would, for any values of these kinds."""
    if isinstance(function, str) or str(getattr(function, "__module__", "")).startswith("satisfice._compile"):
        return any(value.shape == kinds.NONE for value in values)
    if function is operator.getitem and getattr(values[0].shape, "make", None) == BOUND:
        return True
    try:
        return not list(samples.results(function, values, names))
    except samples.NoSample:
        return False
