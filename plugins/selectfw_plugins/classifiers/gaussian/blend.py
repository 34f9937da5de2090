"""The covariances of the Gaussian family, and the sums that they are made of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from selectfw.plugin import Floats, InputError, Ints, Sample
from selectfw_plugins.classifiers.gaussian.streaming import Streamed, values_of

Penalty: TypeAlias = Callable[[Sample, Ints, Ints], Floats]
"""The entries of Ω for two arrays of column indices, which broadcast."""

_CELLS = 1 << 16


def identity(sample: Sample, rows: Ints, columns: Ints) -> Floats:
    return np.asarray(rows == columns, dtype=np.float64)


def second_difference(sample: Sample, rows: Ints, columns: Ints) -> Floats:
    """DᵀD, where D has a row (1, −2, 1) for every three neighbouring columns of the table."""
    i, j = sample.positions[rows], sample.positions[columns]
    entries = np.zeros(np.broadcast_shapes(i.shape, j.shape))
    for offset, weight in enumerate((1.0, -2.0, 1.0)):
        first = i - offset
        other = np.select([j == first + 1, (j == first) | (j == first + 2)], [-2.0, 1.0])
        entries += weight * other * ((first >= 0) & (first < sample.width - 2))
    return entries


def penalty_of(omega: str | list[list[float]]) -> Penalty:
    if isinstance(omega, str):
        return identity if omega == "identity" else second_difference

    def given(sample: Sample, rows: Ints, columns: Ints) -> Floats:
        if sample.cache.get("omega", (None,))[0] is not omega:
            sample.cache["omega"] = omega, _checked(omega, sample.width)
        matrix: Floats = sample.cache["omega"][1]
        return matrix[sample.positions[rows], sample.positions[columns]]

    return given


def _checked(omega: list[list[float]], p: int) -> Floats:
    if len(omega) != p or any(len(row) != p for row in omega):
        raise InputError(f"omega must be {p} × {p}: one row and one column for each feature, in table order.")
    matrix = np.array(omega, dtype=np.float64)
    slack = 1e-9 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > slack or np.linalg.eigvalsh(matrix)[0] < -slack * p:
        raise InputError("omega must be symmetric with no negative eigenvalue, such as DᵀD for any matrix D.")
    return matrix


@dataclass(frozen=True)
class Blend:
    """Σ_k = α S_k + (1 − α) S + λΩ, with S_k = W_k/(n_k − 1) and S = W/(n − K)."""

    alpha: float
    ridge: float = 0.0
    omega: Penalty = identity

    @property
    def shared(self) -> bool:
        """Whether all classes have one covariance."""
        return self.alpha == 0

    def common(self, sample: Sample, pooled: float) -> Floats:
        """(1, p, p) (1 − α) S + λΩ, with the divisor `pooled` for W."""
        common = scatter(sample, pooled=True) * ((1 - self.alpha) / pooled)
        if self.ridge:
            columns = np.arange(sample.X.shape[1])
            if self.omega is identity:
                common[0, columns, columns] += self.ridge
            else:
                common += self.ridge * self.omega(sample, columns[:, None], columns)
        return common

    def covariances(self, sample: Sample, pooled: float, own: Ints) -> Floats:
        """(K, p, p), or (1, p, p) if shared, with the divisors `pooled` for W and (K,) `own` for the W_k."""
        if self.shared:
            return self.common(sample, pooled)
        covariances: Floats = scatter(sample, pooled=False) * (self.alpha / own)[:, None, None]
        if self.alpha < 1 or self.ridge:
            covariances += self.common(sample, pooled)
        return covariances

    def fitted(self, sample: Sample) -> Floats:
        """The Σ_k of a model of all the sample's rows."""
        return self.covariances(sample, len(sample.y) - len(sample.priors), sample.counts - 1)


def means(sample: Sample) -> Floats:
    """(K, p) class means."""
    if "means" not in sample.cache:
        if isinstance(sample, Streamed):
            members = np.eye(len(sample.priors))
            sums = sum(sample.source(rows) @ members[sample.y[rows]] for rows in _runs(sample, 1))
        else:
            sums = np.add.reduceat(sample.X.T, sample.starts[:-1], axis=1)
        sample.cache["means"] = np.ascontiguousarray((sums / sample.counts).T)
    result: Floats = sample.cache["means"]
    return result


def residuals(sample: Sample, columns: Ints | slice = slice(None)) -> Floats:
    """(columns, n) each value less its class mean."""
    result = np.repeat(means(sample).T[columns], sample.counts, axis=1)
    return np.subtract(sample.X.T[columns], result, out=result)


def _runs(sample: Sample, copies: int) -> Iterator[slice]:
    n, p = sample.X.shape
    step = max(512, _CELLS // (copies * p))
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


def pieces(sample: Sample, copies: int = 1) -> Iterator[tuple[slice, Floats]]:
    """Runs of rows and their (p, any) residuals, so few at a time that `copies` of them stay in the cache."""
    for rows in _runs(sample, copies):
        centred = np.repeat(means(sample).T, np.bincount(sample.y[rows], minlength=len(sample.priors)), axis=1)
        yield rows, np.subtract(values_of(sample, rows), centred, out=centred)


def by_class(sample: Sample, rows: slice) -> Iterator[tuple[int, slice]]:
    """The classes that a run of rows has, each with its part of that run."""
    edges = (sample.starts.clip(rows.start, rows.stop) - rows.start).tolist()
    return ((k, slice(first, last)) for k, (first, last) in enumerate(pairwise(edges)) if first < last)


def scatter(sample: Sample, pooled: bool) -> Floats:
    """(1, p, p) W if `pooled`, else the (K, p, p) W_k."""
    key = "pooled scatter" if pooled else "class scatter"
    if key not in sample.cache:
        p = sample.X.shape[1]
        sums = np.zeros((1 if pooled else len(sample.priors), p, p))
        for rows, centred in pieces(sample):
            for k, part in [(0, slice(None))] if pooled else by_class(sample, rows):
                sums[k] += centred[:, part] @ centred[:, part].T
        sample.cache[key] = sums
    result: Floats = sample.cache[key]
    return result


def scatter_rows(sample: Sample, columns: Ints, pooled: bool) -> Floats:
    """Only these rows of `scatter`."""
    centred, edges = residuals(sample, columns), sample.starts[[0, -1]] if pooled else sample.starts
    # Residuals sum to zero in each class, so the other factor needs no centring.
    return np.stack([centred[:, lo:hi] @ sample.X[lo:hi] for lo, hi in pairwise(edges)])
