"""Parts of a table that wait on disk, so that a long table can be read twice in constant memory."""

import tempfile
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

_IN_MEMORY = 1 << 22


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._sizes: list[int] = []

    def add(self, part: pd.DataFrame) -> None:
        table, sink = pa.Table.from_pandas(part, preserve_index=False), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        self._file.seek(0, 2)
        self._sizes.append(self._file.write(sink.getvalue()))

    def __iter__(self) -> Iterator[pd.DataFrame]:
        start = 0
        for size in self._sizes:
            self._file.seek(start)
            start += size
            yield pa.ipc.open_stream(self._file.read(size)).read_pandas()

    def close(self) -> None:
        self._file.close()
