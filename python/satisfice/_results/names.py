"""Which measures some policies have, and what they are called: those of every result, those on request, and fields."""

from collections.abc import Collection, Iterable
from typing import Protocol

from .._base.checks import choice
from .._base.text import brief, listing
from .._engine.mdp_plan import MDPPlan
from .._engine.plan import AnyPlan
from .._engine.requests import find_measure, kind_of, labels, parse_request
from .._policies.own.fields import Fields, with_curves
from ..reference.regrets import REGRETS

# The name on an axis of each measure that every result has: of all, and of those that have a value at each checkpoint.
FINALS: dict[str, str] = {}
CURVES: dict[str, str] = {}


class NotMeasured(ValueError, AttributeError):
    """A property raises it too, and `hasattr` should then say no."""


class Measured(Protocol):
    _plan: AnyPlan
    _fields: Fields


def requested(policies: Iterable[Measured]) -> list[str]:
    """The labels of the measures that these were asked for."""
    asked = dict.fromkeys(runs._plan.measures for runs in policies)
    return list(dict.fromkeys(label for measures in asked for label in labels(measures)))


def with_requested(usual: Iterable[str], policies: Iterable[Measured]) -> list[str]:
    """One on request takes the place of a usual measure of its kind."""
    asked = requested(policies)
    kinds = set(map(kind_of, asked))
    return [*(name for name in usual if name not in kinds), *asked]


def all_finals(policies: Iterable[Measured]) -> list[str]:
    """All but the fields."""
    return with_requested(FINALS, policies)


def _finals(policies: Collection[Measured]) -> list[str]:
    fields = (name for runs in policies for name, field in runs._fields.items() if not field.per_arm)
    return list(dict.fromkeys([*all_finals(policies), *fields]))


def _curves(policies: Collection[Measured]) -> list[str]:
    fields = (name for runs in policies for name in with_curves(runs._fields) if name not in FINALS)
    return list(dict.fromkeys([*with_requested(CURVES, policies), *fields]))


def _is_requested(measure: str, policies: Collection[Measured]) -> bool:
    found = {find_measure(measure, asked) for asked in {runs._plan.measures for runs in policies}}
    # A result that was not asked for it may have a measure of that name all the same.
    is_mixed = None in found and any(found) and measure in FINALS
    if is_mixed and len(ways := sorted({str(parse_request(text or measure)) for text in found})) > 1:
        raise ValueError(f"these results mean different things by {measure}; name one of {listing(ways)}")
    return any(found)


def has_final(measure: str, runs: Measured) -> bool:
    return _is_requested(measure, [runs]) or measure in _finals([runs])


def has_curve(measure: str, runs: Measured) -> bool:
    return _is_requested(measure, [runs]) or measure in _curves([runs])


def title_of(measure: str, policies: Collection[Measured]) -> str:
    if _is_requested(measure, policies):
        return REGRETS[kind_of(measure)].title
    if measure in FINALS and all(isinstance(runs._plan, MDPPlan) for runs in policies):
        return FINALS[measure].replace("satisficing arm", "satisficing policy")
    return FINALS.get(measure, measure)


def _choice(measure: str, known: list[str]) -> str:
    if isinstance(measure, str) and measure not in known and kind_of(measure) in REGRETS:
        raise NotMeasured(f"{brief(measure)} was not measured; ask for it with measures=[{brief(measure)}]")
    return choice("measure", measure, known)


def check_final(measure: str, policies: Collection[Measured]) -> str:
    """A measure that at least one of these policies has."""
    if _is_requested(measure, policies):
        return measure
    known = _finals(policies)
    if (
        isinstance(measure, str)
        and measure not in known
        and any(measure in runs._fields for runs in policies)
    ):
        raise ValueError(
            f"{measure} has a value for each arm; read it from result[policy].fields[{measure!r}]"
        )
    return _choice(measure, known)


def check_curve(measure: str, policies: Collection[Measured]) -> str:
    """A curve that at least one of these policies has."""
    if _is_requested(measure, policies):
        return measure
    known = _curves(policies)
    if isinstance(measure, str) and measure not in known:
        if measure in FINALS:
            raise ValueError(f"{measure} is one number for each run, and has no curve; see Result.table")
        if any(measure in runs._fields for runs in policies):
            raise ValueError(
                f"this result is from a release that kept {check_final(measure, policies)} only at the end; "
                "see Result.table, or simulate it again"
            )
    return _choice(measure, known)
