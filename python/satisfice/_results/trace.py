"""What `trace` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.checks import Floats, Ints, read_only
from .._problems.problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Trace:
    """The `arms` that one run played (as indices) and the `rewards` it drew (in the user's units).

    `fields` has what a `Rule` left in its fields.
    """

    problem: Problem
    policy: str
    seed: int
    run: int
    arms: Ints
    rewards: Floats
    fields: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        read_only(self.arms)
        read_only(self.rewards)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"fields": {}, **state})
        self.__post_init__()

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """The arm pulled at each step, with the satisficing arms shaded."""
        from .plots import plot_pulls

        return plot_pulls(ax, self.problem, self.policy, self.run, self.arms)
