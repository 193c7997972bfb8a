"""Appends a line to a file for each of an agent's calls: see docs/formats.md."""

import contextlib
import json
import logging
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from .._base.files import LOG_KEY, LOG_VERSION, PathLike
from .._base.text import brief

# An arm, an outcome, a reward, the time that the call took, and its price.
Line = tuple[str, str, float | None, float | None, float | None]

# A pipe that is full must not hold a call up. Windows has no such flag, and would else change the ends of lines.
_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_log = logging.getLogger("satisfice")


class Recorder:
    """The file is opened for each write, so it can be moved or deleted at any time, and a fork shares nothing."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._end, self.lost = Path(path).absolute(), "", 0
        self.trouble: str | None = None
        os.close(os.open(self._path, _FLAGS, 0o666))
        if self._path.is_file():
            with self._path.open("rb") as file:
                if (first := file.readline(2**20).strip()) and LOG_KEY.encode() not in first:
                    raise ValueError(
                        f"cannot record to {os.fspath(path)!r}: it is not an agent's log, nor empty"
                    )

    def sign(self, about: dict[str, Any]) -> None:
        """Sets the facts with which each line ends, so that any part of the file can be read by itself."""
        self._end = json.dumps(about | {LOG_KEY: LOG_VERSION})[1:]

    def hear(self, lines: Iterable[Line]) -> None:
        second, part = divmod(time.time_ns() // 1000, 10**6)
        start = f'{{"time": "{_clock(second)}.{part:06}Z"'
        text = "".join(
            f'{start}, "arm": {_quoted(arm)}, "outcome": "{outcome}", "reward": {_number(reward)}, '
            f'"elapsed": {_number(elapsed and round(elapsed, 6))}, "price": {_number(price)}, {self._end}\n'
            for arm, outcome, reward, elapsed, price in lines
        ).encode()
        try:
            lost, cause = text.count(b"\n", self._append(text)), "it is full"
        except OSError as error:
            lost, cause = text.count(b"\n"), error.strerror or "it cannot be written"
        before, self.lost = self.trouble, self.lost + lost
        self.trouble = f"The log {brief(str(self._path))} is not being written: {cause}." if lost else None
        if lost and not before:
            _log.warning(self.trouble)

    def _append(self, text: bytes) -> int:
        """One write, which the system keeps apart from those of other processes. Returns how much of it went out."""
        file = os.open(self._path, _FLAGS, 0o666)
        try:
            if (written := os.write(file, text)) < len(text):
                # Half a line would spoil the next one. Others may have written since, so it is blanked and not cut off.
                cut = written - text.rfind(b"\n", 0, written) - 1
                with contextlib.suppress(OSError), self._path.open("r+b", buffering=0) as again:
                    again.seek(os.lseek(file, 0, os.SEEK_CUR) - cut)
                    again.write(b" " * cut)
            return written
        finally:
            os.close(file)


_quoted = lru_cache(1024)(json.dumps)


@lru_cache(1)
def _clock(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def _number(value: float | None) -> str:
    return "null" if value is None else repr(value)
