"""Which columns and cells mark failed calls."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from .._base.checks import Floats
from .._base.text import brief, listing
from .cells import Cells, Mask, label, words

_SENSES = {
    "count": r"(.+_)?((num|n|total)_?(err(or)?|fail(ure)?)s|(err(or)?|fail(ure|ed)?)s?_?count)",
    "error": r"(?!(ignore|on|raise|allow|max|retry_on)_)"
    r"((.+_)?(err|errors?|fail(ed|ures?)?|exception)|(is_|has_)?timed?_?out)"
    r"(_?(code|msg|message|type|reason|str|class|name|kind|text|info))?|(exit|return)_?(code|status)|errno|rc",
    "success": r"(.+_)?(ok|success(ful)?|succeeded)|passed",
    "status": r"(.+_)?(status(_?code)?|(http|response|result)_?code|state)|code|result|outcome",
}
_FINE = re.compile(r"[23]\d\d( [a-z ]+)?|ok|success|succeeded|completed|done")
_NOTHING = re.compile(r"|0|none|null|n/?a|nan|-|\[\]|\{\}")
_BAD = re.compile(r"[45]\d\d\b.*|.*(error|fail|timeout|timed).*", re.DOTALL)
_SOUNDS_FINE = re.compile(r"(complet|finish|pass|succe|good|healthy|no.?err).*")
_TRUE, _FALSE, _LETTERS = ("true", "yes", "1"), ("false", "no", "0"), ("t", "f", "y", "n")


def plain(cell: object) -> str:
    """A cell as it is matched: 'OK' is 'ok', and '200.0' is 200."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", label(cell).casefold())


def with_classes(cells: set[str]) -> set[str]:
    """'4xx' stands for the codes from 400 to 499."""
    return cells | {str(code) for code in range(100, 600) if f"{code // 100}xx" in cells}


def sense(name: str) -> str:
    """What a column's name says of its cells, if anything."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).strip("_").lower()
    return next((kind for kind, pattern in _SENSES.items() if re.fullmatch(pattern, name)), "")


class Marks:
    """Reads one column's marks. If the user has not `named` it, it may hold anything: only plain ones count."""

    def __init__(self, name: str, named: bool, ok: Collection[str] | None) -> None:
        self.name, self._sense, self._named, self._ok = name, sense(name), named, ok
        self.failures, self._fine, self._has_http = Counter[str](), set[str](), False

    def read(self, cells: Cells, counts: Floats | None) -> Mask:
        texts, codes = words(cells)
        self._has_http |= any(plain(text) == "200" for text in texts)
        failing = np.array([self._fails(plain(text)) for text in texts], bool)
        self._fine.update(plain(text) for text, fails in zip(texts, failing, strict=True) if not fails)
        if not failing.any():
            return np.zeros(codes.size, bool)
        totals = np.bincount(codes, counts)
        for code in np.flatnonzero(failing):
            self.failures[plain(texts[code])] += int(totals[code])
        return failing[codes]

    def _fails(self, cell: str) -> bool:
        if self._ok is not None and (self._named or cell in self._ok):
            return cell not in self._ok
        if self._sense == "success":
            fine = cell in _TRUE or _FINE.fullmatch(cell)
            return not fine if self._named else cell in (*_FALSE, "f", "n") or bool(_BAD.fullmatch(cell))
        if not self._named and self._sense == "status":
            # A call that got no answer has no code.
            return bool(_BAD.fullmatch(cell)) or (self._has_http and cell in ("", "0", "000", "-", "-1"))
        is_setting = self.name.lower() == "timeout" and cell.isdigit() and cell != "1"
        if not self._named and (is_setting or re.fullmatch(r"f|n|-?\d*[.,]\d+(e.*)?", cell)):
            return False
        return not (
            cell in _FALSE or _NOTHING.fullmatch(cell) or (self._sense != "count" and _FINE.fullmatch(cell))
        )

    def _is_obscure(self, cell: str) -> bool:
        """Whether it was counted as a failure only for being unknown."""
        if cell in _LETTERS or _SOUNDS_FINE.fullmatch(cell):
            return True
        return self._sense == "success" and not (cell in _FALSE or _BAD.fullmatch(cell))

    def check(self) -> None:
        """Refuses a named column unless the whole log leaves no doubt about it."""
        seen, has_sense = self._fine | self.failures.keys(), self._sense in ("count", "error")
        if not self._fine:
            doubt = "no cell is plainly fine" if self._ok is None else "no cell is among ok"
        elif self._ok is not None:
            return
        elif any(map(self._is_obscure, self.failures)):
            doubt = "it is not plain what each cell means"
        elif has_sense or self._sense == "success":
            return
        elif seen & {"true", "false", "yes", "no"} or ("1" in seen and seen <= {"0", "1", ""}):
            doubt = "the name does not say which cells are fine"
        elif any(map(_FINE.fullmatch, seen)) and any(map(_NOTHING.fullmatch, seen)):
            doubt = "a blank or 0 may be a call that got no answer"
        else:
            return
        raise ValueError(
            f"the column {brief(self.name)} holds {listing(sorted(seen), 10)}, and {doubt}; "
            "list the cells of the calls that went well with ok="
        )
