"""Plays a compiled policy in the core. Its plain Python vouches for it at first, and explains whatever goes wrong."""

import contextlib
import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NoReturn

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
from .._policies.rule import Rng
from .blame import blame
from .index_functions import checked_scores, follow_index, nan_error
from .outcome import Outcome, Watch
from .plan import Plan
from .rules import arm_error, first_stats, follow, shortened

# Steps after the opening for which new machine code is compared with its twin.
_REHEARSED = 100


def _ignore(_: int) -> None: ...


class _Compiled(ABC):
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
    def follow_plainly(self, plan: Plan, run: int, guided: _core.Guided) -> None: ...

    @abstractmethod
    def repeat(self, scene: Any) -> Refusal:
        """Raises what plain Python does in the scene, or else says why only the machine code failed."""

    def fields(self, states: Any, runs: int) -> Floats:
        return np.empty(0)

    def rows(self) -> list[int] | None:
        """Where the state has each `per_arm` list. None if the rule replaces one, which then lies elsewhere."""
        return []

    def play(self, plan: Plan, runs: range, threads: int, watch: Watch, stretches: bool) -> dict[str, Any]:
        try:
            return plan.job(self.policy, stretches).play(
                self.kernel(), (runs.start, runs.stop), threads, watch
            )
        except _core.Failed as failed:
            scene = SimpleNamespace(**failed.args[0])
        scene.counts = (scene.counts.view(np.float64) if self.weighted else scene.counts).tolist()
        with np.errstate(all="ignore"):
            refusal = self.repeat(scene)
        refusal.reason = (
            f"at step {scene.step} of run {scene.run}, where plain Python goes on, {refusal.reason}"
        )
        raise refusal

    def fail(self, error: Exception, scene: Any, line: Line | None = None) -> NoReturn:
        raise blame(error, self.policy, self.plan, range(scene.run, scene.run + 1), scene.step, line)

    def plain_arms(self) -> Ints:
        guided = _core.Guided(self._short.job(self.policy, stretches=True), (self._run, self._run + 1))
        with np.errstate(all="ignore"):
            self.follow_plainly(self._short, self._run, guided)
        return _arms(guided.finish())

    def rehearsed(self, machine: Machine, plain: Ints) -> Machine:
        self.machine = machine
        arms = _arms(self.play(self._short, range(self._run, self._run + 1), 1, _ignore, stretches=True))
        for step in np.flatnonzero(arms != plain)[:1].tolist():
            raise Refusal(
                f"at step {step + 1} of run {self._run}, plain Python plays arm {plain[step]} but the machine code "
                f"plays arm {arms[step]}"
            )
        return machine


def _arms(outcome: dict[str, Any]) -> Ints:
    return np.repeat(outcome["stretches"][0::3], outcome["stretches"][1::3])


class _Index(_Compiled):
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

        plain = self.plain_arms()
        return self.rehearsed(build(self._formula.nodes, self._formula.score), plain)

    def kernel(self) -> _core.IndexKernel:
        return _core.IndexKernel(
            self.machine.addresses, self._formula.terms, self._formula.data, self.machine
        )

    def follow_plainly(self, plan: Plan, run: int, guided: _core.Guided) -> None:
        follow_index(self.policy, plan, range(run, run + 1), guided, _ignore)

    def repeat(self, scene: Any) -> Refusal:
        means, counts = np.array([scene.means]), np.array([scene.counts], float)
        means.flags.writeable = counts.flags.writeable = False
        aim = (np.full((1, 1), getattr(scene, name)) if x is None else x for name, x in self._fixed.items())
        given, line = (means, counts, scene.t, *aim), None
        try:
            result, line = call_to_its_end(self.code, *given)
            scores = checked_scores(result, (1, self.arms), scene.step)
        except Exception as error:
            self.fail(error, scene, line)
        if np.isnan(scores).any():
            try:
                with np.errstate(invalid="raise"):
                    self.code(*given)
            except FloatingPointError as error:
                line = line_of(error)
            self.fail(nan_error(scores, self.plan, range(scene.run, scene.run + 1), scene.step), scene, line)
        return self._formula.raised or Refusal("a whole number passes 2**53, or has no value", line)


class _Rule(_Compiled):
    def __init__(self, plan: Plan, policy: Own, run: int) -> None:
        from .._compile.rule.parts import Parts

        super().__init__(plan, policy, run, getattr(policy.code, "opening", 1))
        self._parts = Parts(self.code)
        self.machine = once((self._parts.key, self.weighted), self._build)

    def _build(self) -> Machine:
        from .._compile.rule.build import build

        digests, plain = self._parts.digests(), self.plain_arms()
        self._parts.check_unchanged(digests)
        kinds = self._parts.kinds_after(self._tried)
        return self.rehearsed(build(self.code, self._parts, kinds, self.weighted), plain)

    def kernel(self) -> _core.RuleKernel:
        from .._compile.rule.state import encode

        stats = first_stats(self.policy, self.plan.problem, self.plan.horizon)
        state, reported = encode(self.machine.layout, self._parts.values, self.arms)
        [address], opening = self.machine.addresses, self.code.opening
        return _core.RuleKernel(address, stats, opening, state, reported, self.machine)

    def fields(self, states: Any, runs: int) -> Floats:
        from .._compile.rule.state import final_rows

        return final_rows(self.machine.layout, self.policy.fields, states.reshape(runs, -1), self.arms)

    def rows(self) -> list[int] | None:
        from .._compile.rule.state import encode

        state, _ = encode(self.machine.layout, self._parts.values, self.arms)
        slots = [
            self.machine.layout[name] for name in per_arm_fields(self.code) if name in self.machine.layout
        ]
        return (
            [int(state[slot.start + 1]) for slot in slots]
            if all(x.kind.form == "row" for x in slots)
            else None
        )

    def follow_plainly(self, plan: Plan, run: int, guided: _core.Guided) -> None:
        self._tried = copy.deepcopy(self.code)
        stats = first_stats(self.policy, plan.problem, self.plan.horizon, run)
        follow(self.policy, self._tried, stats, plan, run, guided, _ignore)

    def repeat(self, scene: Any) -> Refusal:
        from .._compile.rule.scene import fields_in

        rule, rng, line = copy.deepcopy(self.code), Rng(0, 0), None
        spread(rule, self.arms)
        for name, value in fields_in(self.machine.layout, scene.state).items():
            if value is not None or hasattr(rule, name):
                object.__setattr__(rule, name, value)
        names = ("t", "counts", "sums", "means", "last_arm", "last_reward", "level", "noise")
        known = {name: getattr(scene, name) for name in names}
        stats, rng._native = (
            replace(first_stats(self.policy, self.plan.problem, self.plan.horizon), **known),
            scene.rng,
        )
        try:
            arm, line = call_to_its_end(rule.choose, stats, rng)
            if error := arm_error(rule, arm, stats, scene.step):
                raise error
        except Exception as error:
            self.fail(error, scene, line)
        return Refusal(
            "the machine code fails: a whole number passes 64 bits or gets a negative power, a power is complex, or a "
            "NumPy number is divided by zero"
        )


def play_compiled(
    plan: Plan, policy: Own, runs: range, threads: int, watch: Watch, stretches: bool
) -> Outcome:
    with _refusals_told(policy):
        compiled = _prepared(plan, policy, runs.start)
        arrays = compiled.play(plan, runs, threads, watch, stretches)
    return Outcome(**arrays)._replace(fields=compiled.fields(arrays.get("fields"), len(runs)))


def sampling_kernel(plan: Plan, policy: Own) -> tuple[Any, bool, list[int]] | None:
    """What the core's `SearchSetup` plays, or None if only plain Python can take an arm out of the rule's lists."""
    with _refusals_told(policy):
        compiled = _prepared(plan, policy, 0)
        return None if (rows := compiled.rows()) is None else (compiled.kernel(), False, rows)


def compile_now(plan: Plan, policy: Own) -> None:
    with _refusals_told(policy):
        _prepared(plan, policy, 0)


def _prepared(plan: Plan, policy: Own, run: int) -> _Compiled:
    if policy.prepared is None or policy.prepared.plan is not plan:
        # A worker may lack it.
        require_numba()
        policy.prepared = (_Index if policy.is_index else _Rule)(plan, policy, run)
    prepared: _Compiled = policy.prepared
    return prepared


@contextlib.contextmanager
def _refusals_told(policy: Own) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        line = refusal.line or (policy.is_index and line_of(refusal)) or first_line(policy.code)
        place = f"; at {line}" if line else ""
        raise TypeError(
            f"{brief(str(policy).partition('(')[0])} cannot be compiled: {printable(refusal.reason)}{place}"
        ) from None
