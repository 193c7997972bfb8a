"""Which policies and engines can take late feedback, forgetting and changing arms."""

from .. import _core
from .._base.text import brief
from .._policies import Player, Policy
from .._problems.problem import Problem


def check_world(problem: Problem, label: str, policy: Player, engine: str, is_late: bool) -> None:
    options = policy._shared
    if options.window is not None and options.window < len(problem.arms):
        raise ValueError(
            f"the window of {brief(label)} must be at least the number of arms, {len(problem.arms):,}, "
            "since an arm with no reward in it is played first"
        )
    if is_late and isinstance(policy, Policy) and policy.name not in _core.patient_policies():
        raise ValueError(f"{policy.name} {policy._cannot_wait()}; use another policy")
    if engine != "leap":
        return
    for what, found in [
        ("a bar for each step", problem._bars),
        ("changing arms", problem._changes),
        ("a delay or a batch", is_late),
        (f"the forgetting of {brief(label)}", options._forgets),
        (f"the estimated noise of {brief(label)}", options.noise == "estimate"),
    ]:
        if found:
            raise ValueError(f'the leap engine skips steps, and so cannot take {what}; use engine="fast"')
