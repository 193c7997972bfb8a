"""The library's messages name Python's arguments. This spells them as the user would have to type them."""

import ast
import json
import re
from typing import Any

from .options import LOG_KEYS

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"{_TEXT}|True|False|\[(?:{_TEXT}|[^\]'\"])*\]|\{{(?:{_TEXT}|[^}}'\"])*\}}"
# Users' text is quoted, and is left alone.
_ARGUMENT = re.compile(
    rf"(?<!\w)(?:{_TEXT})|(?:(?<=with )|(?<=give ))(?P<bare>failure_as)\b(?!=)"
    rf"|(?<= )(?P<name>{'|'.join(LOG_KEYS)}|prices|minimize|(?<=with )failure_as)=(?P<value>{_VALUE})?(?=(?P<more>[\d-])?)"
)


def as_flags(message: str) -> str:
    def spelled(match: re.Match[str]) -> str:
        if not (name := match["name"] or match["bare"]):
            return match[0]
        flag, value = "--" + name.replace("_", "-"), _value(match)
        if isinstance(value, bool):
            return flag if value else "--maximize"
        if value is None:
            return flag + " " * bool(match["more"] or match["value"]) + (match["value"] or "")
        return " ".join(f"{flag} {_quoted(item)}" for item in _items(name, value))

    return _ARGUMENT.sub(spelled, message)


def as_keys(message: str) -> str:
    """For an experiment file."""

    def spelled(match: re.Match[str]) -> str:
        return match[0] if (value := _value(match)) is None else f"{match['name']} = {_toml(value)}"

    return _ARGUMENT.sub(spelled, message)


def _value(match: re.Match[str]) -> Any:
    try:
        return ast.literal_eval(match["value"] or "None")
    except (ValueError, SyntaxError):
        return None


def _items(name: str, value: Any) -> list[str]:
    """One for each time that the flag is given."""
    if isinstance(value, dict):
        return [f"{key}={item}" for key, own in value.items() for item in _items(name, own)]
    items = list(map(str, value if isinstance(value, list) else [value]))
    return [",".join(items)] if name == "ok" and "," not in "".join(items) else items


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(own)}" for key, own in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
