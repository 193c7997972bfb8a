"""Colours, dashes and markers."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

# From the palettes of Okabe and Ito, and of Paul Tol. Dashes and markers differ too, so colour is never the only cue.
BLUE, ORANGE, GREEN, RED, PINK, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
BLACK, INDIGO, WINE, OLIVE, GREY = "#000000", "#332288", "#882255", "#999933", "#777777"

_COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK, INDIGO, WINE, OLIVE, GREY)


def styles(labels: Iterable[str], known: Mapping[str, tuple[str, str, str]]) -> dict[str, dict[str, Any]]:
    """Labels take their `known` colour, dashes and marker, or else the colours that those leave."""
    looks = {label: known.get(label) for label in labels}
    taken = [look[0] for look in looks.values() if look]
    colours = sorted(_COLOURS, key=taken.count)
    spare = ((colours[i % 11], ("-", "--", "-.", ":")[i % 4], "o^sDv"[i % 5]) for i in count())
    keys = ("color", "linestyle", "marker")
    return {label: dict(zip(keys, look or next(spare), strict=True)) for label, look in looks.items()}
