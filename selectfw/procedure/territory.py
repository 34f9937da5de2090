"""Where the training classes lie, and how typical of them a row is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.procedure.bends import Bends
from selectfw.procedure.clouds import Clouds

FAR = 0.01
"""The typicality below which a row is far."""


@dataclass(frozen=True, eq=False)
class BentView:
    """The classes with their long tails drawn in. It misses a broken sum of columns, which the straight clouds show."""

    bends: Bends
    clouds: Clouds
    weights: Floats
    reaches: Floats
    """As a territory's."""

    def remoteness(self, X: Floats) -> Floats:
        return np.asarray((self.clouds.distances(self.bends.apply(X)) @ self.weights / self.reaches).min(axis=1))


@dataclass(frozen=True, eq=False)
class Territory:
    """The classes' clouds on some of the prepared columns, and how far out held-out training rows lay."""

    columns: Ints
    clouds: Clouds
    weights: Floats
    """(2,) of the two distances."""
    reaches: Floats
    """(K,) the weighted distance that counts as 1 in each class."""
    reference: Floats
    """The remoteness of held-out rows, ascending. Without any, what lies beyond 1 is far."""
    ranges: Floats
    """(2, s) in each column, no class has more than 1% of its rows below the first or above the second."""
    bent: BentView | None = None
    """A row's remoteness is the greater of that here and that in the `clouds`."""

    def from_classes(self, X: Floats) -> Floats:
        """(m, K) the remoteness from each of the `clouds`, for rows of its own columns."""
        return np.asarray(self.clouds.distances(X) @ self.weights / self.reaches)

    def remoteness(self, measured: Floats) -> Floats:
        """(m,) from the nearest class, for rows of all prepared columns. NaN for a row with none of its own."""
        X = measured[:, self.columns]
        nearest = self.from_classes(X).min(axis=1)
        if self.bent:
            nearest = np.maximum(nearest, self.bent.remoteness(X))
        return np.where(np.isnan(X).all(axis=1), np.nan, nearest)

    def typicality(self, remoteness: Floats, among_reference: bool = False) -> Floats:
        """The share of other held-out rows that lie at least as far out. Past the last, it falls as their tail does."""
        others = len(self.reference) - among_reference
        if others < 2:
            return np.full(len(remoteness), np.nan)
        further = others - np.searchsorted(self.reference, remoteness)
        tail = np.log(self.reference[others - 1 - max(1, others // 5) : others] + 1e-300)
        pace = max(float((tail[1:] - tail[0]).mean()), 1e-9)
        beyond = np.maximum(np.log(remoteness + 1e-300) - tail[-1], 0)
        shares = np.where(further > 0, further / others, np.exp(-beyond / pace) / (others + 1))
        return np.where(np.isnan(remoteness), np.nan, shares).round(6)

    def far(self, remoteness: Floats, typicality: Floats) -> NDArray[np.bool_]:
        return typicality < FAR if len(self.reference) else remoteness > 1

    @property
    def edge(self) -> float:
        """The remoteness of the farthest held-out row."""
        return float(self.reference[-1]) if len(self.reference) else 1.0
