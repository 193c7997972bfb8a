"""The checked arguments of `identify`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.text import brief
from .._engine.narrowing import lists_by_arm
from .._engine.outcome import Collector, Columns, Layout
from .._engine.plan import HELD_BYTES, Plan
from .._engine.worlds import check_world
from .._policies import Own, Player, Policy
from .._policies.own.fields import Fields
from .._policies.rivals import SatRoute
from .._policies.samplers import Sampler
from .._problems.problem import Problem
from .findings import Findings
from .question import Question

_OWN_RULES = {"epsilon-good": "st2", "k-of-m": "lucb-km"}


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchPlan(Plan):
    """Its horizon is the budget, or the cap on steps."""

    question: Question

    unit: ClassVar[str] = "runs"

    @property
    def usual_steps(self) -> int:
        """Most searches end long before their cap."""
        return self.question.budget or min(self.horizon, 1000 * len(self.problem.arms))

    @cached_property
    def sides(self) -> NDArray[np.int8]:
        return self.question.sides(self.problem)

    def layout(self, runs: int, fields: Fields | None = None, columns: Columns | None = None) -> Layout:
        cells = runs * len(self.problem.arms)
        return {
            "pulls": (np.int64, cells),
            "means": (np.float64, cells),
            "verdicts": (np.int64, cells),
            "mistakes": (np.bool_, runs * self.steps.size),
            "decided": (np.bool_, runs),
        }

    def thread_bytes(self, policy: Player) -> int:
        """A run under way has a block of rewards for every arm, and their means. Four runs take turns."""
        return 2500 * len(self.problem.arms) + 4 * HELD_BYTES * self.held(policy)

    def collector(self, runs: range) -> Collector:
        return Collector(runs, Findings)

    def progress(self, runs: int) -> int:
        """Nobody knows how many steps they will take."""
        return runs

    def setup(self, sampler: Player) -> _core.SearchSetup:
        sides: Any = self.sides.ravel() if self.question.budget else np.empty(0, np.int8)
        return _core.SearchSetup(self.job(sampler), self.question.for_core(self.problem), sides)


def usual_samplers(question: Question) -> list[str]:
    if not question.has_level:
        return [_OWN_RULES[question.goal]]
    if not question.budget:
        return ["hdoc", "lucb-g", "apgai", "apt"]
    return ["apgai", "hdoc", "uniform"] if question.goal == "one" else ["apt", "aug-ucb", "uniform"]


def check_problem(problem: Problem, question: Question) -> None:
    if problem._changes:
        raise ValueError(
            "which arms are good changes in this problem; problem.at(step=…) gives one that stands still"
        )
    if question.test == "e-process":
        if found := problem._outside_unit():
            raise ValueError(
                f"the e-process needs rewards in [0, 1], but {found}; use the Hoeffding test, or a family such as bernoulli"
            )
        # The second is the level as it is under `minimize`.
        if not ((problem._levels > 0) & (problem._levels < 1) & (1 - problem._levels < 1)).all():
            raise ValueError(f"the e-process needs a level above 0 and below 1, not {problem._level_text()}")


def fit_to_delta(problem: Problem, question: Question) -> Problem:
    """With a noise under which delta is kept. A stored search is not held to this, and keeps the noise that it had."""
    if (question.delta or 0) > 0.5:
        raise ValueError(
            "delta is the share of wrong answers that you allow, and at most 0.5; for 95% confidence, give 0.05"
        )
    if question.is_promised(problem):
        return problem
    if problem._has_own_noise:
        scale, name = max((x for x in problem._scales if x[0] < math.inf), default=(0, ""))
        if scale > problem.noise:
            raise ValueError(
                f"the error could be above delta, since a noise of {problem.noise:.4g} is no sub-Gaussian scale for "
                f"arm {brief(name)}; leave out the problem's noise, or set it to {scale!r} or more"
            )
        return problem
    scale, name = max(problem._scales)
    if scale == math.inf:
        raise ValueError(
            f"no noise keeps the error below delta, since the tail of arm {brief(name)} is too heavy; give the "
            "problem a noise to search without that promise, or use within or a budget"
        )
    return problem._with_noise(scale)


def check_samplers(plan: SearchPlan, samplers: Mapping[str, Player]) -> None:
    for label, sampler in samplers.items():
        sampler._check(plan.problem, plan.engine)
        _check_fit(sampler, plan.question)
        if isinstance(settled := sampler._shared._on(plan.problem), SatRoute) and settled.target == "mean":
            raise ValueError(
                "for a mean, sat-route steers the mean of all its rewards, which a search has no use for; "
                "use another sampler, or rewards in [0, 1]"
            )
        check_world(plan.problem, label, sampler, plan.engine, is_late=False)
        if isinstance(sampler, Own) and plan.question.test:
            for place in lists_by_arm(sampler, len(plan.problem.arms)):
                raise ValueError(
                    f"{brief(label)} is shown only the arms in play, numbered from 0, so {place} would not match once an "
                    "arm has left; use per_arm or an index function, or if its entries are not by arm, add a spare one"
                )


def _check_fit(sampler: Player, question: Question) -> None:
    name = sampler.name if isinstance(sampler, Policy) else None
    if not question.has_level:
        if name != (rule := _OWN_RULES[question.goal]):
            raise ValueError(
                f"the goal {question.goal} has a rule of its own, {rule}; leave out the samplers"
            )
        if sampler._shared.level is not None or sampler._shared.noise is not None:
            raise ValueError(f"{rule} has no level, and its bounds use the problem's noise; set that instead")
        return
    for goal, rule in _OWN_RULES.items():
        if name == rule:
            raise ValueError(f"{rule} is the rule of the goal {goal}, and serves no other")
    if name == "aug-ucb" and not question.budget:
        raise ValueError("aug-ucb plans by its budget; give one, or use another sampler")
    if name == "lucb-g" and question.budget:
        raise ValueError("lucb-g goes by delta, which there is none of under a budget; use hdoc or apt")
    if isinstance(sampler, Policy) and not isinstance(sampler, Sampler) and not sampler._can_relearn():
        raise ValueError(
            f"{name} {sampler._cannot_relearn()}, so it cannot sample while arms leave play; use another"
        )
