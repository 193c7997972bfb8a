"""Gets every cell of a simulation or a search played: here or on an executor, afresh or from kept pieces."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from .._display.progress import Progress
from .._engine.leap import Pace
from .._engine.outcome import piece_size, size_in_bytes, split
from .._engine.plan import Plan, thread_count
from .._engine.play import get_ready, play
from .._policies import fields_of
from .._results.measures import Runs
from .tasks import Cell, Keep, Play, Task

if TYPE_CHECKING:
    from .guard import Guard
    from .resume import Store

_Done = TypeVar("_Done")

_MOST_PIECES = 1024  # Of one policy on one problem.
_FEWEST_TASKS = 32  # For an executor, in all.


def run_cells(
    cells: Sequence[Cell],
    threads: int | None,
    executor: Any,
    progress: bool | None,
    store: "Store | None" = None,
) -> Iterator[Runs]:
    """Simulates the cells, and yields the runs of each in order."""
    for cell, outcome in zip(cells, schedule(play, cells, threads, executor, progress, store), strict=True):
        yield Runs(cell.plan, cell.policy._options(), outcome, fields_of(cell.policy))


def schedule(
    play: Play[_Done],
    cells: Sequence[Cell],
    threads: int | None,
    executor: Any,
    progress: bool | None,
    store: "Store | None" = None,
) -> Iterator[_Done]:
    """What `play` makes of all runs of each cell. The cells' plans say how its pieces are sized and put together."""
    from .guard import Guard

    cores = thread_count(threads)
    for cell in cells:
        get_ready(cell.plan, cell.policy, cores)
    with Guard(play, cells) as guard:
        run = partial(_run, play, cores if executor is None or threads else 1, executor, progress, guard)
        if store is not None:
            store.drop_stale(guard.vouches)
        outcomes: dict[Cell, _Done] = {}
        left = cells
        while left:
            played = _play_all(left, run, outcomes, cores, executor, store)
            try:
                left = guard.check(outcomes, played)
            finally:
                if store is not None and guard.refused is not None:
                    store.drop(guard.refused)
    for cell in cells:
        yield outcomes.pop(cell)


def _play_all(
    cells: Sequence[Cell],
    run: Callable[[Sequence[Task], Keep], None],
    outcomes: dict[Cell, Any],
    cores: int,
    executor: Any,
    store: "Store | None",
) -> dict[Cell, range]:
    """Fills in their `outcomes`, and returns the first task of each that kept pieces did not wholly make up."""
    wholes = {cell: cell.plan.collector(range(cell.plan.runs)) for cell in cells}
    sizes, tasks = {}, []
    for cell in cells:
        # A size is rounded down to a power of two, so this one leaves all runs in one piece.
        size: float = 2 * cell.plan.runs
        if executor is not None:
            size = min(cell.runs_in_a_second(), cell.plan.runs * len(cells) / _FEWEST_TASKS)
        elif store is not None:
            size = min(max(cell.runs_in_a_second(), 4 * cores), size)
        sizes[cell] = (store and store.piece_size(cell)) or piece_size(
            max(size, cell.plan.runs / _MOST_PIECES)
        )
        for runs in split(range(cell.plan.runs), sizes[cell]):
            if store is not None and (kept := store.read(cell, runs)) is not None:
                wholes[cell].add(runs, kept)
            else:
                tasks.append((cell, runs))

    def keep(task: Task, outcome: Any) -> None:
        cell, runs = task
        wholes[cell].add(runs, outcome)
        if store is not None and not cell.drew:
            store.write(cell, runs, sizes[cell], outcome)

    run(tasks, keep)
    for cell in cells:
        outcomes[cell] = wholes.pop(cell).finish()
    return dict(reversed(tasks))


def _run(
    play: Play[Any],
    threads: int,
    executor: Any,
    progress: bool | None,
    guard: "Guard",
    tasks: Sequence[Task],
    keep: Keep,
) -> None:
    total = sum(cell.plan.progress(len(runs)) for cell, runs in tasks)
    with Progress(total, progress, tasks[0][0].plan.unit if tasks else Plan.unit) as bar:

        def done(task: Task, outcome: Any) -> None:
            keep(task, outcome)
            bar.finish(task[0].plan.progress(len(task[1])))

        if executor is None:
            return _run_here(play, tasks, threads, bar, done)
        from .executors import run_on

        for cell in dict(tasks):
            _probe(cell)
        run_on(executor, play, tasks, threads, bar, done, guard.vet, _outcome_bytes)


def _outcome_bytes(task: Task) -> int:
    cell, runs = task
    return size_in_bytes(cell.plan.layout(len(runs), fields_of(cell.policy)))


def _run_here(play: Play[Any], tasks: Sequence[Task], threads: int, bar: Progress, keep: Keep) -> None:
    paces: dict[Cell, Pace] = {}
    for cell, runs in tasks:
        plan, bar.label, watch = cell.plan, cell.label, bar.watch
        if plan.engine == "leap" and not (cell in paces and paces[cell].warned):
            paces[cell] = Pace(
                cell.label, cell.policy, (plan.runs, plan.horizon), min(threads, len(runs)), bar.watch
            )
            watch = paces[cell].watch
        keep((cell, runs), play(plan, cell.policy, runs, threads, watch))


class _Enough(Exception):
    pass


def _probe(cell: Cell) -> None:
    """Workers report nothing until a piece is done, so a slow leap is spotted by trying one run here."""

    def stop_once_judged(_: int) -> None:
        if pace.judged:
            raise _Enough

    if cell.plan.engine == "leap":
        pace = Pace(cell.label, cell.policy, (cell.plan.runs, cell.plan.horizon), 1, stop_once_judged)
        with contextlib.suppress(_Enough):
            play(cell.plan, cell.policy, range(1), 1, pace.watch)
