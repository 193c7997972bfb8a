"""A command's output folder. Files are written before anything is printed, since a reader may hang up."""

import contextlib
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from .._base.files import make_folder
from .._base.text import listing, printable
from .._base.warn import warn_user
from .._display.console import for_console
from .._problems.problem import Problem

Files = Mapping[str, Callable[[Path], object]]  # How to write each, by name.
_MOST_NAMED = 6


def opening(problems: Mapping[str, Problem]) -> list[str]:
    """What was read, as one paragraph, or none. A line that differs among the problems is given with their names."""
    lines: list[str] = []
    for versions in zip(*(problem.read for problem in problems.values()), strict=False):
        named = [f"With {name}: {line}" for name, line in zip(problems, versions, strict=True)]
        lines += (
            versions[:1]
            if len(set(versions)) == 1
            else named[:_MOST_NAMED] + ["…"] * (len(named) > _MOST_NAMED)
        )
    return [for_console("\n".join(map(printable, lines)))] if lines else []


def save_then_show(
    show: Callable[[], None], out: Path | None, files: Files, as_json: bool, ours: str = ""
) -> None:
    """`ours` matches the name of every file that the command can write."""
    if out is None:
        return show()
    try:
        make_folder(out)
        for name, write in files.items():
            write(out / name)
    except Exception:
        # The numbers are not lost to a full disk.
        with contextlib.suppress(OSError):
            show()
        raise
    warn_of_leftovers(out, ours, files)
    show()
    if not as_json:
        print(f"\nWrote {listing(files, 6, str)} to '{printable(str(out))}'")


def warn_of_leftovers(out: Path, ours: str, written: Collection[str]) -> None:
    """They would pass for a part of this call's output. They may be the user's only copy, so they stay."""
    old = [path.name for path in out.iterdir() if re.fullmatch(ours, path.name) and path.name not in written]
    if old:
        names = listing(sorted(old, key=lambda name: (len(name), name)))
        warn_user(f"the output folder also holds files from an earlier command: {names}")
