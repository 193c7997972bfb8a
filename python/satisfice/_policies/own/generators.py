"""A policy may bring a random generator of its own. Plain copies of it would give every run the same draws."""

import contextlib
import random
from collections.abc import Iterable, Iterator

import numpy as np

KINDS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)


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


@contextlib.contextmanager
def global_ones_kept() -> Iterator[None]:
    states = np.random.get_state(legacy=False), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(states[0])
        random.setstate(states[1])
