"""Sends a process's last replies when it ends."""

import atexit
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from types import FrameType

# For each agent that shares, what to do at the end, and what to do from a SIGTERM on.
_watched: dict[object, tuple[Callable[[], object], Callable[[], object]]] = {}


def watch(key: object, flush: Callable[[], object], hurry: Callable[[], object]) -> None:
    _watched[key] = flush, hurry
    _flush_at_exit()
    # Other handlers lead to an ordinary exit. uvicorn's finishes its requests, and then lets the signal kill the process.
    before = signal.getsignal(signal.SIGTERM)
    if before == signal.SIG_DFL or str(getattr(before, "__module__", "")).startswith("uvicorn."):
        with suppress(ValueError):  # Only the main thread may do this.
            signal.signal(signal.SIGTERM, partial(_on_sigterm, before))


def forget(key: object) -> None:
    _watched.pop(key, None)
    if (
        not _watched
        and isinstance(now := signal.getsignal(signal.SIGTERM), partial)
        and now.func is _on_sigterm
    ):
        with suppress(ValueError):
            signal.signal(signal.SIGTERM, now.args[0])


@cache
def _flush_at_exit() -> None:
    atexit.register(_flush)
    # A process of multiprocessing's runs only these hooks, which concurrent.futures relies on too.
    with suppress(RuntimeError):
        threading._register_atexit(_flush)  # type: ignore[attr-defined]


def _flush() -> None:
    for flush, _ in list(_watched.values()):
        flush()


def _on_sigterm(before: object, number: int, frame: FrameType | None) -> None:
    if callable(before):
        for _, hurry in list(_watched.values()):
            hurry()
        before(number, frame)
    else:
        _flush()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
