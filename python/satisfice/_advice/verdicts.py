"""Which arms meet the target, and how many more rows would settle the rest."""

import math
from collections.abc import Mapping

from .._logs import Log
from .._problems.target import Target
from .intervals import Evidence, weigh
from .latest import decline
from .worlds import Posterior

RISK = 0.05  # Of an interval.
MOST_GROWTH = 1000  # Beyond so many times an arm's rows, no figure is worth giving.
NOT_LATELY = "not lately"  # The verdict on an arm that has got worse.


class Verdicts:
    """`usable` are the arms that a trial can use, and `posterior` is of their means.

    An arm is `hopeful` if its likeliest mean meets the target, and `ahead` if its logged one does.
    It is `worse` if its latest rows plainly do not.
    """

    def __init__(self, log: Log, target: Target) -> None:
        samples = log.samples
        weighed, self.varying_rows = weigh(list(samples.values()), log.failure)
        self.evidence = arms = dict(zip(samples, weighed, strict=True))
        self.intervals = {name: arm.interval(RISK) for name, arm in arms.items()}
        self.words = {name: verdict(ends, target) for name, ends in self.intervals.items()}
        histories = {
            name: own for name, own in (log.histories or {}).items() if self.words.get(name, "no") != "no"
        }
        declines = {name: decline(own, target, len(arms)) for name, own in histories.items()}
        self.worse = {name: found for name, found in declines.items() if found}
        self.words |= dict.fromkeys(self.worse, NOT_LATELY)
        passed = {name: arm for name, arm in arms.items() if self.words[name] == "yes"}
        self.good = plainly_good(passed, len(arms), target)

        self.usable = {
            n: arm for n, arm in arms.items() if (arm.rows or arm.calls).size > 1 and n not in self.worse
        }
        self.posterior = Posterior(list(self.usable.values()), target.sign) if self.usable else None
        likely = (
            dict(zip(self.usable, self.posterior.means().tolist(), strict=True)) if self.posterior else {}
        )
        self.hopeful = {name for name, mean in likely.items() if target.is_met_by(mean)}
        self.ahead = {name for name, arm in arms.items() if target.is_met_by(arm.calls.mean)}
        risk = RISK * (len(self.good) + 1) / len(arms)
        self.needed = {
            name: rows_to_settle(arm, likely[name], risk, target)
            for name, arm in self.usable.items()
            if self.words[name] != "no" and name not in self.good
        }


def verdict(interval: tuple[float, float], target: Target) -> str:
    ends = list(map(target.is_met_by, interval))
    return "yes" if all(ends) else "unclear" if any(ends) else "no"


def plainly_good(passed: Mapping[str, Evidence], arms: int, target: Target) -> list[str]:
    """Those of the arms that `passed` on their own which luck among so many `arms` would not explain.

    This is Benjamini and Hochberg's rule, put in terms of intervals. The surest arm comes first.
    """
    while True:
        risk = RISK * len(passed) / arms
        ends = {name: arm.interval(risk) for name, arm in passed.items()}
        kept = {name: arm for name, arm in passed.items() if verdict(ends[name], target) == "yes"}
        if len(kept) == len(passed):
            return sorted(kept, key=lambda name: -min(target.sign * end for end in ends[name]))
        passed = kept


def rows_to_settle(arm: Evidence, mean: float, risk: float, target: Target) -> int | None:
    """About how many more observations, at this `mean`, would put the arm on that side of the level."""
    side = "yes" if target.is_met_by(mean) else "no"

    def is_settled(factor: float) -> bool:
        return verdict(arm.grown(factor, mean).interval(risk if side == "yes" else RISK), target) == side

    low, high = 1.0, float(MOST_GROWTH)
    if not is_settled(high):
        return None
    while high > 1.04 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_settled(middle) else (middle, high)
    more = math.ceil((high - 1) * arm.calls.size)
    return roughly(more)


def roughly(count: int) -> int:
    return round(count, 2 - len(str(count)))
