"""A Gaussian for each class: how far out a row lies, and what its gaps may hide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from selectfw.data.spectrum import spectrum
from selectfw.plugin import Floats, Ints

_RIDGE = 1e-3
"""Added to each variance within the classes, so that rounding does not make strangers where columns are linked."""
_RIDGE_OF_SPECTRA = 1e-6
"""Spectra differ in their faintest directions."""
RIDGE_OF_FILLINGS = 1e-11
"""Only against rounding. A filled value must fit its row as closely as the measured ones do."""
_AXES = 400
_SHAPE_AXES = 120
_CONTRASTS = 10
_POINTS = ((0.0, 2 / 3), (-(3**0.5), 1 / 6), (3**0.5, 1 / 6))
"""Standard deviations from the mean, and weights, which together stand for a Gaussian (Gauss and Hermite's rule)."""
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

    def possible(self, X: Floats) -> Iterator[tuple[int, float, Floats]]:
        """A class, a weight within it, and (m, s) values that would fit the rows' other values in that class."""
        # Several gaps share the distance from the mean.
        shares = np.maximum(np.isnan(X).sum(axis=1, keepdims=True), 1) ** -0.5
        for k, likeliest in enumerate(self.likeliest(X)):
            for distance, weight in _POINTS:
                yield k, weight, likeliest + distance * shares * self.leeway[k]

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


def floors_of(X: Floats) -> Floats:
    """(s,) the least variance within the classes, for a table that may have gaps."""
    spreads = np.ma.array(np.nan_to_num(X), mask=np.isnan(X)).var(axis=0).filled(0)
    return np.asarray(1e-6 * np.where(spreads > 0, spreads, 1))


def ridge_for(names: Sequence[str]) -> float:
    return _RIDGE_OF_SPECTRA if spectrum(names) else _RIDGE


def clouds_of(X: Floats, y: Ints, floors: Floats, ridge: float) -> Clouds:
    """Each class takes half its covariance from its own rows, and half from all. `y` must have every class."""
    K = y.max() + 1
    known = ~np.isnan(X)
    # Filled values would loosen the ties between the columns, so whole rows are better where there are enough.
    is_whole = known.all(axis=1)
    if not is_whole.all() and (2 * np.bincount(y, is_whole) > np.bincount(y)).all():
        X, y, known = X[is_whole], y[is_whole], known[is_whole]
    filled = np.where(known, X, np.nansum(X, axis=0) / np.maximum(known.sum(axis=0), 1))
    means = np.array([filled[y == k].mean(axis=0) for k in range(K)])
    residuals = np.where(known, X - means[y], 0)
    deviations = np.sqrt(np.square(residuals).mean(axis=0) + floors)
    residuals /= deviations

    n, s = X.shape
    count = min(s, _AXES, max(1, (n - K) // 2))
    axes, variances = _leading(residuals, count)
    across = (np.square(residuals).sum() / n - variances.sum()) / (s - count) if count < s else 0
    variances = np.append(variances, max(across, 0)) + ridge
    whitener = axes / np.sqrt(variances[:-1])
    centres = (means - means.mean(axis=0)) / deviations @ whitener
    between, _ = _leading(centres, min(max(K - 1, 1), count, _CONTRASTS))

    rank = min(count, _SHAPE_AXES, np.bincount(y).max())
    shapes, contrasts = np.zeros((K, count, rank)), np.empty((K, *between.shape))
    for k in range(K):
        z = residuals[y == k] @ whitener
        own_axes, own = _leading(z, min(rank, len(z)))
        shapes[k, :, : len(own)] = own_axes * np.sqrt(2 * own / (1 + own))
        along = z @ between
        covariance = (np.eye(between.shape[1]) + along.T @ along / len(z)) / 2
        contrasts[k] = between @ np.linalg.inv(np.linalg.cholesky(covariance)).T / np.sqrt(between.shape[1])
    return Clouds(means, deviations, axes, variances, shapes, contrasts)


def _leading(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """(s, count) principal axes around 0, and the variance along each."""
    if len(rows) > rows.shape[1]:
        squares, vectors = np.linalg.eigh(rows.T @ rows)
        return vectors[:, ::-1][:, :count].copy(), np.maximum(squares[::-1][:count], 0) / len(rows)
    squares, vectors = np.linalg.eigh(rows @ rows.T)
    squares, vectors = squares[::-1][:count], vectors[:, ::-1][:, :count]
    # The products of the rows are far quicker than an SVD, but lose the faint axes to rounding.
    if squares[-1] > 1e-6 * squares[0]:
        return rows.T @ (vectors / np.sqrt(squares)), squares / len(rows)
    _, singular, directions = np.linalg.svd(rows, full_matrices=False)
    return directions[:count].T.copy(), singular[:count] ** 2 / len(rows)
