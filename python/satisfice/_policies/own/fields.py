"""The numbers that a rule keeps on `self`: their kinds, and the rows of values that a run hands back."""

import copy
import inspect
import math
import numbers
import re
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._base.checks import Floats, read_only
from ..learner import Learner
from ..rule import PerArm, Rule

# Each can hold the values of those before it.
KINDS = ("bool", "int", "float")


class Field(NamedTuple):
    kind: str
    per_arm: bool
    # Whether it is kept at each checkpoint. A `per_arm` list is not, nor is any field of an older result.
    has_curve: bool = False

    def width(self, arms: int) -> int:
        return arms if self.per_arm else 1


Fields: TypeAlias = Mapping[str, Field]


def row_width(fields: Fields, arms: int) -> int:
    return sum(field.width(arms) for field in fields.values())


def with_curves(fields: Fields) -> Fields:
    return {name: field for name, field in fields.items() if field.has_curve}


def attributes(rule: object) -> dict[str, Any]:
    """The object's own attributes, and those that its class declares with a type or as `per_arm`."""
    names = dict[str, None]()
    for kind in reversed(type(rule).__mro__):
        if kind not in (Rule, Learner):
            names |= dict.fromkeys(inspect.get_annotations(kind))
            names |= {name: None for name, value in vars(kind).items() if isinstance(value, PerArm)}
    return {
        name: getattr(rule, name) for name in names | getattr(rule, "__dict__", {}) if hasattr(rule, name)
    }


def annotation(rule: Rule | Learner, name: str) -> str:
    """A field's annotation as text, which is all that there is under `from __future__ import annotations`."""
    found = (
        inspect.get_annotations(kind).get(name) for kind in type(rule).__mro__ if kind not in Rule.__mro__
    )
    return str(next(filter(None, found), ""))


def kind_of(value: object, annotated: str = "") -> str | None:
    """The wider of what a number is and what it is declared to be, since `slack: float = 1` holds floats."""
    kinds = re.findall(r"\b(bool|int|float)[\d_]*\b", annotated)
    if isinstance(value, bool | np.bool_):
        kinds.append("bool")
    elif isinstance(value, numbers.Real):
        kinds.append("int" if isinstance(value, numbers.Integral) else "float")
    elif value is not None or "[" in re.sub(r"(Optional|Union)\[", "", annotated):
        return None
    return max(kinds, key=KINDS.index, default=None)


def reported(rule: Rule | Learner) -> dict[str, Field]:
    """The fields whose values come back: public ones that start as a number or as `per_arm`."""
    found = {}
    for name, value in attributes(rule).items():
        kind = kind_of(value.start if isinstance(value, PerArm) else value, annotation(rule, name))
        if kind and not name.startswith("_"):
            found[name] = Field(kind, isinstance(value, PerArm), not isinstance(value, PerArm))
    return found


def per_arm_fields(rule: Rule) -> dict[str, PerArm]:
    return {name: value for name, value in attributes(rule).items() if isinstance(value, PerArm)}


def spread(rule: Rule, arms: int) -> None:
    """Turns each `per_arm` of a run's copy into its list."""
    for name, value in per_arm_fields(rule).items():
        # The dataclass may be frozen.
        object.__setattr__(rule, name, value.entries(arms))


def row_of(rule: Rule | Learner, fields: Fields, arms: int) -> list[float]:
    """Plain Python can put anything in a field. What is no longer a number, or one for each arm, is NaN."""
    row: list[float] = []
    for name, field in fields.items():
        value: Any = getattr(rule, name, None)
        try:
            values = [
                float(x.item() if type(x) is np.ndarray else x) for x in (value if field.per_arm else [value])
            ]
        except (TypeError, ValueError, OverflowError):
            values = []
        row += values if len(values) == field.width(arms) else [math.nan] * field.width(arms)
    return row


def by_name(rows: Floats, fields: Fields, arms: int) -> dict[str, NDArray[Any]]:
    """Each field's part of the runs' rows, of its own kind if all its values fit that."""
    found, start = {}, 0
    for name, field in fields.items():
        values = rows[:, start : (start := start + field.width(arms))]
        with np.errstate(invalid="ignore"):
            as_declared = values.astype(field.kind)
        values = read_only(as_declared if np.array_equal(as_declared, values) else values)
        found[name] = values if field.per_arm else values[:, 0]
    return found


def containers(values: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of the public fields that hold several things."""
    kinds = (list, tuple, dict, set, deque, np.ndarray)
    return {
        name: _copied(x) for name, x in values.items() if isinstance(x, kinds) and not name.startswith("_")
    }


def _copied(value: Any) -> Any:
    """A compiled rule's arrays lie in its heap. The rule itself has been copied, but may since have taken up anything."""
    try:
        return copy.deepcopy(value)
    except TypeError:
        return value
