"""What `sweep` returns."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from .._base.checks import choice
from .._base.containers import as_mapping
from .._base.files import PathLike
from .._base.text import brief, listing
from .._display.headings import About, Heading, about
from .._display.table import Cell, Table, show_keys
from .._problems.mdp import MDP
from .bands import BandLike, Spread, as_band, intervals_note
from .best import best_end
from .grid import Over, group_of, lines, parameters, plain, point, read_over, texts
from .measures import Runs
from .names import all_finals, check_final, title_of, with_requested
from .policy_styles import spelling
from .result import Log, Names, Result, as_names, sentence
from .sweep_file import write_sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MAIN_MEASURES = ("avoidable_regret", "regret", "mean_reward")


class _Layout(NamedTuple):
    """A sweep along one parameter."""

    name: str
    keys: list[str | float]
    others: tuple[str, ...]
    # For each setting of the others and each label, the runs at each key, if it was played there.
    played: dict[tuple[tuple[Any, ...], str], list[Runs | None]]


def _named(names: Sequence[str], entries: Sequence[str], between: str) -> list[str]:
    return [f"{name}{between}{entry}" for name, entry in zip(names, entries, strict=True)]


def _grouped(names: Sequence[str], columns: Collection[str], rows: list[list[Cell]], caption: str) -> Table:
    """A table whose rows start with these parameters. No parameter's column hides another."""
    taken, first = {*columns, *(f"{name}_se" for name in columns if about(name).measure)}, []
    for name in names:
        while name in taken:
            name = "value" if len(names) == 1 and "value" not in taken else f"{name}_value"
        taken.add(name)
        first.append(Heading(name, About("group")))
    return Table([*first, *columns], rows, caption)


class Sweep(Mapping[Any, Result]):
    """A `Result` for each swept value. `over` names what was swept. For a grid it has several names, and each value is
    a tuple with an entry for each.

    `sweep` returns one. Make one yourself to set results that were simulated separately side by side.
    """

    def __init__(self, over: str | Sequence[str], results: Mapping[Any, Result]) -> None:
        self.over: Over = read_over(over)
        results = as_mapping(results)
        if not isinstance(results, Mapping) or isinstance(results, Result):
            raise TypeError(
                f"results must be a mapping from values to results, not a {type(results).__name__}"
            )
        if not results:
            raise ValueError("give at least one result")
        for value, result in results.items():
            point(self.over, value)
            if not isinstance(result, Result):
                raise TypeError(f"{brief(value)} must map to a Result, not to {type(result).__name__}")
        self._results: dict[Any, Result] = dict(results)

    def __getitem__(self, value: Hashable) -> Result:
        return self._results[value]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def _points(self) -> list[tuple[Any, ...]]:
        return [point(self.over, value) for value in self]

    def _caption(self, measures: Sequence[str]) -> str:
        made = [result._made(measures) for result in self.values()]
        # A swept horizon says so itself.
        for name, entries in zip(parameters(self.over), zip(*self._points(), strict=True), strict=True):
            if name.strip().lower() == "horizon" and [*map(plain, entries)] == [
                x.horizon for x in self.values()
            ]:
                made = [[x._sample(), *parts[1:]] for x, parts in zip(self.values(), made, strict=True)]
        return self._summary(made)

    def _summary(self, made: list[list[str]]) -> str:
        """What all results share, and then what sets some apart."""
        shared, alike = (
            [part for part in made[0] if all(part in parts for parts in made)],
            dict[str, list[str]](),
        )
        for entries, parts in zip(texts(self._points()), made, strict=True):
            # A swept delay says so itself.
            if isinstance(self.over, str):
                key, said = entries[0], [f"{name}{entries[0]}" for name in ("", "delay ", "batch ")]
            else:
                key, said = f"({', '.join(entries)})", _named(self.over, entries, " ")
            if own := [part for part in parts if part not in shared and part not in said]:
                alike.setdefault(", ".join(own), []).append(key)
        apart = [f"{', '.join(keys)}: {own}" for own, keys in alike.items()]
        return "; ".join([", ".join(shared), *apart] if shared else apart)

    def _sample(self) -> str:
        samples = list(dict.fromkeys(x._sample() for x in sorted(self.values(), key=lambda x: x.runs)))
        return " or ".join(samples) if len(samples) < 3 else f"{samples[0]} to {samples[-1]}"

    def _along(self, over: str | None) -> _Layout:
        names = parameters(self.over)
        place = names.index(name := names[-1] if over is None else choice("over", over, names))
        entries, played = list(dict.fromkeys(x[place] for x in self._points())), {}
        for rest, line in lines(self.over, self, place).items():
            results = [self[line[x]]._runs if x in line else {} for x in entries]
            for label in dict.fromkeys(label for result in results for label in result):
                played[rest, label] = [result.get(label) for result in results]
        return _Layout(name, [*map(plain, entries)], names[:place] + names[place + 1 :], played)

    def _all_runs(self) -> list[Runs]:
        return [runs for result in self.values() for runs in result.values()]

    def _usual(self) -> list[str]:
        return max((result._usual(_MAIN_MEASURES) for result in self.values()), key=len)

    def _title(self, measure: str) -> str:
        return title_of(check_final(measure, self._all_runs()), self._all_runs())

    def table(
        self,
        measures: Names = None,
        *,
        quantiles: float | Sequence[float] = (),
        confidence: float | None = None,
    ) -> Table:
        """A row for each value and policy, with the problem's noise and the columns of `Result.table`.

        By default it has avoidable regret in place of satisficing regret.
        """
        played = self._all_runs()
        names = [check_final(name, played) for name in as_names(measures, self._usual(), played)]
        tables = {value: result._table(names, quantiles, confidence) for value, result in self.items()}
        points = dict(zip(self, self._points(), strict=True))
        # No learner in an MDP goes by a noise.
        has_noise = not all(isinstance(result.problem, MDP) for result in self.values())
        rows: list[list[Cell]] = [
            [*map(plain, entries), row[0], *[self[value].problem.noise] * has_noise, *row[1:]]
            for value, entries in points.items()
            for row in tables[value].rows
        ]
        columns = ["policy", *["problem_noise"] * has_noise]
        for name in tables[next(iter(self))].columns[1:]:
            if (measure := about(name).measure) is None:
                columns.append(name)
                continue
            # One problem may minimize where another does not.
            ends = {group_of(x): best_end(measure, self[value].problem) for value, x in points.items()}
            columns.append(Heading(name, About(measure=measure, best=ends if any(ends.values()) else None)))
        return _grouped(
            parameters(self.over), columns, rows, self._caption(names) + intervals_note(confidence)
        )

    def pivot(self, measure: str = "avoidable_regret", *, over: str | None = None) -> Table:
        """One `measure` at the horizon, with a row for each policy and a column for each value.

        In a grid, the columns are those of the parameter `over`, by default the last, and the others split the rows.
        """
        title, (name, keys, others, played) = self._title(measure), self._along(over)
        columns = ["policy"]
        for place, (key, text) in enumerate(zip(keys, show_keys([*keys]), strict=True)):
            met = ((rest, runs) for (rest, _), row in played.items() if (runs := row[place]))
            ends = {group_of(rest): best_end(measure, runs._plan.problem) for rest, runs in met}
            best = ends if len(set(ends.values())) > 1 else next(iter(ends.values()))
            known = About(measure=measure, best=best, over=name, key=key)
            columns.append(Heading(text if isinstance(key, str) else text.replace(",", ""), known))
        exported = Counter([*map(str, columns), *(f"{x}_se" for x in columns[1:])])
        if repeated := [x for x, count in exported.items() if count > 1]:
            raise ValueError(
                f"two columns would be named {listing(repeated, 1)}; give the values other names"
            )
        rows: list[list[Cell]] = [
            [
                *map(plain, rest),
                label,
                *(runs._estimate(runs._final(measure)) if runs else None for runs in row),
            ]
            for (rest, label), row in played.items()
        ]
        return _grouped(others, columns, rows, f"{title} by {name}; {self._caption([measure])}")

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """What `to_csv` writes, as a data frame: see `Table.to_frame`."""
        return self.table(all_finals(self._all_runs())).to_frame(library)

    def to_csv(self, path: PathLike) -> None:
        """Write the built-in measures at the horizon as CSV. For a rule's fields, name them in `table`."""
        self.table(all_finals(self._all_runs())).to_csv(path)

    def plot(
        self,
        measure: str = "avoidable_regret",
        *,
        over: str | None = None,
        ax: "Axes | None" = None,
        band: BandLike = "se",
        log: Log = None,
        math: bool = False,
    ) -> "Axes":
        """Each policy's final `measure` against the swept value.

        In a grid, that is the parameter `over`, by default the last, and each setting of the others has its own dashes.
        The other options are those of `Result.plot`. Quantiles are of the final values, and need no curves.
        """
        from .plots import Options, plot_sweep

        shown, ylabel, along = as_band(band), self._title(measure), self._along(over)
        played = {
            (label, ", ".join(_named(along.others, rest, " = "))): row
            for rest, ((_, label), row) in zip(
                texts([x for x, _ in along.played]), along.played.items(), strict=True
            )
        }

        def spread(runs: Runs | None) -> Spread:
            if runs is None:
                return Spread(np.nan, np.nan, np.nan)
            values = runs._final(measure)
            return shown.around(measure, *runs._estimate(values), runs._units, values, values)

        points = {line: list(map(spread, row)) for line, row in played.items()}
        policies = {label: spelling(next(filter(None, row))._options) for (label, _), row in played.items()}
        units = max(runs._units for runs in self._all_runs())
        terms = [result._terms([measure]) for result in self.values()]
        note = shown.note(self._sample(), units) + sentence([self._summary(terms)] * any(terms))
        options = Options(note, bool(shown.quantiles), log, math)
        return plot_sweep(ax, along.keys, points, policies, along.name, ylabel, options)

    def save(self, path: PathLike) -> None:
        """Write everything to one .npz file, which `load` reads. An old file survives a failed write.

        A swept value that is no number, text, truth, None or tuple of those comes back as its text.
        """
        write_sweep(path, self.over, self._results)

    def _printed(self) -> Table:
        shown = dict.fromkeys(name for result in self.values() for name in result._shown())
        return self.table(with_requested(dict.fromkeys([*self._usual(), *shown]), self._all_runs()))

    def __repr__(self) -> str:
        return repr(self._printed())

    def _repr_html_(self) -> str:
        return self._printed()._repr_html_()
