"""The options that say how to read a log."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from .._base.checks import choice, flag
from .._base.text import brief
from .cells import label
from .sheet import fold, literal


class LogOptions(TypedDict, total=False):
    arm: str | None
    reward: str | None
    failed: str | Sequence[str] | None
    counts: str | Mapping[str, float] | None
    trials: str | None
    columns: Sequence[str] | None
    decimal: str | None
    ok: object
    where: Mapping[str, object] | None
    encoding: str | None
    sheet: str | None
    harmless: str | Sequence[str] | None
    cumulative: bool | None
    price_per: str | None


def plain(cell: object) -> str:
    """A cell as it is matched: 'OK' is 'ok', and '200.0' is 200."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", label(cell).casefold())


def as_list(given: object) -> list[str]:
    """One name or cell, or several."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(map(label, given))
    return [] if given is None else [label(given)]


def as_cells(given: object) -> set[str]:
    return set(map(plain, [""] if given is None else as_list(given)))


def ok_cells(options: LogOptions, column: str) -> set[str] | None:
    """The cells of this column that the user lists as fine. '4xx' stands for the codes from 400 to 499."""
    if isinstance(given := options.get("ok"), Mapping):
        given = next((cells for name, cells in given.items() if fold(name) == fold(column)), None)
    if given is None:
        return None
    cells = as_cells(given)
    return cells | {str(code) for code in range(100, 600) if f"{code // 100}xx" in cells}


def also_failed(options: LogOptions, column: str, fine: Sequence[str] | None = None) -> str:
    """The options that add a column of failures, and its `fine` cells, to those that are given."""
    named, given = as_list(options.get("failed")), options.get("ok")
    old: dict[str, object] = dict(given) if isinstance(given, Mapping) else dict.fromkeys(named, given)
    lists = {
        name: sorted(as_list(cells)) for name, cells in (old | {column: fine}).items() if cells is not None
    }
    failed = [*(name for name in named if fold(name) != fold(column)), column]
    ok = f" and ok={lists if len(failed) > 1 else lists.get(column)}" if lists else ""
    return f"failed={literal(failed)}{ok}"


def check_options(options: LogOptions) -> None:
    for key in options:
        choice("log option", key, LogOptions.__annotations__)
    if isinstance(options.get("columns"), str):
        raise TypeError("columns must be a list of column names")
    if not isinstance(options.get("where") or {}, Mapping):
        raise TypeError("where must give columns and their cells, as in {'metric': 'duration'}")
    if isinstance(ok := options.get("ok"), Mapping):
        for name in ok:
            choice("column of failures", fold(name), list(map(fold, as_list(options.get("failed")))))
    flag("cumulative", options.get("cumulative") or False)
    choice("price_per", options.get("price_per") or "call", ("call", "row"))
    try:
        "".encode(options.get("encoding") or "utf-8")
    except LookupError:
        raise ValueError(f"unknown encoding {brief(options['encoding'])}; try one such as 'cp1251'") from None


def expected_names(options: LogOptions) -> set[str]:
    """What the header should hold, so that it can be told from a title."""
    named = options.get("columns") or (options.get("arm") or "arm", options.get("reward") or "reward")
    return set(map(fold, named))


def named_columns(options: LogOptions, price: str | None) -> set[str]:
    given = (options.get(key) for key in ("failed", "counts", "trials", "where", "harmless"))
    return expected_names(options) | {fold(name) for each in (price, *given) for name in as_list(each)}
