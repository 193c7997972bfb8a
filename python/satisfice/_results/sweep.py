"""What `sweep` returns."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._base.files import PathLike
from .._base.text import counted
from .._display.table import Table
from .measures import FINALS, check_final, final_titles
from .result import Result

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
        from .plots import plot_sweep

        policies = [runs for result in self.values() for runs in result.values()]
        ylabel = final_titles(policies)[check_final(measure, policies)]
        labels = dict.fromkeys(label for result in self.values() for label in result)
        points = {
            label: [
                result[label]._estimate(result[label]._final(measure))
                if label in result
                else (np.nan, np.nan)
                for result in self.values()
            ]
            for label in labels
        }
        return plot_sweep(ax, list(map(_plain, self)), points, self.over, ylabel)

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
