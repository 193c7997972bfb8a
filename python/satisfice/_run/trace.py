"""`trace`: one run, step by step."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, Ints, flag, whole
from .._base.seeds import Seed
from .._display.progress import Progress
from .._engine.mdp_plan import MDPPlan
from .._engine.outcome import COLUMNS
from .._engine.plan import Engine, Plan, make_plan
from .._engine.play import get_ready, play
from .._policies import Player, PolicyLike, fields_of, label_policies
from .._policies.own.fields import by_name, containers, with_curves
from .._problems.arms import Arm, Bernoulli
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .._results.trace import Trace
from .tasks import Cell


def trace(
    problem: Problem | MDP,
    policy: PolicyLike,
    *,
    horizon: int,
    seed: Seed = None,
    run: int = 0,
    delay: int = 0,
    batch: int = 1,
    curves: bool = False,
    engine: Engine = "fast",
    progress: bool | None = None,
) -> Trace:
    """Every step of run number `run` of `simulate` with the same seed.

    With `curves`, a rule's number fields are kept after each step, and not only at the end.
    """
    from .guard import Guard

    labelled = label_policies([policy])
    horizon, run = whole("horizon", horizon, 1, limits.TRACE), whole("run", run, 0, limits.RUNS - 1)
    [(label, resolved)] = labelled.items()
    followed = with_curves(fields_of(resolved)) if flag("curves", curves) else {}
    columns = len(COLUMNS["curves"]) + len(followed)
    limits.check_memory((100 + 64 * columns * bool(followed)) * horizon, "the trace", "shorten the horizon")
    plan = make_plan(
        problem, labelled, horizon=horizon, runs=1, seed=seed, engine=engine, delay=delay, batch=batch
    )
    plan = replace(plan, steps=np.arange(1, horizon + 1, dtype=np.int64)) if followed else plan
    get_ready(plan, resolved, 1)
    # The guard plays the run again, so the first ending is the one that counts.
    cell, runs, endings = Cell(plan, label, resolved), range(run, run + 1), list[dict[str, Any]]()
    step_by_step = partial(play, ending=lambda fields: endings.append({} if endings else containers(fields)))
    with Guard(step_by_step, [cell]) as guard:
        with Progress(horizon, progress) as bar:
            bar.label = label
            outcome = step_by_step(plan, resolved, runs, 1, bar.watch)
        guard.check({cell: outcome}, {cell: runs}, run)
    arms = np.repeat(outcome.stretches[0::3], outcome.stretches[1::3])
    rows = by_name(outcome.fields[None], fields_of(resolved), problem._shape[0])
    fields = {name: row.tolist()[0] for name, row in rows.items()}
    fields |= {name: value for ending in endings for name, value in ending.items() if name not in fields}
    # The mean over one run is that run's own curve.
    by_step = by_name(
        outcome.mean.reshape(plan.steps.size, -1)[:, len(COLUMNS["curves"]) :].copy(), followed, 0
    )
    played = (
        _in_mdp(plan.problem, arms)
        if isinstance(plan, MDPPlan)
        else _among_arms(plan, resolved, run, arms, outcome.pulls)
    )
    return Trace(problem, label, plan.seed, run, fields=fields, _curves=by_step if curves else None, **played)


def _in_mdp(mdp: MDP, transitions: Ints) -> dict[str, Any]:
    table = mdp._played
    states, actions = np.divmod(table.pairs[transitions], mdp.actions)
    return {"arms": actions, "rewards": table.rewards[transitions], "states": states}


def _among_arms(plan: Plan, policy: Player, run: int, arms: Ints, counts: Ints) -> dict[str, Any]:
    """Rewards follow from the pulls, so they can be drawn again."""
    problem, pulls = plan.problem, list(enumerate(counts.tolist()))
    if plan.engine == "leap":
        played = problem.at(run=run).arms
        rewards = _by_step(arms, [_leap_rewards(plan, arm, played[arm], run, n) for arm, n in pulls])
    else:
        rewards = _core.Environment(plan.job(policy), run).replay(arms)
    found = {"arms": arms, "rewards": problem._sign * rewards + 0.0}
    if source := problem._drawn:
        drawn = [source._native.rewards(arm, plan.seed, run, n) for arm, n in pulls]
        found["draws"] = source._sign * _by_step(arms, drawn) + 0.0
    return found


def _by_step(arms: Ints, by_arm: list[Floats]) -> Floats:
    values = np.empty(arms.size)
    values[np.argsort(arms, kind="stable")] = np.concatenate(by_arm)
    return values


def _leap_rewards(plan: Plan, arm: int, played: Arm, run: int, count: int) -> Floats:
    # The leap engine has only sums, whose differences would blur a constant.
    if played.sd or isinstance(played, Bernoulli):
        return np.diff(plan.problem._native.tree_sums(arm, plan.seed, run, count), prepend=0)
    return plan.problem._native.rewards(arm, plan.seed, run, count)
