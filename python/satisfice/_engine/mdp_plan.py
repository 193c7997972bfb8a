"""The checked arguments of a simulation in an MDP."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass

from .. import _core
from .._base.text import brief, listing
from .._policies import Own, Player
from .._policies.base import SHARED
from .._policies.learner import Learner
from .._policies.mdp import LEARNERS, MDPLearner
from .._problems.mdp import MDP
from .base_plan import BasePlan

# One episode's planning takes about as long as so many steps for each pair of a state and an action.
_STEPS_TO_PLAN = 50


@dataclass(frozen=True, eq=False)
class MDPPlan(BasePlan):
    problem: MDP

    @property
    def usual_steps(self) -> int:
        """Planning counts too. An episode ends when a pair's plays have doubled."""
        pairs = math.prod(self.problem._shape)
        episodes = min(self.horizon, pairs * self.horizon.bit_length() + math.isqrt(self.horizon))
        return self.horizon + _STEPS_TO_PLAN * pairs * episodes

    def compiles(self, policy: Player) -> bool:
        return False

    def thread_bytes(self, policy: Player) -> int:
        """A run has a table for each state, and its counts and two models for each transition."""
        mdp = self.problem
        pairs = mdp.states * mdp.actions
        return 2100 * mdp.states + 16 * mdp.states**2 + 1200 * pairs + 100 * mdp._table.pairs.size

    def aim(self, policy: Player) -> float:
        """The level as the learner is given it."""
        return float(self.problem._scaled(policy._shared._level(self.problem.level)))

    def job(self, steps: bool) -> _core.MdpJob:
        """With `steps`, each step's transition is kept."""
        mdp = self.problem
        floor = self.floor.baseline if self.floor else mdp.level
        gains = {"level": mdp.level, "best_gain": mdp.best_gain, "floor": floor}
        settings = {name: mdp._scaled(gain) for name, gain in gains.items()} | {
            "lenience": self.lenience / mdp._width,
            "start": mdp.start,
            "reward_range": mdp.reward_range,
            "seed": self.seed,
            "checkpoints": self.steps.tolist(),
            "keep_curves": self.curves,
            "keep_steps": steps,
        }
        return _core.MdpJob(mdp._native, mdp._gaps, json.dumps(settings))

    def check(self, policies: Mapping[str, Player]) -> None:
        if self.engine == "leap":
            raise ValueError(
                'in an MDP each step depends on the last, so none can be leapt over; use engine="fast"'
            )
        if (self.delay, self.batch) != (0, 1):
            raise ValueError(
                "in an MDP a learner hears of its steps when an episode ends, so it takes no delay or batch"
            )
        if self.measures:
            raise ValueError(f"{listing(self.measures)} can be measured only among arms, and not in an MDP")
        for label, policy in policies.items():
            if not isinstance(policy.code if isinstance(policy, Own) else policy, Learner | MDPLearner):
                raise ValueError(
                    f"{brief(label)} chooses among arms, and knows nothing of states; in an MDP, use "
                    f"{listing(LEARNERS)}, or subclass Learner"
                )
            for name in SHARED:
                if name != "level" and getattr(policy._shared, name) is not None:
                    raise ValueError(
                        f"{brief(label)} can have no {name}, since a learner in an MDP goes by all of its counts, "
                        "and by the range of the rewards"
                    )
            if isinstance(policy, Own) and any(field.per_arm for field in policy.fields.values()):
                raise ValueError(
                    f"{brief(label)} uses per_arm, but an MDP has no arms; make its arrays in plan"
                )
