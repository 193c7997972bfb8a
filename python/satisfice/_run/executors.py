"""Sends ranges of runs to a `concurrent.futures` executor or a Dask client."""

import concurrent.futures
import contextlib
import math
import time
import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from .. import _core
from .._base.text import brief
from .._display.progress import Progress
from .._policies import Own
from .payloads import Payload
from .tasks import Cell, Play, Task

_Done = TypeVar("_Done")

_SMALL = 2**14  # Bytes that cost less to send with each task than to make a task of.
_AHEAD = 2**22  # Bytes of outcomes that may be on order, however few workers there are.
_RECOUNT = 1.0  # Seconds, after which a cluster may have grown.


def _release() -> str:
    return f"satisfice {_core.VERSION} with stream version {_core.STREAM_VERSION}"


def work(
    release: str,
    play: Play[_Done],
    arms: Payload,
    plan: Payload,
    policy: Payload,
    start: int,
    stop: int,
    threads: int,
) -> tuple[_Done, str | None]:
    """The outcome, and any warning, which the caller would not see from here."""
    if release != _release():
        raise RuntimeError(
            f"a worker has {_release()}, but the caller has {release}; install the same release everywhere"
        )
    # An own policy is opened afresh, so that no task inherits its state.
    player = policy.open(keep=False)
    if isinstance(player, Own) and policy.has_travelled:
        player.copies.branch_generators(start)
    outcome = play(plan.open(arms.open()), player, range(start, stop), threads, lambda _: None)
    return outcome, player.copies.warning if isinstance(player, Own) else None


def _same(payload: Payload) -> Payload:
    return payload


def _send_ahead(client: Any, payload: Payload) -> Any:
    """As a task, which Dask runs again if its worker dies. Scattered data would be lost."""
    if client is None or len(payload.data) < _SMALL:
        return payload
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_same, payload, pure=False)


def _payloads(client: Any, cells: Iterable[Cell]) -> dict[Cell, list[Any]]:
    """The payloads for `work`. Problems that differ only in their level share their arms."""
    sent: dict[Hashable, Any] = {}

    def once(key: Hashable, content: object, apart: object = None) -> Any:
        if key not in sent:
            sent[key] = _send_ahead(client, Payload(content, apart))
        return sent[key]

    return {
        cell: [
            once(tuple(map(id, arms := cell.plan.problem.arms)), arms),
            once(id(cell.plan), cell.plan, arms),
            once(id(cell.policy), cell.policy),
        ]
        for cell in cells
    }


def _check_open(client: Any) -> None:
    if client is not None and client.status != "running":
        raise RuntimeError(
            "the Dask client is closed, or has lost its cluster; start a new one and call again. "
            "A sweep with out= keeps what was finished"
        )


@contextlib.contextmanager
def _still_open(client: Any) -> Iterator[None]:
    """A client may close just as it is called, and Dask's own errors do not say what to do then."""
    _check_open(client)
    try:
        yield
    except Exception:
        _check_open(client)
        raise


class _Window:
    """Limits the tasks that are out, since their outcomes pile up here whenever the workers are quicker than we are."""

    def __init__(self, executor: Any, client: Any) -> None:
        self._client, self._recount_at = client, -math.inf
        # An executor that does not tell its size gets every task at once, so that no worker idles.
        self._workers: float = (
            1 if client is not None else getattr(executor, "_max_workers", None) or math.inf
        )

    def has_room(self, tasks: int, size: int) -> bool:
        """Whether so many tasks may be out, whose outcomes take `size` bytes in all."""
        if size <= _AHEAD:
            return True
        if self._client is not None and time.monotonic() >= self._recount_at:
            # The loss of a cluster shows in the client's status.
            with contextlib.suppress(OSError):
                self._workers = max(sum(self._client.nthreads().values()), 1)
            self._recount_at = time.monotonic() + _RECOUNT
        # Each worker has one task under way, and the next at hand.
        return tasks <= 2 * self._workers


def run_on(
    executor: Any,
    play: Play[_Done],
    tasks: Sequence[Task],
    threads: int,
    bar: Progress,
    keep: Callable[[Task, _Done], None],
    size: Callable[[Task], int],
) -> None:
    """`size` gives the bytes of a task's outcome."""
    client = executor if hasattr(executor, "get_executor") else None
    if client is not None:
        executor = client.get_executor(pure=False)
    elif type(executor).__name__ == "ClientExecutor":
        client = executor._client
    if not hasattr(executor, "submit"):
        raise TypeError(
            f"executor must be a Dask Client or a concurrent.futures.Executor, not {brief(executor)}"
        )
    pending: dict[concurrent.futures.Future[tuple[_Done, str | None]], Task] = {}
    try:
        with _still_open(client):
            payloads = _payloads(client, dict(tasks))
        unsent = deque((task, payloads[task[0]]) for task in tasks)
        # Dask can then forget each as soon as its tasks are done.
        del payloads
        window, on_order = _Window(executor, client), 0
        while unsent or pending:
            with _still_open(client):
                while unsent and window.has_room(len(pending) + 1, on_order + size(unsent[0][0])):
                    (cell, runs), given = unsent.popleft()
                    future = executor.submit(work, _release(), play, *given, runs.start, runs.stop, threads)
                    pending[future] = cell, runs
                    on_order += size((cell, runs))
            for future in concurrent.futures.wait(pending, 0.1, concurrent.futures.FIRST_COMPLETED).done:
                if future.cancelled():
                    _check_open(client)
                    raise RuntimeError(
                        "the executor was closed, or cancelled the work; start a new one and call again"
                    )
                (cell, runs), (outcome, warning) = pending.pop(future), future.result()
                on_order -= size((cell, runs))
                if warning is not None and isinstance(cell.policy, Own):
                    cell.policy.copies.warn(warning)
                bar.label = cell.label
                keep((cell, runs), outcome)
            bar.watch(0)
    finally:
        for future in pending:
            future.cancel()
