"""Tells a plain rule each reward once, and keeps a rule from adding up a `last_reward` that leaves some out."""

import dis
import enum
from types import CodeType, FunctionType

from .._policies import Own, Player
from .._policies.own.fields import attributes
from .._policies.own.reach import ATOMS
from .._policies.rule import Rule, Stats
from ..reference.memory import Learn
from .plan import Plan

_SETTERS = {"setattr", "__setattr__", "vars", "__dict__"}


def keeps_books(policy: Player, plan: Plan) -> bool:
    """Whether it is a rule that could remember `stats.last_reward`, in a world where that may skip or repeat a reward.

    What it remembers cannot be told from its code. So that is any rule that sets a field or holds what can be changed.
    """
    if plan.is_live or not isinstance(policy, Own) or (plan.batch == 1 and not policy._shared.window):
        return False
    codes = (node.thing for node in policy.copies.reached if isinstance(node.thing, CodeType))
    return not all(map(_is_fixed, attributes(policy.code).values())) or any(map(_sets_a_field, codes))


def _is_fixed(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_fixed, value))
    return type(value) in ATOMS or isinstance(value, enum.Enum | FunctionType)


def _sets_a_field(code: CodeType) -> bool:
    if code.co_name.startswith("__") and code.co_name != "__call__":
        return False
    return not _SETTERS.isdisjoint(code.co_names) or any(x.opname == "STORE_ATTR" for x in dis.Bytecode(code))


class Newsdesk:
    """Tells a rule each reward once. It is the twin of the core's `Observed`."""

    def __init__(self, keeps_books: bool, rule: Rule, stats: Stats, learn: Learn) -> None:
        self._keeps_books, self._stats, self._learn = keeps_books, stats, learn
        # It does not expect the rewards of its opening in `last_reward`.
        self._is_excused, self._news = rule.opening > 0, list[tuple[int, float]]()

    def learn(self, arm: int, reward: float) -> None:
        self._news.append((arm, reward))
        self._learn(arm, reward)

    def for_choice(self) -> bool:
        """Puts the news into `stats`, and says whether the last reward is to be withheld."""
        self._stats.news, self._news = self._news, []
        if not self._keeps_books:
            return False
        is_alone, self._is_excused = len(self._stats.news) == 1 or self._is_excused, False
        return not is_alone and self._stats.last_arm >= 0
