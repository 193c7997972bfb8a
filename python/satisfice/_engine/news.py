"""Tells a plain rule each reward once, and keeps a rule from adding up a `last_reward` that leaves some out."""

import dis
from types import CodeType

from .._policies import Own, Player
from .._policies.rule import Rule, Stats
from ..reference.memory import Learn
from .plan import Plan

_KEEPS = ("STORE_ATTR", "STORE_SUBSCR")


def keeps_books(policy: Player, plan: Plan) -> bool:
    """Whether it is a rule that counts on seeing each reward in `stats.last_reward`, in a world where it may not.

    One without an opening says so. Another may only react to the latest reward, which is no fault.
    """
    if plan.is_live or not isinstance(policy, Own) or (plan.batch == 1 and not policy._shared.window):
        return False
    codes = (node.thing for node in policy.copies.reached if isinstance(node.thing, CodeType))
    return getattr(policy.code, "opening", 1) == 0 or any(map(_stores_last_reward, codes))


def _stores_last_reward(code: CodeType) -> bool:
    """Whether something made of it is stored or handed to a method, or decides if a counter moves."""
    steps, holders, is_held, has_ended = list(dis.get_instructions(code)), {"last_reward"}, False, False
    for at, step in enumerate(steps):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if "STORE_FAST" in step.opname or step.opname == "STORE_DEREF":
            holders |= set(names[:1]) if is_held else set()
        elif is_held and (
            step.opname in _KEEPS or (step.opname == "POP_TOP" and "print" not in code.co_names)
        ):
            return True
        elif is_held and "JUMP" in step.opname:
            guarded = [later for later in steps[at:] if later.offset < step.argval]
            if any(x.argrepr in ("+=", "-=") for x in guarded) and any(x.opname in _KEEPS for x in guarded):
                return True
        if "LOAD" in step.opname and "CONST" not in step.opname:
            has_ended |= step.opname.startswith("STORE")
            is_held, has_ended = (is_held and not has_ended) or not holders.isdisjoint(names), False
        else:
            has_ended |= step.opname.startswith(("STORE", "POP", "RETURN"))
    return False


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
        is_alone = len(self._news) == 1 or self._is_excused
        self._stats.news, self._news, self._is_excused = self._news, [], False
        return self._keeps_books and not is_alone and self._stats.last_arm >= 0
