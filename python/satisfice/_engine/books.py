"""Tells whether a rule may be adding up a `last_reward` that leaves some rewards out, and repeats others."""

import dis
import enum
import functools
from types import CodeType, FunctionType

from .._policies import Own, Player
from .._policies.own.fields import attributes
from .._policies.own.reach import ATOMS
from .plan import Plan

_KEEPS = ("STORE_ATTR", "STORE_SUBSCR")
_SETTERS = {"setattr", "__setattr__", "vars", "__dict__"}


def keeps_books(policy: Player, plan: Plan) -> bool:
    """Whether `last_reward` must be withheld from this rule whenever it is not the one reward since the last choice.

    What a rule remembers cannot be told from its code. So that holds for any rule whose choices can depend on its state,
    and for any other that stores something made of the reward.
    """
    if plan.is_live or not isinstance(policy, Own) or (plan.batch == 1 and not policy._shared.window):
        return False
    codes = [code for code in policy.codes if not code.co_name.startswith("__") or code.co_name == "__call__"]
    state = {name for name, value in attributes(policy.code).items() if not _is_fixed(value)}
    state = state.union(*map(_set, codes))
    return any(state & _read(x) or _SETTERS & set(x.co_names) or _stores_last_reward(x) for x in codes)


def _is_fixed(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_fixed, value))
    return type(value) in ATOMS or isinstance(value, enum.Enum | FunctionType)


# Each run of a plain rule asks again, so what its code says is kept.
@functools.lru_cache(1024)
def _set(code: CodeType) -> set[str]:
    return {step.argval for step in dis.Bytecode(code) if step.opname == "STORE_ATTR"}


@functools.lru_cache(1024)
def _read(code: CodeType) -> set[str]:
    """The attributes that it may read, other than as the target of an assignment such as `self.picks[arm] += 1`."""

    def start(step: dis.Instruction) -> object:
        at = step.positions
        return (at.lineno, at.col_offset) if at and at.col_offset is not None else step.offset

    steps = list(dis.Bytecode(code))
    targets = {start(step) for step in steps if step.opname in _KEEPS}
    loads = (step for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST"))
    return {step.argval for step in loads if type(step.argval) is str and start(step) not in targets}


@functools.lru_cache(1024)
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
