"""Keeps count of what new rows lack in the columns that a model needs, so as to name those columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from selectfw.data.cleaning.texts import as_written
from selectfw.data.reading.recipe import TableRecipe
from selectfw.data.spelling import ABSENT
from selectfw.data.table import Table
from selectfw.errors import listing
from selectfw.plugin import Floats

_LEVELS = 5
"""The most new levels of a column that are named."""


class Lacking:
    def __init__(self, features: Sequence[str], recipe: TableRecipe) -> None:
        self._levels = recipe.levels
        sources = recipe.sources(features)
        self._places = {sources[feature]: place for place, feature in enumerate(features)}
        """Each column's place among the features. The dummies of one column have the same gaps."""
        self._rows: Counter[str] = Counter()
        self._new_levels: dict[str, list[str]] = {}

    def add(self, X: Floats, table: Table, found: Mapping[str, str]) -> None:
        """`X` has the features of the table's rows, and `found` its own spelling of each column."""
        gaps = np.isnan(X)
        for column, place in self._places.items():
            if column in self._levels:
                cells = set(as_written(table.spelling(found[column])[gaps[:, place]]))
                new = {cell for cell in cells if cell.lower() not in ABSENT}
                self._new_levels[column] = sorted(new.union(self._new_levels.get(column, ())))[:_LEVELS]
        # A row without any value gets no class, so nothing is filled in for it.
        counts = gaps[~gaps.all(axis=1)].sum(axis=0)
        self._rows.update({column: int(counts[place]) for column, place in self._places.items() if counts[place]})

    def notes(self) -> Iterator[str]:
        for column, new in self._new_levels.items():
            if new:
                yield (
                    f"Column '{column}' has {listing(map(repr, new))}, where training had "
                    f"{listing(map(repr, self._levels[column]))}. Such cells count as missing. If they mean one of "
                    "those, spell them the same."
                )
        if self._rows:
            counts = (f"'{column}' ({count:,})" for column, count in self._rows.most_common())
            yield f"Values are missing in {listing(counts)}."
