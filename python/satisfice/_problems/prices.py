"""What a pull of each arm costs, for problems, advice and the live agent."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Complex, Number
from typing import Any, TypeAlias

from .._base import limits
from .._base.checks import floats, number
from .._base.containers import as_mapping, labels
from .._base.text import brief, listing
from .tables import check_flat, is_table, read_table
from .variation import Variation

Prices: TypeAlias = Iterable[float] | Mapping[str, float] | None

_BYTES_PER_PRICE = 64  # In a tuple, in an array and in the core.


def checked_price(arm: str, price: Any) -> float:
    # Money often comes as a Decimal. It is known by what it is not, since importing it would slow every start.
    is_decimal = isinstance(price, Number) and not isinstance(price, Complex)
    return number(f"the price of {brief(arm)}", float(price) if is_decimal else price, 0) + 0.0


def read_prices(names: Sequence[str], prices: Any) -> tuple[float, ...] | None:
    """In the order of `names`. A price list by name may have other arms too."""
    if prices is None:
        return None
    if (named := labels(prices)) and len(set(named)) < len(named):
        raise ValueError("prices is matched by its labels, but some repeat")
    if isinstance(prices := as_mapping(prices), Mapping):
        listed = dict(zip(named or [], prices.values(), strict=True))
        if missing := [name for name in names if name not in listed]:
            raise ValueError(
                f"there is no price for {listing(missing, 5)}; there are prices for {listing(listed, 5) or 'no arm'}"
            )
        return tuple(checked_price(name, listed[name]) for name in names)
    if isinstance(prices, set | frozenset | str) or not isinstance(prices, Iterable):
        raise TypeError(f"prices must give each arm's price, by name or in a list, not {brief(prices)}")
    ordered = (floats("prices", prices, 0) + 0.0).tolist()
    if len(ordered) != len(names):
        raise ValueError(f"there are {len(names):,} arms but {len(ordered):,} prices")
    return tuple(ordered)


def read_price_table(
    names: Sequence[str], prices: Any, variation: Variation | None
) -> tuple[Any, ...] | None:
    """As `read_prices`, or a tuple of such rows if the instances' prices differ."""
    if not is_table(prices):
        check_flat("prices", prices, len(names), variation)
        return read_prices(names, prices)
    table = read_table("prices", prices, names, variation, may_have_others=True)
    limits.check_memory(_BYTES_PER_PRICE * table.size, "the prices", "use fewer instances")
    rows = tuple(map(tuple, table.tolist()))
    return rows if len(rows) > 1 else rows[0]
