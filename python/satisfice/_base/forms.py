"""The text form `name:key=value,key=value`, which policies and families of arms share."""

from collections.abc import Collection
from typing import Any

from .checks import choice


def read_options(name: str, text: str, known: Collection[str]) -> dict[str, Any]:
    """`text` is what follows the colon. A value is a number if it can be, and else text."""
    options: dict[str, Any] = {}
    for item in filter(str.strip, text.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        key = choice(f"{name} option", key.replace("-", "_"), known)
        if not equals:
            raise ValueError(f"{name}: write the option as {key}=VALUE")
        if key in options:
            raise ValueError(f"{name}: {key} is given twice")
        try:
            options[key] = float(value)
        except ValueError:
            options[key] = value
    return options
