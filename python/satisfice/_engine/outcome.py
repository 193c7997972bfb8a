"""What a range of runs comes to, and how such pieces are joined."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.checks import Floats, Ints
from .plan import Plan


class Piece(NamedTuple):
    """Flat arrays, as the core returns them: see `Outcome` there."""

    pulls: Ints
    finals: Floats
    events: Ints
    curves: Floats
    stretches: Ints
    mean: Floats
    squares: Floats

    @property
    def runs(self) -> int:
        return self.events.size // 2


def layout(plan: Plan, runs: int) -> dict[str, tuple[type, int]]:
    """The type and size of each array in a piece of so many runs."""
    curve = 4 * plan.steps.size
    return {
        "pulls": (np.int64, runs * len(plan.problem.arms)),
        "finals": (np.float64, runs * 4),
        "events": (np.int64, runs * 2),
        "curves": (np.float64, runs * curve * plan.curves),
        "stretches": (np.int64, 0),
        "mean": (np.float64, curve),
        "squares": (np.float64, curve),
    }


def split(runs: range, most: float) -> list[range]:
    """Ranges of at most `most` runs. Their length is a power of two, which `join` needs to keep the bits."""
    size = 1 << (max(int(most), 1).bit_length() - 1)
    return [runs[start : start + size] for start in range(0, len(runs), size)]


def join(pieces: Sequence[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces[0]
    tables: list[NDArray[Any]] = [np.concatenate([piece[column] for piece in pieces]) for column in range(5)]
    moments = _core.merge_moments([(piece.runs, piece.mean, piece.squares) for piece in pieces])
    return Piece._make([*tables, *moments])
