"""`sweep`: many problems × policies in one call."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._base.checks import brief, choice
from .._base.files import PathLike
from .._base.seeds import Seed, resolve_seed
from .._display.table import Table, estimate
from .._display.text import counted
from .._engine.plan import Checkpoints, Engine, check_size, make_plan
from .._policies import Policies, label_policies, resolve_policy
from .._problems.problem import Problem
from .._results.measures import FINALS
from .._results.result import Result
from .schedule import Cell, run_cells

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _plain(value: object) -> str | float:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float) else str(value)


class Sweep(Mapping[Any, Result]):
    """A `Result` for each swept value. `over` names what was swept."""

    def __init__(self, over: str, results: dict[Any, Result]) -> None:
        self.over, self._results = over, results

    def __getitem__(self, value: Hashable) -> Result:
        return self._results[value]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def table(
        self,
        measures: str | Sequence[str] = ("avoidable_regret", "regret", "mean_reward"),
        *,
        quantiles: float | Sequence[float] = (),
    ) -> Table:
        """A row for each value and policy, with the problem's noise and the columns of `Result.table`."""
        tables = {value: result.table(measures, quantiles=quantiles) for value, result in self.items()}
        rows = [
            [_plain(value), row[0], self[value].problem.noise, *row[1:]]
            for value in self
            for row in tables[value].rows
        ]
        first = self[next(iter(self))]
        columns = ["policy", "problem_noise", *tables[next(iter(self))].columns[1:]]
        caption = f"{counted(first.runs, 'run')} of {counted(first.horizon, 'step')}, seed {first.seed}"
        return Table([self.over if self.over not in columns else "value", *columns], rows, caption)

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """Every measure at the horizon, as a data frame: see `Table.to_frame`."""
        return self.table(list(FINALS)).to_frame(library)

    def to_csv(self, path: PathLike) -> None:
        """Write every measure at the horizon as CSV."""
        self.table(list(FINALS)).to_csv(path)

    def plot(self, measure: str = "avoidable_regret", *, ax: "Axes | None" = None) -> "Axes":
        """Each policy's final `measure` against the swept value, in a band of one standard error."""
        from .._display.plots import plot_sweep

        ylabel = FINALS[choice("measure", measure, FINALS)]
        labels = dict.fromkeys(label for result in self.values() for label in result)
        points = {
            label: [
                estimate(result[label]._final(measure)) if label in result else (np.nan, np.nan)
                for result in self.values()
            ]
            for label in labels
        }
        return plot_sweep(ax, list(map(_plain, self)), points, self.over, ylabel)

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def _keyed(problems: list[Problem], over: str) -> dict[Any, Problem]:
    if over in ("problem", "instance"):
        return dict(enumerate(problems))
    keyed = {getattr(problem, over, None): problem for problem in problems}
    if over not in ("level", "noise") or len(keyed) < len(problems):
        raise ValueError(f"to sweep over {brief(over)}, give the problems as a mapping from its values")
    return keyed


def _by_name(policies: Policies) -> Policies:
    """A varied policy needs one label for all values, so its options are left out of it."""
    if isinstance(policies, Mapping):
        return policies
    given = list(policies) if isinstance(policies, Iterable) and not isinstance(policies, str) else [policies]
    named = {f"{re.split('[:(]', str(resolve_policy(policy)))[0]} (varied)": policy for policy in given}
    return named if len(named) == len(given) else given


def sweep(
    problems: Mapping[Any, Problem] | Iterable[Problem],
    policies: Policies = (),
    *,
    horizon: int,
    over: str = "problem",
    varying: Callable[[Any], Policies] | None = None,
    runs: int = 1000,
    seed: Seed = None,
    checkpoints: Checkpoints = 100,
    curves: bool = False,
    lenience: float | None = None,
    engine: Engine = "fast",
    threads: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
    out: PathLike | None = None,
) -> Sweep:
    """`simulate` each problem of a list, or of a mapping from the swept values, with the same seed.

    `over` names the swept value in tables and plots. `varying` gives further policies for each value, so
    that a policy's option can be swept. With a folder as `out`, finished pieces are kept there, and the
    same call picks up where an interrupted one stopped. The other arguments are those of `simulate`.
    """
    from .resume import Store, kept_seed

    if not isinstance(problems, Iterable):
        raise TypeError(f"problems must be a list or a mapping of problems, not {brief(problems)}")
    by_value = dict(problems) if isinstance(problems, Mapping) else _keyed(list(problems), over)
    if not by_value:
        raise ValueError("give at least one problem")
    seed = kept_seed(out) if seed is None and out is not None else resolve_seed(seed)
    fixed = label_policies(policies, may_be_empty=varying is not None)
    # An iterator would be spent by the first problem.
    checkpoints = list(checkpoints) if isinstance(checkpoints, Iterator) else checkpoints
    cells: dict[Any, list[Cell]] = {}
    size = 0
    for value, problem in by_value.items():
        labelled = label_policies(_by_name(varying(value)), beside=fixed) if varying else fixed
        plan = make_plan(
            problem, labelled, horizon=horizon, runs=runs, seed=seed, engine=engine, checkpoints=checkpoints,
            curves=curves, lenience=lenience,
        )  # fmt: skip
        check_size(size := size + len(labelled) * plan.bytes_per_policy())
        cells[value] = [Cell(plan, label, policy) for label, policy in labelled.items()]
    flat = [cell for row in cells.values() for cell in row]
    played = run_cells(flat, threads, executor, progress, None if out is None else Store(out, flat))
    results = {
        value: Result(row[0].plan, {cell.label: next(played) for cell in row}) for value, row in cells.items()
    }
    return Sweep(str(over), results)
