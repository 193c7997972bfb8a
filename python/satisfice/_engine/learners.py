"""Lets a `Learner` plan the episodes of one run in an MDP, be it a user's or a built-in one's twin."""

from typing import Any

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, Ints, whole
from .._policies import Own, Player, fields_of
from .._policies.learner import Counts, Learner
from .._policies.mdp import MDPLearner
from .._policies.own.fields import attributes, row_of
from .._policies.rng import Rng
from .._problems.mdp.transitions import read_policy
from ..reference.mdp.learners import twin
from .blame import blame
from .mdp_plan import MDPPlan
from .outcome import Ending, Outcome, Watch


def play_learner(
    job: _core.MdpJob, policy: Player, plan: MDPPlan, run: int, copy: Any, hear: Watch, ending: Ending | None
) -> Outcome:
    learner: Learner = twin(policy) if isinstance(policy, MDPLearner) else copy
    (states, actions), rng, fields = plan.problem._shape, Rng(plan.seed, run), fields_of(policy)
    # Its fields change only when it plans, so a checkpoint has those from the start of its episode.
    curves = np.empty((plan.steps.size, len(fields)))
    filled = 0

    def fill_to(step: int) -> None:
        nonlocal filled
        if (reached := int(plan.steps.searchsorted(step, "right"))) > filled:
            curves[filled:reached], filled = row_of(learner, fields, 0), reached

    def next_episode(steps: int, state: int, totals: list[Floats], moves: Ints) -> tuple[Ints, int]:
        fill_to(steps)
        plays, sums, squares = (total.reshape(states, actions) for total in totals)
        known = plays.astype(np.int64), sums, squares, moves.reshape(-1, 4)
        try:
            chosen = learner.plan(Counts(steps, state, plan.aim(policy), plan.horizon, *known), rng)
            return read_policy(chosen, states, actions), _read_limit(learner.episode_limit)
        except Exception as error:
            blame(error, policy, plan, range(run, run + 1), steps + 1)
            raise

    outcome = Outcome(**job.follow(next_episode, run, hear))
    fill_to(plan.horizon)
    if ending is not None and isinstance(policy, Own):
        ending(attributes(learner))
    whole_curves = np.hstack([outcome.mean.reshape(plan.steps.size, -1), curves]).ravel()
    return outcome._replace(
        mean=whole_curves,
        squares=np.zeros(whole_curves.size),
        curves=whole_curves if plan.curves else outcome.curves,
        fields=curves[-1].copy(),
    )


def _read_limit(limit: object) -> int:
    return limits.HORIZON if limit is None else whole("episode_limit", limit, 1, 2**63)
