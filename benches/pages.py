"""Writes what was measured into `docs/performance.md`, and the README's figures from that page.

A comment such as `<!-- measured: The grid -->` marks the place of the table with that caption. The paragraph below it
is replaced.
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
MANUAL, README, CHART = ROOT / "docs/performance.md", ROOT / "README.md", ROOT / "docs/pictures/grid.png"
MACHINE, HEADLINE = "The machine", "The headline"
# What the README calls them, the caption of their table, and its rows that are cases.
HEADLINES = [
    ("Built-in policies, on arms that stand still", "The grid", slice(-2)),
    ("With changing arms, late feedback or forgetting", "The wide grid", slice(-2)),
    ("Searches with `identify`", "Identification against tuned numba", slice(None)),
]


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
    """A page that has no place for it stays as it is."""
    return _place(name).sub(lambda found: f"{found[1]}{paragraph}\n", page)


def body(table: sf.Table) -> str:
    return "\n".join(line for line in table.to_markdown().splitlines() if line.startswith("|"))


def headline(manual: str) -> str:
    """The last of a table's paths is the one that most processors have."""
    rows = []
    for work, caption, cases in HEADLINES:
        header, _, *cells = (line[2:-2].split(" | ") for line in read(manual, caption).splitlines())
        column = max(place for place, name in enumerate(header) if name.startswith("speed-up"))
        ratios = [float(row[column].rstrip("×")) for row in cells[cases]]
        stated = {row[0]: row[column] for row in cells}
        mean = stated.get("geometric mean", times(geometric_mean(ratios)))
        rows.append(f"| {work} | {len(ratios)} | {mean} | {times(min(ratios))} to {times(max(ratios))} |")
    path = header[column].removeprefix("speed-up, ").upper()
    return "\n".join(
        [f"| One core, {path} | cases | geometric mean | range |", "| --- | --: | --- | --- |", *rows]
    )


def is_this_machine() -> bool:
    return read(MANUAL.read_text(encoding="utf-8"), MACHINE) == machine()


def write(table: sf.Table) -> None:
    manual = put(put(MANUAL.read_text(encoding="utf-8"), table.caption, body(table)), MACHINE, machine())
    MANUAL.write_text(manual, encoding="utf-8")
    README.write_text(put(README.read_text(encoding="utf-8"), HEADLINE, headline(manual)), encoding="utf-8")
