"""What `simulate` returns."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Self, TypeAlias

import numpy as np

from .._base.checks import Floats, Ints, number
from .._base.files import PathLike
from .._base.text import as_typed, brief, counted
from .._display.headings import About, Heading
from .._display.table import Cell, Estimate, Table
from .._engine.plan import AnyPlan
from .._engine.requests import find_measure, kind_of, parse_request
from .._policies import PolicyLike
from .._problems.mdp import MDP
from .bands import Band, BandLike, as_band, intervals_note
from .best import best_end
from .columns import all_columns, fitted
from .file import write_result
from .floors import floor_text, is_same_floor, joined_floor, own_floor
from .intervals import check_confidence, compared
from .labelled import Labelled
from .measures import SHARE, Runs
from .names import CURVES, check_curve, check_final, has_curve, has_final, title_of, with_requested
from .policy_styles import spelling

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAIN_MEASURES = ("satisficing_regret", "regret", "mean_reward")

Log: TypeAlias = Literal["x", "y", "xy", False] | None
Names: TypeAlias = str | Sequence[str] | None


def as_names(measures: Names, usual: Iterable[str], policies: Iterable[Runs]) -> list[str]:
    """By default they are the `usual` ones, and those that were asked for."""
    if measures is None:
        return with_requested(usual, policies)
    return [measures] if isinstance(measures, str) else list(measures)


def sentence(terms: Sequence[str]) -> list[str]:
    """For the note of a plot."""
    return [f"With {', '.join(terms)}."] * bool(terms)


class Result(Labelled[Runs]):
    """Each policy's `Runs`, under its label. Any spelling of a policy finds it, and so does its object."""

    @property
    def steps(self) -> Ints:
        """The checkpoints. The last is the horizon."""
        return self._plan.steps.copy()

    @property
    def horizon(self) -> int:
        """The number of steps in a run."""
        return self._plan.horizon

    @property
    def lenience(self) -> float:
        """The ε of lenient regret."""
        return self._plan.lenience

    @property
    def measures(self) -> tuple[str, ...]:
        """Those that were asked for, with their options."""
        return self._plan.measures

    @property
    def delay(self) -> int:
        """How many steps late each reward was due."""
        return self._plan.delay

    @property
    def batch(self) -> int:
        """How many rewards arrived together."""
        return self._plan.batch

    @classmethod
    def _joined(cls, plan: AnyPlan, parts: Sequence[Self]) -> tuple[AnyPlan, dict[str, Runs]]:
        floors = [
            (x._plan.floor, {*filter(None, (own_floor(y._options) for y in x.values()))}) for x in parts
        ]
        plan, joined = replace(plan, floor=joined_floor(floors, plan.problem)), {}
        columns = all_columns([runs for part in parts for runs in part.values()])
        for part in parts:
            for label, runs in part.items():
                own = own_floor(runs._options)
                keeps_deficit = is_same_floor(part._plan.floor or own, plan.floor or own, plan.problem)
                joined[label] = fitted(runs, plan, columns, keeps_deficit)
        return plan, joined

    def _known(self, measures: Names, *labels: PolicyLike) -> list[str]:
        """A field need not be every policy's, but it must be one of each that `labels` names."""
        names = [
            check_final(name, self.values()) for name in as_names(measures, self._usual(), self.values())
        ]
        for label, name in itertools.product(map(self._label, labels), names):
            if not has_final(name, self[label]):
                raise ValueError(f"{brief(label)} has no field {name} to compare; see Result.table")
        return names

    def _caption(self, measures: Sequence[str]) -> str:
        problem, made = self.problem, ", ".join(self._made(measures))
        if isinstance(problem, MDP):
            level = f"level {as_typed(problem.level)} ({problem.case})"
            return f"{problem._size_text()}, {level}, best gain {problem.best_gain:.4g}, {made}"
        variation, bar = (problem._drawn or problem)._variation, problem._bar or problem._bars
        changes = variation and variation.changes_text(self.horizon, self.runs)
        moving = " that drift" if problem._drifts else f" with {changes}" if changes else ""
        share = f" for the share of rewards {bar}" if bar else ""
        return (
            f"{counted(len(problem.arms), 'arm')}{moving}, level {problem._level_text()}{share} ({problem.case}"
            f"{', lower is better' if problem.minimize else ''}), noise {problem.noise:.4g}, {made}"
        )

    def _made(self, measures: Sequence[str]) -> list[str]:
        late = [f"delay {self.delay:,}"] * (self.delay > 0) + [f"batch {self.batch:,}"] * (self.batch > 1)
        steps = f"{counted(self.runs, 'run')} of {counted(self.horizon, 'step')}{self._instances()}"
        between = ["standard errors between instances"] * (self._plan.units < self.runs)
        # A floor that all policies share is stated beside any measure.
        terms = self._terms([*measures, *["floor_deficit"] * bool(self._plan.floor)])
        return [steps, *between, *late, *terms, f"seed {self.seed}"]

    def _terms(self, measures: Sequence[str]) -> list[str]:
        """The settings without which these measures cannot be read."""
        lenience = [f"lenience ε = {as_typed(self.lenience)}"] * ("lenient_regret" in map(kind_of, measures))
        asked = dict.fromkeys(filter(None, (find_measure(name, self.measures) for name in measures)))
        options = [term for text in asked for term in parse_request(text).terms()]
        # Checkpoints may all fall on the same one of a short list of bars.
        if SHARE in measures and not isinstance(self.problem, MDP) and (bars := self.problem._bars):
            options.append(
                f"satisficing share under each checkpoint's own bar, at the end {bars.at(self.horizon)}"
            )
        return lenience + options + (self._floors() if "floor_deficit" in measures else [])

    def _floors(self) -> list[str]:
        if self._plan.floor:
            return [floor_text(self._plan.floor, self.problem)]
        if isinstance(self.problem, MDP):
            return ["floor at the level"]
        own = {label: own_floor(runs._options) for label, runs in self.items()}
        return [f"{label}'s {floor_text(floor, self.problem)}" for label, floor in own.items() if floor]

    def _usual(self, main: Sequence[str] = MAIN_MEASURES) -> list[str]:
        """In an MDP satisficing regret flatters a satisficer, and so it never stands without the deficit."""
        return [*main[:2], *["floor_deficit"] * isinstance(self.problem, MDP), *main[2:]]

    def _shown(self) -> list[str]:
        """The measures that printing adds to the usual ones."""
        if isinstance(self.problem, MDP):
            return []
        has_floor = any(np.isfinite(runs.floor_deficit[0]) for runs in self.values())
        return ["floor_deficit"] * has_floor + ["mean_price"] * bool(self.problem.prices)

    def table(
        self,
        measures: Names = None,
        *,
        quantiles: float | Sequence[float] = (),
        confidence: float | None = None,
    ) -> Table:
        """Each policy's `measures` at the horizon: the mean ± its standard error, and any `quantiles`.

        By default they are satisficing regret, regret, the mean reward, and those that `simulate` was asked for.
        In an MDP the floor deficit is among them. A field of a `Rule` is a measure too.
        As text, a mean that rests on a few runs has a †.

        With a `confidence`, such as 0.95, each mean also has the interval of `plot`'s band, which holds by itself.
        """
        return self._table(self._known(measures), quantiles, confidence)

    def _table(self, names: list[str], quantiles: float | Sequence[float], confidence: float | None) -> Table:
        shares = [number("a quantile", q, 0, 1) for q in np.atleast_1d(quantiles)]
        band = None if confidence is None else Band(confidence=check_confidence("confidence", confidence))
        rows: list[list[Cell]] = []
        for label, runs in self.items():
            rows.append([label])
            for name, values in zip(names, map(runs._final, names), strict=True):
                rows[-1].append(mean := runs._estimate(values))
                if band:
                    rows[-1] += map(float, band.around(name, *mean, runs._units, values, values)[1:])
                rows[-1] += [float(np.quantile(values, q)) for q in shares]
        columns = ["policy"]
        for name in names:
            known = About(measure=name, best=best_end(name, self.problem))
            columns.append(Heading(name, known))
            columns += [Heading(f"{name}_{end}", About("bound")) for end in ("low", "high") if band]
            columns += [Heading(f"{name}_q{as_typed(100 * q)}", known) for q in shares]
        return Table(columns, rows, self._caption(names) + intervals_note(confidence))

    def difference(self, a: PolicyLike, b: PolicyLike, measure: str = "satisficing_regret") -> Estimate:
        """`a` minus `b` at the horizon, paired run by run: they met the same rewards."""
        self._known([measure], a, b)
        return self[a]._estimate(self._paired(a, b, measure))

    def _paired(self, a: PolicyLike, b: PolicyLike, measure: str) -> Floats:
        return self[a]._final(measure) - self[b]._final(measure)

    def differences(
        self,
        baseline: PolicyLike | None = None,
        measures: Names = None,
        *,
        confidence: float | None = None,
    ) -> Table:
        """The paired `difference` of every other policy from `baseline`, by default the first. `measures` is as in `table`.

        With a `confidence`, such as 0.95, there is a row for each policy and measure. Its interval, from `low` to
        `high`, holds jointly with all others of the table by Bonferroni's rule. Each end is the farther of Student's and
        Hall's, which allows for skew. `p` goes with it, and is adjusted by Holm's method.
        """
        base = next(iter(self)) if baseline is None else self._label(baseline)
        names = self._known(measures, base)
        others = [label for label in self if label != base]
        found = {(label, name): self._paired(label, base, name) for name in names for label in others}
        terms = "".join(f", {term}" for term in self._terms(names))
        if confidence is not None:
            return compared(
                found, SHARE, confidence, self[base]._units, ("policy", base, self._sample() + terms)
            )
        rows: list[list[Cell]] = [
            [label, *(self[base]._estimate(found[label, name]) for name in names)] for label in others
        ]
        return Table(["policy", *names], rows, f"Paired differences from {base}{terms}")

    def tidy(self, measures: Names = None) -> Table:
        """A row for each policy and checkpoint, with the mean and standard error of each measure.

        By default those are all the curves, but for a rule's fields, which you must name.
        """
        names = [check_curve(name, self.values()) for name in as_names(measures, CURVES, self.values())]
        rows: list[list[Cell]] = []
        for label, runs in self.items():
            curves = [
                map(Estimate, curve.mean.tolist(), curve.se.tolist()) for curve in map(runs._curve, names)
            ]
            rows += [[label, *cells] for cells in zip(self.steps.tolist(), *curves, strict=True)]
        return Table(["policy", "step", *names], rows, self._caption(names))

    def plot(
        self,
        measure: str = "satisficing_regret",
        *,
        ax: "Axes | None" = None,
        band: BandLike = "se",
        log: Log = None,
        math: bool = False,
    ) -> "Axes":
        """Each policy's mean curve in a `band`, above a note that says what they show.

        A number field of a `Rule` is a measure too, and is drawn for the policies that have it.

        `band` is "se" for one standard error, a confidence such as 0.95, two quantiles such as (0.1, 0.9), which
        need `simulate(..., curves=True)`, or None. `log` names the logarithmic axes: "x", "y", "xy", or False for
        neither. By default x is, if the checkpoints are. With `math`, what a label has between two `$` is maths.
        """
        from .plots import Options, plot_curves

        title = title_of(check_curve(measure, self.values()), self.values())
        drawn = {label: runs for label, runs in self.items() if has_curve(measure, runs)}
        shown, curves = as_band(band), {}
        for label, runs in drawn.items():
            curve = runs._curve(measure)
            curves[label] = shown.around(
                measure, curve.mean, curve.se, runs._units, curve._curves, curve.final
            )
        policies = {label: spelling(runs._options) for label, runs in self.items()}
        note = shown.note(self._sample(), max(runs._units for runs in self.values()))
        gaps = np.isnan([curve.mean for curve in curves.values()])
        if gaps.all():
            raise ValueError(
                f"{measure} is None or NaN in some run at every checkpoint, so it has no mean to plot"
            )
        note += [f"A gap is where {measure} has no value in some run."] * bool(gaps.any())
        options = Options(note + sentence(self._terms([measure])), bool(shown.quantiles), log, math)
        return plot_curves(ax, self.problem, self.steps, curves, policies, title, options)

    def boxplot(
        self,
        measure: str = "satisficing_regret",
        *,
        ax: "Axes | None" = None,
        log: bool | None = None,
        math: bool = False,
    ) -> "Axes":
        """Each policy's `measure` at the horizon: its quartiles, whiskers from 5% to 95%, and the mean.

        `log` says whether the axis is logarithmic. By default it is, if a long tail would squeeze the boxes.
        `math` is that of `plot`.
        """
        from .boxes import plot_boxes

        title = title_of(check_final(measure, self.values()), self.values())
        return plot_boxes(
            ax, self._runs, measure, title, self._sample(), sentence(self._terms([measure])), log, math
        )

    def save(self, path: PathLike) -> None:
        """Write everything to one .npz file, which `load` reads. An old file survives a failed write."""
        write_result(path, self._plan, self._runs, self._stream_version)

    def _printed(self) -> Table:
        return self.table(with_requested([*self._usual(), *self._shown()], self.values()))
