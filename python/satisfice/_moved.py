"""Keeps the pickles of earlier releases loading. They name the private modules that their classes were in."""

import importlib
import sys
from functools import partial
from types import ModuleType

# Each old module: what a pickle can name in it, and where that is now. A bare name is public.
_MOVED = {
    "_arms": ["Arm", "Bernoulli", "Beta", "Empirical", "Exponential", "Gaussian", "Uniform"],
    "_measures": ["Measure", "Runs"],
    "_pieces": ["._engine.outcome:Piece"],
    "_plan": ["._engine.plan:Plan"],
    "_problem": ["Problem"],
    "_result": ["Result"],
    "_rule": ["Rng", "Rule", "Stats"],
    "_simulation": ["simulate"],
    "_storage": ["load"],
    "_sweep": ["Sweep", "sweep"],
    "_table": ["Estimate", "Table"],
    "_target": ["._problems.target:Target"],
    "_trace": ["Trace", "trace"],
}


def _find(places: list[str], wanted: str) -> object:
    for module, _, name in (place.rpartition(":") for place in places):
        if name == wanted:
            return getattr(importlib.import_module(module or ".", __package__), name)
    raise AttributeError(wanted)


def stand_in_for_old_modules() -> None:
    for old, places in _MOVED.items():
        module = sys.modules[f"{__package__}.{old}"] = ModuleType(f"{__package__}.{old}")
        vars(module)["__getattr__"] = partial(_find, places)
