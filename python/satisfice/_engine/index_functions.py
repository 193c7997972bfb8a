"""Plays an index function, which scores the arms of a whole batch of runs in one call."""

import math

import numpy as np

from .. import _core
from .._base.checks import Floats
from .._base.text import brief
from .._policies import Own
from .blame import blame
from .outcome import COLUMNS, Watch
from .plan import Plan

# Runs × arms in one call: enough to hide Python's overhead, and still in the cache.
_CELLS = 2**13
# Each run of a batch holds its curves until the horizon. This many numbers are 64 MB.
_CURVE_VALUES = 2**23


def batch_size(plan: Plan) -> float:
    return min(_CELLS / len(plan.problem.arms), _CURVE_VALUES / (plan.steps.size * len(COLUMNS["curves"])))


def follow_index(policy: Own, plan: Plan, runs: range, guided: _core.Guided, hear: Watch) -> None:
    problem, shape = plan.problem, (len(runs), len(plan.problem.arms))
    flat_means, flat_counts = np.zeros(math.prod(shape)), np.zeros(math.prod(shape))
    means, counts = flat_means.reshape(shape), flat_counts.reshape(shape)
    means.flags.writeable = counts.flags.writeable = False
    level, opening = problem._sign * problem.level, min(shape[1], plan.horizon)
    for _ in range(opening):
        guided.step(None, flat_means, flat_counts)
    if opening == plan.horizon:
        return
    index = policy.copies.index(lambda copy: copy(means, counts, opening + 1, level, problem.noise))
    for t in range(opening + 1, plan.horizon + 1):
        try:
            scores = checked_scores(index(means, counts, t, level, problem.noise), shape, t)
        except Exception as error:
            blame(error, policy, plan, runs, t)
            raise
        try:
            guided.step(scores, flat_means, flat_counts)
        except ValueError:
            raise blame(nan_error(scores, plan, runs, t), policy, plan, runs, t) from None
        if t % 16 == 0:
            hear(t)


def nan_error(scores: Floats, plan: Plan, runs: range, t: int) -> ValueError:
    row, arm = divmod(int(np.isnan(scores).argmax()), len(plan.problem.arms))
    return ValueError(
        f"the index of arm {brief(plan.problem.names[arm])} is NaN at step {t} of run {runs[row]}"
    )


def checked_scores(result: object, shape: tuple[int, int], t: int) -> Floats:
    if type(result) is not np.ndarray and np.ma.is_masked(result):
        raise ValueError(f"the index has masked entries at step {t}; to rule arms out, use filled(-np.inf)")
    scores = np.asarray(result)
    if scores.shape != shape or scores.dtype.kind not in "fiub":
        found = f"{scores.dtype} of shape {scores.shape}" if scores.ndim else brief(result)
        raise ValueError(
            f"an index function must return numbers of shape {shape}, but at step {t} it gave {found}"
        )
    # A view might be of the means, which the core is about to change.
    return scores.astype(np.float64, order="C", copy=scores.base is not None).reshape(-1)
