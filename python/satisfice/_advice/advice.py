"""`advise`, and the answer that it gives."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

from .._base import limits
from .._base.checks import flag, whole
from .._base.seeds import Seed, resolve_seed
from .._base.text import printable
from .._display.console import for_console
from .._display.table import Table
from .._engine.plan import thread_count
from .._policies import PolicyLike
from .._policies.rivals import SatRoute
from .._problems.target import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .._agent import Agent
    from .._logs import Log, LogOptions, Source


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """What a log says. Print it.

    `read` says what was read, `summary` is the answer in words, and `notes` are its caveats. `good_arms` are
    the arms that plainly meet the target, and `fixed_arm` is the cheapest of them by `prices`, or else the
    surest. `arms` has each arm's mean, its 95% interval and its verdict. `rows_needed` says about how many
    more observations would settle each arm that is still open, with None for one that lies too near the level.
    `enough_data` is whether the arms can be told apart, by a test with `p_value`. `policies` ranks the
    policies, and `policy` is the recommended one's text, if there is one.
    """

    summary: str
    notes: list[str]
    arms: Table
    enough_data: bool
    p_value: float
    fixed_arm: str | None
    policies: Table
    policy: str | None
    seed: int
    _target: Target = field(repr=False)
    _log: "Log" = field(repr=False)
    read: tuple[str, ...] = ()
    good_arms: tuple[str, ...] = ()
    rows_needed: dict[str, int | None] = field(default_factory=dict)
    prices: dict[str, float] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"rows_needed": {}, "prices": {}} | state)

    def agent(self, policy: PolicyLike | None = None, **options: Any) -> "Agent":
        """An `Agent` that starts from the log and its `prices`, and runs `sat-route` unless you name a `policy`.

        An arm that has got worse starts with no replies. `options` are `Agent`'s, but for the target.
        """
        from .._agent import Agent
        from .._agent.options import first_policy
        from .._agent.stated import Stated
        from .verdicts import NOT_LATELY

        if misplaced := options.keys() & vars(self._target).keys():
            raise ValueError(f"{min(misplaced)} is part of the target, so give it to advise and not to agent")
        if self._log.unlike and "prices" not in options:
            raise ValueError(self._log.unlike.message)
        # Stored advice may date from when these doubts were only notes.
        if self._target.doubt_of_direction() in self.notes or any(
            vars(s).get("suspects") for s in self._log.samples.values()
        ):
            raise ValueError(
                "an agent could favour the worst arm, as the notes explain; ask for the advice again"
            )
        stated = Stated(self._target)
        if policy is None:
            # Times that happen to lie below 1 are no share.
            is_binary = all(sample.is_binary for sample in self._log.samples.values())
            policy = first_policy(SatRoute(), stated, is_mean=not is_binary)
        worse = [str(arm) for arm, *_, verdict in self.arms.rows if verdict == NOT_LATELY]
        return Agent._warm(policy, self._log, stated, worse, **{"prices": self.prices or None} | options)

    def plot(self, *, figure: "Figure | None" = None) -> "Figure":
        """The arms' intervals, and the policies' outcomes, against the target."""
        from .plot import plot_advice

        return plot_advice(figure, self.arms, self.policies, self._target)

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON can hold it."""
        plain = (
            "summary",
            "notes",
            "rows_needed",
            "prices",
            "enough_data",
            "p_value",
            "fixed_arm",
            "policy",
            "seed",
        )
        facts = {
            "read": list(self.read),
            "target": vars(self._target).copy(),
            "good_arms": list(self.good_arms),
        }
        tables = {"arms": self.arms._records(), "policies": self.policies._records()}
        return facts | {name: copy(getattr(self, name)) for name in plain} | tables

    def __repr__(self) -> str:
        can = "can" if self.enough_data else "cannot"
        apart = f"The log {can} tell the arms apart (p = {self.p_value:.2g})."
        notes = "\n".join(f"Note: {printable(note)}." for note in self.notes)
        parts = [
            "\n".join(map(printable, self.read)),
            printable(self.summary),
            notes,
            repr(self.arms),
            apart * (len(self.arms.rows) > 1),
            repr(self.policies) if self.policies.rows else "",
        ]
        return for_console("\n\n".join(filter(None, parts)))


def advise(
    log: "Source",
    level: float | None = None,
    *,
    minimize: bool | None = None,
    within: float | None = None,
    failure_as: float | None = None,
    prices: Mapping[str, float] | str | None = None,
    horizon: int = 10_000,
    seed: Seed = None,
    threads: int | None = None,
    progress: bool | None = None,
    **options: "Unpack[LogOptions]",
) -> Advice:
    """What would serve a target over the next `horizon` calls, judging by a log.

    The log, the target and `options` are as for `Problem.from_log`. `prices` gives each arm's price by name,
    or names a column of them; the answer is then the cheapest arm that plainly meets the target.

    A log that `Agent.record` wrote needs no options. Without a `level`, the target is that agent's.
    """
    from .._logs import read_log
    from .judge import judge

    parts = {"level": level, "minimize": minimize, "within": within, "failure_as": failure_as}
    given: dict[str, Any] = {name: value for name, value in parts.items() if value is not None}
    stated = given if level is None else Target(**given)
    horizon = whole("horizon", horizon, 1, limits.ADVICE_HORIZON)
    seed, threads = resolve_seed(seed), thread_count(threads)
    progress = None if progress is None else flag("progress", progress)
    read = read_log(log, stated, options, directed=minimize is not None, advising=True, prices=prices)
    target = read.target
    assert target is not None
    found = judge(read, target, horizon, seed, threads, progress)
    return Advice(**found, seed=seed, _target=target, _log=replace(read, histories=None), read=read.read)
