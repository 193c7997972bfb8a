"""Every limit on size, as docs/limits.md states them."""

import functools
import sys

from .. import _core
from .cgroups import memory_limits

MAGNITUDE = 1e100  # Squares of sums of such numbers still fit in a float.
ARMS = 100_000
STATES = 2_000
PAIRS = 100_000
TRANSITIONS = 5_000_000
HORIZON = 10**12
RUNS = 10**8
STEPS = 10**19  # Runs × horizon, which the core counts in 64 bits.
CHECKPOINTS = 100_000
MEASURES = 100
BARS = 1_000
WINDOW = 10**8
THREADS = 1024
TRACE = 10**8
POLICY_TEXT = 1_000
LOG_SIGMA = 10
TABLE_VALUES = 10**6
TABLE_BINS = 10**5
UCL_A = 20
UCB_ALPHA = 10**6
REACH = 1_000
SWEEP = 10_000
SWEPT_KEYS = 20  # Checking a grid takes time that grows with their square.
EXPERIMENT_BYTES = 2**20
AGENT_BYTES = 2**27
AGENT_WINDOW = 10**6  # Its file then stays within the limit.
AGENT_CALLS = _core.MOST_CALLS
SHARED_NAME = 200
SHARED_BYTES = 2**25
SHARED_REPORTS = _core.MOST_REPORTS
SHARED_WORKERS = 10_000
ADVICE_ARMS = 1_000
ADVICE_OBSERVATIONS = 10**9
ADVICE_HORIZON = 10**8
LOG_BYTES = 4 * 2**30
LOG_ROWS = 50_000_000
LOG_BLANKS = 10_000_000
LOG_LINE = 2**20
LOG_CELL = 4 * 2**20

_SURELY_FITS = 2**24


# A log is checked with each chunk of its rows.
@functools.cache
def _installed_memory() -> int:
    return min(filter(None, [_core.memory(), *memory_limits()]), default=0)


def _memory() -> float:
    """The least of the machine's memory, the limits of its cgroups and the process's."""
    sizes = [_installed_memory()]
    if sys.platform != "win32":
        import resource

        sizes.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min((size for size in sizes if size > 0), default=2**40)


def usable_memory() -> float:
    """Half of it: joining or saving what is there may need a copy."""
    return _memory() / 2


def check_memory(size: float, what: str, remedy: str) -> None:
    if size > _SURELY_FITS and size > (room := usable_memory()):
        raise ValueError(
            f"{what} would take {size / 1e9:,.1f} GB of memory, over the limit of {room / 1e9:,.1f} GB "
            f"(half of what there is); {remedy}"
        )
