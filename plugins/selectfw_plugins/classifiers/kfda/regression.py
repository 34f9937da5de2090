"""The weighted ridge regression of the class dummies on the basis, decomposed so that it serves every penalty.

It minimises Σ ω_i |Y_i − b − f(x_i)|² + λ |f|², where |f| is the kernel's norm and the intercept b is free.
Both decompositions give each row a vector z_i, such that this is plain ridge regression of √ω_i Y_i on z_i, and
Σ z_i z_iᵀ is diagonal. The first entry of z_i is √ω_i, for the intercept.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from selectfw.plugin import Floats, Ints, Params, Sample
from selectfw_plugins.classifiers.kfda.basis import Basis, basis_for, batches, needs_landmarks

_NEGLIGIBLE = 1e-11
"""Directions of the landmarks' kernel matrix with less than this share of its largest eigenvalue are rounding."""


class Regression(ABC):
    """For n rows, K classes, m centres and r directions."""

    _matrix: Floats
    """What is decomposed for leave-one-out. One fit only solves it, which is many times as quick."""
    mean_values: Floats
    """(m,) the weighted mean of each bump over the rows."""

    def __init__(self, sample: Sample, basis: Basis) -> None:
        self.basis = basis
        # These average 1 in the whole sample, and stay as they are when rows are left out.
        self.weights = len(sample.whole.y) * sample.weights[sample.y]
        self.roots = np.sqrt(self.weights)
        self.targets = self.roots[:, None] * np.eye(len(sample.priors))[sample.y]
        self.class_totals = self.roots @ self.targets

    @cached_property
    def _decomposed(self) -> tuple[Floats, Floats]:
        eigenvalues, vectors = np.linalg.eigh(self._matrix)
        return np.maximum(eigenvalues, 0), vectors

    @property
    def eigenvalues(self) -> Floats:
        """(r,) the diagonal of Σ z_i z_iᵀ, after the intercept's entry."""
        return self._decomposed[0]

    @property
    @abstractmethod
    def moments(self) -> Floats:
        """(1 + r, K) Σ z_i √ω_i Y_iᵀ."""

    def _solved(self, penalty: float, right: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self._matrix + penalty * np.eye(len(right)), right))

    @abstractmethod
    def design(self, rows: Ints) -> Floats:
        """(rows, 1 + r) the z_i."""

    @abstractmethod
    def coefficients(self, penalty: float) -> Floats:
        """(m, K) the weight of each bump in each class's score."""

    def intercepts(self, coefficients: Floats) -> Floats:
        """(K,)"""
        return np.asarray(self.class_totals / self.weights.sum() - self.mean_values @ coefficients)

    def diagonal(self, penalty: float) -> Floats:
        """(1 + r,) of the penalised normal equations."""
        return np.append(self.weights.sum(), self.eigenvalues + penalty)


class OnAllRows(Regression):
    """From the eigenvectors of the centred and weighted (n, n) kernel matrix."""

    def __init__(self, sample: Sample, basis: Basis) -> None:
        super().__init__(sample, basis)
        shares = self.weights / self.weights.sum()
        matrix = basis.values(sample.X)
        self.mean_values = shares @ matrix
        matrix -= self.mean_values
        matrix -= (matrix @ shares)[:, None]
        matrix *= np.outer(self.roots, self.roots)
        self._matrix = matrix

    @cached_property
    def moments(self) -> Floats:
        return np.asarray(self.design(np.arange(len(self.roots))).T @ self.targets)

    def design(self, rows: Ints) -> Floats:
        return np.column_stack([self.roots[rows], self._decomposed[1][rows] * np.sqrt(self.eigenvalues)])

    def coefficients(self, penalty: float) -> Floats:
        centred = self.targets - np.outer(self.roots, self.class_totals / self.weights.sum())
        coefficients = self.roots[:, None] * self._solved(penalty, centred)
        # They sum to 0 but for rounding, which a small penalty magnifies.
        return np.asarray(coefficients - np.outer(self.weights / self.weights.sum(), coefficients.sum(axis=0)))


class OnLandmarks(Regression):
    """From sums over batches of rows, so that no (n, m) array exists. This is Nyström's approximation."""

    def __init__(self, sample: Sample, basis: Basis) -> None:
        super().__init__(sample, basis)
        self.X = sample.X
        matrix = basis.values(basis.centres)
        whitener = _whitener(matrix)
        # Summing about a point near the mean keeps the digits that centring afterwards would cancel.
        origin = matrix.mean(axis=0)
        sums = np.zeros(len(origin))
        squares = np.zeros((whitener.shape[1], whitener.shape[1]))
        products = np.zeros((whitener.shape[1], len(sample.priors)))
        for rows in batches(len(sample.y), len(origin)):
            values = basis.values(sample.X[rows]) - origin
            features = self.roots[rows, None] * (values @ whitener)
            sums += self.weights[rows] @ values
            squares += features.T @ features
            products += features.T @ self.targets[rows]

        total = self.weights.sum()
        self.mean_values = origin + sums / total
        mean_features = sums / total @ whitener
        squares -= total * np.outer(mean_features, mean_features)
        self._products = products - np.outer(mean_features, self.class_totals)
        self._matrix = squares
        self._whitener = whitener

    @cached_property
    def directions(self) -> Floats:
        return np.asarray(self._whitener @ self._decomposed[1])

    @cached_property
    def moments(self) -> Floats:
        return np.vstack([self.class_totals, self._decomposed[1].T @ self._products])

    def design(self, rows: Ints) -> Floats:
        features = (self.basis.values(self.X[rows]) - self.mean_values) @ self.directions
        return np.asarray(self.roots[rows, None] * np.column_stack([np.ones(len(rows)), features]))

    def coefficients(self, penalty: float) -> Floats:
        return np.asarray(self._whitener @ self._solved(penalty, self._products))


def _whitener(matrix: Floats) -> Floats:
    """(m, r) combinations of the landmarks' bumps that are orthonormal in the kernel's norm."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    kept = eigenvalues > _NEGLIGIBLE * eigenvalues[-1]
    return np.asarray(vectors[:, kept] / np.sqrt(eigenvalues[kept]))


def basis_key(params: Params) -> tuple[str, float, int]:
    """Settings with the same key share a decomposition."""
    return params["kernel"], params["width"], params["landmarks"]


def regression_for(sample: Sample, params: Params) -> Regression:
    """The sample keeps the latest one, for the next penalty or for the leave-one-out that follows a fit."""
    key, regression = sample.cache.get("kfda regression", (None, None))
    if key != basis_key(params):
        kind = OnLandmarks if needs_landmarks(sample, params) else OnAllRows
        regression = kind(sample, basis_for(sample, params))
        sample.cache["kfda regression"] = basis_key(params), regression
    assert isinstance(regression, Regression)
    return regression
