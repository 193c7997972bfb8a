"""Finds the line of the user's code at which something happened."""

import contextlib
import linecache
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from ..._base.text import printable

_PACKAGE = str(Path(__file__).parents[2])
_LIBRARIES = (_PACKAGE, sysconfig.get_path("stdlib"), "<frozen", "<__array_function__")


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        # A notebook's cells are in the cache too.
        text = linecache.getline(self.file, self.number).strip()[:120]
        return printable(f"{self.file}, line {self.number}" + (f": {text}" if text else ""))


def in_site_packages(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file


def is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES) or in_site_packages(file)


def _is_installed(file: str) -> bool:
    return in_site_packages(file) and not file.startswith(_PACKAGE)


def line_of(error: BaseException) -> Line | None:
    """The last line of the user's in a traceback, or else the first of an installed policy."""
    lines = [
        Line(frame.f_code.co_filename, number) for frame, number in traceback.walk_tb(error.__traceback__)
    ]
    theirs = [line for line in lines if not is_library(line.file)][::-1]
    return next(iter(theirs or [line for line in lines if _is_installed(line.file)]), None)


def first_line(policy: Any) -> Line | None:
    """Where a policy's `choose`, `__call__` or function starts."""
    function = getattr(policy, "choose", None) or getattr(policy, "func", policy)
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return code and Line(code.co_filename, code.co_firstlineno)


@contextlib.contextmanager
def returning_line(is_wanted: bool) -> Iterator[list[Line | None]]:
    """Yields a list whose one entry becomes the line at which a policy returns."""
    last: list[Line | None] = [None]

    def listen(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and not frame.f_code.co_filename.startswith((_PACKAGE, contextlib.__file__)):
            last[0] = Line(frame.f_code.co_filename, frame.f_lineno)

    before = sys.getprofile()
    if not is_wanted:
        yield last
        return
    sys.setprofile(listen)
    try:
        yield last
    finally:
        sys.setprofile(before)


def home(code: object) -> str:
    """The name of the module that a policy was written in."""
    return str(getattr(getattr(code, "func", code), "__module__", None))
