"""Tells a file's format by its content, and hands it to the library that reads it."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from .delimited import Delimited
from .options import LogOptions
from .sheet import Sheet
from .text import Text, check_size


@contextlib.contextmanager
def open_sheet(
    path: Path,
    folders: Mapping[str, str],
    expected: Collection[str],
    named: Collection[str],
    options: LogOptions,
) -> Iterator[Sheet]:
    """A format's library is imported only for a file that needs it."""
    check_size(path.stat().st_size)
    if not path.is_file():
        raise ValueError("it is a folder or a device, not a file")
    with path.open("rb") as file:
        magic = file.peek(4)[:4]
        text = Text(path, magic[:2] == b"\x1f\x8b", options.get("encoding"))
        sheet: Sheet
        if magic == b"PAR1":
            from .parquet import Parquet

            sheet = Parquet(file, folders)
        elif magic == b"PK\x03\x04":
            from .workbook import Workbook

            sheet = Workbook(file, expected, options.get("sheet"))
        elif magic == b"\xd0\xcf\x11\xe0":
            raise ValueError("it is an old or locked Excel file; save it as xlsx, without a password")
        elif re.match(rb'\s*(\[\s*[{\]]|\{\s*["}])', next(iter(text), b"")):
            from .records import Records

            sheet = Records(text, expected, named)
        else:
            sheet = Delimited(text, expected)
        sheet.path = str(path)
        try:
            yield sheet
        except ValueError as error:
            if text.is_guessed and not str(error).isascii():
                error.args = (
                    f"{error}; its text was taken for Windows-1252, which you can change with encoding=",
                )
            raise
        sheet.guessed = text.is_guessed
