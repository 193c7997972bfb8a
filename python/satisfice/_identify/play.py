"""Plays one sampler over a range of runs: in the core, or with the twin's loop."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._engine.outcome import Watch
from .._engine.play import play_plain
from .._policies import Player, Policy
from .._policies.samplers import APT, AugUCB, Sampler
from .findings import Findings
from .plan import SearchPlan
from .twin import search_in_python


def play(plan: SearchPlan, sampler: Player, runs: range, threads: int, watch: Watch) -> Findings:
    """`watch` hears how many runs are done."""
    if isinstance(sampler, APT) and sampler.epsilon is None:
        sampler = replace(sampler, epsilon=plan.question.tolerance or 0.0)
    if isinstance(sampler, Policy):
        sampler = sampler._on(plan.problem)
    if not isinstance(sampler, AugUCB):
        return _play(plan, sampler, runs, threads, watch)
    # It plans by its budget, so each point of its curve is a search of its own.
    mistakes, spent = [], 0
    for budget in plan.steps.tolist():

        def hear(done: int, spent: int = spent, budget: int = budget) -> None:
            watch((spent * len(runs) + budget * done) // int(plan.steps.sum()))

        findings = _play(replace(plan, steps=np.array([budget], np.int64)), sampler, runs, threads, hear)
        mistakes.append(findings.mistakes)
        spent += budget
    return findings._replace(mistakes=np.column_stack(mistakes).ravel())


def _play(plan: SearchPlan, sampler: Player, runs: range, threads: int, watch: Watch) -> Findings:
    setup, order = plan.setup(sampler), ((runs.start, runs.stop), threads, watch)
    if isinstance(sampler, Policy) and plan.engine == "fast":
        play = setup.sample if isinstance(sampler, Sampler) else setup.play
        return Findings(**play(sampler._spec(plan.problem.minimize), *order))
    twin = partial(search_in_python, plan, sampler)
    if plan.compiles(sampler):
        from .._engine.compiled import prepared

        if (compiled := prepared(plan, sampler)).can_narrow():
            return Findings(**compiled.play(setup, runs, threads, watch))
    findings: Findings = play_plain(setup, plan, sampler, runs, watch, twin)
    return findings
