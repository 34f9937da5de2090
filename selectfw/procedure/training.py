"""The rows of a study, as a worker receives them."""

from dataclasses import dataclass
from functools import cached_property

from selectfw.files.archive import digest
from selectfw.files.spill import Spilling
from selectfw.plugin import Floats, Ints


@dataclass(frozen=True, eq=False)
class Training:
    X: Floats
    """(n, p) the labelled rows that count, sorted by class and value, with NaN for what is missing."""
    y: Ints
    """(n,) indices into `classes`."""
    groups: Ints | None
    features: tuple[str, ...]
    classes: tuple[str, ...]
    unseen: Floats
    """(any, p) rows that only the final models predict: the unlabelled, the class means, those of `data.test`."""
    drawn_columns: tuple[int, ...] = ()
    """Those whose gaps were filled by drawing."""
    undrawn: Floats | None = None
    """(n, those) with each gap filled as that of a new row is."""

    def held_out(self, rows: Ints) -> Floats:
        """Some rows as a model would meet them if they were new."""
        X = self.X[rows]
        if self.undrawn is not None:
            X[:, self.drawn_columns] = self.undrawn[rows]
        return X

    @cached_property
    def digest(self) -> str:
        return digest(self)


@dataclass(frozen=True, eq=False)
class StudyTraining(Training, Spilling):
    """Those of a whole study. Each of its processes holds them, but reads them only to cut out a fold."""
