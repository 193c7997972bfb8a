"""pandas and Polars frames. Neither library is imported."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from .cells import Cells, from_list
from .sheet import CHUNK, TOP, Chunk, Sheet


def is_frame(source: object) -> bool:
    return (hasattr(source, "iloc") and hasattr(source, "columns")) or hasattr(source, "get_columns")


class Frame(Sheet):
    def __init__(self, frame: Any) -> None:
        super().__init__([str(name).strip() for name in frame.columns], len(frame), "row {} (from 0)")
        self._frame, self._width = frame, len(self.header)
        if hasattr(frame, "iloc"):
            self.index = ["index" if name is None else str(name).strip() for name in frame.index.names]

    def top(self, columns: Sequence[int]) -> dict[int, list[str]]:
        return next(self.chunks(columns, TOP), Chunk(self, {}, range(0))).top(columns)

    def chunks(self, columns: Sequence[int], rows: int = CHUNK) -> Iterator[Chunk]:
        for start in range(0, int(self.size), rows):
            end = min(start + rows, int(self.size))
            cells = {i: _from_series(self._series(slice(start, end), i)) for i in columns}
            yield Chunk(self, cells, range(start, end))

    def _series(self, rows: slice, column: int) -> Any:
        if column >= self._width:
            return self._frame.index[rows].get_level_values(column - self._width).to_series()
        return (self._frame.iloc if hasattr(self._frame, "iloc") else self._frame)[rows, column]


def _from_series(series: Any) -> Cells:
    if not re.match("object|period|interval", str(series.dtype).lower()):
        with contextlib.suppress(pa.ArrowException):
            cells = series.to_arrow() if hasattr(series, "to_arrow") else pa.array(series)
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    missing = (series.isna() if hasattr(series, "isna") else series.is_null()).to_list()
    return from_list([None if gone else cell for cell, gone in zip(series.to_list(), missing, strict=True)])
