"""Writes what was measured into the manual, and the README's figures from that.

A comment such as `<!-- measured: The grid -->` marks the place of the table with that caption. A page shows only the
rows and columns that it has already, so edit its table to choose others.
"""

import os
import platform
import re
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean

import satisfice as sf
from satisfice import _core

from .timing import times

ROOT = Path(__file__).resolve().parent.parent
DOCS, README = ROOT / "docs", ROOT / "README.md"
MANUAL = DOCS / "performance.md"
MACHINE, SPEED_UPS, HEADLINE = "The machine", "The speed-ups", "The headline"
# The caption of each race against numba, and its row among the speed-ups. The README has the first three.
RACES = {
    "The grid": "Built-in policies, on arms that stand still",
    "The wide grid": "With changing arms, late feedback or forgetting",
    "Identification against tuned numba": "Searches with `identify`",
    "The baselines against tuned numba": "Baselines with little to skip, such as RB-SDA",
    "Threshold bandits against tuned numba": "A bar for each step",
    "MDPs against numba": "Markov decision processes",
}

Rows = list[list[str]]


def machine() -> str:
    about = Path("/proc/cpuinfo")
    fields = (
        dict(re.findall(r"^(.+?)\s*: (.*)$", about.read_text(encoding="utf-8"), re.M))
        if about.exists()
        else {}
    )
    name = fields.get("model name") or platform.processor() or platform.machine()
    family = f" (family {fields['cpu family']})" if "cpu family" in fields else ""
    simd = os.environ.get("SATISFICE_SIMD") or _core.cpu_levels()[-1]
    libraries = ", ".join(f"{library} {metadata.version(library)}" for library in ("NumPy", "numba"))
    return (
        f"The figures are from {os.cpu_count()} cores of {name}{family} with `{simd}` instructions, "
        f"under Python {platform.python_version()}, {libraries}."
    )


def _place(name: str) -> re.Pattern[str]:
    return re.compile(rf"^(<!-- measured: {re.escape(name)} -->\n\n)((?:.+\n)+)", re.M)


def read(page: str, name: str) -> str:
    return _place(name).search(page)[2].rstrip("\n")


def put(page: str, name: str, paragraph: str) -> str:
    return _place(name).sub(lambda found: f"{found[1]}{paragraph}\n", page)


def cells(markdown: str) -> Rows:
    """The header, the rule below it, and the rows."""
    return [line[2:-2].split(" | ") for line in markdown.splitlines() if line.startswith("|")]


def _markdown(rows: Rows) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _as_shown(measured: Rows, shown: Rows) -> Rows:
    """A machine may lack a path, and so a column."""
    columns = [measured[0].index(name) for name in shown[0] if name in measured[0]]
    names = {row[0] for row in shown[2:]}
    if gone := names - {row[0] for row in measured}:
        raise ValueError(f"the manual has a row {gone.pop()!r} that is no longer measured")
    rows = [*measured[:2], *(row for row in measured[2:] if row[0] in names)]
    return [[row[column] for column in columns] for row in rows]


def _with_race(speed_ups: Rows, work: str, measured: Rows) -> Rows:
    """The range is of the last path, which most processors have."""
    cases = [row for row in measured[2:] if row[0] not in ("geometric mean", "worst")]
    paths = {
        name.removeprefix("speed-up, "): [float(row[column].rstrip("×")) for row in cases]
        for column, name in enumerate(measured[0])
        if name.startswith("speed-up, ")
    }
    last, ratios = list(paths.items())[-1]
    means = [times(geometric_mean(ratios)) for ratios in paths.values()]
    new = [work, str(len(cases)), *means, f"{times(min(ratios))} to {times(max(ratios))}"]
    header = ["Work", "cases", *paths, f"range, {last}"]
    rows = [new if row[0] == work else row for row in speed_ups[2:]]
    return [header, ["---", "--:", *["---"] * (len(paths) + 1)], *rows]


def headline(manual: str) -> str:
    header, _, *rows = cells(read(manual, SPEED_UPS))
    top = [
        [f"One core, {header[-2].upper()}", "cases", "geometric mean", "range"],
        ["---", "--:", "---", "---"],
    ]
    return _markdown([*top, *([*row[:2], *row[-2:]] for row in rows[:3])])


def is_this_machine() -> bool:
    return read(MANUAL.read_text(encoding="utf-8"), MACHINE) == machine()


def write(table: sf.Table) -> None:
    measured = cells(table.to_markdown())
    for path in DOCS.glob("*.md"):
        if _place(table.caption).search(page := path.read_text(encoding="utf-8")):
            shown = _as_shown(measured, cells(read(page, table.caption)))
            path.write_text(put(page, table.caption, _markdown(shown)), encoding="utf-8")
    manual = put(MANUAL.read_text(encoding="utf-8"), MACHINE, machine())
    if work := RACES.get(table.caption):
        manual = put(manual, SPEED_UPS, _markdown(_with_race(cells(read(manual, SPEED_UPS)), work, measured)))
    MANUAL.write_text(manual, encoding="utf-8")
    README.write_text(put(README.read_text(encoding="utf-8"), HEADLINE, headline(manual)), encoding="utf-8")
