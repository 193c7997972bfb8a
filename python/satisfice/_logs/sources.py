"""The files or the frame that a log is given as."""

import contextlib
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import pyarrow as pa

from .._base.text import brief, listing

Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Any  # Or a frame.


def files_of(source: Source) -> list[Path]:
    """A folder stands for the Parquet files in and below it."""
    given: list[Any] = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, str | dict) else [source]
    )
    if not all(isinstance(path, str | os.PathLike) for path in given):
        raise TypeError(
            f"a log must be a path, a list of paths, or a pandas or Polars frame, not {brief(source)}"
        )
    if not given:
        raise ValueError("the list of log files is empty")
    paths = [file for path in map(Path, given) for file in _parts(path) or [path]]
    if twice := [path for path, uses in Counter(map(os.path.realpath, paths)).items() if uses > 1]:
        raise ValueError(f"the file {twice[0]!r} is given twice")
    return paths


def _parts(path: Path) -> list[Path]:
    below = [part for folder in sorted(path.glob("*=*")) for part in _parts(folder)]
    return [*sorted(path.glob("[!._]*.parquet")), *below]


def arm_names(paths: list[Path]) -> list[str]:
    """The arm that each file stands for, if it has no column of arms."""
    names = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    return [path.resolve().parent.name for path in paths] if len(set(names)) == 1 < len(paths) else names


def folder_cells(path: Path) -> dict[str, str]:
    """The columns of a partitioned data set, whose folders have names such as `arm=a`."""
    cells = {}
    for folder in path.absolute().parents:
        name, sign, cell = folder.name.partition("=")
        if not sign:
            break
        cells[unquote(name)] = unquote(cell).replace("__HIVE_DEFAULT_PARTITION__", "")
    return cells


@contextlib.contextmanager
def naming_files(paths: list[Path]) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, OSError, RecursionError, zlib.error, pa.ArrowException) as error:
        if not paths or getattr(error, "filename", None):
            raise
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error).strip()
        raise ValueError(f"cannot read {listing(map(str, paths), 3, repr)}: {cause}") from None
