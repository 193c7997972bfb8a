"""One search in plain Python: with a built-in sampler's twin, or with a `Rule`."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _core
from .._engine.blame import blame
from .._engine.books import keeps_books
from .._engine.narrowing import Narrowed
from .._engine.news import Newsdesk
from .._engine.outcome import Watch
from .._engine.rules import first_stats, fresh_rule, twin_memory
from .._policies import Player, Policy
from .._policies.rng import Rng
from .._policies.rule import Stats
from .._policies.samplers import Sampler
from ..reference.identification.samplers import SAMPLERS
from ..reference.identification.search import Search
from ..reference.identification.tests import make_test
from ..reference.terms import Twin
from .findings import Findings
from .plan import SearchPlan


def search_in_python(plan: SearchPlan, sampler: Player, run: int, copy: Any, hear: Watch) -> Findings:
    question, problem = plan.question, plan.problem
    pull = _core.Environment(plan.job(sampler), run).pull
    test = make_test(question.test, question.delta or 0)
    search = Search(first_stats(Policy(), problem, plan.horizon, run), Rng(plan.seed, run), pull, test)
    aim = first_stats(sampler, problem, plan.horizon, run)
    if isinstance(sampler, Sampler):
        given = question.given() | sampler._options() | {"level": aim.level, "noise": aim.noise}
        arms = SAMPLERS[sampler.name](search, SimpleNamespace(**given))
    else:
        arms = _by_policy(plan, sampler, run, copy, search, aim)
    sides, budgets = plan.sides[run % len(plan.sides)].tolist(), plan.steps.tolist()
    mistakes: list[bool] = []

    def surest() -> int | None:
        # A tie is drawn from a stream that no run has, so that asking for an answer changes no later choice.
        return search.surest(Rng(plan.seed, 2**64 - 1 - run)) if question.goal == "one" else None

    def is_wrong() -> bool:
        if (arm := surest()) is not None:
            return bool(sides[arm] == -1)
        named = set(search.seemingly_good())
        return any(side == (-1 if arm in named else 1) for arm, side in enumerate(sides))

    for step in search.play(arms, question.goal == "one"):
        if step == plan.horizon:
            break
        if step == budgets[len(mistakes)]:
            mistakes.append(is_wrong())
        if step % 64 == 1:
            hear(0)
    if question.budget and (chosen := surest()) is not None:
        search.name(chosen)
    elif question.budget:
        search.answer(search.seemingly_good())
    mistakes += [bool(question.budget) and is_wrong()] * (len(budgets) - len(mistakes))
    tables = search.stats.counts, search.stats.means, search.verdicts, mistakes, [search.is_decided]
    return Findings(*map(np.array, tables, (np.int64, np.float64, np.int64, bool, bool)))


def _by_policy(
    plan: SearchPlan, policy: Player, run: int, copy: Any, search: Search, stats: Stats
) -> Iterator[int]:
    memory, first = twin_memory(policy, plan, stats), fresh_rule(policy, plan, copy)
    opening = search.opening(1 if isinstance(first, Twin) else first.opening)
    rule = Narrowed(first, len(stats.arms))
    desk = Newsdesk(keeps_books(policy, plan), first, stats, memory.learn)
    while True:
        arm = next(opening, min(memory.emptied.intersection(search.in_play), default=None))
        if arm is None:
            try:
                arm = rule.choose(stats, search.in_play, search.rng, search.played + 1, desk.for_choice())
            except Exception as error:
                blame(error, policy, plan, range(run, run + 1), search.played + 1)
                raise
        yield arm
        desk.learn(arm, search.stats.last_reward)
