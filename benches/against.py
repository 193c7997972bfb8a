"""`python -m benches.against FOLDER [SECTION ...]` times our side of each cell here and in another build.

FOLDER holds that build's `satisfice`, as an unzipped wheel does. The two take turns, each in a process of its own.
"""

import argparse
import importlib
import multiprocessing
import os
import statistics
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from unittest import mock

import satisfice as sf

from .timing import race, rounded

SECTIONS = (
    "grid",
    "wide",
    "worlds",
    "identify",
    "baselines",
    "thresholds",
    "mdp",
    "compiled",
    "published",
    "agent",
)


def serve(section: str, pipe: Connection) -> None:
    """Sends the cells' names, and then the cost of each cell that is asked for."""
    works = dict(importlib.import_module(f"benches.{section}").own_works())
    pipe.send(list(works))
    while name := pipe.recv():
        pipe.send(race(works[name], repeats=1)[0])


def start(section: str, folder: str | None) -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    # A spawned process takes over the path of its parent.
    with mock.patch("sys.path", [folder, *sys.path] if folder else sys.path):
        context.Process(target=serve, args=(section, theirs), daemon=True).start()
    return ours


def rows(section: str, folder: str, only: str, repeats: int) -> Iterator[list[object]]:
    pipes = start(section, folder), start(section, None)
    names, _ = (pipe.recv() for pipe in pipes)
    costs = {name: ([], []) for name in names if only in name}
    # A cell's turns are spread out, since a busy spell can outlast many turns in a row.
    for _ in range(repeats):
        for name, both in costs.items():
            for pipe, own in zip(pipes, both, strict=True):
                pipe.send(name)
                own.append(pipe.recv())
    for pipe in pipes:
        pipe.send(None)
    ratios = []
    for name, (theirs, ours) in costs.items():
        # On a busy machine one side may have the only quiet turn, but turns in a row mostly meet the same load.
        paired = statistics.median(here / there for here, there in zip(ours, theirs, strict=True))
        best = min(theirs), min(ours)
        ratios.append((best[1] / best[0], paired))
        yield [name, *map(rounded, best), *(f"{ratio:.3f}×" for ratio in ratios[-1])]
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    if ratios:
        yield ["geometric mean", "", "", *(f"{mean:.3f}×" for mean in means)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--only", default="", help="the cells with this text in their name")
    parser.add_argument("--repeats", type=int, default=20)
    given = parser.parse_args()
    if not os.path.isdir(os.path.join(given.folder, "satisfice")):
        parser.error(f"{given.folder} holds no satisfice")
    for section in given.sections or SECTIONS:
        columns = ["cell", "there, ns", "here, ns", "best against best", "median of pairs"]
        found = list(rows(section, given.folder, given.only, given.repeats))
        print(sf.Table(columns, found, section).to_markdown(), flush=True)
