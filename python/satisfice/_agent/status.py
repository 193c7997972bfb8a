"""What an agent believes of its arms, and what it has lately achieved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal

from .. import _core
from .._display.table import Cell, Table
from .._problems.target import Target

_STANDARD_ERRORS = 3  # A mean of noisy rewards has plainly fallen short if it is this far below the level.


@dataclass(frozen=True)
class ArmStatus:
    """`count` replies, of which `failures` failed, and `pending` calls without one.

    `low` to `high` is the paper's interval around the `mean`, in your units. The arm is "good" if the mean
    meets the level, "hopeful" if the interval does, and otherwise "ruled out". A `silent` arm is passed
    over until it replies. One that is `down` is ruled out until it has a hit, and its mean is from before it
    began to fail. `probes` counts the calls that it got only to see whether it was back, and `cancelled` the routed
    calls that were given up too early to count as failures. Under `sat-route`, `limit` is the number of calls in flight
    at which the arm is passed over for one that has room.

    `calls`, `hits` and `spend` are running totals, which are never forgotten. They take in the cancelled calls, but
    neither withdrawn ones nor a log's rows or other history. `spend` adds up each call's price at the time.
    """

    count: int
    failures: int
    pending: int
    mean: float | None
    low: float
    high: float
    state: Literal["good", "hopeful", "ruled out"]
    silent: bool
    down: bool = False
    probes: int = 0
    cancelled: int = 0
    limit: int | None = None
    calls: int = 0
    hits: int = 0
    spend: float = 0.0


_TOTALS = ("calls", "hits", "spend")
_COLUMNS = [name for name in ArmStatus.__annotations__ if name not in _TOTALS]


@dataclass(frozen=True, repr=False)
class Status:
    """Each arm's `ArmStatus` by name, the number of `updates`, and the `noise` in use.

    `achieved` is the share or mean of the last 200 calls to all arms, where a cancelled one counts as failed, and
    `mean_price` is their mean price. Each is `None` while there is none. `failing` is whether those calls fall short
    of the level, or the last three all failed. Without `within`, they may be up to three standard errors short while
    the arms in use meet the level.

    `sharing` is whether the agent is in step with its shared record, and `recording` whether its latest line reached
    its log. Each is `None` if there is none. `troubles` has a sentence for each that is false. `lost_replies` and
    `lost_lines` count what this process has had to give up for good.
    """

    arms: dict[str, ArmStatus]
    updates: int
    noise: float
    achieved: float | None = None
    mean_price: float | None = None
    failing: bool = False
    _target: Target | None = field(default=None, compare=False)
    sharing: bool | None = None
    recording: bool | None = None
    troubles: tuple[str, ...] = ()
    lost_replies: int = 0
    lost_lines: int = 0

    @property
    def satisfied(self) -> bool:
        """Whether some arm is good and answering, and the latest calls are not failing."""
        return any(arm.state == "good" and not arm.silent for arm in self.arms.values()) and not self.failing

    @property
    def out_of_reach(self) -> bool:
        """Whether every arm is ruled out."""
        return all(arm.state == "ruled out" for arm in self.arms.values())

    @property
    def down(self) -> tuple[str, ...]:
        """The names of the arms that are down."""
        return tuple(name for name, arm in self.arms.items() if arm.down)

    @property
    def probes(self) -> int:
        """How many probes the arms have had."""
        return sum(arm.probes for arm in self.arms.values())

    @property
    def calls(self) -> int:
        """How many calls the arms have had."""
        return sum(arm.calls for arm in self.arms.values())

    @property
    def hits(self) -> int:
        """How many of those calls were hits."""
        return sum(arm.hits for arm in self.arms.values())

    @property
    def spend(self) -> float:
        """The sum of those calls' prices."""
        return math.fsum(arm.spend for arm in self.arms.values())

    def table(self) -> Table:
        """A row for each arm, under a plain verdict."""
        price = "" if self.mean_price is None else f", at a mean price of {self.mean_price:.4g}"
        said = [self._verdict(), f"The target is {self._target}." if self._target else ""]
        said.append("" if self.achieved is None else f"The latest calls achieved {self.achieved:.4g}{price}.")
        said += self.troubles
        return Table(["arm", *_COLUMNS], self._rows(_COLUMNS), " ".join(filter(None, said)))

    def _rows(self, columns: Sequence[str]) -> list[list[Cell]]:
        return [[name, *(getattr(arm, column) for column in columns)] for name, arm in self.arms.items()]

    def _verdict(self) -> str:
        is_short = self._target and self.achieved is not None and not self._target.is_met_by(self.achieved)
        if self.satisfied:
            return "The level is met, to within the noise." if is_short else "The level is met."
        if len(self.down) == len(self.arms):
            return "Nothing meets the level, and every arm is down."
        if self.out_of_reach:
            return "Nothing meets the level, and every arm is ruled out."
        if self.failing:
            return "Calls are falling short of the level." if is_short else "The last three calls failed."
        return "Nothing meets the level at present." if self.updates else "No reply has come yet."

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON can hold it."""
        plain = (
            "satisfied",
            "out_of_reach",
            "failing",
            "achieved",
            "mean_price",
            "probes",
            "updates",
            "noise",
            *_TOTALS,
            "sharing",
            "recording",
            "lost_replies",
            "lost_lines",
        )
        columns = [*_COLUMNS, *_TOTALS]
        return {name: getattr(self, name) for name in plain} | {
            "down": list(self.down),
            "troubles": list(self.troubles),
            "arms": Table(["arm", *columns], self._rows(columns))._records(),
        }

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def read_status(
    names: list[str], state: dict[str, Any], traffic: list[tuple[int, bool]], target: Target
) -> Status:
    """`traffic` has each arm's pending calls, and whether it is silent."""
    sign, t = target.sign, 1 + (len(state["window"]["ring"]) if state["window"] else state["updates"])
    radius, arms = state["noise"] * math.sqrt(2 * _core.log_f(t)), {}
    least, most = (0.0, 1.0) if _is_share(state, target) else (-math.inf, math.inf)
    limits: list[int | None] = [int(limit["calls"]) for limit in state["limits"]]
    for name, arm, health, limit, (pending, silent) in zip(
        names, state["arms"], state["health"], limits or [None] * len(names), traffic, strict=True
    ):
        mean, width = sign * arm["mean"] + 0.0, radius / math.sqrt(arm["n"]) if arm["n"] else math.inf
        is_down, shortfall = health["outage"] is not None, sign * target.level - arm["mean"]
        is_good, is_out = arm["n"] and shortfall <= 0, is_down or shortfall > width
        arms[name] = ArmStatus(
            count=arm["replies"],
            failures=arm["failures"],
            pending=pending,
            mean=mean if arm["n"] else None,
            low=max(mean - width, least),
            high=min(mean + width, most),
            state="ruled out" if is_out else "good" if is_good else "hopeful",
            silent=silent,
            down=is_down,
            probes=health["probes"],
            cancelled=arm["cancelled"],
            limit=limit,
            calls=arm["totals"]["calls"],
            hits=arm["totals"]["hits"],
            spend=math.fsum(arm["totals"]["spend"]),
        )
    return Status(arms, state["updates"], state["noise"], *_lately(state, target), target)


def _is_share(state: dict[str, Any], target: Target) -> bool:
    """Whether the means lie in [0, 1]: by the target, by the policy, or by the guess that also makes the noise ½."""
    settings = state["settings"]
    is_guessed = (
        settings["estimate_noise"] and state["binary"] and state["updates"] and 0 <= target.level <= 1
    )
    return target.within is not None or max(map(abs, settings["range"])) == 1 or bool(is_guessed)


def _lately(state: dict[str, Any], target: Target) -> tuple[float | None, float | None, bool]:
    """What was achieved, at what price, and whether that is failing."""
    if not state["recent"]:
        return None, None, False
    arms, rewards, failed, prices = zip(*state["recent"], strict=True)
    mean, level = _mean(rewards), target.sign * target.level
    usual = _mean([mean if arm is None else state["arms"][arm]["mean"] for arm in arms])
    # Misses and failures are no noise, and neither is what the arms in use always give.
    may_be_noise = target.within is None and not any(failed) and usual >= level
    # A policy that steers the mean of all calls spends its slack on purpose, so it is judged by its longer span.
    weight, steered, _ = state["overall"][1]
    may_be_noise |= weight > 0 and steered >= level
    error = math.hypot(state["noise"], *(reward - mean for reward in rewards)) / len(rewards)
    is_short = mean + may_be_noise * _STANDARD_ERRORS * error < level
    paid = [price for price in prices if price is not None]
    return target.sign * mean + 0.0, _mean(paid) if paid else None, is_short or failed[-3:] == (True,) * 3


def _mean(values: Sequence[float]) -> float:
    """It is kept within the values, so that the mean of equal ones is exactly their value."""
    return min(max(fmean(values), min(values)), max(values))
