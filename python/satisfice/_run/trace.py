"""`trace`: one run, step by step."""

from functools import partial

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, whole
from .._base.seeds import Seed
from .._display.progress import Progress
from .._engine.plan import Engine, Plan, make_plan
from .._engine.play import get_ready, play
from .._policies import PolicyLike, fields_of, label_policies
from .._policies.own.fields import by_name
from .._problems.arms import Bernoulli
from .._problems.problem import Problem
from .._results.trace import Trace
from .tasks import Cell


def trace(
    problem: Problem,
    policy: PolicyLike,
    *,
    horizon: int,
    seed: Seed = None,
    run: int = 0,
    delay: int = 0,
    batch: int = 1,
    engine: Engine = "fast",
    progress: bool | None = None,
) -> Trace:
    """Every step of run number `run` of `simulate` with the same seed."""
    from .guard import Guard

    labelled = label_policies([policy])
    horizon, run = whole("horizon", horizon, 1, limits.TRACE), whole("run", run, 0, limits.RUNS - 1)
    limits.check_memory(100 * horizon, "the trace", "shorten the horizon")
    plan = make_plan(
        problem, labelled, horizon=horizon, runs=1, seed=seed, engine=engine, delay=delay, batch=batch
    )
    [(label, resolved)] = labelled.items()
    get_ready(plan, resolved, 1)
    cell, runs, step_by_step = Cell(plan, label, resolved), range(run, run + 1), partial(play, stretches=True)
    with Guard(step_by_step, [cell]) as guard:
        with Progress(horizon, progress) as bar:
            bar.label = label
            outcome = step_by_step(plan, resolved, runs, 1, bar.watch)
        guard.check({cell: outcome}, {cell: runs}, run)
    arms = np.repeat(outcome.stretches[0::3], outcome.stretches[1::3])
    # Rewards follow from the pulls, so they can be drawn again.
    if engine == "leap":
        drawn = [_leap_rewards(plan, arm, run, count) for arm, count in enumerate(outcome.pulls.tolist())]
        rewards = np.empty(horizon)
        rewards[np.argsort(arms, kind="stable")] = np.concatenate(drawn)
    else:
        rewards = _core.Environment(plan.job(resolved), run).replay(arms)
    rows = by_name(outcome.fields[None], fields_of(resolved), len(problem.arms))
    fields = {name: row.tolist()[0] for name, row in rows.items()}
    return Trace(problem, label, plan.seed, run, arms, problem._sign * rewards + 0.0, fields)


def _leap_rewards(plan: Plan, arm: int, run: int, count: int) -> Floats:
    # The leap engine has only sums, whose differences would blur a constant.
    if plan.problem.arms[arm].sd or isinstance(plan.problem.arms[arm], Bernoulli):
        return np.diff(plan.problem._native.tree_sums(arm, plan.seed, run, count), prepend=0)
    return plan.problem._native.rewards(arm, plan.seed, run, count)
