"""A compiled rule, and its twin in the same scenes."""

import contextlib
import io
import threading
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import read_only
from .._base.text import brief
from .._base.warn import warn_user
from .._compile.refusal import Refusal
from .._compile.rule.fitted import fitted
from .._compile.rule.frame import Fading
from .._compile.rule.primitives.lists import TOO_MUCH
from .._policies import Own
from .._policies.own.fields import attributes, per_arm_fields, row_width, spread
from .._policies.own.lines import returning_line
from .._policies.rng import Rng
from .._policies.rule import Rule, withheld
from .audit import Audited
from .books import keeps_books
from .narrowing import shown_note
from .plan import Plan
from .rules import arm_error, first_stats

# So many calls to Python take about a second.
_MANY_CALLS = 50_000
_SEEN = ("t", "counts", "sums", "means", "last_arm", "last_reward", "level", "noise", "news", "prices")


class CompiledRule(Audited):
    def __init__(self, plan: Plan, policy: Own) -> None:
        super().__init__(plan, policy)
        assert isinstance(policy.code, Rule)
        # The machine code is fitted to this copy, which then serves as the twin in one scene after another.
        self._rule, self._lock = policy.copies.blueprint.copy()[0], threading.Lock()
        self._per_arm = list(per_arm_fields(self._rule))
        spread(self._rule, self.arms)
        fading = Fading(self.weighted, policy._shared._discount)
        self.fitted = fitted(self._rule, policy.fields, self._per_arm, fading)
        self.machine, self._steps = self.fitted.machine, 0
        self._stats = first_stats(policy, plan.problem, plan.horizon)
        limits.check_memory(8 * self.fitted.first.size(), "the rule's fields", "make them smaller")

    def kernel(self, audit: _core.Audit | None = None, is_trace: bool = False) -> _core.RuleKernel:
        machine = self.fitted.machine
        facts = SimpleNamespace(
            opening=self._rule.opening,
            first=self.fitted.first,
            arms=self.arms,
            rows=self.fitted.rows(self._per_arm) or [],
            reads=machine.reads,
            keeps_books="last_reward" in machine.reads and keeps_books(self.policy, self.plan),
            reported=[row_width(self.policy.fields, row) for row in (0, self.arms)],
            keeps_last=is_trace,
        )
        audit = audit or _core.Audit([], 0, [0] * len(machine.unchecked))
        setting = self.plan.problem.minimize, self.plan.horizon
        return _core.RuleKernel(machine.addresses, setting, facts, audit, self.fitted)

    def reads(self) -> set[str]:
        return self.fitted.machine.reads

    def last_fields(self, kernel: Any) -> dict[str, Any]:
        # The machine code has only those that it uses, and the others are as they began.
        spread(untouched := self.policy.copies.blueprint.copy()[0], self.arms)
        return attributes(untouched) | self.fitted.fields_in(kernel.take_last())

    def review(self, steps: int) -> None:
        self._steps += steps
        for site, count in self.fitted.answered.copy().most_common(1):
            question = self.fitted.machine.questions[site]
            if count > max(_MANY_CALLS, self._steps / 10) and question.function is not print:
                warn_user(
                    f"{self.policy.kind} is slow because {question.called} calls Python in this form, at "
                    f"{question.line}; a loop over the entries would be machine code"
                )

    def can_narrow(self) -> bool:
        return self.fitted.rows(self._per_arm) is not None

    def _choose(self, scene: Any, is_traced: bool) -> tuple[int, Rng]:
        """Has the twin make the scene's choice. If that `is_traced`, a wrong arm is told with its line."""
        rule, rng, line = self._rule, Rng(0, 0), None
        for name in self.fitted.changing:
            with contextlib.suppress(AttributeError):
                object.__delattr__(rule, name)
        for name, value in self.fitted.fields_in(scene.heap).items():
            object.__setattr__(rule, name, value)
        seen = {name: getattr(scene, name) for name in _SEEN}
        seen |= {"_variances": scene.variances, "_rewards": [read_only(x.view(float)) for x in scene.rewards]}
        seen |= {"_bar": scene.bar, "_draws": scene.draws}
        stats = replace(self._stats, arms=range(len(scene.counts)), **seen)
        stats = withheld(stats) if scene.is_withheld else stats
        rng._native = scene.rng
        # It has printed already.
        quiet = contextlib.redirect_stdout(io.StringIO()) if self.fitted.prints else contextlib.nullcontext()
        try:
            with quiet, returning_line(is_traced) as last:
                arm = rule.choose(stats, rng)
            [line] = last
            if error := arm_error(rule, arm, stats, scene.step):
                raise error
        except Exception as error:
            if len(scene.counts) < self.arms and not self.plan.is_live:
                error.add_note(shown_note(len(scene.counts)))
            self.blamed(error, scene, line)
            raise
        return arm, rng

    def difference(self, scene: Any) -> str | None:
        heap, drawn = scene.after
        with self._lock:
            arm, rng = self._choose(scene, is_traced=False)
            if arm != scene.arm:
                return f"plain Python plays arm {arm} but the machine code plays arm {scene.arm}"
            fields = self.fitted.fields_in(heap)
            for name in self.fitted.changing:
                plain, value = getattr(self._rule, name, None), fields.get(name)
                if not _same(plain, value, self.fitted.machine.has_blanks):
                    return f"plain Python sets self.{name} to {brief(plain)} but the machine code to {brief(value)}"
        plain, rng._native = _next_draws(rng), drawn
        return (
            None
            if plain == _next_draws(rng)
            else "plain Python makes other random draws than the machine code"
        )

    def repeat(self, scene: Any) -> Refusal:
        reason, line = self.fitted.fault(scene.fault)
        # Plain Python might take all the memory that there is.
        if reason == TOO_MUCH:
            raise self.blamed(MemoryError(f"the rule stops, since {reason}"), scene, line)
        if scene.counts:
            with self._lock:
                self._choose(scene, is_traced=True)
        return Refusal(reason or "the machine code fails", line)


def _next_draws(rng: Rng) -> object:
    """One draw from each of its streams, which shows whether two generators stand at the same place."""
    return rng.uniform(), rng.normals(1), rng.beta(1, 1)


def _same(plain: Any, compiled: Any, has_blanks: bool) -> bool:
    """Whether they agree in each bit, but for a NaN's. Where `np.empty` leaves an entry to chance, machine code has 0."""
    if isinstance(plain, np.ndarray) and isinstance(compiled, np.ndarray):
        if (plain.shape, plain.dtype) != (compiled.shape, compiled.dtype):
            return False
        is_same = ((plain == compiled) & (np.signbit(plain) == np.signbit(compiled))) | (
            has_blanks & (compiled == 0)
        )
        return plain.tobytes() == compiled.tobytes() or bool(
            (is_same | ((plain != plain) & (compiled != compiled))).all()
        )
    if isinstance(plain, list | tuple | dict) and type(plain) is type(compiled) and plain is not compiled:
        parts = (list(x.items()) if isinstance(x, dict) else x for x in (plain, compiled))
        return len(plain) == len(compiled) and all(
            _same(a, b, has_blanks) for a, b in zip(*parts, strict=True)
        )
    # A helper under numba's own decorator hands back Python's numbers in place of NumPy's.
    plain, compiled = (x.item() if isinstance(x, np.generic) else x for x in (plain, compiled))
    return plain is compiled or (type(plain) is type(compiled) and repr(plain) == repr(compiled))
