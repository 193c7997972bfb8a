"""The units of work: one policy on one problem, and a range of its runs."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

from .._engine.outcome import Watch
from .._engine.plan import AnyPlan
from .._policies import Own, Player, own_code

_START = os.urandom(8).hex()


@dataclass(frozen=True, eq=False)
class Cell:
    """One policy on one problem, with the label that it has in the result."""

    plan: AnyPlan
    label: str
    policy: Player
    swept: str = ""  # The swept value, which may be all that tells two own policies apart.

    @property
    def own_code(self) -> object:
        return own_code(self.policy)

    @property
    def is_plain(self) -> bool:
        """Whether the user's Python is run as it is."""
        return self.own_code is not None and not self.plan.compiles(self.policy)

    @property
    def is_batched(self) -> bool:
        """Whether it is an index function that NumPy scores for many runs at once."""
        policy = self.policy
        return isinstance(policy, Own) and policy.is_index and self.is_plain and not policy.plays_alone

    @property
    def drew(self) -> bool:
        """Whether the runs of one of its batches have shared random numbers."""
        return isinstance(self.policy, Own) and self.is_batched and self.policy.copies.batch_drew

    def runs_in_a_second(self) -> float:
        """A rough guess, which sets only the size of a piece."""
        if self.plan.engine == "leap":
            return 64
        if self.plan.compiles(self.policy):
            return 5e7 / self.plan.usual_steps
        if self.is_batched:
            return max(256, 2e7 / self.plan.usual_steps)
        is_in_python = isinstance(self.policy, Own) or self.plan.engine == "reference"
        return (1e5 if is_in_python else 2e8) / self.plan.usual_steps


class Report(NamedTuple):
    """What a worker tells of a policy of one's own, beside a task's outcome."""

    process: str
    digests: dict[str, bytes]  # Of the places that its runs do not change.
    batch_drew: bool


def this_process() -> str:
    """Two machines may use the same number, and a fork keeps the rest."""
    return f"{_START} {os.getpid()}"


_Done = TypeVar("_Done")
# Given a plan, a policy, its runs, the threads and a watch. It travels by its name.
Play = Callable[[Any, Player, range, int, Watch], _Done]
Task: TypeAlias = tuple[Cell, range]
Keep: TypeAlias = Callable[[Task, Any], None]  # Hears of each task that is done.
