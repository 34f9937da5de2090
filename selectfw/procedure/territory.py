"""Where the training classes lie, and how typical of them a row is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints

FAR = 0.01
"""The typicality below which a row is far."""
_LARGEST = 1e100
"""An offset beyond which every answer is the same, and whose square is still finite."""
_Filler: TypeAlias = tuple[Ints, NDArray[np.bool_], Floats, Floats]


@dataclass(frozen=True, eq=False)
class Clouds:
    """A Gaussian for each of K classes, on s columns. Offsets are in units of `deviations`."""

    means: Floats
    """(K, s)"""
    deviations: Floats
    """(s,) within the classes."""
    axes: Floats
    """(s, a) the leading axes of the pooled covariance."""
    variances: Floats
    """(a + 1,) along each axis, then in every direction across them."""
    shapes: Floats
    """(K, a, r) a class's own covariance: a whitened offset z has the squared length 2|z|² − |z @ shape|²."""
    contrasts: Floats
    """(K, a, c) from z to the directions in which the classes differ, in units of the class's own spread."""

    @property
    def loadings(self) -> Floats:
        """(s, a) L, such that the pooled covariance is L Lᵀ plus the last of the `variances` in every direction."""
        return np.asarray(self.axes * np.sqrt(np.maximum(self.variances[:-1] - self.variances[-1], 0)))

    def offsets(self, X: Floats, k: int) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(np.clip((X - self.means[k]) / self.deviations, -_LARGEST, _LARGEST))

    def whitened(self, offsets: Floats) -> tuple[Floats, Floats]:
        """(m, a) along the axes and (m, s) across them, each with a pooled variance of 1."""
        along = offsets @ self.axes
        across = offsets - along @ self.axes.T
        return along / np.sqrt(self.variances[:-1]), across / np.sqrt(self.variances[-1])

    def distances(self, X: Floats) -> Floats:
        """(m, K, 2) squared: in all directions, and in those in which the classes differ. NaN in X is a gap."""
        distances = np.empty((len(X), len(self.means), 2))
        fillers = self._fillers(np.isnan(X))
        for k in range(len(self.means)):
            z, across = self.whitened(_completed(self.offsets(X, k), fillers))
            along = 2 * _lengths(z) - _lengths(z @ self.shapes[k])
            distances[:, k, 0] = along + _lengths(across)
            distances[:, k, 1] = _lengths(z @ self.contrasts[k])
        return distances

    @cached_property
    def _precisions(self) -> Floats:
        """(K, s) the diagonal of each class's inverse covariance."""
        whitener = self.axes / np.sqrt(self.variances[:-1])
        across = np.maximum(1 - _lengths(self.axes), 0) / self.variances[-1]
        return np.array([2 * _lengths(whitener) - _lengths(whitener @ shape) + across for shape in self.shapes])

    @property
    def leeway(self) -> Floats:
        """(K, s) the standard deviation of each column in each class, where all other columns are known."""
        return np.asarray(self.deviations / np.sqrt(self._precisions))

    def log_densities(self, X: Floats) -> Floats:
        """(m, K) of the values that the rows have, but for a constant of each row."""
        narrowness = np.log(2 - np.square(self.shapes).sum(axis=1)).sum(axis=1)
        of_gaps = np.isnan(X) @ np.log(self._precisions).T
        return np.asarray((narrowness - of_gaps - self.distances(X)[:, :, 0]) / 2)

    def likeliest(self, X: Floats) -> Iterator[Floats]:
        """For each class, the (m, s) rows with the values in their gaps that their other values suggest."""
        fillers = self._fillers(np.isnan(X))
        for k, means in enumerate(self.means):
            yield means + self.deviations * _completed(self.offsets(X, k), fillers)

    def _fillers(self, missing: NDArray[np.bool_]) -> list[_Filler]:
        """For each pattern of gaps, what gives them their likeliest values, so that they add no distance."""
        gappy = np.flatnonzero(missing.any(axis=1))
        loadings = self.loadings
        whole = np.diag(np.maximum(self.variances[:-1], self.variances[-1]))
        fillers = []
        for places in rows_by_pattern(missing[gappy]):
            rows = gappy[places]
            gaps = missing[rows[0]]
            lost = loadings[gaps]
            fillers.append((rows, gaps, loadings, np.linalg.solve(whole - lost.T @ lost, lost.T)))
        return fillers


def rows_by_pattern(marks: NDArray[np.bool_]) -> list[list[int]]:
    """The sets of rows that are marked alike."""
    alike: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(marks):
        alike.setdefault(pattern.tobytes(), []).append(row)
    return list(alike.values())


def _completed(offsets: Floats, fillers: list[_Filler]) -> Floats:
    for rows, gaps, loadings, solver in fillers:
        known = np.nan_to_num(offsets[rows])
        known[:, gaps] = known @ loadings @ solver
        offsets[rows] = known
    return offsets


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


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

    def remoteness(self, measured: Floats) -> Floats:
        """(m,) from the nearest class, for rows of all prepared columns. NaN for a row with none of its own."""
        X = measured[:, self.columns]
        nearest = (self.clouds.distances(X) @ self.weights / self.reaches).min(axis=1)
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
