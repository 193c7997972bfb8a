"""Threads, memory, size, and the fixed cost of a call."""

import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import satisfice as sf

from .timing import Work, fresh_process, ours, race, times


def _alone(horizon: int, runs: int) -> tuple[float, float]:
    """Nanoseconds for a step, and peak MB."""
    call = f"sf.simulate(sf.paper.setting(1), 'sat-ucb', horizon={horizon}, runs={runs}, seed=1, threads=1)"
    seconds, peak = fresh_process(f"import satisfice as sf; start = time.perf_counter(); {call}")
    return seconds * 1e9 / (horizon * runs), peak


def tables() -> Iterator[sf.Table]:
    one, rows = sf.paper.setting(1), []
    for policy in ("sat-ucb", "ucb1"):
        works = [ours(one, policy, 10_000, 3000, threads=threads) for threads in (1, 2)]
        single, double = race(*works, repeats=25)
        rows.append(
            [
                f"speed of 2 threads against 1, {policy}",
                f"{double:.2f} and {single:.2f} ns/step",
                times(single / double),
            ]
        )
    half = ours(one, "ucb1", 10_000, 1500)
    with ThreadPoolExecutor(2) as pool:
        apart = Work(lambda: list(pool.map(lambda _: half.call(), range(2))), 2 * half.units)
        single, double = race(half, apart, repeats=25)
    rows.append(
        [
            "the machine's own: two unrelated calls at once against one",
            f"{double:.2f} and {single:.2f} ns/step",
            times(single / double),
        ]
    )
    short, long, longer = (_alone(horizon, 3) for horizon in (10**5, 10**9, 10**10))
    rows.append(
        [
            "peak memory, T = 10⁹ against 10⁵",
            f"{long[1]:.0f} and {short[1]:.0f} MB",
            times(long[1] / short[1]),
        ]
    )
    rows.append(
        [
            "cost of a step, T = 10¹⁰ against 10⁹",
            f"{longer[0]:.2f} and {long[0]:.2f} ns",
            times(longer[0] / long[0]),
        ]
    )
    many, more = (_alone(100, runs) for runs in (10**6, 10**7))
    rows.append(
        [
            "peak memory, 10⁶ runs against the pull counts alone",
            f"{many[1]:.0f} and 160 MB",
            times(many[1] / 160),
        ]
    )
    rows.append(
        [
            "cost of a step, 10⁷ runs against 10⁶",
            f"{more[0]:.0f} and {many[0]:.0f} ns",
            times(more[0] / many[0]),
        ]
    )
    calls = [ours(one, "sat-ucb", 100, 1, engine=engine).call for engine in ("fast", "reference")]
    fast, slow = race(*(Work(lambda call=call: [call() for _ in range(200)], 200) for call in calls))
    rows.append(
        [
            "1 run of 100 steps, against the reference engine",
            f"{fast / 1e3:.0f} and {slow / 1e3:.0f} µs",
            times(fast / slow),
        ]
    )
    added, numpy = (
        statistics.median(fresh_process(code)[0] for _ in range(9))
        for code in (
            "import satisfice",
            "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import numpy'])",
        )
    )
    rows.append(
        [
            "importing, against starting Python with NumPy",
            f"{added * 1e3:.0f} and {numpy * 1e3:.0f} ms",
            times(added / numpy),
        ]
    )
    yield sf.Table(["what", "measured", "ratio"], rows, "Scaling (Sat-UCB on Setting 1, unless named)")
