"""Options that several commands share, and how their text is read."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from .._base.text import brief

if TYPE_CHECKING:
    from .._logs import LogOptions

# The keys of `LogOptions`, which is not imported until a log is read.
LOG_KEYS = (
    "arm",
    "reward",
    "failed",
    "counts",
    "trials",
    "columns",
    "decimal",
    "ok",
    "where",
    "encoding",
    "sheet",
    "harmless",
    "cumulative",
    "price_per",
)

Means = Annotated[str | None, Option(metavar="M,M,...", help="The arms' means, instead of a file.")]
Family = Annotated[
    str | None,
    Option(metavar="NAME[:KEY=VALUE]", help="Such as bernoulli or student-t:df=3. [default: gaussian]"),
]
Sd = Annotated[str | None, Option(metavar="SD[,SD,...]", help="Of Gaussian arms. [default: 1]")]
Level = Annotated[float | None, Option(help="The mean that is good enough.")]
Noise = Annotated[float | None, Option(help="The scale that policies assume. [default: largest sd]")]
Prices = Annotated[
    str | None, Option(metavar="PRICE,...|ARM=PRICE,...|COLUMN", help="What a pull of each arm costs.")
]
Minimize = Annotated[
    bool | None,
    Option(
        "--minimize/--maximize",
        help="Lower, or higher, is better. [default: higher, unless a log leaves a doubt]",
    ),
]
Seed = Annotated[int | None, Option(help="Repeats a result. By default a fresh one, which is shown.")]
Threads = Annotated[int | None, Option(help="By default all cores. It never changes a result.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Write tables and plots here.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
ArmColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The log's column of arms, or 'filename'. [default: arm]")
]
Reward = Annotated[
    str | None, Option(metavar="COLUMN", help="The log's column of rewards. [default: reward]")
]
Within = Annotated[
    float | None,
    Option(help="Make --level the share of outcomes at or above this; with --minimize, at or below."),
]
Bars = Annotated[
    list[str] | None,
    Option(
        metavar="BAR[,BAR,...]",
        help="Make --level the share of outcomes at or above this; with --minimize, at or below. Several take turns.",
    ),
]
Censored = Annotated[bool | None, Option("--censored", help="Hide each draw that reaches its bar.")]
Failed = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="The log's column that marks or counts failed calls. Repeat for more."),
]
FailureAs = Annotated[float | None, Option(help="The value that a failed call counts as.")]
Counts = Annotated[
    str | None, Option(metavar="COLUMN|COLUMN=VALUE,...", help="A column of counts, or one for each value.")
]
Trials = Annotated[
    str | None, Option(metavar="COLUMN", help="A column of trials; --reward is then their total.")
]
Columns = Annotated[str | None, Option(metavar="COLUMN,...", help="A log's column for each arm.")]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The log's decimal mark, where it is ambiguous.")]
Ok = Annotated[
    list[str] | None,
    Option(metavar="[COLUMN=]CELL,...", help="What the --failed column holds for a call that went well."),
]
Where = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=CELL", help="Read only such rows. Repeat for more cells or columns."),
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The log's text encoding, such as cp1251.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet, if it has several.")]
Harmless = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Raise no doubt about this column of the log. Repeat for more."),
]
Cumulative = Annotated[bool | None, Option("--cumulative", help="The log's counts are running totals.")]
PricePer = Annotated[str | None, Option(metavar="call|row", help="What a price in a row of totals is for.")]


def number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{option} needs a number, not {brief(text)}") from None


def numbers(option: str, text: str) -> list[float]:
    return [number(option, item) for item in text.split(",")] if text.strip() else []


def count(option: str, text: str) -> Any:
    """10000, 10_000 or 1e4. The function that takes it checks that it is whole."""
    return number(option, text)


def checkpoints(text: str) -> Any:
    if text == "log":
        return text
    return numbers("--checkpoints", text) if "," in text else count("--checkpoints", text)


def column_or_numbers(option: str, text: str | None) -> str | dict[str, float] | None:
    """A column's name, or NAME=NUMBER,..."""
    if not text or "=" not in text:
        return text
    named: dict[str, float] = {}
    for name, _, value in (item.rpartition("=") for item in text.split(",")):
        if name in named:
            raise ValueError(f"{option} names {brief(name)} twice")
        named[name] = number(option, value)
    return named


def log_options(given: dict[str, Any]) -> "LogOptions":
    """From a command's parameters. It must have a flag for each option, since an error may name any as its remedy."""
    counts, columns = column_or_numbers("--counts", given["counts"]), given["columns"]
    where: dict[str, list[str]] = {}
    for item in given["where"] or ():
        name, sign, cell = item.partition("=")
        if not sign:
            raise ValueError(f"--where needs COLUMN=CELL, such as metric=duration, not {brief(item)}")
        where.setdefault(name, []).append(cell)
    options: Any = {key: given[key] for key in LOG_KEYS}
    options |= {"counts": counts, "columns": columns.split(",") if columns else None, "where": where or None}
    failed, ok = given["failed"] or [], dict[str | None, list[str]]()
    for item in given["ok"] or ():
        name, sign, cells = item.partition("=")
        column, cells = (name, cells) if sign and name in failed else (None, item)
        ok.setdefault(column, []).extend({cells, *cells.split(",")})
    if None in ok and len(ok) > 1:
        raise ValueError("--ok must name its column every time, as COLUMN=CELL, or never")
    options |= {
        "failed": failed or None,
        "harmless": given["harmless"] or None,
        "ok": ok.get(None, ok or None),
    }
    return cast("LogOptions", options)


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))
