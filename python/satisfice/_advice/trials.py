"""Tries policies in worlds that could lie behind a log, so that its sampling error is in every figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from .._base import limits
from .._base.checks import Floats
from .._display.progress import Progress
from .._logs import Sample
from .._policies import Policy
from .._policies.paper import UCB1, SatUCB, SatUCBPlus
from .._policies.rivals import Greedy, SatIMED, Thompson
from .._problems.arms import Arm, Bernoulli
from .._problems.problem import Problem
from .._problems.target import Target
from .._run.simulate import simulate
from .inference import coarsen
from .intervals import Evidence, moments

_RESAMPLED_BINS = 2048


@dataclass(frozen=True, eq=False)
class Score:
    """For each world: the chance that the mean over the horizon meets the target, and its expected value."""

    label: str
    chance: Floats
    outcome: Floats

    @property
    def standard_error(self) -> float:
        return float(self.outcome.std(ddof=1))


def _tidy(value: float, scale: float) -> float:
    return round(float(value), 2 - math.floor(math.log10(scale)))


def candidates(samples: Sequence[Sample], target: Target) -> list[Policy]:
    """The satisficers with a grid of aims, and the others with a grid of their own scale."""
    means, variances = np.array([moments(sample) for sample in samples]).T
    spread = max(float(np.ptp(means)), 1e-90)
    pooled = math.sqrt(np.average(variances, weights=[sample.size for sample in samples])) or spread
    largest = max(math.sqrt(variances.max()), pooled)
    noises = sorted({_tidy(noise, noise) for noise in (pooled / 4, pooled / 2, pooled, largest)})
    sign = target.sign
    best, middle = sign * (sign * means).max(), float(np.median(means))
    start = target.level if sign * (best - target.level) > 0 else middle
    grid = (start + (best - start) * share for share in (0.25, 0.5, 0.75, 1, 1.25))
    aims = [None, *sorted({_tidy(aim, spread) for aim in grid} - {target.level})]
    satisficers = (SatUCB(), SatUCBPlus(explore="fraction"), SatIMED())
    return [
        *(replace(policy, level=aim, noise=_tidy(pooled, pooled)) for policy in satisficers for aim in aims),
        *(kind(noise=noise) for kind in (Thompson, UCB1) for noise in noises),
        *(Greedy(epsilon=epsilon) for epsilon in (0, 0.01, 0.05)),
    ]


def _score(pulls: Floats, arms: Floats, target: Target, binary: bool) -> tuple[float, float]:
    """`pulls` has a row for each run, and `arms` their means and variances."""
    horizon = round(pulls[0].sum())
    mean, variance = (pulls @ arms).T / horizon
    sign = target.sign
    # A total of 0s and 1s is whole, so the line is drawn between two whole numbers.
    line = (
        sign * (math.ceil(sign * target.level * horizon - 1e-9) - 0.5) / horizon if binary else target.level
    )
    margin, sd = sign * (mean - line), np.sqrt(variance / horizon)
    chance = np.where(sd > 0, special.ndtr(margin / np.where(sd > 0, sd, 1)), margin >= -1e-12 * abs(line))
    return float(chance.mean()), float(mean.mean())


def _shifted(sample: Sample, shift: float) -> Arm:
    return Sample(np.clip(sample.values + shift, -limits.MAGNITUDE, limits.MAGNITUDE), sample.counts).arm()


def _days_ahead(arm: Evidence, horizon: int) -> float:
    """How far the rate of the days within the horizon strays from the arm's long-run mean."""
    if arm.rows is None:
        return 0
    calls_a_day = arm.calls.size / arm.rows.size
    between = arm.rows.sd**2 * arm.rows.size / (arm.rows.size - 1) - arm.calls.sd**2 / calls_a_day
    return math.sqrt(max(between, 0) / max(horizon / calls_a_day, 1))


def run_trials(
    samples: Sequence[Sample],
    evidence: Sequence[Evidence],
    worlds: Floats,
    target: Target,
    horizon: int,
    rng: np.random.Generator,
    threads: int,
    progress: bool | None,
) -> tuple[list[Score], Score, Score]:
    """The candidates' scores; uniform play's; and that of the most promising arm, played throughout.

    `worlds` has a row of means for each. An arm keeps the shape of its sample, and is shifted to its mean.
    """
    policies, binary = candidates(samples, target), evidence[0].is_binary
    samples = [coarsen(sample, _RESAMPLED_BINS) for sample in samples]
    logged, variances = np.array([moments(sample) for sample in samples]).T
    worlds = np.clip(rng.normal(worlds, [_days_ahead(arm, horizon) for arm in evidence]), *evidence[0].limits)
    best = max(range(len(samples)), key=lambda arm: (target.sign * worlds[:, arm]).mean())
    runs, scores = min(max(200_000 // horizon, 1), 100), []
    with Progress(len(worlds), progress, unit="worlds") as bar:
        for means in worlds:
            arms: list[Arm] = [
                Bernoulli(mean) if binary else _shifted(sample, mean - old)
                for sample, old, mean in zip(samples, logged, means, strict=True)
            ]
            result = simulate(
                Problem(arms, target.level, minimize=target.lower_scores_win), [*policies, "uniform"],
                horizon=horizon, runs=runs, seed=rng, checkpoints=1, threads=threads, progress=False,
            )  # fmt: skip
            pulls = [played.pulls.astype(np.float64) for played in result.values()]
            pulls.append(horizon * np.eye(1, len(arms), best))
            table = np.c_[means, means * (1 - means) if binary else variances]
            scores.append([_score(each, table, target, binary) for each in pulls])
            bar.finish(1)
    labels = [*map(str, policies), "uniform", "best fixed arm"]
    *tried, uniform, fixed = map(Score, labels, *np.array(scores).T)
    return tried, uniform, fixed
