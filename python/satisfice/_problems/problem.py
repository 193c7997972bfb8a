"""A set of arms, and the level that is good enough."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, cast

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, flag, floats, number, positive, whole
from .._base.text import as_typed, brief
from .arms import Arm, Bernoulli, Gaussian
from .bars import Bars, Within, is_list, read_bars
from .building import Means, build_arms, default_noise, first_arms, named_arms, read_arms, read_sds
from .families import read_family, with_mean
from .from_scipy import Distribution
from .prices import Prices, read_price_table
from .survival import Bar, chances, read_bar
from .tables import (
    Names,
    check_same_rows,
    is_table,
    read_changes,
    read_instances,
    read_level,
)
from .target import Target
from .variation import Variation

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .._logs import LogOptions, Source

    Changes: TypeAlias = Mapping[int, ArrayLike | Mapping[str, float]]


@dataclass(frozen=True, init=False, repr=False)
class Problem:
    """Arms, given as a list or by name, and the `level` that an arm's mean should reach.

    An arm is one of our distributions, or one of SciPy's such as `scipy.stats.poisson(3)`.

    With `minimize`, lower is better and a mean should be at most `level`. `noise` is the scale σ that
    policies assume. It defaults to the largest standard deviation among the arms; to ½ when all rewards
    are 0 or 1; and to 1 when every arm is constant. `identify` raises that default where its `delta` needs more.

    With `within`, a pull pays 1 if its reward is as good as that, and else 0, and `level` is the share wanted. Say
    with `minimize` which way is better. The problem then has those Bernoulli arms, for which higher is better.

    `within` may be a list, with a bar for each step, wrapping round. `means` then has a row for each distinct bar, in the
    order of their first steps. A `Rule` and `threshold-ucb` see the step's bar and the arms' draws, but with `censored`
    only the draws that fall short.

    `prices` are what a pull of each arm costs, by name or in the arms' order. `sat-route` and `cheapest-ucb` choose by
    them, and `mean_price` measures what any policy paid.

    In a problem from `instances` or `changing`, `arms` are those of run 0 at step 1. If the instances differ in
    their `level` or their `prices`, that is a tuple with an entry for each instance.
    """

    names: tuple[str, ...]
    arms: tuple[Arm, ...]
    level: float
    minimize: bool
    noise: float
    prices: tuple[Any, ...] | None = None
    # With one, `arms` are those of run 0 at step 1.
    _variation: Variation | None = field(default=None, init=False)
    # With one, the arms are chances of clearing it.
    _bar: Bar | None = field(default=None, init=False, compare=False)
    # With a bar for each step, the arms are the chances at step 1, and `_drawn` has those that are drawn from.
    _bars: Bars | None = field(default=None, init=False)
    _drawn: "Problem | None" = field(default=None, init=False)
    _read: tuple[str, ...] = field(default=(), init=False, compare=False)
    # A file or an old pickle does not say.
    _noise_was_given: bool | None = field(default=None, init=False, compare=False)

    def __init__(
        self,
        arms: Iterable[Arm | Distribution] | Mapping[str, Arm | Distribution],
        level: float,
        *,
        minimize: bool | None = None,
        noise: float | None = None,
        within: Within = None,
        censored: bool = False,
        prices: Prices = None,
    ) -> None:
        named = named_arms(arms, "arms")
        if bars := read_bars(within, censored, minimize, number("level", level), noise):
            drawn = Problem(named, 0, minimize=bars.minimize, noise=1)
            vars(self).update(vars(drawn._against(bars, level, noise)._priced(prices)))
            return
        bar = None if within is None else read_bar(within, minimize, level, noise)
        named = read_arms(named, bar)
        if bar is not None:
            vars(self)["_bar"], minimize = bar, False
        vars(self).update(
            names=tuple(named),
            arms=tuple(named.values()),
            level=number("level", level),
            minimize=minimize is not None and flag("minimize", minimize),
            noise=default_noise(list(named.values())) if noise is None else positive("noise", noise),
            _noise_was_given=noise is not None,
        )
        self._priced(prices)

    @classmethod
    def gaussian(
        cls,
        means: Means,
        level: float,
        *,
        sd: float | Means = 1.0,
        minimize: bool | None = None,
        noise: float | None = None,
        within: Within = None,
        censored: bool = False,
        prices: Prices = None,
    ) -> "Problem":
        """Gaussian arms. `sd` is one number for all of them, or one for each: by name if both have names."""
        named = named_arms(means, "means")
        return cls(
            build_arms(Gaussian, named, read_sds(means, sd, len(named))),
            level,
            minimize=minimize,
            noise=noise,
            within=within,
            censored=censored,
            prices=prices,
        )

    @classmethod
    def bernoulli(
        cls,
        means: Means,
        level: float,
        *,
        minimize: bool | None = None,
        noise: float | None = None,
        within: Within = None,
        censored: bool = False,
        prices: Prices = None,
    ) -> "Problem":
        """Arms that pay 1 with the given probabilities, and otherwise 0."""
        return cls(
            build_arms(Bernoulli, named_arms(means, "means")),
            level,
            minimize=minimize,
            noise=noise,
            within=within,
            censored=censored,
            prices=prices,
        )

    @classmethod
    def instances(
        cls,
        means: "ArrayLike",
        level: "float | ArrayLike",
        *,
        family: str = "gaussian",
        sd: "float | Means | ArrayLike | None" = None,
        minimize: bool | None = None,
        noise: float | None = None,
        within: Within = None,
        censored: bool = False,
        prices: "Prices | ArrayLike" = None,
    ) -> "Problem":
        """Another problem in each run: `means` is instances × arms, and run r plays row r, wrapping round.

        `level` is one number, or one for each row. `family` is "gaussian" (with `sd`, by default 1), "bernoulli",
        "exponential", or a heavy tail such as "lognormal:sigma=1", "pareto:shape=2.5" or "student-t:df=3,scale=0.5".

        `sd` and `prices` may be instances × arms too, or a column with one number for each instance. All instances
        share one `noise`, which by default is the largest that any of them would have.
        """
        check_same_rows(means, by_instance=[level, *filter(is_table, (sd, prices))])
        names, variation = read_instances(means)
        level = read_level(level, variation)
        if bars := read_bars(within, censored, minimize, level, noise):
            drawn = cls._from_means(names, variation, 0, family, sd, bars.minimize, 1, None)
            return drawn._against(bars, level, noise)._priced(prices)
        return cls._from_means(names, variation, level, family, sd, minimize, noise, within)._priced(prices)

    @classmethod
    def changing(
        cls,
        means: "Changes | Sequence[Changes]",
        level: "float | ArrayLike",
        *,
        drift: bool = False,
        family: str = "gaussian",
        sd: "float | Means | ArrayLike | None" = None,
        minimize: bool | None = None,
        noise: float | None = None,
        within: float | None = None,
        prices: "Prices | ArrayLike" = None,
    ) -> "Problem":
        """Arms that change: `means` maps step 1, and each step at which they change, to their means from then on.

        With `drift`, each mean moves in a straight line from one of those steps to the next. A table of
        instances × arms in place of a list gives each instance its own means, and a list of such mappings gives each its
        own steps too. The other options are those of `instances`, but `within` is one bar for all steps.
        """
        if is_list(within):
            raise ValueError("a bar for each step needs arms that stand still; give within as one number")
        names, variation = read_changes(means, drift, level, *filter(is_table, (sd, prices)))
        return cls._from_means(names, variation, level, family, sd, minimize, noise, within)._priced(prices)

    @classmethod
    def _from_means(
        cls,
        names: Names,
        variation: Variation,
        level: Any,
        family: str,
        sd: Any,
        minimize: bool | None,
        noise: float | None,
        within: Any,
    ) -> "Problem":
        arms, variation = first_arms(names, variation, family, sd)
        if within is None:
            return cls._varied(arms, level, minimize, noise, variation)
        bar = read_bar(within, minimize, read_level(level, variation), noise)
        return cls._of_coins(
            list(arms), chances(list(arms.values()), variation, *bar), level, noise
        )._of_shares(bar)

    @classmethod
    def _of_coins(cls, names: Sequence[str], shares: Variation, level: Any, noise: float | None) -> "Problem":
        coins = dict(zip(names, map(Bernoulli, shares.means[0].tolist()), strict=True))
        return cls._varied(coins, level, False, noise, shares)

    def _against(self, bars: Bars, level: Any, noise: float | None) -> "Problem":
        """The threshold bandit that draws from these arms."""
        instances = self._variation or Variation(self._phase_means, has_instances=False)
        problem = Problem._of_coins(self.names, bars.chances(self.arms, instances), level, noise)
        vars(problem).update(_bars=bars, _drawn=self)
        return problem

    @classmethod
    def _varied(
        cls,
        arms: Mapping[str, Arm],
        level: Any,
        minimize: bool | None,
        noise: float | None,
        variation: Variation | None,
    ) -> "Problem":
        problem = cls(arms, 0, minimize=minimize, noise=1 if noise is None else noise)
        vars(problem).update(level=read_level(level, variation), _variation=variation)
        if noise is None:
            vars(problem).update(
                noise=default_noise([arm for _, arm in problem._extremes]), _noise_was_given=False
            )
        return problem

    @classmethod
    def from_log(
        cls,
        log: "Source",
        level: float,
        *,
        minimize: bool | None = None,
        noise: float | None = None,
        within: Within = None,
        censored: bool = False,
        failure_as: float | None = None,
        prices: Mapping[str, float] | str | None = None,
        **options: "Unpack[LogOptions]",
    ) -> "Problem":
        """Arms that resample what a log saw of each.

        `log` is a file (CSV, JSON Lines, JSON, Parquet or xlsx), a list of files, or a pandas or Polars frame.
        With `within`, the target is a share: an observation scores 1 if it is as good as `within`, and
        `level` is the share wanted. Higher is better unless `minimize` is true; with `within`, say which.
        `within` may also be a list, with a bar for each step, and `censored` is as for `Problem`.

        `failure_as` is the value that a failed call counts as. `prices` gives each arm's price by name, or names a
        column of them. `options` say how to read the log: `arm`, `reward`, `failed`, `ok`, `where`, `counts`, `trials`,
        `cumulative`, `price_per`, `columns`, `decimal`, `encoding` and `sheet`. A doubt that could change a mean is an
        error, and `harmless` names the columns in which to pass over it.
        """
        from .._logs import read_log

        if bars := read_bars(within, censored, minimize, number("level", level), noise):
            found = read_log(log, bars.target(level, failure_as), options, prices=prices, bars=bars)
            problem = cls(found.arms(), 0, minimize=bars.minimize, noise=1)._against(bars, level, noise)
            vars(problem)["_read"] = found.read
            return problem._priced(found.prices)
        target = Target(
            level, False if minimize is None else minimize, cast("float | None", within), failure_as
        )
        target.check_noise(noise)
        found = read_log(log, target, options, directed=minimize is not None, prices=prices)
        bar = None if target.within is None else Bar(target.within, target.minimize)
        problem = cls(found.arms(), level, minimize=target.lower_scores_win, noise=noise)._of_shares(bar)
        vars(problem)["_read"] = found.read
        return problem._priced(found.prices)

    @property
    def read(self) -> tuple[str, ...]:
        """If it comes straight from `from_log`, a few lines on what was read: rows, arms, columns and failures."""
        return self._read

    def with_level(self, level: "float | ArrayLike") -> "Problem":
        """The same arms and noise, with another level."""
        check_same_rows(by_instance=[level])
        arms = dict(zip(self.names, self.arms, strict=True))
        problem = Problem._varied(arms, level, self.minimize, self.noise, self._variation)
        if bar := self._bar_at(1):
            read_bar(*bar, problem._levels, None)
        if self._bars:
            vars(problem).update(_bars=self._bars, _drawn=self._drawn)
        return problem._inheriting(self, self.prices)._of_shares(self._bar)

    def at(self, *, run: int = 0, step: int = 1) -> "Problem":
        """The ordinary problem that this run meets at this step, with the same noise."""
        run, step = whole("run", run, 0, limits.RUNS - 1), whole("step", step, 1, limits.HORIZON)
        if (variation := self._variation) is None:
            return self
        sds = [] if variation.sds is None else [variation.sds[run % variation.instances].tolist()]
        first = int(self._bars.starts[self._bars.phase(step)]) if self._bars else step
        arms = map(with_mean, self.arms, variation.at(first, run).tolist(), *sds)
        level = float(self._levels[run % self._levels.size])
        return (
            Problem(dict(zip(self.names, arms, strict=True)), level, minimize=self.minimize, noise=self.noise)
            ._inheriting(self, self._prices_in(run))
            ._of_shares(self._bar_at(step))
        )

    def _bar_at(self, step: int) -> Bar | None:
        return self._bars.at(step) if self._bars else self._bar

    def _of_shares(self, bar: Bar | None) -> "Problem":
        """Records that the means are chances of clearing any `bar`. This changes the problem, which must be new."""
        vars(self).update({"_bar": bar} if bar else {})
        return self

    def _priced(self, prices: Any) -> "Problem":
        """Sets any prices. This changes the problem, which must be new."""
        if prices is not None:
            vars(self)["prices"] = read_price_table(self.names, prices, self._variation)
        return self

    def _inheriting(self, other: "Problem", prices: tuple[Any, ...] | None) -> "Problem":
        """For a new problem that is made from `other`: sets its prices, and whether the user chose the noise."""
        vars(self).update({"prices": prices} if prices else {}, _noise_was_given=other._has_own_noise)
        return self

    def _with_noise(self, noise: float) -> "Problem":
        vars(problem := copy.copy(self)).update(noise=noise)
        return problem

    @property
    def within(self) -> float | tuple[float, ...] | None:
        """What a reward must be as good as, at all steps or at each. If there is such a bar, the means are shares."""
        if self._bars:
            return tuple(self._bars.within.tolist())
        return self._bar.within if self._bar else None

    @property
    def censored(self) -> bool:
        """Whether a draw that reaches its bar is hidden."""
        return self._bars is not None and self._bars.censored

    @cached_property
    def means(self) -> Floats:
        """Each arm's true mean, in the user's units. Instances and then changes or bars each add an axis in front.

        An instance with fewer changes than another repeats its last means.
        """
        if self._variation is not None:
            return self._variation.as_given()
        return floats("means", [arm.mean for arm in self.arms])

    @property
    def case(self) -> Literal["realizable", "borderline", "not realizable", "mixed"]:
        """Whether the best mean is better than the level, equal to it, or worse; "mixed" if that varies."""
        variation, means, levels = self._variation, self._sign * self._phase_means, self._sign * self._levels
        levels = levels if variation is None else variation.for_each_row(levels)
        above, below = excess(means.max(axis=1), levels) > 0, excess(levels, means.max(axis=1)) > 0
        if above.all():
            dips = variation and variation.drift and variation.dips_between_phases(means - levels[:, None])
            return "mixed" if dips else "realizable"
        return "not realizable" if below.all() else "mixed" if (above | below).any() else "borderline"

    @property
    def _phase_means(self) -> Floats:
        """A row for each phase of each instance."""
        return self.means[None] if self._variation is None else self._variation.means

    @cached_property
    def _first_means(self) -> Floats:
        """Instances × arms, at step 1."""
        variation = self._variation
        return self._phase_means[variation.firsts] if variation and self._changes else self._phase_means

    @cached_property
    def _levels(self) -> Floats:
        """One for each instance."""
        return np.full(self._variation.instances if self._variation else 1, self.level)

    @property
    def _instances(self) -> int:
        return self._levels.size

    @property
    def _bulk(self) -> tuple[Any, ...]:
        """The large parts, which the same problem at another level shares."""
        return self.arms

    @property
    def _shape(self) -> tuple[int, ...]:
        """The shape of a run's pulls."""
        return (len(self.arms),)

    @cached_property
    def _prices(self) -> Floats:
        """A row for each instance, or one for all. Without prices, it has none."""
        return np.array(self.prices or (), np.float64).reshape(-1, len(self.arms))

    def _prices_in(self, run: int) -> tuple[float, ...] | None:
        return self.prices and tuple(self._prices[run % len(self._prices)].tolist())

    @property
    def _changes(self) -> bool:
        """Whether any instance does. A bar for each step counts as a change."""
        return self._variation is not None and (self._variation.starts.size > 1 or self._bars is not None)

    @property
    def _chances(self) -> int:
        """Arms × distinct bars, or 0 without a bar for each step."""
        return len(self.arms) * self._bars.starts.size if self._bars else 0

    @property
    def _drifts(self) -> bool:
        return self._variation is not None and self._variation.drift

    @cached_property
    def _extremes(self) -> list[tuple[str, Arm]]:
        """Each arm as it is, or at its least and at its greatest mean, with its largest standard deviation."""
        named = list(zip(self.names, self.arms, strict=True))
        if self._variation is None:
            return named
        sds = [] if self._variation.sds is None else [self._variation.sds.max(axis=0)]
        return [
            (name, with_mean(arm, *numbers))
            for means in (self._phase_means.min(axis=0), self._phase_means.max(axis=0))
            for (name, arm), *numbers in zip(named, means, *sds, strict=True)
        ]

    @property
    def _sign(self) -> float:
        """Inside, higher is always better: values are multiplied by this."""
        return _core.sign(self.minimize)

    @cached_property
    def _gaps(self) -> Floats:
        means = self._sign * self.means
        return excess(means.max(), means)

    @cached_property
    def _shortfalls(self) -> Floats:
        return excess(self._sign * self.level, self._sign * self.means)

    @property
    def _surplus(self) -> float:
        return float(excess(self._sign * self.means, self._sign * self.level).max())

    @cached_property
    def _native(self) -> _core.World:
        arms = [arm._for_core() for arm in self.arms]
        variation = self._variation or Variation(self._phase_means)
        sds = np.empty(0) if variation.sds is None else variation.sds.ravel()
        schedule, prices = (variation.starts, variation.drift), self._prices.ravel()
        bars, drawn, means = self._bars, self._drawn, variation.means.ravel()
        threshold = (drawn._native, bars.heights, bars.cycle, bars.censored) if bars and drawn else None
        return _core.World(arms, means, self._levels, schedule, self.minimize, (sds, prices), threshold)

    def _outside_unit(self) -> str | None:
        """For a message: an arm whose rewards can leave [0, 1], if there is one."""
        for name, arm in self._extremes:
            if (support := arm.support)[0] < 0 or support[1] > 1:
                return f"arm {brief(name)} gives {support[0]:g} to {support[1]:g}"
        return None

    @property
    def _has_own_noise(self) -> bool:
        """Whether the user chose it."""
        if self._noise_was_given is not None:
            return self._noise_was_given
        arms = [arm for _, arm in self._extremes]
        return any(arm.sd == np.inf for arm in arms) or self.noise != default_noise(arms)

    @cached_property
    def _scales(self) -> list[tuple[float, str]]:
        """For each arm, a σ for which it is surely sub-Gaussian, or infinity, and its name."""
        # A coin whose extremes are both certain may be in doubt between them.
        return [
            (0.5 if self._variation and isinstance(arm, Bernoulli) else arm._scale, name)
            for name, arm in self._extremes
        ]

    def _level_text(self) -> str:
        return " to ".join(map(as_typed, sorted({self._levels.min(), self._levels.max()})))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}

    def __repr__(self) -> str:
        minimize = ", minimize=True" if self.minimize else ""
        varied = f", {variation}" if (variation := (self._drawn or self)._variation) else ""
        minimize += f", rewards {bar}" if (bar := self._bar or self._bars) else ""
        varied += ", priced" if self.prices else ""
        return f"Problem({len(self.arms)} arms{varied}, level={self._level_text()}{minimize}, noise={self.noise:g})"


def problem_of_family(
    means: Means, level: float, family: str = "gaussian", sd: float | Means | None = None, **options: Any
) -> Problem:
    make, named = read_family(family, has_sd=sd is not None), named_arms(means, "means")
    return Problem(
        build_arms(make, named, *([] if sd is None else [read_sds(means, sd, len(named))])), level, **options
    )


def excess(high: Floats | float, low: Floats | float) -> Floats:
    """max(high − low, 0), where a few units in the last place count as zero."""
    difference = np.subtract(high, low)
    return np.where(difference > 4 * np.spacing(np.maximum(np.abs(high), np.abs(low))), difference, 0.0)
