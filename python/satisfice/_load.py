"""`load`, for either kind of saved result."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ._base.archive import format_of
from ._base.files import PathLike
from ._results.file import read_result
from ._results.result import Result

if TYPE_CHECKING:
    from ._identify import Identification


def load(path: PathLike) -> "Result | Identification":
    """Read what `Result.save` or `Identification.save` wrote. The file holds no code, and none is run."""
    from ._identify import Identification, file

    if (kind := format_of(path)) is None and Path(path).suffix.lower() == ".json" and Path(path).is_file():
        raise ValueError(
            f"cannot load {os.fspath(path)!r}: it is no saved result; an agent's file opens with Agent.load"
        )
    if kind == file.FORMAT:
        return Identification(*file.read_identification(path))
    return Result(*read_result(path))
