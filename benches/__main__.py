"""`python -m benches [SECTION ...]` prints Markdown tables of ratios."""

import argparse
import importlib
import os
import platform
from pathlib import Path

import numpy as np
import satisfice as sf
from satisfice import _core

SECTIONS = (
    "grid",
    "worlds",
    "skipping",
    "identify",
    "speed",
    "peers",
    "policies",
    "compiled",
    "scaling",
    "leap",
    "logs",
    "agent",
    "routing",
    "loopback",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; or build")
parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the grid")
arguments = parser.parse_args()
sections = arguments.sections or SECTIONS
if unknown := set(sections) - {*SECTIONS, "build"}:
    parser.error(f"unknown section {unknown.pop()!r}")
simd = os.environ.get("SATISFICE_SIMD") or _core.cpu_levels()[-1]
print(
    f"satisfice {sf.__version__}, SIMD {simd}, {os.cpu_count()} cores, {platform.machine()}, NumPy {np.__version__}\n"
)
for section in sections:
    options = {"chart": arguments.chart} if section == "grid" else {}
    for table in importlib.import_module(f"benches.{section}").tables(**options):
        print(table.to_markdown(), flush=True)
