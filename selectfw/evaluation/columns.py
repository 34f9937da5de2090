"""Columns of the training rows, for summaries that must not copy a long table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selectfw.plugin import Floats, Ints

_PART = 8192
"""Rows that are worked on at once."""
RANKED_ROWS = 5000
"""The most on which features are correlated."""


@dataclass(frozen=True, eq=False)
class Columns:
    """Some of a table's columns, in any order."""

    table: Floats
    names: Sequence[str]
    places: Ints
    """(p,) where each is in the table."""

    @classmethod
    def of(cls, table: Floats, names: Sequence[str]) -> "Columns":
        return cls(table, names, np.arange(len(names)))

    def only(self, names: Sequence[str]) -> "Columns":
        places = dict(zip(self.names, self.places.tolist(), strict=True))
        return Columns(self.table, names, np.array([places[name] for name in names], dtype=np.int64))

    def take(self, rows: Ints) -> Floats:
        return self.table[np.ix_(rows, self.places)]

    def thinned(self, most: int) -> Floats:
        return thinned(self.table, most)[:, self.places]

    def parts(self) -> Iterator[tuple[slice, Floats]]:
        """All rows, some at a time. A full part has more rows than columns."""
        step = max(_PART, 2 * len(self.places))
        for start in range(0, len(self.table), step):
            rows = slice(start, start + step)
            yield rows, self.table[rows, self.places]


def thinned(X: Floats, most: int) -> Floats:
    """At most so many rows, in even steps."""
    return X[:: 1 + len(X) // most]


def standardised(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    spreads = centred.std(axis=0)
    return np.asarray(centred / np.where(spreads > 0, spreads, 1))


def unit_ranks(X: Floats) -> Floats:
    """The ranks in each column, scaled so that the product of two columns is Spearman's r."""
    ranks = pd.DataFrame(X).rank().to_numpy()
    return np.asarray(standardised(ranks) / np.sqrt(len(ranks)))
