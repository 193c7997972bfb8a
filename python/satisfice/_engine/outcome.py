"""What a range of runs comes to, and how the outcomes of several ranges make one."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.checks import Floats, Ints
from .._policies.own.fields import Fields, row_width, with_curves

# The names of the columns in `finals`, `events` and `curves`. `mean` and `squares` have those of `curves`.
# A plan adds the measures that it is asked for. In those three, a rule's number fields follow.
Columns: TypeAlias = dict[str, list[str]]
Layout: TypeAlias = dict[str, tuple[type, int]]

Watch: TypeAlias = Callable[[int], None]  # Hears how many steps are done.
Ending: TypeAlias = Callable[[dict[str, Any]], None]  # In a trace, hears all of a rule's fields at the end.

COLUMNS: Columns = _core.columns()
BY_RUN = ("pulls", "finals", "events", "curves", "fields")


class Outcome(NamedTuple):
    """Flat arrays: those of the core's `Outcome`, and a rule's final fields. Pickles depend on their order."""

    pulls: Ints
    finals: Floats
    events: Ints
    curves: Floats
    stretches: Ints
    mean: Floats
    squares: Floats
    fields: Floats = np.empty(0)


def layout(arms: int, runs: int, checkpoints: int, curves: bool, columns: Columns, fields: Fields) -> Layout:
    """The type and size of each array in an outcome."""
    curve = (len(columns["curves"]) + len(with_curves(fields))) * checkpoints
    return {
        "pulls": (np.int64, runs * arms),
        "finals": (np.float64, runs * len(columns["finals"])),
        "events": (np.int64, runs * len(columns["events"])),
        "curves": (np.float64, runs * curve * curves),
        "stretches": (np.int64, 0),
        "mean": (np.float64, curve),
        "squares": (np.float64, curve),
        "fields": (np.float64, runs * row_width(fields, arms)),
    }


def size_in_bytes(arrays: Layout) -> int:
    return 8 * sum(size for _, size in arrays.values())


def piece_size(most: float) -> int:
    """A power of two, which `Collector` needs of all ranges but the last to keep the bits."""
    return 1 << (max(int(most), 1).bit_length() - 1)


def split(runs: range, most: float) -> Iterator[range]:
    size = piece_size(most)
    return (runs[start : start + size] for start in range(0, len(runs), size))


class Collector:
    """Takes in the outcomes of the ranges that `split` made, in any order, and keeps none of them.

    Those are named tuples of this `kind`. Their arrays have a row for each run, but for a simulation's moments.
    """

    def __init__(self, runs: range, kind: Any) -> None:
        self._runs, self.kind, self._moments = runs, kind, _core.MergeTree()
        self._whole: Any = None
        self._tables: dict[str, NDArray[Any]] = {}

    def add(self, runs: range, outcome: Any) -> None:
        if runs == self._runs:
            self._whole = outcome
            return
        row = runs.start - self._runs.start
        for name in BY_RUN if self.kind is Outcome else self.kind._fields:
            part = getattr(outcome, name)
            width = part.size // len(runs)
            if name not in self._tables:
                self._tables[name] = np.empty(len(self._runs) * width, part.dtype)
            self._tables[name][row * width : row * width + part.size] = part
        if self.kind is Outcome:
            self._moments.insert(row, len(runs), outcome.mean, outcome.squares)

    def finish(self) -> Any:
        if self._whole is not None or self.kind is not Outcome:
            return self._whole or self.kind(**self._tables)
        mean, squares = self._moments.finish()
        # Only a single run is ever traced.
        return Outcome(**self._tables, stretches=np.empty(0, np.int64), mean=mean, squares=squares)
