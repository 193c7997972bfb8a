"""SciPy's functions that are written in Python. Their modules are slow to import, so that is left to the user."""

import functools
import operator
import sys
import warnings
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from .refusal import Refusal


class Foreign(NamedTuple):
    module: str
    name: str

    def find(self) -> Any:
        """It is None until the user has imported it."""
        return (
            operator.attrgetter(self.name)(sys.modules[self.module]) if self.module in sys.modules else None
        )

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


def foreign_among(entries: Iterable[Foreign], thing: object) -> Foreign | None:
    if not isinstance(thing, FunctionType | MethodType):
        return None
    return next((x for x in entries if x.name.endswith(thing.__name__) and x.find() == thing), None)


@functools.cache
def agrees(entry: Foreign, ours: Callable[..., Any], trials: Callable[[], Iterable[tuple[Any, ...]]]) -> bool:
    """Whether our code has the bits of this build of SciPy, which another release or processor may round otherwise."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return all(np.array_equal(ours(*given), entry.find()(*given), equal_nan=True) for given in trials())


def require_agreement(
    entry: Foreign, ours: Callable[..., Any], trials: Callable[[], Iterable[tuple[Any, ...]]], instead: str
) -> bool:
    if not agrees(entry, ours, trials):
        raise Refusal(
            f"{entry} rounds otherwise in this build of SciPy than it would if compiled; use {instead}"
        )
    return True
