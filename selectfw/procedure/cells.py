"""Some values of a table, and their places."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cells:
    rows: Ints
    columns: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[int, int, float]]:
        return zip(self.rows.tolist(), self.columns.tolist(), self.values.tolist(), strict=True)

    def where(self, is_kept: NDArray[np.bool_]) -> "Cells":
        return Cells(self.rows[is_kept], self.columns[is_kept], self.values[is_kept])

    def only(self, rows: Ints) -> "Cells":
        return self.where(np.isin(self.rows, rows))

    def in_rows(self, rows: Ints) -> "Cells":
        """Those in the table that these rows make."""
        if not len(self):
            return self
        kept, order = self.only(rows), np.argsort(rows)
        return replace(kept, rows=order[np.searchsorted(rows, kept.rows, sorter=order)])


NO_CELLS = Cells(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
