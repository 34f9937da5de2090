"""Whether much of a batch lies beyond every class in a column that the model uses.

A catalogue of better seeing has radii that training never saw, yet a wide class may reach over them, so that few rows
are far. No mix of the classes can put them there.
"""

from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats
from selectfw.procedure.territory import FAR, Territory

_MANY = 0.25


@dataclass(frozen=True)
class Excursion:
    """Of a batch, in one column and in one direction."""

    place: int
    """Among the territory's columns."""
    rows: int
    share: float
    is_below: bool


class Ranges:
    def __init__(self, territory: Territory, smallest_class: int, level: float) -> None:
        self.territory = territory
        self._smallest_class = smallest_class
        self._level = level
        self._counts = np.zeros((3, len(territory.columns)), dtype=np.int64)
        """The rows below each range, those above it, and those with a value."""

    def add(self, measured: Floats) -> None:
        X, (lows, highs) = measured[:, self.territory.columns], self.territory.ranges
        self._counts += np.array([lows > X, highs < X, np.isfinite(X)]).sum(axis=1)

    def excursion(self) -> Excursion | None:
        """The largest, if Fisher's exact test sets it apart even from a class with as few rows as the smallest."""
        shares = self._counts[:2] / np.maximum(self._counts[2], 1)
        side, place = np.unravel_index(shares.argmax(), shares.shape)
        if shares[side, place] < _MANY:
            return None
        from scipy.stats import hypergeom

        outside, rows = self._counts[[side, 2], place].tolist()
        usual = int(FAR * self._smallest_class)
        chance = hypergeom.sf(outside - 1, rows + self._smallest_class, outside + usual, rows)
        if chance * shares.size >= self._level:
            return None
        return Excursion(int(place), outside, float(shares[side, place]), is_below=not side)
