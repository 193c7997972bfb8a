"""Finished pieces on disk, so that an interrupted sweep can resume.

A piece's name is a digest of what decides its content, so a changed experiment does not meet an old one.
They are only a cache: whatever happens to them, the sweep goes on.
"""

import contextlib
import functools
import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .. import _core
from .._base.archive import read_archive, write_archive
from .._base.files import PathLike, make_folder, write_text
from .._base.seeds import resolve_seed
from .._base.warn import warn_user
from .._engine.outcome import COLUMNS, Outcome
from .._engine.plan import AnyPlan
from .._policies import Own, Policy, fields_of
from .._policies.own.fingerprint import fingerprint
from .._results.file import outcome_arrays, read_outcome
from .._results.plan_file import describe_plan
from .tasks import Cell

_FORMAT, _VERSION = "satisfice piece", 4
_ALONE = "a"  # It follows the name if an index function was played one run at a time.


def kept_seed(out: PathLike) -> int:
    """The seed of an experiment that names none. It is made once, so that the same command resumes."""
    path = make_folder(make_folder(out) / "pieces") / "seed.txt"
    with contextlib.suppress(FileNotFoundError, ValueError):
        return resolve_seed(int(path.read_bytes()))
    write_text(path, f"{(seed := resolve_seed(None))}\n")
    return seed


def _digest(plan: AnyPlan) -> str:
    header, arrays = describe_plan(plan)
    digest = hashlib.sha256(
        json.dumps([_core.VERSION, _core.STREAM_VERSION, _VERSION, COLUMNS, header]).encode()
    )
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def _names(cells: Sequence[Cell]) -> Iterator[str]:
    of_plan, of_code, uses = functools.cache(_digest), dict[int, str](), Counter[str]()
    for cell in cells:
        # An own policy's name is left out, since a repr may show an address or the order of a set.
        options = cell.policy._options() if isinstance(cell.policy, Policy) else cell.policy._given()
        facts = json.dumps([of_plan(cell.plan), options])
        if (code := cell.own_code) is not None:
            of_code[id(code)] = of_code.get(id(code)) or fingerprint(code)
            label = cell.label if cell.label != str(cell.policy) else None
            # Two own policies never share pieces, however alike they look.
            uses[facts := json.dumps([facts, of_code[id(code)], label, cell.swept])] += 1
        yield hashlib.sha256(f"{facts}{uses[facts]}".encode()).hexdigest()[:32]


class Store:
    """The pieces of these cells in a sweep's folder. A piece is the outcome of one range of runs."""

    def __init__(self, out: PathLike, cells: Sequence[Cell]) -> None:
        self._folder, self._warned = make_folder(make_folder(out) / "pieces"), False
        self._names = dict(zip(cells, _names(cells), strict=True))
        # For each name, the size and the first run of each piece.
        self._found: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for path in self._folder.glob("*.npz"):
            if match := re.fullmatch(r"(\w{32,33})-([1-9]\d*)-(\d+)", path.stem):
                self._found[match[1]].append((int(match[2]), int(match[3])))
        for cell, name in self._names.items():
            if isinstance(cell.policy, Own) and name + _ALONE in self._found:
                cell.policy.plays_alone = True

    def _name(self, cell: Cell) -> str:
        return self._names[cell] + _ALONE * (isinstance(cell.policy, Own) and cell.policy.plays_alone)

    def _path(self, cell: Cell, size: int, start: int) -> Path:
        return self._folder / f"{self._name(cell)}-{size}-{start}.npz"

    def piece_size(self, cell: Cell) -> int | None:
        """The size of the pieces already kept, which other threads or another executor may have chosen."""
        return max((size for size, _ in self._found[self._name(cell)]), default=None)

    def read(self, cell: Cell, runs: range) -> Outcome | None:
        """A damaged piece is simply made again."""
        if (size := self.piece_size(cell)) is not None:
            path = self._path(cell, size, runs.start)
            with contextlib.suppress(OSError, ValueError), read_archive(path, _FORMAT, _VERSION) as archive:
                return read_outcome(archive, cell.plan.layout(len(runs), fields_of(cell.policy)))
        return None

    def write(self, cell: Cell, runs: range, size: int, outcome: Outcome) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            header = {"format": _FORMAT, "version": _VERSION}
            write_archive(self._path(cell, size, runs.start), header, outcome_arrays(outcome))
        except FileNotFoundError:
            pass  # The folder went just now, and the next piece brings it back.
        except (OSError, ValueError) as error:
            if not self._warned:
                self._warned = True
                warn_user(f"the sweep goes on, but cannot keep all its pieces: {error}")

    def drop(self, cell: Cell) -> None:
        self._found.pop(self._name(cell), None)
        for path in self._folder.glob(f"{self._name(cell)}-*.npz"):
            with contextlib.suppress(OSError):
                path.unlink()

    def drop_stale(self, vouches: Callable[[Cell, range, Outcome], bool]) -> None:
        """Drops all pieces of an own policy, unless the guard `vouches` for its first and its last.

        No digest sees all that Python code may depend on, such as files and the environment.
        """
        for cell in self._names:
            if cell.own_code is not None and (size := self.piece_size(cell)):
                starts = sorted(start for _, start in self._found[self._name(cell)])
                pieces = [range(cell.plan.runs)[start : start + size] for start in starts]
                ends = dict(
                    next(self._readable(cell, order), (range(0), None)) for order in (pieces, pieces[::-1])
                )
                if not all(kept is not None and vouches(cell, runs, kept) for runs, kept in ends.items()):
                    self.drop(cell)

    def _readable(self, cell: Cell, pieces: Sequence[range]) -> Iterator[tuple[range, Outcome | None]]:
        return ((runs, kept) for runs in pieces if runs and (kept := self.read(cell, runs)) is not None)
