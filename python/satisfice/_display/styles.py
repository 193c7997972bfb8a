"""One look for each policy, the same in every plot."""

from collections.abc import Iterable
from itertools import count
from typing import Any

# From the palettes of Okabe and Ito, and of Paul Tol. Dashes and markers differ too, so colour is never the only cue.
BLUE, ORANGE, GREEN, RED, PINK, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
BLACK, INDIGO, WINE, OLIVE, GREY = "#000000", "#332288", "#882255", "#999933", "#777777"

_KNOWN = {
    "sat-ucb": (BLUE, "-", "o"),
    "sat-ucb:exploit=ucb": (SKY, "--", "s"),
    "sat-ucb:exploit=mean": (INDIGO, ":", "^"),
    "sat-ucb-plus": (GREEN, "-", "D"),
    "sat-ucb-plus:exploit=ucb": (OLIVE, "--", "<"),
    "sat-ucb-plus:exploit=mean": (WINE, ":", ">"),
    "sat-ucb-plus:explore=fraction": (ORANGE, "-", "v"),
    "simple-sat": (GREY, "--", "x"),
    "pot-sat": (WINE, "-.", "P"),
    "ucb1": (RED, "--", "s"),
    "ucb-alpha": (PINK, "-.", "^"),
    "ucl": (BLACK, ":", "x"),
    "sat-ucl": (SKY, "-.", "+"),
    "sat-imed": (INDIGO, "-.", "*"),
    "thompson": (PINK, "--", "p"),
    "imed": (OLIVE, "-.", "h"),
    "greedy": (GREY, ":", "X"),
}
_COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK, INDIGO, WINE, OLIVE, GREY)


def styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Labels that we do not know take the colours that the known ones leave."""
    looks = {label: _KNOWN.get(label) for label in labels}
    taken = [look[0] for look in looks.values() if look]
    colours = sorted(_COLOURS, key=taken.count)
    spare = ((colours[i % 11], ("-", "--", "-.", ":")[i % 4], "o^sDv"[i % 5]) for i in count())
    keys = ("color", "linestyle", "marker")
    return {label: dict(zip(keys, look or next(spare), strict=True)) for label, look in looks.items()}
