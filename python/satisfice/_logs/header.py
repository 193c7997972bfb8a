"""Tells a table's header from the title above it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from .._base.text import counted
from .sheet import fold


def find_header(tables: Mapping[str, Sequence[Sequence[str]]], expected: Collection[str]) -> tuple[str, int]:
    """Which of these ways to split the first rows is right, and how many rows stand above the header."""
    filled = {mark: [sum(bool(cell.strip()) for cell in row) for row in tables[mark]] for mark in tables}
    for wanted in (2, 1):
        for above, rows in enumerate(zip(*tables.values(), strict=True)):
            for mark, row in zip(tables, rows, strict=True):
                if filled[mark][above] > 1 and len(set(map(fold, row)) & set(expected)) >= wanted:
                    return mark, above
    for mark, table in tables.items():
        widths = Counter(len(row) for row, cells in zip(table, filled[mark], strict=True) if cells)
        for above, row in enumerate(table):
            if filled[mark][above] > 1 and len(row) >= widths.most_common(1)[0][0] > 1:
                return mark, above
    if not any(filled[","]):
        raise ValueError("it is empty")
    return ",", int(np.flatnonzero(filled[","])[0])


def title_notes(titles: int, header_place: str) -> list[str]:
    return [f"{counted(titles, 'line')} above the header ({header_place}) left out"] if titles else []
