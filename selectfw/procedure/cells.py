"""Some values of a table, and their places."""

from dataclasses import dataclass, replace

import numpy as np

from selectfw.plugin import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cells:
    rows: Ints
    columns: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, rows: Ints) -> "Cells":
        is_kept = np.isin(self.rows, rows)
        return Cells(self.rows[is_kept], self.columns[is_kept], self.values[is_kept])

    def in_rows(self, rows: Ints) -> "Cells":
        """Those in the table that these rows make."""
        if not len(self):
            return self
        kept, order = self.only(rows), np.argsort(rows)
        return replace(kept, rows=order[np.searchsorted(rows, kept.rows, sorter=order)])


NO_CELLS = Cells(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
