"""The file format of a result: see docs/formats.md."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.archive import Archive, read_archive, write_archive
from .._base.checks import whole
from .._base.files import PathLike
from .._engine.outcome import Piece, layout
from .._engine.plan import Plan, make_plan
from .._problems.arms import rebuild
from .._problems.problem import Problem
from .measures import Runs
from .result import Result

FORMAT, VERSION = "satisfice result", 1

Arrays = dict[str, NDArray[Any]]


def describe_plan(plan: Plan) -> tuple[dict[str, Any], Arrays]:
    problem = plan.problem
    families, values, weights = zip(*(arm._describe() for arm in problem.arms), strict=True)
    arms = [
        {"name": name, "family": family, "values": value.size, "weights": weight.size}
        for name, family, value, weight in zip(problem.names, families, values, weights, strict=True)
    ]
    header = {
        "problem": {
            "arms": arms,
            "level": problem.level,
            "minimize": problem.minimize,
            "noise": problem.noise,
        },
        "simulation": {
            name: getattr(plan, name) for name in ("runs", "seed", "engine", "curves", "lenience")
        },
    }
    return header, {"steps": plan.steps, "values": np.concatenate(values), "weights": np.concatenate(weights)}


def _read_plan(archive: Archive) -> Plan:
    described = dict(archive.header["problem"])
    arms = described.pop("arms")
    values, weights = (
        np.split(archive.array(name, np.float64, sum(sizes)), np.cumsum(sizes)[:-1])
        for name in ("values", "weights")
        for sizes in [[arm[name] for arm in arms]]
    )
    named = {
        arm["name"]: rebuild(arm["family"], *parts) for arm, *parts in zip(arms, values, weights, strict=True)
    }
    steps = archive.array("steps", np.int64)
    simulation = archive.header["simulation"]
    return make_plan(Problem(named, **described), {}, horizon=steps[-1], checkpoints=steps[:-1], **simulation)


def piece_arrays(piece: Piece, prefix: str = "") -> Arrays:
    return {prefix + name: array for name, array in piece._asdict().items() if array.size}


def read_piece(archive: Archive, plan: Plan, runs: int, prefix: str = "") -> Piece:
    return Piece._make(
        archive.array(prefix + name, dtype, size) if size else np.empty(0, dtype)
        for name, (dtype, size) in layout(plan, runs).items()
    )


def save_result(result: Result, path: PathLike) -> None:
    described, arrays = describe_plan(result._plan)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": _core.VERSION,
        "stream_version": result.stream_version,
        "policies": [{"label": label, "options": runs.options} for label, runs in result.items()],
    }
    for index, runs in enumerate(result.values()):
        arrays |= piece_arrays(runs._piece, f"{index}.")
    write_archive(path, header | described, arrays)


def load(path: PathLike) -> Result:
    """Read a result that `Result.save` wrote. The file holds no code, and none is run."""
    with read_archive(path, FORMAT, VERSION) as archive:
        plan, runs = _read_plan(archive), {}
        for index, policy in enumerate(archive.header["policies"]):
            options = {"name": policy["options"]["name"], **policy["options"]}
            runs[str(policy["label"])] = Runs(
                plan, options, read_piece(archive, plan, plan.runs, f"{index}.")
            )
        if not runs:
            raise ValueError("it holds no policy")
        return Result(plan, runs, whole("stream_version", archive.header["stream_version"], 1, 2**32))
