"""`satisfice run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from .. import _core
from .._base.files import make_folder
from .._policies import label_policies
from .._problems.problem import Problem
from .._run.simulate import simulate
from .._run.sweep import play_sweep, sweep
from ..reference.regrets import REGRETS
from . import options as o
from .experiment import read_experiment
from .policy_files import names_a_file, read_policies
from .problem_options import problem_from_flags
from .show import show_result, show_sweep

DEFAULT_POLICIES = ["sat-ucb", "sat-ucb-plus:explore=fraction", "sat-imed", "thompson", "ucb1", "greedy"]


def _default_policies(problem: Problem, engine: str) -> list[str]:
    leapers, usual = _core.leaping_policies(), ["threshold-ucb"] * bool(problem._bars) + DEFAULT_POLICIES
    return [policy for policy in usual if engine != "leap" or policy.partition(":")[0] in leapers]


def run(
    context: Context,
    file: Annotated[
        list[Path] | None,
        Argument(help="A log to resample, in one file or several, or an experiment (.toml)."),
    ] = None,
    means: o.Means = None,
    family: o.Family = None,
    sd: o.Sd = None,
    level: o.Level = None,
    minimize: o.Minimize = None,
    noise: o.Noise = None,
    prices: o.Prices = None,
    policy: Annotated[
        list[str] | None,
        Option(
            metavar="POLICY|FILE.py[:NAME]",
            help="Repeat to compare; see 'satisfice policies'. A file is run as Python.",
        ),
    ] = None,
    horizon: Annotated[str, Option(metavar="STEPS", help="Steps in a run.")] = "10000",
    runs: Annotated[str, Option(metavar="COUNT", help="Runs of each policy.")] = "1000",
    seed: o.Seed = None,
    checkpoints: Annotated[str, Option(metavar="COUNT|STEP,...|log", help="Where curves are kept.")] = "100",
    curves: Annotated[bool, Option("--curves", help="Keep each run's curves in result.npz.")] = False,
    lenience: Annotated[
        float | None, Option(help="The gap that lenient regret forgives. [default: noise / 10]")
    ] = None,
    floor: Annotated[
        float | None, Option(help="Measure how far runs fall below this mean. [default: conservative-ucb's]")
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(
            "--measure",
            metavar="NAME[:KEY=VALUE]",
            help=f"Also measure {', '.join(REGRETS)}. Repeat for more.",
        ),
    ] = None,
    delay: Annotated[str, Option(metavar="STEPS", help="How late each reward is.")] = "0",
    batch: Annotated[str, Option(metavar="COUNT", help="How many rewards arrive together.")] = "1",
    engine: Annotated[str, Option(metavar="fast|reference|leap")] = "fast",
    threads: o.Threads = None,
    arm: o.ArmColumn = None,
    reward: o.Reward = None,
    within: o.Bars = None,
    censored: o.Censored = None,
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
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Compare policies on a list of means, a log or an experiment file."""
    given = dict(locals())
    if file and any(path.suffix.lower() == ".toml" for path in file):
        if len(file) > 1:
            raise ValueError("an experiment file goes alone; name its logs inside it")
        overrides, own = {}, {"policy"} if all(map(names_a_file, policy or [])) else set()
        for name in given.keys() - {"context", "file", "threads", "out", "as_json", *own}:
            if getattr(context.get_parameter_source(name), "name", None) != "COMMANDLINE":
                continue
            if name not in ("horizon", "runs", "seed"):
                raise ValueError(
                    f"--{name.replace('_', '-')} does not go with an experiment file; put it in the file"
                )
            overrides[name] = seed if name == "seed" else o.count(f"--{name}", given[name])
        arguments = read_experiment(file[0], **overrides)
        if policy:
            arguments["policies"] = read_policies(
                policy, label_policies(arguments["policies"], may_be_empty=True)
            )
        is_swept = "over" in arguments
        arguments = (sweep.__kwdefaults__ or {}) | arguments | {"threads": threads, "out": out}
        swept = play_sweep(**arguments)
        return show_sweep(swept, out, as_json) if is_swept else show_result(swept[0], out, as_json)
    problem = problem_from_flags(given)
    if out is not None:
        make_folder(out)
    result = simulate(
        problem,
        read_policies(policy or _default_policies(problem, given["engine"])),
        horizon=o.count("--horizon", horizon),
        runs=o.count("--runs", runs),
        seed=seed,
        checkpoints=o.checkpoints(checkpoints),
        curves=curves,
        lenience=lenience,
        floor=floor,
        measures=measure,
        delay=o.count("--delay", delay),
        batch=o.count("--batch", batch),
        engine=given["engine"],
        threads=threads,
    )
    show_result(result, out, as_json)
