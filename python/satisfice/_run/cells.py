"""The units of work: one policy on one problem, and a range of its runs."""

from dataclasses import dataclass
from typing import TypeAlias

from .._engine.plan import Plan
from .._policies import Own, Player


@dataclass(frozen=True, eq=False)
class Cell:
    plan: Plan
    label: str
    policy: Player

    def runs_in_a_second(self) -> float:
        """A rough guess, which sets only the size of a piece."""
        if self.plan.engine == "leap":
            return 64
        if isinstance(self.policy, Own) and self.policy.is_index:
            return max(256, 2e7 / self.plan.horizon)
        return (
            1e5 if isinstance(self.policy, Own) or self.plan.engine == "reference" else 2e8
        ) / self.plan.horizon


Task: TypeAlias = tuple[Cell, range]
