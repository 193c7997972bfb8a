"""Experiment files: see docs/sweeps.md."""

import math
import re
import tomllib
from itertools import product
from pathlib import Path
from typing import Any

from .._base import limits
from .._base.checks import choice
from .._base.files import check_format
from .._base.text import brief
from .._engine.outcome import layout, size_in_bytes
from .._engine.plan import make_plan
from .._policies import label_policies
from .._problems.arms import Empirical
from .._problems.problem import Problem
from .._run.sweep import plan_cells, sweep
from .._run.varied import VARIABLE
from .problem_options import RECIPE_KEYS, build_problem, count_arms

_FORMAT, _VERSION = "satisfice experiment", 1
_SIMULATION = (
    "horizon",
    "runs",
    "seed",
    "checkpoints",
    "curves",
    "lenience",
    "floor",
    "measures",
    "delay",
    "batch",
    "engine",
)
_BYTES_PER_ARM = 400  # Of a problem: the arm, its name, and the core's copy.
KEYS = ("version", "policies", "problem", "sweep", *_SIMULATION)
# Comments and the four kinds of string. One that is never closed matches too, or the search would start over.
_TEXT = re.compile(
    r"""\#[^\n]* | \"{3}(?:\\.|[^\\])*?(?:\"{3,5}|\\?\Z) | '{3}.*?(?:'{3,5}|\Z) | "(?:\\.|[^"\\\n])*"? | '[^'\n]*'?""",
    re.DOTALL | re.VERBOSE,
)


def read_experiment(path: Path, **overrides: Any) -> dict[str, Any]:
    """The arguments of `sweep`. There is no `over` if the file sweeps nothing."""
    try:
        arguments = _arguments(_parse(path) | overrides, path.parent)
        if "horizon" in overrides and callable(arguments["horizon"]):
            raise ValueError("it sweeps the horizon, so leave out --horizon")
        _check_plans(arguments)
    except (ValueError, TypeError) as error:
        raise ValueError(f"cannot use {str(path)!r}: {error}") from None
    return arguments


def _parse(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(limits.EXPERIMENT_BYTES + 1)
    if len(data) > limits.EXPERIMENT_BYTES:
        raise ValueError(f"it is larger than the limit of {limits.EXPERIMENT_BYTES:,} bytes")
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    try:
        # The parser's time grows with the square of a dotted key's length.
        if any(part.count(".") > 100 for part in re.split(r"[,=\n]", _TEXT.sub("", text))):
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _table(document: dict[str, Any], name: str) -> dict[str, Any]:
    table = document.get(name, {})
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table, written [{name}]")
    return table


def _arguments(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    check_format({"format": _FORMAT, "version": document.get("version", 1)}, _FORMAT, _VERSION)
    for key in document:
        choice("key", key, KEYS)
    for key in ("horizon", "policies", "problem"):
        if key not in document and (key != "horizon" or key not in _table(document, "sweep")):
            raise ValueError(f"it needs the key {key}")
    arguments = {key: document[key] for key in _SIMULATION if key in document}
    recipe, swept, policies = _table(document, "problem"), _table(document, "sweep"), document["policies"]
    for key in recipe.keys() & set(KEYS):
        raise ValueError(f"{key} belongs at the top of the file, before [problem]")
    if not swept:
        return arguments | {"problems": [build_problem(recipe, folder)], "policies": policies}
    points, policies = _points(swept), [policies] if isinstance(policies, str) else policies
    if not isinstance(policies, list | dict):
        raise ValueError("policies must be a list, or a table of labels")
    labelled = policies if isinstance(policies, dict) else {str(text): text for text in policies}
    marks = re.compile("|".join(re.escape(f"{{{name}}}") for name in swept))
    marked = {label: str(text) for label, text in labelled.items() if marks.search(str(text))}
    if marked:
        arguments["varying"] = lambda key: {
            label: marks.sub(lambda mark: str(points[key][mark[0][1:-1]]), text)
            for label, text in marked.items()
        }
    for name in swept:
        is_marked = any(f"{{{name}}}" in text for text in marked.values())
        if name not in (*RECIPE_KEYS, *VARIABLE) and not is_marked:
            raise ValueError(
                f"{brief(name)} is swept, but is neither horizon, delay, batch, a key of [problem] "
                f"nor in a policy as {{{name}}}"
            )
        # A policy's placeholder may have the name of a setting, which then stays as it is, if it has a value.
        if name in VARIABLE and (not is_marked or (name == "horizon" and name not in document)):
            arguments[name] = lambda key, name=name: points[key][name]
    fixed = {label: text for label, text in labelled.items() if label not in marked}
    policies = fixed if isinstance(policies, dict) else list(fixed.values())
    # Points that differ only in other keys share a problem.
    changes = {
        key: {name: x for name, x in point.items() if name in RECIPE_KEYS} for key, point in points.items()
    }
    recipes = {repr(change): recipe | change for change in changes.values()}
    readings: dict[str, Any] = {}
    first, *others = recipes.values()
    built, start = [build_problem(first, folder, readings)], next(iter(points))
    settings = {name: x(start) if name in VARIABLE and callable(x) else x for name, x in arguments.items()}
    _check_size(built[0], [first, *others], len(labelled) * len(points) // len(recipes), policies, settings)
    built += [build_problem(other, folder, readings) for other in others]
    problems = dict(zip(recipes, built, strict=True))
    return arguments | {
        "problems": {key: problems[repr(change)] for key, change in changes.items()},
        "policies": policies,
        "over": tuple(swept) if len(swept) > 1 else next(iter(swept)),
    }


def _points(swept: dict[str, Any]) -> dict[Any, dict[str, Any]]:
    """Every combination of the lists in [sweep], under its key in the sweep."""
    sizes = [len(values) if isinstance(values, list) else 0 for values in swept.values()]
    if len(sizes) > limits.SWEPT_KEYS or not 0 < math.prod(sizes) <= limits.SWEEP:
        raise ValueError(
            f"[sweep] takes up to {limits.SWEPT_KEYS} keys, each with a list of values, "
            f"and 1 to {limits.SWEEP:,} combinations"
        )
    keys = [[str(x) if isinstance(x, list | dict) else x for x in values] for values in swept.values()]
    for name, own in zip(swept, keys, strict=True):
        if len(set(own)) < len(own):
            raise ValueError(f"the values of {brief(name)} must differ")
    return {
        key if len(swept) > 1 else key[0]: dict(zip(swept, values, strict=True))
        for key, values in zip(product(*keys), product(*swept.values()), strict=True)
    }


def _check_plans(arguments: dict[str, Any]) -> None:
    """`sweep` would refuse the same, but could not name the file. The command line may yet add policies."""
    settings = (sweep.__kwdefaults__ or {}) | arguments
    fixed = label_policies(arguments["policies"], may_be_empty=True)
    plan_cells(fixed=fixed, **{key: settings[key] for key in ("problems", "over", "varying", *_SIMULATION)})


def _check_size(
    first: Problem, recipes: list[dict[str, Any]], results: int, policies: Any, arguments: dict[str, Any]
) -> None:
    """Judges all problems by the first, since building them can take minutes. Each has so many `results`."""
    settings = (sweep.__kwdefaults__ or {}) | arguments
    plan = make_plan(
        first, label_policies(policies, may_be_empty=True), **{key: settings[key] for key in _SIMULATION}
    )
    arms = [count_arms(recipe) or len(first.arms) for recipe in recipes]
    size = results * sum(
        size_in_bytes(layout(count, plan.runs, plan.steps.size, plan.curves, plan.columns, {}))
        for count in arms
    )
    # A problem from a log holds its values twice, here and in the core.
    resampled = sum(2 * arm.values.nbytes for arm in first.arms if isinstance(arm, Empirical))
    size += (
        16 * first._phase_means.size * len(recipes) + _BYTES_PER_ARM * sum(arms) + resampled * len(recipes)
    )
    limits.check_memory(size, "the sweep", "ask for fewer values, arms or runs")
