"""A target as an engineer states it, for logs and for the live agent."""

from dataclasses import dataclass

from .. import _core
from .._base.checks import Floats, flag, number, positive
from .._base.text import as_typed


@dataclass(frozen=True)
class Target:
    """Either a mean of `level`, or (with `within`) a share `level` of outcomes as good as `within`."""

    level: float
    minimize: bool = False
    within: float | None = None
    failure_as: float | None = None

    def __post_init__(self) -> None:
        checked = {"level": number("level", self.level), "minimize": flag("minimize", self.minimize)}
        for name in ("within", "failure_as"):
            if getattr(self, name) is not None:
                checked[name] = number(name, getattr(self, name))
        vars(self).update(checked)
        if self.within is not None and not 0 < self.level <= 1:
            raise ValueError(f"with within, level is a share such as 0.95, not {self.level:g}")

    @property
    def scoring(self) -> _core.Scoring:
        """The core's rule, which the live agent applies to each reply."""
        return _core.Scoring(self.minimize, self.within)

    @property
    def lower_scores_win(self) -> bool:
        return self.scoring.lower_wins

    @property
    def sign(self) -> float:
        """A score times this is better when it is higher."""
        return _core.sign(self.lower_scores_win)

    def scores(self, values: Floats) -> Floats:
        """What is averaged and compared with the level."""
        return self.scoring.scores(values)

    def is_met_by(self, score: float) -> bool:
        return self.sign * score >= self.sign * self.level

    def failure_score(self) -> float:
        """For a share, a failure is a miss whatever `failure_as` says."""
        if self.within is not None:
            return 0.0
        if self.failure_as is None:
            raise ValueError("say what a failed call counts as with failure_as, such as your timeout")
        return self.failure_as

    def check_failures(self) -> None:
        """An arm that only fails must not pass for a good one."""
        if self.within is None and self.failure_as is not None and self.is_met_by(self.failure_as):
            raise ValueError(
                f"with failure_as={as_typed(self.failure_as)}, a failed call would meet the target of {self}; "
                f"give a {'higher' if self.minimize else 'lower'} failure_as, or check minimize"
            )

    def doubt_of_direction(self) -> str:
        """Where `minimize` seems to have been forgotten."""
        return (
            f"no direction was stated, so the target is {self}, higher is better; say so with minimize=False, "
            "or, if lower is better as for a latency, with minimize=True"
        )

    def check_noise(self, noise: float | None) -> None:
        """Refuse one that must be in the rewards' own units, and not in those of the scores."""
        if self.within is not None and noise is not None and positive("noise", noise) > 1:
            raise ValueError(
                f"with within, a pull pays 0 or 1, and a noise of {noise:g} cannot be that of those; leave it out"
            )

    def __str__(self) -> str:
        side = "at most" if self.minimize else "at least"
        if self.within is None:
            return f"a mean of {side} {as_typed(self.level)}"
        return f"{as_typed(100 * self.level)}% of outcomes {side} {as_typed(self.within)}"
