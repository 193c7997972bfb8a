"""A compiled policy under the eyes of its twin, which checks some of its choices and explains whatever goes wrong."""

import contextlib
import math
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _core
from .._base.text import brief, printable
from .._compile.cache import Machine, building
from .._compile.refusal import Refusal
from .._policies import Own
from .._policies.own.lines import Line, first_line, line_of
from .blame import blame
from .outcome import Ending, Watch
from .plan import Plan

# The twin checks at least so many scenes of all runs, and at most so many of one range of runs.
_FEWEST, _MOST = 2, 4096
# What a scene is taken to cost at least, and what a step of the machine code is, in seconds.
_SCENE, _STEP = 1e-4, 2e-9
# The words that the planned scenes of one range of runs may take, which are 16 MB, and how many more for each step.
_ROOM, _ROOM_FOR_A_STEP, _MOST_ROOM = 2**21, 0.01, 2**25
# The steps of a job that is worth a second compilation, and those of each run in the rehearsal before that.
_LARGE, _REHEARSED = 2 * 10**6, 2**14


class _Allowance:
    """The twin may take one part in 200 of the time, and can save up 25 ms of that. New machine code fills it up."""

    SHARE, SAVED = 0.005, 0.025

    def __init__(self) -> None:
        self.fill()

    def fill(self) -> None:
        self.seconds, self._since = self.SAVED, time.monotonic()

    def earn(self, most: float) -> None:
        passed, self._since = time.monotonic() - self._since, time.monotonic()
        self.seconds = min(self.seconds + self.SHARE * passed, most)


_allowance = _Allowance()


class Audited(ABC):
    """A policy's machine code under one plan. A *scene* is the core's copy of a run just before a choice."""

    machine: Machine

    def __init__(self, plan: Plan, policy: Own) -> None:
        self.plan, self.policy = plan, policy
        self.arms, self.weighted = len(plan.problem.arms), policy._shared._half_life is not None

    @abstractmethod
    def kernel(self, audit: _core.Audit | None = None, is_trace: bool = False) -> Any:
        """The machine code with this policy's values, as the core takes it."""

    @abstractmethod
    def repeat(self, scene: Any) -> Refusal:
        """Raises what plain Python does in the scene of a failure, or else says why only the machine code failed."""

    @abstractmethod
    def difference(self, scene: Any) -> str | None:
        """How plain Python parts from the machine code in this scene. It raises what that does."""

    def turning_points(self, steps: int) -> list[int]:
        """The steps at which every run takes a branch for the first time, if those are known in advance.

        All runs have so many `steps`.
        """
        return []

    def reads(self) -> set[str]:
        """The attributes of `stats` that a rule reads."""
        return set()

    def last_fields(self, kernel: Any) -> dict[str, Any]:
        """A rule's fields after the run of a trace."""
        return {}

    def review(self, steps: int) -> None:
        """Hears that so many more steps were played, and warns if calls to Python have slowed them down."""
        return

    def can_narrow(self) -> bool:
        """Whether the machine code can choose among arms that come and go."""
        return True

    def play(
        self,
        core: _core.Job | _core.SearchSetup,
        runs: range,
        threads: int,
        watch: Watch,
        ending: Ending | None = None,
    ) -> dict[str, Any]:
        steps = len(runs) * self.plan.effort
        turning = []
        # All runs turn at the same steps, so only the first is checked there.
        if 0 in runs or self.plan.runs == 1:
            turning = [(runs.start, x) for x in self.turning_points(self.plan.runs * self.plan.effort)]
        if self.machine.lighten and self.plan.runs * self.plan.usual_steps >= _LARGE:
            self._lighten()
        if self.machine.is_new:
            _allowance.fill()
        _allowance.earn(_allowance.SAVED)
        room = min(_ROOM + int(_ROOM_FOR_A_STEP * steps), _MOST_ROOM)
        audit = _core.Audit([*self._planned(runs, steps), *turning], room, self.machine.unchecked)
        kernel = self.kernel(audit, is_trace=ending is not None)
        try:
            arrays = core.play(kernel, (runs.start, runs.stop), threads, watch)
        except _core.Failed as failed:
            scene = failed.args[0]
        else:
            _allowance.earn(math.inf)
            self._check(audit, set(turning))
            self.review(steps)
            if ending is not None:
                ending(self.last_fields(kernel))
            return arrays
        raise self.explain(scene)

    def rehearse(self, steps: int) -> None:
        """Checks the opening and so many more steps of two runs. An exception only cuts that short, since under the agent
        the rewards are made up, and anywhere else it will come again."""
        steps = min(self.plan.horizon, getattr(self.policy.code, "opening", 1) * self.arms + steps)
        job = replace(self.plan, steps=np.array([steps], np.int64)).job(self.policy)
        audit = _core.Audit(
            [(0, steps - back) for back in range(0, min(100, steps), 7)], _ROOM, self.machine.unchecked
        )
        with contextlib.suppress(_core.Failed):
            job.play(self.kernel(audit), (0, min(2, self.plan.runs)), 1, lambda _: None)
        _allowance.fill()
        self._check(audit, set())

    def _lighten(self) -> None:
        """Compiles a rule again without marking the branches that a rehearsal has checked, since marks slow it down."""
        with building():
            lighten, self.machine.lighten = self.machine.lighten, None
        if lighten:
            self.rehearse(_REHEARSED)
            with building():
                lighten()
            self.machine.is_new = True

    def _planned(self, runs: range, steps: int) -> list[tuple[int, int]]:
        """The (run, step) of the scenes to check: the last step, and others spread evenly or by their logarithms."""
        seconds = _allowance.seconds * len(runs) / self.plan.runs + _allowance.SHARE * _STEP * steps
        count = min(max(int(seconds / _SCENE), _FEWEST), _MOST, steps)
        last, planned = self.plan.usual_steps, []
        for place in range(count):
            # Multiples of an irrational number spread well, however few are taken, and in step with no period.
            share = 1 - (place + runs.start) * 0.6180339887 % 1
            step = math.ceil(last**share if place % 2 else last * share)
            planned.append((runs[place * len(runs) // count], step))
        return planned

    def _check(self, audit: _core.Audit, turning: set[tuple[int, int]]) -> None:
        scenes = list(iter(audit.pop, None))
        # If time runs out, those that were checked are still spread over the runs and the horizon.
        scenes.sort(key=lambda scene: (scene["run"] + 7 * scene["step"]) * 0.7548776662 % 1)
        self.machine.is_new = True
        for place, parts in enumerate(scenes):
            if (
                place < _FEWEST
                or _allowance.seconds > 0
                or parts["is_first"]
                or (parts["run"], parts["step"]) in turning
            ):
                start, scene = time.thread_time(), self._scene(parts)
                with np.errstate(all="ignore"):
                    if difference := self.difference(scene):
                        raise compile_error(Refusal(f"at {self._where(scene)}, {difference}"), self.policy)
                # Even a quick scene has cost the core a pause and a copy.
                _allowance.seconds -= max(time.thread_time() - start, _SCENE) * (not parts["is_first"])
        # Only now, so that the next call looks again at where the two part.
        self.machine.unchecked[:] = map(min, self.machine.unchecked, audit.left())
        self.machine.is_new = False

    def _scene(self, parts: dict[str, Any]) -> Any:
        scene = SimpleNamespace(**parts)
        scene.counts = (scene.counts.view(np.float64) if self.weighted else scene.counts).tolist()
        scene.t = self.policy._shared._t(scene.t)
        return scene

    def _where(self, scene: Any) -> str:
        return self.plan.where(range(scene.run, scene.run + 1), scene.step)

    def explain(self, parts: dict[str, Any]) -> TypeError:
        """Raises what plain Python does in the scene, or else says that only the machine code failed."""
        with np.errstate(all="ignore"):
            refusal = self.repeat(scene := self._scene(parts))
        refusal.reason = f"at {self._where(scene)}, where plain Python goes on, {refusal.reason}"
        return compile_error(refusal, self.policy)

    def blamed(self, error: Exception, scene: Any, line: Line | None) -> Exception:
        return blame(error, self.policy, self.plan, range(scene.run, scene.run + 1), scene.step, line)


def compile_error(refusal: Refusal, policy: Own) -> TypeError:
    """The refusal as the user sees it, with the policy's name and line."""
    line = refusal.line or (policy.is_index and line_of(refusal)) or first_line(policy.code)
    name, place = brief(str(policy).partition("(")[0]), f"; at {line}" if line else ""
    return TypeError(f"{name} cannot be compiled: {printable(refusal.reason)}{place}")
