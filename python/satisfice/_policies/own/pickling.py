"""Where a policy was written, and what pickle would take of its parts."""

from types import FunctionType, MemberDescriptorType
from typing import Any


def home(code: object) -> str:
    """The name of the module that a policy was written in."""
    return str(getattr(getattr(code, "func", code), "__module__", None))


def class_body(kind: type) -> dict[str, Any]:
    """Its methods and data, without Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(kind).items()
        if (isinstance(value, FunctionType) and not name.startswith("__annotate"))
        or not (name.startswith(("__", "_abc_")) or isinstance(value, MemberDescriptorType))
    }
