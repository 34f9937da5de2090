"""The weighted ridge regression of the class dummies on the basis.

It minimises Σ ω_i |Y_i − b − f(x_i)|² + λ |f|², where |f| is the kernel's norm and the intercept b is free. With each
row multiplied by √ω_i, its hat matrix is u uᵀ + H, where u is the unit vector along √ω and H is for the centred rest.
"""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from scipy.linalg import blas, lapack

from selectfw.plugin import Floats, Ints, Params, Sample
from selectfw_plugins.classifiers.gaussian.blend import by_class
from selectfw_plugins.classifiers.gaussian.rank import inverse_triangle
from selectfw_plugins.classifiers.kfda import shifts
from selectfw_plugins.classifiers.kfda.basis import Basis, basis_for, batches, needs_landmarks

_NEGLIGIBLE = 1e-10
"""A landmark is left out if the others' bumps leave less than this of its own, which is then mostly rounding."""
_MOST_MAGNIFIED = 1e7
"""The whitener's sum of squares over the penalty, up to which that rounding stays near 1e-9 in the scores."""


class Regression(ABC):
    """For n rows, K classes and m centres."""

    matrix: Floats
    """(m, m) M, to which the penalty is added."""
    moments: Floats
    """(m, K) the right side of its equations."""
    mean_values: Floats
    """(m,) the weighted mean of each bump over the rows."""

    def __init__(self, sample: Sample, basis: Basis) -> None:
        self.basis = basis
        # These average 1 in the whole sample, and stay as they are when rows are left out.
        self.weights = len(sample.whole.y) * sample.weights[sample.y]
        self.roots = np.sqrt(self.weights)
        self.shares = np.bincount(sample.y, self.weights) / self.weights.sum()
        self.targets = self.roots[:, None] * (np.eye(len(self.shares)) - self.shares)[sample.y]
        """(n, K) T, the centred dummies times √ω."""

    @abstractmethod
    def coefficients(self, penalty: float) -> Floats:
        """(m, K) the weight of each bump in each class's score."""

    def intercepts(self, coefficients: Floats) -> Floats:
        """(K,)"""
        return np.asarray(self.shares - self.mean_values @ coefficients)


class OnAllRows(Regression):
    """M is the centred and weighted (n, n) kernel matrix, and H = I − λ (M + λI)⁻¹."""

    def __init__(self, sample: Sample, basis: Basis) -> None:
        super().__init__(sample, basis)
        shares = self.weights / self.weights.sum()
        matrix = basis.values(sample.X)
        self.mean_values = shares @ matrix
        matrix -= self.mean_values
        matrix -= (matrix @ shares)[:, None]
        matrix *= self.roots
        matrix *= self.roots[:, None]
        self.matrix = matrix
        self.moments = self.targets

    def coefficients(self, penalty: float) -> Floats:
        coefficients = self.roots[:, None] * shifts.solve(self.matrix, penalty, self.moments)
        # They sum to 0 but for rounding, which a small penalty magnifies.
        return np.asarray(coefficients - np.outer(self.weights / self.weights.sum(), coefficients.sum(axis=0)))


class OnLandmarks(Regression):
    """Nyström's approximation. Z has the centred and weighted bumps, made orthonormal in the kernel's norm.

    M = ZᵀZ, and H = Z (M + λI)⁻¹ Zᵀ. The sums run over batches of rows, so that no (n, m) array exists.
    """

    def __init__(self, sample: Sample, basis: Basis, least_penalty: float) -> None:
        among_landmarks = basis.values(basis.centres)
        kept, self.whitener = _independent(among_landmarks)
        super().__init__(sample, replace(basis, centres=basis.centres[kept]))
        self.X = sample.X
        # Summing about a point near the mean keeps the digits that centring afterwards would cancel.
        origin = among_landmarks.mean(axis=0)[kept]
        class_sums = np.zeros((len(self.shares), len(kept)))
        lower = np.zeros((len(kept), len(kept)), order="F")
        # Whitening the sums in place of every row halves the work, but magnifies their rounding.
        by_row = np.einsum("ij,ij->", self.whitener, self.whitener) > _MOST_MAGNIFIED * least_penalty
        for rows in batches(len(sample.y), len(kept)):
            bumps = self._weighted_bumps(rows, origin)
            for k, own in by_class(sample, rows):
                class_sums[k] += bumps[:, own] @ self.roots[rows][own]
            features = self._whitened(bumps) if by_row else bumps
            lower = blas.dsyrk(1.0, features, beta=1.0, c=lower, lower=True, overwrite_c=True)
        self.matrix = lower.T + np.tril(lower, -1)
        if not by_row:
            self.matrix = self._whitened(self._whitened(self.matrix.T).T)
        sums = class_sums.sum(axis=0)
        self.moments = self.whitener @ (class_sums - np.outer(self.shares, sums)).T

        total = self.weights.sum()
        self.mean_values = origin + sums / total
        mean_features = self.whitener @ sums / total
        self.matrix -= np.outer(total * mean_features, mean_features)

    def _whitened(self, bumps: Floats) -> Floats:
        return np.asarray(blas.dtrmm(1.0, self.whitener, bumps, lower=True, overwrite_b=True))

    def _weighted_bumps(self, rows: Ints | slice, origin: Floats) -> Floats:
        values = self.basis.values(self.X[rows])
        values -= origin
        values *= self.roots[rows, None]
        return values.T

    def bumps(self, rows: Ints) -> Floats:
        """(m, rows) which the `whitener` makes Zᵀ."""
        return self._weighted_bumps(rows, self.mean_values)

    def coefficients(self, penalty: float) -> Floats:
        return np.asarray(self.whitener.T @ shifts.solve(self.matrix, penalty, self.moments))


def _independent(among_landmarks: Floats) -> tuple[Ints, Floats]:
    """The landmarks that count, and the lower triangle that makes their bumps orthonormal in the kernel's norm."""
    factor, pivots, rank, _ = lapack.dpstrf(among_landmarks.T, tol=_NEGLIGIBLE, lower=True)
    whitener = inverse_triangle(np.triu(factor[:rank, :rank].T).T)
    return pivots[:rank].astype(np.int64) - 1, whitener


def basis_key(params: Params) -> tuple[str, float, int]:
    """Settings with the same key share a regression."""
    return params["kernel"], params["width"], params["landmarks"]


def regression_for(sample: Sample, params: Params) -> Regression:
    """For this penalty and any larger. The sample keeps the latest one, for the leave-one-out that follows a fit."""
    wanted = *basis_key(params), params["lambda"]
    key, regression = sample.cache.get("kfda regression", (None, None))
    if key != wanted:
        basis = basis_for(sample, params)
        if needs_landmarks(sample, params):
            regression = OnLandmarks(sample, basis, params["lambda"])
        else:
            regression = OnAllRows(sample, basis)
        sample.cache["kfda regression"] = wanted, regression
    assert isinstance(regression, Regression)
    return regression
