"""Tries policies on a log without letting its luck pass for a gain.

The rows are split at random. A policy learns on one half, and its pulls are scored on the other: that
gives a score's mean. A half strays from the log as far as the log strays from the truth, so scoring on the
learning half itself gives the score's spread. The held-out scores would understate it, because one half's
luck is the other's bad luck, and the two effects partly cancel.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from .._base.checks import Floats
from .._display.progress import Progress
from .._logs import Sample
from .._policies import Policy
from .._policies.paper import UCB1, SatUCB, SatUCBPlus
from .._policies.rivals import Greedy, SatIMED, Thompson
from .._problems.problem import Problem
from .._problems.target import Target
from .._run.simulate import simulate
from .inference import coarsen, moments

SPLITS = 24
_RESAMPLED_BINS = 2048


@dataclass(frozen=True, eq=False)
class Score:
    """For each split: the chance that the mean over the horizon meets the target, and its expected value."""

    label: str
    chance: Floats
    outcome: Floats

    @property
    def standard_error(self) -> float:
        """The outcome's spread, widened for the few splits behind it (as Student's t is) and behind the mean."""
        splits = self.outcome.size
        return math.sqrt(self.outcome.var(ddof=1) * ((splits - 1) / (splits - 3) + 1 / splits))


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


def _halves(sample: Sample, rng: np.random.Generator) -> tuple[Sample, Sample]:
    first = rng.multivariate_hypergeometric(sample.counts.astype(np.int64), sample.size // 2).astype(
        np.float64
    )
    learn, test = (
        Sample(sample.values[counts > 0], counts[counts > 0]) for counts in (first, sample.counts - first)
    )
    return learn, test


def _score(pulls: Floats, half: Floats, target: Target, binary: bool) -> tuple[float, float]:
    """`pulls` has a row for each run, and `half` the arms' means and variances."""
    horizon = round(pulls[0].sum())
    mean, variance = (pulls @ half).T / horizon
    sign = target.sign
    # A total of 0s and 1s is whole, so the line is drawn between two whole numbers.
    line = (
        sign * (math.ceil(sign * target.level * horizon - 1e-9) - 0.5) / horizon if binary else target.level
    )
    margin, sd = sign * (mean - line), np.sqrt(variance / horizon)
    chance = np.where(sd > 0, special.ndtr(margin / np.where(sd > 0, sd, 1)), margin >= -1e-12 * abs(line))
    return float(chance.mean()), float(mean.mean())


def run_trials(
    samples: Sequence[Sample],
    target: Target,
    horizon: int,
    rng: np.random.Generator,
    threads: int,
    progress: bool | None,
) -> tuple[list[Score], Score, Score]:
    """The candidates' scores; uniform play's; and that of the best arm of the first half, played throughout."""
    policies, binary = candidates(samples, target), all(sample.is_binary for sample in samples)
    samples, arms = [coarsen(sample, _RESAMPLED_BINS) for sample in samples], len(samples)
    runs, scores = min(max(400_000 // horizon, 2), 200), []
    with Progress(SPLITS, progress, unit="splits") as bar:
        for _ in range(SPLITS):
            learn, test = zip(*(_halves(sample, rng) for sample in samples), strict=True)
            problem = Problem([half.arm() for half in learn], target.level, minimize=target.lower_scores_win)
            result = simulate(
                problem, [*policies, "uniform"], horizon=horizon, runs=runs, seed=rng, checkpoints=1,
                threads=threads, progress=False,
            )  # fmt: skip
            pulls = [played.pulls.astype(np.float64) for played in result.values()]
            pulls.append(horizon * np.eye(arms)[problem._gaps == 0])
            halves = [np.array([moments(sample) for sample in half]) for half in (learn, test)]
            scores.append([[_score(table, half, target, binary) for table in pulls] for half in halves])
            bar.finish(1)
    own, held_out = np.array(scores).transpose(1, 2, 3, 0)
    *tried, uniform, fixed = own + (held_out - own).mean(axis=-1, keepdims=True)
    return (
        [
            Score(str(policy), chance, outcome)
            for policy, (chance, outcome) in zip(policies, tried, strict=True)
        ],
        Score("uniform", uniform[0], uniform[1]),
        Score("best fixed arm", fixed[0], fixed[1]),
    )
