"""Users' own policies, wrapped so that they can stand beside the built-in ones."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import cached_property
from types import CodeType
from typing import TYPE_CHECKING, Any, TypeAlias

from ..._base.checks import whole
from ..._base.warn import warn_user
from ..._problems.problem import Problem
from ..base import SHARED, Policy
from ..blueprint import overlaps_in
from ..learner import Learner
from ..mdp import ONLY_IN_AN_MDP
from ..rule import Rule
from .fields import Fields, reported
from .reads import may_read

if TYPE_CHECKING:
    from .copies import Copies

IndexFunction: TypeAlias = Callable[..., Any]

_ARGUMENTS = ("means", "counts", "t", "level", "noise")


class Shared(Policy):
    """The options of a policy of one's own."""

    name = "with_options"

    def _can_relearn(self) -> bool:
        return True


_NO_OPTIONS = Shared()


class Own:
    """A `Rule`, an index function, or a `Learner`."""

    # Its machine code with the values for the plan that it was last played under, which the engine keeps here.
    prepared: Any = None
    # The guard sets this for an index function whose batches mix their runs, or draw random numbers.
    plays_alone = False

    def __init__(
        self, code: Rule | Learner | type[Rule | Learner] | IndexFunction, options: Policy = _NO_OPTIONS
    ) -> None:
        self._shared = options
        self.code = code() if isinstance(code, type) and issubclass(code, Rule | Learner) else code
        if isinstance(self.code, Learner):
            return
        if isinstance(self.code, Rule):
            whole(f"{self}.opening", self.code.opening, 0, 10**6)
            return
        try:
            if isinstance(code, type):
                raise TypeError
            signature = inspect.signature(self.code)
            signature.bind(*range(5), **({"variances": 5} if self.takes_variances else {}))
        except (TypeError, ValueError) as error:
            cause = f" ({error.__cause__ or error})" if callable(code) and error.args else ""
            raise TypeError(
                f"{self} is not a policy{cause}: subclass Rule or Learner, or write a function of (means, counts, t, "
                "level, noise), after which it may ask for variances. functools.partial can set other parameters"
            ) from None

        unfilled = signature.parameters.get("variances")
        if unfilled and unfilled.default is None and "variances" not in getattr(code, "keywords", ()):
            warn_user(f"{self} gets None for variances; remove the default to be given those of the rewards")
        for name, meant in zip(signature.parameters, _ARGUMENTS, strict=False):
            if name in _ARGUMENTS and name != meant:
                raise TypeError(f"{self} must take its arguments in the order ({', '.join(_ARGUMENTS)})")

    def __repr__(self) -> str:
        return self._name() + str(self._shared).removeprefix(Shared.name)

    def _name(self) -> str:
        if dataclasses.is_dataclass(self.code):
            return repr(self.code).rpartition("<locals>.")[2]
        return self.kind

    @property
    def kind(self) -> str:
        """The name of its function or class."""
        named = getattr(self.code, "func", self.code)
        return str(getattr(named, "__name__", type(named).__name__))

    @property
    def is_index(self) -> bool:
        return not isinstance(self.code, Rule | Learner)

    @cached_property
    def fields(self) -> Fields:
        return reported(self.code) if isinstance(self.code, Rule | Learner) else {}

    @cached_property
    def takes_variances(self) -> bool:
        """Whether it is an index function that asks for them. A parameter with a default is the user's own."""
        if isinstance(self.code, Rule | Learner):
            return False
        later = list(inspect.signature(self.code).parameters.values())[len(_ARGUMENTS) :]
        return any(x.name == "variances" and x.default is x.empty for x in later)

    @cached_property
    def codes(self) -> list[CodeType]:
        """All of the user's code that it can reach."""
        return [node.thing for node in self.copies.reached if isinstance(node.thing, CodeType)]

    @cached_property
    def reads(self) -> set[str]:
        """What it may read of `stats` as a plain rule, of the things that are kept only on request."""
        return set() if self.is_index else may_read(self.codes)

    @cached_property
    def copies(self) -> "Copies":
        from .copies import Copies

        return Copies(self.code, vars(self).get("overlaps"))

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = {"code": self.code, "_shared": self._shared, "plays_alone": self.plays_alone}
        # Pickle forgets which arrays share memory, so that travels beside them.
        if overlaps := overlaps_in(self.code) or vars(self).get("overlaps"):
            state["overlaps"] = overlaps
        return state

    def _options(self) -> dict[str, Any]:
        return {"name": str(self), "own": True} | self._given()

    def _given(self) -> dict[str, Any]:
        return {name: value for name in SHARED if (value := getattr(self._shared, name)) is not None}

    def _check(self, problem: Problem, engine: str) -> None:
        self._check_live()

    def _check_live(self) -> None:
        if isinstance(self.code, Learner):
            raise ValueError(f"{self} {ONLY_IN_AN_MDP}")
