"""The twin of a simulation's loop. It plays a plain `Rule`, be it a user's or a built-in policy's twin."""

from typing import Any

import numpy as np

from .. import _core
from .._base.text import brief
from .._policies import Own, Player, Policy, fields_of
from .._policies.own.fields import attributes, row_of, spread, with_curves
from .._policies.rng import Rng
from .._policies.rule import ReadOnly, Rule, Stats, withheld
from .._problems.problem import Problem
from ..reference import _twin
from ..reference.memory import Memory, late, memory_for
from ..reference.terms import Twin
from .blame import blame
from .books import keeps_books
from .draws import DrawDesk
from .news import Newsdesk
from .outcome import Ending, Outcome, Watch
from .plan import Plan


def first_stats(policy: Player, problem: Problem, horizon: int, run: int = 0) -> Stats:
    options, count = policy._shared, len(problem.arms)
    level = problem._sign * options._aim(problem, run)
    noise, made = options._first_noise(problem.noise), ReadOnly if isinstance(policy, Own) else list
    starts: list[Any] = [0.0 if options._half_life else 0, 0.0, 0.0]
    counts, sums, means = (made([start] * count) for start in starts)
    prices = made(problem._prices_in(run) or [0.0] * count)
    t, arms = options._t(1), range(count)
    return Stats(t, arms, counts, sums, means, level, noise, problem.minimize, horizon, prices=prices)


def twin_memory(policy: Player, plan: Plan, stats: Stats) -> Memory:
    memory = memory_for(stats, plan.options(policy))
    memory.keep(policy.reads if isinstance(policy, Own) else policy._reads)
    return memory


def fresh_rule(policy: Player, plan: Plan, copy: Any) -> Rule:
    """This run's twin of a built-in policy, or else its `copy` of the user's."""
    rule: Rule = _twin(policy._on(plan.problem)) if isinstance(policy, Policy) else copy
    return rule


def play_rule(policy: Player, plan: Plan, run: int, copy: Any, hear: Watch, ending: Ending | None) -> Outcome:
    rule = fresh_rule(policy, plan, copy)
    environment = _core.Environment(plan.job(policy, stretches=ending is not None), run)
    stats, fields = first_stats(policy, plan.problem, plan.horizon, run), fields_of(policy)
    curves = play_steps(policy, rule, stats, plan, run, environment, hear)
    if ending is not None and isinstance(policy, Own):
        ending(attributes(rule))
    outcome = Outcome(**environment.finish(curves))
    return outcome._replace(fields=np.array(row_of(rule, fields, len(stats.arms))))


def arm_error(rule: Rule, arm: object, stats: Stats, step: int) -> ValueError | None:
    if isinstance(arm, int | np.integer) and not isinstance(arm, bool) and 0 <= arm < len(stats.arms):
        return None
    return ValueError(
        f"{type(rule).__name__} chose {brief(arm)} at step {step}, but an arm is an int from 0 to {len(stats.arms) - 1}"
    )


def play_steps(
    policy: Player,
    rule: Rule,
    stats: Stats,
    plan: Plan,
    run: int,
    environment: _core.Environment,
    hear: Watch,
) -> list[float]:
    """Plays one run, and returns the rule's number fields at each checkpoint. `rule` is a copy or twin of `policy`."""
    count, rng, arm = len(stats.arms), Rng(plan.seed, run), 0
    memory, pending = twin_memory(policy, plan, stats), [0] * count
    desk = Newsdesk(keeps_books(policy, plan), rule, stats, memory.learn)
    learn = late(desk.learn, plan.delay, plan.batch, pending)
    if isinstance(rule, Twin):
        rule.pending, rule.bars = pending, plan.problem._bars
        rule.attach(memory)
    spread(rule, count)
    draws = DrawDesk(bars, environment, stats) if (bars := plan.problem._bars) else None
    pull, checkpoints = (draws or environment).pull, iter(plan.steps.tolist())
    checkpoint, followed, curves = next(checkpoints), with_curves(fields_of(policy)), list[float]()
    for step in range(1, plan.horizon + 1):
        if memory.rewards < rule.opening * count:
            arm = (step - 1) % count
        elif memory.emptied:
            # They take turns, since late feedback leaves each empty for some steps.
            arm = min([other for other in memory.emptied if other > arm] or memory.emptied)
        else:
            try:
                is_withheld = desk.for_choice()
                if draws:
                    draws.for_choice()
                arm = rule.choose(withheld(stats) if is_withheld else stats, rng)
                if not (type(arm) is int and 0 <= arm < count):
                    if wrong := arm_error(rule, arm, stats, step):
                        raise wrong
                    arm = int(arm)
            except Exception as error:
                blame(error, policy, plan, range(run, run + 1), step)
                raise
        learn(arm, pull(arm))
        if step % 64 == 1:
            hear(step)
        if followed and step == checkpoint:
            checkpoint = next(checkpoints, 0)
            curves += row_of(rule, followed, count)
    return curves
