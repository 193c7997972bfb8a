"""Finds the maths in a label, for those who ask for it with `math=True`. LaTeX or Matplotlib then judges it."""

import re

from .._base.text import brief, printable

_UNIT = re.compile(r"\\\$|\$(?:\\.|[^\\$])+\$|.", re.DOTALL)


def bad_maths(label: str, cause: str) -> ValueError:
    return ValueError(f"bad maths in the label {brief(label)}: {cause}")


def is_maths(unit: str) -> bool:
    return len(unit) > 1


def units(label: str, math: bool) -> tuple[str, ...]:
    r"""The label's characters. With `math`, each `$…$` is one unit, and `\$` is a dollar sign."""
    if not math:
        return tuple(label)
    found = _UNIT.findall(label)
    if "$" in found:
        raise bad_maths(label, r"a $ is not closed; write \$ for a dollar sign")
    if any(printable(unit) != unit for unit in filter(is_maths, found)):
        raise bad_maths(label, r'it holds a control character; write a raw string, such as r"$\alpha$"')
    return tuple("$" if unit == r"\$" else unit for unit in found)


def spaced(name: str, math: bool = False) -> str:
    """A name with spaces for its underscores, other than those of its maths."""
    if not math:
        return name.replace("_", " ")
    units(name, math)  # An error must name the label as it was typed.
    return "".join(" " if unit == "_" else unit for unit in _UNIT.findall(name))


def width(shown: str) -> int:
    """About how many characters wide a label of a plot is, once it has been escaped."""
    found = (unit if is_maths(unit) else "x" for unit in _UNIT.findall(shown))
    return sum(len(re.sub(r"[${}^_]", "", re.sub(r"\\([A-Za-z]+|.)", "x", unit))) for unit in found)
