"""The units of work: one policy on one problem, and a range of its runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from .._engine.outcome import Watch
from .._engine.plan import Plan
from .._policies import Own, Player


@dataclass(frozen=True, eq=False)
class Cell:
    plan: Plan
    label: str
    policy: Player
    swept: str = ""  # The swept value, which may be all that tells two own policies apart.

    @property
    def is_batched(self) -> bool:
        """Whether it is an index function that NumPy scores for many runs at once."""
        return isinstance(self.policy, Own) and self.policy.is_index and not self.plan.compiles(self.policy)

    @property
    def own_code(self) -> object:
        """What of the policy is the user's Python, or None."""
        return self.policy.code if isinstance(self.policy, Own) else getattr(self.policy, "psi", None)

    def runs_in_a_second(self) -> float:
        """A rough guess, which sets only the size of a piece."""
        if self.plan.engine == "leap":
            return 64
        if self.plan.compiles(self.policy):
            return 5e7 / self.plan.usual_steps
        if self.is_batched:
            return max(256, 2e7 / self.plan.usual_steps)
        return (
            1e5 if isinstance(self.policy, Own) or self.plan.engine == "reference" else 2e8
        ) / self.plan.usual_steps


_Done = TypeVar("_Done")
# Given a plan, a policy, its runs, the threads and a watch. It travels by its name.
Play = Callable[[Any, Player, range, int, Watch], _Done]
Task: TypeAlias = tuple[Cell, range]
Keep: TypeAlias = Callable[[Task, Any], None]  # Hears of each task that is done.
