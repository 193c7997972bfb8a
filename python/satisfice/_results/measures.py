"""One policy's runs, and what was measured of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.checks import Floats, Ints, choice
from .._engine.outcome import Piece
from .._engine.plan import Plan

# The measures that have a value at each checkpoint, and their names on an axis.
CURVES = {
    "satisficing_regret": "Satisficing regret",
    "regret": "Regret",
    "avoidable_regret": "Avoidable satisficing regret",
    "lenient_regret": "Lenient regret",
    "satisficing_share": "Share of runs on a satisficing arm",
}
FINALS = CURVES | {
    "mean_reward": "Mean reward",
    "last_miss": "Last step on a non-satisficing arm",
    "switches": "Switches",
}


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
        return f"Measure({self.mean[-1]:g} ± {self.se[-1]:.2g} at the horizon)"


class Runs:
    """One policy's runs. Regret is counted from the arms' true means, never from the rewards drawn."""

    def __init__(self, plan: Plan, options: dict[str, Any], piece: Piece) -> None:
        self._plan, self._options, self._piece = plan, options, piece

    @property
    def options(self) -> dict[str, Any]:
        """The policy's name and every option."""
        return dict(self._options)

    @property
    def pulls(self) -> Ints:
        """How often each run pulled each arm: (runs, arms)."""
        return self._piece.pulls.reshape(self._plan.runs, -1)

    @property
    def regret(self) -> Measure:
        """The sum over steps of μ* − μ."""
        return self._measure(0)

    @property
    def satisficing_regret(self) -> Measure:
        """The sum over steps of max(S − μ, 0)."""
        return self._measure(1)

    @property
    def avoidable_regret(self) -> Measure:
        """Satisficing regret against min(S, μ*): what is left after the part that no policy escapes."""
        return self.satisficing_regret if self._plan.problem.case == "realizable" else self.regret

    @property
    def lenient_regret(self) -> Measure:
        """The sum over steps of max(μ* − μ − ε, 0), with the simulation's `lenience` as ε."""
        return self._measure(2)

    @property
    def satisficing_share(self) -> Measure:
        """1 if the arm played at a checkpoint is satisficing, so that `mean` is the share of runs."""
        return self._measure(3, (self.last_miss < self._plan.horizon).astype(np.float64))

    @property
    def mean_reward(self) -> Floats:
        """Each run's mean of the rewards it drew, in the user's units."""
        return self._plan.problem._sign * self._piece.finals[3::4] / self._plan.horizon + 0.0

    @property
    def last_miss(self) -> Ints:
        """Each run's last step on a non-satisficing arm, or 0 if it had none."""
        return self._piece.events[0::2]

    @property
    def switches(self) -> Ints:
        """How often each run played another arm than at the step before."""
        return self._piece.events[1::2]

    def _measure(self, column: int, final: Floats | None = None) -> Measure:
        piece, runs = self._piece, self._plan.runs
        return Measure(
            piece.finals[column::4] if final is None else final,
            piece.mean[column::4],
            np.sqrt(piece.squares[column::4] / (runs * (runs - 1) or np.nan)),
            piece.curves[column::4].reshape(runs, -1) if self._plan.curves else None,
        )

    def _curve(self, measure: str) -> Measure:
        if measure in FINALS and measure not in CURVES:
            raise ValueError(f"{measure} is one number for each run, and has no curve; see Result.table")
        curve: Measure = getattr(self, choice("measure", measure, CURVES))
        return curve

    def _final(self, measure: str) -> Floats:
        values = getattr(self, choice("measure", measure, FINALS))
        return np.asarray(values.final if isinstance(values, Measure) else values, np.float64)

    def __repr__(self) -> str:
        return f"Runs({self._options['name']!r}, runs={self._plan.runs}, horizon={self._plan.horizon})"
