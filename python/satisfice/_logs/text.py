"""A file's bytes as blocks of UTF-8, within the limit of size."""

import codecs
import gzip
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from .._base import limits

_BLOCK = 2**20  # Larger ones outlive the cache.
_BLANK = re.compile(rb'[\s,;|"]*+')
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def count_lines(data: bytes) -> int:
    """NumPy is quicker at it than `bytes.count`, most of all on pieces that fit the cache."""
    pieces = np.split(np.frombuffer(data, np.uint8), range(2**18, len(data), 2**18))
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def check_size(size: int) -> None:
    if size > limits.LOG_BYTES:
        raise ValueError(f"it is larger than the limit of {limits.LOG_BYTES / 2**30:g} GiB")


class Text:
    """It can be read again and again.

    A byte that does not fit the encoding becomes U+FFFD, so it matters only in a cell that is read.
    """

    def __init__(self, path: Path, is_packed: bool, encoding: str | None) -> None:
        self._path, self._is_packed, self._given, self.encoding = path, is_packed, encoding, encoding
        self.size = path.stat().st_size
        if is_packed:  # About as much as its start suggests.
            with path.open("rb") as packed, gzip.open(packed) as file:
                self.size = self.size * len(file.read(4 * _BLOCK)) // packed.tell()

    @property
    def is_guessed(self) -> bool:
        """The other encodings that are looked for cannot be mistaken."""
        return not self._given and self.encoding == "Windows-1252"

    def __iter__(self) -> Iterator[bytes]:
        return self.blocks(_BLOCK)

    def blocks(self, size: int) -> Iterator[bytes]:
        decoder, blanks = None, 0
        with gzip.open(self._path) if self._is_packed else self._path.open("rb") as file:
            while data := file.read(size or _BLOCK):
                check_size(file.tell())
                if not self.encoding and (not data.isascii() or b"\0" in data[:4096]):
                    from chardet import detect

                    data += file.readline(_BLOCK)
                    self.encoding = detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)[
                        "encoding"
                    ]
                    if not self.encoding:
                        raise ValueError(
                            "it is not a text file; if it is one, name its encoding with encoding="
                        )
                if self.encoding:
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)("replace")
                    text = decoder.decode(data, not file.peek(1))
                    data = text.encode(errors="replace").removeprefix(codecs.BOM_UTF8)
                # A small gzip file can hold gigabytes of these, and no other limit would count them.
                if _BLANK.fullmatch(data) and (blanks := blanks + count_lines(data)) > limits.LOG_BLANKS:
                    raise ValueError(f"it has more than the limit of {limits.LOG_BLANKS:,} blank lines")
                yield data


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, cut only at the ends of lines."""
    rest = b""
    for data in blocks:
        end = data.rfind(b"\n") + 1
        if end := data.rfind(b"\r", end, -1) + 1 or end:
            yield b"".join([rest, memoryview(data)[:end]])
        if len(rest := data[end:] if end else rest + data) > limits.LOG_LINE:
            raise ValueError(f"a line is longer than the limit of {limits.LOG_LINE:,} bytes")
    yield from filter(None, [rest])
