"""What the band around a mean shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._base.checks import Floats, number
from .._base.text import brief
from .intervals import check_confidence, mean_interval, percent, share_interval
from .means import skew_of_mean
from .measures import SHARE

BandLike: TypeAlias = Literal["se"] | float | Sequence[float] | None


class Spread(NamedTuple):
    """A mean and the edges of its band, at one place or at many. An edge that is not drawn is NaN."""

    mean: Any
    low: Any
    high: Any


@dataclass(frozen=True)
class Band:
    """One standard error, unless a field says otherwise."""

    drawn: bool = True
    confidence: float | None = None
    quantiles: tuple[float, float] | None = None

    def around(
        self, measure: str, mean: Any, se: Any, units: int, values: Floats | None, final: Floats
    ) -> Spread:
        """`values` has a row for each run, if they were kept. If not, the skew is taken to be that of `final`."""
        if self.quantiles:
            if values is None:
                raise ValueError("a band of quantiles needs each run's curve; pass curves=True to simulate")
            return Spread(mean, *np.quantile(values, self.quantiles, axis=0))
        if self.confidence and units > 1:
            if measure == SHARE:
                return Spread(mean, *share_interval(mean * units, units, self.confidence))
            skew = skew_of_mean(final if values is None else values, units)
            return Spread(mean, *mean_interval(mean, se, skew, units, (1 - self.confidence) / 2))
        errors = 1 if self.drawn else np.nan
        return Spread(mean, mean - errors * se, mean + errors * se)

    def note(self, sample: str, units: int) -> list[str]:
        """The sentences that tell a reader what is drawn."""
        line = f"Lines: mean of {sample}."
        if self.quantiles:
            return [line, "Bands: {} to {} quantiles.".format(*map(percent, self.quantiles))]
        if not self.drawn or units < 2:
            return [line]
        if self.confidence:
            return [line, f"Bands: pointwise {percent(self.confidence)} confidence intervals."]
        return [line, "Bands: ± 1 standard error."]


def as_band(band: object) -> Band:
    if band is None or (isinstance(band, str) and band == "se"):
        return Band(drawn=band is not None)
    if isinstance(band, Real) and not isinstance(band, bool):
        return Band(confidence=check_confidence("a band's confidence", band))
    pair = band.tolist() if isinstance(band, np.ndarray) else band
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ValueError(
            "band must be 'se', a confidence such as 0.95, two quantiles such as (0.1, 0.9), or None, "
            f"not {brief(band)}"
        )
    low, high = (number("a quantile", share, 0, 1) for share in pair)
    if low >= high:
        raise ValueError(f"a band's first quantile must be below its second, not {brief(band)}")
    return Band(quantiles=(low, high))


def intervals_note(confidence: float | None) -> str:
    """What a table's caption says of its columns for the ends of intervals."""
    return "" if confidence is None else f". Each mean has its own {percent(confidence)} interval"
