"""`simulate`: many runs of several policies on one problem."""

from typing import Any

from .._base.seeds import Seed
from .._engine.plan import Checkpoints, Engine, make_plan
from .._engine.requests import Measures
from .._policies import Policies, label_policies
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .._results.result import Result
from .schedule import run_cells
from .tasks import Cell


def simulate(
    problem: Problem | MDP,
    policies: Policies,
    *,
    horizon: int,
    runs: int = 1000,
    seed: Seed = None,
    checkpoints: Checkpoints = 100,
    curves: bool = False,
    lenience: float | None = None,
    floor: float | None = None,
    measures: Measures = (),
    delay: int = 0,
    batch: int = 1,
    engine: Engine = "fast",
    threads: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
) -> Result:
    """Play each policy for `runs` runs of `horizon` steps, all on the same rewards.

    `policies` is one policy, a list, or a mapping from your own labels. A policy is its text form, its
    object, a `Rule`, or an index function of `(means, counts, t, level, noise)`. In an `MDP` it is the text of a
    learner such as "sat-tsde", or a `Learner`.

    `checkpoints` is a count of even steps, a list of steps, or "log". `curves` keeps each run's curves,
    besides their means. `lenience` is the ε of lenient regret, by default a tenth of the noise. `floor` is the mean
    that `floor_deficit` holds each step to, by default that of a `conservative-ucb` among the policies, or in an
    MDP the level.

    `measures` asks for further curves, such as "belief_regret:delta=0.05", "discounted_regret:alpha=0.99",
    "lenient_regret:gap=count" and "cost_regret".

    A policy sees each reward `delay` steps late, and then only once `batch` of them are due.

    `threads` defaults to all cores, or to one in each task of an `executor` (a Dask client, or any from
    `concurrent.futures`). Neither changes the result. A bar shows in a terminal or notebook, unless
    `progress` says otherwise.
    """
    labelled = label_policies(policies)
    plan = make_plan(
        problem,
        labelled,
        horizon=horizon,
        runs=runs,
        seed=seed,
        engine=engine,
        checkpoints=checkpoints,
        curves=curves,
        lenience=lenience,
        floor=floor,
        measures=measures,
        delay=delay,
        batch=batch,
    )
    cells = [Cell(plan, label, policy) for label, policy in labelled.items()]
    return Result(plan, dict(zip(labelled, run_cells(cells, threads, executor, progress), strict=True)))
