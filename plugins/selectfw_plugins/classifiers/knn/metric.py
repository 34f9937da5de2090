"""Coordinates in which the Mahalanobis distance is Euclidean."""

import numpy as np

from selectfw.plugin import TOLERANCE, CannotFit, Floats, Ints, Sample
from selectfw_plugins.classifiers.gaussian.rank import independent, whiteners

FLOORS = {"euclidean": 0.0, "mahalanobis": 1e-20}
"""Squared distances below these are noise. Whitening does not leave equal rows quite equal."""


def covariance(table: Floats) -> Floats:
    """(1, s, s) total covariance of (s, n) centred columns."""
    return np.asarray(table @ table.T / (table.shape[1] - 1))[None]


def whitener(table: Floats) -> Floats:
    """(s, s) A such that A × `table` has the identity as its covariance."""
    return np.asarray(whiteners(covariance(table))[0]) if len(table) else np.empty((0, 0))


def singular(sample: Sample, column: int) -> str:
    cause = "collinear with other features" if sample.variances[column] else "constant"
    return f"'{sample.names[column]}' is {cause}"


def collinear(sample: Sample) -> dict[int, str]:
    n, p = sample.X.shape
    if p >= n:
        raise CannotFit(f"{n} rows can give a Mahalanobis metric to {n - 1} features, not {p}")
    kept = independent(covariance(sample.X.T), sample.variances, TOLERANCE)
    return {j: singular(sample, j) for j in sorted(set(range(p)) - set(kept.tolist()))}


def new_directions(sample: Sample, subset: Ints, columns: Ints) -> tuple[Floats, dict[int, str]]:
    """The coordinates that each of m blocks would add to a whitened subset, and why some blocks cannot join it.

    `columns` is (m, depth), with −1 where a block is narrower. The coordinates are (m, depth, n), and 0 there.
    """
    table, variances = sample.X.T, sample.variances
    freedom, depth = len(sample.y) - 1, columns.shape[1]
    matrix = whitener(table[subset])
    whitened = matrix @ table[subset]
    is_real = columns >= 0
    residuals = table[columns.ravel()] * is_real.reshape(-1, 1)
    along = residuals @ whitened.T / freedom
    residuals = (residuals - along @ whitened).reshape(*columns.shape, -1)
    covariances = residuals @ residuals.transpose(0, 2, 1) / freedom
    own = whiteners(covariances + ~is_real[:, :, None] * np.eye(depth))

    # The diagonal of the inverse covariance of subset and block together.
    of_block = np.square(own).sum(axis=1)
    slopes = (along @ matrix).reshape(*columns.shape, len(subset))
    of_subset = np.square(matrix).sum(axis=0) + np.square(own @ slopes).sum(axis=1)
    is_regular = ~is_real | ((of_block * variances[columns] <= 1 / TOLERANCE) & (variances[columns] > 0))
    is_regular &= (of_subset * variances[subset] <= 1 / TOLERANCE).all(axis=1, keepdims=True)
    failed = np.flatnonzero(~is_regular.all(axis=1))
    own[failed] = 0
    return own @ residuals, {j: singular(sample, columns[j, is_regular[j].argmin()]) for j in failed.tolist()}
