"""The options that say how to read a log."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from .._base.checks import choice
from .._base.text import brief
from .failures import plain
from .sheet import fold


class LogOptions(TypedDict, total=False):
    arm: str | None
    reward: str | None
    failed: str | None
    counts: str | Mapping[str, float] | None
    trials: str | None
    columns: Sequence[str] | None
    decimal: str | None
    ok: object
    where: Mapping[str, object] | None
    encoding: str | None
    sheet: str | None


def as_cells(given: object) -> set[str]:
    return set(map(plain, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))


def expected_names(options: LogOptions) -> set[str]:
    """What the header should hold, so that it can be told from a title."""
    for key in options:
        choice("log option", key, LogOptions.__annotations__)
    if isinstance(options.get("columns"), str):
        raise TypeError("columns must be a list of column names")
    if not isinstance(options.get("where") or {}, Mapping):
        raise TypeError("where must give columns and their cells, as in {'metric': 'duration'}")
    try:
        "".encode(options.get("encoding") or "utf-8")
    except LookupError:
        raise ValueError(f"unknown encoding {brief(options['encoding'])}; try one such as 'cp1251'") from None
    named = options.get("columns") or (options.get("arm") or "arm", options.get("reward") or "reward")
    return set(map(fold, named))
