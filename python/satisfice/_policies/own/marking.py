"""`compiled`, which only marks a policy. It is compiled where it is first played."""

import functools
import importlib.util
import inspect
from types import FunctionType, MethodType
from typing import Any, TypeVar

from ..._base.text import brief
from ..base import Policy
from ..blueprint import shallow_copy
from ..learner import Learner
from ..rule import Rule

_Code = TypeVar("_Code")

_MARK = "_satisfice_compiled"
# The compiler uses numba's internals, so it takes only the versions that were tested.
OLDEST_NUMBA, FIRST_UNTESTED_NUMBA = 61, 69
INSTALL_NUMBA = f'pip install "numba>=0.{OLDEST_NUMBA},<0.{FIRST_UNTESTED_NUMBA}"'


def require_numba() -> None:
    if importlib.util.find_spec("numba") is None:
        raise ImportError(f"sf.compiled needs numba; install it with: {INSTALL_NUMBA}")


def is_compiled(code: object) -> bool:
    return getattr(code, _MARK, False) is True or (
        isinstance(code, functools.partial) and is_compiled(code.func)
    )


def compiled(policy: _Code) -> _Code:
    """An index function, a `Rule` or a class of either, to be run as machine code. It needs the extra `compiled`.

    What you pass is left as it is, and what comes back still works as plain Python, which is what
    `engine="reference"` runs.
    """
    if hasattr(policy, "_shared") and hasattr(policy, "code"):
        raise TypeError(
            "compile the policy first, and give it options then: with_options(compiled(policy), …)"
        )
    kind = policy if isinstance(policy, type) else type(policy)
    if issubclass(kind, Learner):
        raise TypeError(
            "a Learner needs no compiling: it plans once in each episode, and the core plays the steps"
        )
    if issubclass(kind, Policy | str) or not (issubclass(kind, Rule) or callable(policy)):
        raise TypeError(
            f"compiled takes your own index function or Rule, not {brief(policy)}; built-in policies need no compiling"
        )
    require_numba()
    marked: _Code = _marked(getattr(policy, "py_func", policy))
    return marked


def _marked(code: Any) -> Any:
    if isinstance(code, type):
        body = {name: getattr(code, name) for name in ("__module__", "__qualname__", "__doc__")}
        # A `@dataclass` above the decorator then finds the fields.
        body["__annotations__"] = inspect.get_annotations(code)
        return type(code)(code.__name__, (code,), {**body, "__slots__": (), _MARK: True})
    if isinstance(code, FunctionType):
        clone = FunctionType(
            code.__code__, code.__globals__, code.__name__, code.__defaults__, code.__closure__
        )
        for name in ("__kwdefaults__", "__qualname__", "__doc__", "__module__"):
            setattr(clone, name, getattr(code, name))
        clone.__dict__ = {**vars(code), _MARK: True}
        return clone
    if isinstance(code, MethodType) or not hasattr(code, "__dict__"):
        code = functools.partial(code)
    # The dataclass may be frozen.
    object.__setattr__(code := shallow_copy(code), _MARK, True)
    return code
