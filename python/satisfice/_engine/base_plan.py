"""What the plans of all simulations and searches have in common."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from .._base.checks import Ints
from .._policies import Player, fields_of
from .._policies.base import Floor
from .._policies.own.fields import Fields
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .outcome import COLUMNS, Collector, Columns, Layout, Outcome, layout, size_in_bytes


@dataclass(frozen=True, eq=False)
class BasePlan:
    """All that decides a policy's results. It is what travels to a worker."""

    problem: Problem | MDP
    steps: Ints
    runs: int
    seed: int
    # One of ENGINES. Tests and benchmarks can hold the fast one to a loop, by "stepwise" or "skipping".
    engine: str
    curves: bool
    lenience: float
    delay: int = 0
    batch: int = 1
    floor: Floor | None = None
    # The text of each regret on request.
    measures: tuple[str, ...] = ()

    unit: ClassVar[str] = "steps"  # Of its progress bar.
    is_live: ClassVar[bool] = False  # Whether it only stands in for the agent.

    @property
    def horizon(self) -> int:
        return int(self.steps[-1])

    @property
    def usual_steps(self) -> int:
        """A guess at one run's steps. It sizes pieces, checks and memory, and changes no result."""
        return self.horizon

    @property
    def units(self) -> int:
        """How many independent observations there are: runs of one instance count as one."""
        instances = self.problem._instances
        return instances if 1 < instances < self.runs else self.runs

    @property
    def columns(self) -> Columns:
        return COLUMNS | {table: [*COLUMNS[table], *self.measures] for table in ("curves", "finals")}

    def where(self, runs: range, step: int) -> str:
        """Names a step in a message."""
        which = f"run {runs[0]}" if len(runs) == 1 else f"runs {runs[0]} to {runs[-1]}"
        return f"step {step} of {which}"

    def layout(self, runs: int, fields: Fields, columns: Columns | None = None) -> Layout:
        pulled = math.prod(self.problem._shape)
        return layout(pulled, runs, self.steps.size, self.curves, columns or self.columns, fields)

    def collector(self, runs: range) -> Collector:
        return Collector(runs, Outcome)

    def progress(self, runs: int) -> int:
        """What so many runs add to a progress bar, in its `unit`."""
        return runs * self.horizon

    def result_bytes(self, policies: Mapping[str, Player]) -> int:
        return sum(size_in_bytes(self.layout(self.runs, fields_of(policy))) for policy in policies.values())
