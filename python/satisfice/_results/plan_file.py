"""The stored form of a plan, which the files of results and identifications share."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import limits
from .._base.archive import Archive, write_archive
from .._base.checks import flag, number, whole
from .._base.files import PathLike
from .._engine.plan import AnyPlan, make_plan
from .._policies.base import Floor
from .._problems.arms import Arm, Gaussian, rebuild
from .._problems.bars import read_bars
from .._problems.mdp import MDP
from .._problems.mdp.transitions import Transitions
from .._problems.problem import Problem
from .._problems.survival import Bar
from .._problems.tables import read_table
from .._problems.variation import Variation

_VARIATION = ("drift", "has_instances", "has_phases")
_BY_INSTANCE = "by instance"

Arrays = dict[str, NDArray[Any]]


def describe_plan(plan: AnyPlan) -> tuple[dict[str, Any], Arrays]:
    problem = plan.problem
    described, arrays = _describe_mdp(problem) if isinstance(problem, MDP) else _describe_arms(problem)
    settings = ["runs", "seed", "engine", "curves", "lenience", "delay", "batch", "floor"]
    simulation = {name: getattr(plan, name) for name in settings + ["measures"] * bool(plan.measures)}
    return {"problem": described, "simulation": simulation}, {"steps": plan.steps} | arrays


def _describe_mdp(mdp: MDP) -> tuple[dict[str, Any], Arrays]:
    return mdp._settings(), mdp._table._asdict()


def _read_mdp(archive: Archive, described: dict[str, Any]) -> MDP:
    pairs = archive.array("pairs", np.int64)
    successors = archive.array("successors", np.int64, pairs.size)
    states, actions = len(described["states"]), whole("actions", described["actions"], 1, limits.PAIRS)
    if min(pairs.min(), successors.min()) < 0 or max(pairs.max() // actions, successors.max()) >= states:
        raise ValueError("its transitions do not fit its states")
    chances, rewards = (archive.array(name, np.float64, pairs.size) for name in ("chances", "rewards"))
    return MDP._of(table=Transitions.of(pairs, successors, chances, rewards), **described)


def _describe_arms(problem: Problem) -> tuple[dict[str, Any], Arrays]:
    drawn = problem._drawn or problem
    families, values, weights = zip(*(arm._describe() for arm in drawn.arms), strict=True)
    arms = [
        {"name": name, "family": family, "values": value.size, "weights": weight.size}
        for name, family, value, weight in zip(problem.names, families, values, weights, strict=True)
    ]
    described: dict[str, Any] = {
        "arms": arms,
        "level": problem.level if isinstance(problem.level, float) else None,
        "minimize": problem.minimize,
        "noise": problem.noise,
        "within": problem._bar,
        "prices": problem.prices,
    }
    arrays: Arrays = {"values": np.concatenate(values), "weights": np.concatenate(weights)}
    if (bars := problem._bars) is not None:
        described["bars"] = {"minimize": bars.minimize, "censored": bars.censored}
        arrays["within"] = bars.within
    if (variation := drawn._variation) is not None:
        described["variation"] = {name: getattr(variation, name) for name in _VARIATION}
        arrays |= {"means": variation.means.ravel(), "levels": problem._levels, "starts": variation.starts}
        # What only some problems have is left out of the others, whose stored pieces go by a digest of all this.
        if variation.sds is not None:
            described["variation"]["has_sds"], arrays["sds"] = True, variation.sds.ravel()
    if len(problem._prices) > 1:
        described["prices"], arrays["prices"] = _BY_INSTANCE, problem._prices.ravel()
    return described, arrays


def _read_variation(
    archive: Archive, names: list[str], described: dict[str, Any], instances: int
) -> Variation:
    drift, has_instances, has_phases = (flag(name, described[name]) for name in _VARIATION)
    starts, means = archive.array("starts", np.int64), archive.array("means", np.float64)
    lists = np.count_nonzero(starts == 1)
    is_ordered = (starts[1:] > starts[:-1]) | (starts[1:] == 1)
    if (
        not (starts[0] == 1 and is_ordered.all() and starts.max() <= limits.HORIZON)
        or lists not in (1, instances)
        or starts.size == lists > 1
        or means.size != starts.size * len(names) * instances // lists
        or (instances > 1 and not has_instances)
        or (starts.size > 1 and not has_phases)
    ):
        raise ValueError("its means do not fit its instances and changes")
    variation = Variation(means.reshape(-1, len(names)), starts, drift, has_instances, has_phases)
    if not flag("has_sds", described.get("has_sds", False)):
        return variation
    sds = archive.array("sds", np.float64, instances * len(names)).reshape(instances, -1)
    read_table("sd", sds, names, variation)
    return replace(variation, sds=sds)


def _read_varied(archive: Archive, arms: dict[str, Arm], described: dict[str, Any]) -> Problem:
    levels = archive.array("levels", np.float64)
    variation = _read_variation(archive, list(arms), described["variation"], levels.size)
    level = levels if variation.has_instances else levels[0]
    problem = Problem._varied(arms, level, described["minimize"], described["noise"], variation)
    if variation.sds is not None and not all(isinstance(arm, Gaussian) for arm in problem.arms):
        raise ValueError("its standard deviations do not fit its arms")
    # Making the extremes puts the means through the checks of their family.
    if not problem._extremes or problem.at().arms != problem.arms:
        raise ValueError("its means do not fit its arms")
    return problem


def _read_threshold(archive: Archive, stored: Problem, described: dict[str, Any]) -> Problem:
    """`stored` has the arms that are drawn from, but the level and the noise of their chances."""
    within, minimize = archive.array("within", np.float64), flag("minimize", described["minimize"])
    bars = read_bars(within, described["censored"], minimize, stored._levels, stored.noise)
    if bars is None or stored._changes:
        raise ValueError("its bars do not fit its arms")
    drawn = Problem._varied(
        dict(zip(stored.names, stored.arms, strict=True)), 0, minimize, 1, stored._variation
    )
    return drawn._against(bars, stored.level, stored.noise)


def _read_arms(archive: Archive, described: dict[str, Any]) -> Problem:
    arms, bar, prices = described.pop("arms"), described.pop("within", None), described.pop("prices", None)
    bars = described.pop("bars", None)
    values, weights = (
        np.split(archive.array(name, np.float64, sum(sizes)), np.cumsum(sizes)[:-1])
        for name in ("values", "weights")
        for sizes in [[arm[name] for arm in arms]]
    )
    named = {
        arm["name"]: rebuild(arm["family"], *parts) for arm, *parts in zip(arms, values, weights, strict=True)
    }
    problem = (
        _read_varied(archive, named, described) if "variation" in described else Problem(named, **described)
    )
    if bars is not None:
        problem = _read_threshold(archive, problem, bars)
    if prices == _BY_INSTANCE:
        prices = archive.array("prices", np.float64, problem._first_means.size).reshape(-1, len(named))
    vars(problem)["_noise_was_given"] = None
    problem._of_shares(None if bar is None else Bar(number("within", bar[0]), flag("minimize", bar[1])))
    return problem._priced(prices)


def read_plan(archive: Archive) -> AnyPlan:
    described = dict(archive.header["problem"])
    problem = _read_mdp(archive, described) if "states" in described else _read_arms(archive, described)
    steps = archive.array("steps", np.int64)
    simulation = dict(archive.header["simulation"])
    if simulation.get("floor") is not None:
        baseline, alpha = simulation["floor"]
        simulation["floor"] = Floor(
            baseline if baseline is None else number("floor", baseline), number("alpha", alpha, 0, 1)
        )
    return make_plan(problem, {}, horizon=steps[-1], checkpoints=steps[:-1], **simulation)


def write_with_plan(
    path: PathLike,
    form: tuple[str, int],
    plan: AnyPlan,
    stream_version: int,
    header: dict[str, Any],
    arrays: Arrays,
) -> None:
    """`form` is the format and its version. `header` and `arrays` are what is particular to it."""
    described, shared = describe_plan(plan)
    stamp = {
        "format": form[0],
        "version": form[1],
        "written_by": _core.VERSION,
        "stream_version": stream_version,
    }
    write_archive(path, stamp | header | described, shared | arrays)


def read_stream_version(archive: Archive) -> int:
    return whole("stream_version", archive.header["stream_version"], 1, 2**32)
