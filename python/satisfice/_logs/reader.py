"""Scores a reading against a target, and gives an account of it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .._base.containers import labels
from .._base.text import as_typed, brief, counted, listing
from .._base.warn import warn_user
from .._problems.arms import Empirical
from .._problems.prices import checked_price, read_prices
from .._problems.target import Target
from .doubts import sounds_finer_than_seconds, sounds_unwanted
from .options import LogOptions
from .reading import Kept, Reading, Source
from .sample import Sample
from .sheet import for_each


@dataclass(frozen=True)
class Log:
    samples: dict[str, Sample]
    notes: list[str]
    read: tuple[str, ...] = ()
    prices: dict[str, float] | None = None  # As they were given, or the means of a column of them.
    failure: float | None = None  # What a failed call scores, if a column marks them.
    is_finer_than_seconds: bool = False  # By the name of its column of values.

    def arms(self) -> dict[str, Empirical]:
        return for_each(Sample.arm, self.samples)


def read_log(
    source: Source,
    target: Target,
    options: LogOptions,
    *,
    directed: bool = True,
    live: bool = False,
    warn: bool = True,
    prices: Mapping[str, float] | str | None = None,
) -> Log:
    """`directed` is whether the user said which way is better. A `live` target also serves later failures."""
    if options.get("failed") is not None:
        target.failure_score()
    price, listed = (prices, None) if isinstance(prices, str) else (None, _price_list(prices))
    reading = source.reading(options, price) if isinstance(source, Kept) else Reading(source, options, price)
    layout, seen = reading.layout, reading.seen
    if layout.holds_averages and target.within is not None:
        raise ValueError(
            f"{brief(reading.column)} sums up each row's calls, so it cannot show how many were within "
            f"{as_typed(target.within)}; use a log with a row for each call, or a target for the mean"
        )
    failure = None if layout.failed is None else target.failure_score()
    failing = reading.sentinels if layout.failed == layout.reward is not None else []
    samples = {name: sample.scored(target, failing) for name, sample in reading.samples.items()}
    notes = reading.notes + _unseen_failures(reading, samples, target)
    notes += [] if failing else _sentinels(reading, samples, target)
    if any(sample.failures for sample in samples.values()):
        target.check_failures()
    if target.failure_as is not None and layout.failed is None and not live:
        notes.append("failure_as has no effect on the log until you name the column of failures with failed=")
    warned = notes * warn
    if not directed and (target.within is not None or sounds_unwanted(reading.column)):
        # This is a slip in the call and not in the log, so it always warns, unless an agent is about to refuse it.
        notes.append(target.doubt_of_direction())
        warned += notes[-1:] * (not live)
    for note in warned:
        warn_user(note)
    if price is not None:
        listed = {name: float(f"{seen.spent[name] / n:.12g}") for name, n in seen.priced.items() if n}
    priced = dict(zip(samples, read_prices(list(samples), listed) or (), strict=False)) or None
    account = _account(reading, samples, target, failing)
    return Log(samples, notes, account, priced, failure, sounds_finer_than_seconds(reading.column))


def _price_list(prices: Mapping[str, float] | None) -> dict[str, float] | None:
    """It is checked before the log is read, which can take long."""
    if prices is None:
        return None
    if (names := labels(prices)) is None:
        raise TypeError(f"prices must give each arm's price by name, or name a column, not {brief(prices)}")
    # A log's names have lost the spaces around them too.
    return {name.strip(): checked_price(name, x) for name, (_, x) in zip(names, prices.items(), strict=True)}


def _unseen_failures(reading: Reading, samples: dict[str, Sample], target: Target) -> list[str]:
    """Suspects are cleared where they all got 0, and nothing is worse."""
    marked = [f"{s.suspects:,} of {s.size:,} for {brief(name)}" for name, s in samples.items() if s.suspects]
    if not marked:
        return []
    if not (
        reading.seen.suspects_paid
        or target.minimize
        or any(s.values[0] < 0 for s in reading.samples.values())
    ):
        samples.update({name: replace(sample, suspects=0) for name, sample in samples.items()})
    columns = sorted(
        name for (name, named), marks in reading.seen.marks.items() if marks.failures and not named
    )
    return [
        f"the column {' or '.join(map(brief, columns[:5]))} seems to mark failed calls ({listing(marked, 10, str)}), "
        "and their values were taken as they stand; name it with failed= and say what a failure counts as, "
        "or list its harmless cells with ok="
    ]


def _sentinels(reading: Reading, samples: dict[str, Sample], target: Target) -> list[str]:
    """Those that flatter an arm are added to its suspects."""
    notes = []
    for value in reading.sentinels:
        flatters, shown = (value <= 0) == target.minimize, as_typed(value)
        if value == 0 and (not flatters or reading.seen.suspects):
            continue
        counts = {name: int(s.counts[s.values == value].sum()) for name, s in reading.samples.items()}
        for name, count in counts.items():
            samples[name] = replace(samples[name], suspects=max(samples[name].suspects, count * flatters))
        marked = [f"{count:,} for {brief(name)}" for name, count in counts.items() if count]
        can_name = reading.column and reading.layout.failed is None
        notes.append(
            f"the value {shown} seems to stand for failed calls ({listing(marked, 10, str)}), and was taken as it "
            f"stands; {f'count them as failures with failed={reading.column!r}' if can_name else 'correct them'}, "
            f"or declare it real with ok={shown}"
        )
    return notes


def _account(
    reading: Reading, samples: dict[str, Sample], target: Target, failing: list[float]
) -> tuple[str, ...]:
    seen, size = reading.seen, sum(sample.size for sample in samples.values())
    rows = counted(seen.rows, "row") + f" ({counted(size, 'observation')})" * (size != seen.rows)
    rows += f" in {reading.files:,} files" * (reading.files > 1)
    failures = "no column was named for them" if reading.layout.failed is None else "none"
    if count := sum(sample.failures for sample in samples.values()):
        cells = sum((marks.failures for (_, named), marks in seen.marks.items() if named), Counter[str]())
        kinds = [f"{brief(cell)} ({n:,})" for cell, n in sorted(cells.items(), key=lambda x: (-x[1], x[0]))]
        marked = listing(kinds, 8, str) or " or ".join([*map(as_typed, failing), "a missing value"])
        score = "a miss" if target.within is not None else as_typed(target.failure_score())
        failures = f"{count:,}, marked by {marked}; each counts as {score}"
    return (
        f"Read {rows}, with {counted(len(samples), 'arm')}: {listing(samples, 10)}.",
        f"Columns: {reading.layout}.",
        f"Failures: {failures}.",
        f"Target: {target}, {'lower' if target.minimize else 'higher'} is better.",
    )
