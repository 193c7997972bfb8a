"""The transitions of the usual test beds."""

from collections.abc import Iterable

import numpy as np

from ... import _core
from ..._base.text import brief
from .transitions import Transitions, check_size, find_apart

_MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]  # Up, down, left and right.
_MOST_DRAWN = 10**6  # Transitions, over all tries at a Garnet.

FOUR_ROOMS = (".....", "..#..", ".##.#", ".....", "..#..")


def river_swim(states: int) -> Transitions:
    rows, top = [], states - 1
    for state in range(states):
        rows.append((2 * state, max(state - 1, 0), 1.0, 0.005 * (state == 0)))
        chances = (0, 0.4, 0.6) if state == 0 else (0.4, 0.6, 0) if state == top else (0.05, 0.6, 0.35)
        rows += [(2 * state + 1, state + move - 1, chances[move], state == top) for move in range(3)]
    return Transitions.of(*zip(*rows, strict=True))


def _read_map(rows: str | Iterable[str]) -> dict[tuple[int, int], str]:
    """The mark of each free cell."""
    lines = rows.split() if isinstance(rows, str) else list(rows) if isinstance(rows, Iterable) else [rows]
    if not all(isinstance(line, str) for line in lines):
        raise TypeError(f'rows must be texts such as "..#..", not {brief(rows)}')
    check_size(sum(len(line) - line.count("#") for line in lines))
    for i, line in enumerate(lines):
        if odd := set(line.upper()) - set(".#SG"):
            raise ValueError(
                f"row {i} has {brief(min(odd))}, but a cell is . (free), # (a wall), S (the start) or G (a goal)"
            )
        if len(line) != len(lines[0]):
            raise ValueError(f"row {i} has {len(line)} cells, but row 0 has {len(lines[0])}")
    return {(i, j): x for i, line in enumerate(lines) for j, x in enumerate(line.upper()) if x != "#"}


def grid(rows: str | Iterable[str], slip: float) -> tuple[list[str], int, Transitions]:
    """The states' names, the start and the transitions."""
    marks = _read_map(rows)
    states = {cell: state for state, cell in enumerate(marks)}
    starts, goals = ([states[cell] for cell in marks if marks[cell] == mark] for mark in "SG")
    starts, goals = starts or [0], goals or [len(states) - 1]
    if len(states) < 2 or len(starts) > 1 or starts[0] in goals:
        raise ValueError("a grid needs one start and a goal in another cell; mark them as S and G")
    found = [(4 * goal + action, starts[0], 1.0, 1.0) for goal in goals for action in range(4)]
    for (i, j), state in states.items():
        for action, (down, right) in enumerate(_MOVES if state not in goals else []):
            ends = [(i + down, j + right), (i + right, j + down), (i - right, j - down), (i, j)]
            for end, chance in zip(ends, [1 - slip, *[slip / 3] * 3], strict=True):
                found.append((4 * state + action, states.get(end, state), chance, 0.0))
    names, table = list(map(str, states)), Transitions.of(*zip(*found, strict=True))
    for state in np.flatnonzero(~table.reached(len(states), 4, starts[0]))[:1]:
        raise ValueError(
            f"walls or goals cut the cell {names[state]} off from the start; open a way, or make it a wall"
        )
    return names, starts[0], table


def garnet(states: int, actions: int, branches: int, seed: int) -> Transitions:
    """The draws are the core's, so that a seed gives the same MDP under every NumPy."""
    count = states * actions
    check_size(states, actions, count * branches)
    rng = _core.Rng(seed, 0)
    successors = np.empty((count, branches), np.uint64)
    chances = np.empty(count * branches)
    for _ in range(tries := min(max(_MOST_DRAWN // chances.size, 1), 1000)):
        for row in successors:
            rng.choice(states, False, None, row)
        rng.dirichlet(np.ones(branches), chances)
        rewards = np.repeat([rng.uniform() for _ in range(count)], branches)
        table = Transitions.of(np.repeat(np.arange(count), branches), successors.ravel(), chances, rewards)
        if find_apart(table, states, actions, 0) is None:
            return table
    raise ValueError(
        f"in each of {tries:,} draws, some states could not reach others; take more actions or branches"
    )
