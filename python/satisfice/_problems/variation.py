"""Arms that differ from run to run, or from step to step."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._base import limits
from .._base.checks import Floats, Ints, read_only
from .._base.text import brief, counted


@dataclass(frozen=True, eq=False)
class Variation:
    """`means` has a row for each phase of each instance, and a column for each arm.

    `starts` has each phase's first step. It is one list for all instances, or else their own lists, one after another.
    """

    means: Floats
    starts: Ints = field(default_factory=lambda: np.ones(1, np.int64))
    drift: bool = False
    # Whether the user gave that axis, which may have one entry.
    has_instances: bool = True
    has_phases: bool = False
    # Instances × arms, where the standard deviations of Gaussian arms differ between instances.
    sds: Floats | None = None

    def __post_init__(self) -> None:
        for array in (self.means, self.starts, *([] if self.sds is None else [self.sds])):
            read_only(array)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An older pickle has instances × phases × arms, and a tuple of starts.
        means = state["means"].reshape(-1, state["means"].shape[-1])
        vars(self).update(state, means=means, starts=np.asarray(state["starts"], np.int64))
        self.__post_init__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variation) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("drift", "starts", "sds", "means")
        )

    def __hash__(self) -> int:
        return hash((self.starts.size, self.means.shape))

    @cached_property
    def firsts(self) -> Ints:
        """The row at which each instance begins."""
        own = np.flatnonzero(self.starts == 1)
        return own if own.size > 1 else np.arange(0, len(self.means), self.starts.size)

    @property
    def instances(self) -> int:
        return self.firsts.size

    @property
    def has_own_steps(self) -> bool:
        return self.instances > 1 and self.starts.size == len(self.means)

    @property
    def phases(self) -> Ints:
        """How many each instance has."""
        return np.diff(self.firsts, append=len(self.means))

    def _phases_of(self, run: int) -> tuple[Ints, Floats]:
        first, *later = self.firsts[run % self.instances :][:2].tolist()
        rows = slice(first, later[0] if later else None)
        return self.starts[rows] if self.has_own_steps else self.starts, self.means[rows]

    def only(self, run: int) -> "Variation":
        """The variation of the run's instance alone."""
        starts, means = self._phases_of(run)
        sds = None if self.sds is None else self.sds[[run % self.instances]]
        return replace(self, means=means, starts=starts, sds=sds)

    def for_each_row(self, by_instance: Floats) -> Floats:
        return np.repeat(by_instance, self.phases, axis=0)

    def common_changes(self) -> Ints:
        """The steps at which every instance changes."""
        steps, counts = np.unique(self.starts, return_counts=True)
        common: Ints = steps[counts == counts[0]]
        return common[1:]

    def count_changes(self, horizon: int) -> Ints:
        """How often each instance changes up to this step, or one number for all."""
        return np.add.reduceat(self.starts <= horizon, np.flatnonzero(self.starts == 1), dtype=np.int64) - 1

    def as_given(self) -> Floats:
        """An instance that has fewer phases than another repeats its last."""
        if self.has_own_steps:
            most = int(self.phases.max())
            size = 8 * (self.means.shape[1] + 2) * self.instances * most
            limits.check_memory(size, "a table of the means", "take them from problem.at(run=…, step=…)")
            rows = self.firsts[:, None] + np.minimum(np.arange(most), self.phases[:, None] - 1)
            return read_only(self.means[rows])
        table = self.means.reshape(self.instances, self.starts.size, -1)
        return table[slice(None) if self.has_instances else 0, slice(None) if self.has_phases else 0]

    def at(self, step: int, run: int) -> Floats:
        """The twin of the core's `Motion`."""
        starts, phases = self._phases_of(run)
        phase = int(starts.searchsorted(step, "right")) - 1
        means: Floats = phases[phase]
        if self.drift and phase + 1 < len(phases):
            start, end = starts[phase : phase + 2].tolist()
            means = means + (phases[phase + 1] - means) * ((step - start) / (end - start))
        return means

    def dips_between_phases(self, surpluses: Floats) -> bool:
        """Whether a drift has a moment with no arm above the level, although each phase starts with one."""
        first, last = surpluses[:-1], surpluses[1:]
        with np.errstate(all="ignore"):
            crossing = first / (first - last)
        until = np.where(first > 0, np.where(last > 0, np.inf, crossing), 0).max(axis=1)
        since = np.where(last > 0, np.where(first > 0, 0, crossing), 1).min(axis=1)
        # Nothing drifts from one instance to the next.
        return bool(np.delete(until <= since, self.firsts[1:] - 1).any())

    def place(self, flat_index: int, names: list[str]) -> str:
        """For a message about one of the means."""
        row, arm = divmod(flat_index, len(names))
        instance = f" of instance {self.firsts.searchsorted(row, 'right') - 1}"
        step = f" at step {self.starts[row % self.starts.size]:,}"
        return f"arm {brief(names[arm])}" + instance * self.has_instances + step * self.has_phases

    def changes_text(self, horizon: int = limits.HORIZON, runs: int | None = None) -> str:
        """How many changes these runs meet, in words. It is empty if they meet none."""
        counts = self.count_changes(horizon)[:runs]
        least, most = int(counts.min()), int(counts.max())
        own = " at each instance's own steps" * self.has_own_steps
        return ("up to " * (least < most) + counted(most, "change") + own) * (most > 0)

    def __str__(self) -> str:
        changes = "drifting" if self.drift else self.changes_text() or "0 changes"
        parts = [counted(self.instances, "instance")] * self.has_instances + [changes] * self.has_phases
        return ", ".join(parts)


def joined(parts: Sequence[Variation]) -> Variation:
    """Makes instances of these, which have one each."""
    first = parts[0]
    is_shared = all(np.array_equal(part.starts, first.starts) for part in parts)
    starts = first.starts if is_shared else np.concatenate([part.starts for part in parts])
    return Variation(np.concatenate([part.means for part in parts]), starts, first.drift, has_phases=True)
