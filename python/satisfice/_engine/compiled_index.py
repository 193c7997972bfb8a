"""A compiled index function, and its twin in the same scenes."""

from typing import Any

import numpy as np

from .. import _core
from .._base.checks import Floats, read_only
from .._compile.cache import once
from .._compile.index.graph import has_bounds
from .._compile.index.kernels import build, first_steps
from .._compile.index.tracing import find_formula
from .._compile.refusal import Refusal
from .._policies import Own
from .._policies.own.lines import Line, line_of, returning_line
from .audit import Audited
from .index_functions import checked_scores, nan_error
from .plan import Plan

# The search for turning points may always look at so many steps × ways through the tests of t.
_LOOKED_AT = 10**7


class CompiledIndex(Audited):
    def __init__(self, plan: Plan, policy: Own) -> None:
        super().__init__(plan, policy)
        level, noise = plan.aim(policy, range(1)), policy._shared._first_noise(plan.problem.noise)
        # None for what differs between runs.
        self._fixed = {
            "level": level if isinstance(level, float) else None,
            "noise": None if policy._shared.noise == "estimate" else noise,
        }
        self._code: Any = policy.code
        self._formula = formula = find_formula(
            self._code,
            self.arms,
            self._fixed,
            None if self.weighted else plan.horizon,
            policy.takes_variances,
            policy._shared._discount,
        )
        key = formula.nodes, formula.score, formula.ways, plan.engine == "leap"
        self.machine = once(key, lambda: build(*key))

    def kernel(self, audit: _core.Audit | None = None, is_trace: bool = False) -> _core.IndexKernel:
        formula, machine = self._formula, self.machine
        facts = formula.terms, self.policy.takes_variances, has_bounds(formula.nodes, formula.score)
        return _core.IndexKernel(
            machine.addresses[1:], facts, formula.data, audit or _core.Audit([], 0, []), machine
        )

    def turning_points(self, steps: int) -> list[int]:
        formula, plan = self._formula, self.plan
        if not formula.ways:
            return []
        # To look at each step of one long run would cost nearly as much as to play it.
        last = min(plan.usual_steps, max(_LOOKED_AT, steps // 10) // len(formula.ways))
        firsts = first_steps(
            self.machine, formula.data, len(formula.ways), self.arms + 1, max(last, self.arms + 1)
        )
        # The step at which t has reached that value.
        return [-(-(t - 1) // plan.batch) * plan.batch + 1 + plan.delay for t in firsts]

    def _scores(self, scene: Any, is_traced: bool) -> tuple[Floats, Line | None]:
        """The scores that plain Python gives, and if it `is_traced`, the line that returns them."""
        means, counts = np.array([scene.means]), np.array([scene.counts], float)
        means.flags.writeable = counts.flags.writeable = False
        aim = (np.full((1, 1), getattr(scene, name)) if x is None else x for name, x in self._fixed.items())
        named = {"variances": read_only(np.array([scene.variances]))} if self.policy.takes_variances else {}
        given, line = (means, counts, scene.t, *aim), None
        try:
            with returning_line(is_traced) as last:
                result = self._code(*given, **named)
            [line] = last
            return checked_scores(result, (1, self.arms), scene.step), line
        except FloatingPointError:
            raise
        except Exception as error:
            self.blamed(error, scene, line)
            raise

    def difference(self, scene: Any) -> str | None:
        scores = self._scores(scene, is_traced=False)[0]
        if scores.tobytes() != scene.scores.tobytes():
            for arm, pair in enumerate(zip(scores.tolist(), scene.scores.tolist(), strict=True)):
                if pair[0] != pair[1] and not np.isnan(pair).all():
                    name = self.plan.problem.names[arm]
                    return f"plain Python gives arm {name} the score {pair[0]!r} but the machine code gives it {pair[1]!r}"
        if scene.arm is not None and scores[scene.arm] != scores[best := scores.argmax()]:
            return f"plain Python plays arm {best} but the machine code plays arm {scene.arm}"
        return None

    def repeat(self, scene: Any) -> Refusal:
        scores, line = self._scores(scene, is_traced=True)
        if np.isnan(scores).any():
            try:
                with np.errstate(invalid="raise"):
                    self._scores(scene, is_traced=False)
            except FloatingPointError as error:
                line = line_of(error)
            raise self.blamed(nan_error(scores, self.plan, scene.run, scene.step), scene, line)
        return self._formula.raised or Refusal(
            "a whole number passes 2**53, or has no value; start from a float, as in (1.0 * t) ** 2", line
        )
