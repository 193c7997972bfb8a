"""`sweep`: many problems × policies in one call."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, TypeAlias

from .._base.archive import format_of
from .._base.containers import as_mapping
from .._base.files import PathLike
from .._base.seeds import Seed, resolve_seed
from .._base.text import brief
from .._base.warn import warn_user
from .._engine.plan import Checkpoints, Engine, check_size, make_plan
from .._engine.requests import Measures, read_measures
from .._policies import Player, Policies, as_list, label_policies, resolve_policy
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .._results import sweep_file
from .._results.grid import Over, point, read_over
from .._results.result import Result
from .._results.sweep import Sweep
from .schedule import run_cells
from .tasks import Cell
from .varied import VARIABLE, check_varied

Problems: TypeAlias = Mapping[Any, Problem | MDP] | Iterable[Problem | MDP]


def _keyed(problems: Problems, over: Over) -> Iterator[tuple[Any, Problem | MDP]]:
    """One at a time, so that a generator is stopped as soon as the sweep is too large."""
    if over not in ("level", "noise"):
        problems = as_mapping(problems)
    if isinstance(problems, Mapping):
        yield from problems.items()
        return
    seen = set()
    for place, problem in enumerate(problems):
        value = place if over in ("problem", "instance") else getattr(problem, str(over), None)
        if over not in ("problem", "instance", "level", "noise") or value in seen or isinstance(value, tuple):
            raise ValueError(f"to sweep over {brief(over)}, give the problems as a mapping from its values")
        seen.add(value)
        yield value, problem


def _by_name(policies: Policies) -> Policies:
    """A varied policy needs one label for all values, so its options are left out of it."""
    if isinstance(policies, Mapping):
        return policies
    given = as_list(policies)
    named = {f"{re.split('[:(]', str(resolve_policy(policy)))[0]} (varied)": policy for policy in given}
    return named if len(named) == len(given) else given


def plan_cells(
    problems: Problems,
    fixed: dict[str, Player],
    over: Over,
    varying: Callable[[Any], Policies] | None,
    **settings: Any,
) -> dict[Any, list[Cell]]:
    """What is played for each value. `settings` are those of `make_plan`, but some may be functions."""
    cells: dict[Any, list[Cell]] = {}
    plans, size, functions = {}, 0, [name for name in VARIABLE if callable(settings[name])]
    for value, problem in _keyed(problems, over):
        point(over, value)
        labelled = label_policies(_by_name(varying(value)), beside=fixed) if varying else fixed
        plan = make_plan(problem, labelled, **settings | {name: settings[name](value) for name in functions})
        check_size(size := size + plan.result_bytes(labelled))
        cells[value] = [Cell(plan, label, policy, repr(value)) for label, policy in labelled.items()]
        plans[value] = plan, [policy for label, policy in labelled.items() if label not in fixed]
    if not cells:
        raise ValueError("give at least one problem")
    check_varied(over, plans, functions)
    return cells


def sweep(
    problems: Problems,
    policies: Policies = (),
    *,
    horizon: int | Callable[[Any], int],
    over: str | Sequence[str] = "problem",
    varying: Callable[[Any], Policies] | None = None,
    runs: int = 1000,
    seed: Seed = None,
    checkpoints: Checkpoints = 100,
    curves: bool = False,
    lenience: float | None = None,
    floor: float | None = None,
    measures: Measures = (),
    delay: int | Callable[[Any], int] = 0,
    batch: int | Callable[[Any], int] = 1,
    engine: Engine = "fast",
    threads: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
    out: PathLike | None = None,
) -> Sweep:
    """`simulate` each problem of a list, or of a mapping from the swept values, with the same seed.

    `over` names the swept value in tables and plots, and does not apply it: a sweep that would not vary what it names
    is refused. For a grid, give it several names, and make each value a tuple with an entry for each. `varying` gives
    further policies for each value, so that a policy's option can be swept.

    With a folder as `out`, finished pieces are kept there, and the same call picks up where an interrupted one stopped.
    The finished sweep is saved there too, in place of any earlier one, and `load(out)` opens it.

    The other arguments are those of `simulate`, but `horizon`, `delay` and `batch` may be functions of the swept value.
    """
    swept = play_sweep(
        problems, policies, over=over, varying=varying, horizon=horizon, runs=runs, seed=seed, checkpoints=checkpoints,
        curves=curves, lenience=lenience, floor=floor, delay=delay, batch=batch, engine=engine, threads=threads,
        measures=read_measures(measures), executor=executor, progress=progress, out=out,
    )  # fmt: skip
    if out is not None:
        _keep(swept, Path(out))
    return swept


def _keep(swept: Sweep, folder: Path) -> None:
    """The caller gets the sweep, whatever happens to its file."""
    path = folder / sweep_file.NAME
    try:
        if path.exists() and format_of(path) != sweep_file.FORMAT:
            raise ValueError(f"{str(path)!r} is another kind of file, and is left as it is")
        folder.mkdir(parents=True, exist_ok=True)
        swept.save(path)
    except (OSError, ValueError) as error:
        warn_user(f"the sweep is finished, but is not saved: {error}")


def play_sweep(
    problems: Problems,
    policies: Policies,
    *,
    over: str | Sequence[str],
    varying: Callable[[Any], Policies] | None,
    seed: Seed,
    checkpoints: Checkpoints,
    threads: int | None,
    executor: Any,
    progress: bool | None,
    out: PathLike | None,
    **settings: Any,
) -> Sweep:
    """Does what `sweep` does, but leaves only pieces in `out`, and does not save the finished sweep."""
    from .resume import Store, kept_seed

    if not isinstance(problems, Iterable):
        raise TypeError(f"problems must be a list or a mapping of problems, not {brief(problems)}")
    over = read_over(over) if isinstance(over, list | tuple | Set) else str(over)
    seed = kept_seed(out) if seed is None and out is not None else resolve_seed(seed)
    fixed = label_policies(policies, may_be_empty=varying is not None)
    # An iterator would be spent by the first problem.
    checkpoints = list(checkpoints) if isinstance(checkpoints, Iterator) else checkpoints
    cells = plan_cells(problems, fixed, over, varying, seed=seed, checkpoints=checkpoints, **settings)
    flat = [cell for row in cells.values() for cell in row]
    played = run_cells(flat, threads, executor, progress, None if out is None else Store(out, flat))
    results = {
        value: Result(row[0].plan, {cell.label: next(played) for cell in row}) for value, row in cells.items()
    }
    return Sweep(over, results)
