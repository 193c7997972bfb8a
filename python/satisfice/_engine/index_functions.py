"""Plays an index function, which scores the arms of a whole batch of runs in one call."""

import itertools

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

_COLUMNS_NOTE = (
    "a level or a noise that differs between runs is an array of runs × 1: use NumPy on it, not math or if"
)


def batch_size(plan: Plan, policy: Own) -> float:
    kept = plan.steps.size * len(COLUMNS["curves"]) + HELD_BYTES / 8 * plan.held(policy)
    return min(_CELLS / len(plan.problem.arms), _CURVE_VALUES / kept)


class Scorer:
    """Asks one batch's copy of an index function, and says where it went wrong if it does."""

    def __init__(self, policy: Own, plan: Plan, runs: range) -> None:
        self._policy, self._plan, self._runs = policy, plan, runs
        self._level, self._noise = plan.aim(policy, runs), policy._shared._first_noise(plan.problem.noise)
        self._is_estimated, self._index = policy._shared.noise == "estimate", None
        self._calls = itertools.count(1)

    def __call__(self, step: int, t: int, means: Floats, counts: Floats, noises: Floats) -> Floats:
        noise = noises if self._is_estimated else self._noise
        given = means, counts, t, self._level, noise
        index = self._index
        if index is None:
            index = self._index = self._policy.copies.index(lambda copy: copy(*given))
        self._policy.copies.check_batch(next(self._calls), given)
        try:
            return checked_scores(index(*given), (len(self._runs), len(self._plan.problem.arms)), step)
        except Exception as error:
            if np.ndim(self._level) or np.ndim(noise):
                error.add_note(_COLUMNS_NOTE)
            blame(error, self._policy, self._plan, self._runs, step)
            raise


def follow_index(policy: Own, plan: Plan, runs: range, guided: _core.Guided, hear: Watch) -> None:
    arms, score = len(plan.problem.arms), Scorer(policy, plan, runs)
    shown = np.zeros(len(runs) * arms), np.zeros(len(runs) * arms), np.zeros(len(runs))
    means, counts, noises = (read_only(flat.reshape(len(runs), -1)) for flat in shown)
    t, scores = None, np.empty(0)
    for step in range(1, plan.horizon + 1):
        if t is not None:
            scores = score(step, t, means, counts, noises)
        try:
            t = guided.step(scores, *shown)
        except ValueError:
            used = np.where(np.repeat(guided.asked(), arms), scores, 0)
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
