"""Watches a call for the ways in which a tracer can be told from the real value without being asked anything."""

import builtins
import dis
import functools
import gc
import inspect
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np

from ..._policies.own.lines import is_library
from ..hints import hint
from ..refusal import Refusal
from . import cloning
from .tracer import Path, Tracer

_OURS = str(__package__)
_UNKNOWN = object()


class StandIn:
    """What an index function sees in the place of `real`, which is a library's."""

    real: Any


def unwrapped(thing: Any) -> Any:
    return thing.real if issubclass(type(thing), StandIn) else thing


def holds_tracer(*things: object) -> bool:
    """Whether a tracer is among them or anywhere inside them, closures included."""
    waiting, seen = list(things), set()
    while waiting:
        kind = type(thing := waiting.pop())
        if kind is Tracer:
            return True
        if id(thing) not in seen and not issubclass(kind, (type, ModuleType, FrameType, StandIn)):
            seen.add(id(thing))
            if type(thing) is FunctionType:
                waiting += [thing.__closure__, thing.__defaults__, thing.__kwdefaults__]
            else:
                waiting += filter(gc.is_tracked, gc.get_referents(thing))
    return False


def as_user(function: Callable[..., Any], /, *given: Any, **options: Any) -> Any:
    """What is called from here is watched as if the user had called it."""
    return function(*given, **options)


def check_setting() -> None:
    """Machine code raises nothing where it goes wrong, so nothing may wait for an exception."""
    if not {"ignore", "warn", "print"}.issuperset(np.geterr().values()):
        raise Refusal("a compiled index cannot have NumPy raise or call for floating-point errors")
    frame: Any = sys._getframe()
    while frame and frame.f_code is not Watch.call.__code__:
        if frame.f_globals.get("__package__") != _OURS and frame.f_lasti in _tried(frame.f_code):
            raise Refusal(
                "it uses t or an array inside `try`; test for the case with `if` or np.where instead"
            )
        frame = frame.f_back


@functools.lru_cache(maxsize=1024)
def _tried(code: CodeType) -> set[int]:
    """The offsets that an `except` covers. `with` and `finally` have handlers too, which pass the error on."""
    listing: Any = dis.Bytecode(code)
    handlers = {
        at: entry.target for entry in listing.exception_entries for at in range(entry.start, entry.end)
    }
    steps = list(listing) if handlers else []

    @functools.cache
    def catches(handler: int) -> bool:
        names = [step.opname for step in steps if step.offset >= handler]
        ends = ("CHECK_EXC_MATCH", "CHECK_EG_MATCH", "POP_EXCEPT", "RERAISE", "WITH_EXCEPT_START")
        if names[0] == "PUSH_EXC_INFO" and next(name for name in names if name in ends) in ends[:3]:
            return True
        return handler in handlers and catches(handlers[handler])

    return {offset for offset, handler in handlers.items() if catches(handler)}


@functools.lru_cache(maxsize=1024)
def _identity_tests(code: CodeType) -> dict[int, list[dis.Instruction]]:
    """For each `is`, the instructions that run straight into it."""
    tests, run = {}, list[dis.Instruction]()
    for step in dis.get_instructions(code):
        run = [] if step.is_jump_target else run
        # Python 3.14 adds one of its own before `all(x for ...)`, and makes a plain call if it fails.
        is_pythons = [x.opname for x in run[-2:]] == ["COPY", "LOAD_COMMON_CONSTANT"]
        if step.opname == "IS_OP" and not (is_pythons and run[-1].argrepr.startswith("<")):
            tests[step.offset] = list(run)
        run += [step] if step.opname != "EXTENDED_ARG" else []
    return tests


def _pop_operand(frame: FrameType, steps: list[dis.Instruction]) -> Any:
    """The value that the last steps load, if it is a constant, a name or an attribute of one."""
    step = steps.pop() if steps else None
    if step and step.opname in ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT"):
        return step.argval
    if step and step.opname == "LOAD_GLOBAL":
        return frame.f_globals.get(step.argval, frame.f_builtins.get(step.argval, _UNKNOWN))
    if step and step.opname.startswith(("LOAD_FAST", "LOAD_DEREF")):
        # From Python 3.13 on, one instruction may load two names.
        *others, name = step.argval if isinstance(step.argval, tuple) else [step.argval]
        steps += [step._replace(argval=other) for other in others]
        return frame.f_locals.get(name, _UNKNOWN)
    if step and step.opname == "LOAD_ATTR" and (owner := _pop_operand(frame, steps)) is not _UNKNOWN:
        return getattr(owner, step.argval, _UNKNOWN)
    steps.clear()
    return _UNKNOWN


def _is_fair(frame: FrameType, steps: list[dis.Instruction]) -> bool:
    """Whether an `is` gives what it would in plain Python."""
    first, second = operands = [_pop_operand(frame, steps) for _ in range(2)]
    if (first is second) != (unwrapped(first) is unwrapped(second)):
        return False
    numbers = (Tracer, int, float, np.generic, np.ndarray)
    if any(value is not _UNKNOWN and not isinstance(value, numbers) for value in operands):
        return True
    return not holds_tracer(*(operands if first is not _UNKNOWN is not second else frame.f_locals.values()))


def _named_outside(frame: FrameType) -> Iterator[Any]:
    """What a function names, but for its own variables."""
    code, space = frame.f_code, vars(builtins) | frame.f_globals
    found = [space.get(name) for name in cloning.names(code, "LOAD_GLOBAL")] + list(frame.f_locals.values())
    found += [__import__] if cloning.names(code, "IMPORT_NAME") else []
    for thing in found:
        if type(thing) is ModuleType:
            members = (vars(thing).get(name) for name in cloning.attributes(code))
            found += [member for member in members if not any(member is other for other in found)]
        yield thing


class Watch:
    """`is_copy` says whether a frame is that of a copied function. `is_safe` is for a library's function that was not
    swapped: whether a tracer sees all that it does."""

    def __init__(
        self, path: Path, is_copy: Callable[[FrameType], bool], is_safe: Callable[[Any], bool]
    ) -> None:
        self._path, self._is_copy, self._is_safe = path, is_copy, is_safe

    def call(self, function: Callable[..., Any], *given: Any, **named: Any) -> Any:
        before = sys.gettrace()
        # Python 3.12 reports instructions only if some frame has asked for them before tracing starts.
        sys._getframe().f_trace_opcodes = True
        sys.settrace(self._enter)
        try:
            result = as_user(function, *given, **named)
        finally:
            sys.settrace(before)
        if self._path.doubt:
            raise self._path.doubt
        return result

    def _is_users(self, frame: FrameType) -> bool:
        ours = frame.f_globals.get("__package__") == _OURS
        return not ours and (self._is_copy(frame) or not is_library(frame.f_code.co_filename))

    def _enter(self, frame: Any, event: str, _: object) -> Any:
        if frame.f_globals.get("__package__") == _OURS:
            return None
        if not self._is_copy(frame):
            if frame.f_back.f_code is not as_user.__code__ and not self._is_users(frame.f_back):
                return None
            if not _dispatches(frame) and holds_tracer(*frame.f_locals.values()):
                self._check_stranger(frame)
            if not self._is_users(frame):
                return None
        frame.f_trace, frame.f_trace_lines = self._step, False
        frame.f_trace_opcodes = bool(_identity_tests(frame.f_code))
        return self._step

    def _check_stranger(self, frame: FrameType) -> None:
        """Code that was not copied is given a tracer. If it is the user's, it has the real functions in reach."""
        if not self._is_users(frame):
            is_stats = str(frame.f_globals.get("__name__")).startswith("scipy.stats")
            remedy = hint("scipy.stats") if is_stats else "use element-wise functions, or write a Rule"
            self._refuse_call(
                frame, f"needs the value of t or a real array, which a compiled index does not have; {remedy}"
            )
        for thing in _named_outside(frame):
            if (thing is type or inspect.isbuiltin(thing)) and not self._is_safe(thing):
                self._refuse_call(
                    frame,
                    f"is given t or an array, and has {thing.__name__} in reach; make it a plain function, or a "
                    "method of the policy",
                )

    def _refuse_call(self, frame: Any, reason: str) -> NoReturn:
        self._path.refuse(f"{frame.f_code.co_qualname} {reason}", frame.f_back)

    def _step(self, frame: FrameType, event: str, detail: Any) -> Any:
        if event == "opcode" and (steps := _identity_tests(frame.f_code).get(frame.f_lasti)) is not None:
            if not _is_fair(frame, list(steps)):
                self._path.refuse(
                    "`is` and `case True` cannot tell what t or an array will be; use == or `if`"
                )
        # Compiled libraries raise these for a type that they do not know, without asking it anything.
        elif (
            event == "exception"
            and issubclass(detail[0], TypeError)
            and holds_tracer(*frame.f_locals.values())
        ):
            self._path.distrust(f"it goes on after a TypeError ({detail[1]})")
        return self._step


def _dispatches(frame: FrameType) -> bool:
    """Whether it is NumPy's listing of a function's arguments, after which the tracer is asked."""
    module = str(frame.f_globals.get("__name__"))
    return module.startswith("numpy.") and (
        module.endswith("multiarray") or "_dispatcher" in frame.f_code.co_name
    )
