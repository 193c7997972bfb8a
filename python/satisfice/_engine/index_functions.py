"""Plays an index function, which scores the arms of a whole batch of runs in one call."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.checks import Floats, read_only
from .._base.text import brief
from .._policies import Own
from .blame import blame
from .outcome import Watch
from .plan import CHANCE_BYTES, HELD_BYTES, Plan

# Runs × arms in one call: enough to hide Python's overhead, and still in the cache.
_CELLS = 2**13
# Each run of a batch holds its curves and its late rewards until the horizon. This many numbers are 64 MB.
_CURVE_VALUES = 2**23

_COLUMNS_NOTE = (
    "a level or a noise that differs between runs is an array of runs × 1: use NumPy on it, not math or if"
)
_ESTIMATE_NOTE = (
    "an estimated noise is an array of 1 × 1: use NumPy on it and not math, or give the agent a noise="
)


def batch_size(plan: Plan, policy: Own) -> float:
    kept = plan.steps.size * len(plan.columns["curves"]) + HELD_BYTES / 8 * plan.held(policy)
    # Runs of one instance share their costs at each bar.
    kept += CHANCE_BYTES / 8 * plan.problem._chances * (plan.problem._levels.size > 1)
    return 1 if policy.plays_alone else min(_CELLS / len(plan.problem.arms), _CURVE_VALUES / kept)


class Scorer:
    """Asks one batch's copy of an index function, and says where it went wrong if it does."""

    def __init__(self, policy: Own, plan: Plan, runs: range, index: Any) -> None:
        self._policy, self._plan, self._runs, self.index = policy, plan, runs, index
        self._shape = len(runs), len(plan.problem.arms)
        # The core keeps these up: the means, the counts and each run's noise, and any variances.
        cells = math.prod(self._shape)
        usual = np.zeros(cells), np.ones(cells), np.zeros(len(runs))
        self.tables = usual, np.zeros(cells) if policy.takes_variances else None
        self._means, self._counts, noises = (read_only(flat.reshape(len(runs), -1)) for flat in usual)
        variances = self.tables[1]
        self._named = {} if variances is None else {"variances": read_only(variances.reshape(self._shape))}
        is_estimated = policy._shared.noise == "estimate"
        self._aim = (
            plan.aim(policy, runs),
            noises if is_estimated else policy._shared._first_noise(plan.problem.noise),
        )

    def score(self, step: int, t: int) -> Floats:
        given = self._means, self._counts, self._policy._shared._t(t), *self._aim
        try:
            self._scores = checked_scores(self.index(*given, **self._named), self._shape, step)
        except Exception as error:
            # The agent has one run, and only `math` minds an array of 1 × 1.
            if any(map(np.ndim, self._aim)) and (not self._plan.is_live or isinstance(error, TypeError)):
                error.add_note(_ESTIMATE_NOTE if self._plan.is_live else _COLUMNS_NOTE)
            blame(error, self._policy, self._plan, self._runs, step)
            raise
        return self._scores

    def explain(self, failed: _core.Failed) -> Exception:
        """The core fails only where a score is NaN."""
        run, step = failed.args[0]["run"], failed.args[0]["step"]
        row = self._scores.reshape(self._shape)[run - self._runs.start]
        return blame(
            nan_error(row, self._plan, run, step), self._policy, self._plan, range(run, run + 1), step
        )


def play_index(
    core: _core.Job | _core.SearchSetup, policy: Own, plan: Plan, runs: range, watch: Watch, copy: Any
) -> dict[str, Any]:
    scorer = Scorer(policy, plan, runs, copy)
    try:
        return core.play((scorer, scorer.tables), (runs.start, runs.stop), 1, watch)
    except _core.Failed as failed:
        raise scorer.explain(failed) from None


def nan_error(scores: Floats, plan: Plan, run: int, step: int) -> ValueError:
    name = plan.problem.names[int(np.isnan(scores).argmax())]
    return ValueError(f"the index of arm {brief(name)} is NaN at {plan.where(range(run, run + 1), step)}")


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
