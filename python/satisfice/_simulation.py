"""`simulate`: many runs of several policies on one problem."""

from collections.abc import Iterable, Mapping

from ._engines import play
from ._measures import Runs
from ._plan import Checkpoints, Engine, make_plan, thread_count
from ._policies import PolicyLike, label_policies
from ._problem import Problem
from ._progress import Progress
from ._result import Result
from ._seeds import Seed


def simulate(
    problem: Problem,
    policies: PolicyLike | Iterable[PolicyLike] | Mapping[str, PolicyLike],
    *,
    horizon: int,
    runs: int = 1000,
    seed: Seed = None,
    checkpoints: Checkpoints = 100,
    curves: bool = False,
    lenience: float | None = None,
    engine: Engine = "fast",
    threads: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Play each policy for `runs` runs of `horizon` steps, all on the same rewards.

    `policies` is one policy, a list, or a mapping from your own labels. `checkpoints` is a count of even
    steps, a list of steps, or "log". `curves` keeps each run's curves, besides their means. `lenience` is
    the ε of lenient regret, by default a tenth of the noise. `threads` defaults to all cores, and never
    changes the result. A bar shows in a terminal or notebook unless `progress` says otherwise.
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
    )
    threads, played = thread_count(threads), {}
    with Progress(len(labelled) * plan.runs * plan.horizon, progress) as bar:
        for bar.label, policy in labelled.items():
            played[bar.label] = Runs(
                plan, policy._options(), play(plan, policy, range(plan.runs), threads, bar.watch)
            )
            bar.finish(plan.runs * plan.horizon)
    return Result(plan, played)
