"""Reads a column that the user has named as marking failed calls."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from .._base.checks import Floats
from .._base.text import brief, listing
from .cells import Mask
from .names import sense
from .options import LogOptions, also_failed, as_list, ok_cells, plain
from .sheet import Chunk, Spot

FINE = re.compile(r"[23]\d\d( [a-z ]+)?|ok|success|succeeded|completed|done")
NOTHING = re.compile(r"|0|none|null|n/?a|nan|-|\[(0|none|[, ])*\]?|\{\}")
BAD = re.compile(r"[45]\d\d\b.*|.*(error|fail|timeout|timed).*", re.DOTALL)
SOUNDS_FINE = re.compile(r"(complet|finish|pass|succe|good|healthy|no.?err).*|stop|end_turn")
TRUE, FALSE = ("true", "yes", "1"), ("false", "no", "0")


def fails(cell: str, kind: str) -> bool:
    """Whether a cell marks a failure, where the user gave no `ok`. `kind` is the `sense` of the column's name."""
    if kind == "success":
        return not (cell in TRUE or FINE.fullmatch(cell))
    return not (cell in FALSE or NOTHING.fullmatch(cell) or (kind != "count" and FINE.fullmatch(cell)))


def unclear(cells: Collection[str], kind: str) -> str | None:
    """Why `fails` cannot be trusted with these cells, if it cannot."""
    failing = [cell for cell in cells if fails(cell, kind)]
    if len(failing) == len(cells):
        return "no cell is plainly fine"
    if any(_is_obscure(cell, kind) for cell in failing):
        return "it is not plain what each cell means"
    if kind in ("count", "error", "success"):
        return None
    if {*cells} & {"true", "false", "yes", "no"} or ("1" in cells and {*cells} <= {"0", "1", ""}):
        return "the name does not say which cells are fine"
    if any(map(FINE.fullmatch, cells)) and any(map(NOTHING.fullmatch, cells)):
        return "a blank or 0 may be a call that got no answer"
    return None


def _is_obscure(cell: str, kind: str) -> bool:
    """Whether it would count as a failure only for being unknown."""
    if cell in ("t", "f", "y", "n") or SOUNDS_FINE.fullmatch(cell):
        return True
    return kind == "success" and not (cell in FALSE or BAD.fullmatch(cell))


def failure_options(options: LogOptions, column: str, cells: Iterable[str], failing: Collection[str]) -> str:
    """The options under which just the `failing` ones of a column's cells are failures."""
    cells, kind = sorted(cells), sense(column)
    is_plain = not unclear(cells, kind) and all(fails(cell, kind) == (cell in failing) for cell in cells)
    fine = [cell for cell in cells if cell not in failing] or [""]
    return also_failed(options, column, None if is_plain and options.get("ok") is None else fine)


class Marks:
    """One column of failures. `failures` counts the calls under each failing cell."""

    def __init__(self, name: str, options: LogOptions) -> None:
        self.name, self.ok, self.failures = name, ok_cells(options, name), Counter[str]()
        self._fine = set[str]()
        self._first = list[Spot]()
        self._are_several = len(as_list(options["failed"])) > 1

    def read(self, chunk: Chunk, column: int, counts: Floats | None = None) -> Mask:
        texts, codes = chunk.words(column)
        cells = list(map(plain, texts))
        failing = np.array(
            [fails(x, sense(self.name)) if self.ok is None else x not in self.ok for x in cells], bool
        )
        self._fine.update(cell for cell, failed in zip(cells, failing, strict=True) if not failed)
        self._first = self._first if self.failures else [chunk.spot(int(failing[codes].argmax()), column)]
        if not failing.any():
            return np.zeros(codes.size, bool)
        totals = np.bincount(codes, counts)
        for code in np.flatnonzero(failing):
            self.failures[cells[code]] += int(totals[code])
        return failing[codes]

    def check(self) -> None:
        """Refuses the column unless the whole log leaves no doubt about it."""
        seen = self._fine | self.failures.keys()
        if self.ok is None and any(re.fullmatch(r"[\d.,]+ ?%", cell) for cell in seen):
            raise self._first[0].error(
                "is a share of its row's calls; name the column of their number with counts="
            )
        doubt = (
            unclear(seen, sense(self.name))
            if self.ok is None
            else not self._fine and self.ok != {""} and "no cell is among ok"
        )
        if doubt:
            form = f", as in ok={{{brief(self.name)}: ['fine']}}" * self._are_several
            raise self._first[0].error(
                f"may mark a failed call, but {brief(self.name)} holds {listing(sorted(seen), 10)}, and {doubt}; "
                f"list the cells of the calls that went well with ok={form}"
            )
