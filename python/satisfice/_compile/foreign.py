"""SciPy's functions that are written in Python. Their modules are slow to import, so that is left to the user."""

import contextlib
import functools
import operator
import sys
import warnings
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .refusal import Refusal

Trials: TypeAlias = Callable[[], Iterable[tuple[Any, ...]]]


class Foreign(NamedTuple):
    module: str
    name: str

    def find(self) -> Any:
        """SciPy's own function, or None until the user has imported its module."""
        return (
            operator.attrgetter(self.name)(sys.modules[self.module]) if self.module in sys.modules else None
        )

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


def beta_quantile() -> Any:
    """The element-wise function behind `scipy.stats.beta.ppf`, which parts from `betaincinv` below 1e-16."""
    return getattr(sys.modules.get("scipy.special._ufuncs"), "_beta_ppf", None)


def foreign_among(entries: Iterable[Foreign], thing: object) -> Foreign | None:
    if not isinstance(thing, FunctionType | MethodType):
        return None
    return next((x for x in entries if x.name.endswith(thing.__name__) and x.find() == thing), None)


@functools.cache
def agrees(entry: Foreign, ours: Callable[..., Any], trials: Trials, part: str | None = None) -> bool:
    """Whether our code has the bits of this build of SciPy, which another release or processor may round otherwise.

    `part` names the attribute of SciPy's result that ours stands for.
    """

    def theirs(*given: Any) -> Any:
        return getattr(entry.find()(*given), part) if part else entry.find()(*given)

    # An older release may lack a function that ours calls.
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        contextlib.suppress(AttributeError),
    ):
        return all(np.array_equal(ours(*given), theirs(*given), equal_nan=True) for given in trials())
    return False


def require_agreement(
    entry: Foreign, ours: Callable[..., Any], trials: Trials, instead: str, part: str | None = None
) -> bool:
    if not agrees(entry, ours, trials, part):
        raise Refusal(
            f"{entry} rounds otherwise in this build of SciPy than it would if compiled; use {instead}"
        )
    return True
