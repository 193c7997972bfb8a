"""What the results of `simulate` and `identify` have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeVar

from .. import _core
from .._base.containers import as_mapping
from .._base.files import PathLike
from .._base.text import brief, counted
from .._display.table import Table
from .._engine.plan import AnyPlan
from .._policies import Policies, PolicyLike, as_list, find_label
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .alike import check_alike, facts_of


class _Played(Protocol):
    _options: dict[str, Any]


Played = TypeVar("Played", bound=_Played)


def _check_labels(labels: Iterable[str], remedy: str) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise ValueError(f"the label {brief(label)} would occur {count} times; {remedy}")


if TYPE_CHECKING:
    from builtins import classmethod as _from_either
else:

    class _from_either(classmethod):
        """Called on a result, as `a.join([b])`, a plain class method would drop `a` without a word."""

        def __get__(self, result: Any, kind: type | None = None) -> Any:
            join = super().__get__(result, kind)
            if result is None:
                return join
            return lambda results: join([result, *([results] if isinstance(results, Mapping) else results)])


class Labelled(Mapping[str, Played]):
    """The runs of each policy or sampler, under its label."""

    _SAMPLING = False

    def __init__(
        self, plan: AnyPlan, runs: dict[str, Played], stream_version: int = _core.STREAM_VERSION
    ) -> None:
        self._plan, self._runs, self._stream_version = plan, runs, stream_version

    @property
    def problem(self) -> Problem | MDP:
        """The problem that was played."""
        return self._plan.problem

    @property
    def runs(self) -> int:
        """The number of runs of each policy or sampler."""
        return self._plan.runs

    @property
    def seed(self) -> int:
        """The seed that repeats this result."""
        return self._plan.seed

    @property
    def engine(self) -> str:
        """The engine that made it."""
        return self._plan.engine

    @property
    def stream_version(self) -> int:
        """A seed repeats a result under the same stream version."""
        return self._stream_version

    def _label(self, policy: PolicyLike) -> str:
        if isinstance(policy, str) and policy in self._runs:
            return policy
        return find_label(
            policy, {label: runs._options for label, runs in self._runs.items()}, self._SAMPLING
        )

    def __getitem__(self, policy: PolicyLike) -> Played:
        return self._runs[self._label(policy)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    def only(self, policies: Policies) -> Self:
        """The result of just these policies or samplers, in this order. A mapping `{new: old}` relabels them."""
        if isinstance(policies := as_mapping(policies), Mapping):
            for new, old in policies.items():
                if new in self._runs and isinstance(old, str) and old not in self:
                    raise KeyError(
                        f"there is no {brief(old)}; the new label comes first, as in only({{new: old}})"
                    )
            pairs = [(str(label), self._label(policy)) for label, policy in policies.items()]
        else:
            pairs = [(label, label) for label in map(self._label, as_list(policies))]
        if not pairs:
            raise ValueError("give at least one label to keep")
        _check_labels([new for new, _ in pairs], "name each once")
        return type(self)(self._plan, {new: self._runs[old] for new, old in pairs}, self._stream_version)

    @_from_either
    def join(cls, results: Iterable[Self]) -> Self:
        """One result with the policies or samplers of all these, as if they had been played in one call.

        They must have the same problem, settings and seed, so that they met the same rewards, and no label in common.
        Called on a result, it puts that one first. A policy that was not measured against another's floor has a
        `floor_deficit` of NaN.
        """
        if isinstance(results, Mapping | str) or not isinstance(results, Iterable):
            raise TypeError(f"give the results to join as a list, not as a {type(results).__name__}")
        if not (parts := list(results)):
            raise ValueError("give at least one result to join")
        for part in parts:
            if not isinstance(part, cls):
                raise TypeError(f"{cls.__name__}.join takes only its own kind, not {type(part).__name__}")
        check_alike([part._facts() for part in parts])
        _check_labels(
            [label for part in parts for label in part],
            "drop one with only, or give it another label, as in only({new: old})",
        )
        is_mixed = len({part.engine for part in parts}) > 1
        plan = replace(parts[0]._plan, engine="fast") if is_mixed else parts[0]._plan
        return cls(*cls._joined(plan, parts), parts[0]._stream_version)

    def _facts(self) -> dict[str, Any]:
        """What must be the same in results that are joined."""
        return facts_of(self._plan) | {"stream_version": self._stream_version}

    @classmethod
    @abstractmethod
    def _joined(cls, plan: Any, parts: Sequence[Self]) -> tuple[AnyPlan, dict[str, Played]]:
        """The plan of the whole, and everyone's runs under it."""

    def _sample(self) -> str:
        """What a mean is taken over, in the words of captions and notes."""
        return counted(self.runs, "run") + self._instances()

    def _instances(self) -> str:
        if (count := self.problem._instances) == 1:
            return ""
        if count > self.runs:
            return f" on the first {self.runs:,} of {count:,} instances"
        return f" on {count:,} instances"

    @abstractmethod
    def tidy(self) -> Table: ...

    @abstractmethod
    def _printed(self) -> Table: ...

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """`tidy()` as a data frame: see `Table.to_frame`."""
        return self.tidy().to_frame(library)

    def to_csv(self, path: PathLike) -> None:
        """Write `tidy()` as CSV."""
        self.tidy().to_csv(path)

    def __repr__(self) -> str:
        return repr(self._printed())

    def _repr_html_(self) -> str:
        return self._printed()._repr_html_()
