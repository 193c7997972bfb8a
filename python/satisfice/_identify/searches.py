"""One sampler's runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.checks import Floats, Ints, read_only
from .._policies.registry import with_defaults
from .findings import Findings
from .plan import SearchPlan

Flags = NDArray[np.bool_]


class Searches:
    """One sampler's runs. A step that never came is NaN, so that no mean takes it in unnoticed."""

    def __init__(self, plan: SearchPlan, options: dict[str, Any], findings: Findings) -> None:
        self._plan, self._options, self._findings = plan, with_defaults(options), findings
        for array in findings:
            read_only(array)

    def __setstate__(self, state: dict[str, Any]) -> None:
        Searches.__init__(self, state["_plan"], state["_options"], state["_findings"])

    @property
    def options(self) -> dict[str, Any]:
        """The sampler's name and every option, but `gamma` only if it is set."""
        return dict(self._options)

    @property
    def steps(self) -> Floats:
        """How many steps each run took: (runs,). It is NaN for an undecided run."""
        return np.where(self.undecided, np.nan, self.pulls.sum(axis=1))

    @property
    def undecided(self) -> Flags:
        """Whether each run reached the cap on steps without a whole answer."""
        return ~self._findings.decided

    @property
    def wrong(self) -> Flags:
        """Whether each run's answer is wrong. That of an undecided run is wrong if what it has said so far is."""
        sides = np.resize(self._plan.sides, self._verdicts.shape)
        misses = ((self._verdicts < 0) & (sides > 0)).any(axis=1)
        if self._plan.question.goal == "one":
            # To rule out a good arm does no harm if another is found.
            misses &= (self._verdicts < 0).all(axis=1)
        return np.asarray(misses | (self.answer & (sides < 0)).any(axis=1))

    @property
    def correct(self) -> Flags:
        """Whether each run ended with a right answer."""
        return self._findings.decided & ~self.wrong

    @property
    def answer(self) -> Flags:
        """Which arms each run named: (runs, arms)."""
        return self._verdicts > 0

    @property
    def named_at(self) -> Floats:
        """The step at which each run named each arm, or NaN: (runs, arms). Without a test, it is the last step."""
        return np.where(self._verdicts > 0, self._verdicts, np.nan)

    @property
    def ruled_out_at(self) -> Floats:
        """The same for the arms that were ruled out."""
        return np.where(self._verdicts < 0, -self._verdicts, np.nan)

    @property
    def pulls(self) -> Ints:
        """How often each run pulled each arm: (runs, arms)."""
        return self._findings.pulls.reshape(self._plan.runs, -1)

    @property
    def means(self) -> Floats:
        """The mean of those pulls' rewards, in the user's units: (runs, arms). It is NaN if there were none."""
        means = self._plan.problem._sign * self._findings.means.reshape(self.pulls.shape) + 0.0
        return np.where(self.pulls > 0, means, np.nan)

    @property
    def wrong_by_budget(self) -> Flags:
        """Whether each run would have been wrong with each of `Identification.budgets`: (runs, budgets)."""
        if not self._plan.question.budget:
            raise ValueError("these searches had a fixed confidence, and no budget")
        return self._findings.mistakes.reshape(self._plan.runs, -1)

    @property
    def _verdicts(self) -> Ints:
        return self._findings.verdicts.reshape(self._plan.runs, -1)

    def __repr__(self) -> str:
        return f"Searches({self._options['name']!r}, runs={self._plan.runs})"
