"""Excel workbooks. openpyxl reads them."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile

import numpy as np
from openpyxl import load_workbook

from .._base.checks import choice
from .._base.limits import check_memory
from .._base.text import brief, listing
from .cells import from_list, label
from .header import find_header, title_notes
from .sheet import REMEDY, TOP, Chunk, Sheet, Spot, fold


class Workbook(Sheet):
    """Only the cells that hold something are kept, since one with a style may lie a million rows down."""

    def __init__(self, file: Any, expected: Collection[str], name: str | None) -> None:
        try:
            check_memory(4 * sum(part.file_size for part in ZipFile(file).infolist()), "it", REMEDY)
            with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
                self._read(file, expected, name)
        except ValueError:
            raise
        except Exception as error:  # The library has no error of its own for a damaged file.
            raise ValueError(
                f"it is a zip file, but not a sound Excel workbook: {brief(str(error))}"
            ) from None
        first = list(islice(self._rows.items(), TOP))
        width = 1 + max((max(row) for _, row in first), default=0)
        top = [[label(row.get(i)) for i in range(width)] for _, row in first]
        above = find_header({",": top}, expected)[1]
        place, self._numbers = f"row {first[above][0]}", list(self._rows)[above + 1 :]
        super().__init__(top[above], len(self._numbers), header_place=place, notes=title_notes(above, place))

    def _read(self, file: Any, expected: Collection[str], name: str | None) -> None:
        tabs = _tabs(file, values=False)
        tops = {
            title: {*map(fold, filter(None, chain(*islice(tab.values, TOP))))} for title, tab in tabs.items()
        }
        filled = [title for title in tabs if tops[title] >= {*expected}] or [
            title for title in tabs if tops[title]
        ]
        if name is None and len(filled) > 1:
            raise ValueError(f"it has several sheets, {listing(filled)}; name one with sheet=")
        title = choice("sheet", name or (filled or [*tabs])[0], tabs)
        self._rows: dict[int, dict[int, Any]] = {}
        formulas = {}
        for cell in (cell for cell in chain.from_iterable(tabs[title].rows) if cell.value is not None):
            self._rows.setdefault(cell.row, {})[cell.column - 1] = cell.value
            if cell.data_type == "f":
                formulas[cell.row, cell.column] = cell.value
        # A program that cannot calculate stores nothing, or stores 0 and asks Excel to calculate.
        is_stale = b'fullCalcOnLoad="1"' in ZipFile(file).read("xl/workbook.xml") if formulas else False
        self._formulas: dict[int, tuple[int, str] | None] = {}
        for cell in chain.from_iterable(_tabs(file, values=True)[title].rows) if formulas else ():
            if formula := formulas.get((getattr(cell, "row", 0), getattr(cell, "column", 0))):
                self._rows[cell.row][cell.column - 1] = cell.value
                if (cell.value is None and cell.data_type == "n") or (is_stale and not cell.value):
                    self._formulas.setdefault(cell.column - 1, (cell.row, str(formula)))
                elif is_stale:
                    self._formulas[cell.column - 1] = None

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        check_memory(32 * len(self._numbers) * len(columns), "its cells", REMEDY)
        cells = {i: from_list([self._rows[number].get(i) for number in self._numbers]) for i in columns}
        yield Chunk(self, cells, np.array(self._numbers, np.int64))

    def release(self) -> None:
        self._rows = {}

    def prepare(self, used: Sequence[int]) -> None:
        for column in used:
            if (found := self._formulas.get(column)) and not self.is_harmless(column):
                raise Spot(self, found[0], column, found[1]).doubt(
                    "is a formula that was never calculated", "open the file in a spreadsheet and save it"
                )


def _tabs(file: Any, values: bool) -> dict[str, Any]:
    """With `values`, a formula gives what was saved for it."""
    tabs = {tab.title: tab for tab in load_workbook(file, read_only=True, data_only=values).worksheets}
    for tab in tabs.values():
        tab.reset_dimensions()  # Some programs state them wrongly.
    return tabs
