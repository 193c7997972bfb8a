"""The transitions that exist in an MDP: how they are read from arrays, and what must hold of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base import limits
from ..._base.checks import Floats, Ints, check_room, read_only, refuse_masked
from ..._base.containers import by_number
from ..._base.text import brief, counted, printable

_SLACK = 1e-6  # In a reward or the sum of a row, which may have been made in single precision.
_ROUNDING = 1e-12  # What 1 less all other chances may leave below 0.


class Transitions(NamedTuple):
    """Each way in which a pair can turn out, in the order of pairs and then of successors.

    A pair is a state and an action, and has the number state × actions + action.
    """

    pairs: Ints
    successors: Ints
    chances: Floats
    rewards: Floats

    @classmethod
    def of(cls, pairs: Any, successors: Any, chances: Any, rewards: Any) -> "Transitions":
        """From any order. Those without a chance are left out, and those that are alike are added up."""
        chances = np.asarray(chances, np.float64)
        exists = ~((chances <= 0) & (chances > -_ROUNDING))
        check_size(transitions=int(exists.sum()))
        keys = np.column_stack([np.asarray(x, np.float64)[exists] for x in (pairs, successors, rewards)])
        keys = keys[order := np.lexsort(keys.T[::-1])]
        is_new = np.ones(len(keys), bool)
        is_new[1:] = (keys[1:] != keys[:-1]).any(axis=1)
        summed = np.bincount(is_new.cumsum() - 1, chances[exists][order])
        pairs, successors, rewards = keys[is_new].T
        return cls(
            *map(read_only, (pairs.astype(np.int64), successors.astype(np.int64), summed, rewards.copy()))
        )

    def starts(self) -> Ints:
        """Each pair's first transition, and then their number."""
        return np.searchsorted(self.pairs, np.arange(self.pairs[-1] + 2)).astype(np.int64)

    def means(self) -> Floats:
        """Each pair's mean reward. It is exact where all of them are the same."""
        first = self.rewards[self.starts()[:-1]]
        above = np.bincount(self.pairs, self.chances * (self.rewards - first[self.pairs]))
        means: Floats = first + above / np.bincount(self.pairs, self.chances)
        return means

    def tossed(self, low: float, high: float) -> "Transitions":
        """With a coin for each reward, which pays `low` or `high` and has that mean."""
        heads = (self.rewards - low) / (high - low)
        chances = np.column_stack([self.chances * (1 - heads), self.chances * heads]).ravel()
        doubled = (*(np.repeat(x, 2) for x in self[:2]), chances, np.tile([low, high], heads.size))
        return Transitions(*(x[chances > 0] for x in doubled))

    def reached(self, states: int, actions: int, start: int, backwards: bool = False) -> Any:
        """For each state, whether some actions lead there from `start`, or else from there to `start`."""
        from scipy.sparse import coo_matrix, csgraph

        graph = coo_matrix((self.chances, (self.pairs // actions, self.successors)), (states, states))
        found = csgraph.breadth_first_order((graph.T if backwards else graph).tocsr(), start)[0]
        return np.isin(np.arange(states), found)


def check_size(states: int = 1, actions: int = 1, transitions: int = 1) -> None:
    for count, most, what in [
        (states, limits.STATES, "states"),
        (states * actions, limits.PAIRS, "pairs of a state and an action"),
        (transitions, limits.TRANSITIONS, "transitions with a chance above 0"),
    ]:
        if count > most:
            raise ValueError(f"an MDP can have at most {most:,} {what}, not {count:,}")


def _is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocoo")


def _numbers(name: str, values: Any) -> Any:
    check_room(name, values)
    refuse_masked(name, values)
    try:
        array = np.asarray(values.toarray() if _is_sparse(values) else by_number(values))
        if array.dtype.kind not in "biufO":
            raise TypeError
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{name} must be an array of numbers with even rows, not {brief(values)}") from None


def _read_dense(transitions: Any, states: int, actions: int) -> tuple[Any, Any, Any]:
    """The pairs, the successors and the chances."""
    if _is_sparse(transitions) and transitions.ndim == 2:
        raise TypeError(
            "one sparse matrix does not say the order of its rows; give a list with one for each action"
        )
    if (chances := _numbers("transitions", transitions)).shape != (states, actions, states):
        raise ValueError(
            f"rewards has {counted(states, 'state')} and {counted(actions, 'action')}, so transitions must have the "
            f"shape {states, actions, states}, which is states × actions × next states, not {chances.shape}"
        )
    check_size(transitions=int(np.count_nonzero(chances)))
    pairs, successors = np.nonzero(chances := chances.reshape(-1, states))
    return pairs, successors, chances[pairs, successors]


def _read_sparse(matrices: Sequence[Any], states: int, actions: int) -> tuple[Any, Any, Any]:
    if [x.shape for x in matrices] != [(states, states)] * actions:
        raise ValueError(
            f"transitions must have a matrix of {states} × {states} for each of the {actions} actions of rewards"
        )
    check_size(transitions=sum(x.nnz for x in matrices))
    parts = [
        (x.row * actions + action, x.col, x.data) for action, x in enumerate(x.tocoo() for x in matrices)
    ]
    pairs, successors, chances = map(np.concatenate, zip(*parts, strict=True))
    return pairs, successors, _numbers("transitions", chances)


def read_arrays(transitions: Any, rewards: Any) -> tuple[int, int, Transitions]:
    """The numbers of states and of actions, and the transitions."""
    rewards = _numbers("rewards", rewards)
    states, actions = (*rewards.shape, 0, 0)[:2]
    if not states * actions or rewards.shape[2:] not in ((), (states,)):
        raise ValueError(
            f"rewards must be states × actions, or states × actions × states, not {rewards.shape}"
        )
    check_size(states, actions)
    is_sparse = isinstance(transitions, list | tuple) and all(map(_is_sparse, transitions))
    pairs, successors, chances = (_read_sparse if is_sparse else _read_dense)(transitions, states, actions)
    paid = np.broadcast_to(rewards.reshape(states * actions, -1), (states * actions, states))
    return states, actions, Transitions.of(pairs, successors, chances, paid[pairs, successors])


def read_policy(policy: Any, states: int, actions: int) -> Ints:
    try:
        chosen = np.asarray(by_number(policy))
    except ValueError:
        chosen = np.empty(0)
    if chosen.shape != (states,) or chosen.dtype.kind not in "iu":
        raise TypeError(f"a policy is an int for each of the {states:,} states, not {brief(policy)}")
    for state in np.flatnonzero((chosen < 0) | (chosen >= actions))[:1]:
        raise ValueError(
            f"the policy has {chosen[state]} in state {state}, but an action is from 0 to {actions - 1}"
        )
    return np.ascontiguousarray(chosen, np.int64)


def checked(
    table: Transitions, names: Sequence[str], actions: int, reward_range: tuple[float, float]
) -> Transitions:
    def named(pair: int) -> str:
        return f"action {pair % actions} in state {printable(names[pair // actions])}"

    low, high = reward_range
    for at in np.flatnonzero(~(table.chances > 0))[:1]:
        raise ValueError(
            f"{named(table.pairs[at])} leads to state {printable(names[table.successors[at]])} with the chance "
            f"{table.chances[at]:g}, but a chance must be from 0 to 1"
        )
    sums = np.bincount(table.pairs, table.chances, len(names) * actions)
    for pair in np.flatnonzero(abs(sums - 1) > _SLACK)[:1]:
        remedy = "" if sums[pair] else "; every action needs a next state, even if it is the same one"
        raise ValueError(f"the chances after {named(pair)} sum to {sums[pair]:.7g}, not to 1{remedy}")
    rewards = table.rewards.clip(low, high)
    is_within = abs(table.rewards - rewards) <= _SLACK * np.minimum(abs(rewards), high - low)
    for at in np.flatnonzero(~is_within)[:1]:
        remedy = "; give the lowest and the highest as reward_range" * bool(np.isfinite(table.rewards[at]))
        raise ValueError(
            f"{named(table.pairs[at])} pays {float(table.rewards[at])!r}, "
            f"but rewards must be from {low:g} to {high:g}{remedy}"
        )
    return table if np.array_equal(rewards, table.rewards) else Transitions.of(*table[:3], rewards)


def find_apart(table: Transitions, states: int, actions: int, start: int) -> tuple[int, int] | None:
    """A state, and another that no actions lead to from there, if there are any."""
    for state in np.flatnonzero(~table.reached(states, actions, start))[:1].tolist():
        return start, state
    for state in np.flatnonzero(~table.reached(states, actions, start, backwards=True))[:1].tolist():
        return state, start
    return None
