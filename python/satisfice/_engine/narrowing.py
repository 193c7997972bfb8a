"""A plain `Rule` among arms that come and go, as in a search or the agent. It is the twin of `RuleLearner`."""

import copy
import dis
import itertools
import math
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any

import numpy as np

from .._policies import Own
from .._policies.blueprint import Blueprint
from .._policies.own.fields import attributes, per_arm_fields
from .._policies.own.reach import Variable
from .._policies.rng import Rng
from .._policies.rule import Rule, Stats, withheld
from ..reference.terms import Twin
from .rules import arm_error


class Narrowed:
    """The rule is shown only the eligible arms, numbered from 0.

    Any of its fields could hold such a number, so a new copy chooses whenever those arms change. The copy that had all
    arms waits until all are back. The entries of `per_arm` lists pass from copy to copy, each with its arm.
    """

    rule: Rule
    shown: list[int]

    def __init__(self, first: Rule, arms: int) -> None:
        self._first = first
        # A twin's options are frozen, and may hold a function that cannot be copied.
        self._blueprint = None if isinstance(first, Twin) else Blueprint(first)
        self._starts = per_arm_fields(first)
        # Each list's entries by arm, as they were when the shown arms last changed.
        self._entries: dict[str, dict[int, Any]] = {name: {} for name in self._starts}
        # The copy that was last shown all arms, and how many those were.
        self._waiting: tuple[Rule, int] | None = None
        self._show(list(range(arms)))

    def choose(self, stats: Stats, eligible: list[int], rng: Rng, step: int, withholds: bool = False) -> int:
        """`stats` has all arms."""
        if eligible != self.shown:
            self._switch(list(eligible), len(stats.arms))
        shown = stats if len(eligible) == len(stats.arms) else _narrowed(stats, eligible)
        try:
            place = self.rule.choose(withheld(shown) if withholds and shown.last_arm >= 0 else shown, rng)
            if wrong := arm_error(self.rule, place, shown, step):
                raise wrong
        except Exception as error:
            if shown is not stats:
                error.add_note(shown_note(len(eligible)))
            raise
        return eligible[place]

    def retire(self, arm: int) -> None:
        """The arm is gone for good, and the later arms move up."""
        self._store_entries()
        for name, entries in self._entries.items():
            self._entries[name] = {a - (a > arm): entry for a, entry in entries.items() if a != arm}
        left = [other - (other > arm) for other in self.shown if other != arm]
        if len(left) < len(self.shown):
            self._show(left or [0])
        self.shown, self._waiting = left or [0], None

    def rows(self, arms: Sequence[int]) -> dict[str, list[Any]]:
        """Each `per_arm` list, with the entries of these arms."""
        self._store_entries()
        return self._lists(arms)

    def waiting(self, arms: int) -> Rule | None:
        """The copy that waits for all of so many arms."""
        return self._waiting[0] if self._waiting and self._waiting[1] == arms else None

    def resume(self, shown: list[int], fields: dict[str, Any], waiting: dict[str, Any] | None) -> None:
        """Goes on with these fields, in which a `per_arm` list has an entry for every arm."""
        self._entries |= {name: dict(enumerate(fields[name])) for name in self._starts if name in fields}
        self._waiting = None if waiting is None else (self._copy(waiting), len(self.shown))
        self._show(shown, self._copy(fields))

    def _lists(self, arms: Sequence[int]) -> dict[str, list[Any]]:
        return {
            name: list(map(self._entries[name].get, arms, start.entries(len(arms))))
            for name, start in self._starts.items()
        }

    def _store_entries(self) -> None:
        for name, entries in self._entries.items():
            entries.update(zip(self.shown, getattr(self.rule, name), strict=False))

    def _switch(self, shown: list[int], arms: int) -> None:
        self._store_entries()
        resumed = self.waiting(arms) if len(shown) == arms else None
        if resumed is not None or len(self.shown) == arms:
            self._waiting = (self.rule, arms) if resumed is None else None
        self._show(shown, resumed)

    def _copy(self, fields: dict[str, Any]) -> Rule:
        rule: Rule = self._blueprint.copy()[0] if self._blueprint else copy.copy(self._first)
        _set(rule, fields)
        return rule

    def _show(self, shown: list[int], rule: Rule | None = None) -> None:
        rule = self._copy({}) if rule is None else rule
        _set(rule, self._lists(shown))
        if isinstance(rule, Twin):
            rule.skip_opening(len(shown))
            rule.pending = [0] * len(shown)
        self.rule, self.shown = rule, shown


def _set(rule: Rule, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        # The dataclass may be frozen.
        object.__setattr__(rule, name, value)


def lists_by_arm(policy: Own, arms: int) -> Iterator[str]:
    """Where a rule seems to have a list with an entry for each arm, which would not follow the arms that it is shown."""

    def is_one(value: Any) -> bool:
        if isinstance(value, np.ndarray):
            return arms in value.shape
        return isinstance(value, list | tuple | dict) and len(value) == arms

    if policy.is_index or arms < 2:
        return
    yield from (f"the field {name}" for name, value in attributes(policy.code).items() if is_one(value))
    for place, thing, *_ in policy.copies.reached:
        if isinstance(thing, CodeType) and not thing.co_name.startswith("__"):
            steps = itertools.pairwise(dis.get_instructions(thing))
            written = [step.argval for step, user in steps if user.opname in ("LIST_EXTEND", "STORE_FAST")]
            yield from (
                f"the list {list(x)} in {thing.co_name}" for x in written if type(x) is tuple and is_one(x)
            )
        elif (
            isinstance(thing, Variable)
            and not thing.name.startswith("__")
            and any(map(is_one, thing.value()))
        ):
            yield place
        elif isinstance(thing, list | np.ndarray) and is_one(thing):
            yield f"a list in {place}"


def shown_note(arms: int) -> str:
    return f"it was shown only the {arms} arms still in play, numbered from 0"


def _narrowed(stats: Stats, arms: list[int]) -> Stats:
    shown, is_shown = copy.copy(stats), stats.last_arm in arms
    shown.arms = range(len(arms))
    for name in ("counts", "sums", "means", "prices", "_variances", "_rewards"):
        if column := getattr(stats, name):
            setattr(shown, name, [column[arm] for arm in arms])
    shown.last_arm = arms.index(stats.last_arm) if is_shown else -1
    shown.last_reward = stats.last_reward if is_shown else math.nan
    shown.news = [(arms.index(arm), reward) for arm, reward in stats.news if arm in arms]
    return shown
