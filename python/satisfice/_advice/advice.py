"""`advise`, and the answer that it gives."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from .._base import limits
from .._base.checks import whole
from .._base.seeds import Seed, resolve_seed
from .._base.text import brief, listing, printable
from .._display.console import for_console
from .._display.table import Cell, Estimate, Table
from .._engine.plan import thread_count
from .._policies import Policy, parse_policy
from .._problems.target import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .._agent import Agent
    from .._logs import Log, LogOptions, Sample, Source
    from .trials import Score

_RISK = 0.05  # Of an interval.
_SIGNIFICANT = 0.01  # For the permutation test.


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """What a log says. Print it.

    `summary` is the answer in words, and `notes` are its caveats. `arms` has each arm's mean, its 95%
    interval and whether it meets the target. `enough_data` is whether the arms can be told apart, by a
    permutation test with `p_value`. `fixed_arm` names an arm that plainly suffices, if there is one.
    `policies` ranks the policies, and `policy` is the recommended one's text, if there is one.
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

    def agent(self, policy: Policy | str | None = None, **options: Any) -> "Agent":
        """An `Agent` that starts from the log, with `policy`, or the recommended one, or else Sat-UCB.

        `options` are `Agent`'s: `noise`, `half_life`, `max_pending`, `probe` and `seed`.
        """
        from .._agent import Agent

        if policy is None:
            policy = parse_policy(self.policy or "sat-ucb")
            if options.get("noise") is not None:
                policy = replace(policy, noise=None)
        return Agent._warm(policy, self._log, self._target, **options)

    def plot(self, *, figure: "Figure | None" = None) -> "Figure":
        """The arms' intervals, and the policies' outcomes, against the target."""
        from .plot import plot_advice

        return plot_advice(figure, self.arms, self.policies, self._target)

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON can hold it."""
        plain = ("summary", "notes", "enough_data", "p_value", "fixed_arm", "policy", "seed")
        tables = {"arms": self.arms._records(), "policies": self.policies._records()}
        return {"target": vars(self._target).copy()} | {name: getattr(self, name) for name in plain} | tables

    def __repr__(self) -> str:
        can = "can" if self.enough_data else "cannot"
        apart = f"The log {can} tell the arms apart (permutation test, p = {self.p_value:.2g})."
        notes = "\n".join(f"Note: {printable(note)}." for note in self.notes)
        parts = [
            printable(self.summary),
            notes,
            repr(self.arms),
            apart,
            repr(self.policies) if self.policies.rows else "",
        ]
        return for_console("\n\n".join(filter(None, parts)))


def advise(
    log: "Source",
    level: float,
    *,
    minimize: bool = False,
    within: float | None = None,
    failure_as: float | None = None,
    horizon: int = 10_000,
    seed: Seed = None,
    threads: int | None = None,
    progress: bool | None = None,
    **options: "Unpack[LogOptions]",
) -> Advice:
    """What would serve a target over the next `horizon` calls, judging by a log.

    The log, the target and `options` are as for `Problem.from_log`.
    """
    from .._logs import read_log
    from .inference import permutation_test
    from .ranking import beats, rank
    from .trials import run_trials

    target, horizon = (
        Target(level, minimize, within, failure_as),
        whole("horizon", horizon, 1, limits.ADVICE_HORIZON),
    )
    seed, threads = resolve_seed(seed), thread_count(threads)
    read = read_log(log, target, options, warn=False)
    samples, sign, rng = read.samples, target.sign, np.random.default_rng(seed)
    if (
        len(samples) > limits.ADVICE_ARMS
        or sum(s.size for s in samples.values()) >= limits.ADVICE_OBSERVATIONS
    ):
        raise ValueError(
            f"advice takes at most {limits.ADVICE_ARMS:,} arms, and under {limits.ADVICE_OBSERVATIONS:,} observations"
        )
    arms = _arms_table(samples, target)
    p_value = permutation_test(list(samples.values()), rng)
    enough_data, notes = p_value < _SIGNIFICANT, read.notes + _caveats(samples)
    fixed_arm = _plainly_enough(samples, target) if enough_data or len(samples) == 1 else None
    usable = [sample for sample in samples.values() if sample.size > 1 and not sample.suspects]
    rows, winners = list[list[Cell]](), list[str]()
    if enough_data and len(usable) > 1:
        tried, uniform, fixed = run_trials(usable, target, horizon, rng, threads, progress)
        ranked = rank(tried, sign)
        rows = [_row(*entry) for entry in [*ranked, (None, fixed), (None, uniform)]]
        if fixed_arm is None and beats(sign * ranked[0][1].outcome, sign * uniform.outcome):
            winners = [score.label for place, score in ranked if place == 1]
    caption = (
        f"Policies from a cold start over {horizon:,} steps, scored on rows that they never saw; seed {seed}"
    )
    policies = Table(["rank", "policy", "chance_of_meeting_target", "mean_outcome"], rows, caption)
    summary = _summary(target, arms, enough_data, fixed_arm, winners, rows)
    return Advice(
        summary,
        notes,
        arms,
        enough_data,
        p_value,
        fixed_arm,
        policies,
        next(iter(winners), None),
        seed,
        target,
        read,
    )


def _row(place: int | None, score: "Score") -> list[Cell]:
    outcome = Estimate(float(score.outcome.mean()), score.standard_error)
    return [place, score.label, round(float(score.chance.mean()), 2) + 0.0, outcome]


def _verdicts(samples: "dict[str, Sample]", target: Target, risk: float) -> list[tuple[float, float, str]]:
    from .inference import intervals

    found = []
    for sample, (low, high) in zip(samples.values(), intervals(list(samples.values()), risk), strict=True):
        ends = [target.is_met_by(low), target.is_met_by(high)]
        verdict = "yes" if all(ends) else "unclear" if any(ends) else "no"
        found.append((low, high, "unknown: has failures" if sample.suspects and verdict != "no" else verdict))
    return found


def _arms_table(samples: "dict[str, Sample]", target: Target) -> Table:
    from .inference import moments

    rows: list[list[Cell]] = [
        [name, sample.size, sample.failures + sample.suspects, moments(sample)[0], *verdict]
        for (name, sample), verdict in zip(samples.items(), _verdicts(samples, target, _RISK), strict=True)
    ]
    columns = ["arm", "count", "failures", "mean", "low", "high", "meets_target"]
    return Table(
        columns,
        rows,
        f"Each arm's {'mean' if target.within is None else 'share'} and 95% interval; the target is {target}",
    )


def _plainly_enough(samples: "dict[str, Sample]", target: Target) -> str | None:
    """The best of many arms may owe it to luck, so the risk is shared among them all."""
    verdicts = zip(samples, _verdicts(samples, target, _RISK / len(samples)), strict=True)
    worst = {
        name: min(target.sign * low, target.sign * high)
        for name, (low, high, verdict) in verdicts
        if verdict == "yes"
    }
    return max(worst, key=worst.__getitem__, default=None)


def _caveats(samples: "dict[str, Sample]") -> list[str]:
    sizes, notes = [sample.size for sample in samples.values()], []
    if left_out := [name for name, sample in samples.items() if sample.size < 2 or sample.suspects]:
        notes.append(
            f"arms with one row, or with failures that were not accounted for, are in no trial: {listing(left_out)}"
        )
    if max(sizes) > 10 * min(sizes):
        notes.append(
            f"the arms have from {min(sizes):,} to {max(sizes):,} rows; if a policy chose them by their "
            "results, the means of the rarely tried ones are biased"
        )
    return notes


def _summary(
    target: Target,
    arms: Table,
    enough_data: bool,
    fixed_arm: str | None,
    winners: list[str],
    rows: list[list[Cell]],
) -> str:
    verdicts = set(arms.to_dict()["meets_target"])
    if fixed_arm is not None:
        return f"One fixed arm suffices: {brief(fixed_arm)} plainly meets the target of {target}. No policy is needed."
    overall = (
        "No arm meets the target. "
        if verdicts == {"no"}
        else "Every arm meets the target. "
        if verdicts == {"yes"}
        else ""
    )
    if not enough_data:
        return f"{overall}There is too little data to tell the arms apart, so nothing is ranked."
    start = overall or f"No single arm plainly meets the target of {target}. "
    if "yes" in verdicts and not overall:
        start = f"Some arm seems to meet the target of {target}, but among so many it may be luck. "
    if not winners:
        return f"{start}No policy shows a gain over uniform play that luck would not explain."
    tied = (
        f" It ties with {', '.join(name.partition(':')[0] for name in winners[1:])}." if winners[1:] else ""
    )
    return f"{start}The best policy is {winners[0]}, with a {rows[0][2]:.0%} chance of meeting it.{tied}"
