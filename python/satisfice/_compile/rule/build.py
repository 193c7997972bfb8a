"""Compiles a rule into the C function that the core calls."""

import functools
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic, overload_attribute, overload_method

from ..._policies.own.lines import Line
from ..._policies.rule import PerArm, Rule
from ..cache import Machine
from ..refusal import Refusal
from .arguments import RNG, STATS, WEIGHTED_STATS
from .driver import Driver
from .fields import self_type
from .frame import Frame, on_the_stack
from .kinds import Kind
from .lowering import Widen
from .parts import Parts
from .pipeline import OPTIONS, jit
from .rows import JIT
from .state import Layout, lay_out, size_of


def _compile_choose(rule: Rule, layout: Layout, weighted: bool) -> Any:
    parts, kind = Parts(rule, jit), self_type(layout)
    register = {"strict": False, "jit_options": OPTIONS}
    for name, function in parts.methods.items():
        overload_method(type(kind), name, **register)(_typing(function))
    for name, function in parts.properties.items():
        overload_attribute(type(kind), name, **register)(_typing(function))
    for name, value in parts.callables.items():
        overload_attribute(type(kind), name, strict=False)(_typing(_giving(value)))
    choose = jit(parts.methods["choose"], forceinline=True)
    choose.compile((kind, WEIGHTED_STATS if weighted else STATS, RNG))
    [compiled] = choose.overloads.values()
    result = compiled.signature.return_type
    if not isinstance(getattr(result, "type", result), types.Integer):
        code = choose.py_func.__code__
        raise Refusal(
            f"choose can return a {types.unliteral(result)}, but an arm is an int",
            Line(code.co_filename, code.co_firstlineno),
        )
    return compiled


def _typing(function: Any) -> Any:
    def typing(*_: object, **__: object) -> Any:
        return function

    # numba matches the arguments of a call against this.
    return functools.wraps(function)(typing)


def _giving(value: object) -> Any:
    return lambda _: value


def build(rule: Rule, parts: Parts, kinds: dict[str, Kind], weighted: bool) -> Machine:
    """A field's kind grows until it holds all that the code can put there."""
    while True:
        try:
            choose = _compile_choose(rule, layout := lay_out(kinds), weighted)
            break
        except Widen as widen:
            if kinds[widen.name] == widen.kind:
                raise widen.refusal from None
            kinds = {**kinds, widen.name: widen.kind}
    per_arm = {name for name in layout if isinstance(getattr(rule, name, None), PerArm)}
    signature = types.int64(types.CPointer(types.int64))

    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        with on_the_stack(Frame(context, builder, given[0]), builder, size_of(layout)) as words:
            return Driver(context, builder, words, parts.attributes).write(choose, layout, per_arm)

    body = intrinsic(lambda typing, frame: (signature, generate))
    # Each function is optimised in turn. It takes LLVM this further round to vectorise some loops over the arms.
    inner = numba.njit(lambda frame: body(frame), forceinline=True, **JIT)
    function = numba.cfunc(signature)(lambda frame: inner(frame))
    return Machine(function, [function.address], layout)
