"""What `satisfice run` prints and writes."""

from pathlib import Path
from typing import Any

from .._results.measures import FINALS
from .._results.result import Result
from .._results.sweep import Sweep
from .options import print_json


def show_result(result: Result, out: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(_summary(result))
    else:
        print(result, *[result.differences()] * (len(result) > 1), sep="\n\n")
    if out is not None:
        result.save(out / "result.npz")
        result.table(list(FINALS), quantiles=(0.5, 0.95)).to_csv(out / "summary.csv")
        result.to_csv(out / "curves.csv")
        _plot(result, "satisficing_regret", out / "regret.png")
        if not as_json:
            print(f"\nWrote result.npz, summary.csv, curves.csv and regret.png to {str(out)!r}")


def show_sweep(sweep: Sweep, out: Path | None, as_json: bool) -> None:
    if as_json:
        values = [{"value": value, **_summary(result)} for value, result in sweep.items()]
        print_json({"over": sweep.over, "results": values})
    else:
        print(sweep)
    if out is not None:
        for index, result in enumerate(sweep.values()):
            result.save(out / f"result-{index}.npz")
        sweep.to_csv(out / "sweep.csv")
        _plot(sweep, "avoidable_regret", out / "sweep.png")
        if not as_json:
            print(f"\nWrote sweep.csv, sweep.png and a result-N.npz for each value to {str(out)!r}")


def _summary(result: Result) -> dict[str, Any]:
    problem = result.problem
    return {
        "arms": dict(zip(problem.names, problem.means.tolist(), strict=True)),
        **{name: getattr(problem, name) for name in ("level", "minimize", "noise", "case")},
        **{name: getattr(result, name) for name in ("horizon", "runs", "seed", "engine", "stream_version")},
        "policies": result.table(list(FINALS))._records(),
        "differences": result.differences()._records(),
    }


def _plot(source: Result | Sweep, measure: str, path: Path) -> None:
    from .._display.plots import new_figure, save_figure

    figure = new_figure((13, 5))
    for ax, name in zip(figure.subplots(1, 2), (measure, "regret"), strict=True):
        source.plot(name, ax=ax)
    save_figure(figure, path)
