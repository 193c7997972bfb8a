"""Checks one implementation of a policy against another."""

import numpy as np

from ._base import limits
from ._base.checks import Floats, whole
from ._base.seeds import Seed, resolve_seed
from ._base.text import brief, printable
from ._engine.plan import Engine
from ._policies import PolicyLike
from ._problems.mdp import MDP
from ._problems.problem import Problem
from ._results.trace import Trace
from ._run.trace import trace

__all__ = ["assert_same_choices"]


def assert_same_choices(
    a: PolicyLike,
    b: PolicyLike,
    problem: Problem | MDP,
    *,
    horizon: int = 1000,
    runs: int = 10,
    seed: Seed = 0,
    delay: int = 0,
    batch: int = 1,
    engines: tuple[Engine, Engine] = ("fast", "fast"),
) -> None:
    """Raise an AssertionError that describes the first step at which `a` and `b` play different arms.

    Each is a built-in policy, a `Rule`, an index function or a `Learner`. `engines` are theirs, in order.
    """
    __tracebackhide__ = True
    seed = resolve_seed(seed)
    for run in range(whole("runs", runs, 1, limits.RUNS)):
        first, second = (
            trace(
                problem, policy, horizon=horizon, seed=seed, run=run, delay=delay, batch=batch, engine=engine
            )
            for policy, engine in zip((a, b), engines, strict=True)
        )
        for index in np.flatnonzero(first.arms != second.arms)[:1].tolist():
            raise AssertionError(
                f"the policies part at step {index + 1} of run {run}, with seed {seed}:\n"
                f"  {_choice(first, index)}\n  {_choice(second, index)}"
            )


def _choice(run: Trace, index: int) -> str:
    arm = run.arms[index]
    if run.states is not None:
        return f"{printable(run.policy)} chose action {arm} in state {printable(run.problem.names[run.states[index]])}"
    rewards = run.rewards[:index][run.arms[:index] == arm]
    mean = f", mean {_mean(rewards)!r}" if rewards.size else ""
    return f"{printable(run.policy)} chose arm {brief(run.problem.names[arm])} (n = {rewards.size}{mean})"


def _mean(rewards: Floats) -> float:
    """As a policy sees it, if it sees all at once and forgets nothing."""
    return float(rewards[0] if (rewards == rewards[0]).all() else rewards.cumsum()[-1] / rewards.size)
