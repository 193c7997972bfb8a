"""One table, shown as text, Markdown, LaTeX, HTML, CSV or a frame."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any, Literal, NamedTuple, TypeAlias, TypeGuard

import numpy as np

from .._base.checks import Floats, choice, flag
from .._base.files import PathLike, write_text
from .._base.text import as_typed, printable
from .console import for_console
from .escapes import for_latex, for_markdown, for_spreadsheet, numbers_for_latex
from .headings import Bold, about, best_rows, directions, plain_name
from .maths import spaced, units


class Estimate(NamedTuple):
    """A `mean` over runs, and its standard error `se` (NaN for a single run)."""

    mean: float
    se: float

    def __str__(self) -> str:
        return for_console(self._text())

    def _varies(self) -> bool:
        return self.se > 1e-12 * abs(self.mean)

    def _rounded(self, value: float) -> str:
        """To the place of this standard error's second digit."""
        if not self._varies() or not math.isfinite(value):
            return _number(value)
        decimals = 1 - math.floor(math.log10(self.se))
        if -9 <= decimals <= 7:
            return f"{value:,.{max(decimals, 0)}f}"
        digits = decimals + 1 + math.floor(math.log10(abs(value) or self.se))
        return f"{value:.{max(digits, 1)}g}"

    def _text(self) -> str:
        if not self._varies():
            return _number(self.mean) + ("" if math.isnan(self.se) else " ± 0")
        return f"{self._rounded(self.mean)} ± {self._rounded(self.se)}"


class RoughEstimate(Estimate):
    """One that rests on a few runs. Only the text of a table tells it from another."""

    __slots__ = ()
    units = "runs"

    def __repr__(self) -> str:
        return repr(Estimate(*self))


class RoughOverInstances(RoughEstimate):
    """One that rests on a few instances, of which more runs would not help."""

    __slots__ = ()
    units = "instances"


_ROUGH = "† Most of the variance behind this mean comes from a few {0}, so its error is rough. Take more {0}."

Cell: TypeAlias = str | float | Estimate | None


def estimate(values: Floats) -> Estimate:
    se = values.std(ddof=1) / math.sqrt(values.size) if values.size > 1 else math.nan
    return Estimate(float(values.mean()), float(se))


def _number(value: float) -> str:
    return (
        f"{value:,.0f}"
        if 1e4 <= abs(value) < 1e15
        else f"{value:,.4g}"
        if abs(value) < 1e3
        else f"{value:,.5g}"
    )


def _show(cell: Cell) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, Estimate):
        return "† " * isinstance(cell, RoughEstimate) + cell._text()
    return "" if cell is None else _number(cell) if isinstance(cell, float | int) else str(cell)


def _is_number(cell: object) -> TypeGuard[float | Estimate]:
    return isinstance(cell, float | int | Estimate | np.integer | np.floating) and not isinstance(cell, bool)


def _show_in(column: str, cell: Cell, before: list[Cell]) -> str:
    role = about(column).role
    if role == "p" and isinstance(cell, float):
        return "< 0.001" if cell < 0.001 else f"{cell:.3f}"
    if role == "bound" and isinstance(cell, float):
        return next((x._rounded(cell) for x in reversed(before) if isinstance(x, Estimate)), _number(cell))
    return _show(cell)


def show_keys(keys: list[Cell]) -> list[str]:
    """Keys name rows or columns, so their numbers are never rounded into one another."""
    numbers = {key for key in keys if isinstance(key, float)}
    apart = len(set(map(as_typed, numbers))) == len(numbers)

    def show(key: Cell) -> str:
        if isinstance(key, bool) or not isinstance(key, float | int):
            return _show(key)
        return as_typed(key, ",") if apart and isinstance(key, float) else f"{key:,}"

    return list(map(show, keys))


def _read(text: str) -> float:
    """The number that a reader sees in a cell."""
    return float(text.lstrip("<† ").split()[0].replace(",", ""))


@dataclass(frozen=True, repr=False)
class Table:
    """Named `columns` and their `rows`. Print it, or export it with one of the `to_` methods."""

    columns: list[str]
    rows: list[list[Cell]]
    caption: str = ""

    def _groups(self) -> list[int]:
        """The places of the columns in which rows must agree to compete."""
        return [i for i, name in enumerate(self.columns) if about(name).role == "group"]

    def _texts(self) -> list[list[str]]:
        keys = {
            i: show_keys([row[i] if i < len(row) else None for row in self.rows])
            for i in {0, *self._groups()}
        }
        names = [*self.columns, *[""] * max(map(len, self.rows), default=0)]
        return [
            [keys[i][at] if i in keys else _show_in(names[i], row[i], row[:i]) for i in range(len(row) or 1)]
            for at, row in enumerate(self.rows)
        ]

    def _shown(
        self, escape: Callable[[str], str], typeset: Callable[[str], str] | None = None, math: bool = False
    ) -> list[list[str]]:
        """The header and the rows. Text goes through `escape`, and numbers through `typeset` if there is one."""

        def show(cell: Cell, text: str) -> str:
            return typeset(text) if typeset and _is_number(cell) else escape(text)

        keys = [about(name).key for name in self.columns]
        header = [
            escape(spaced(name, math)) if key is None else show(key, text)
            for name, key, text in zip(self.columns, keys, show_keys([*keys]), strict=True)
        ]
        named = {i for i, name in enumerate(self.columns) if about(name).role == "name"}
        rows = [
            [show(row[i] if row else None, spaced(x, math) if i in named else x) for i, x in enumerate(texts)]
            for row, texts in zip(self.rows, self._texts(), strict=True)
        ]
        return [header, *rows]

    def _best(self, bold: Bold) -> list[tuple[int, int]]:
        """The row and column of each entry to set in bold."""
        ends = {i: best for i, best in enumerate(directions(self.columns, bold)) if best}
        texts = self._texts() if ends else []
        groups = (
            list(map(itemgetter(*keys), self.rows)) if (keys := self._groups()) else [None] * len(self.rows)
        )
        places = []
        for i, best in ends.items():
            entries = {
                at: (x.mean if isinstance(x, Estimate) else float(x), _read(texts[at][i]))
                for at, x in enumerate(row[i] for row in self.rows)
                if _is_number(x)
            }
            places += [(at, i) for at in best_rows(entries, groups, best)]
        return places

    def _footnotes(self) -> list[str]:
        rough = {cell.units for row in self.rows for cell in row if isinstance(cell, RoughEstimate)}
        return [_ROUGH.format(" or ".join(sorted(rough)))] if rough else []

    def _is_text(self) -> list[bool]:
        return [any(isinstance(row[i], str | bool) for row in self.rows) for i in range(len(self.columns))]

    def __repr__(self) -> str:
        # Padded here, since Rich's own tables cut what does not fit the terminal that they guess at.
        from rich.cells import cell_len

        def pad(cell: str, width: int, is_text: bool) -> str:
            space = " " * (width - cell_len(cell))
            return cell + space if is_text else space + cell

        shown, is_text = self._shown(lambda cell: for_console(printable(cell))), self._is_text()
        widths = [max(map(cell_len, column)) for column in zip_longest(*shown, fillvalue="")]
        header, *rows = ("  ".join(map(pad, row, widths, is_text)).rstrip(" ") for row in shown)
        caption = [for_console(printable(self.caption))] if self.caption else []
        rule = for_console("─") * (sum(widths) + 2 * len(widths) - 2)
        return "\n".join([*caption, header, rule, *rows, *map(for_console, self._footnotes())])

    def _repr_html_(self) -> str:
        from html import escape

        header, *rows = self._shown(lambda cell: escape(printable(cell)))
        lines = [
            "<th>" + "</th><th>".join(header) + "</th>",
            *("<td>" + "</td><td>".join(row) + "</td>" for row in rows),
        ]
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        body += "".join(f'<tr><td colspan="{len(header)}">{note}</td></tr>' for note in self._footnotes())
        caption = f"<caption>{escape(printable(self.caption))}</caption>"
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{body}</table>'

    def to_markdown(self, *, bold: Bold = False) -> str:
        """The table in GitHub's Markdown, below its caption. `bold` is that of `to_latex`."""
        header, *rows = self._shown(for_markdown)
        for row, column in self._best(bold):
            rows[row][column] = f"**{rows[row][column]}**"
        rule = ["---" if is_text else "--:" for is_text in self._is_text()]
        lines = ["| " + " | ".join(row) + " |" for row in (header, rule, *rows)]
        lines += [f"\n{note}" for note in self._footnotes()]
        return "\n".join([for_markdown(self.caption), "", *lines] if self.caption else lines) + "\n"

    def _spanning(self, math: bool) -> list[str]:
        """LaTeX's lines that name what was swept, above a pivot's values."""
        cells, rules, start = [], "", 1
        for over, names in groupby(self.columns, lambda name: about(name).over):
            count = len(list(names))
            if over:
                cells.append(rf"\multicolumn{{{count}}}{{c}}{{{for_latex(units(spaced(over, math), math))}}}")
                rules += rf"\cmidrule(l){{{start}-{start + count - 1}}}"
            else:
                cells += [""] * count
            start += count
        return [" & ".join(cells) + r" \\", rules] if rules else []

    def to_latex(self, *, bold: Bold = False, math: bool = False) -> str:
        """A `tabular` environment. It needs the booktabs package.

        `bold=True` sets the best of each column in bold, with whatever ties with it as printed. A mapping from
        columns or measures to "min", "max" or None does so too, and says which end of those is best. In a sweep, the
        policies compete at each swept value. With `math`, what a label has between two `$` is maths.
        """
        math = flag("math", math)
        shown = self._shown(lambda text: for_latex(units(text, math)), numbers_for_latex, math)
        for row, column in self._best(bold):
            shown[row + 1][column] = rf"\textbf{{\boldmath {shown[row + 1][column]}}}"
        header, *rows = (" & ".join(row) + r" \\" for row in shown)
        align = "".join("l" if is_text else "r" for is_text in self._is_text())
        top = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", *self._spanning(math), header]
        lines = [*top, r"\midrule", *rows, r"\bottomrule"]
        caption = [f"% {printable(self.caption)}"] if self.caption else []
        caption += [f"% {note}" for note in self._footnotes()]
        return "\n".join([*caption, *lines, r"\end{tabular}"]) + "\n"

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column's values, unrounded. An estimate becomes two columns, `name` and `name_se`."""
        data: dict[str, list[Any]] = {}
        for i, name in enumerate(map(plain_name, self.columns)):
            cells = [row[i] for row in self.rows]
            data[name] = [cell.mean if isinstance(cell, Estimate) else cell for cell in cells]
            if any(isinstance(cell, Estimate) for cell in cells):
                data[f"{name}_se"] = [cell.se if isinstance(cell, Estimate) else None for cell in cells]
        return data

    def _records(self) -> list[dict[str, Any]]:
        """The rows for JSON, which has no NaN or infinity."""
        data = {
            name: [None if isinstance(x, float) and not np.isfinite(x) else x for x in values]
            for name, values in self.to_dict().items()
        }
        return [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]

    def to_csv(self, path: PathLike) -> None:
        """Write `to_dict` as UTF-8. Text that a spreadsheet would run gets a leading apostrophe."""
        import csv

        data, out = self.to_dict(), io.StringIO()
        for row in (data, *zip(*data.values(), strict=True)):
            csv.writer(out).writerow(for_spreadsheet(x) if isinstance(x, str) else x for x in row)
        write_text(path, out.getvalue())

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """`to_dict` as a data frame: by default from pandas, or from Polars if only that is installed."""
        import importlib.util

        names = [choice("library", library, ["pandas", "polars"])] if library else ["pandas", "polars"]
        for name in filter(importlib.util.find_spec, names):
            options = {"strict": False} if name == "polars" else {}
            return importlib.import_module(name).DataFrame(self.to_dict(), **options)
        raise ImportError(f"a frame needs {' or '.join(names)}; to_dict and to_csv do not")
