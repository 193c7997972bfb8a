"""Plays a `Rule`, be it a user's or a built-in policy's twin, one run and one step at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._base.checks import Floats
from .._base.text import brief
from .._policies import Player, Policy, fields_of
from .._policies.own.fields import final_row, spread
from .._policies.rule import Rng, Rule, Stats
from .._problems.problem import Problem
from ..reference import _twin
from .blame import blame
from .outcome import Watch
from .plan import Plan

# A rule that may have inherited state is tried for so many steps after the opening.
_TRIAL = 1000


def first_stats(policy: Player, problem: Problem, horizon: int) -> Stats:
    level, noise, count = problem.level, problem.noise, len(problem.arms)
    if isinstance(policy, Policy):
        level, noise = policy._level_and_noise(level, noise)
    zeros, level = [0.0] * count, problem._sign * level
    return Stats(1, range(count), [0] * count, zeros, zeros[:], level, noise, problem.minimize, horizon)


def follow_rule(policy: Player, plan: Plan, run: int, guided: _core.Guided, hear: Watch) -> Floats:
    """Returns the final values of its fields."""

    def try_out(copy: Rule) -> Any:
        steps = np.array([min(plan.horizon, copy.opening * len(plan.problem.arms) + _TRIAL)])
        scratch = _core.Guided((short := replace(plan, steps=steps)).job(stretches=True), (run, run + 1))
        follow(
            policy, copy, first_stats(policy, plan.problem, plan.horizon), short, run, scratch, lambda _: None
        )
        return scratch.finish()["stretches"]

    rule = _twin(policy) if isinstance(policy, Policy) else policy.copies.rule(run, try_out)
    follow(policy, rule, first_stats(policy, plan.problem, plan.horizon), plan, run, guided, hear)
    return np.array(final_row(rule, fields_of(policy), len(plan.problem.arms)))


def arm_error(rule: Rule, arm: object, stats: Stats) -> ValueError | None:
    if isinstance(arm, int | np.integer) and not isinstance(arm, bool) and 0 <= arm < len(stats.arms):
        return None
    return ValueError(
        f"{type(rule).__name__} chose {brief(arm)} at step {stats.t}, but an arm is an int from 0 to {len(stats.arms) - 1}"
    )


def follow(
    policy: Player, rule: Rule, stats: Stats, plan: Plan, run: int, guided: _core.Guided, hear: Watch
) -> None:
    """`rule` is this run's copy or twin of `policy`."""
    count, rng = len(stats.arms), Rng(plan.seed, run)
    all_equal = [True] * count
    spread(rule, count)
    for t in range(1, plan.horizon + 1):
        stats.t = t
        try:
            arm = (t - 1) % count if t <= rule.opening * count else rule.choose(stats, rng)
            if not (type(arm) is int and 0 <= arm < count) and (wrong := arm_error(rule, arm, stats)):
                raise wrong
        except Exception as error:
            blame(error, policy, plan, range(run, run + 1), t)
            raise
        reward = guided.pull(0, arm)
        stats.last_arm, stats.last_reward = int(arm), reward
        stats.sums[arm] += reward
        stats.counts[arm] += 1
        # While an arm's rewards are all equal its mean is exactly that value, which the division can miss.
        if stats.counts[arm] == 1 or not (all_equal[arm] and reward == stats.means[arm]):
            stats.means[arm], all_equal[arm] = stats.sums[arm] / stats.counts[arm], stats.counts[arm] == 1
        if t % 64 == 1:
            hear(t)
