"""The built-in learners for MDPs. Users name them by their text."""

import json
from dataclasses import dataclass
from typing import ClassVar

from .._base.checks import chance
from .._problems.problem import Problem
from .base import Policy, option

ONLY_IN_AN_MDP = "learns in an MDP, and only simulate, sweep and trace take those; among arms, use sat-ucb or another policy"


class MDPLearner(Policy):
    """An explorer. If it `is_gated`, it explores only while no policy has reached the level on what it has seen."""

    is_gated: ClassVar[bool] = False

    def _for_mdp(self, level: float) -> str:
        """The JSON of the core's `LearnerSpec`."""
        explorer = self._options() | {"name": self.name.removeprefix("sat-")}
        return json.dumps({"explorer": explorer, "gate": level if self.is_gated else None})

    def _check_learning(self) -> None:
        """The plan refuses these options, as it does for a learner of one's own."""

    def _check(self, problem: Problem, engine: str) -> None:
        self._check_live()

    def _check_live(self) -> None:
        raise ValueError(f"{self.name} {ONLY_IN_AN_MDP}")


@dataclass(frozen=True, kw_only=True)
class UCRL2B(MDPLearner):
    """It plans in the best MDP within Bernstein intervals, which fail with the chance `delta`."""

    name = "ucrl2b"
    delta: float = option(0.05, chance)


class PSRL(MDPLearner):
    """It plans in an MDP that it draws from its posterior."""

    name = "psrl"


class TSDE(MDPLearner):
    """As psrl, but each episode is at most one step longer than the last."""

    name = "tsde"


class SatUCRL2B(UCRL2B):
    """It plays a policy that has reached the level so far, and otherwise as ucrl2b."""

    name, is_gated = "sat-ucrl2b", True


class SatPSRL(PSRL):
    """It plays a policy that has reached the level so far, and otherwise as psrl."""

    name, is_gated = "sat-psrl", True


class SatTSDE(TSDE):
    """It plays a policy that has reached the level so far, and otherwise as tsde."""

    name, is_gated = "sat-tsde", True


LEARNERS: dict[str, type[Policy]] = {
    kind.name: kind for kind in (SatTSDE, SatPSRL, SatUCRL2B, TSDE, PSRL, UCRL2B)
}
