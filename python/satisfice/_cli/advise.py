"""`satisfice advise`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import _advice
from .._base.files import make_folder
from . import options as o
from .output import Files, save_then_show
from .remedies import as_flags


def advise(
    log: Annotated[list[Path], Argument(help="A log, in one file or several: CSV, JSON, Parquet or xlsx.")],
    level: Annotated[
        float | None,
        Option(help="The mean, or with --within the share, that is good enough. An agent's log has its own."),
    ] = None,
    minimize: o.Minimize = None,
    within: o.Within = None,
    horizon: Annotated[str, Option(metavar="STEPS", help="How many calls lie ahead.")] = "10000",
    prices: Annotated[
        str | None,
        Option(metavar="COLUMN|ARM=PRICE,...", help="Choose the cheapest arm that meets the target."),
    ] = None,
    arm: o.ArmColumn = None,
    reward: o.Reward = None,
    failed: o.Failed = None,
    ok: o.Ok = None,
    failure_as: o.FailureAs = None,
    where: o.Where = None,
    counts: o.Counts = None,
    trials: o.Trials = None,
    columns: o.Columns = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    harmless: o.Harmless = None,
    cumulative: o.Cumulative = None,
    price_per: o.PricePer = None,
    seed: o.Seed = None,
    threads: o.Threads = None,
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Say which arm or policy would serve a target, from a log."""
    options = o.log_options(locals())
    if out is not None:
        make_folder(out)
    advice = _advice.advise(
        log, level, minimize=minimize, within=within, failure_as=failure_as, horizon=o.count("--horizon", horizon),
        prices=o.column_or_numbers("--prices", prices), seed=seed, threads=threads, **options,
    )  # fmt: skip
    advice = replace(advice, notes=list(map(as_flags, advice.notes)))
    files: Files = {
        "arms.csv": advice.arms.to_csv,
        "policies.csv": advice.policies.to_csv,
        "advice.png": partial(_plot, advice),
    }
    save_then_show(lambda: o.print_json(advice.to_dict()) if as_json else print(advice), out, files, as_json)


def _plot(advice: _advice.Advice, path: Path) -> None:
    from .._display.plots import new_figure, save_figure

    save_figure(advice.plot(figure=new_figure()), path)
