"""Keeps users' text from being taken for markup, formulas or terminal commands."""

import re

from .._base.text import printable

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


def for_plot(text: str) -> str:
    return printable(text).replace("$", r"\$")


def for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", printable(text))


def for_latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in printable(text))


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" + text if risky and not re.fullmatch(r"[+-]\d+(\.\d+)?", text) else text
