"""Colours, dashes and markers."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count, product
from typing import Any, TypeAlias

import numpy as np

from .._base.checks import Floats

# From the palettes of Okabe and Ito, and of Paul Tol. Dashes and markers differ too, so colour is never the only cue.
BLUE, ORANGE, GREEN, RED, PINK, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
BLACK, INDIGO, WINE, OLIVE, GREY = "#000000", "#332288", "#882255", "#999933", "#777777"
# Each of these is as far from all before it as those above are from one another.
PURPLE, BROWN, CRIMSON, MOSS, LIME = "#9933CC", "#884400", "#DD1166", "#334400", "#11DD55"
LILAC, ORCHID, FOREST, STONE, PETROL = "#7777FF", "#FF77FF", "#007700", "#BBBBAA", "#225566"
ROYAL, MAGENTA, MAROON, VIOLET = "#0000FF", "#EE00CC", "#660000", "#6600EE"
TEAL, LAVENDER, CORAL, SCARLET, NAVY, ROSE = "#117766", "#AA99EE", "#FF7766", "#FF2211", "#1100BB", "#FF4499"
MINT = "#22CCAA"

_PALETTE = (
    BLUE, ORANGE, GREEN, RED, PINK, SKY, BLACK, INDIGO, WINE, OLIVE, GREY,
    PURPLE, BROWN, CRIMSON, MOSS, LIME, LILAC, ORCHID, FOREST, STONE, PETROL, ROYAL, MAGENTA, MAROON, VIOLET,
    TEAL, LAVENDER, CORAL, SCARLET, NAVY, ROSE, MINT,
)  # fmt: skip

Style: TypeAlias = tuple[str, str, str]  # Colour, dashes and marker.


def _oklab(colour: str) -> Floats:
    """Coordinates in which distance is how different two colours look."""
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    light = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    cones = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]) @ light
    mix = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])
    return np.asarray(mix @ np.cbrt(cones))


@cache
def _reserve() -> tuple[list[str], Floats]:
    """Some hundreds of colours that show on white."""
    grid = (
        "#" + "".join(parts) for parts in product(["00", "22", "44", "66", "88", "AA", "CC", "EE"], repeat=3)
    )
    places = {colour: place for colour in grid if 0.3 < (place := _oklab(colour))[0] < 0.82}
    return list(places), np.array(list(places.values()))


def _spare_colours(taken: list[str], number: int) -> list[str]:
    """What is left of the palette, and then whatever is farthest from all that are in use."""
    spare = [colour for colour in _PALETTE if colour not in taken][:number]
    if len(spare) < number:
        colours, places = _reserve()
        nearest = np.min([np.linalg.norm(places - _oklab(colour), axis=1) for colour in _PALETTE], axis=0)
        while len(spare) < number and nearest[far := nearest.argmax()] > 0:
            spare.append(colours[far])
            nearest = np.minimum(nearest, np.linalg.norm(places - places[far], axis=1))
    return [spare[i % len(spare)] for i in range(number)]


def pattern(place: int) -> dict[str, str]:
    """One of twenty pairs of dashes and a marker."""
    return {"linestyle": ("-", "--", "-.", ":")[place % 4], "marker": "o^sDv"[place % 5]}


def styles(wishes: Mapping[str, Style | None], taken: Sequence[str] = ()) -> dict[str, dict[str, Any]]:
    """Each label gets the style that it wishes for, unless that colour is `taken` or an earlier label has it."""
    owners = {
        style[0]: label for label, style in reversed(list(wishes.items())) if style and style[0] not in taken
    }
    colours = iter(_spare_colours([*taken, *owners], len(wishes) - len(owners)))
    spare = ((next(colours), *pattern(i).values()) for i in count())
    chosen = {
        label: style if style and owners.get(style[0]) == label else next(spare)
        for label, style in wishes.items()
    }
    keys = ("color", "linestyle", "marker")
    return {label: dict(zip(keys, style, strict=True)) for label, style in chosen.items()}
