"""`satisfice identify`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .._base.files import make_folder
from . import options as o
from .output import Files, opening, save_then_show
from .policy_files import read_policies
from .problem_options import problem_from_flags

_FROM_A_LOG = (
    "These searches are simulated, and take the log's means as true. 'satisfice advise' judges the real arms."
)
_OURS = r"identification\.(npz|png)|(summary|arms|runs|errors)\.csv"
_MOST_ROWS = 40  # Of the table of arms, for it to be printed.
_NUMBERS = ("delta", "tolerance", "epsilon", "k", "m")


def identify(
    file: Annotated[list[Path] | None, Argument(help="A log to resample, in one file or several.")] = None,
    means: o.Means = None,
    family: o.Family = None,
    sd: o.Sd = None,
    level: o.Level = None,
    minimize: o.Minimize = None,
    noise: o.Noise = None,
    prices: o.Prices = None,
    sampler: Annotated[
        list[str] | None,
        Option(
            "--sampler",
            "--policy",
            metavar="SAMPLER|FILE.py[:NAME]",
            help="Repeat to compare; see 'satisfice policies'. A file is run as Python.",
        ),
    ] = None,
    goal: Annotated[
        str | None, Option(metavar="one|all|epsilon-good|k-of-m", help="[default: one; all under a budget]")
    ] = None,
    delta: Annotated[
        float | None, Option(help="The share of runs that may be wrong. [default: 0.05]")
    ] = None,
    test: Annotated[str | None, Option(metavar="hoeffding|e-process", help="[default: hoeffding]")] = None,
    max_steps: Annotated[
        str | None,
        Option(metavar="STEPS", help="A run this long is undecided. [default: 1e6, or 1e4 an arm]"),
    ] = None,
    budget: Annotated[str | None, Option(metavar="STEPS", help="Spend so many steps, with no test.")] = None,
    tolerance: Annotated[
        float | None,
        Option(help="Under a budget, arms this near the level may fall either way. [default: 0]"),
    ] = None,
    checkpoints: Annotated[
        str | None,
        Option(metavar="COUNT|STEP,...|log", help="The budgets of the error's curve. [default: 20]"),
    ] = None,
    epsilon: Annotated[
        float | None, Option(help="For epsilon-good and k-of-m: the gap that is forgiven.")
    ] = None,
    k: Annotated[int | None, Option(help="For k-of-m: how many arms to find. [default: 1]")] = None,
    m: Annotated[int | None, Option(help="For k-of-m: among how many of the best.")] = None,
    runs: Annotated[str, Option(metavar="COUNT", help="Runs of each sampler.")] = "1000",
    seed: o.Seed = None,
    engine: Annotated[str, Option(metavar="fast|reference")] = "fast",
    threads: o.Threads = None,
    arm: o.ArmColumn = None,
    reward: o.Reward = None,
    within: o.Within = None,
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
    """Compare ways of finding the good arms, on a list of means or a log."""
    given = dict(locals())
    from .._identify import identify

    if any(path.suffix.lower() == ".toml" for path in file or ()):
        raise ValueError("an experiment file is for 'satisfice run'; give a log or --means")
    if level is None and goal in ("epsilon-good", "k-of-m"):
        given["level"] = 0.5  # These goals do not look at it.
    problem = problem_from_flags(given)
    if out is not None:
        make_folder(out)
    options: dict[str, Any] = {
        name: given[name] for name in ("goal", "test", *_NUMBERS, "seed", "engine", "threads")
    }
    for name in ("max_steps", "budget", "runs"):
        options[name] = None if given[name] is None else o.count(f"--{name.replace('_', '-')}", given[name])
    samplers = read_policies(sampler, sampling=True) if sampler else None
    found = identify(
        problem, samplers, checkpoints=None if checkpoints is None else o.checkpoints(checkpoints), **options
    )

    def show() -> None:
        if not as_json:
            caveat = [_FROM_A_LOG] * bool(problem.read)
            is_short = len(found) * len(problem.arms) <= _MOST_ROWS
            return print(*opening({"": problem}), *caveat, found, *[found.arms()] * is_short, sep="\n\n")
        facts = {"level": problem.level} if found.question["goal"] in ("one", "all") else {}
        facts |= {
            name: getattr(found.problem, name) for name in ("minimize", "within", "noise")
        } | found.question
        if "delta" in facts:
            facts["delta_is_promised"] = found._plan.question.is_promised(found.problem)
        facts |= {name: getattr(found, name) for name in ("runs", "seed", "engine", "stream_version")}
        arms = dict(zip(problem.names, problem.means.tolist(), strict=True))
        o.print_json(
            {
                "read": problem.read,
                "arms": arms,
                **facts,
                "samplers": found.table()._records(),
                "by_arm": found.arms()._records(),
            }
        )

    def plot(path: Path) -> None:
        from .._display.plots import new_figure, save_figure

        found.plot(ax=(figure := new_figure()).subplots())
        save_figure(figure, path)

    files: Files = {
        "identification.npz": found.save,
        "summary.csv": lambda path: found.table().to_csv(path),
        "arms.csv": lambda path: found.arms().to_csv(path),
        "runs.csv": found.to_csv,
        **({"errors.csv": lambda path: found.curve().to_csv(path)} if budget else {}),
        "identification.png": plot,
    }
    save_then_show(show, out, files, as_json, _OURS)
