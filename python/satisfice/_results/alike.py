"""Whether results could have come from one call. All that a file stores of a plan must agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.text import brief
from .._engine.plan import AnyPlan
from .plan_file import describe_plan

# The user's word for each stored name that is not one already.
_WORDS = {"steps": "checkpoints", "levels": "level", "sds": "sd"}
_WORDS |= dict.fromkeys(("values", "weights", "means", "starts", "variation"), "arms")
_WORDS |= dict.fromkeys(("pairs", "successors", "chances"), "transitions")


def facts_of(plan: AnyPlan) -> dict[str, Any]:
    """The floor is left out, since it may depend on the policies."""
    header, arrays = describe_plan(plan)
    facts: dict[str, Any] = (
        {"horizon": plan.horizon} | header.pop("problem") | header.pop("simulation") | header
    )
    del facts["floor"]
    facts |= facts.pop("bars", {})
    facts["measures"] = ", ".join(sorted(plan.measures)) or None
    # The twins give the bits of the fast engine.
    facts["engine"] = "fast" if plan.engine == "reference" else plan.engine
    # An array may have the name of an entry of the header.
    return facts | {f"{name}[]": array for name, array in arrays.items()}


def _is_same(a: Any, b: Any) -> bool:
    return np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else bool(a == b)


def check_alike(facts: Sequence[dict[str, Any]]) -> None:
    first, found = facts[0], dict[str, str]()
    for other in facts[1:]:
        for name in first | other:
            if not _is_same(a := first.get(name), b := other.get(name)):
                word = _WORDS.get(name := name.removesuffix("[]"), name)
                is_short = all(isinstance(x, int | float | str | None) for x in (a, b))
                found.setdefault(word, f"{word} ({brief(a)} and {brief(b)})" if is_short else word)
    if "stream_version" in found:
        raise ValueError(
            f"cannot join results that differ in {found['stream_version']}, since one seed would not repeat them "
            "both; simulate the older one again"
        )
    if found:
        raise ValueError(
            f"cannot join results that differ in {', '.join(found.values())}; "
            "make the further ones with the problem, settings and seed of the first"
        )
