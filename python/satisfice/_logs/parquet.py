"""Parquet files. Arrow reads the columns that are asked for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from .sheet import CHUNK, TOP, Chunk, Sheet
from .text import check_size


def _flat(table: Any) -> Any:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


class Parquet(Sheet):
    """`folders` are the columns that stand in its path, as in `arm=a/part-0.parquet`."""

    def __init__(self, file: Any, folders: Mapping[str, str]) -> None:
        facts = ParquetFile(file).metadata
        groups = [facts.row_group(i) for i in range(facts.num_row_groups)]
        check_size(sum(group.total_byte_size for group in groups))
        stored = [group.column(i) for group in groups[:1] for i in range(facts.num_columns)]
        # A long text that many rows share then stays one text.
        coded = [
            i for i, own in enumerate(stored) if own.has_dictionary_page and own.physical_type == "BYTE_ARRAY"
        ]
        self._file = ParquetFile(
            file, metadata=facts, pre_buffer=False, read_dictionary=coded, page_checksum_verification=True
        )
        names = _flat(pa.Table.from_batches([], self._file.schema_arrow)).column_names
        index = [name for name in names if name.startswith("__index_level_")]
        self._folders = {name: cell for name, cell in folders.items() if name not in names}
        header = [*(name for name in names if name not in index), *self._folders]
        self._names = [*header, *index]
        super().__init__([name.strip() for name in header], facts.num_rows, index=["index"] * len(index))

    def top(self, columns: Sequence[int]) -> dict[int, list[str]]:
        return next(self.chunks(columns, TOP), Chunk(self, {}, range(0))).top(columns)

    def chunks(self, columns: Sequence[int], rows: int = CHUNK) -> Iterator[Chunk]:
        names, start = self._names, 1
        for batch in self._file.iter_batches(
            rows, columns=[*{names[i]: 0 for i in columns if names[i] not in self._folders}]
        ):
            table = _flat(pa.Table.from_batches([batch]))
            # Columns that share a name all come back, in their order.
            cells = {
                i: table.column(
                    table.schema.get_all_field_indices(names[i])[names[:i].count(names[i])]
                ).chunk(0)
                if names[i] not in self._folders
                else pa.repeat(self._folders[names[i]], len(batch))
                for i in columns
            }
            yield Chunk(self, cells, range(start, start := start + len(batch)))
