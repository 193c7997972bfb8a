"""A problem from plain options, which the command line and experiment files share."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import choice, whole
from .._base.text import brief
from .._problems.problem import Problem, problem_of_family
from . import options as o

_BYTES_PER_MEAN = 24  # Of an instance: as drawn, in the problem, and in the core.
_SHARED = ("level", "minimize", "noise", "within", "censored", "prices")
# Each source of arms, and the options that go with it.
_SOURCES = {
    "means": ("family", "sd"),
    "changing": ("family", "sd", "drift"),
    "random_arms": ("family", "sd", "instance", "instances"),
    "log": (*o.LOG_KEYS, "failure_as"),
}
RECIPE_KEYS = tuple(
    dict.fromkeys((*_SHARED, *_SOURCES, *(key for keys in _SOURCES.values() for key in keys)))
)


def build_problem(
    recipe: dict[str, Any], folder: Path = Path(), readings: dict[str, Any] | None = None
) -> Problem:
    """A log's path is taken from `folder`. `readings` keeps the last log, for the next problem of a sweep."""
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
        from .._logs import Kept

        paths = [folder / path for path in (given if isinstance(given, list) else [given])]
        return Problem.from_log(Kept(paths, {} if readings is None else readings), **options)
    if source == "changing":
        if options.pop("censored", False):
            raise ValueError("censored needs arms that stand still")
        return Problem.changing(_by_step(given), **options)
    if source == "random_arms":
        given = _random_means(given, options.pop("instance", 0), options.pop("instances", None))
    if isinstance(given, np.ndarray) or (
        isinstance(given, list) and any(isinstance(row, list) for row in given)
    ):
        return Problem.instances(given, **options)
    return problem_of_family(given, **options)


def problem_from_flags(given: dict[str, Any]) -> Problem:
    """From a command's parameters."""
    if (not given["file"]) == (given["means"] is None):
        files = [
            f"; {brief(str(path))} was taken for a file, so part a list with commas"
            for path in given["file"] or ()
        ]
        raise ValueError("give either a file or --means, such as --means 0.2,0.5,0.9" + "".join(files[:1]))
    if given["level"] is None:
        raise ValueError("give the mean that is good enough with --level")
    recipe = (
        {key: given.get(key) for key in RECIPE_KEYS}
        | dict(o.log_options(given))
        | {"log": given["file"] or None}
    )
    if given["means"] is not None:
        recipe["means"] = o.numbers("--means", given["means"])
    if (prices := given.get("prices")) is not None:
        is_list = given["means"] is not None and "=" not in prices
        if not is_list and re.fullmatch(r"[\d. ]+(,[\d. ]+)+", prices):
            raise ValueError("with a log, give --prices as ARM=PRICE,... or as the name of a column")
        recipe["prices"] = (o.numbers if is_list else o.column_or_numbers)("--prices", prices)
    for key in ("sd", "within"):
        # A repeated --within goes on with the list.
        text = ",".join(given[key]) if isinstance(given[key], list) else given[key]
        if isinstance(text, str):
            recipe[key] = (o.numbers if "," in text else o.number)(f"--{key}", text)
    return build_problem(recipe)


def _by_step(phases: Any) -> Any:
    """A key of a TOML table is text. A list has such a table for each instance."""
    if isinstance(phases, list) and phases and all(isinstance(table, dict) for table in phases):
        return [_by_step(table) for table in phases]
    if not isinstance(phases, dict):
        raise ValueError(
            "changing must be a table from steps to means, as in {1 = [0.2, 0.9], 501 = [0.9, 0.2]}"
        )
    by_step = {
        int(key) if re.fullmatch(r"\d(_?\d){0,20}", key) else key: means for key, means in phases.items()
    }
    if len(by_step) < len(phases):
        raise ValueError("changing names a step twice")
    return by_step


def _random_means(arms: Any, first: Any, instances: Any) -> Any:
    """One problem's, or a row for each of so many from the `first` on."""
    arms, first = whole("random_arms", arms, 1, limits.ARMS), whole("instance", first, 0, 2**63)
    count = 1 if instances is None else whole("instances", instances, 1, limits.RUNS)
    limits.check_memory(_BYTES_PER_MEAN * count * arms, "the means", "ask for fewer instances")
    streams = (_core.Rng(first + row, limits.RUNS) for row in range(count))
    means = np.fromiter((rng.uniform() for rng in streams for _ in range(arms)), float, count * arms)
    return means.tolist() if instances is None else means.reshape(count, arms)


def count_arms(recipe: dict[str, Any]) -> int | None:
    """Without building them. None for a log or for changes, and where `build_problem` would complain."""
    if isinstance(means := recipe.get("means"), list) and means and isinstance(means[0], list):
        means = means[0]
    count = len(means) if isinstance(means, list | dict) else recipe.get("random_arms")
    return int(count) if isinstance(count, int | float) and 1 <= count <= limits.ARMS else None
