"""Plays one sampler over a range of runs: in Rust, with NumPy's scores, or in plain Python."""

from dataclasses import replace

import numpy as np

from .. import _core
from .._base.checks import Floats, read_only
from .._engine.blame import blame
from .._engine.index_functions import Scorer, batch_size, nan_error
from .._engine.outcome import Watch, split
from .._policies import Own, Player, Policy
from .._policies.samplers import APT, AugUCB, Sampler
from .findings import Findings, blank, paste
from .plan import SearchPlan
from .twin import search_plainly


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
    if isinstance(sampler, Policy) and plan.engine == "fast":
        described = sampler._spec(plan.problem.minimize), not isinstance(sampler, Sampler), list[int]()
        return Findings(**plan.setup(sampler).play(described, (runs.start, runs.stop), threads, watch))
    if plan.compiles(sampler):
        from .._engine.compiled import sampling_kernel

        if (kernel := sampling_kernel(plan, sampler)) is not None:
            try:
                return Findings(**plan.setup(sampler).play(kernel, (runs.start, runs.stop), threads, watch))
            except _core.Failed as failed:
                [run] = failed.args
            _in_python(plan, sampler, range(run, run + 1), lambda _: watch(0))
            raise TypeError(
                f"the machine code of {sampler} fails in run {run}, where plain Python goes on; "
                'use engine="reference", or leave out sf.compiled'
            )
    return _in_python(plan, sampler, runs, watch)


def _in_python(plan: SearchPlan, sampler: Player, runs: range, watch: Watch) -> Findings:
    index = sampler if isinstance(sampler, Own) and sampler.is_index else None
    whole = blank(plan, len(runs))
    for batch in split(runs, batch_size(plan, index) if index else 1):

        def hear(_: int, done: int = batch.start - runs.start) -> None:
            watch(done)

        piece = (
            _by_scores(plan, index, batch, hear)
            if index
            else search_plainly(plan, sampler, batch.start, hear)
        )
        paste(whole, batch.start - runs.start, piece)
    return whole


def _by_scores(plan: SearchPlan, policy: Own, runs: range, hear: Watch) -> Findings:
    scorer, scores, reached = Scorer(policy, plan, runs), np.empty(0), 0

    def score(step: int, t: int, *known: Floats) -> Floats:
        nonlocal scores, reached
        scores, reached = scorer(step, t, *(read_only(flat.reshape(len(runs), -1)) for flat in known)), step
        hear(step)
        return scores

    try:
        return Findings(**plan.setup(policy).follow((runs.start, runs.stop), score))
    except _core.Failed as failed:
        run = range(failed.args[0], failed.args[0] + 1)
    row = scores.reshape(len(runs), -1)[run.start - runs.start]
    raise blame(nan_error(row, plan, run, reached), policy, plan, run, reached)
