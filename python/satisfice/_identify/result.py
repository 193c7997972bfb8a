"""What `identify` returns."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._base.checks import Floats, Ints, choice
from .._base.files import PathLike
from .._base.text import counted
from .._display.headings import About, Heading
from .._display.table import Cell, Estimate, Table
from .._policies import PolicyLike
from .._problems.problem import Problem
from .._results.intervals import check_confidence, compared, percent, share_interval
from .._results.labelled import Labelled
from .._results.means import mean_of
from .file import write_identification
from .plan import SearchPlan
from .searches import Searches

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEASURES = ("steps", "error")
_ERROR = [Heading("error", About(best="min")), "error_low", "error_high"]


class Identification(Labelled[Searches]):
    """Each sampler's `Searches`, under its label. Any spelling of a sampler finds it."""

    _SAMPLING = True
    _plan: SearchPlan

    @property
    def problem(self) -> Problem:
        """The problem that was searched."""
        return self._plan.problem

    @property
    def question(self) -> dict[str, Any]:
        """The goal, and those of the arguments of `identify` that go with it, with their defaults filled in."""
        return self._plan.question.given()

    @property
    def budgets(self) -> Ints:
        """The checkpoints, of which the last is the budget. Without a budget there are none."""
        return self._plan.steps[: None if self._plan.question.budget else 0].copy()

    def _facts(self) -> dict[str, Any]:
        # The question has the horizon, under the name that the user gave it.
        return self.question | super()._facts() | {"horizon": None}

    @classmethod
    def _joined(cls, plan: SearchPlan, parts: Sequence[Self]) -> tuple[SearchPlan, dict[str, Searches]]:
        return plan, {
            label: Searches(plan, x._options, x._findings) for part in parts for label, x in part.items()
        }

    def _caption(self, confidence: float | None = None) -> str:
        question = self._plan.question
        noise = f", noise {self.problem.noise:.4g}"
        interval = f". The error has a {percent(confidence)} interval" if confidence else ""
        return f"{question.describe(self.problem)}{noise}, {self._sample()}, seed {self.seed}{interval}"

    def _errors(self, wrong: int, confidence: float) -> list[Cell]:
        return [wrong / self.runs, *map(float, share_interval(wrong, self.runs, confidence))]

    def table(self, *, confidence: float = 0.95) -> Table:
        """Each sampler's share of wrong runs, with its exact (Clopper–Pearson) interval, and its steps.

        `steps` is the mean ± its standard error over the decided runs, and `undecided` counts the others. A median takes
        in all runs, and is empty unless over half of them got that far. `median_first` is for the first arm to be named.
        """
        confidence, question = check_confidence("confidence", confidence), self._plan.question
        errors = {label: self._errors(int(x.wrong.sum()), confidence) for label, x in self.items()}
        if question.budget:
            spent: list[list[Cell]] = [
                [label, float(x.steps.mean()), *errors[label]] for label, x in self.items()
            ]
            return Table(["sampler", "steps_spent", *_ERROR], spent, self._caption(confidence))
        rows: list[list[Cell]] = []
        for label, searches in self.items():
            steps = searches.steps[~searches.undecided]
            first = [_median(np.fmin.reduce(searches.named_at, axis=1))] * (question.goal == "all")
            mean = mean_of(steps, steps.size) if steps.size else None
            rows.append(
                [label, mean, _median(searches.steps), *first, self.runs - steps.size, *errors[label]]
            )
        caption, is_whole = self._caption(confidence), not any(x.undecided.any() for x in self.values())
        if not is_whole:
            cap = counted(self._plan.horizon, "step")
            caption += f". Undecided runs reached the cap of {cap}, and the mean leaves them out"
        # A sampler must not be called best for having given up on its hard runs.
        least = About(best="min")
        names = ["median_steps", *["median_first"] * (question.goal == "all"), "undecided"]
        columns = [
            Heading("steps", least if is_whole else About()),
            *(Heading(name, least) for name in names),
        ]
        return Table(["sampler", *columns, *_ERROR], rows, caption)

    def difference(self, a: PolicyLike, b: PolicyLike, measure: str = "steps") -> Estimate:
        """`a` minus `b` in "steps" or "error", paired run by run: they met the same rewards."""
        return mean_of(self._paired(a, b, choice("measure", measure, _MEASURES)), self.runs)

    def _paired(self, a: PolicyLike, b: PolicyLike, measure: str) -> Floats:
        return self[a].steps - self[b].steps if measure == "steps" else 1.0 * self[a].wrong - self[b].wrong

    def differences(self, baseline: PolicyLike | None = None, *, confidence: float | None = None) -> Table:
        """Every other sampler less `baseline`, by default the first. They are paired, since all met the same rewards.

        The difference in steps is NaN if a run of either is undecided. `confidence` is that of `Result.differences`.
        """
        base = next(iter(self)) if baseline is None else self._label(baseline)
        others = [label for label in self if label != base]
        found = {(label, name): self._paired(label, base, name) for name in _MEASURES for label in others}
        if confidence is not None:
            return compared(found, "error", confidence, self.runs, ("sampler", base, self._sample()))
        rows: list[list[Cell]] = [
            [label, *(mean_of(found[label, name], self.runs) for name in _MEASURES)] for label in others
        ]
        columns = [Heading(name, About(best="min")) for name in _MEASURES]
        return Table(["sampler", *columns], rows, f"Paired differences from {base}")

    def arms(self) -> Table:
        """A row for each sampler and arm: the shares of runs that named it and ruled it out, and its mean pulls."""
        rows: list[list[Cell]] = []
        for label, x in self.items():
            columns = (
                table.mean(axis=0).tolist() for table in (x.answer, np.isfinite(x.ruled_out_at), x.pulls)
            )
            rows += [[label, *cells] for cells in zip(self.problem.names, *columns, strict=True)]
        return Table(
            ["sampler", "arm", "named", "ruled_out", "pulls"], rows, f"Each arm, over {self._sample()}"
        )

    def curve(self, *, confidence: float = 0.95) -> Table:
        """Under a budget: a row for each sampler and checkpoint, with the error and its interval as in `table`."""
        confidence = check_confidence("confidence", confidence)
        rows: list[list[Cell]] = [
            [label, budget, *self._errors(wrong, confidence)]
            for label, searches in self.items()
            for budget, wrong in zip(
                self.budgets.tolist(), searches.wrong_by_budget.sum(axis=0).tolist(), strict=True
            )
        ]
        return Table(["sampler", Heading("budget", About("group")), *_ERROR], rows, self._caption(confidence))

    def tidy(self) -> Table:
        """A row for each sampler and run: its steps, how it ended, and the arms that it named, in that order."""
        rows: list[list[Cell]] = []
        for label, searches in self.items():
            ends = np.select([searches.wrong, searches.undecided], ["wrong", "undecided"], "correct").tolist()
            for run, (steps, end, times) in enumerate(
                zip(searches.steps.tolist(), ends, searches.named_at, strict=True)
            ):
                arms = np.argsort(times, kind="stable")[: np.isfinite(times).sum()].tolist()
                answer = ", ".join(self.problem.names[arm] for arm in arms)
                rows.append([label, run, None if math.isnan(steps) else int(steps), end, answer])
        return Table(["sampler", "run", "steps", "outcome", "answer"], rows, self._caption())

    def plot(self, *, ax: "Axes | None" = None, math: bool = False) -> "Axes":
        """The error against the budget; for the goal "all", the arms named by each step; else the share of runs ended.

        With `math`, what a label has between two `$` is maths.
        """
        from .plot import plot_searches

        return plot_searches(ax, self._plan, self._runs, self._sample(), math)

    def save(self, path: PathLike) -> None:
        """Write everything to one .npz file, which `load` reads. An old file survives a failed write."""
        write_identification(path, self._plan, self._runs, self._stream_version)

    def _printed(self) -> Table:
        return self.table()


def _median(steps: Floats) -> float | None:
    """A step that never came is later than all others."""
    median = float(np.median(np.where(np.isnan(steps), np.inf, steps)))
    return median if median < np.inf else None
