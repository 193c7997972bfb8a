"""Policies from a Python file that the user names: `--policy FILE.py` or `--policy FILE.py:NAME`."""

import contextlib
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from .._base.checks import choice
from .._base.text import brief
from .._policies import Own, resolve_policy
from .._policies.own.lines import Line, line_of
from .._policies.own.marking import is_compiled
from .._policies.rule import Rule

_NAMED = re.compile(r"(.*?\.py)(?::(.*))?", re.IGNORECASE | re.DOTALL)


def names_a_file(text: str) -> bool:
    return bool(_NAMED.fullmatch(text.strip()))


def read_policies(
    texts: Iterable[str], beside: dict[str, Any] | None = None, sampling: bool = False
) -> dict[str, Any]:
    """Each policy under its label, be it a built-in one or from a file. A file is run once."""
    labelled, modules = dict(beside or {}), dict[Path, ModuleType]()
    for text in texts:
        if named := _NAMED.fullmatch(text.strip()):
            path = Path(named[1]).expanduser()
            if path.resolve() not in modules:
                modules[path.resolve()] = _run_file(path)
            found = _named(modules[path.resolve()], path, (named[2] or "").strip())
        else:
            found = {str(resolve_policy(text, sampling)): text}
        for label, policy in found.items():
            if label in labelled:
                raise ValueError(f"two policies are both {brief(label)}; drop or rename one")
            labelled[label] = policy
    return labelled


@contextlib.contextmanager
def _users_code(path: Path) -> Iterator[None]:
    try:
        # What it prints must not get into a table or into JSON.
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        said, line = str(error), line_of(error)
        if isinstance(error, SyntaxError):
            said = error.msg
            line = Line(error.filename, error.lineno) if error.filename and error.lineno else None
        place = f"; at {line}" if line and line.file != "<string>" else ""
        raise ValueError(f"cannot use {str(path)!r}: {type(error).__name__}: {said}{place}") from None


def _run_file(path: Path) -> ModuleType:
    source, module = path.read_bytes(), ModuleType(f"_policy_file_{path.stem.replace('.', '_')}")
    module.__file__, sys.modules[module.__name__] = str(path.resolve()), module
    # As for a script, the files beside it can be imported.
    sys.path.append(str(path.resolve().parent))
    with _users_code(path):
        exec(compile(source, str(path), "exec"), vars(module))
    return module


def _named(module: ModuleType, path: Path, name: str) -> dict[str, Any]:
    found = {
        label: thing for label, thing in vars(module).items() if label[0] != "_" and _is_policy(thing, module)
    }
    with _users_code(path):
        if name.isidentifier() and not hasattr(module, name):
            choice("policy", name, found)
        found = {name: eval(name, vars(module))} if name else found
        if not found:
            raise ValueError("it defines no Rule, and no function of (means, counts, t, level, noise)")
        for policy in found.values():
            resolve_policy(policy)
    return found


def _is_policy(thing: Any, module: ModuleType) -> bool:
    if is_compiled(thing) or isinstance(thing, Rule | Own):
        return True
    if getattr(thing, "__module__", None) != module.__name__:
        return False
    if isinstance(thing, type):
        return issubclass(thing, Rule) and not inspect.isabstract(thing)
    return callable(thing) and list(inspect.signature(thing).parameters)[:3] == ["means", "counts", "t"]
