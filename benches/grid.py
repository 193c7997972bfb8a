"""The speed grid: the work that researchers run most, against the numba loops that an expert would write."""

import os
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import satisfice as sf
from satisfice import _core

from . import more_numba, tuned_numba
from .timing import Work, check_agreement, ours, race, rounded, times


class Cell(NamedTuple):
    name: str
    policy: str
    problem: sf.Problem
    horizon: int
    runs: int


TWO = sf.Problem.gaussian([0, 0.2], 0.1)
TWENTY = sf.Problem.gaussian(np.arange(20) / 20, 0.8)
MANY = sf.Problem.gaussian(np.arange(1000) / 1000, 0.8)
# Garivier and Cappé's second scenario.
RARE = sf.Problem.bernoulli([0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01], 0.08)
CELLS = [
    Cell("Sat-UCB, 20 arms", "sat-ucb", TWENTY, 10_000, 1000),
    Cell("Sat-UCB, 20 arms, S out of reach", "sat-ucb", TWENTY.with_level(1), 50_000, 200),
    Cell("Pot-Sat, 20 arms, S out of reach", "pot-sat", TWENTY.with_level(1), 10_000, 400),
    Cell("UCB1, 20 arms", "ucb1", TWENTY, 10_000, 1000),
    Cell("Thompson, 20 arms", "thompson", TWENTY, 10_000, 200),
    Cell("IMED, 20 arms", "imed", TWENTY, 10_000, 600),
    Cell("ε-greedy, 20 arms", "greedy:epsilon=0.1", TWENTY, 10_000, 1000),
    Cell("UCB1, 2 arms", "ucb1", TWO, 10_000, 1000),
    Cell("Beta Thompson, 10 coins", "thompson:model=bernoulli", RARE, 20_000, 48),
    Cell("KL-UCB, 10 coins", "kl-ucb", RARE, 20_000, 48),
    Cell("Bernoulli IMED, 10 coins", "imed:model=bernoulli", RARE, 20_000, 200),
    Cell("UCB1, 1,000 arms", "ucb1", MANY, 100_000, 8),
    Cell("IMED, 1,000 arms", "imed", MANY, 100_000, 8),
    Cell("Sat-UCB, 1,000 arms, S out of reach", "sat-ucb", MANY.with_level(1.1), 100_000, 8),
    Cell("Thompson, 1,000 arms", "thompson", MANY, 10_000, 8),
]


def paths() -> list[str]:
    """The instructions in use and, beside AVX-512, what most laptops have."""
    first = os.environ.get("SATISFICE_SIMD") or _core.cpu_levels()[-1]
    return [first, "avx2"] if first == "avx512" else [first]


def on_path(path: str, work: Work) -> Work:
    def call() -> Any:
        with mock.patch.dict(os.environ, SATISFICE_SIMD=path):
            return work.call()

    return Work(call, work.units)


def race_on_paths(peer: Work, own: Work, repeats: int) -> list[float]:
    """Nanoseconds for a unit: the peer's, and then ours on each path."""
    return race(peer, *(on_path(path, own) for path in paths()), repeats=repeats)


def speed_up_columns() -> list[str]:
    return [f"speed-up, {path}" for path in paths()]


def own_works() -> Iterator[tuple[str, Work]]:
    for name, policy, problem, horizon, runs in CELLS:
        yield name, ours(problem, policy, horizon, runs)


def measure(cell: Cell) -> tuple[list[float], str]:
    """Nanoseconds for a step, the peer's and then ours on each path, and the two regrets."""
    name, policy, problem, horizon, runs = cell
    loops = more_numba if policy in more_numba.LOOPS else tuned_numba
    simulate = partial(loops.simulate, policy, problem.means, problem.level, horizon)
    own = ours(problem, policy, horizon, runs)
    their_regret = simulate(runs) @ (problem.means.max() - problem.means)
    agreement = check_agreement(name, their_regret, runs, own.call()[policy].regret)
    # A shorter turn is more often undisturbed, so the slower side plays fewer runs.
    peer = Work(partial(simulate, runs // 4), horizon * (runs // 4))
    return race_on_paths(peer, own, 40), agreement


def tables() -> Iterator[sf.Table]:
    measured = [measure(cell) for cell in CELLS]
    speed_ups = np.array([[theirs / own for own in rest] for (theirs, *rest), _ in measured])
    rows: list[list[Any]] = [
        [cell.name, cell.horizon, rounded(costs[0]), rounded(costs[1]), *map(times, ratios), agreement]
        for cell, (costs, agreement), ratios in zip(CELLS, measured, speed_ups, strict=True)
    ]
    for name, summary in [("geometric mean", geometric_mean), ("worst", min)]:
        rows.append([name, "", "", "", *(times(summary(column)) for column in speed_ups.T), ""])
    columns = [
        "one core",
        "T",
        "numba, ns/step",
        "ours, ns/step",
        *speed_up_columns(),
        "regret, numba / ours",
    ]
    yield sf.Table(columns, rows, "The grid")
