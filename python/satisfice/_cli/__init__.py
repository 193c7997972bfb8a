"""The command line: one module for each command."""

import contextlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from .. import _core
from .._base.text import printable
from . import advise, identify, paper, policies, run
from .remedies import as_flags, as_keys

app = typer.Typer(
    add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
)
for _command in (run.run, identify.identify, advise.advise, paper.paper, policies.policies):
    app.command()(_command)

_BAD_INPUT = (typer.TyperException, ValueError, TypeError, OSError, MemoryError)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Satisficing multi-armed bandits: find any arm whose mean reaches a level."""
    if version or context.invoked_subcommand is None:
        print(f"satisfice {_core.VERSION}" if version else context.get_help())
        raise typer.Exit


def _say(kind: str, message: object, arguments: Sequence[str]) -> None:
    has_experiment = any(argument.lower().endswith(".toml") for argument in arguments)
    text = (as_keys if has_experiment else as_flags)(str(message))
    # Work goes on, and is saved, when nobody is listening any more.
    with contextlib.suppress(OSError):
        print(f"satisfice: {kind}: {printable(text)}", file=sys.stderr)


def _is_from_own_policy(error: Exception) -> bool:
    return any(note.startswith("in the policy") for note in getattr(error, "__notes__", ()))


def _explain(error: Exception) -> str:
    if _is_from_own_policy(error):
        return "; ".join([f"{type(error).__name__}: {error}", *error.__notes__])
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {os.fspath(error.filename)!r}"
    return str(getattr(error, "format_message", error.__str__)()) or "out of memory"


def main(arguments: Sequence[str] | None = None) -> int:
    """Bad input gives one line and status 2; Ctrl-C gives status 130."""
    given = sys.argv[1:] if arguments is None else arguments
    stream: Any = sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.showwarning = lambda message, *_, **__: _say("warning", message, given)
        try:
            status = app(arguments, prog_name="satisfice", standalone_mode=False)
        except (KeyboardInterrupt, typer.Abort):
            return 130
        except Exception as error:
            if not (isinstance(error, _BAD_INPUT) or _is_from_own_policy(error)):
                raise
            _say("error", _explain(error), given)
            return 2
    return status if isinstance(status, int) else 0
