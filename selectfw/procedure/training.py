"""The rows of a study, as a worker receives them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selectfw.files.archive import digest
from selectfw.files.spill import Spilling
from selectfw.plugin import Floats, Ints
from selectfw.procedure.cells import NO_CELLS, Cells

_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Training:
    X: Floats
    """(n, p) the labelled rows that count, sorted by class and value, with NaN for the gaps that are left."""
    y: Ints
    """(n,) indices into `classes`."""
    groups: Ints | None
    features: tuple[str, ...]
    classes: tuple[str, ...]
    unseen: Floats
    """(any, p) rows that only the final models predict: the unlabelled, the class means, those of `data.test`."""
    coded: tuple[str, ...] = ()
    """The features that are no measurements, but stand for a category's level or for a gap."""
    drawn_columns: tuple[int, ...] = ()
    """Those whose gaps were filled by drawing."""
    undrawn: Floats | None = None
    """(n, those) with each gap filled as that of a new row is."""
    wild: Cells = NO_CELLS
    """The values that `X` has as gaps, or filled, because they lie far beyond the others."""
    inferred: Cells = NO_CELLS
    """The gaps that `X` has filled from their rows' other values."""

    def by_column(self, rows: Ints) -> Floats:
        """A column-major copy of some rows. A table on disk is read a part at a time, and so never held whole."""
        X = np.empty((len(rows), len(self.features)), order="F")
        step = max(1, _CELLS_AT_ONCE // X.shape[1])
        for start in range(0, len(rows), step):
            X[start : start + step] = self.X[rows[start : start + step]]
        return X

    def held_out(self, rows: Ints) -> Floats:
        """Some rows as a model would meet them if they were new."""
        X = np.ascontiguousarray(self.by_column(rows))
        if self.undrawn is not None:
            X[:, self.drawn_columns] = self.undrawn[rows]
        wild = self.wild.in_rows(rows)
        X[wild.rows, wild.columns] = wild.values
        return X

    @cached_property
    def digest(self) -> str:
        return digest(self)


@dataclass(frozen=True, eq=False)
class StudyTraining(Training, Spilling):
    """Those of a whole study. Each of its processes holds them, but reads them only to cut out a fold."""
