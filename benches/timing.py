"""Times things against each other, taking turns so that a noisy machine disturbs them alike."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import satisfice as sf

REPEATS = 15


class Work(NamedTuple):
    call: Callable[[], Any]
    units: float


def race(*works: Work, repeats: int = REPEATS) -> list[float]:
    """The least nanoseconds for a unit of each. A busy host only ever adds time."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(repeats):
        for work, own in zip(works, times, strict=True):
            start = time.perf_counter()
            work.call()
            own.append((time.perf_counter() - start) * 1e9 / work.units)
    return [min(own) for own in times]


def ours(problem: sf.Problem, policy: Any, horizon: int, runs: int, **options: Any) -> Work:
    """The public `simulate` with its default checkpoints, on one core unless told otherwise."""
    options = {"seed": 1, "threads": 1, "progress": False} | options
    return Work(partial(sf.simulate, problem, policy, horizon=horizon, runs=runs, **options), horizon * runs)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.1f}×" if ratio >= 3 else f"{ratio:.2f}×"


def costs_against_first(works: dict[str, Work], repeats: int = REPEATS) -> list[list[Any]]:
    """A row for each of the others. The first has its own cost in another table, and a second figure would differ."""
    first, *others = race(*works.values(), repeats=repeats)
    return [[name, times(cost / first)] for name, cost in zip(list(works)[1:], others, strict=True)]


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def check_agreement(name: str, their_mean: float, their_runs: int, regret: sf.Measure) -> str:
    """Equal regret shows that a peer did the same work."""
    error = regret.final.std(ddof=1) * (1 / their_runs + 1 / regret.final.size) ** 0.5
    if abs(their_mean - regret.mean[-1]) > 4 * error:
        sys.exit(f"{name} has a regret of {their_mean:.1f}, and we have {regret.mean[-1]:.1f} ± {error:.1f}")
    return f"{their_mean:,.0f} / {regret.mean[-1]:,.0f}"


def fresh_process(code: str) -> tuple[float, float]:
    """The seconds that `code` takes in a new Python after importing NumPy, and that Python's peak MB."""
    script = f"""
import pathlib, re, resource, time, numpy
start = time.perf_counter()
{code}
seconds, status = time.perf_counter() - start, pathlib.Path("/proc/self/status")
# On Linux, ru_maxrss also counts the parent.
found = status.exists() and re.search(r"VmHWM:\\s*(\\d+)", status.read_text())
peak = 1024 * int(found[1]) if found else resource.getrusage(0).ru_maxrss
print(seconds, peak / 1e6)
"""
    # An installed package has its bytecode cached.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    output = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    ).stdout
    seconds, peak = map(float, output.split())
    return seconds, peak
