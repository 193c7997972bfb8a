"""`identify`: many searches of several samplers on one problem."""

from typing import Any, Literal

from .._base import limits
from .._base.checks import choice
from .._base.seeds import Seed
from .._base.text import brief
from .._engine.plan import Checkpoints, make_plan
from .._policies import Policies, label_policies
from .._problems.problem import Problem
from .._run.schedule import schedule
from .._run.tasks import Cell
from .plan import SearchPlan, check_problem, check_samplers, fit_to_delta, usual_samplers
from .play import play
from .question import make_question
from .result import Identification
from .searches import Searches

_CHECKPOINTS = 20


def identify(
    problem: Problem,
    samplers: Policies | None = None,
    *,
    goal: Literal["one", "all", "epsilon-good", "k-of-m"] | None = None,
    delta: float | None = None,
    test: Literal["hoeffding", "e-process"] | None = None,
    max_steps: int | None = None,
    budget: int | None = None,
    tolerance: float | None = None,
    checkpoints: Checkpoints | None = None,
    epsilon: float | None = None,
    k: int | None = None,
    m: int | None = None,
    runs: int = 1000,
    seed: Seed = None,
    engine: Literal["fast", "reference"] = "fast",
    threads: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Identification:
    """Search for good arms `runs` times with each sampler, on the rewards that `simulate` draws from the same seed.

    A sampler is "hdoc", "lucb-g", "apt", "apgai" or "aug-ucb", a policy that the agent can run, or one of your own.

    With a fixed confidence, the `goal` is "one" good arm (the default) or "all" of them. The `test`, "hoeffding" by
    default, takes arms out of play, and is wrong in at most a share `delta` of the runs, by default 0.05. A run that
    reaches `max_steps` is undecided. That cap is a million by default, or 10,000 for each arm if that is more.

    Except under the e-process, `delta` needs a noise of each Gaussian arm's sd, and of half of each bounded arm's range.
    The problem's default noise is raised to that, and a smaller one that you gave is refused. Other arms have no such
    scale. They are refused unless you gave a noise, and `delta` is then not promised.

    With a `budget` of steps, the answer is every arm whose mean so far reaches the level. It is wrong if it misplaces
    an arm that is further than `tolerance` from the level, and is also judged at `checkpoints`, by default 20.
    With the goal "one", the answer is that one of those arms which has the largest (mean − level)·√pulls, if there is any.

    Two goals have no level, and rules of their own: "epsilon-good" for all arms within `epsilon` of the best, and
    "k-of-m" for any `k` of the best `m`, to within `epsilon`. The other arguments are those of `simulate`.
    """
    if not isinstance(problem, Problem):
        raise TypeError(f"identify searches among arms, so problem must be a Problem, not {brief(problem)}")
    options = {"test": test, "delta": delta, "max_steps": max_steps, "budget": budget, "tolerance": tolerance}
    question = make_question(len(problem.arms), goal=goal, epsilon=epsilon, k=k, m=m, **options)
    if checkpoints is not None and budget is None:
        raise ValueError("checkpoints are for the curve over a budget; give one, or leave them out")
    labelled = label_policies(usual_samplers(question) if samplers is None else samplers, sampling=True)
    check_problem(problem, question)
    base = make_plan(
        fit_to_delta(problem, question),
        {},
        horizon=question.budget or question.max_steps or 0,
        runs=runs,
        seed=seed,
        engine=choice("engine", engine, ("fast", "reference")),
        checkpoints=(_CHECKPOINTS if budget else 1) if checkpoints is None else checkpoints,
    )
    plan = SearchPlan(**vars(base), question=question)
    check_samplers(plan, labelled)
    limits.check_memory(
        plan.result_bytes(labelled), "the result", "ask for fewer runs, samplers or checkpoints"
    )
    cells = [Cell(plan, label, sampler) for label, sampler in labelled.items()]
    found = zip(cells, schedule(play, cells, threads, executor, progress), strict=True)
    return Identification(plan, {cell.label: Searches(plan, cell.policy._options(), x) for cell, x in found})
