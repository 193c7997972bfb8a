"""The floor of a result. It is the one setting that the policies of a simulation can bring with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.checks import Floats
from .._policies.base import Floor
from .._problems.mdp import MDP
from .._problems.problem import Problem


def own_floor(options: dict[str, Any]) -> Floor | None:
    """The one that a policy with these options promises. Only a conservative policy has a baseline."""
    baseline, alpha = options.get("baseline", ""), options.get("alpha")
    return Floor(baseline, alpha) if isinstance(baseline, float | None) and isinstance(alpha, float) else None


def floor_means(floor: Floor, problem: Problem | MDP) -> Floats:
    """The mean that it asks of each step, in each instance."""
    if isinstance(problem, MDP):
        return np.array([floor.baseline])
    firsts = problem._first_means[:, 0]
    baselines = firsts if floor.baseline is None else np.full(firsts.size, floor.baseline)
    # When lower is better, the share is of 1 − the mean.
    return baselines - floor.alpha * (baselines - problem.minimize)


def floor_text(floor: Floor, problem: Problem | MDP) -> str:
    means = floor_means(floor, problem)
    span = " to ".join(dict.fromkeys(f"{mean:.6g}" for mean in (means.min(), means.max())))
    return f"floor at a mean of {'at most ' * (problem._sign < 0)}{span}"


def is_same_floor(a: Floor | None, b: Floor | None, problem: Problem | MDP) -> bool:
    if a is None or b is None:
        return a is b
    return np.array_equal(floor_means(a, problem), floor_means(b, problem))


def joined_floor(parts: Sequence[tuple[Floor | None, set[Floor]]], problem: Problem | MDP) -> Floor | None:
    """The floor of one simulation of all the policies. Each part has its own floor, and those of its policies."""
    floors, brought = [floor for floor, _ in parts], set[Floor]().union(*(own for _, own in parts))
    if len(set(floors)) == 1:
        return floors[0]
    usual = next(iter(brought)) if len(brought) == 1 else None
    # What `floor=` sets has a baseline and no alpha.
    given = [
        floor
        for floor, own in parts
        if floor and floor.baseline is not None and not floor.alpha and floor not in own
    ]
    if not given:
        return usual
    for floor in floors:
        if not is_same_floor(floor, given[0], problem):
            other = "none" if floor is None else repr(float(floor_means(floor, problem)[0]))
            raise ValueError(
                f"cannot join results that differ in floor ({given[0].baseline!r} and {other}); "
                "simulate the further policies with the floor of the others"
            )
    return usual if is_same_floor(usual, given[0], problem) else given[0]
