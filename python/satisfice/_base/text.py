"""Users' text and numbers, as messages and tables show them."""

import re
import reprlib
from collections.abc import Callable, Iterable

import numpy as np

# Control characters, line breaks, what reverses the text after it, and halves of surrogate pairs.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ESCAPE = re.compile(r"\\(\\|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})")

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def printable(text: str) -> str:
    """What could move or garble the text around it becomes a visible escape. All else stays as typed."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def spelled_out(value: object) -> str:
    """Short, and with odd spaces and joiners escaped: for a name that looks like another and is not."""
    if isinstance(value, int) and abs(value) > 10**40:
        return "a huge number"
    return _SHORT.repr(value.item() if isinstance(value, np.generic) else value)


def brief(value: object) -> str:
    """A value as a message may show it: short and printable."""
    shown = spelled_out(value)
    if not isinstance(value, str):
        return shown
    return printable(_ESCAPE.sub(lambda m: m[0] if m[1] == "\\" else chr(int(m[1][1:], 16)), shown))


def listing(names: Iterable[str], most: int = 20, show: Callable[[str], str] = brief) -> str:
    shown = [show(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_typed(value: float, separator: str = "") -> str:
    """All the digits of a number that a person could have typed, and six of any other."""
    typed = float(f"{value:.12g}") == float(f"{value:.15g}")
    return f"{value:{separator}.{12 if typed else 6}g}"
