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


def threads() -> dict[str, float]:
    one, found = sf.paper.setting(1), {}
    for policy in ("sat-ucb", "ucb1"):
        single, double = race(*(ours(one, policy, 10_000, 3000, threads=n) for n in (1, 2)), repeats=25)
        found[f"speed of 2 threads against 1, {policy}"] = single / double
    half = ours(one, "ucb1", 10_000, 1500)
    with ThreadPoolExecutor(2) as pool:
        apart = Work(lambda: list(pool.map(lambda _: half.call(), range(2))), 2 * half.units)
        single, double = race(half, apart, repeats=25)
    return found | {"speed of two unrelated calls at once against one": single / double}


def sizes() -> dict[str, float]:
    short, long, longer = (_alone(horizon, 3) for horizon in (10**5, 10**9, 10**10))
    many, more = (_alone(100, runs) for runs in (10**6, 10**7))
    return {
        "peak memory, T = 10⁹ against 10⁵": long[1] / short[1],
        "cost of a step, T = 10¹⁰ against 10⁹": longer[0] / long[0],
        "peak memory of 10⁶ runs, against the 160 MB of their pull counts": many[1] / 160,
        "cost of a step, 10⁷ runs against 10⁶": more[0] / many[0],
    }


def fixed_costs() -> dict[str, float]:
    calls = [ours(sf.paper.setting(1), "sat-ucb", 100, 1, engine=name).call for name in ("fast", "reference")]
    fast, slow = race(*(Work(lambda call=call: [call() for _ in range(200)], 200) for call in calls))
    added, numpy = (
        statistics.median(fresh_process(code)[0] for _ in range(9))
        for code in (
            "import satisfice",
            "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import numpy'])",
        )
    )
    return {
        f"one run of 100 steps ({fast / 1e3:.0f} µs), against the reference engine": fast / slow,
        f"importing ({added * 1e3:.0f} ms), against starting Python with NumPy": added / numpy,
    }


def tables() -> Iterator[sf.Table]:
    rows = [[what, times(ratio)] for what, ratio in (threads() | sizes() | fixed_costs()).items()]
    yield sf.Table(["what", "ratio"], rows, "Scaling (Sat-UCB on Setting 1, unless named)")
