"""Turns whatever was given as a seed into the one integer that a result records."""

import os
from typing import TypeAlias

import numpy as np

from .text import brief

Seed: TypeAlias = "int | np.integer | np.random.SeedSequence | np.random.Generator | None"

# Seeds that we make up fit in a float, so that any JSON reader keeps them whole.
_SPARE_BITS = 11


def resolve_seed(seed: Seed) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8)) >> _SPARE_BITS
    if isinstance(seed, int | np.integer) and not isinstance(seed, bool):
        if seed < 0:
            raise ValueError(f"seed must be 0 or more, not {brief(seed)}")
        return int(seed) if int(seed) < 2**64 else resolve_seed(np.random.SeedSequence(int(seed)))
    if isinstance(seed, np.random.SeedSequence):
        return int(seed.generate_state(1, np.uint64)[0]) >> _SPARE_BITS
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2 ** (64 - _SPARE_BITS)))
    raise TypeError(f"seed must be an int, a NumPy SeedSequence or Generator, or None, not {brief(seed)}")
