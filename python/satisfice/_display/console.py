"""Keeps what is printed within what the output can encode, which may be Windows-1252 or ASCII."""

import locale
import sys

_PLAIN = {
    "─": "-", "±": "+/-", "−": "-", "×": "x", "·": "*", "…": "...", "⁺": "+", "†": "!",
    "α": "alpha", "δ": "delta", "ε": "epsilon", "μ": "mu", "ψ": "psi",
}  # fmt: skip
_IN_EVERY_TABLE = "─±†"


def _encodes(text: str, encoding: str) -> bool:
    return text.encode(encoding, "replace").decode(encoding) == text


def _fit(char: str, encoding: str) -> str:
    # On Windows the console takes anything, and a file that is opened with no encoding does not.
    if _encodes(char, encoding) and (
        char not in _IN_EVERY_TABLE or _encodes(char, locale.getpreferredencoding(False))
    ):
        return char
    return _PLAIN.get(char) or char.encode("ascii", "backslashreplace").decode()


def for_console(text: str) -> str:
    """A symbol that standard output lacks gets a plain stand-in, and any other character an escape."""
    if text.isascii():
        return text
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.translate({ord(char): _fit(char, encoding) for char in set(text)})
