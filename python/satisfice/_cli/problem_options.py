"""A problem from plain options, which the command line and experiment files share."""

from pathlib import Path
from typing import Any

from .. import _core
from .._base import limits
from .._base.checks import choice, whole
from .._problems.problem import Problem

_SHARED = ("level", "minimize", "noise")
_LOG_KEYS = ("arm", "reward", "within", "failed", "failure_as", "counts", "trials", "columns", "decimal")
# Each source of arms, and the options that go with it.
_SOURCES = {
    "means": ("family", "sd"),
    "random_arms": ("family", "sd", "instance"),
    "log": _LOG_KEYS,
}
RECIPE_KEYS = tuple(
    dict.fromkeys((*_SHARED, *_SOURCES, *(key for keys in _SOURCES.values() for key in keys)))
)


def build_problem(recipe: dict[str, Any], folder: Path = Path()) -> Problem:
    """A log's path is taken from `folder`."""
    options = {
        choice("problem key", key, RECIPE_KEYS): value for key, value in recipe.items() if value is not None
    }
    sources = [key for key in _SOURCES if key in options]
    if len(sources) != 1:
        raise ValueError(f"a problem needs exactly one of {', '.join(_SOURCES)}")
    if "level" not in options:
        raise ValueError("give the mean that is good enough as the level")
    given = options.pop(source := sources[0])
    for key in options.keys() - {*_SHARED, *_SOURCES[source]}:
        raise ValueError(f"{key} does not go with {source}")
    if source == "log":
        return Problem.from_log(folder / given, **options)
    if source == "random_arms":
        rng = _core.Rng(whole("instance", options.pop("instance", 0), 0, 2**63), limits.RUNS)
        given = [rng.uniform() for _ in range(whole("random_arms", given, 1, limits.ARMS))]
    if choice("family", options.pop("family", "gaussian"), ["gaussian", "bernoulli"]) == "gaussian":
        return Problem.gaussian(given, **options)
    if "sd" in options:
        raise ValueError("sd is for Gaussian arms")
    return Problem.bernoulli(given, **options)


def count_arms(recipe: dict[str, Any]) -> int | None:
    """Without building them. None for a log, and where `build_problem` would complain."""
    count = len(means) if isinstance(means := recipe.get("means"), list | dict) else recipe.get("random_arms")
    return int(count) if isinstance(count, int | float) and 1 <= count <= limits.ARMS else None
