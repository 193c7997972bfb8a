"""`python -m benches [SECTION ...]` prints Markdown tables of ratios."""

import argparse
import importlib

from . import pages

SECTIONS = (
    "grid",
    "wide",
    "worlds",
    "skipping",
    "identify",
    "speed",
    "peers",
    "policies",
    "baselines",
    "thresholds",
    "mdp",
    "compiled",
    "published",
    "scaling",
    "leap",
    "logs",
    "agent",
    "sharing",
    "routing",
    "loopback",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; or build")
parser.add_argument(
    "--write", action="store_true", help="also put the figures into the manual and the README"
)
arguments = parser.parse_args()
sections = arguments.sections or SECTIONS
if unknown := set(sections) - {*SECTIONS, "build"}:
    parser.error(f"unknown section {unknown.pop()!r}")
if arguments.write and arguments.sections and not pages.is_this_machine():
    parser.error("the manual's other tables are from another machine, so write them all")
print(pages.machine(), end="\n\n")
for section in sections:
    for table in importlib.import_module(f"benches.{section}").tables():
        print(table.to_markdown(), flush=True)
        if arguments.write:
            pages.write(table)
