"""From a log that has been read to the parts of an `Advice`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._base import limits
from .._base.text import listing
from .._display.table import Cell, Estimate, Table
from .._logs import Log, Sample
from .._problems.target import Target
from . import wording
from .inference import permutation_test, row_test
from .ranking import beats, rank
from .trials import Score, run_trials
from .verdicts import Verdicts
from .worlds import WORLDS

_SIGNIFICANT = 0.01  # For the test that the arms differ.


def judge(
    log: Log, target: Target, horizon: int, seed: int, threads: int, progress: bool | None
) -> dict[str, Any]:
    samples, rng = log.samples, np.random.default_rng(seed)
    _check_size(samples)
    found, prices = Verdicts(log, target), log.prices or {}
    chosen = min(found.good, key=lambda name: prices.get(name, 0), default=None)
    p_value = permutation_test(list(samples.values()), rng)
    p_value = max(p_value, row_test(found.varying_rows)) if found.varying_rows else p_value
    said = [wording.answer(target, found, chosen, prices)]
    if log.unlike and any((chosen, other) in log.unlike.pairs for other in found.good):
        said, chosen = [wording.unlike_requests(target, found, log.unlike.column)], None
    said += wording.declines(target, found)
    rows, winners = list[list[Cell]](), list[str]()
    if p_value < _SIGNIFICANT and found.posterior and len(found.usable) > 1:
        worlds = found.posterior.draw(WORLDS, rng)
        usable = [samples[name] for name in found.usable], list(found.usable.values())
        tried, uniform, fixed = run_trials(*usable, worlds, target, horizon, rng, threads, progress)
        ranked = rank(tried, target.sign)
        rows, best = [_row(*entry) for entry in [*ranked, (None, fixed), (None, uniform)]], ranked[0][1]
        if not found.good:
            gains = beats(target.sign * best.outcome, target.sign * uniform.outcome)
            winners = [score.label for place, score in ranked if place == 1 and gains]
            said.append(wording.policy_found(winners, float(best.chance.mean())))
    elif target.within is not None and not any(sample.values.any() for sample in samples.values()):
        said.append("Not one call meets the bar of within, so check that it is in the log's units.")
    elif p_value >= _SIGNIFICANT and not found.good and len(samples) > 1:
        said.append("There is too little data to tell the arms apart, so nothing is ranked.")
    unit = "rows" if next(iter(samples.values())).batches is None else "observations"
    said += wording.settling(found, chosen, prices, unit) if chosen or not found.good else []
    caption = (
        f"Policies from a cold start over {horizon:,} steps, in {WORLDS} worlds that fit the log; seed {seed}"
    )
    return {
        "summary": " ".join(said),
        "notes": [*log.notes, *_caveats(samples, found, bool(rows))],
        "arms": _arms_table(samples, found, prices, target),
        "enough_data": p_value < _SIGNIFICANT,
        "p_value": p_value,
        "fixed_arm": chosen,
        "policies": Table(["rank", "policy", "chance_of_meeting_target", "mean_outcome"], rows, caption),
        "policy": next(iter(winners), None),
        "good_arms": tuple(found.good),
        "rows_needed": found.needed,
        "prices": prices,
    }


def _arms_table(
    samples: Mapping[str, Sample], found: Verdicts, prices: Mapping[str, float], target: Target
) -> Table:
    rows: list[list[Cell]] = []
    for name, sample in samples.items():
        mean, price = found.evidence[name].calls.mean, [prices[name]] if prices else []
        counts = sample.size, sample.failures
        rows.append([name, *counts, mean, *found.intervals[name], *price, found.words[name]])
    return Table(
        ["arm", "count", "failures", "mean", "low", "high", *["price"] * bool(prices), "meets_target"],
        rows,
        f"Each arm's {'mean' if target.within is None else 'share'} and 95% interval; the target is {target}",
    )


def _check_size(samples: Mapping[str, Sample]) -> None:
    if (
        len(samples) > limits.ADVICE_ARMS
        or sum(s.size for s in samples.values()) >= limits.ADVICE_OBSERVATIONS
    ):
        raise ValueError(
            f"advice takes at most {limits.ADVICE_ARMS:,} arms, and under {limits.ADVICE_OBSERVATIONS:,} observations"
        )


def _row(place: int | None, score: Score) -> list[Cell]:
    outcome = Estimate(float(score.outcome.mean()), score.standard_error)
    return [place, score.label, round(float(score.chance.mean()), 2) + 0.0, outcome]


def _caveats(samples: Mapping[str, Sample], found: Verdicts, is_ranked: bool) -> list[str]:
    sizes, notes = [sample.size for sample in samples.values()], []
    if any(sample.is_averaged for sample in samples.values()):
        notes.append("the rows are averages, so the unit is the row and not the single observation")
    elif found.varying_rows:
        notes.append(
            "the rate seems to vary from row to row, so the unit is the row and not the single observation"
        )
    lone = [name for name in samples if name not in found.usable and name not in found.worse]
    for left_out, cause in [(lone, "only one row"), (list(found.worse), "got worse")]:
        if is_ranked and left_out:
            notes.append(f"policies are tried without {listing(left_out)}, for having {cause}")
    if max(sizes) > 10 * min(sizes):
        notes.append(
            f"the arms have from {min(sizes):,} to {max(sizes):,} rows; if a policy chose them by their "
            "results, the means of the rarely tried ones are biased"
        )
    return notes
