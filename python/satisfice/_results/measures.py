"""One policy's runs, and what was measured of them. The core names its columns, and each measure reads one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.checks import Floats, Ints, read_only
from .._display.console import for_console
from .._display.table import Estimate
from .._engine.outcome import Columns, Outcome
from .._engine.plan import AnyPlan
from .._engine.requests import find_measure
from .._policies import with_defaults
from .._policies.own.fields import Fields, by_name, with_curves
from .._problems.mdp import MDP
from ..reference.regrets import REGRETS
from .means import error_by_instance, mean_of
from .names import CURVES, FINALS, check_curve, has_final

# What release 0.1.0 measured. Its files and pickles do not name their columns.
FIRST_COLUMNS: Columns = {
    "curves": ["regret", "satisficing_regret", "lenient_regret", "satisficing_share"],
    "finals": ["regret", "satisficing_regret", "lenient_regret", "total_reward"],
    "events": ["last_miss", "switches"],
}

# The measure that is 0 or 1 in each run.
SHARE = "satisficing_share"

_Getter = TypeVar("_Getter", bound=Callable[..., Any])


def _shown_as(title: str) -> Callable[[_Getter], _Getter]:
    """Offers a property of `Runs` to tables, plots and the command line."""

    def register(getter: _Getter) -> _Getter:
        FINALS[getter.__name__] = title
        if getter.__annotations__["return"] is Measure:
            CURVES[getter.__name__] = title
        return getter

    return register


@dataclass(frozen=True, eq=False, repr=False)
class Measure:
    """`final` has each run's value at the horizon; `mean` and `se` are over runs, at each checkpoint."""

    final: Floats
    mean: Floats
    se: Floats
    _curves: Floats | None

    @property
    def curves(self) -> Floats:
        """Each run's value at each checkpoint. It needs `simulate(..., curves=True)`."""
        if self._curves is None:
            raise ValueError("per-run curves were not kept; pass curves=True to simulate")
        return self._curves

    def quantile(self, q: float | Sequence[float], *, curves: bool = False) -> Any:
        """Quantiles over runs: at the horizon, or with `curves` at each checkpoint."""
        return np.quantile(self.curves if curves else self.final, q, axis=0)

    def __repr__(self) -> str:
        return for_console(f"Measure({self.mean[-1]:g} ± {self.se[-1]:.2g} at the horizon)")


class Runs:
    """One policy's runs. Regret is counted from the arms' true means, never from the rewards drawn.

    The arrays that it keeps are read-only: copy one before you sort or change it.
    """

    # Each regret on request is a property. These lines only tell type checkers so.
    belief_regret: Measure
    discounted_regret: Measure
    cost_regret: Measure

    def __init__(
        self,
        plan: AnyPlan,
        options: dict[str, Any],
        outcome: Outcome,
        fields: Fields,
        columns: Columns | None = None,
    ) -> None:
        self._plan, self._outcome, self._columns = plan, outcome, columns or plan.columns
        self._options, self._fields = with_defaults(options), fields
        for array in outcome:
            read_only(array)

    def __setstate__(self, state: dict[str, Any]) -> None:
        outcome = Outcome(*(state.get("_outcome") or state["_piece"]))
        fields, columns = state.get("_fields", {}), state.get("_columns", FIRST_COLUMNS)
        Runs.__init__(self, state["_plan"], state["_options"], outcome, fields, columns)

    @property
    def options(self) -> dict[str, Any]:
        """The policy's name and every option, but `gamma` only if it is set."""
        return dict(self._options)

    @property
    def pulls(self) -> Ints:
        """How often each run pulled each arm: (runs, arms). In an MDP it is (runs, states, actions)."""
        return self._outcome.pulls.reshape(self._plan.runs, *self._plan.problem._shape)

    @property
    def fields(self) -> dict[str, NDArray[Any]]:
        """What each run of a `Rule` left in its fields: (runs,) for a number, and (runs, arms) for `per_arm`."""
        rows = self._outcome.fields.reshape(self._plan.runs, -1)
        return by_name(rows, self._fields, self._plan.problem._shape[0])

    @property
    @_shown_as("Satisficing regret")
    def satisficing_regret(self) -> Measure:
        """The sum over steps of max(S − μ, 0)."""
        return self._measure("satisficing_regret")

    @property
    @_shown_as("Regret")
    def regret(self) -> Measure:
        """The sum over steps of μ* − μ."""
        return self._measure("regret")

    @property
    @_shown_as("Avoidable satisficing regret")
    def avoidable_regret(self) -> Measure:
        """Satisficing regret against min(S, μ*): what is left after the part that no policy escapes."""
        return self._measure("avoidable_regret")

    @property
    @_shown_as("Lenient regret")
    def lenient_regret(self) -> Measure:
        """The sum over steps of max(μ* − μ − ε, 0), with the simulation's `lenience` as ε.

        If another gap function was asked for in `measures`, it is the sum of that.
        """
        return self._measure(find_measure("lenient_regret", self._plan.measures) or "lenient_regret")

    @property
    @_shown_as("Share of runs on a satisficing arm")
    def satisficing_share(self) -> Measure:
        """1 if the arm played at a checkpoint is satisficing, so that `mean` is the share of runs."""
        return self._measure("satisficing_share", (self.last_miss < self._plan.horizon).astype(np.float64))

    @property
    @_shown_as("Mean reward")
    def mean_reward(self) -> Floats:
        """Each run's mean of the rewards it drew, in the user's units."""
        total: Floats = self._column("finals", "total_reward")
        return self._plan.problem._sign * total / self._plan.horizon + 0.0

    @property
    @_shown_as("Worst deficit against the floor")
    def floor_deficit(self) -> Floats:
        """How far the sum of the means that each run played ever fell below t times the floor, or 0. NaN without a floor."""
        deficits = self._column("finals", "floor_deficit")
        return np.where(deficits < 0, np.nan, deficits)

    @property
    @_shown_as("Last step on a non-satisficing arm")
    def last_miss(self) -> Ints:
        """Each run's last step on a non-satisficing arm, or 0 if it had none."""
        return self._column("events", "last_miss")

    @property
    @_shown_as("Switches")
    def switches(self) -> Ints:
        """How often each run played another arm than at the step before."""
        return self._column("events", "switches")

    @property
    @_shown_as("Mean price")
    def mean_price(self) -> Floats:
        """What each run paid for a pull, on average. NaN for a problem without prices."""
        if isinstance(problem := self._plan.problem, MDP) or not (prices := problem._prices).size:
            return np.full(self._plan.runs, np.nan)
        prices = np.resize(prices, self.pulls.shape) if len(prices) > 1 else prices
        # A matrix product would round differently from one CPU to another.
        paid: Floats = (self.pulls * prices).sum(axis=1)
        return paid / self._plan.horizon

    @property
    def _units(self) -> int:
        """How many independent observations a standard error rests on."""
        return self._plan.units

    def _estimate(self, values: Floats) -> Estimate:
        """The mean of a number for each run."""
        return mean_of(values, self._units)

    def _column(self, table: str, name: str | int) -> NDArray[Any]:
        """It is NaN in a result that was saved before it was measured. A field goes by its place among those with curves."""
        names: list[str | int] = [*self._columns.get(table, self._columns["curves"])]
        names += range(len(with_curves(self._fields)) if table in ("curves", "mean", "squares") else 0)
        flat = getattr(self._outcome, table)
        if name == "avoidable_regret" and name not in names:
            # An older result has no such column, and is of one problem whose arms stand still.
            name = "satisficing_regret" if self._plan.problem.case == "realizable" else "regret"
        if name not in names:
            return np.full(flat.size // len(names), np.nan)
        return np.asarray(flat[names.index(name) :: len(names)])

    def _measure(self, name: str | int, final: Floats | None = None) -> Measure:
        runs = self._plan.runs
        curves = self._column("curves", name).reshape(runs, -1) if self._plan.curves else None
        if curves is not None and self._units < runs:
            # A field may be infinite.
            with np.errstate(invalid="ignore", over="ignore"):
                se = error_by_instance(curves, self._units)
        else:
            se = np.sqrt(self._column("squares", name) / (runs * (runs - 1) or np.nan))
        return Measure(
            self._column("finals", name) if final is None else final, self._column("mean", name), se, curves
        )

    def measure(self, name: str) -> Measure:
        """One that has a value at each checkpoint, by its name: a regret, the share, or a number field of a `Rule`.

        A regret that was asked for with several settings goes by its whole text, such as "lenient_regret:gap=count".
        """
        return self._curve(check_curve(name, [self]))

    def _curve(self, name: str) -> Measure:
        """NaN for a field that only other policies have."""
        if asked := find_measure(name, self._plan.measures):
            return self._measure(asked)
        if name in CURVES:
            curve: Measure = getattr(self, name)
            return curve
        followed = list(with_curves(self._fields))
        return self._measure(followed.index(name) if name in followed else -1, self._final(name))

    def _final(self, measure: str) -> Floats:
        """NaN for a field that only other policies have."""
        if asked := find_measure(measure, self._plan.measures):
            return self._column("finals", asked)
        if not has_final(measure, self):
            return np.full(self._plan.runs, np.nan)
        values = getattr(self, measure) if measure in FINALS else self.fields[measure]
        return np.asarray(values.final if isinstance(values, Measure) else values, np.float64)

    def __repr__(self) -> str:
        return f"Runs({self._options['name']!r}, runs={self._plan.runs}, horizon={self._plan.horizon})"


def _offer(name: str, doc: str | None) -> None:
    """Makes a regret on request a property, like the others."""
    if not hasattr(Runs, name):
        setattr(Runs, name, property(lambda runs: runs.measure(name), doc=f"{doc} It needs `measures=`."))


for _name, _kind in REGRETS.items():
    _offer(_name, _kind.twin.__doc__)
