"""What the paper only argues or asks: exploring first and exploiting afterwards, a lower bound, and an adaptive level."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._base.checks import Floats
from .._display.legends import legend_below
from .._display.plots import dress, new_figure
from .._display.table import Table
from .._identify import identify
from .._results.names import CURVES
from .._results.plots import policy_styles
from .._results.result import Result
from .._run.simulate import simulate
from ._drawing import SHADES, Drawn, Rate, Rows, curve_rows, draw, figure_legend, note, title_of
from ._experiments import PLUS_AS_RUN, Experiments, display_name
from ._verdicts import SMALL, Claim, Quantity, less

SOURCE = "beyond"

# Coins are less noisy, so that a longer search would be wrong too seldom to measure.
_BUDGETS = {"gaussian": (200, 600, 2000), "bernoulli": (100, 200, 400)}
_MORE_RUNS = 4  # A wrong choice is rare, and cheap to simulate.
_STEPS = np.array([round(10 ** (i / 5)) for i in range(10, 36)])

_RISING, _GROWING = "rising-level", "rising-level:growth=1"
_ADAPTING = (PLUS_AS_RUN, _RISING, _GROWING, "ucb1")


class _Committed(NamedTuple):
    """Each run's satisficing regret while it explores, and in each step after."""

    budget: int
    spent: Floats
    slope: Floats

    def at(self, step: int) -> Floats:
        return self.spent + (step - self.budget) * self.slope

    def __str__(self) -> str:
        return f"Explore for {self.budget:,} steps"


def _committed(lab: Experiments) -> Iterator[_Committed]:
    problem = lab.problem(1)
    for budget in _BUDGETS[lab.family]:
        [found] = identify(
            problem, "uniform", budget=budget, checkpoints=1, runs=_MORE_RUNS * lab.runs, seed=lab.seed,
            threads=lab.threads, progress=False,
        ).values()  # fmt: skip
        # Where several arms seem best, it is the mean over a choice among them.
        best = found.means == found.means.max(axis=1, keepdims=True)
        spent, kept = ((counts * problem._shortfalls).sum(axis=1) for counts in (found.pulls, best))
        yield _Committed(budget, spent, kept / best.sum(axis=1))


def _satisficing(lab: Experiments) -> Result:
    return lab.leap(lab.problem(1), ["sat-ucb"], _STEPS.tolist(), _MORE_RUNS * lab.runs)


def _adapting(lab: Experiments) -> Result:
    return lab.leap(lab.problem(1), _ADAPTING, _STEPS[_STEPS <= 10**6].tolist(), lab.runs)


def commit(lab: Experiments) -> Drawn:
    figure, rows, result = new_figure(), Rows(), _satisficing(lab)
    ax, lines, labels = figure.subplots(), [], []
    for rule, look in zip(_committed(lab), SHADES[1:], strict=False):
        steps = np.append(rule.budget, _STEPS[rule.budget < _STEPS])
        values = np.array([rule.at(step) for step in steps])
        curve = Rate(values.mean(axis=1), values.std(axis=1, ddof=1) / result.runs**0.5)
        labels.append(f"{rule}: {np.mean(rule.slope > 0):.1%} stay too low")
        lines += draw(ax, steps, {str(rule): curve}, {str(rule): look})
        rows += curve_rows([str(rule)], steps, curve)
    lines += draw(ax, result.steps, {"sat-ucb": result["sat-ucb"].satisficing_regret})
    rows += curve_rows(["sat-ucb"], result.steps, result["sat-ucb"].satisficing_regret)
    ax.set(xscale="log", yscale="log")
    ax.set_title(f"Beyond the paper. {title_of(lab, 1, True)}", fontsize=10)
    dress(ax, "Horizon T", CURVES["satisficing_regret"])
    legend_below(ax, lines, [*labels, display_name("sat-ucb")], note=note(result.runs))
    return figure, Table(["policy", "step", "satisficing_regret"], rows)


def adaptive(lab: Experiments) -> Drawn:
    figure, rows, result = new_figure((11, 4.4)), Rows(), _adapting(lab)
    for ax, measure in zip(figure.subplots(1, 2), ("regret", "satisficing_regret"), strict=True):
        curves = {policy: result[policy]._curve(measure) for policy in _ADAPTING}
        lines = draw(ax, result.steps, curves, policy_styles(_ADAPTING))
        ax.set(xscale="log", yscale="log")
        dress(ax, "Horizon T", CURVES[measure])
        rows += [
            row for policy in curves for row in curve_rows([policy, measure], result.steps, curves[policy])
        ]
    figure.suptitle(f"Beyond the paper. {title_of(lab, 1, True)}", fontsize=10)
    figure_legend(figure, lines, list(map(display_name, _ADAPTING)), len(_ADAPTING), result.runs)
    return figure, Table(["policy", "measure", "step", "value"], rows)


def _no_lower_bound(lab: Experiments) -> Claim:
    """Under a bound of c·ln T, each tenfold of the steps would add the same. UCB1 shows that the check sees that."""
    result = simulate(
        lab.problem(1), ["simple-sat", "ucb1"], horizon=10**5, runs=lab.runs, seed=lab.seed, checkpoints=[10**4],
        measures="belief_regret:delta=0.05", curves=True, threads=lab.threads, progress=False,
    )  # fmt: skip

    def tenfold(policy: str) -> tuple[Quantity, Quantity]:
        early, whole = result[policy].belief_regret.curves.T
        name = f"the belief-weighted regret of {display_name(policy)} from step 10⁴ to 10⁵"
        return Quantity(name, whole - early), Quantity(f"{SMALL:.0%} of the whole", SMALL * whole)

    checks = [less(*tenfold("simple-sat")), less(*tenfold("ucb1")[::-1])]
    return Claim(
        SOURCE, "Simple-Sat's belief-weighted regret levels off, against a logarithmic lower bound", checks
    )


def claims(lab: Experiments) -> Iterator[Claim]:
    horizon, checks = int(_STEPS[-1]), []
    satisficing = Quantity("Sat-UCB at 10⁷ steps", _satisficing(lab)["sat-ucb"].satisficing_regret.final)
    for rule in _committed(lab):
        whole = Quantity(f"“{rule}” at 10⁷ steps", rule.at(horizon))
        added = Quantity(f"the second half of {whole.name}", whole.values - rule.at(horizon // 2))
        checks += [less(Quantity("40% of the whole", 0.4 * whole.values), added), less(satisficing, whole)]
    yield Claim(SOURCE, "Exploring first and exploiting afterwards has linear satisficing regret", checks)
    yield _no_lower_bound(lab)
    result = _adapting(lab)

    def at(policy: str, power: int, measure: str = "regret") -> Quantity:
        curves = result[policy]._curve(measure).curves
        name = f"the {CURVES[measure].lower()} of {display_name(policy)} at {10**power:,} steps"
        return Quantity(name, curves[:, result.steps.tolist().index(10**power)])

    gains = [less(at(_RISING, power), at(PLUS_AS_RUN, power)) for power in (4, 6)]
    yield Claim(SOURCE, "A rising level has less regret than a fixed one", gains)
    costs = [
        less(*(at(policy, power, "satisficing_regret") for policy in (PLUS_AS_RUN, _RISING)))
        for power in (4, 6)
    ]
    yield Claim(SOURCE, "A rising level pays for that in satisficing regret", costs)
    long = [less(at(_GROWING, 6), at(other, 6)) for other in (_RISING, "ucb1")]
    yield Claim(SOURCE, "At 10⁶ steps a growing reach beats a fixed one, and UCB1", long)
