"""Runs the experiments and writes their figures and report."""

from collections.abc import Sequence

from .._base import limits
from .._base.checks import choice, whole
from .._base.files import PathLike, make_folder, write_text
from .._base.seeds import Seed, resolve_seed
from .._display.progress import Progress
from .._display.table import Table
from .._engine.plan import thread_count
from ._experiments import Experiments
from ._settings import Family, setting

_BYTES_PER_RUN = 400_000  # About a hundred simulations keep their curves.


def reproduce(
    out: PathLike,
    *,
    runs: int = 1000,
    seed: Seed = 1,
    figures: Sequence[str] | None = None,
    family: Family = "gaussian",
    threads: int | None = None,
    progress: bool | None = None,
) -> Table:
    """Write every figure (PNG, PDF and CSV) and report.md to the folder `out`, and return the verdicts.

    With `figures`, such as `["2a", "bounds"]`, only those are written, and they are what is listed.
    """
    from .._display.plots import save_figure
    from ._claims import claims
    from ._figures import FIGURES
    from ._report import report, summary

    setting(1, family=family)
    lab = Experiments(whole("runs", runs, 2, limits.RUNS), resolve_seed(seed), family, thread_count(threads))
    limits.check_memory(lab.runs * _BYTES_PER_RUN, "the runs' curves", "ask for fewer runs")
    names = [
        choice("figure", name, FIGURES)
        for name in ([figures] if isinstance(figures, str) else figures or FIGURES)
    ]
    folder = make_folder(out)
    with Progress(len(names) + (not figures), progress, unit="figures") as bar:
        for name in names:
            bar.label = f"figure {name}"
            figure, numbers = FIGURES[name].draw(lab)
            save_figure(figure, folder / f"figure-{name}.png")
            save_figure(figure, folder / f"figure-{name}.pdf")
            numbers.to_csv(folder / f"figure-{name}.csv")
            bar.finish(1)
        if figures:
            return Table(
                ["figure", "shows"],
                [[name, FIGURES[name].caption] for name in names],
                summary(lab, []).caption,
            )
        judged = claims(lab)
    write_text(folder / "report.md", report(lab, judged))
    return summary(lab, judged)
