"""Finished pieces on disk, so that an interrupted sweep can resume.

A piece's name is a digest of all that decides its content, so a changed experiment cannot meet an old one.
"""

import contextlib
import hashlib
import json
import re
from pathlib import Path

from .. import _core
from .._base.archive import read_archive, write_archive
from .._base.files import PathLike, make_folder, write_text
from .._base.seeds import resolve_seed
from .._engine.outcome import Outcome
from .._policies import Own
from .._results.file import describe_plan, outcome_arrays, read_outcome
from .cells import Cell
from .fingerprint import fingerprint

_FORMAT, _VERSION = "satisfice piece", 1


def kept_seed(out: PathLike) -> int:
    """The seed of an experiment that names none. It is made once, so that the same command resumes."""
    path = make_folder(make_folder(out) / "pieces") / "seed.txt"
    with contextlib.suppress(FileNotFoundError, ValueError):
        return resolve_seed(int(path.read_text()))
    write_text(path, f"{(seed := resolve_seed(None))}\n")
    return seed


def _digest(cell: Cell) -> str:
    header, arrays = describe_plan(cell.plan)
    code = cell.policy.code if isinstance(cell.policy, Own) else getattr(cell.policy, "psi", None)
    facts = [_core.VERSION, _core.STREAM_VERSION, header, cell.policy._options(), fingerprint(code)]
    digest = hashlib.sha256(json.dumps(facts).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()[:32]


class Store:
    def __init__(self, out: PathLike, cells: list[Cell]) -> None:
        self._folder = make_folder(make_folder(out) / "pieces")
        self._digests = {cell: _digest(cell) for cell in cells}
        found = (re.fullmatch(r"(\w{32})-(\d+)-\d+\.npz", path.name) for path in self._folder.iterdir())
        self._sizes = {match[1]: int(match[2]) for match in found if match}

    def piece_size(self, cell: Cell) -> int | None:
        """That of the pieces already kept, which other threads or another executor may have chosen."""
        return self._sizes.get(self._digests[cell])

    def _path(self, cell: Cell, runs: range, size: int) -> Path:
        return self._folder / f"{self._digests[cell]}-{size}-{runs.start}.npz"

    def read(self, cell: Cell, runs: range) -> Outcome | None:
        """A damaged piece is simply made again."""
        path = self._path(cell, runs, self.piece_size(cell) or 0)
        with (
            contextlib.suppress(FileNotFoundError, ValueError),
            read_archive(path, _FORMAT, _VERSION) as archive,
        ):
            return read_outcome(archive, cell.plan.layout(len(runs)))
        return None

    def write(self, cell: Cell, runs: range, size: int, piece: Outcome) -> None:
        # A lone piece of 1,000 runs is the first of size 1,024.
        path = self._path(cell, runs, 1 << (size - 1).bit_length())
        write_archive(path, {"format": _FORMAT, "version": _VERSION}, outcome_arrays(piece))
