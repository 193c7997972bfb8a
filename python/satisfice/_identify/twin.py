"""One search in plain Python: with a built-in sampler's twin, or with a `Rule`."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from .. import _core
from .._engine.blame import blame
from .._engine.outcome import Watch
from .._engine.rules import arm_error, first_stats, fresh_rule
from .._policies import Player, Policy
from .._policies.own.fields import carry_over, spread
from .._policies.rule import Rng, Rule, Stats
from .._policies.samplers import Sampler
from ..reference.identification.samplers import SAMPLERS
from ..reference.identification.search import Search
from ..reference.identification.tests import make_test
from ..reference.memory import memory_for
from ..reference.terms import Twin
from .findings import Findings
from .plan import SearchPlan


def search_plainly(plan: SearchPlan, sampler: Player, run: int, hear: Watch) -> Findings:
    question, problem = plan.question, plan.problem
    pull, test = (
        _core.Guided(plan.job(sampler), (run, run + 1)).pull,
        make_test(question.test, question.delta or 0),
    )
    search = Search(first_stats(Policy(), problem, plan.horizon, run), Rng(plan.seed, run), pull, test)
    aim = first_stats(sampler, problem, plan.horizon, run)
    if isinstance(sampler, Sampler):
        given = question.given() | sampler._options() | {"level": aim.level, "noise": aim.noise}
        arms = SAMPLERS[sampler.name](search, SimpleNamespace(**given))
    else:
        arms = _borrowed(plan, sampler, run, search, aim)
    sides, budgets = plan.sides[run % len(plan.sides)].tolist(), plan.steps.tolist()
    mistakes: list[bool] = []

    def is_wrong() -> bool:
        named = set(search.seemingly_good())
        return any(side == (-1 if arm in named else 1) for arm, side in enumerate(sides))

    for step in search.play(arms, question.goal == "one"):
        if step == plan.horizon:
            break
        if step == budgets[len(mistakes)]:
            mistakes.append(is_wrong())
        if step % 64 == 1:
            hear(step)
    if question.budget:
        search.answer(search.seemingly_good())
    mistakes += [bool(question.budget) and is_wrong()] * (len(budgets) - len(mistakes))
    tables = search.stats.counts, search.stats.means, search.verdicts, mistakes, [search.is_decided]
    return Findings(*map(np.array, tables))


def _borrowed(plan: SearchPlan, policy: Player, run: int, search: Search, stats: Stats) -> Iterator[int]:
    """A policy is shown only the arms in play, and starts afresh when one leaves, but for its `per_arm` lists."""
    memory, first = memory_for(stats, plan.options(policy)), fresh_rule(policy, plan, run)
    opening = search.opening(1 if isinstance(first, Twin) else first.opening)
    rule, shown = _started(first, len(stats.arms)), replace(stats)
    prices = plan.problem.prices or [0.0] * len(stats.arms)
    while True:
        arms = list(search.in_play)
        arm = next(opening, min(memory.emptied.intersection(arms), default=None))
        if arm is None:
            _show(stats, arms, shown)
            if isinstance(rule, Twin):
                rule.prices, rule.pending = [prices[arm] for arm in arms], [0] * len(arms)
            try:
                place = rule.choose(shown, search.rng)
                if wrong := arm_error(rule, place, shown, search.played + 1):
                    raise wrong
            except Exception as error:
                if len(arms) < len(stats.arms):
                    error.add_note(f"it was shown only the {len(arms)} arms still in play, numbered from 0")
                blame(error, policy, plan, range(run, run + 1), search.played + 1)
                raise
            arm = arms[place]
        yield arm
        memory.learn(arm, search.stats.last_reward)
        if search.verdicts[arm]:
            rule, old = _started(first, len(arms) - 1), rule
            carry_over(first, old, rule, without=arms.index(arm))


def _started(first: Rule, arms: int) -> Rule:
    # A twin's options are frozen, and may hold a function that cannot be copied.
    rule = copy.copy(first) if isinstance(first, Twin) else copy.deepcopy(first)
    spread(rule, arms)
    if isinstance(rule, Twin):
        rule.skip_opening(arms)
    return rule


def _show(stats: Stats, arms: list[int], shown: Stats) -> None:
    shown.t, shown.noise, shown.arms = stats.t, stats.noise, range(len(arms))
    shown.counts = [stats.counts[arm] for arm in arms]
    shown.sums, shown.means = [stats.sums[arm] for arm in arms], [stats.means[arm] for arm in arms]
    is_in_play = stats.last_arm in arms
    shown.last_arm = arms.index(stats.last_arm) if is_in_play else -1
    shown.last_reward = stats.last_reward if is_in_play else math.nan
