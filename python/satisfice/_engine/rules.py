"""Plays a `Rule`, be it a user's or a built-in policy's twin, one run and one step at a time."""

from collections.abc import Callable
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
from .plan import Plan

# A rule that may have inherited state is tried for so many steps after the opening.
_TRIAL = 1000


def first_stats(policy: Player, problem: Problem, horizon: int) -> Stats:
    level, noise, count = problem.level, problem.noise, len(problem.arms)
    if isinstance(policy, Policy):
        level, noise = policy._level_and_noise(level, noise)
    zeros, level = [0.0] * count, problem._sign * level
    return Stats(1, range(count), [0] * count, zeros, zeros[:], level, noise, problem.minimize, horizon)


def follow_rule(
    policy: Player, plan: Plan, run: int, guided: _core.Guided, hear: Callable[[int], None]
) -> Floats:
    """Returns the final values of its fields."""

    def try_out(copy: Rule) -> Any:
        steps = np.array([min(plan.horizon, copy.opening * len(plan.problem.arms) + _TRIAL)])
        scratch = _core.Guided((short := replace(plan, steps=steps)).job(stretches=True), (run, run + 1))
        _follow(copy, first_stats(policy, plan.problem, plan.horizon), short, run, scratch, lambda _: None)
        return scratch.finish()["stretches"]

    rule = _twin(policy) if isinstance(policy, Policy) else policy.copies.rule(run, try_out)
    _follow(rule, first_stats(policy, plan.problem, plan.horizon), plan, run, guided, hear)
    return np.array(final_row(rule, fields_of(policy), len(plan.problem.arms)))


def _follow(
    rule: Rule, stats: Stats, plan: Plan, run: int, guided: _core.Guided, hear: Callable[[int], None]
) -> None:
    count, rng = len(stats.arms), Rng(plan.seed, run)
    all_equal = [True] * count
    spread(rule, count)
    for t in range(1, plan.horizon + 1):
        stats.t = t
        arm = (t - 1) % count if t <= rule.opening * count else rule.choose(stats, rng)
        if not isinstance(arm, int | np.integer) or isinstance(arm, bool) or not 0 <= arm < count:
            raise ValueError(
                f"{type(rule).__name__} chose {brief(arm)} at step {t}, but an arm is an int from 0 to {count - 1}"
            )
        reward = guided.pull(0, arm)
        stats.last_arm, stats.last_reward = int(arm), reward
        stats.sums[arm] += reward
        stats.counts[arm] += 1
        # While an arm's rewards are all equal its mean is exactly that value, which the division can miss.
        if stats.counts[arm] == 1 or not (all_equal[arm] and reward == stats.means[arm]):
            stats.means[arm], all_equal[arm] = stats.sums[arm] / stats.counts[arm], stats.counts[arm] == 1
        if t % 64 == 1:
            hear(t)
