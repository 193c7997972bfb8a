"""What a field of a compiled rule holds."""

import enum
import re
from typing import Any, NamedTuple

import numpy as np

from ..._policies.own import generators
from ..._policies.own.fields import KINDS, kind_of
from ..._policies.rule import PerArm
from ..refusal import Refusal

DRAWS = "it draws from a generator that does not follow the seed; use `rng`"


class Kind(NamedTuple):
    """`form` is one of: number, text, enum, tuple, row (a `per_arm` that keeps its place), list, array, unknown."""

    form: str
    # Of a number, or of the numbers inside.
    number: str = "int"
    # An enum's class, a tuple's length, or how deep a list or an array is.
    detail: Any = None
    optional: bool = False

    def joined(self, other: "Kind") -> "Kind":
        """One that holds the values of both, as far as there is one."""
        optional = self.optional or other.optional
        if self.form != other.form:
            return (other if self.form == "unknown" else self)._replace(optional=optional)
        detail = max(self.detail, other.detail) if self.form == "list" else self.detail
        return Kind(self.form, max(self.number, other.number, key=KINDS.index), detail, optional)


def _declared(annotated: str) -> Kind:
    numbers = re.findall(r"\b(bool|int|float)[\d_]*\b", annotated)
    number = max(numbers, key=KINDS.index, default="bool")
    optional = bool(re.search(r"\b(None|Optional)\b", annotated))
    if depth := len(re.findall(r"\b[lL]ist\b", annotated)):
        return Kind("list", number, depth, optional)
    if numbers and kind_of(None, annotated):
        return Kind("number", number, None, optional)
    return Kind("text" if re.search(r"\bstr\b", annotated) else "unknown", "int", None, optional)


def kind_of_field(name: str, value: Any, annotated: str = "") -> Kind:
    declared = _declared(annotated)
    if value is None:
        return declared._replace(optional=True)
    if isinstance(value, PerArm):
        return Kind("row", kind_of(value.start, annotated) or "float", 1)
    if isinstance(value, generators.KINDS):
        raise Refusal(DRAWS)
    if (found := _kind(value)) is None:
        raise Refusal(
            f"self.{name} is {_described(value)}, but a compiled rule can keep only numbers, text, members of an enum, "
            "and tuples, lists or NumPy arrays of bool, int64 or float64"
        )
    return found if found.form == "array" else found.joined(declared)


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype}"
    inside = f" of {type(value[0]).__name__}s" if isinstance(value, list | tuple) and value else ""
    return f"a {type(value).__name__}{inside}"


def _kind(value: Any) -> Kind | None:
    if isinstance(value, enum.Enum):
        return Kind("enum", detail=type(value)) if all(type(x.value) is int for x in type(value)) else None
    if number := kind_of(value):
        return Kind("number", number)
    if isinstance(value, str):
        return Kind("text")
    if isinstance(value, np.ndarray) and value.ndim and value.dtype.name in ("bool", "int64", "float64"):
        return Kind("array", value.dtype.name.removesuffix("64"), value.ndim)
    if type(value) in (list, tuple):
        parts = [_kind(part) or Kind("unknown") for part in value]
        number = max((part.number for part in parts), key=KINDS.index, default="bool")
        if all(part.form == "number" for part in parts) and (parts or type(value) is list):
            return Kind("list", number, 1) if type(value) is list else Kind("tuple", number, len(parts))
        if type(value) is list and all(part.form == "list" for part in parts):
            return Kind("list", number, 1 + max(part.detail for part in parts))
    return None
