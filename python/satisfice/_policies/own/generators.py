"""The random generators that a policy can reach, besides the `rng` that a rule is given."""

import contextlib
import hashlib
import os
import random
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

KINDS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
# The whole process shares generators and globals, so its threads take turns at plain policies.
TURN = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=TURN._at_fork_reinit)  # type: ignore[attr-defined]


def numpy_global() -> Any:
    """The generator behind the functions of `np.random`, which SciPy uses too."""
    return np.random.mtrand._rand


def python_global() -> Any:
    """The generator behind the functions of `random`."""
    return vars(random)["_inst"]


def state(thing: Any) -> Any:
    if isinstance(thing, np.random.RandomState | random.Random):
        return thing.getstate() if isinstance(thing, random.Random) else thing.get_state(legacy=False)
    return getattr(thing, "bit_generator", thing).state


def _set_state(thing: Any, value: Any) -> None:
    if isinstance(thing, np.random.RandomState | random.Random):
        (thing.setstate if isinstance(thing, random.Random) else thing.set_state)(value)
    else:
        getattr(thing, "bit_generator", thing).state = value


@contextlib.contextmanager
def borrowed(things: Sequence[Any]) -> Iterator[None]:
    """They are put back afterwards, and no other thread plays a plain policy meanwhile."""
    with TURN, contextlib.ExitStack() as undo:
        for thing in things:
            undo.callback(_set_state, thing, state(thing))
        yield


def seed(thing: Any, *numbers: int) -> None:
    """Moves it to a stream that follows from the numbers alone."""
    words = np.frombuffer(hashlib.sha256(repr(numbers).encode()).digest(), "<u4")
    bits = getattr(thing, "bit_generator", getattr(thing, "_bit_generator", thing))
    if isinstance(thing, random.Random):
        thing.seed(words.tobytes())
    elif isinstance(thing, np.random.RandomState) and isinstance(bits, np.random.MT19937):
        thing.seed(words)
    else:
        _set_state(thing, type(bits)(words).state)


def branch(things: Iterable[object], run: int) -> None:
    """Moves each generator among `things` to a stream that follows from its state and from `run`."""
    for thing in things if run else ():
        if isinstance(thing, random.Random):
            thing.seed(f"{thing.random()} {run}")
        elif isinstance(thing, np.random.RandomState):
            thing.seed([*thing.bytes(16), run])
        elif isinstance(thing, np.random.Generator | np.random.BitGenerator):
            bits = thing.bit_generator if isinstance(thing, np.random.Generator) else thing
            bits.state = type(bits)([*bits.random_raw(2).tolist(), run]).state
