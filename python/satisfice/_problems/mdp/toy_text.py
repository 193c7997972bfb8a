"""The transitions of a tabular Gymnasium environment. Gymnasium itself is not imported."""

from typing import Any

import numpy as np

from ..._base.text import brief
from .transitions import Transitions, check_size

# Those that `gymnasium.make` adds. Of these only the time limit changes play, and it is no part of the process.
_USUAL_WRAPPERS = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker")


def _unwrapped(env: Any) -> Any:
    if isinstance(env, str):
        raise TypeError(f"give the environment itself, as in gymnasium.make({brief(env)})")
    while env is not getattr(env, "unwrapped", env):
        if type(env).__name__ not in _USUAL_WRAPPERS:
            raise ValueError(
                f"the environment's table knows nothing of its wrapper {type(env).__name__}; "
                "pass env.unwrapped to go without that, or make the MDP from arrays"
            )
        env = env.env
    if not (hasattr(env, "P") and hasattr(env, "initial_state_distrib")):
        raise TypeError(
            f"{type(env).__name__} is not tabular; it needs the tables P and initial_state_distrib, as FrozenLake, "
            "CliffWalking and Taxi have"
        )
    if getattr(env, "fickle_passenger", False):
        raise ValueError("Taxi's table knows nothing of a fickle passenger; make it without one")
    return env


def read_environment(env: Any) -> tuple[list[str], int, int, Transitions]:
    """Its states' names, its number of actions, its start and its transitions, of the states that play can be in."""
    env = _unwrapped(env)
    chances, actions = np.asarray(env.initial_state_distrib, np.float64), len(env.P[0])
    restarts = [(state, chances[state]) for state in np.flatnonzero(chances).tolist()]
    waiting = [state for state, _ in restarts]
    known, rows = set(waiting), list[tuple[int, int, int, float, float]]()
    for state in waiting:
        for action in range(actions):
            for chance, successor, reward, is_end in env.P[state][action]:
                for after, share in restarts if is_end else [(int(successor), 1.0)] * (chance != 0):
                    rows.append((state, action, after, chance * share, reward))
                    if after not in known:
                        known.add(after)
                        waiting.append(after)
            check_size(len(known), actions, len(rows))
    kept, (froms, taken, successors, shares, rewards) = sorted(known), zip(*rows, strict=True)
    pairs = np.searchsorted(kept, froms) * actions + taken
    table = Transitions.of(pairs, np.searchsorted(kept, successors), shares, rewards)
    return list(map(str, kept)), actions, kept.index(int(chances.argmax())), table
