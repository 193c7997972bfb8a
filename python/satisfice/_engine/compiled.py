"""Plays a compiled policy in the core. Its plain Python vouches for it at first, and explains whatever goes wrong."""

import contextlib
import copy
from abc import ABC, abstractmethod
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _core
from .._base.checks import Floats, Ints
from .._base.text import brief, printable
from .._compile.cache import Machine, once
from .._compile.refusal import Refusal
from .._policies import Own
from .._policies.own.fields import per_arm_fields, spread
from .._policies.own.lines import Line, call_to_its_end, first_line, line_of
from .._policies.own.marking import require_numba
from .._policies.rule import Rng, Rule
from .blame import blame
from .index_functions import checked_scores, nan_error, play_index
from .outcome import Outcome, Watch
from .plan import Plan
from .rules import arm_error, first_stats, follow, shortened

# Steps after the opening for which new machine code is compared with its twin.
_REHEARSED = 100


def _ignore(_: int) -> None: ...


class Compiled(ABC):
    machine: Machine

    def __init__(self, plan: Plan, policy: Own, run: int, opening: int) -> None:
        self.plan, self.policy, self._run = plan, policy, run
        self.code: Any = policy.code
        self.arms, self.weighted = len(plan.problem.arms), policy._shared.half_life is not None
        self._short = shortened(plan, opening, _REHEARSED)

    @abstractmethod
    def kernel(self) -> Any:
        """The machine code with this policy's values, as the core takes it."""

    @abstractmethod
    def twin_stretches(self) -> Ints:
        """Those of the rehearsal, as plain Python plays it."""

    @abstractmethod
    def repeat(self, scene: Any) -> Refusal:
        """Raises what plain Python does in the scene, or else says why only the machine code failed."""

    def fields(self, states: Any, runs: int) -> Floats:
        return np.empty(0)

    def can_narrow(self) -> bool:
        """Whether the machine code can choose among arms that come and go."""
        return True

    def play(self, plan: Plan, runs: range, threads: int, watch: Watch, stretches: bool) -> dict[str, Any]:
        try:
            return plan.job(self.policy, stretches).play(
                self.kernel(), (runs.start, runs.stop), threads, watch
            )
        except _core.Failed as failed:
            scene = SimpleNamespace(**failed.args[0])
        raise self.explain(scene)

    def explain(self, scene: Any) -> TypeError:
        """Raises what plain Python does in the scene, or else says that only the machine code failed."""
        scene.counts = (scene.counts.view(np.float64) if self.weighted else scene.counts).tolist()
        with np.errstate(all="ignore"):
            refusal = self.repeat(scene)
        where = self.plan.where(range(scene.run, scene.run + 1), scene.step)
        refusal.reason = f"at {where}, where plain Python goes on, {refusal.reason}"
        return _told(refusal, self.policy)

    def blamed(self, error: Exception, scene: Any, line: Line | None) -> Exception:
        return blame(error, self.policy, self.plan, range(scene.run, scene.run + 1), scene.step, line)

    def twin_arms(self) -> Ints:
        """The agent's rehearsal has made-up rewards. So an exception there is no fault yet, and only cuts it short."""
        while self._short.horizon:
            try:
                with np.errstate(all="ignore"):
                    return _arms(self.twin_stretches())
            except Exception:
                if not self.plan.is_live:
                    raise
                self._short = replace(self._short, steps=self._short.steps // 2)
        return np.empty(0, np.int64)

    def rehearsed(self, machine: Machine, plain: Ints) -> Machine:
        self.machine = machine
        if not plain.size:
            return machine
        arms = _arms(
            self.play(self._short, range(self._run, self._run + 1), 1, _ignore, stretches=True)["stretches"]
        )
        for step in np.flatnonzero(arms != plain)[:1].tolist():
            raise Refusal(
                f"at step {step + 1} of run {self._run}, plain Python plays arm {plain[step]} but the machine code "
                f"plays arm {arms[step]}"
            )
        return machine


def _arms(stretches: Ints) -> Ints:
    return np.repeat(stretches[0::3], stretches[1::3])


class _Index(Compiled):
    def __init__(self, plan: Plan, policy: Own, run: int) -> None:
        from .._compile.index.tracing import find_formula

        super().__init__(plan, policy, run, opening=1)
        level, noise = plan.aim(policy, range(1)), policy._shared._first_noise(plan.problem.noise)
        # None for what differs between runs.
        self._fixed = {
            "level": level if isinstance(level, float) else None,
            "noise": None if policy._shared.noise == "estimate" else noise,
        }
        self._formula = find_formula(
            policy.code, self.arms, self._fixed, None if self.weighted else plan.horizon
        )
        self.machine = once((self._formula.nodes, self._formula.score), self._build)

    def _build(self) -> Machine:
        from .._compile.index.kernels import build

        plain = self.twin_arms()
        return self.rehearsed(build(self._formula.nodes, self._formula.score), plain)

    def kernel(self) -> _core.IndexKernel:
        return _core.IndexKernel(
            self.machine.addresses, self._formula.terms, self._formula.data, self.machine
        )

    def twin_stretches(self) -> Ints:
        job, runs = self._short.job(self.policy, stretches=True), range(self._run, self._run + 1)
        stretches: Ints = play_index(job, self.policy, self._short, runs, _ignore)["stretches"]
        return stretches

    def repeat(self, scene: Any) -> Refusal:
        means, counts = np.array([scene.means]), np.array([scene.counts], float)
        means.flags.writeable = counts.flags.writeable = False
        aim = (np.full((1, 1), getattr(scene, name)) if x is None else x for name, x in self._fixed.items())
        given, line = (means, counts, scene.t, *aim), None
        try:
            result, line = call_to_its_end(self.code, *given)
            scores = checked_scores(result, (1, self.arms), scene.step)
        except Exception as error:
            self.blamed(error, scene, line)
            raise
        if np.isnan(scores).any():
            try:
                with np.errstate(invalid="raise"):
                    self.code(*given)
            except FloatingPointError as error:
                line = line_of(error)
            raise self.blamed(nan_error(scores, self.plan, scene.run, scene.step), scene, line)
        return self._formula.raised or Refusal("a whole number passes 2**53, or has no value", line)


class CompiledRule(Compiled):
    def __init__(self, plan: Plan, policy: Own, run: int) -> None:
        from .._compile.rule.parts import Parts

        super().__init__(plan, policy, run, getattr(policy.code, "opening", 1))
        self._parts = Parts(self.code)
        self.machine = once((self._parts.key, self.weighted), self._build)

    def _build(self) -> Machine:
        from .._compile.rule.build import build

        digests, plain = self._parts.digests(), self.twin_arms()
        self._parts.check_unchanged(digests)
        kinds = self._parts.kinds_after(self._tried)
        return self.rehearsed(build(self.code, self._parts, kinds, self.weighted), plain)

    def kernel(self) -> _core.RuleKernel:
        from .._compile.rule.state import encode

        stats = first_stats(self.policy, self.plan.problem, self.plan.horizon)
        state, reported = encode(self.machine.layout, self._parts.values, self.arms)
        [address], opening = self.machine.addresses, self.code.opening
        rows = [slot.start + 1 for slot in self._per_arm_slots() if slot.kind.form == "row"]
        layout = SimpleNamespace(arms=self.arms, rows=rows, reported=reported)
        return _core.RuleKernel(address, stats, opening, state, layout, self.machine)

    def fields(self, states: Any, runs: int) -> Floats:
        from .._compile.rule.state import final_rows

        return final_rows(self.machine.layout, self.policy.fields, states.reshape(runs, -1), self.arms)

    def fields_in(self, words: Any) -> dict[str, Any]:
        from .._compile.rule.scene import fields_in

        return fields_in(self.machine.layout, words)

    def words_for(self, fields: dict[str, Any]) -> Any:
        """The state with these fields in place of the first ones, or None if the machine code cannot start with them."""
        from .._compile.rule.state import encode, fits

        layout = self.machine.layout
        if all(fits(layout[name].kind, fields[name], self.arms) for name in fields.keys() & layout.keys()):
            with contextlib.suppress(Refusal):
                return encode(layout, self._parts.values | fields, self.arms)[0]
        return None

    def _per_arm_slots(self) -> list[Any]:
        return [
            self.machine.layout[name] for name in per_arm_fields(self.code) if name in self.machine.layout
        ]

    def can_narrow(self) -> bool:
        """A `per_arm` list that the rule replaces lies where the core cannot take an arm out of it."""
        return all(slot.kind.form == "row" for slot in self._per_arm_slots())

    def twin_stretches(self) -> Ints:
        self._tried, short = copy.deepcopy(self.code), self._short
        environment = _core.Environment(short.job(self.policy, stretches=True), self._run)
        stats = first_stats(self.policy, short.problem, self.plan.horizon, self._run)
        follow(self.policy, self._tried, stats, short, self._run, environment, _ignore)
        return environment.finish()["stretches"]

    def repeat(self, scene: Any) -> Refusal:
        rule, rng, line = copy.deepcopy(self.code), Rng(0, 0), None
        spread(rule, len(scene.counts))
        for name, value in self.fields_in(scene.state).items():
            if value is not None or hasattr(rule, name):
                object.__setattr__(rule, name, value)
        names = ("t", "counts", "sums", "means", "last_arm", "last_reward", "level", "noise")
        known: dict[str, Any] = {name: getattr(scene, name) for name in names} | {
            "arms": range(len(scene.counts))
        }
        stats, rng._native = (
            replace(first_stats(self.policy, self.plan.problem, self.plan.horizon), **known),
            scene.rng,
        )
        try:
            arm, line = call_to_its_end(rule.choose, stats, rng)
            if error := arm_error(rule, arm, stats, scene.step):
                raise error
        except Exception as error:
            self.blamed(error, scene, line)
            raise
        return Refusal(
            "the machine code fails: a whole number passes 64 bits or gets a negative power, a power is complex, or a "
            "NumPy number is divided by zero"
        )


def play_compiled(
    plan: Plan, policy: Own, runs: range, threads: int, watch: Watch, stretches: bool
) -> Outcome:
    compiled = prepared(plan, policy, runs.start)
    arrays = compiled.play(plan, runs, threads, watch, stretches)
    return Outcome(**arrays)._replace(fields=compiled.fields(arrays.get("fields"), len(runs)))


def prepared(plan: Plan, policy: Own, run: int = 0) -> Compiled:
    """Compiles it if need be. `run` is the one on which new machine code is compared with its twin."""
    if policy.prepared is None or policy.prepared.plan is not plan:
        # A worker may lack it.
        require_numba()
        try:
            compiled = (_Index if policy.is_index else CompiledRule)(plan, policy, run)
            # Values that do not fit are refused here too.
            compiled.kernel()
        except Refusal as refusal:
            raise _told(refusal, policy) from None
        policy.prepared = compiled
    found: Compiled = policy.prepared
    return found


def may_read(policy: Own, attribute: str) -> bool:
    """Whether a rule's code names this attribute, of whatever object."""
    from .._compile.rule.parts import Parts

    assert isinstance(policy.code, Rule)
    try:
        return attribute in Parts(policy.code).attributes
    except Refusal as refusal:
        raise _told(refusal, policy) from None


def _told(refusal: Refusal, policy: Own) -> TypeError:
    line = refusal.line or (policy.is_index and line_of(refusal)) or first_line(policy.code)
    name, place = brief(str(policy).partition("(")[0]), f"; at {line}" if line else ""
    return TypeError(f"{name} cannot be compiled: {printable(refusal.reason)}{place}")
