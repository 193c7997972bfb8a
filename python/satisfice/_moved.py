"""Keeps the pickles of earlier releases loading. They name the private modules that their classes were in."""

import importlib
import sys
from functools import partial
from types import ModuleType

# The public names that each old module held.
_PUBLIC = {
    "_arms": ("Arm", "Bernoulli", "Beta", "Empirical", "Exponential", "Gaussian", "Uniform"),
    "_measures": ("Measure", "Runs"),
    "_problem": ("Problem",),
    "_result": ("Result",),
    "_rule": ("Rng", "Rule", "Stats"),
    "_simulation": ("simulate",),
    "_storage": ("load",),
    "_sweep": ("Sweep", "sweep"),
    "_table": ("Estimate", "Table"),
    "_trace": ("Trace", "trace"),
}
# The private classes inside public objects: the old module and name, and the new ones.
_PRIVATE = {
    ("_pieces", "Piece"): ("._engine.outcome", "Outcome"),
    ("_plan", "Plan"): ("._engine.plan", "Plan"),
    ("_target", "Target"): ("._problems.target", "Target"),
}
_MOVED = _PRIVATE | {(old, name): (".", name) for old, names in _PUBLIC.items() for name in names}


def _find(old: str, name: str) -> object:
    if (old, name) not in _MOVED:
        raise AttributeError(name)
    module, name = _MOVED[old, name]
    return getattr(importlib.import_module(module, __package__), name)


def stand_in_for_old_modules() -> None:
    for old in {old for old, _ in _MOVED}:
        module = sys.modules[f"{__package__}.{old}"] = ModuleType(f"{__package__}.{old}")
        vars(module)["__getattr__"] = partial(_find, old)
