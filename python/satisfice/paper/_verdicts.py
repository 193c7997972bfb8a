"""How measured numbers become a verdict. Every comparison is paired, run by run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.checks import Floats
from .._display.table import Estimate, estimate

HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "no measurable difference"
ERRORS = 3  # A difference is measurable beyond this many standard errors.
SMALL = 0.05  # A share that counts as "the same", or as "no growth".


class Quantity(NamedTuple):
    name: str
    values: Floats  # One for each run.


class Check(NamedTuple):
    statement: str
    left: Estimate
    right: Estimate
    difference: Estimate
    verdict: str


def _check(a: Quantity, relation: str, b: Quantity) -> tuple[Check, float]:
    """A check with no verdict yet, and the margin of its difference. Rounding is never measurable."""
    difference = estimate(a.values - b.values)
    check = Check(
        f"{a.name} {relation} {b.name}", estimate(a.values), estimate(b.values), difference, UNCLEAR
    )
    return check, ERRORS * difference.se + 1e-9


def less(a: Quantity, b: Quantity) -> Check:
    check, margin = _check(a, "is below", b)
    if abs(check.difference.mean) <= margin:
        return check
    return check._replace(verdict=HOLDS if check.difference.mean < 0 else FAILS)


def same(a: Quantity, b: Quantity) -> Check:
    """It holds only if the runs rule out a difference that is not small."""
    check, margin = _check(a, "is about", b)
    size, small = abs(check.difference.mean), SMALL * abs(check.right.mean)
    if size + margin <= small:
        return check._replace(verdict=HOLDS)
    return check._replace(verdict=FAILS) if size > max(margin, small) else check


def growth(name: str, curves: Floats) -> tuple[Quantity, Quantity]:
    """What the second half of the horizon adds, and the most that would count as constant."""
    final = curves[:, -1]
    added = final - curves[:, curves.shape[1] // 2 - 1]
    return Quantity(f"the second half of {name}", added), Quantity(f"{SMALL:.0%} of the whole", SMALL * final)


def variance(quantity: Quantity) -> Quantity:
    return Quantity(f"the variance of {quantity.name}", np.square(quantity.values - quantity.values.mean()))


@dataclass(frozen=True)
class Claim:
    source: str
    text: str
    checks: list[Check]

    @property
    def weakest(self) -> Check:
        """The check that decides the verdict: of the worst kind, the one with the smallest difference."""
        return min(
            self.checks, key=lambda c: ([FAILS, UNCLEAR, HOLDS].index(c.verdict), abs(c.difference.mean))
        )

    @property
    def verdict(self) -> str:
        return self.weakest.verdict
