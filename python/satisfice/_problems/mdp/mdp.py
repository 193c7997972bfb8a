"""A Markov decision process, and the average reward that is good enough."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from ... import _core
from ..._base import limits
from ..._base.checks import Floats, flag, floats, number, read_only, whole
from ..._base.seeds import Seed, resolve_seed
from ..._base.text import as_typed, brief, counted, printable
from . import examples
from .toy_text import read_environment
from .transitions import Transitions, check_size, checked, find_apart, read_arrays, read_policy

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_FINEST = 1e-6  # The least share of the rewards' range that the level or the best gain must come to.


def _read_range(given: object) -> tuple[float, float]:
    ends = floats("reward_range", given).tolist()
    if len(ends) != 2 or not ends[1] - ends[0] >= 1 / limits.MAGNITUDE:
        raise ValueError(f"reward_range must be the lowest reward and a higher one, not {brief(given)}")
    return ends[0], ends[1]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class MDP:
    """A process with states, and the `level` that a policy's gain, its mean reward in the long run, should reach.

    `transitions[s, a, j]` is the chance that action a leads from state s to state j. It may also be a list with a SciPy
    sparse matrix for each action. Every state must be able to reach every other. Play begins in `start`, and never resets.

    `rewards` is states × actions, or has a further axis for the next state. All lie within `reward_range`, which learners
    know. With `bernoulli`, a step pays one of the range's two ends, and `rewards` are the means.

    `actions` is how many there are, and `names` has each state's name. `best_gain` is the highest gain of any policy.
    """

    names: tuple[str, ...]
    actions: int
    level: float
    bernoulli: bool
    reward_range: tuple[float, float]
    start: int
    best_gain: float
    _table: Transitions
    # Each pair's regret, on the scale from 0 to 1.
    _gaps: Floats

    # What results ask of a bandit's problem too.
    _sign: ClassVar[float] = 1.0
    _instances: ClassVar[int] = 1

    def __init__(
        self,
        transitions: "ArrayLike",
        rewards: "ArrayLike",
        level: float,
        *,
        bernoulli: bool = False,
        reward_range: tuple[float, float] = (0.0, 1.0),
        start: int = 0,
    ) -> None:
        states, actions, table = read_arrays(transitions, rewards)
        vars(self).update(
            vars(self._of(range(states), actions, table, level, bernoulli, reward_range, start))
        )

    @classmethod
    def _of(
        cls,
        states: Sequence[object],
        actions: int,
        table: Transitions,
        level: float,
        bernoulli: bool = False,
        reward_range: object = (0.0, 1.0),
        start: int = 0,
    ) -> "MDP":
        check_size(len(states), actions, table.pairs.size)
        vars(mdp := object.__new__(cls)).update(
            names=tuple(map(str, states)),
            actions=actions,
            level=number("level", level),
            bernoulli=flag("bernoulli", bernoulli),
            reward_range=_read_range(reward_range),
            start=whole("start", start, 0, len(states) - 1),
        )
        vars(mdp).update(_table=checked(table, mdp.names, actions, mdp.reward_range))
        if apart := find_apart(table, mdp.states, actions, mdp.start):
            first, second = (printable(mdp.names[state]) for state in apart)
            raise ValueError(
                f"no actions lead from state {first} to state {second}, but every state must be able to reach every "
                "other; leave out a state that is never entered, and let one that ends play lead back to the start"
            )
        if isinstance(solved := mdp._native.solve(lambda _: None), int):
            raise ValueError(
                f"the best gain cannot be worked out, since the best states are some 10⁸ steps or more away from "
                f"state {printable(mdp.names[solved])}; raise the smallest chances on that way"
            )
        vars(mdp).update(best_gain=mdp.reward_range[0] + mdp._width * solved[0], _gaps=solved[1])
        return mdp.with_level(level)

    @classmethod
    def river_swim(cls, states: int, level: float) -> "MDP":
        """A row of states. Action 0 drifts down, to a reward of 0.005. Action 1 struggles up, to a reward of 1."""
        states = whole("states", states, 2, limits.STATES)
        return cls._of(range(states), 2, examples.river_swim(states), level)

    @classmethod
    def grid(cls, rows: str | Iterable[str], level: float, *, slip: float = 0.3) -> "MDP":
        """A map with . for a free cell and # for a wall. The actions are up, down, left and right.

        With the chance `slip`, a move goes to one side, to the other or nowhere. In a goal G, every action pays 1 and leads
        back to the start S. Without those marks, the first free cell is the start, and the last is the goal.
        """
        names, start, table = examples.grid(rows, number("slip", slip, 0, 1))
        return cls._of(names, 4, table, level, start=start)

    @classmethod
    def four_rooms(cls, level: float) -> "MDP":
        """The `grid` of 20 states that Bourel, Maillard and Talebi (2020) use."""
        return cls.grid(examples.FOUR_ROOMS, level)

    @classmethod
    def garnet(
        cls, states: int = 10, actions: int = 3, branches: int = 3, *, level: float, seed: Seed = 0
    ) -> "MDP":
        """A random MDP. Each pair has so many `branches` to random states, and a Bernoulli reward with a random mean."""
        states = whole("states", states, 1, limits.STATES)
        actions = whole("actions", actions, 1, limits.PAIRS)
        table = examples.garnet(states, actions, whole("branches", branches, 1, states), resolve_seed(seed))
        return cls._of(range(states), actions, table, level, bernoulli=True)

    @classmethod
    def from_gymnasium(cls, env: Any, level: float) -> "MDP":
        """A tabular environment such as FrozenLake, CliffWalking or Taxi. A step that ends an episode leads to a new start.

        States that play is never in are left out, and `names` has the environment's numbers of the others. A time limit
        does not apply. Rewards and the `level` are in the environment's own units.
        """
        names, actions, start, table = read_environment(env)
        low, high = table.rewards.min(), table.rewards.max()
        ends = (0, 1) if 0 <= low <= high <= 1 else (low, high if high > low else low + abs(low))
        return cls._of(names, actions, table, level, reward_range=ends, start=start)

    def with_level(self, level: float) -> "MDP":
        """The same process with another level, such as `0.9 * mdp.best_gain`."""
        # A copy would go through `__getstate__`, and each level would then build the core's tables again.
        vars(mdp := object.__new__(type(self))).update(vars(self), level=number("level", level))
        size, width = max(abs(mdp.level), abs(self.best_gain)), self._width
        # A best gain of 0 may have been rounded to a little more.
        if size < _FINEST * width and (mdp.level or size > 1e-13 * width):
            raise ValueError(
                f"in a reward_range this wide, gains within {_core.GAIN_TIE * width:.1g} count as equal, which is too "
                f"coarse for a level of {mdp.level:g} and a best gain of {self.best_gain:.3g}; narrow the range. "
                "In place of a huge penalty for an action that is not allowed, repeat another action of that state"
            )
        return mdp

    def gains(self, policy: "ArrayLike") -> Floats:
        """The gain from each state of a policy, which has an action for each state."""
        pairs = self.actions * np.arange(self.states) + read_policy(policy, self.states, self.actions)
        gains: Floats = self.reward_range[0] + self._width * np.array(self._native.gains(pairs.tolist()))
        return gains

    @property
    def states(self) -> int:
        """How many there are."""
        return len(self.names)

    @cached_property
    def transitions(self) -> Floats:
        """The chances, as states × actions × next states."""
        limits.check_memory(8 * self.states**2 * self.actions, "all chances", "keep to a sparse form")
        chances = np.zeros((self.states * self.actions, self.states))
        np.add.at(chances, self._table[:2], self._table.chances)
        return read_only(chances.reshape(*self._shape, -1))

    @cached_property
    def rewards(self) -> Floats:
        """The mean rewards, as states × actions."""
        return read_only(self._table.means().reshape(self._shape))

    @property
    def gaps(self) -> Floats:
        """What each action adds to the regret, as states × actions. `gaps.argmin(axis=1)` is a best policy."""
        return self._width * self._gaps.reshape(self._shape)

    @property
    def case(self) -> Literal["realizable", "borderline", "not realizable"]:
        """Whether the best gain is above the level, equal to it, or below."""
        if abs(surplus := self._scaled(self.best_gain) - self._scaled(self.level)) <= _core.GAIN_TIE:
            return "borderline"
        return "realizable" if surplus > 0 else "not realizable"

    @property
    def noise(self) -> float:
        """Half of the rewards' range, which no standard deviation of theirs can pass. It sets only the default lenience."""
        return self._width / 2

    @property
    def _width(self) -> float:
        return self.reward_range[1] - self.reward_range[0]

    @property
    def _bulk(self) -> tuple[Any, ...]:
        """The large parts, which the same process at another level shares."""
        return self._table

    @property
    def _shape(self) -> tuple[int, ...]:
        """The shape of a run's pulls."""
        return self.states, self.actions

    def _scaled(self, rewards: Any) -> Any:
        """On the scale from 0 to 1, which the core and all learners use."""
        return (rewards - self.reward_range[0]) / self._width

    @property
    def _played(self) -> Transitions:
        """The transitions as the core numbers them. A Bernoulli reward makes two of each."""
        return self._table.tossed(*self.reward_range) if self.bernoulli else self._table

    @cached_property
    def _native(self) -> _core.Mdp:
        table = self._played
        played = table.successors, table.chances, self._scaled(table.rewards)
        return _core.Mdp(self.actions, self._scaled(self.rewards.ravel()), table.starts(), played)

    def _size_text(self) -> str:
        return f"{counted(self.states, 'state')} and {counted(self.actions, 'action')}"

    def _settings(self) -> dict[str, Any]:
        """All that it is made of, but for its transitions."""
        kept = ("actions", "level", "bernoulli", "reward_range", "start")
        return {"states": self.names} | {name: getattr(self, name) for name in kept}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MDP):
            return NotImplemented
        return self._settings() == other._settings() and all(map(np.array_equal, self._table, other._table))

    def __hash__(self) -> int:
        return hash(tuple(self._settings().values()))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}

    def __repr__(self) -> str:
        return f"MDP({self._size_text()}, level={as_typed(self.level)}, best gain {self.best_gain:.6g})"
