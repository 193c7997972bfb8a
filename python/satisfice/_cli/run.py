"""`satisfice run`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .._checks import choice
from .._files import make_folder
from .._problem import Problem
from .._result import Result
from .._simulation import simulate
from . import options as o

DEFAULT_POLICIES = ["sat-ucb", "sat-ucb-plus:explore=fraction", "ucb1"]


def run(
    file: Annotated[Path | None, Argument(help="A log to resample (CSV).")] = None,
    means: Annotated[
        str | None, Option(metavar="M,M,...", help="The arms' means, instead of a file.")
    ] = None,
    family: Annotated[str | None, Option(metavar="gaussian|bernoulli", help="[default: gaussian]")] = None,
    sd: Annotated[str | None, Option(metavar="SD[,SD,...]", help="Of Gaussian arms. [default: 1]")] = None,
    level: Annotated[float | None, Option(help="The mean that is good enough.")] = None,
    minimize: o.Minimize = False,
    noise: Annotated[
        float | None, Option(help="The scale that policies assume. [default: largest sd]")
    ] = None,
    policy: Annotated[list[str] | None, Option(help="Repeat to compare; see 'satisfice policies'.")] = None,
    horizon: Annotated[str, Option(metavar="STEPS", help="Steps in a run.")] = "10000",
    runs: Annotated[str, Option(metavar="COUNT", help="Runs of each policy.")] = "1000",
    seed: o.Seed = None,
    checkpoints: Annotated[str, Option(metavar="COUNT|STEP,...|log", help="Where curves are kept.")] = "100",
    engine: Annotated[str, Option(metavar="fast|reference")] = "fast",
    threads: o.Threads = None,
    arm: o.ArmColumn = None,
    reward: o.Reward = None,
    within: o.Within = None,
    failed: o.Failed = None,
    failure_as: o.FailureAs = None,
    counts: o.Counts = None,
    trials: o.Trials = None,
    columns: o.Columns = None,
    decimal: o.Decimal = None,
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Compare policies on a list of means, or on a log."""
    given = dict(locals())
    problem = _problem(given)
    folder = None if out is None else make_folder(out)
    result = simulate(
        problem,
        policy or DEFAULT_POLICIES,
        horizon=o.count("--horizon", horizon),
        runs=o.count("--runs", runs),
        seed=seed,
        checkpoints=_checkpoints(checkpoints),
        engine=given["engine"],
        threads=threads,
    )
    if as_json:
        o.print_json(_summary(result))
    else:
        print(result, *[result.differences()] * (len(result) > 1), sep="\n\n")
    if folder is not None:
        _write(result, folder)
        if not as_json:
            print(f"\nWrote result.npz, summary.csv, curves.csv and regret.png to {str(folder)!r}")


def _refuse(given: dict[str, Any], names: list[str], reason: str) -> None:
    for name in names:
        if given[name] is not None:
            raise ValueError(f"--{name.replace('_', '-')} {reason}")


def _problem(given: dict[str, Any]) -> Problem:
    if (given["file"] is None) == (given["means"] is None):
        raise ValueError("give either a file or --means, such as --means 0.2,0.5,0.9")
    if given["level"] is None:
        raise ValueError("give the mean that is good enough with --level")
    shared = {name: given[name] for name in ("level", "minimize", "noise")}
    for_logs: dict[str, Any] = {
        "within": given["within"],
        "failure_as": given["failure_as"],
        **o.log_options(given),
    }
    if given["file"] is not None:
        _refuse(given, ["family", "sd"], "goes with --means, not with a file")
        return Problem.from_log(given["file"], **shared, **for_logs)
    _refuse(given, list(for_logs), "goes with a log, not with --means")
    means = o.numbers("--means", given["means"])
    if choice("family", given["family"] or "gaussian", ["gaussian", "bernoulli"]) == "bernoulli":
        _refuse(given, ["sd"], "is for Gaussian arms")
        return Problem.bernoulli(means, **shared)
    sds = o.numbers("--sd", given["sd"] or "1")
    return Problem.gaussian(means, sd=sds[0] if len(sds) == 1 else sds, **shared)


def _checkpoints(text: str) -> Any:
    if text == "log":
        return text
    return o.numbers("--checkpoints", text) if "," in text else o.count("--checkpoints", text)


def _summary(result: Result) -> dict[str, Any]:
    problem = result.problem
    return {
        "arms": dict(zip(problem.names, problem.means.tolist(), strict=True)),
        **{name: getattr(problem, name) for name in ("level", "minimize", "noise", "case")},
        **{name: getattr(result, name) for name in ("horizon", "runs", "seed", "engine", "stream_version")},
        "policies": result.table()._records(),
        "differences": result.differences()._records(),
    }


def _write(result: Result, folder: Path) -> None:
    from .._measures import FINALS
    from .._plots import new_figure, save_figure

    result.save(folder / "result.npz")
    result.table(list(FINALS), quantiles=(0.5, 0.95)).to_csv(folder / "summary.csv")
    result.to_csv(folder / "curves.csv")
    figure = new_figure((13, 5))
    for ax, measure in zip(figure.subplots(1, 2), ("satisficing_regret", "regret"), strict=True):
        result.plot(measure, ax=ax)
    save_figure(figure, folder / "regret.png")
