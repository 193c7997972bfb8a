"""Sends ranges of runs to a `concurrent.futures` executor or a Dask client."""

import concurrent.futures
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._base.text import brief
from .._display.progress import Progress
from .._engine.outcome import Outcome
from .._engine.play import play
from .cells import Cell, Task


class _Parcel:
    """Crosses to another process as bytes, which are opened only after the worker has been checked."""

    def __init__(self, content: "Cell | bytes") -> None:
        self.content = content

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            # It can carry lambdas, and what a notebook defines.
            from cloudpickle import dumps
        except ImportError:
            from pickle import dumps
        return _Parcel, (self.content if isinstance(self.content, bytes) else dumps(self.content),)


def work(stream_version: int, parcel: _Parcel, start: int, stop: int, threads: int) -> Outcome:
    if stream_version != _core.STREAM_VERSION:
        raise RuntimeError(
            f"a worker has satisfice {_core.VERSION} with stream version {_core.STREAM_VERSION}, but the caller "
            f"has stream version {stream_version}; install the same release everywhere"
        )
    cell = pickle.loads(parcel.content) if isinstance(parcel.content, bytes) else parcel.content
    return play(cell.plan, cell.policy, range(start, stop), threads, lambda _: None)


def run_on(
    executor: Any,
    tasks: "Sequence[Task]",
    threads: int,
    bar: Progress,
    keep: "Callable[[Task, Outcome], None]",
) -> None:
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise TypeError(
            f"executor must be a Dask Client or a concurrent.futures.Executor, not {brief(executor)}"
        )
    pending = {}
    try:
        for cell, runs in tasks:
            future = executor.submit(
                work, _core.STREAM_VERSION, _Parcel(cell), runs.start, runs.stop, threads
            )
            pending[future] = cell, runs
        while pending:
            for future in concurrent.futures.wait(pending, 0.1, concurrent.futures.FIRST_COMPLETED).done:
                bar.label = pending[future][0].label
                keep(pending.pop(future), future.result())
            bar.watch(0)
    finally:
        for future in pending:
            future.cancel()
