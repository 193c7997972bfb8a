"""What a table knows of a column beyond its name, and which of the column's entries are best."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from .._base.checks import choice
from .._base.text import brief

Best: TypeAlias = Literal["min", "max"] | None
Bold: TypeAlias = bool | Mapping[str, Best]


@dataclass(frozen=True)
class About:
    # A "group" splits the rows into those that compete. A "name" is shown as a heading is. A "bound" belongs to
    # the estimate before it, and "p" is a p-value.
    role: Literal["group", "name", "bound", "p"] | None = None
    measure: str | None = None
    # One for the column, or one for each group.
    best: Best | Mapping[Any, Best] = None
    # In a pivot: what was swept, and the value that heads the column.
    over: str | None = None
    key: str | float | None = None


_NOTHING = About()


class Heading(str):
    """A column's name. It carries its `about` into any table that a user builds from another's columns."""

    about: About

    def __new__(cls, name: str, about: About = _NOTHING) -> Self:
        heading = super().__new__(cls, name)
        heading.about = about
        return heading


def about(column: str) -> About:
    return column.about if isinstance(column, Heading) else _NOTHING


def plain_name(column: str) -> str:
    return str(column) if isinstance(column, Heading) else column


def directions(columns: Sequence[str], bold: Bold) -> list[Best | Mapping[Any, Best]]:
    """Which end of each column is best: as `bold` says of the column or its measure, or else as is known."""
    if not isinstance(bold, bool | np.bool_ | Mapping):
        raise TypeError(
            f"bold must be true, false or a mapping such as {{'regret': 'min'}}, not {brief(bold)}"
        )
    if not isinstance(bold, Mapping) and not bold:
        return [None] * len(columns)
    said = bold if isinstance(bold, Mapping) else {}
    names = dict.fromkeys(str(name) for column in columns for name in (column, about(column).measure) if name)
    for name, best in said.items():
        choice("column", name, names)
        if best not in ("min", "max", None):
            raise ValueError(f"the best of {brief(name)} must be 'min', 'max' or None, not {brief(best)}")
    found = [said.get(name, said.get(about(name).measure or name, about(name).best)) for name in columns]
    if not said and not any(found):
        raise ValueError(
            "no column of this table has a known best; say which end is, as in bold={column: 'min'}"
        )
    return found


def best_rows(
    entries: Mapping[int, tuple[float, float]], groups: Sequence[Hashable], best: Best | Mapping[Any, Best]
) -> set[int]:
    """`entries` has each row's number, exact and as printed. What prints as well as the best ties with it."""
    rivals: dict[Hashable, dict[int, tuple[float, float]]] = {}
    for row, (exact, printed) in entries.items():
        end = best.get(groups[row]) if isinstance(best, Mapping) else best
        if end and not math.isnan(exact):
            sign = 1 if end == "min" else -1
            rivals.setdefault(groups[row], {})[row] = sign * exact, sign * printed
    rows: set[int] = set()
    for group in rivals.values():
        lowest, as_printed = min(group.values())
        rows |= {row for row, (exact, printed) in group.items() if exact == lowest or printed <= as_printed}
    return rows
