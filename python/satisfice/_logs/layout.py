"""Works out which columns hold what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from .._base.checks import choice, number, unknown
from .._base.text import brief, listing
from .failures import may_mark_failures
from .numbers import is_number
from .sheets import Sheet, fold

_BOOKKEEPING = re.compile(r"|unnamed:.*|#|t|time|timestamp|date|day|step|round|trial|run|row|index|(.*_)?id")
# Such names belong to a log with a row for each observation, even if all its cells are numbers.
_NOT_AN_ARM = re.compile(
    rf"{_BOOKKEEPING.pattern}|reward|successes|trials|count|variant|group|bucket|provider|model|action|item|option"
    r"|value|score|outcome|result|converted|click(ed|s)?|latency(_m?s)?"
)
_COUNT_COLUMN = ("count", "counts", "n", "weight", "frequency", "trials")


class LogOptions(TypedDict, total=False):
    arm: str | None
    reward: str | None
    failed: str | None
    counts: str | Mapping[str, float] | None
    trials: str | None
    columns: Sequence[str] | None
    decimal: str | None


@dataclass
class Layout:
    """Column numbers. One of `reward`, `wide` and `tallies` says where the values are."""

    arm: int | None = None
    reward: int | None = None
    repeats: int | None = None  # How many observations a row stands for.
    trials: int | None = None  # Then `reward` counts the successes among them.
    wide: list[int] = field(default_factory=list)  # A column for each arm.
    tallies: dict[int, float] = field(default_factory=dict)  # A column of counts for each value.
    failed: int | None = None
    suspects: list[int] = field(default_factory=list)  # They look like `failed`, but were not named.
    notes: list[str] = field(default_factory=list)

    def numeric(self) -> list[int]:
        return [
            c for c in (self.reward, self.repeats, self.trials, *self.wide, *self.tallies) if c is not None
        ]


def expected_names(options: LogOptions) -> set[str]:
    """What the header should hold, so that it can be told from a title."""
    for key in options:
        choice("log option", key, LogOptions.__annotations__)
    if isinstance(options.get("columns"), str):
        raise TypeError("columns must be a list of column names")
    named = options.get("columns") or (options.get("arm") or "arm", options.get("reward") or "reward")
    return set(map(fold, named))


class _Header:
    def __init__(self, names: list[str]) -> None:
        self.names, self.folded = names, [fold(name) for name in names]

    def find(self, name: str) -> int:
        matches = [i for i, own in enumerate(self.names) if own == name]
        matches = matches or [i for i, own in enumerate(self.folded) if own == fold(name)]
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} columns are named {brief(name)}")
        if not matches:
            raise ValueError(unknown("column", name, self.names))
        return matches[0]

    def optional(self, name: str | None) -> int | None:
        return None if name is None else self.find(name)


def plan_layout(sheet: Sheet, options: LogOptions) -> Layout:
    header = _Header(sheet.header)
    long_options = [
        key for key in options if key not in ("columns", "decimal") and dict(options)[key] is not None
    ]
    if columns := options.get("columns"):
        if long_options:
            raise ValueError(f"columns names a column for each arm, which does not go with {long_options[0]}")
        return Layout(wide=list(dict.fromkeys(map(header.find, columns))))
    if long_options or "arm" in header.folded:
        return _long(header, options)
    names = sheet.header[: max(i + 1 for i, name in enumerate(["x", *sheet.header[1:]]) if name)]
    if sheet.header_place != "the header" and any(map(is_number, names)):
        raise ValueError(
            f"{sheet.header_place} holds numbers, not a header; add one, or name the arms with columns"
        )
    for name in names:
        if _NOT_AN_ARM.fullmatch(fold(name)) or len(names) == 1:
            raise ValueError(
                f"there is no column 'arm' among {listing(names)}; name the columns with arm and reward, "
                "or, for a column for each arm, with columns"
            )
    return Layout(wide=[header.find(name) for name in names])


def _long(header: _Header, options: LogOptions) -> Layout:
    layout = Layout(
        arm=header.find(options.get("arm") or "arm"), failed=header.optional(options.get("failed"))
    )
    counts, layout.trials = options.get("counts"), header.optional(options.get("trials"))
    if isinstance(counts, Mapping):
        if options.get("reward") or layout.failed is not None or layout.trials is not None or not counts:
            raise ValueError(
                "counts must give each column's value, and does not go with reward, trials or failed"
            )
        layout.tallies = {header.find(name): number(f"counts[{name!r}]", x) for name, x in counts.items()}
        return layout
    layout.repeats = header.optional(counts)
    if layout.trials is not None and (layout.repeats is not None or layout.failed is not None):
        raise ValueError("trials does not go with counts or failed")
    used = (layout.arm, layout.failed, layout.repeats, layout.trials)
    spare = {name: i for i, name in enumerate(header.folded) if name and i not in used}
    if options.get("reward") or "reward" in spare:
        layout.reward = header.find(options.get("reward") or "reward")
    elif spare.keys() >= {"successes", "trials"} and layout.repeats is None and layout.failed is None:
        layout.reward, layout.trials = spare["successes"], spare.pop("trials")
    elif len(spare) == 1 and not _BOOKKEEPING.fullmatch(next(iter(spare))):
        [layout.reward] = spare.values()
    else:
        raise ValueError(
            f"there is no column 'reward' among {listing(header.names)}; name it with reward, "
            "or, for a column of counts for each value, give the values with counts"
        )
    if layout.reward in used:
        raise ValueError(f"the column {brief(header.names[layout.reward])} is named for two things")
    spare.pop(header.folded[layout.reward], None)
    if layout.repeats is None and layout.trials is None:
        if set(spare) == {"count"}:
            layout.repeats = spare.pop("count")
        for name in spare.keys() & _COUNT_COLUMN:
            layout.notes.append(
                f"each row was read as one observation; if {name!r} counts them, name it with counts or trials"
            )
    if layout.failed is None:
        layout.suspects = [i for name, i in spare.items() if may_mark_failures(name)]
    return layout
