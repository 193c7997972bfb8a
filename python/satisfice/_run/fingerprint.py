"""A digest of users' code, so that pieces made by an older version of it are not reused."""

import contextlib
import dis
import functools
import hashlib
import importlib
import pickle
import sys
import sysconfig
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_NOT_BEHAVIOUR = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl",
                  "__annotations__", "__dataclass_fields__", "__dataclass_params__"}  # fmt: skip


def fingerprint(thing: object) -> str:
    """It covers the code and state of `thing`, and of what that refers to outside installed libraries."""
    return hashlib.sha256(repr(_describe(thing, {})).encode()).hexdigest()


def _is_library(module: str | None) -> bool:
    name = module or "__main__"
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name.partition(".")[0] in ("satisfice", *sys.stdlib_module_names) or (
        name != "__main__" and file.startswith(_LIBRARIES)
    )


def _nested(code: CodeType) -> list[CodeType]:
    return [
        code,
        *(inner for const in code.co_consts if isinstance(const, CodeType) for inner in _nested(const)),
    ]


def _mentioned(scope: dict[str, Any], names: list[str], opened: set[str]) -> dict[str, Any]:
    """What `names` stand for in `scope`, and in the users' modules that they lead to."""
    found = {name: scope[name] for name in names if name in scope}
    for name, module in list(found.items()):
        if (
            isinstance(module, ModuleType)
            and not _is_library(module.__name__)
            and module.__name__ not in opened
        ):
            found[name] = _mentioned(vars(module), names, opened | {module.__name__})
    return found


def _parts(function: FunctionType) -> list[Any]:
    codes, imported = _nested(function.__code__), {}
    names = sorted({name for code in codes for name in code.co_names})
    for step in (
        step for code in codes for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"
    ):
        # An import inside the function would happen at its first call anyway.
        for name in (step.argval, f".{step.argval}"):
            with contextlib.suppress(ImportError, TypeError):
                imported[step.argval] = importlib.import_module(name, function.__globals__.get("__package__"))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    closed = dict(zip(function.__code__.co_freevars, cells, strict=True))
    used = [_mentioned(scope, [*names, *closed], set()) for scope in (function.__globals__, imported, closed)]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), used]


def _describe(thing: Any, seen: dict[int, tuple[int, object]]) -> object:
    if thing is None or isinstance(thing, str | bytes | int | float):
        return thing
    if isinstance(thing, list | tuple) and id(thing) not in seen:
        return [_describe(item, seen | {id(thing): (-1, thing)}) for item in thing]
    if id(thing) in seen:
        return "again", seen[id(thing)][0]
    seen[id(thing)] = len(seen), thing
    if isinstance(thing, set | frozenset):
        return sorted(repr(_describe(item, dict(seen))) for item in thing)
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, type) and _is_library(thing.__module__):
        return thing.__module__, thing.__qualname__
    return _describe(_contents(thing), seen)


def _contents(thing: Any) -> object:
    match thing:
        case dict():
            return list(thing.items())
        case CodeType():
            return thing.co_code, thing.co_consts, thing.co_names
        case FunctionType():
            return (
                (thing.__code__, getattr(thing, "__wrapped__", None))
                if _is_library(thing.__globals__.get("__name__"))
                else _parts(thing)
            )
        case MethodType():
            return thing.__func__, thing.__self__
        case functools.partial():
            return thing.func, thing.args, thing.keywords
        case type():
            return thing.__bases__, {k: v for k, v in vars(thing).items() if k not in _NOT_BEHAVIOUR}
        case property():
            return thing.fget
    if not _is_library(type(thing).__module__):
        return type(thing), thing.__getstate__()
    if hasattr(thing, "__wrapped__"):
        return thing.__wrapped__
    try:
        return pickle.dumps(thing)
    except Exception:
        # If this holds an address, nothing is reused, which is the safe way to be wrong.
        return repr(thing)
