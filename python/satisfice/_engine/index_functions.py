"""Plays an index function, which scores the arms of a whole batch of runs in one call."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.checks import Floats, read_only
from .._base.text import brief
from .._policies import Own
from .blame import blame
from .outcome import COLUMNS, Watch
from .plan import HELD_BYTES, Plan

# Runs × arms in one call: enough to hide Python's overhead, and still in the cache.
_CELLS = 2**13
# Each run of a batch holds its curves and its late rewards until the horizon. This many numbers are 64 MB.
_CURVE_VALUES = 2**23

COLUMNS_NOTE = (
    "a level or a noise that differs between runs is an array of runs × 1: use NumPy on it, not math or if"
)


def batch_size(plan: Plan, policy: Own) -> float:
    kept = plan.steps.size * len(COLUMNS["curves"]) + HELD_BYTES / 8 * plan.held(policy)
    return min(_CELLS / len(plan.problem.arms), _CURVE_VALUES / kept)


def follow_index(policy: Own, plan: Plan, runs: range, guided: _core.Guided, hear: Watch) -> None:
    shape, options = (len(runs), len(plan.problem.arms)), policy._shared
    shown = np.zeros(math.prod(shape)), np.zeros(math.prod(shape)), np.zeros(len(runs))
    means, counts, noises = (read_only(flat.reshape(len(runs), -1)) for flat in shown)
    level: Any = plan.aim(policy, runs)
    noise: Any = noises if options.noise == "estimate" else options._first_noise(plan.problem.noise)
    t, index, scores = None, None, np.empty(0)
    for step in range(1, plan.horizon + 1):
        if t is not None:
            if index is None:
                index = policy.copies.index(lambda copy: copy(means, counts, t, level, noise))  # noqa: B023
            try:
                scores = checked_scores(index(means, counts, t, level, noise), shape, step)
            except Exception as error:
                if np.ndim(level) or np.ndim(noise):
                    error.add_note(COLUMNS_NOTE)
                blame(error, policy, plan, runs, step)
                raise
        try:
            t = guided.step(scores, *shown)
        except ValueError:
            used = np.where(np.repeat(guided.asked(), shape[1]), scores, 0)
            raise blame(nan_error(used, plan, runs, step), policy, plan, runs, step) from None
        if step % 16 == 0:
            hear(step)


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
