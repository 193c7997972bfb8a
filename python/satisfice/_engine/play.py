"""Plays one policy over a range of runs: in Rust, as a Python rule, or as a NumPy index function."""

import copy
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .. import _core
from .._base.checks import Floats, brief
from .._policies import Own, Player, Policy
from .._policies.own import IndexFunction
from .._policies.rule import Rng, Rule, Stats
from .._problems.problem import Problem
from .outcome import Piece, join, split
from .plan import Plan

Watch = Callable[[int], None]  # Hears how many steps are done.

# Runs × arms in one call of an index function: enough to hide Python's overhead, and still in the cache.
_BATCH = 2**13


def play(
    plan: Plan, policy: Player, runs: range, threads: int, watch: Watch, stretches: bool = False
) -> Piece:
    job = plan.job(stretches)
    if isinstance(policy, Policy) and plan.engine != "reference":
        spec = policy._spec(plan.problem.level, plan.problem.noise, plan.problem.minimize)
        return Piece._make(job.play(spec, (runs.start, runs.stop), threads, watch))
    index = policy.index if isinstance(policy, Own) else None
    pieces = []
    for batch in split(runs, _BATCH / len(plan.problem.arms) if index else 1):
        guided, done = _core.Guided(job, (batch.start, batch.stop)), (batch.start - runs.start) * plan.horizon
        hear = partial(_hear, watch, done, len(batch))
        try:
            if index:
                _follow_index(index, plan, batch, guided, hear)
            else:
                _follow_rule(
                    *start_rule(policy, plan.problem), Rng(plan.seed, batch.start), guided, plan.horizon, hear
                )
        except Exception as error:
            error.add_note(
                f"in the policy {brief(str(policy))}, from run {batch.start} with seed {plan.seed}"
            )
            raise
        pieces.append(Piece._make(guided.finish()))
    return join(pieces)


def _hear(watch: Watch, done: int, runs: int, t: int) -> None:
    watch(done + runs * t)


def start_rule(policy: Player, problem: Problem) -> tuple[Rule, Stats]:
    from ..reference import _TWINS

    level, noise, count = problem.level, problem.noise, len(problem.arms)
    if isinstance(policy, Policy):
        rule, level, noise = _TWINS[policy.name](policy), *policy._level_and_noise(level, noise)
    else:
        assert isinstance(policy.code, Rule)
        rule = copy.deepcopy(policy.code)
    zeros = [0.0] * count
    return rule, Stats(
        1, range(count), [0] * count, zeros, zeros[:], problem._sign * level, noise, problem.minimize
    )


def _follow_rule(rule: Rule, stats: Stats, rng: Rng, guided: _core.Guided, horizon: int, hear: Watch) -> None:
    count = len(stats.arms)
    for t in range(1, horizon + 1):
        stats.t = t
        arm = (t - 1) % count if t <= rule.opening * count else rule.choose(stats, rng)
        if not isinstance(arm, int | np.integer) or isinstance(arm, bool) or not 0 <= arm < count:
            raise ValueError(
                f"{type(rule).__name__} chose {brief(arm)} at step {t}, but an arm is an int from 0 to {count - 1}"
            )
        stats.sums[arm] += guided.pull(0, arm)
        stats.counts[arm] += 1
        stats.means[arm] = stats.sums[arm] / stats.counts[arm]
        if t % 64 == 1:
            hear(t)


def _follow_index(index: IndexFunction, plan: Plan, runs: range, guided: _core.Guided, hear: Watch) -> None:
    problem, shape = plan.problem, (len(runs), len(plan.problem.arms))
    flat_means, flat_counts = np.zeros(math.prod(shape)), np.zeros(math.prod(shape))
    means, counts = flat_means.reshape(shape), flat_counts.reshape(shape)
    means.flags.writeable = counts.flags.writeable = False
    for t in range(1, plan.horizon + 1):
        if t <= shape[1]:
            guided.step(None, flat_means, flat_counts)
            continue
        scores = _scores(index(means, counts, t, problem._sign * problem.level, problem.noise), shape, t)
        try:
            guided.step(scores, flat_means, flat_counts)
        except ValueError:
            row, arm = divmod(int(np.isnan(scores).argmax()), shape[1])
            name = brief(problem.names[arm])
            raise ValueError(f"the index of arm {name} is NaN at step {t} of run {runs[row]}") from None
        if t % 16 == 0:
            hear(t)


def _scores(result: object, shape: tuple[int, int], t: int) -> Floats:
    scores = np.asarray(result)
    if scores.shape != shape or scores.dtype.kind not in "fiub":
        found = f"{scores.dtype} of shape {scores.shape}" if scores.ndim else brief(result)
        raise ValueError(
            f"an index function must return numbers of shape {shape}, but at step {t} it gave {found}"
        )
    # A view might be of the means, which the core is about to change.
    return scores.astype(np.float64, order="C", copy=scores.base is not None).reshape(-1)
