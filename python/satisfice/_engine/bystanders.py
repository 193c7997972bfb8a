"""Lends the global generators to a plain policy, and keeps other threads from taking its draws.

Dask's threads call `random` at any time, in a worker and in the caller.
"""

import contextlib
import random
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .._policies.own import generators

_GLOBAL, _SPARE = generators.python_global(), random.Random()
_borrower: list[int] = []  # The thread that has them, if any.


def _by_thread(name: str) -> Callable[..., Any]:
    ours, theirs = getattr(_GLOBAL, name), getattr(_SPARE, name)

    def call(*arguments: Any, **options: Any) -> Any:
        is_ours = not _borrower or threading.get_ident() in _borrower
        return (ours if is_ours else theirs)(*arguments, **options)

    return call


_DIVERTED = {
    name: _by_thread(name)
    for name, value in vars(random).items()
    if getattr(value, "__self__", None) is _GLOBAL
}


@contextlib.contextmanager
def global_generators() -> Iterator[None]:
    """The context for a range of runs. To put NumPy's generator back after each would slow short runs down."""
    with generators.borrowed([generators.numpy_global()]), contextlib.ExitStack() as undo:
        if threading.active_count() == 1 or threading.get_ident() in _borrower:
            undo.enter_context(generators.borrowed([_GLOBAL]))
        else:
            # The other threads go on with the stream, which comes back as they leave it.
            _SPARE.setstate(_GLOBAL.getstate())
            undo.callback(vars(random).update, {name: getattr(random, name) for name in _DIVERTED})
            undo.callback(_borrower.clear)
            undo.callback(lambda: _GLOBAL.setstate(_SPARE.getstate()))
            _borrower[:] = [threading.get_ident()]
            vars(random).update(_DIVERTED)
        yield
