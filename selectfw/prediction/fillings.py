"""Values for the gaps of new rows, where a transform cannot take a gap.

A median would be a spike in a spectrum, which a transform of the whole spectrum would pass on to every band.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.procedure.territory import Territory

_PAIRS = 8


@dataclass(frozen=True, eq=False)
class Fillings:
    """Its methods take rows of inputs, with NaN for those that are missing or not needed."""

    territory: Territory
    """Of all classes as one."""
    is_needed: NDArray[np.bool_]

    def rows_to_fill(self, X: Floats) -> Ints:
        """Those that lack some of the needed values, but not all."""
        columns = self.territory.columns
        gaps = np.isnan(X[:, columns[self.is_needed[columns]]])
        return np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))

    def likeliest(self, X: Floats) -> Floats:
        columns, filled = self.territory.columns, X.copy()
        [values] = self.territory.clouds.likeliest(X[:, columns])
        filled[:, columns] = np.where(np.isnan(X[:, columns]), values, X[:, columns])
        return filled

    def possible(self, X: Floats, likeliest: Floats) -> Iterator[Floats]:
        """The `likeliest` values, plus and minus what they would miss in drawn rows with the same gaps."""
        gaps = np.isnan(X)
        for row in self._drawn(X.shape[1]):
            misses = np.nan_to_num(row - self.likeliest(np.where(gaps, np.nan, row)))
            yield likeliest + misses
            yield likeliest - misses

    def _drawn(self, width: int) -> Floats:
        """Always the same ones, so that a row always gets the same answer."""
        clouds, rng = self.territory.clouds, np.random.default_rng(0)
        offsets = rng.normal(size=(_PAIRS, len(clouds.deviations))) * np.sqrt(clouds.variances[-1])
        offsets += rng.normal(size=(_PAIRS, clouds.axes.shape[1])) @ clouds.loadings.T
        rows = np.full((_PAIRS, width), np.nan)
        rows[:, self.territory.columns] = clouds.means + clouds.deviations * offsets
        return rows
