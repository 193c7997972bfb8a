"""`identify`: many searches of several samplers on one problem."""

from typing import Any, Literal

from .._base import limits
from .._base.checks import choice
from .._base.seeds import Seed
from .._base.text import brief
from .._display.progress import Progress
from .._engine.outcome import size_in_bytes, split
from .._engine.plan import HELD_BYTES, Checkpoints, make_plan, thread_count
from .._engine.play import get_ready
from .._policies import Policies, label_policies
from .._problems.problem import Problem
from .._run.tasks import Cell, Task
from .findings import Findings, blank, layout, paste
from .plan import SearchPlan, check_problem, check_samplers, usual_samplers
from .play import play
from .question import make_question
from .result import Identification
from .searches import Searches

_CHECKPOINTS = 20
_TASKS = 64  # For an executor, in all.
_BYTES_PER_ARM = 2500  # Of a run under way: a block of rewards, and their means.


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

    With a `budget` of steps, the answer is every arm whose mean so far reaches the level. It is wrong if it misplaces
    an arm that is further than `tolerance` from the level, and is also judged at `checkpoints`, by default 20.

    Two goals have no level, and rules of their own: "epsilon-good" for all arms within `epsilon` of the best, and
    "k-of-m" for any `k` of the best `m`, to within `epsilon`. The other arguments are those of `simulate`.
    """
    if not isinstance(problem, Problem):
        raise TypeError(f"problem must be a Problem, not {brief(problem)}")
    options = {"test": test, "delta": delta, "max_steps": max_steps, "budget": budget, "tolerance": tolerance}
    question = make_question(len(problem.arms), goal=goal, epsilon=epsilon, k=k, m=m, **options)
    if checkpoints is not None and budget is None:
        raise ValueError("checkpoints are for the curve over a budget; give one, or leave them out")
    labelled = label_policies(usual_samplers(question) if samplers is None else samplers, sampling=True)
    base = make_plan(
        problem,
        {},
        horizon=question.budget or question.max_steps or 0,
        runs=runs,
        seed=seed,
        engine=choice("engine", engine, ("fast", "reference")),
        checkpoints=(_CHECKPOINTS if budget else 1) if checkpoints is None else checkpoints,
    )
    plan = SearchPlan(**vars(base), question=question)
    check_problem(problem, question)
    check_samplers(plan, labelled)
    size = len(labelled) * size_in_bytes(layout(plan, plan.runs))
    limits.check_memory(size, "the result", "ask for fewer runs, samplers or checkpoints")
    found = _run(plan, [Cell(plan, *pair) for pair in labelled.items()], threads, executor, progress)
    return Identification(
        plan, {label: Searches(plan, sampler._options(), found[label]) for label, sampler in labelled.items()}
    )


def _run(
    plan: SearchPlan, cells: list[Cell], threads: int | None, executor: Any, progress: bool | None
) -> dict[str, Findings]:
    cores, runs = thread_count(threads), range(plan.runs)
    for cell in cells:
        size = _BYTES_PER_ARM * len(plan.problem.arms) + 4 * HELD_BYTES * plan.held(cell.policy)
        limits.check_memory(size * min(cores, plan.runs), "the threads", "use fewer")
        get_ready(plan, cell.policy)
    found: dict[str, Findings] = {}
    with Progress(plan.runs * len(cells), progress, unit="runs") as bar:
        if executor is None:
            for cell in cells:
                bar.label = cell.label
                found[cell.label] = play(plan, cell.policy, runs, cores, bar.watch)
                bar.finish(plan.runs)
            return found
        from .._run.executors import run_on

        def keep(task: Task, piece: Findings) -> None:
            paste(found[task[0].label], task[1].start, piece)
            bar.finish(len(task[1]))

        def piece_bytes(task: Task) -> int:
            return size_in_bytes(layout(plan, len(task[1])))

        found |= {cell.label: blank(plan, plan.runs) for cell in cells}
        tasks = [(cell, part) for cell in cells for part in split(runs, plan.runs * len(cells) / _TASKS)]
        run_on(executor, play, tasks, cores if threads else 1, bar, keep, piece_bytes)
    return found
