"""The leap engine against the fast engine."""

from collections.abc import Iterator

import satisfice as sf

from .timing import ours, race, rounded, times


def tables() -> Iterator[sf.Table]:
    one, rows = sf.paper.setting(1), []
    for policy, runs, power, fast_runs in [("sat-ucb", 1000, 4, 1000), ("ucb1", 8, 8, 3)]:
        leap = ours(one, policy, 10**12, runs, engine="leap")._replace(units=runs)
        fast = ours(one, policy, 10**power, fast_runs)._replace(units=fast_runs)
        costs = [cost / 1e6 for cost in race(leap, fast, repeats=3)]
        rows.append([policy, rounded(costs[0]), 10**power, times(costs[0] / costs[1])])
    header = ["policy", "ms for a run of 10¹² steps", "steps of the fast engine", "cost against those"]
    yield sf.Table(header, rows, "The leap engine, Setting 1, S = 0.8, one core")
