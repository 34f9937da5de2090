"""Gathers rows of one length into batches of cells, which Arrow holds without a Python object for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from selectfw.data.reading.layout import FileRow, Rows
from selectfw.plugin import Ints, Stretch


@dataclass(frozen=True, eq=False)
class Grid:
    """n rows of p cells."""

    lines: Ints
    """(n,) where each row is in its file."""
    cells: pa.LargeStringArray
    """(n × p,) row after row."""


def grids(rows: Rows, size: int) -> Iterator[Grid]:
    """Of `size` rows each, but for the last. What a cell means may depend on its batch, so no reader decides those."""
    batch: list[FileRow | Stretch] = []
    room = size
    for row in rows:
        if isinstance(row, Stretch):
            while len(row) > room:
                yield _grid([*batch, row.part(0, room)])
                row, batch, room = row.part(room), [], size
        batch.append(row)
        room -= len(row) if isinstance(row, Stretch) else 1
        if not room:
            yield _grid(batch)
            batch, room = [], size
    if batch:
        yield _grid(batch)


def _grid(batch: Sequence[FileRow | Stretch]) -> Grid:
    pieces: list[Grid] = []
    singles: list[FileRow] = []
    for row in batch:
        if isinstance(row, Stretch):
            pieces += _of_singles(singles)
            pieces.append(Grid(row.first + np.arange(len(row)), row.rows.flatten()))
            singles = []
        else:
            singles.append(row)
    pieces += _of_singles(singles)
    if len(pieces) == 1:
        return pieces[0]
    return Grid(np.concatenate([piece.lines for piece in pieces]), pa.concat_arrays([piece.cells for piece in pieces]))


def _of_singles(rows: Sequence[FileRow]) -> list[Grid]:
    """One grid, or none for no rows."""
    if not rows:
        return []
    cells = pa.array([cells for _, cells in rows], pa.list_(pa.large_string())).flatten()
    return [Grid(np.array([number for number, _ in rows], dtype=np.int64), cells)]
