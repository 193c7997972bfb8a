"""Warnings that point at the user's own line, however deep in the package they arise."""

import sys
import warnings
from itertools import takewhile
from traceback import walk_stack


def warn_user(message: str) -> None:
    packages = (
        str(frame.f_globals.get("__name__")).partition(".")[0] for frame, _ in walk_stack(sys._getframe())
    )
    warnings.warn(message, stacklevel=1 + len(list(takewhile("satisfice".__eq__, packages))))
