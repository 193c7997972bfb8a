"""What an agent believes of its arms."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from .. import _core
from .._display.table import Cell, Table
from .._problems.target import Target


@dataclass(frozen=True)
class ArmStatus:
    """`count` replies, of which `failures` failed, and `pending` selections without one.

    `low` to `high` is the paper's interval around the `mean`, in your units. The arm is "good" if the mean
    meets the level, "hopeful" if the interval does, and otherwise "ruled out". A `silent` arm is passed
    over until it replies.
    """

    count: int
    failures: int
    pending: int
    mean: float | None
    low: float
    high: float
    state: Literal["good", "hopeful", "ruled out"]
    silent: bool


@dataclass(frozen=True, repr=False)
class Status:
    """Each arm's `ArmStatus` by name, the number of `updates`, and the `noise` in use."""

    arms: dict[str, ArmStatus]
    updates: int
    noise: float

    @property
    def satisfied(self) -> bool:
        """Whether some arm is good, and answering."""
        return any(arm.state == "good" and not arm.silent for arm in self.arms.values())

    @property
    def out_of_reach(self) -> bool:
        """Whether every arm is ruled out."""
        return all(arm.state == "ruled out" for arm in self.arms.values())

    def table(self) -> Table:
        """A row for each arm, under a plain verdict."""
        verdict = "Nothing meets the level" + (
            ", and every arm is ruled out." if self.out_of_reach else " at present."
        )
        rows: list[list[Cell]] = [[name, *vars(arm).values()] for name, arm in self.arms.items()]
        return Table(
            ["arm", *ArmStatus.__annotations__], rows, "The level is met." if self.satisfied else verdict
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON can hold it."""
        plain = {name: getattr(self, name) for name in ("satisfied", "out_of_reach", "updates", "noise")}
        return plain | {"arms": self.table()._records()}

    def __repr__(self) -> str:
        return repr(self.table())


def read_status(names: list[str], state: dict[str, Any], silent: list[bool], target: Target) -> Status:
    sign, t = target.sign, 1 + (len(state["window"]["ring"]) if state["window"] else state["updates"])
    radius, arms = state["noise"] * math.sqrt(2 * _core.log_f(t)), {}
    for name, arm, is_silent in zip(names, state["arms"], silent, strict=True):
        mean, width = sign * arm["mean"] + 0.0, radius / math.sqrt(arm["n"]) if arm["n"] else math.inf
        shortfall = sign * target.level - arm["mean"]
        arms[name] = ArmStatus(
            count=arm["replies"],
            failures=arm["failures"],
            pending=arm["pending"],
            mean=mean if arm["n"] else None,
            low=mean - width,
            high=mean + width,
            state="good" if arm["n"] and shortfall <= 0 else "hopeful" if shortfall <= width else "ruled out",
            silent=is_silent,
        )
    return Status(arms, state["updates"], state["noise"])
