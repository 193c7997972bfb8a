"""Rows that are one call each, gathered into a pile for each arm."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from .._base.checks import Floats
from .cells import Codes
from .sample import Sample, ordered
from .sheet import for_each


class Calls:
    """Arms are known by their numbers. A pile holds values, with NaN for a failed call."""

    def __init__(self) -> None:
        self._values: dict[int, bytearray] = defaultdict(bytearray)
        self._times: dict[int, bytearray] = defaultdict(bytearray)
        self._paid: dict[int, Floats] = defaultdict(lambda: np.zeros(2))

    def add(
        self, arms: list[int], codes: Codes, values: Floats, prices: Floats | None, times: Floats | None
    ) -> None:
        """`codes` are places in `arms`."""
        if prices is not None:
            # A failed call is often logged as free, so its price counts only if the arm has no other.
            weights = np.where(np.isnan(values), 1e-20, 1) * ~np.isnan(prices)
            sums = np.c_[np.bincount(codes, weights * np.nan_to_num(prices)), np.bincount(codes, weights)]
            for arm, own in zip(arms, sums, strict=True):
                self._paid[arm] += own
        order = codes.astype(np.min_scalar_type(len(arms))).argsort(kind="stable")
        ends = codes.searchsorted(np.arange(len(arms) + 1, dtype=codes.dtype), sorter=order).tolist()
        values, timed = values.take(order), None if times is None else np.c_[times, values][order]
        for arm, (start, end) in zip(arms, pairwise(ends), strict=True):
            self._values[arm] += values[start:end].data
            if timed is not None:
                self._times[arm] += timed[start:end].ravel().data

    def samples(self) -> dict[int, Sample]:
        """Empties the piles."""
        arms = {arm: arm for arm, pile in self._values.items() if pile}
        return for_each(lambda arm: Sample(*ordered(np.frombuffer(self._values.pop(arm)))), arms)

    def prices(self) -> dict[int, float]:
        return {arm: paid / calls for arm, (paid, calls) in self._paid.items() if calls}

    def timelines(self) -> dict[int, Floats]:
        """Each call's time and value."""
        return {arm: np.frombuffer(pile).reshape(-1, 2) for arm, pile in self._times.items()}
