"""Gives a row of its own to each call in a row that holds several: a list of values, or the tries of a retry."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base.checks import Ints
from .cells import Cells, is_list, simple, take, view
from .layout import Layout
from .sheet import Chunk

_BETWEEN = ", | : "  # As nginx writes them.


def _sizes(parts: Cells) -> Ints:
    return np.where(view(parts.is_null(), "uint8"), 0, view(pc.list_value_length(parts), "int64"))


def split_lists(chunk: Chunk, layout: Layout) -> Chunk:
    if layout.reward is None or layout.kind != "call" or not is_list(values := chunk[layout.reward]):
        return chunk
    return _spread(
        chunk, {i: chunk[i] for i in chunk.columns if is_list(chunk[i])}, np.maximum(_sizes(values), 1)
    )


def split_tries(chunk: Chunk, layout: Layout, arms: list[str]) -> Chunk:
    """An arm's name may hold a comma, so a row is split only if its value or its mark has as many parts."""
    if (
        layout.arm is None
        or layout.reward is None
        or layout.kind != "call"
        or not re.search(_BETWEEN, "\n".join(arms))
    ):
        return chunk
    columns = {*chunk.columns, *layout.used}
    parts = {i: pc.split_pattern_regex(simple(chunk[i]).cast("string"), _BETWEEN) for i in columns}
    tries = _sizes(parts[layout.arm])
    fits = {i: (_sizes(parts[i]) == tries) & (tries > 1) for i in (layout.reward, *layout.marks)}
    if not (is_retry := np.any(list(fits.values()), axis=0)).any():
        return chunk
    if (shared := is_retry & ~fits[layout.reward]).any() and not chunk.sheet.is_harmless(layout.reward):
        raise chunk.spot(int(shared.argmax()), layout.reward).doubt(
            "is one value for the tries of several arms",
            "name a column that has one for each try with reward=",
        )
    return _spread(chunk, parts, np.where(is_retry, tries, 1))


def _spread(chunk: Chunk, parts: Mapping[int, Cells], sizes: Ints) -> Chunk:
    """A cell with one part for each of its row's calls is shared out, and any other is repeated."""
    rows = np.repeat(np.arange(len(chunk)), sizes)
    turn, columns = np.arange(rows.size) - (sizes.cumsum() - sizes)[rows], {}
    for column in chunk.columns:
        own = _sizes(parts[column]) if column in parts else 0 * sizes
        if (fits := own == sizes).all():
            columns[column] = parts[column].flatten()
        elif not fits.any():
            columns[column] = take(
                chunk[column].dictionary_encode() if chunk[column].type == "string" else chunk[column], rows
            )
        else:
            pool = pa.concat_arrays(
                [simple(cells).cast("string") for cells in (chunk[column], parts[column].flatten())]
            )
            columns[column] = take(
                pool, np.where(fits[rows], len(chunk) + (own.cumsum() - own)[rows] + turn, rows)
            )
    return Chunk(chunk.sheet, columns, chunk.numbered()[rows])
