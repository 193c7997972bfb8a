"""What a column of prices says that one call costs, and whether that can be compared between arms."""

from dataclasses import dataclass

import numpy as np

from .._base.checks import Floats, Ints
from .._base.text import brief
from .names import sounds
from .sample import centred
from .survey import Survey


def _slope(x: Floats, y: Floats, arms: Ints) -> tuple[float, float]:
    """The slope of y on x within the arms, and its standard error. Both are NaN if x does not vary there."""
    x, y, freedom = centred(x, arms), centred(y, arms), x.size - np.unique(arms).size - 1
    if not (spread := float(x @ x)) > 1e-6:
        return np.nan, np.nan
    slope = float(x @ y) / spread
    return slope, float(np.sqrt(((y - slope * x) ** 2).sum() / freedom / spread)) if freedom else 0.005


def is_for_rows(prices: Floats, sizes: Floats, arms: Ints, name: str) -> bool | None:
    """Whether a price is for its whole row. A total grows with its calls, and the price of one does not."""
    known = (prices > 0) & (sizes > 0)
    if not known.any() or sizes.max() == 1:
        return False
    slope, error = _slope(np.log(sizes[known]), np.log(prices[known]), arms[known])
    # With few rows, the standard error is itself unsure.
    error *= 1 + 5 / max(known.sum() - np.unique(arms[known]).size - 1, 1) ** 2
    for reading in (True, False):
        if abs(slope - reading) < min(4 * error + 0.2, 0.4) and abs(slope - (not reading)) > 4 * error:
            return reading
    return None if sounds(name, "sum") == sounds(name, "each") else sounds(name, "sum")


@dataclass(frozen=True)
class Unlike:
    """In each pair, the first arm only seems cheaper than the second, since its requests were smaller."""

    pairs: frozenset[tuple[str, str]]
    column: str
    message: str


def unlike_requests(survey: Survey, names: list[str], prices: dict[str, float], price: str) -> Unlike | None:
    """Looks for a column that the price follows, and that differs between arms."""
    for column in survey.columns:
        if (sizes := column.numbers()) is None or sounds(column.name, "money", "each"):
            continue
        if (known := (sizes > 0) & (survey.prices > 0)).sum() < 20:
            continue
        arms, x, y = survey.arms[known], np.log(sizes[known]), np.log(survey.prices[known])
        slope, error = _slope(x, y, arms)
        if not slope > max(0.3, 6 * error):
            continue
        present = [arm for arm in np.unique(arms).tolist() if names[arm] in prices][:1000]
        counts = np.bincount(arms)[present]
        size, paid = (np.bincount(arms, each)[present] / counts for each in (x, y))
        variance, listed = centred(x, arms).var() / counts, np.array([prices[names[arm]] for arm in present])
        smaller, cheaper = size - size[:, None], paid - paid[:, None]
        is_explained = (smaller > 5 * np.sqrt(variance + variance[:, None])) & (
            slope * smaller > cheaper - 0.01
        )
        if pairs := [
            (present[a], present[b]) for a, b in np.argwhere(is_explained & (listed[:, None] < listed))
        ]:
            cheap, dear = (brief(names[arm]) for arm in pairs[0])
            doubt = survey.spot(column, np.flatnonzero(known & (survey.arms == pairs[0][1]))).doubt(
                f"is among the larger requests of {dear}, and {brief(price)} follows them, so {cheap} only seems cheaper",
                "give each arm's price for a like request with prices=",
            )
            return Unlike(frozenset((names[a], names[b]) for a, b in pairs), column.name, str(doubt))
    return None
