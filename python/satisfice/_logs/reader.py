"""Scores a reading against a target, and gives an account of it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._base.checks import Floats
from .._base.containers import labels
from .._base.text import as_typed, brief, counted, listing
from .._base.warn import warn_user
from .._problems.arms import Empirical
from .._problems.bars import Bars
from .._problems.prices import checked_price, read_prices
from .._problems.target import Target
from .doubts import check_direction, check_doubts, check_failure_as
from .names import sounds_finer_than_seconds
from .options import LogOptions
from .prices import Unlike, unlike_requests
from .reading import Kept, Reading
from .sample import Sample, scores
from .sheet import fold, for_each
from .sources import Source


@dataclass(frozen=True)
class History:
    """An arm's rows in the order of their times. Without `counts`, each is one call."""

    times: Floats
    scores: Floats
    counts: Floats | None
    show: Callable[[float], str]


@dataclass(frozen=True)
class Log:
    samples: dict[str, Sample]
    notes: list[str]
    read: tuple[str, ...] = ()
    prices: dict[str, float] | None = None  # As they were given, or the means of a column of them.
    failure: float | None = None  # What a failed call scores, if a column marks them.
    is_finer_than_seconds: bool = False  # By the name of its column of values.
    unlike: Unlike | None = None
    histories: dict[str, History] | None = field(default=None, repr=False)
    target: Target | None = None  # What it was scored against.

    def arms(self) -> dict[str, Empirical]:
        return for_each(Sample.arm, self.samples)


def read_log(
    source: Source,
    target: Target | Mapping[str, Any],
    options: LogOptions,
    *,
    directed: bool = True,
    live: bool = False,
    advising: bool = False,
    prices: Mapping[str, float] | str | None = None,
    bars: Bars | None = None,
) -> Log:
    """`directed` is whether the user said which way is better. A `live` target also serves later failures.

    Advice prints its notes, and has words of its own for unlike requests and for an arm that has got worse.
    With `bars`, the target is that of the easiest, and the samples keep the log's own values.
    A target that lacks its level is given as its other parts, and an agent's log has the rest.
    """
    if isinstance(target, Target):
        if not directed and target.within is not None:
            raise ValueError(target.doubt_of_direction())
        if options.get("failed"):
            target.failure_score()  # It is checked before the log is read, which can take long.
    price, listed = (prices, None) if isinstance(prices, str) else (None, _price_list(prices))
    reading = (
        source.reading(options, price)
        if isinstance(source, Kept)
        else Reading(source, options, price, advising, not isinstance(target, Target))
    )
    target = _completed(target, reading, directed)
    is_marked = options.get("failed") or (
        reading.seen.agent_log and {target.within, target.failure_as} != {None}
    )
    failure = target.failure_score() if is_marked else None
    notes = reading.notes + check_doubts(reading, target)
    if failure is None and target.failure_as is not None and not live:
        check_failure_as(reading)
    scoring = replace(target, within=None, failure_as=bars.failed_draw(target.failure_as)) if bars else target
    samples = {name: sample.scored(scoring, reading.failing) for name, sample in reading.samples.items()}
    if any(sample.failures for sample in samples.values()):
        target.check_failures()
    seen, unlike = reading.seen, None
    if price is not None:
        paid = seen.kept.prices()
        listed = {name: float(f"{paid[arm]:.12g}") for name, arm in seen.arms.items() if arm in paid}
        unlike = (
            unlike_requests(seen.survey, list(seen.arms), listed, price)
            if reading.layout.kind == "call"
            else None
        )
    elif seen.agent_log and listed is None:
        listed = seen.agent_log.prices(samples)
    priced = dict(zip(samples, read_prices(list(samples), listed) or (), strict=False)) or None
    if unlike and not advising:
        raise ValueError(unlike.message)
    for note in () if advising else notes:
        warn_user(note)
    return Log(
        samples,
        notes,
        read=_account(reading, samples, target, bars),
        prices=priced,
        failure=failure,
        is_finer_than_seconds=sounds_finer_than_seconds(reading.column),
        unlike=unlike,
        histories=_histories(reading, target) if advising and seen.times else None,
        target=target,
    )


def _completed(target: Target | Mapping[str, Any], reading: Reading, directed: bool) -> Target:
    # The agent's target is about its rewards, and no other column.
    agents = reading.seen.agent_log if fold(reading.column) == "reward" else None
    if not isinstance(target, Target):
        assert agents is not None
        return agents.target(target)
    if not directed:
        check_direction(reading, target)
    return agents.completed(target, directed) if agents else target


def _price_list(prices: Mapping[str, float] | None) -> dict[str, float] | None:
    """Checks the prices that are given by name, before the log is read, which can take long."""
    if prices is None:
        return None
    if (names := labels(prices)) is None:
        raise TypeError(f"prices must give each arm's price by name, or name a column, not {brief(prices)}")
    # A log's names have lost the spaces around them too.
    return {name.strip(): checked_price(name, x) for name, (_, x) in zip(names, prices.items(), strict=True)}


def _histories(reading: Reading, target: Target) -> dict[str, History]:
    seen, found = reading.seen, {}
    names = list(seen.arms)
    for arm, rows in seen.kept.timelines().items():
        rows = rows[~np.isnan(rows[:, 0])]
        times, values, *counts = rows[rows[:, 0].argsort(kind="stable")].T.copy()
        found[names[arm]] = History(
            times, scores(values, target, reading.failing), next(iter(counts), None), seen.times[0].show
        )
    return found


def _account(
    reading: Reading, samples: dict[str, Sample], target: Target, bars: Bars | None
) -> tuple[str, ...]:
    seen, size, columns = reading.seen, sum(sample.size for sample in samples.values()), str(reading.layout)
    rows = counted(seen.rows, "row") + f" ({counted(size, 'observation')})" * (size != seen.rows)
    rows += f" in {len(reading.paths):,} files" * (len(reading.paths) > 1)
    if seen.totals:
        columns = columns if seen.totals.averaged else columns.replace("totals in ", "successes in ", 1)
        columns += "; each price is its row's total" * seen.totals.has_row_prices
    failures = "none" if reading.layout.failed else "no column was named for them"
    if count := sum(sample.failures for sample in samples.values()):
        cells = sum((marks.failures for marks in seen.marks.values()), Counter[str]())
        kinds = [f"{brief(cell)} ({n:,})" for cell, n in sorted(cells.items(), key=lambda x: (-x[1], x[0]))]
        others = (
            [*map(as_typed, reading.failing), "a missing value"]
            if reading.layout.marks != reading.layout.failed
            else []
        )
        marked = " or ".join(filter(None, [listing(kinds, 8, str), *others]))
        score = "a miss" if target.within is not None else as_typed(target.failure_score())
        failures = f"{count:,}{f', marked by {marked}' * bool(marked)}; each counts as {score}"
    wanted = f"{as_typed(100 * target.level)}% of outcomes {bars}" if bars else target
    return (
        f"Read {rows}, with {counted(len(samples), 'arm')}: {listing(samples, 10)}.",
        f"Columns: {columns}.",
        f"Failures: {failures}.",
        f"Target: {wanted}, {'lower' if target.minimize else 'higher'} is better.",
    )
