"""What `trace` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from .._base.checks import Floats, Ints, read_only
from .._problems.mdp import MDP
from .._problems.problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Trace:
    """The `arms` that one run played (as indices) and the `rewards` it drew (in the user's units).

    With a bar for each step, `draws` has what each pull drew, censored or not.
    In an MDP, `states` has the state in which each step was played, and the arms are its `actions`.
    `fields` has what a `Rule` left in its public fields: numbers, and also lists, dicts and arrays.
    """

    problem: Problem | MDP
    policy: str
    seed: int
    run: int
    arms: Ints
    rewards: Floats
    fields: dict[str, Any] = field(default_factory=dict)
    _curves: dict[str, NDArray[Any]] | None = field(default=None, repr=False)
    draws: Floats | None = None
    states: Ints | None = None

    def __post_init__(self) -> None:
        for array in (self.arms, self.rewards, self.draws, self.states, *(self._curves or {}).values()):
            if array is not None:
                read_only(array)

    @property
    def actions(self) -> Ints:
        """The same as `arms`."""
        return self.arms

    @property
    def curves(self) -> dict[str, NDArray[Any]]:
        """Each number field of a `Rule` after each step. It needs `trace(..., curves=True)`."""
        if self._curves is None:
            raise ValueError("the fields were kept only at the end; pass curves=True to trace")
        return self._curves

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"fields": {}, **state})
        self.__post_init__()

    def plot(self, *, ax: "Axes | None" = None, math: bool = False) -> "Axes":
        """The arm pulled at each step, with the satisficing arms shaded. In an MDP, it is the state at each step.

        With `math`, what an arm's name has between two `$` is maths.
        """
        from .plots import plot_pulls

        shown = self.arms if self.states is None else self.states
        return plot_pulls(ax, self.problem, self.policy, self.run, shown, math)
