"""What the results of `simulate` and `identify` have in common."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Protocol, TypeVar

from .. import _core
from .._base.files import PathLike
from .._base.text import counted
from .._display.table import Table
from .._engine.plan import Plan
from .._policies import PolicyLike, find_label
from .._problems.problem import Problem


class _Played(Protocol):
    _options: dict[str, Any]


Played = TypeVar("Played", bound=_Played)


class Labelled(Mapping[str, Played]):
    """The runs of each policy or sampler, under its label."""

    _SAMPLING = False

    def __init__(
        self, plan: Plan, runs: dict[str, Played], stream_version: int = _core.STREAM_VERSION
    ) -> None:
        self._plan, self._runs, self._stream_version = plan, runs, stream_version

    @property
    def problem(self) -> Problem:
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

    def _sample(self) -> str:
        """What a mean is taken over, in the words of captions and notes."""
        return counted(self.runs, "run") + self._instances()

    def _instances(self) -> str:
        if (count := self.problem._levels.size) == 1:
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
