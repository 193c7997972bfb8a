"""What `trace` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._base.checks import Floats, Ints
from .._problems.problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Trace:
    """The `arms` that one run played (as indices) and the `rewards` it drew (in the user's units)."""

    problem: Problem
    policy: str
    seed: int
    run: int
    arms: Ints
    rewards: Floats

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """The arm pulled at each step, with the satisficing arms shaded."""
        from .plots import plot_pulls

        return plot_pulls(ax, self.problem, self.policy, self.arms)
