"""Keeps users' text from being taken for markup, formulas or terminal commands."""

import re
from collections.abc import Iterable
from itertools import pairwise

from .._base.text import printable
from .maths import is_maths

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",  # The usual text fonts have no straight quote.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}
_IN_NUMBERS = {"-": "$-$", "±": r"$\pm$", "<": "$<$", "†": r"$\dagger$", "inf": r"$\infty$", "nan": "--"}


def for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", printable(text))


def for_plot(label: Iterable[str]) -> str:
    """`label` is plain text, or its `units`. Matplotlib's settings say which characters would be markup."""
    from matplotlib import rcParams

    if rcParams["text.usetex"]:
        return for_latex(label)
    dollar = r"\$" if rcParams["text.parse_math"] else "$"
    return "".join(unit if is_maths(unit) else printable(unit).replace("$", dollar) for unit in label)


def for_latex(label: Iterable[str]) -> str:
    """`label` is plain text, or its `units`."""
    shown = []
    for before, unit in pairwise(("", *label)):
        if unit == before and unit in "-,":  # TeX would join two into a dash or a low quote.
            shown.append(r"\textcompwordmark{}")
        shown += [unit] if is_maths(unit) else [_LATEX.get(char, char) for char in printable(unit)]
    return "".join(shown)


def numbers_for_latex(text: str) -> str:
    """True minus signs and powers of ten. The digits stay in the font of the text."""

    def typeset(match: re.Match[str]) -> str:
        if match[1]:
            return rf"${{\times}}$10$^{{{int(match[1])}}}$"
        return _IN_NUMBERS[match[0]]

    return re.sub(r"e([+-]\d+)|[-±<†]|inf|nan", typeset, text)


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" + text if risky and not re.fullmatch(r"[+-]\d+(\.\d+)?", text) else text
