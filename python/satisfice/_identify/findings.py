"""What a range of searches comes to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.checks import Floats, Ints


class Findings(NamedTuple):
    """The core's flat arrays, each with a row for each run. Pickles depend on their order."""

    pulls: Ints
    means: Floats
    verdicts: Ints  # The step at which an arm was named; minus that at which it was ruled out; or 0.
    mistakes: NDArray[np.bool_]  # At each checkpoint of a budget.
    decided: NDArray[np.bool_]
