"""The leap engine against the fast engine."""

from collections.abc import Iterator

import satisfice as sf

from .grid import RARE
from .own_policies import ucb
from .timing import ours, race, rounded, times


def _baselines() -> sf.Table:
    """The fast engine gets as many runs as it likes to play together."""
    one, coins, own, rows = (sf.paper.setting(1), "Setting 1"), (RARE, "10 coins"), sf.compiled(ucb), []
    for name, policy, (problem, where), fast_runs in [
        ("thompson", "thompson", one, 8),
        ("Beta thompson", "thompson:model=bernoulli", coins, 4),
        ("kl-ucb", "kl-ucb", coins, 8),
        ("kl-ucb", "kl-ucb", (sf.paper.setting(1, family="bernoulli"), "Setting 1, coins"), 8),
        ("compiled UCB", own, one, 8),
        ("compiled UCB", own, coins, 8),
    ]:
        [fast] = race(ours(problem, policy, 10**8, fast_runs)._replace(units=fast_runs), repeats=2)
        leaps = (ours(problem, policy, 10**power, 24, engine="leap")._replace(units=24) for power in (8, 12))
        short, long = race(*leaps, repeats=3)
        rows.append([name, where, rounded(short / 1e6), times(fast / short), times(long / short)])
    header = [
        "policy",
        "problem",
        "ms for 10⁸ steps",
        "speed-up over the fast engine",
        "10¹² steps against 10⁸",
    ]
    return sf.Table(header, rows, "The leap engine for baselines and formulas, one core")


def tables() -> Iterator[sf.Table]:
    one, rows = sf.paper.setting(1), []
    for policy, runs, power, fast_runs in [("sat-ucb", 1000, 4, 1000), ("ucb1", 8, 8, 3)]:
        leap = ours(one, policy, 10**12, runs, engine="leap")._replace(units=runs)
        fast = ours(one, policy, 10**power, fast_runs)._replace(units=fast_runs)
        costs = [cost / 1e6 for cost in race(leap, fast, repeats=3)]
        rows.append([policy, rounded(costs[0]), 10**power, times(costs[0] / costs[1])])
    header = ["policy", "ms for a run of 10¹² steps", "steps of the fast engine", "cost against those"]
    yield sf.Table(header, rows, "The leap engine, Setting 1, S = 0.8, one core")
    yield _baselines()
