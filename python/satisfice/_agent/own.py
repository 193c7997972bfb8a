"""A policy of one's own in the agent: what the core is handed, and the fields that it has built up."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from types import FunctionType, MemberDescriptorType
from typing import TYPE_CHECKING, Any
from weakref import proxy

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, number, read_only, whole
from .._base.text import brief
from .._base.warn import warn_user
from .._engine.audit import Audited
from .._engine.blame import blame
from .._engine.compiled import prepared
from .._engine.index_functions import Scorer
from .._engine.narrowing import Narrowed, lists_by_arm, shown_note
from .._engine.plan import Plan
from .._policies import Own, Policy
from .._policies.own.fields import attributes, per_arm_fields
from .._policies.own.reads import surely_reads
from .._policies.rng import Rng
from .._policies.rule import Rule, Stats, stats_without
from .._problems.arms import Bernoulli, Uniform
from .._problems.problem import Problem
from .._problems.target import Target
from .options import checked_horizon

if TYPE_CHECKING:
    from .._engine.compiled_rule import CompiledRule

_ALONE, _NO_REWARDS = range(1), np.empty(0)
_PARTIAL = "of its partial"  # The one field of a `partial`. It is worded to follow "the policy's field" in a message.


@dataclass(frozen=True, eq=False)
class LivePlan(Plan):
    """Stands in for the agent where a policy is compiled or blamed. Only a rehearsal draws from its arms."""

    has_horizon: bool = False

    is_live = True

    def where(self, runs: range, step: int) -> str:
        return f"choice {step} of the agent"


def live_plan(names: list[str], target: Target, level: float, horizon: int | None) -> LivePlan:
    # A policy may count on rewards that look like the real ones: in [0, 1], or of the level's sign.
    arm = Bernoulli(0.5) if 0 <= level <= 1 else Uniform(*sorted([level / 2, level]))
    problem = Problem(dict.fromkeys(names, arm), level, minimize=target.lower_scores_win)
    return LivePlan(
        problem, np.array([horizon or limits.HORIZON]), 1, 0, "fast", False, 0.0, has_horizon=bool(horizon)
    )


@dataclass
class OwnState:
    """What a policy has built up. `shown` has the arms that a rule was last shown, and None stands for all."""

    fields: dict[str, Any] = field(default_factory=dict)
    shown: list[int] | None = None
    # While a rule is shown only some arms, the fields of the copy that waits for them all.
    waiting: dict[str, Any] | None = None
    # The rewards that a rule which reads its news has not been shown, with their arms.
    news: list[tuple[int, float]] = field(default_factory=list)


class LiveOwn(ABC):
    """A user's policy as the agent runs it, with a subclass for each kind. `policy` has the agent's noise and memory."""

    def __init__(self, policy: Own, plan: LivePlan) -> None:
        self.policy, self.plan = policy, plan
        self.horizon = plan.horizon if plan.has_horizon else None

    @abstractmethod
    def for_core(self) -> Any:
        """What the core calls. It holds a plain policy only weakly, since the garbage collector cannot see into it."""

    def stored_for_core(self) -> Any:
        """The stored fields that the core resumes from. Only a compiled rule keeps its fields there."""
        return None

    @abstractmethod
    def state(self, agent: _core.Live, arms: int) -> OwnState:
        """What the policy has built up. The fields are not copied."""

    def explain(self, agent: _core.Live, failed: _core.Failed) -> Exception:
        """The exception for a failure that the core has met."""
        return failed

    def without_lambdas(self, state: OwnState) -> OwnState:
        """Leaves out the functions that the policy starts with, since each new copy comes with its own."""
        first = _fields(_owner(self.policy.code))
        codes = {name: value.__code__ for name, value in first.items() if type(value) is FunctionType}

        def kept(fields: dict[str, Any]) -> dict[str, Any]:
            return {
                k: v for k, v in fields.items() if type(v) is not FunctionType or v.__code__ != codes.get(k)
            }

        return replace(state, fields=kept(state.fields), waiting=state.waiting and kept(state.waiting))

    def _without_per_arm(self, fields: dict[str, Any]) -> dict[str, Any]:
        """All copies of a rule share the entries of their `per_arm` lists, so those are kept only once."""
        rows = per_arm_fields(self.policy.code) if isinstance(self.policy.code, Rule) else {}
        return {name: value for name, value in fields.items() if name not in rows}

    def retire(self, arm: int) -> None:  # noqa: B027
        """Drops a removed arm's entries from the `per_arm` lists. For a compiled rule, the core does that."""

    def remade(self, plan: LivePlan) -> "LiveOwn":
        """For other arms or another level. A rule is shown those, and so stays as it is."""
        return self


def as_live(own: Own, options: Policy, state: dict[str, Any]) -> Own:
    """The policy, with the noise and the half-life that the agent's `state` has settled on."""
    settings = state["settings"]
    noise: Any = "estimate" if settings["estimate_noise"] else state["noise"]
    half_life = None if options.gamma else settings["half_life"]
    return Own(own.code, replace(options, noise=noise, half_life=half_life))


def read_own(stored: dict[str, Any], own: Own, arms: int) -> tuple[int | None, OwnState]:
    """The horizon, and what the policy has built up."""
    shown, fields = stored["shown"], dict(stored["fields"])
    if shown is not None and (not shown or shown != sorted({whole("an arm", x, 0, arms - 1) for x in shown})):
        raise ValueError("the arms that its rule was shown are damaged")
    for name in fields.keys() & (per_arm_fields(own.code) if isinstance(own.code, Rule) else ()):
        if len(fields[name]) != arms:
            raise ValueError(f"the field {name} of its rule does not have an entry for each arm")
    waiting = None if stored["waiting"] is None else dict(stored["waiting"])
    news = [(whole("an arm", arm, 0, arms - 1), number("a reward", x)) for arm, x in stored.get("news", ())]
    return checked_horizon(stored["horizon"], own), OwnState(fields, shown, waiting, news)


def start_own(
    policy: Own, target: Target, names: list[str], horizon: int | None, stored: OwnState
) -> LiveOwn:
    plan = live_plan(names, target, policy._shared._level(target.level), horizon)
    # Its level is the plan's from here on, since that can change.
    policy = Own(policy.code, replace(policy._shared, level=None))
    if policy.is_index:
        return _CompiledIndex(policy, plan) if plan.compiles(policy) else _PlainIndex(policy, plan, stored)
    if not policy._shared.window and _reads_rewards(policy, plan):
        raise ValueError(
            f"{brief(policy.kind)} reads stats.rewards, which would grow for as long as the agent runs; give the agent "
            "a window, such as window=1000"
        )
    if plan.compiles(policy) and not any(lists_by_arm(policy, len(names))):
        # Otherwise its twin plays, which makes the same choices.
        rule = _CompiledRule(policy, plan, stored)
        if rule.can_play():
            return rule
    return _PlainRule(policy, plan, stored)


def _reads_rewards(rule: Own, plan: LivePlan) -> bool:
    """Whether it surely reads `stats.rewards`. A plain rule that does so in a helper gets its error at that choice."""
    if "rewards" in rule.reads and plan.compiles(rule):
        return "rewards" in prepared(plan, rule).reads()
    choose = getattr(getattr(rule.code, "choose", None), "__code__", None)
    return choose is not None and surely_reads(choose, "rewards")


def _rehearsed(policy: Own, plan: LivePlan) -> Any:
    """Live choices are not checked, so the twin first checks a short run."""
    compiled = prepared(plan, policy)
    if compiled.machine.is_new:
        compiled.rehearse(100)
    return compiled


def first_fields(policy: Own, arms: int) -> dict[str, Any]:
    """The fields that the policy starts with."""
    if not isinstance(code := policy.code, Rule):
        return _index_fields(code)
    return _fields(code) | {name: value.entries(arms) for name, value in per_arm_fields(code).items()}


def _fields(thing: object) -> dict[str, Any]:
    members = (pair for kind in type(thing).__mro__ for pair in vars(kind).items())
    slots = [
        name for name, member in members if isinstance(member, MemberDescriptorType) and hasattr(thing, name)
    ]
    return attributes(thing) | {name: getattr(thing, name) for name in slots if not name.startswith("__")}


def _owner(index: Any) -> Any:
    return getattr(index, "__self__", index)


def _index_fields(index: Any) -> dict[str, Any]:
    if isinstance(index, partial):
        # Its parts cannot be set one by one.
        return {_PARTIAL: index}
    return {} if isinstance(index, FunctionType) else _fields(_owner(index))


def _fresh_index(policy: Own) -> Any:
    try:
        return policy.copies.fresh()
    except Exception as error:
        raise TypeError(
            f"{brief(policy.kind)} cannot be copied, so the agent would change your object; give it a __deepcopy__"
        ) from error


class _PlainIndex(LiveOwn):
    def __init__(self, policy: Own, plan: LivePlan, stored: OwnState, index: Any = None) -> None:
        super().__init__(policy, plan)
        fields = dict(stored.fields)
        index = fields.pop(_PARTIAL, _fresh_index(policy) if index is None else index)
        for name, value in fields.items():
            object.__setattr__(_owner(index), name, value)
        self._scorer = Scorer(policy, plan, _ALONE, index)

    def for_core(self) -> Any:
        return proxy(self._scorer), self._scorer.tables

    def state(self, agent: _core.Live, arms: int) -> OwnState:
        return OwnState(_index_fields(self._scorer.index))

    def explain(self, agent: _core.Live, failed: _core.Failed) -> Exception:
        return self._scorer.explain(failed)

    def remade(self, plan: LivePlan) -> LiveOwn:
        """Among other arms it starts afresh, since its state may be by arm."""
        is_same = plan.problem.names == self.plan.problem.names
        return _PlainIndex(self.policy, plan, OwnState(), self._scorer.index if is_same else None)


class _CompiledIndex(LiveOwn):
    def __init__(self, policy: Own, plan: LivePlan) -> None:
        super().__init__(policy, plan)
        self.compiled: Audited = _rehearsed(policy, plan)

    def for_core(self) -> Any:
        return self.compiled.kernel()

    def state(self, agent: _core.Live, arms: int) -> OwnState:
        return OwnState()

    def explain(self, agent: _core.Live, failed: _core.Failed) -> Exception:
        return self.compiled.explain(failed.args[0])

    def remade(self, plan: LivePlan) -> LiveOwn:
        """The level and the number of arms are constants of its formula."""
        return _CompiledIndex(self.policy, plan)


class _CompiledRule(LiveOwn):
    def __init__(self, policy: Own, plan: LivePlan, stored: OwnState) -> None:
        super().__init__(policy, plan)
        self.compiled: CompiledRule = _rehearsed(policy, plan)
        self._first = stored
        self._heaps = [self.compiled.fitted.heap_for(x) for x in (stored.fields, stored.waiting or {})]

    def can_play(self) -> bool:
        """Only the twin can tell whether a horizon is really read."""
        is_endless = self.horizon is None and "horizon" in self.compiled.fitted.machine.reads
        return self.compiled.can_narrow() and None not in self._heaps and not is_endless

    def for_core(self) -> Any:
        return self.compiled.kernel()

    def stored_for_core(self) -> Any:
        waiting = None if self._first.waiting is None else self._heaps[1]
        return self._first.shown or list(range(self.compiled.arms)), self._heaps[0], waiting

    def state(self, agent: _core.Live, arms: int) -> OwnState:
        shown, heap, waiting = agent._rule_state()
        read = self.compiled.fitted.fields_in
        return OwnState(
            self._first.fields | read(heap),
            shown,
            None if waiting is None else self._without_per_arm(read(waiting)),
        )

    def explain(self, agent: _core.Live, failed: _core.Failed) -> Exception:
        shown = agent._rule_state()[0]
        try:
            return self.compiled.explain(failed.args[0])
        except Exception as error:
            if len(shown) < len(agent._names()):
                error.add_note(shown_note(len(shown)))
            raise


_StatsWithoutHorizon = stats_without(
    "horizon",
    AttributeError,
    "the rule reads stats.horizon, but live traffic has no last step; give the agent a horizon=",
)


class _PlainRule(LiveOwn):
    def __init__(self, policy: Own, plan: LivePlan, stored: OwnState) -> None:
        super().__init__(policy, plan)
        arms = len(plan.problem.arms)
        self._rng = Rng(0, 0)
        self._first = policy.copies.fresh()
        self._narrowed = Narrowed(self._first, arms)
        self._narrowed.resume(stored.shown or list(range(arms)), stored.fields, stored.waiting)
        self._refusal = None
        for place in islice(lists_by_arm(policy, arms), 1):
            self._refusal = (
                f"{place} of {brief(policy.kind)} seems to have an entry for each arm, and those would not match "
                "if an arm were left out, added or removed. The agent refuses all three, even for an arm that is down. Use "
                "per_arm or an index function, or if its entries are not by arm, add a spare one"
            )
            warn_user(self._refusal)

    def remade(self, plan: LivePlan) -> LiveOwn:
        if self._refusal and plan.problem.names != self.plan.problem.names:
            raise ValueError(self._refusal)
        return self

    def for_core(self) -> Any:
        reads = self.policy.reads - (set() if self.policy._shared.window else {"rewards"})
        return proxy(self), self._first.opening, reads

    def choose(
        self,
        clock: tuple[int, int],
        columns: tuple[list[Any], list[float], list[float], list[float], list[float]],
        aim: tuple[float, float],
        pulls: tuple[tuple[int, float] | None, list[tuple[int, float]], list[Floats]],
        eligible: list[int],
        rng: _core.Rng,
    ) -> int:
        """The core calls this with the step and t; all arms' counts, sums, means, variances and prices; the level and
        the noise; and the last pull, the news and each eligible arm's rewards."""
        if self._refusal and len(eligible) < len(columns[0]):
            raise ValueError(self._refusal)
        (step, t), (counts, sums, means, variances, prices), self._rng._native = clock, columns, rng
        options = self.policy._shared
        t, counts = options._t(t), counts if options._half_life else list(map(int, counts))
        held = dict(zip(eligible, map(read_only, pulls[2]), strict=False))
        rewards = [held.get(arm, _NO_REWARDS) for arm in range(len(counts))] if held else None
        stats = (Stats if self.horizon else _StatsWithoutHorizon)(
            t, range(len(counts)), counts, sums, means, *aim, self.plan.problem.minimize, self.horizon or 0,
            *(pulls[0] or (-1, math.nan)), pulls[1], prices, variances or None, rewards,
        )  # fmt: skip
        try:
            return self._narrowed.choose(stats, eligible, self._rng, step)
        except Exception as error:
            blame(error, self.policy, self.plan, _ALONE, step)
            raise

    def state(self, agent: _core.Live, arms: int) -> OwnState:
        fields = _fields(self._narrowed.rule) | self._narrowed.rows(range(arms))
        waiting = self._narrowed.waiting(arms)
        return OwnState(
            fields,
            self._narrowed.shown[:],
            None if waiting is None else self._without_per_arm(_fields(waiting)),
        )

    def retire(self, arm: int) -> None:
        self._narrowed.retire(arm)
