"""The doubts that depend on the target. Each is an error if it could change a mean or a verdict."""

import numpy as np

from .._base.checks import Floats
from .._base.text import as_typed, brief
from .._problems.target import Target
from .layout import WIDE_FAILURES
from .mixtures import check_measures, check_repeats
from .names import sounds
from .options import also_failed
from .reading import Reading


def check_direction(reading: Reading, target: Target) -> None:
    """No cell says which way is better, so only the name or the type of the values can raise this doubt."""
    if reading.is_duration or sounds(reading.column, "loss"):
        raise ValueError(
            f"lower values of {brief(reading.column)} may be better, but {target.doubt_of_direction()}"
        )


def check_failure_as(reading: Reading) -> None:
    layout = reading.layout
    remedy = "leave it out" if layout.tallies else "name the column that marks them with failed="
    for column in layout.values[:1]:
        remedy += f", or, if none does, set failed={layout.header[column]!r}"
    raise ValueError(f"failure_as is given, but no call in the log would count as failed; {remedy}")


def check_doubts(reading: Reading, target: Target) -> list[str]:
    """Returns the notes on those that can change nothing."""
    seen, options, notes = reading.seen, reading.options, []
    as_what = ", say what one counts as with failure_as=" * (
        target.within is None and target.failure_as is None
    )
    averaged = seen.totals.averaged if seen.totals else None
    if reading.layout.kind == "call" or averaged:
        check_measures(
            seen.survey, options, [name for name, own in seen.suspects.items() if own.failing], as_what
        )
    # A call that failed is no success, so a count of successes has allowed for it.
    for suspect in seen.suspects.values() if reading.layout.trials is None or averaged else ():
        if suspect.failing:
            if averaged or not _are_worst(suspect.values, reading, target):
                remedy = WIDE_FAILURES if reading.layout.wide else f"name it with {suspect.remedy(options)}"
                raise suspect.spot.doubt("seems to mark a failed call", remedy + as_what)
            notes.append(
                f"the column {brief(suspect.name)} seems to mark failed calls, which have the worst score already"
            )
    for value in () if reading.failing else reading.sentinels:
        # A time of 0 is plausible enough to be doubted only where it flatters.
        if (value or target.minimize) and not (
            target.within is not None and _are_worst(np.array([value]), reading, target)
        ):
            remedy = f"count it as one with {also_failed(options, seen.sentinels[value].name)}{as_what}"
            raise seen.sentinels[value].doubt("seems to stand for a failed call", remedy)
    if averaged and target.within is not None:
        sign = f"seems to sum up its row's calls, so it cannot show how many were within {as_typed(target.within)}"
        remedy = "set a target for the mean, without within"
        if reading.layout.trials is not None:
            raise averaged.error(f"{sign}; {remedy}")
        if not averaged.is_harmless:
            raise averaged.doubt(sign, remedy)
    elif averaged:
        notes.append(
            "each row's calls were all given its average, so a single call varies more than it seems to"
        )
    if reading.layout.kind == "call":
        check_repeats(seen.survey, options)
    return notes


def _are_worst(values: Floats, reading: Reading, target: Target) -> bool:
    """Whether calls with values in this range score what a failure would."""
    if target.within is not None:
        return not target.scores(values).any()
    if target.minimize:
        return bool((values == 1).all()) and all(sample.is_binary for sample in reading.samples.values())
    return not values.any() and not any(sample.values[0] < 0 for sample in reading.samples.values())
