"""Imports a library that only an extra brings."""

import importlib
import importlib.util
from typing import Any


def extra(name: str, module: str, feature: str) -> Any:
    if importlib.util.find_spec(module) is None:
        raise ImportError(
            f"{feature} needs {module}; run pip install {module}, or install satisfice's extra [{name}]"
        )
    return importlib.import_module(module)
