"""Notices when an index function lets the runs of a batch affect one another, as `counts.sum()` does."""

from typing import Any

import numpy as np

from .generators import global_ones_kept
from .snapshot import Snapshot

_ROWS = 8


def mixes_runs(untouched: Snapshot, given: tuple[Any, ...]) -> bool:
    """Whether a copy ranks some run's arms otherwise when that run is all that it is shown."""
    try:
        with global_ones_kept():
            copy = untouched.copy(own_generators=True)
            together = np.array(copy(*given), float)
            # A random index differs anyway.
            if not np.array_equal(together, copy(*given)):
                return False
            for row, scores in enumerate(together[:_ROWS]):
                part = [x[row : row + 1] if np.ndim(x) else x for x in given]
                # State that is shaped for a whole batch gives more rows, and then no verdict.
                [alone] = np.array(untouched.copy(own_generators=True)(*part), float)
                ranked = alone[np.lexsort((alone, scores))]
                if ((ranked[1:] < ranked[:-1]) & ~np.isclose(ranked[1:], ranked[:-1], atol=0)).any():
                    return True
    except Exception:
        # If it is the user's, the real call raises it too.
        return False
    return False
