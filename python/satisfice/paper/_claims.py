"""The empirical claims of the paper's Section 4 and Appendix B, each as checks on measured numbers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from .. import bounds
from .._problems.problem import Problem
from . import _beyond, _unproved
from ._experiments import BASELINES, COMPARED, READINGS, SWEPT_LEVELS, Experiments, display_name
from ._figures import REALIZABLE_BOUNDS
from ._verdicts import HOLDS, Check, Claim, Quantity, growth, less, same, variance


class _Case:
    """A problem's runs, by the measure that the paper uses for it."""

    def __init__(self, lab: Experiments, problem: Problem, tag: str = "", horizon: int | None = None) -> None:
        self._lab, self._problem, self._tag, self._horizon = lab, problem, tag, horizon

    def _curves(self, policy: str) -> np.ndarray:
        runs = self._lab.played(self._problem, policy, self._horizon)
        return (runs.satisficing_regret if self._problem.case == "realizable" else runs.regret).curves

    def __call__(self, policy: str, percent: int = 100) -> Quantity:
        when = "" if percent == 100 else f" at {percent}% of the horizon"
        return Quantity(f"{display_name(policy)}{self._tag}{when}", self._curves(policy)[:, percent - 1])

    def constant(self, policy: str) -> Check:
        return less(*growth(display_name(policy) + self._tag, self._curves(policy)))

    def growing(self, policy: str) -> Check:
        return less(*growth(display_name(policy) + self._tag, self._curves(policy))[::-1])

    def best(self, policy: str, others: list[str] | tuple[str, ...]) -> list[Check]:
        return [less(self(policy), self(other)) for other in others]


def claims(lab: Experiments) -> list[Claim]:
    return [
        *_options(lab),
        *_realizable(lab),
        *_not_realizable(lab),
        *_levels(lab),
        *_setting_3(lab),
        *_ours(lab),
        *_beyond.claims(lab),
        *_unproved.claims(lab),
    ]


def _options(lab: Experiments) -> Iterator[Claim]:
    one = _Case(lab, lab.problem(1))
    for source, policy in [("4.1", "sat-ucb"), *(("4.4.1", reading) for reading in READINGS)]:
        others = [f"{policy}{',' if ':' in policy else ':'}exploit={rule}" for rule in ("ucb", "mean")]
        yield Claim(
            source, f"The confidence fraction exploits best: {display_name(policy)}", one.best(policy, others)
        )
    yield Claim("4.3.1", "Gaussian and Bernoulli rewards rank the policies alike", _same_ranking(lab))
    alphas = [
        less(one("ucb-alpha"), one("ucb-alpha:alpha=2")),
        less(one("ucb-alpha:alpha=2"), one("ucb-alpha:alpha=4")),
    ]
    yield Claim("4.3.2", "UCB-α has more satisficing regret as α grows", alphas)
    yield Claim(
        "4.3.2",
        "Sat-UCL does best with a = 1 (against 1.5 and 2)",
        one.best("sat-ucl", ["sat-ucl:a=1.5", "sat-ucl:a=2"]),
    )


def _same_ranking(lab: Experiments) -> list[Check]:
    """Each order that is measurable in Figure 2a must hold in the other family too."""
    other = replace(lab, family="bernoulli" if lab.family == "gaussian" else "gaussian")
    ours, theirs = _Case(lab, lab.problem(1)), _Case(other, other.problem(1), f" ({other.family.title()})")
    pairs = combinations(sorted(COMPARED, key=lambda policy: ours(policy).values.mean()), 2)
    checks = [less(theirs(a), theirs(b)) for a, b in pairs if less(ours(a), ours(b)).verdict == HOLDS]
    return checks or [less(ours("sat-ucb"), ours("ucb1"))]


def _realizable(lab: Experiments) -> Iterator[Claim]:
    short = _Case(lab, lab.problem(1), horizon=1000)
    exploring = [
        Quantity(f"{display_name(p)} in steps 501 to 1,000", short(p).values - short(p, 50).values)
        for p in ("sat-ucb", "ucb1")
    ]
    yield Claim("4.4.1", "Sat-UCB soon settles, while UCB1 keeps exploring", [less(*exploring)])
    cases = {number: _Case(lab, lab.problem(number), f" (Setting {number})") for number in (1, 2)}
    variants = ["sat-ucb", "sat-ucb:exploit=ucb", "sat-ucb:exploit=mean"]
    for number, case in cases.items():
        for plus in READINGS:
            name = f"{display_name(plus)}, Setting {number}"
            yield Claim(
                "4.4.1",
                f"Least satisficing regret: {name}",
                case.best(plus, [*variants, *BASELINES]),
            )
            spreads = [less(variance(case(plus)), variance(case(other))) for other in variants]
            yield Claim("4.4.1", f"Smaller error than Sat-UCB: {name}", spreads)
        for policy in ("sat-ucb", *READINGS):
            text = f"Satisficing regret is constant: {display_name(policy)}, Setting {number}"
            yield Claim("4.4.1", text, [case.constant(policy)])
    both = list(cases.values())
    yield Claim(
        "4.4.1",
        "The baselines' satisficing regret keeps growing",
        [case.growing(p) for case in both for p in BASELINES],
    )
    yield Claim(
        "4.4.1", "UCL does better than Sat-UCL", [less(case("ucl"), case("sat-ucl")) for case in both]
    )
    yield Claim(
        "4.4.1",
        "Sat-UCB does worse in Setting 2 than in Setting 1",
        [less(*(case("sat-ucb") for case in both))],
    )


def _not_realizable(lab: Experiments) -> Iterator[Claim]:
    both = [_Case(lab, lab.problem(number, False), f" (Setting {number})") for number in (1, 2)]
    yield Claim(
        "4.4.2",
        "Sat-UCB starts worse than UCB1",
        [less(case("ucb1", 5), case("sat-ucb", 5)) for case in both],
    )
    yield Claim(
        "4.4.2",
        "Sat-UCB ends a little worse than UCB1",
        [less(case("ucb1"), case("sat-ucb")) for case in both],
    )
    yield Claim(
        "4.4.2", "Sat-UCB catches up with UCB1", [same(case("sat-ucb"), case("ucb1")) for case in both]
    )
    for plus in READINGS:
        early = [less(case(plus, 5), case(other, 5)) for case in both for other in ("ucb1", "sat-ucb")]
        yield Claim("4.4.2", f"Sat-UCB⁺ starts better than both: {display_name(plus)}", early)
        late = [same(case(plus), case(other)) for case in both for other in ("ucb1", "sat-ucb")]
        yield Claim("4.4.2", f"Sat-UCB⁺ ends like both: {display_name(plus)}", late)


def _levels(lab: Experiments) -> Iterator[Claim]:
    for source, number in (("4.4.2", 1), ("B", 3)):
        at_best, *above = (
            _Case(lab, lab.problem(number).with_level(s), f" (S = {s:g})") for s in SWEPT_LEVELS[number]
        )
        if number == 1:
            checks = [same(case("sat-ucb"), above[-1]("sat-ucb")) for case in above[:-1]]
            yield Claim(source, "Sat-UCB hardly depends on a level above μ*", checks)
        for plus in READINGS:
            name = f"{display_name(plus)}, Setting {number}"
            yield Claim(
                source,
                f"A level just above μ* beats a far one: {name}",
                [less(above[0](plus), above[-1](plus))],
            )
            if number == 1:
                yield Claim(source, f"Regret is nearly constant at S = μ*: {name}", [at_best.constant(plus)])


def _setting_3(lab: Experiments) -> Iterator[Claim]:
    easy, hard = _Case(lab, lab.problem(3)), _Case(lab, lab.problem(3, False))
    for plus in READINGS:
        yield Claim(
            "B",
            f"Sat-UCB⁺ and Sat-UCB do equally well: {display_name(plus)}",
            [same(easy(plus), easy("sat-ucb"))],
        )
    yield Claim("B", "UCB-α has close to constant satisficing regret", [easy.constant("ucb-alpha")])
    others = [policy for policy in COMPARED if "ucl" not in policy]
    yield Claim(
        "B",
        "UCL and Sat-UCL do best when S cannot be reached",
        hard.best("ucl", others) + hard.best("sat-ucl", others),
    )


def _ours(lab: Experiments) -> Iterator[Claim]:
    cases = {number: _Case(lab, lab.problem(number), f" (Setting {number})") for number in (1, 2, 3)}
    yield Claim(
        "ours",
        "Pot-Sat beats Sat-UCB in Settings 1 and 2",
        [less(cases[n]("pot-sat"), cases[n]("sat-ucb")) for n in (1, 2)],
    )
    rules = [same(cases[1](f"sat-ucb:exploit={rule}"), cases[1]("sat-ucb")) for rule in ("ucb", "mean")]
    yield Claim("ours", "Sat-UCB's three exploitation rules barely differ", rules)
    checks = []
    for number, case in cases.items():
        hard = lab.problem(number, False)
        measured = [
            (case(policy), theorem, bound(lab.problem(number)))
            for policy, (theorem, bound) in REALIZABLE_BOUNDS.items()
        ]
        measured.append(
            (_Case(lab, hard, f" (Setting {number})")("sat-ucb"), 3, bounds.sat_ucb_regret(hard, 50_000))
        )
        checks += [
            less(ours, Quantity(f"Theorem {n}", np.full(lab.runs, limit))) for ours, n, limit in measured
        ]
    yield Claim("ours", "Measured regret is below each theorem's bound", checks)
