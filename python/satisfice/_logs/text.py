"""Opens a log as text, whatever its compression and encoding, within the limits of size."""

import codecs
import contextlib
import gzip
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from .._base import limits

_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel or zip file",
    b"\xd0\xcf\x11\xe0": "an Excel file",
    b'{"': "a JSON file",
    b"PAR1": "a Parquet file",
}


class _Bounded(io.RawIOBase):
    """Stops at a line or a total that is too long, before it is in memory."""

    def __init__(self, file: Any) -> None:
        self._file, self._total, self._line = file, 0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        last_break = max(data.rfind(b"\n"), data.rfind(b"\r"))
        self._line = len(data) - 1 - last_break + (self._line if last_break < 0 else 0)
        self._total += len(data)
        if self._line > limits.LOG_LINE:
            raise ValueError(f"a line is longer than the limit of {limits.LOG_LINE:,} bytes")
        _check_size(self._total)
        buffer[: len(data)] = data
        return len(data)


def _check_size(size: int) -> None:
    if size > limits.LOG_BYTES:
        raise ValueError(f"it is larger than the limit of {limits.LOG_BYTES / 2**30:g} GiB")


def _encoding(start: bytes, fallback: str) -> str:
    for magic, kind in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise ValueError(f"it is {kind}; save it as CSV, or pass a data frame")
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[0::2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return encoding
    if b"\0" in start:
        raise ValueError("it is not a text file")
    return fallback


@contextlib.contextmanager
def open_text(path: Path, fallback: str) -> Iterator[TextIO]:
    """`fallback` is the encoding of a file that does not show its own."""
    _check_size(path.stat().st_size)
    if not path.is_file():
        raise ValueError("it is a folder or a device, not a file")
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        buffered = io.BufferedReader(_Bounded(file), 2**16)
        with io.TextIOWrapper(buffered, _encoding(buffered.peek()[:512], fallback), newline="") as text:
            yield text


def quick_lines(text: TextIO) -> Iterator[str]:
    """Iterating over `text` would ask `_Bounded`, in Python, whether it is closed at every line."""
    blocks = iter(lambda: text.read(2**16) + text.readline(), "")
    return chain.from_iterable(io.StringIO(block, newline="") for block in blocks)
