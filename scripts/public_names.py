"""Writes tests/data/public.txt, the list of public names and signatures that the tests hold us to."""

import dataclasses
import inspect
import types
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import satisfice as sf
import typer
from satisfice._cli import app, experiment, problem_options
from satisfice._identify.question import GOALS, TESTS
from satisfice._identify.result import _MEASURES
from satisfice._logs import LogOptions
from satisfice._policies.mdp import LEARNERS
from satisfice._policies.samplers import SAMPLERS

ROOT = Path(__file__).resolve().parent.parent
GETTERS = types.GetSetDescriptorType | types.MemberDescriptorType
# Only the package makes these, so their constructors are not public.
RETURNED = {
    "Advice",
    "Arm",
    "ArmStatus",
    "Call",
    "Counts",
    "Identification",
    "Measure",
    "Result",
    "Rng",
    "Runs",
    "Searches",
    "Stats",
    "Status",
    "Trace",
}


class Entry(NamedTuple):
    signature: str
    doc: str


def signature(thing: Any) -> str:
    """Without annotations, which read differently in each Python and NumPy."""
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def members(name: str, kind: type) -> Iterator[Entry]:
    own = {
        key: value
        for base in kind.__mro__[::-1]
        if "satisfice" in base.__module__
        for key, value in vars(base).items()
    }
    # Those of a Rust class come in another order in each process.
    getters = sorted(key for key, value in own.items() if isinstance(value, GETTERS) and value.__doc__)
    for key in [*getters, *(key for key in own if key not in getters)]:
        value = own[key]
        if key.startswith("_"):
            continue
        if isinstance(value, property | cached_property) or key in getters:
            yield Entry(f"{name}.{key}", inspect.getdoc(value) or "")
        elif inspect.isroutine(value):
            yield Entry(
                f"{name}.{key}{signature(getattr(kind, key))}", inspect.getdoc(getattr(kind, key)) or ""
            )


def entries(module: Any = sf, prefix: str = "") -> Iterator[Entry]:
    # `http` needs an extra, so it is not among the names that a star imports.
    things = {name: getattr(module, name) for name in [*module.__all__, *["http"] * (module is sf)]}
    for name in sorted(
        things, key=lambda name: (inspect.ismodule(things[name]), inspect.isclass(things[name]), name.lower())
    ):
        thing = things[name]
        plain = inspect.ismodule(thing) or name in RETURNED or name in ("Rule", "Learner")
        yield Entry(prefix + name + ("" if plain else signature(thing)), inspect.cleandoc(thing.__doc__))
        if inspect.ismodule(thing):
            yield from entries(thing, f"{name}.")
        elif inspect.isclass(thing) and (thing is sf.Arm or not issubclass(thing, sf.Arm)):
            yield from members(name, thing)


def words_of_identify() -> list[str]:
    """A sampler's class is private, but users type its name and options."""
    lines = [f"sampler {name}{signature(kind)}" for name, kind in SAMPLERS.items()]
    words = {"goal": GOALS, "test": TESTS, "measure": _MEASURES}
    return lines + [f"identify {what} {word}" for what, choices in words.items() for word in choices]


def surface() -> list[str]:
    """Every name that a user's program, command line or experiment file can depend on."""
    lines = [entry.signature for entry in entries()]
    for name in sorted(RETURNED):
        if dataclasses.is_dataclass(kind := getattr(sf, name)):
            lines += [f"{name}.{field.name}" for field in dataclasses.fields(kind) if field.name[0] != "_"]
    lines += [f"policy {kind.name}" for kind in sf._policies.POLICIES.values()]
    lines += [f"learner {name}{signature(kind)}" for name, kind in LEARNERS.items()]
    for name, command in typer.main.get_command(app).commands.items():
        lines += [f"satisfice {name} {flag}" for parameter in command.params for flag in parameter.opts]
    lines += [f"log option {key}" for key in LogOptions.__annotations__]
    lines += [
        f"experiment {key}"
        for key in (*experiment.KEYS, *(f"problem.{key}" for key in problem_options.RECIPE_KEYS))
    ]
    return lines + words_of_identify()


if __name__ == "__main__":
    (ROOT / "tests/data/public.txt").write_text("\n".join(surface()) + "\n", encoding="utf-8")
