"""What `satisfice run` prints and writes."""

from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from .._problems.problem import Problem
from .._results import sweep_file
from .._results.grid import parameters, point
from .._results.names import all_finals, requested
from .._results.result import Result
from .._results.sweep import Sweep
from .options import print_json
from .output import Files, opening, save_then_show

_OURS = r"(result(-\d+)?|sweep)\.npz|(summary|curves|sweep)\.csv|(regret|sweep)\.png"


def show_result(result: Result, out: Path | None, as_json: bool) -> None:
    def show() -> None:
        if as_json:
            print_json(_summary(result))
        else:
            print(
                *opening({"": _problem(result)}),
                result,
                *[result.differences()] * (len(result) > 1),
                sep="\n\n",
            )

    files: Files = {
        "result.npz": result.save,
        "summary.csv": lambda path: result.table(all_finals(result.values()), quantiles=(0.5, 0.95)).to_csv(
            path
        ),
        "curves.csv": result.to_csv,
        "regret.png": partial(_plot, result, ["satisficing_regret", "regret", *requested(result.values())]),
    }
    save_then_show(show, out, files, as_json, _OURS)


def show_sweep(sweep: Sweep, out: Path | None, as_json: bool) -> None:
    def show() -> None:
        if as_json:
            values = [{"value": value, **_summary(result)} for value, result in sweep.items()]
            print_json({"over": sweep.over, "results": values})
        else:
            problems = {_setting(sweep, value): _problem(result) for value, result in sweep.items()}
            print(*opening(problems), sweep, sep="\n\n")

    files: Files = {
        sweep_file.NAME: sweep.save,
        "sweep.csv": sweep.to_csv,
        **{f"result-{index}.npz": result.save for index, result in enumerate(sweep.values())},
        "sweep.png": partial(_plot, sweep, ["avoidable_regret", "regret", *requested(sweep._all_runs())]),
    }
    save_then_show(show, out, files, as_json, _OURS)


def _problem(result: Result) -> Problem:
    """No command makes an MDP."""
    return cast("Problem", result.problem)


def _setting(sweep: Sweep, value: Any) -> str:
    entries = zip(parameters(sweep.over), point(sweep.over, value), strict=True)
    return ", ".join(f"{name} = {entry}" for name, entry in entries)


def _summary(result: Result) -> dict[str, Any]:
    problem = _problem(result)
    return {
        "read": problem.read,
        "arms": dict(zip(problem.names, np.moveaxis(problem.means, -1, 0).tolist(), strict=True)),
        **{
            name: getattr(problem, name)
            for name in ("level", "minimize", "within", "censored", "noise", "case", "prices")
        },
        **{
            name: getattr(result, name)
            for name in (
                "horizon",
                "runs",
                "seed",
                "delay",
                "batch",
                "lenience",
                "measures",
                "engine",
                "stream_version",
            )
        },
        "policies": result.table(all_finals(result.values()))._records(),
        "differences": result.differences()._records(),
    }


def _plot(source: Result | Sweep, measures: list[str], path: Path) -> None:
    from .._display.plots import new_figure, save_figure

    rows = (len(measures) + 1) // 2
    figure = new_figure((13, 5 * rows))
    for place, name in enumerate(measures):
        source.plot(name, ax=figure.add_subplot(rows, 2, place + 1))
    save_figure(figure, path)
