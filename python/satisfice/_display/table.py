"""One table, shown as text, Markdown, LaTeX, HTML, CSV or a frame."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._base.checks import Floats, choice
from .._base.files import PathLike, write_text
from .._base.text import as_typed, printable
from .console import for_console
from .escapes import for_latex, for_markdown, for_spreadsheet


class Estimate(NamedTuple):
    """A mean over runs, and its standard error (NaN for a single run)."""

    mean: float
    se: float

    def __str__(self) -> str:
        return for_console(self._text())

    def _text(self) -> str:
        if not self.se > 1e-12 * abs(self.mean):
            return _number(self.mean) + ("" if math.isnan(self.se) else " ± 0")
        decimals = 1 - math.floor(math.log10(self.se))
        if not -9 <= decimals <= 7:
            return f"{self.mean:.4g} ± {self.se:.2g}"
        return f"{self.mean:,.{max(decimals, 0)}f} ± {self.se:,.{max(decimals, 0)}f}"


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
        return cell._text()
    return "" if cell is None else _number(cell) if isinstance(cell, float | int) else str(cell)


def _show_keys(keys: list[Cell]) -> list[str]:
    """The first column names the rows, so its numbers are never rounded into one another."""
    numbers = {key for key in keys if isinstance(key, float)}
    apart = len(set(map(as_typed, numbers))) == len(numbers)

    def show(key: Cell) -> str:
        if isinstance(key, bool) or not isinstance(key, float | int):
            return _show(key)
        return as_typed(key, ",") if apart and isinstance(key, float) else f"{key:,}"

    return list(map(show, keys))


@dataclass(frozen=True, repr=False)
class Table:
    """Named `columns` and their `rows`. Print it, or export it with one of the `to_` methods."""

    columns: list[str]
    rows: list[list[Cell]]
    caption: str = ""

    def _shown(self, escape: Callable[[str], str]) -> list[list[str]]:
        header = [escape(name.replace("_", " ")) for name in self.columns]
        keys = _show_keys([row[0] if row else None for row in self.rows])
        return [
            header,
            *([*map(escape, [key, *map(_show, row[1:])])] for key, row in zip(keys, self.rows, strict=True)),
        ]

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
        return "\n".join([*caption, header, for_console("─") * (sum(widths) + 2 * len(widths) - 2), *rows])

    def _repr_html_(self) -> str:
        from html import escape

        header, *rows = self._shown(lambda cell: escape(printable(cell)))
        lines = [
            "<th>" + "</th><th>".join(header) + "</th>",
            *("<td>" + "</td><td>".join(row) + "</td>" for row in rows),
        ]
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        caption = f"<caption>{escape(printable(self.caption))}</caption>"
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{body}</table>'

    def to_markdown(self) -> str:
        """The table in GitHub's Markdown, below its caption."""
        header, *rows = self._shown(for_markdown)
        rule = ["---" if is_text else "--:" for is_text in self._is_text()]
        lines = ["| " + " | ".join(row) + " |" for row in (header, rule, *rows)]
        return "\n".join([for_markdown(self.caption), "", *lines] if self.caption else lines) + "\n"

    def to_latex(self) -> str:
        """A `tabular` environment. It needs the booktabs package."""
        header, *rows = (" & ".join(row) + r" \\" for row in self._shown(for_latex))
        align = "".join("l" if is_text else "r" for is_text in self._is_text())
        lines = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        caption = [f"% {printable(self.caption)}"] if self.caption else []
        return "\n".join([*caption, *lines, r"\end{tabular}"]) + "\n"

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column's values, unrounded. An estimate becomes two columns, `name` and `name_se`."""
        data: dict[str, list[Any]] = {}
        for i, name in enumerate(self.columns):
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
