"""How each policy looks in a plot."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._display import styles as s
from .._policies.registry import BUILT_IN

# Each policy has a colour of its own. The variants and the samplers come last, and give way where they share one.
_STYLES: dict[str, s.Style] = {
    "sat-ucb": (s.BLUE, "-", "o"),
    "sat-ucb-plus": (s.GREEN, "-", "D"),
    "simple-sat": (s.GREY, "--", "x"),
    "pot-sat": (s.WINE, "-.", "P"),
    "ucb1": (s.RED, "--", "s"),
    "ucb-alpha": (s.PINK, "-.", "^"),
    "ucl": (s.BLACK, ":", "x"),
    "sat-ucl": (s.SKY, "-.", "+"),
    "sat-imed": (s.INDIGO, "-.", "*"),
    "imed": (s.OLIVE, "-.", "h"),
    "thompson": (s.PURPLE, "--", "p"),
    "epsilon-ts": (s.ORCHID, ":", "d"),
    "satisficing-ts": (s.LILAC, "-", "<"),
    "greedy": (s.BROWN, ":", "X"),
    "kl-ucb": (s.CRIMSON, "-", ">"),
    "moss": (s.FOREST, "--", "v"),
    "rs": (s.PETROL, ":", "^"),
    "known-level": (s.MOSS, "-", "s"),
    "select": (s.LIME, "--", "d"),
    "rising-level": (s.MAGENTA, "-", "^"),
    "conservative-ucb": (s.ROYAL, "--", "P"),
    "threshold-ucb": (s.MINT, "-", "h"),
    "sat-route": (s.MAROON, "-", "p"),
    "cheapest-ucb": (s.VIOLET, "-.", "<"),
    "uniform": (s.STONE, "-", "H"),
    "ucb-v": (s.NAVY, ":", "s"),
    "maillard": (s.TEAL, "--", "D"),
    "npts": (s.LAVENDER, "-.", "p"),
    "rb-sda": (s.SCARLET, "--", "X"),
    "tsallis-inf": (s.CORAL, "-", "d"),
    "glr-klucb": (s.ROSE, "-.", ">"),
    "sat-ucb-plus:explore=fraction": (s.ORANGE, "-", "v"),
    "sat-ucb:exploit=ucb": (s.SKY, "--", "s"),
    "sat-ucb:exploit=mean": (s.INDIGO, ":", "^"),
    "sat-ucb-plus:exploit=ucb": (s.OLIVE, "--", "<"),
    "sat-ucb-plus:exploit=mean": (s.WINE, ":", ">"),
    "hdoc": (s.BLUE, "-", "o"),
    "lucb-g": (s.GREEN, "--", "D"),
    "apgai": (s.ORANGE, "-.", "v"),
    "apt": (s.RED, ":", "s"),
    "aug-ucb": (s.INDIGO, "--", "^"),
}
# A plot of an MDP has none of those, so its learners take the first colours again.
_IN_MDPS: dict[str, s.Style] = {
    "sat-tsde": (s.BLUE, "-", "o"),
    "sat-psrl": (s.GREEN, "-", "D"),
    "sat-ucrl2b": (s.ORANGE, "-", "v"),
    "tsde": (s.PURPLE, "--", "p"),
    "psrl": (s.OLIVE, "--", "h"),
    "ucrl2b": (s.RED, "--", "s"),
}
_USUAL = _STYLES | _IN_MDPS
_RANKS = {policy: rank for rank, policy in enumerate(_USUAL)}


def spelling(options: Mapping[str, Any]) -> str:
    """A built-in policy's name and the options that differ from its defaults. Any other policy has none."""
    if "own" in options or (kind := BUILT_IN.get(options["name"])) is None:
        return ""
    usual = kind()._options()
    changed = ",".join(f"{key}={value}" for key, value in options.items() if value != usual.get(key))
    return f"{options['name']}:{changed}".removesuffix(":")


def styles_for(policies: Mapping[str, str], taken: Sequence[str] = ()) -> dict[str, dict[str, Any]]:
    """`policies` has each label's `spelling`. With other options, a policy takes its usual style if that is free."""
    in_turn = sorted(policies.items(), key=lambda pair: _RANKS.get(pair[1], len(_RANKS)))
    return s.styles(
        {label: _USUAL.get(policy) or _USUAL.get(policy.partition(":")[0]) for label, policy in in_turn},
        taken,
    )
