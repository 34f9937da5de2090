"""Parquet, through pyarrow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Claim, Columns, Reader, Source
from selectfw_plugins.readers.arrays import with_masks_applied


class Parquet(Reader):
    """Apache Parquet."""

    name = "parquet"

    def claim(self, path: Path, head: bytes) -> Claim:
        return Claim.SURE if head.startswith(b"PAR1\x15") else Claim.NO

    def read(self, source: Source) -> Columns:
        import pyarrow.parquet

        about = pyarrow.parquet.read_metadata(source.path)
        of_pandas = about.schema.to_arrow_schema().pandas_metadata or {}
        # An index that only counts is described there, and has no column.
        index = [name for name in of_pandas.get("index_columns", ()) if isinstance(name, str)]
        return Columns(_batches(source.path), about.num_rows * about.num_columns, index=index)


def _batches(path: Path) -> Iterator[list[tuple[str, NDArray[Any]]]]:
    import pyarrow.parquet

    # Without a buffer, a whole group of rows is held at once, which is often the whole file.
    with pyarrow.parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
        size = max(1000, 1_000_000 // max(file.metadata.num_columns, 1))
        for batch in file.iter_batches(size, use_threads=False):
            yield with_masks_applied(list(zip(batch.schema.names, map(_array, batch.columns), strict=True)))


def _array(column: Any) -> NDArray[Any]:
    import pyarrow

    if pyarrow.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pyarrow.types.is_integer(column.type):
        # Nulls would turn the column into floats, which round a 64-bit id.
        return np.ma.array(column.fill_null(0).to_numpy(), mask=np.asarray(column.is_null()))
    if pyarrow.types.is_fixed_size_list(column.type) and not column.null_count:
        elements = _array(column.flatten())
        return elements.reshape(len(column), column.type.list_size, *elements.shape[1:])
    if pyarrow.types.is_list(column.type) or pyarrow.types.is_large_list(column.type):
        # An empty list is a gap, like a null.
        is_empty = np.asarray(column.value_lengths().fill_null(0)) == 0
        cells = np.array(column.to_numpy(zero_copy_only=False))
        cells[is_empty] = None
        return cells
    return np.asarray(column.to_numpy(zero_copy_only=False))
