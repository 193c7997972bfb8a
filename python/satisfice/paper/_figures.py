"""The figures. Each draws itself and returns its numbers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import _core, bounds
from .._display.legends import legend_below
from .._display.plots import SIZE, dress, new_figure
from .._display.table import Table
from .._problems.problem import Problem
from .._results.plots import policy_styles
from .._run.trace import trace
from . import _beyond
from ._drawing import SHADES, Drawn, Rate, Rows, curve_rows, draw, figure_legend, finish, note, title_of
from ._experiments import COMPARED, READINGS, SWEPT_LEVELS, Experiments, display_name

_VARIANTS = ("sat-ucb", "sat-ucb:exploit=ucb", "sat-ucb:exploit=mean", *READINGS)
REALIZABLE_BOUNDS: dict[str, tuple[int, Callable[[Problem], float]]] = {
    "simple-sat": (1, bounds.simple_sat),
    "sat-ucb": (2, bounds.sat_ucb),
    "pot-sat": (4, bounds.pot_sat),
}


def _comparison(lab: Experiments, numbers: Sequence[int], realizable: bool, policies: Sequence[str]) -> Drawn:
    measure = "satisficing_regret" if realizable else "regret"
    figure, rows = new_figure(SIZE if len(numbers) == 1 else (11, 4)), []
    for number, ax in zip(numbers, figure.subplots(1, len(numbers), squeeze=False)[0], strict=True):
        problem = lab.problem(number, realizable)
        steps = lab.result(problem, policies[0]).steps
        curves = {policy: lab.played(problem, policy)._curve(measure) for policy in policies}
        lines = draw(ax, steps, curves)
        finish(ax, title_of(lab, number, realizable), measure)
        rows += [
            row
            for policy in policies
            for row in curve_rows([number, problem.level, policy], steps, curves[policy])
        ]
    if len(numbers) == 1:
        legend_below(ax, lines, list(map(display_name, policies)), note=note(lab.runs))
    else:
        figure_legend(figure, lines, list(map(display_name, policies)), len(policies), lab.runs)
    return figure, Table(["setting", "level", "policy", "step", measure], rows)


def _pulls(lab: Experiments) -> Drawn:
    figure, rows = new_figure((11, 4.4)), Rows()
    for policy, ax in zip(("ucb1", "sat-ucb"), figure.subplots(1, 2), strict=True):
        run = trace(lab.problem(1), policy, horizon=1000, seed=lab.seed)
        run.plot(ax=ax).set_title(f"{display_name(policy)}: {title_of(lab, 1, True)}", fontsize=10)
        if legend := ax.get_legend():
            legend.get_texts()[0].set_text(f"pulls by {display_name(policy)}")
        rows += [
            [policy, *cells]
            for cells in zip(range(1, 1001), run.arms.tolist(), run.rewards.tolist(), strict=True)
        ]
    return figure, Table(["policy", "step", "arm", "reward"], rows)


def _levels(lab: Experiments, number: int) -> Drawn:
    figure, rows, policies = new_figure((11, 4.2)), [], (*READINGS, "sat-ucb")
    problems = {f"S = {level:g}": lab.problem(number).with_level(level) for level in SWEPT_LEVELS[number]}
    axes, steps = figure.subplots(1, 3, sharey=True), lab.result(lab.problem(number, False), "sat-ucb").steps
    for policy, ax in zip(policies, axes, strict=True):
        curves = {label: lab.played(problem, policy).regret for label, problem in problems.items()}
        lines = draw(ax, steps, curves, dict(zip(problems, SHADES, strict=True)))
        for label, problem in problems.items():
            rows += curve_rows([number, problem.level, policy], steps, curves[label])
    for policy, ax in zip(policies, axes, strict=True):
        finish(ax, display_name(policy), "regret")
    best = lab.problem(number).means.max()
    figure.suptitle(f"Setting {number}, {lab.family.title()} rewards, μ* = {best:g}", fontsize=10)
    figure_legend(figure, lines, list(problems), len(problems), lab.runs)
    return figure, Table(["setting", "level", "policy", "step", "regret"], rows)


def _bounds(lab: Experiments) -> Drawn:
    figure, rows, handles = new_figure((11, 7.4)), [], {}
    for (row, column), ax in np.ndenumerate(figure.subplots(2, 3, sharey="row")):
        number, realizable = column + 1, row == 0
        problem, measure = lab.problem(number, realizable), "satisficing_regret" if realizable else "regret"
        policies = list(REALIZABLE_BOUNDS) if realizable else ["sat-ucb"]
        steps = lab.result(problem, "sat-ucb").steps
        curves = {policy: lab.played(problem, policy)._curve(measure) for policy in policies}
        for policy, line in zip(policies, draw(ax, steps, curves), strict=True):
            if realizable:
                theorem, bound = (
                    REALIZABLE_BOUNDS[policy][0],
                    np.full(steps.size, REALIZABLE_BOUNDS[policy][1](problem)),
                )
            else:
                theorem, bound = 3, np.array([bounds.sat_ucb_regret(problem, step) for step in steps])
            look = policy_styles([policy])[policy] | {"marker": "", "linewidth": 3.5, "alpha": 0.45}
            handles[f"{display_name(policy)}, measured"] = line
            theorems = "Theorems 2 (above) and 3 (below)" if policy == "sat-ucb" else f"Theorem {theorem}"
            [handles[theorems]] = ax.plot(steps, bound, **look)
            rows += curve_rows(
                [number, problem.level, policy, measure, theorem], steps, curves[policy], bound
            )
        ax.set_yscale("log")
        finish(ax, title_of(lab, number, realizable), measure)
    figure_legend(figure, list(handles.values()), list(handles), 3, lab.runs)
    return figure, Table(
        ["setting", "level", "policy", "measure", "theorem", "step", "measured", "bound"], rows
    )


def _long(lab: Experiments) -> Drawn:
    figure, rows = new_figure((11, 4.4)), []
    left, right = figure.subplots(1, 2)
    # It takes a 25th of the runs, since one can cost some hundredths of a second.
    leap = partial(lab.leap, steps=[round(10 ** (i / 5)) for i in range(10, 61)], runs=max(lab.runs // 25, 2))
    results = {policy: leap(lab.problem(1), [policy]) for policy in ("sat-ucb", "thompson", "ucb1")}
    steps, hard = results["ucb1"].steps, lab.problem(1, False)
    curves = {policy: result[policy].satisficing_regret for policy, result in results.items()}
    lines = draw(left, steps, curves)
    # The other two ignore the level, so their runs serve both panels.
    unreached = results | {"sat-ucb": leap(hard, ["sat-ucb"])}
    regrets = {policy: result[policy].regret for policy, result in unreached.items()}
    rates = {
        policy: Rate(regret.mean / np.log(steps), regret.se / np.log(steps))
        for policy, regret in regrets.items()
    }
    draw(right, steps, rates)
    limit = bounds.asymptotic_rate(hard)
    # An arm is pulled until its UCB meets the best mean, which takes 2 ln f(T)/Δ² pulls, and not 2 ln T/Δ².
    expected = limit * np.array([_core.log_f(step) for step in steps.tolist()]) / np.log(steps)
    lines += [right.axhline(limit, color="black", linestyle=":"), *right.plot(steps, expected, "k--", lw=1)]
    for ax, realizable, ylabel in ((left, True, "Satisficing regret"), (right, False, "Regret / ln T")):
        ax.set(xscale="log", ylim=(0, None))
        ax.set_title(title_of(lab, 1, realizable), fontsize=10)
        dress(ax, "Horizon T", ylabel)
    limits = ["Theorem 3's limit, Σ 2/Δ", "That times ln f(T) / ln T, which tends to 1"]
    figure_legend(figure, lines, [*map(display_name, results), *limits], 5, results["ucb1"].runs)
    for policy in results:
        rows += [
            [*row, None, None]
            for row in curve_rows([lab.problem(1).level, policy, "satisficing_regret"], steps, curves[policy])
        ]
        rows += curve_rows(
            [hard.level, policy, "regret / ln T"], steps, rates[policy], np.full(steps.size, limit), expected
        )
    return figure, Table(["level", "policy", "measure", "step", "value", "limit", "limit_with_f"], rows)


class Entry(NamedTuple):
    caption: str
    draw: Callable[[Experiments], Drawn]


def _compared(caption: str, number: int, realizable: bool, policies: Sequence[str] = COMPARED) -> Entry:
    return Entry(caption, partial(_comparison, numbers=[number], realizable=realizable, policies=policies))


FIGURES = {
    "1a": Entry("The arms pulled in one run of Setting 1.", _pulls),
    "1b": _compared("Variants of Sat-UCB in the realizable Setting 1.", 1, True, _VARIANTS),
    "2a": _compared("Satisficing regret in the realizable Setting 1.", 1, True),
    "2b": _compared("Satisficing regret in the realizable Setting 2.", 2, True),
    "3a": _compared("Regret in Setting 1 when the level cannot be reached.", 1, False),
    "3b": Entry("Regret in Setting 1 for levels at or above the best mean.", partial(_levels, number=1)),
    "4a": _compared("Regret in Setting 2 when the level cannot be reached.", 2, False),
    "4b": _compared("Satisficing regret in the realizable Setting 3.", 3, True),
    "5a": _compared("Regret in Setting 3 when the level cannot be reached.", 3, False),
    "5b": Entry("Regret in Setting 3 for levels at or above the best mean.", partial(_levels, number=3)),
    "simple": Entry(
        "Simple-Sat and Pot-Sat beside Sat-UCB (not in the paper).",
        partial(_comparison, numbers=[1, 2, 3], realizable=True, policies=list(REALIZABLE_BOUNDS)),
    ),
    "bounds": Entry("Measured regret beside each theorem's bound (not in the paper).", _bounds),
    "long": Entry(
        "Setting 1 out to 10¹² steps, with the leap engine (not in the paper). Sat-UCB and UCB1 explore by "
        "ln f(T) = ln T + 2 ln ln T, which at 10¹² is still 1.24 times ln T. So their regret / ln T follows the dashed "
        "line, which would come within 5% of the limit only near 10¹⁰⁰ steps. Thompson sampling, with normal posteriors, "
        "nears the limit from below.",
        _long,
    ),
    "commit": Entry(
        "Beyond the paper: exploring uniformly, and then playing the best-seeming arm for good. The few runs that stay "
        "below the level make the mean grow linearly, while Sat-UCB's is constant.",
        _beyond.commit,
    ),
    "adaptive": Entry(
        "Beyond the paper: what a level that rises towards the best mean gains in regret, and costs in satisficing regret.",
        _beyond.adaptive,
    ),
}
