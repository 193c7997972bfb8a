"""The rows of a log of totals, as numbers. What a column means can show in any row, so all are kept."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.checks import Floats, Ints
from .._base.text import as_typed
from .cells import Mask
from .layout import Layout
from .sheet import Chunk, Sheet, Spot


class Ledger:
    """Columns are known by their numbers in the first file's `layout`."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.percent = layout, set[int]()  # The columns that have a per cent sign.
        self._parts: dict[Any, list[NDArray[Any]]] = defaultdict(list)
        self._sheets: list[tuple[Sheet, dict[int, int]]] = []

    def add(
        self,
        chunk: Chunk,
        layout: Layout,
        numbers: Mapping[int, Floats],
        marked: Mapping[int, Mask],
        percent: set[int],
        **facts: NDArray[Any],
    ) -> None:
        """`facts` are each row's arm, day and time."""
        roles = ([i for i in each.used if i != each.arm] for each in (self.layout, layout))
        own = dict(zip(*roles, strict=True))
        facts |= {"part": np.full(len(chunk), len(self._sheets)), "number": chunk.numbered()}
        self._sheets.append((chunk.sheet, own))
        self.percent |= {key for key in own if own[key] in percent}
        for key, column in own.items():
            self._parts[key].append(numbers[column])
            if column in marked:
                self._parts["marked", key].append(marked[column])
        for fact, values in facts.items():
            self._parts[fact].append(values)

    def close(self) -> None:
        self._rows = {key: np.concatenate(self._parts.pop(key)) for key in list(self._parts)}
        self.arms: Ints = self._rows["arm"]
        self.days: Ints = self._rows["day"]
        self.times: Floats = self._rows["time"]

    def __getitem__(self, column: int) -> Floats:
        return self._rows[column]

    def marked(self, column: int) -> Mask:
        return self._rows["marked", column]

    def spot(self, wrong: Mask, column: int) -> Spot:
        row = int(wrong.argmax())
        (sheet, own), cell = self._sheets[self._rows["part"][row]], float(self[column][row])
        return Spot(
            sheet, int(self._rows["number"][row]), own[column], "" if np.isnan(cell) else as_typed(cell)
        )

    def doubt(self, wrong: Mask, column: int, sign: str, remedy: str) -> None:
        if wrong.any() and not (spot := self.spot(wrong, column)).is_harmless:
            raise spot.doubt(sign, remedy)

    def refuse(self, wrong: Mask, column: int, cause: str) -> None:
        if wrong.any():
            raise self.spot(wrong, column).error(cause)
