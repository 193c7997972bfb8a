"""Sends ranges of runs to a `concurrent.futures` executor or a Dask client."""

import concurrent.futures
import contextlib
import math
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from .. import _core
from .._base.text import brief
from .._display.progress import Progress
from .._policies import Own, own_code
from .._policies.own.fingerprint import digests
from .._policies.own.generators import TURN
from .._policies.own.reach import walk
from .payloads import Payload
from .snapshot import WRITTEN, Snapshot
from .tasks import Cell, Play, Report, Task, this_process

_Done = TypeVar("_Done")

_SMALL = 2**14  # Bytes that cost less to send with each task than to make a task of.
_AHEAD = 2**22  # Bytes of outcomes that may be on order, however few workers there are.
_RECOUNT = 1.0  # Seconds, after which a cluster may have grown.
_REMEMBERED = 256  # Policies whose digests a worker keeps, since a large table takes long to read.

_digests: dict[bytes, dict[str, bytes]] = {}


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
) -> tuple[_Done, Report | None]:
    """One task, as a worker runs it."""
    if release != _release():
        raise RuntimeError(
            f"a worker has {_release()}, but the caller has {release}; install the same release everywhere"
        )
    opened, runs = plan.open(arms.open()), range(start, stop)
    if not policy.is_own:
        return play(opened, policy.open(), runs, threads, lambda _: None), None
    with contextlib.ExitStack() as turn:
        # To open a class that has travelled sets its attributes anew, under any run that is using them.
        turn.enter_context(TURN)
        # It is opened afresh, so that no task inherits its state.
        player, before = policy.open(keep=False), None
        if policy.has_travelled and policy.name not in _digests:
            if len(_digests) == _REMEMBERED:
                del _digests[next(iter(_digests))]
            _digests[policy.name] = digests(nodes := list(walk(own_code(player))))
            before = None if opened.compiles(player) else Snapshot(nodes)
        found = _digests.get(policy.name, {})
        if opened.compiles(player):
            turn.close()
        outcome = play(opened, player, runs, threads, lambda _: None)
        if before is not None:
            before.changed(large_too=True)
    settings = {place: digest for place, digest in found.items() if place not in WRITTEN}
    return outcome, Report(this_process(), settings, isinstance(player, Own) and player.copies.batch_drew)


def _same(payload: Payload) -> Payload:
    return payload


def _send_ahead(client: Any, payload: Payload) -> Any:
    """Sends a large payload as a task, which Dask runs again if its worker dies. Scattered data would be lost."""
    if client is None or len(payload.data) < _SMALL:
        return payload
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_same, payload, pure=False)


def _payloads(client: Any, cells: Iterable[Cell]) -> dict[Cell, list[Any]]:
    """The payloads for `work`. Problems that differ only in their level share their arms."""
    sent: dict[Hashable, Any] = {}

    def once(key: Hashable, content: object, apart: object = None, is_own: bool = False) -> Any:
        if key not in sent:
            sent[key] = _send_ahead(client, Payload(content, apart, is_own))
        return sent[key]

    return {
        cell: [
            once(tuple(map(id, arms := cell.plan.problem._bulk)), arms),
            once(id(cell.plan), cell.plan, arms),
            once(id(cell.policy), cell.policy, is_own=cell.own_code is not None),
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


def _was_lost(error: BaseException | None) -> bool:
    """If a worker dies just after it has handed over an outcome, Dask's executor fails to unpack that as an error."""
    frames = traceback.extract_tb(error.__traceback__) if isinstance(error, ValueError) else []
    return [frame.name for frame in frames[-1:]] == ["_cascade_future"]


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
    vet: Callable[[Task, _Done, Report | None], None],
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
    pending: dict[concurrent.futures.Future[tuple[_Done, Report | None]], tuple[Task, list[Any]]] = {}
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
                    pending[future] = (cell, runs), given
                    on_order += size((cell, runs))
            for future in concurrent.futures.wait(pending, 0.1, concurrent.futures.FIRST_COMPLETED).done:
                if future.cancelled():
                    _check_open(client)
                    raise RuntimeError(
                        "the executor was closed, or cancelled the work; start a new one and call again"
                    )
                (cell, runs), given = pending.pop(future)
                on_order -= size((cell, runs))
                if _was_lost(future.exception()):
                    unsent.appendleft(((cell, runs), given))
                    continue
                outcome, report = future.result()
                vet((cell, runs), outcome, report)
                bar.label = cell.label
                keep((cell, runs), outcome)
            bar.watch(0)
    finally:
        for future in pending:
            future.cancel()
