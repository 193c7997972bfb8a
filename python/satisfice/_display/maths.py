"""Finds the maths in a label, for those who ask for it with `math=True`."""

import re

from .._base.text import brief, printable

_UNIT = re.compile(r"\\\$|\$(?:\\.|[^\\$])*\$|.", re.DOTALL)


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
    found = ["$" if unit == r"\$" else unit for unit in found]
    for unit in filter(is_maths, found):
        if cause := _fault(unit[1:-1]):
            raise bad_maths(label, cause)
    return tuple(found)


def _fault(formula: str) -> str | None:
    """What would break the text around it. Commands are not looked up, since a document may define its own."""
    if printable(formula) != formula:
        return r'it holds a control character; write a raw string, such as r"$\alpha$"'
    bare, depth = re.sub(r"\\.", "x", formula), 0
    if not bare.strip():
        return "there is nothing between two $"
    if special := re.search("[%#&]", bare):
        return rf"write \{special[0]} for {special[0]}"
    if script := re.search(r"([_^])\s*($|[_^}])", bare):
        return f"nothing follows {script[1]}"
    for char in bare:
        if (depth := depth + (char == "{") - (char == "}")) < 0:
            break
    return "its braces do not match" if depth else None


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
