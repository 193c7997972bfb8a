"""The answer in words."""

import math
from collections.abc import Mapping, Sequence

from .._base.text import brief, counted, listing
from .._problems.target import Target
from .verdicts import MOST_GROWTH, Verdicts, roughly


def answer(target: Target, found: Verdicts, chosen: str | None, prices: Mapping[str, float]) -> str:
    if chosen is None:
        if set(found.words.values()) == {"no"}:
            return f"No arm meets the target of {target}."
        if "yes" in found.words.values():
            return f"Some arm seems to meet the target of {target}, but among {len(found.words):,} it may be luck."
        return f"No single arm plainly meets the target of {target}."
    price = f", at a price of {prices[chosen]:,.6g}," if prices else ""
    if len(found.good) == 1:
        how = f"plainly meets the target of {target}"
    else:
        how = (
            f"is the {'cheapest' if prices else 'surest'} of the {len(found.good):,} arms that plainly meet the "
            f"target of {target} ({listing(found.good, 10)})"
        )
    return f"One fixed arm suffices: {brief(chosen)}{price} {how}. No policy is needed."


def unlike_requests(target: Target, found: Verdicts, column: str) -> str:
    return (
        f"{len(found.good):,} arms plainly meet the target of {target} ({listing(found.good, 10)}). They served "
        f"unlike requests, by the column {brief(column)}, and the price follows the request. So the log cannot say which "
        "is cheapest."
    )


def declines(target: Target, found: Verdicts) -> list[str]:
    measure = "mean" if target.within is None else "share"
    said = [
        f"{brief(name)} has got worse: since {own.since}, "
        f"its {measure} is {own.mean:.3g}, over {counted(own.calls, 'call')}."
        for name, own in found.worse.items()
    ]
    return said[:3] + [f"So have {listing(list(found.worse)[3:], 10)}."] * (len(said) > 3)


def policy_found(winners: Sequence[str], chance: float) -> str:
    if not winners:
        return "No policy shows a gain over uniform play that luck would not explain."
    tied = ", ".join(name.partition(":")[0] for name in winners[1:])
    if chance < 0.05:
        said = f"No policy is likely to meet it; {winners[0]} comes closest."
    else:
        odds = "over 95%" if chance > 0.95 else f"about {chance:.0%}"
        said = f"The best policy is {winners[0]}; its chance of meeting the target is {odds}."
    return said + f" It ties with {tied}." * bool(tied)


def settling(found: Verdicts, chosen: str | None, prices: Mapping[str, float], unit: str) -> list[str]:
    """What more data would do, if anything. Once one arm suffices, another matters only if it is cheaper."""
    ceiling, cheaper = (math.inf, "") if chosen is None else (prices.get(chosen, 0), "the cheaper ")
    matter = [name for name in found.needed if prices.get(name, 0) < ceiling]
    needed = {name: count for name in matter if (count := found.needed[name])}
    if hopeful := [name for name in needed if name in found.hopeful]:
        name = min(hopeful, key=needed.__getitem__)
        return [
            f"About {_more(needed[name], unit)} of {cheaper}{brief(name)} would settle whether it meets the target."
        ]
    if near := [name for name in matter if name not in needed]:
        return [
            f"Even {MOST_GROWTH:,} times the {unit} might not settle {cheaper}{listing(near, 3)}, "
            "which may lie right at the level."
        ]
    if not needed:
        return []
    more = _more(roughly(sum(needed.values())), unit) + " in all" * (len(needed) > 1)
    falls_short = not found.ahead.intersection(needed)
    return [
        f"About {more} would settle {cheaper}{listing(needed, 3)}{', probably as missing the target' * falls_short}."
    ]


def _more(count: int, unit: str) -> str:
    return f"{count:,} more {unit if count > 1 else unit[:-1]}"
