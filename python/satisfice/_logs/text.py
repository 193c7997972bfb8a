"""A file's bytes as blocks of UTF-8, within the limits of size."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import Any

from .._base import limits

_BLOCK = 2**20  # Larger ones outlive the cache.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def check_size(size: int) -> None:
    if size > limits.LOG_BYTES:
        raise ValueError(f"it is larger than the limit of {limits.LOG_BYTES / 2**30:g} GiB")


class Text:
    """It always ends with a line break.

    A byte that does not fit the encoding becomes U+FFFD, so it matters only in a cell that is read.
    """

    def __init__(self, file: Any, encoding: str | None) -> None:
        self._file, self._given, self.encoding = file, encoding, encoding

    @property
    def is_guessed(self) -> bool:
        """The other encodings that are looked for cannot be mistaken."""
        return not self._given and self.encoding == "Windows-1252"

    def __iter__(self) -> Iterator[bytes]:
        decoder = None
        while data := self._file.read(_BLOCK):
            check_size(self._file.tell())
            if not self.encoding and (not data.isascii() or b"\0" in data):
                from chardet import detect

                data += self._file.readline(_BLOCK)
                self.encoding = detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
                if not self.encoding:
                    raise ValueError("it is not a text file; if it is one, name its encoding with encoding=")
            is_last = not self._file.peek(1)
            if self.encoding:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)("replace")
                data = decoder.decode(data, is_last).encode(errors="replace").removeprefix(codecs.BOM_UTF8)
            yield data + b"\n" if is_last and not data.endswith(b"\n") else data


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, cut only at the ends of lines."""
    rest = b""
    for data in blocks:
        first = re.search(rb"[\r\n]", data)
        if len(rest) + (first.start() if first else len(data)) > limits.LOG_LINE:
            raise ValueError(f"a line is longer than the limit of {limits.LOG_LINE:,} bytes")
        end = data.rfind(b"\n") + 1
        if end := data.rfind(b"\r", end, -1) + 1 or end:
            yield b"".join([rest, memoryview(data)[:end]])
        rest = data[end:] if end else rest + data
