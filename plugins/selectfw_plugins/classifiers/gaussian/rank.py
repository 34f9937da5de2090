"""Which columns a set of covariances can hold."""

import numpy as np
from scipy.linalg import blas, lapack

from selectfw.plugin import TOLERANCE, Floats, Ints
from selectfw.plugin.kernels import kernel

FRAIL = 1e-3
"""A row is refitted when leaving it out keeps less than this share of the variance in some direction."""

VANISHED = TOLERANCE * FRAIL
"""A refit drops a column that the left-out rows alone held up: one whose residual falls below this."""

_SMALLEST_HALF = 32


def inverse_triangle(lower: Floats) -> Floats:
    """The inverse of a lower triangle. By halves, a large one takes a third of LAPACK's time."""
    half = len(lower) // 2
    if half < _SMALLEST_HALF:
        return np.asarray(lapack.dtrtri(lower, lower=True)[0])
    first, second = inverse_triangle(lower[:half, :half]), inverse_triangle(lower[half:, half:])
    inverse = np.zeros(lower.shape, order="F")
    inverse[:half, :half], inverse[half:, half:] = first, second
    corner = blas.dtrmm(-1.0, first, lower[half:, :half], side=1, lower=True)
    inverse[half:, :half] = blas.dtrmm(1.0, second, corner, lower=True, overwrite_b=True)
    return inverse


def whiteners(covariances: Floats) -> Floats:
    """For each Σ the lower triangle A with A Σ Aᵀ = I, or NaN if there is none."""
    result = np.empty(covariances.shape).mT
    for k, covariance in enumerate(covariances):
        factor, failed = lapack.dpotrf(covariance.T, lower=True)
        result[k] = np.nan if failed else inverse_triangle(factor)
    return result


def log_determinants(whitener: Floats) -> Floats:
    """log det Σ for each of `whiteners`."""
    return np.asarray(-2 * np.log(np.diagonal(whitener, axis1=1, axis2=2)).sum(axis=1))


def independent(covariances: Floats, variances: Floats, tolerance: float, whole: Floats | None = None) -> Ints:
    """A large set of columns, ascending, in which each keeps `tolerance` of its variance given the others.

    That must hold in every one of the (M, p, p) covariances. It is a pivoted Cholesky factorisation: the
    column with the largest residual joins next, unless it would explain away one that has joined. `whole` is their
    `whiteners`, if those are at hand.
    """
    whole = whiteners(covariances) if whole is None else whole
    if variances.all() and (np.einsum("kij,kij->kj", whole, whole) * variances <= 1 / tolerance).all():
        return np.arange(len(variances))
    scale = np.divide(1, np.sqrt(variances), out=np.zeros_like(variances), where=variances > 0)
    scaled = np.ascontiguousarray(covariances * scale[:, None] * scale)
    order = np.empty(len(variances), dtype=np.int64)
    count = pivot(scaled, tolerance, order, np.empty(scaled.shape))
    return np.sort(order[:count])


@kernel
def pivot(scaled: Floats, tolerance: float, order: Ints, inverse: Floats) -> int:
    """How many columns join. Fills in their `order`, and the lower triangles `inverse` that whiten them in it."""
    count, p, _ = scaled.shape
    factor = np.empty((count, p, p))
    residual, precision, row = np.empty((count, p)), np.empty((count, p)), np.empty((count, p))
    least = np.empty(p)
    for m in range(count):
        for i in range(p):
            residual[m, i] = scaled[m, i, i]
            precision[m, i] = 0.0
    s = 0
    while True:
        largest = 0.0
        for i in range(p):
            least[i] = residual[0, i]
            for m in range(1, count):
                least[i] = min(least[i], residual[m, i])
            largest = max(largest, least[i])
        if not largest >= tolerance:
            return s
        # The slack lets the first of two equal columns win, whatever the rounding.
        j = 0
        while least[j] < largest * (1 - 1e-6):
            j += 1

        # The row that column j would add to the inverse of each factor.
        joins = True
        for m in range(count):
            for i in range(s):
                row[m, i] = 0.0
            row[m, s] = 1.0
            for earlier in range(s):
                along = factor[m, earlier, j]
                for i in range(earlier + 1):
                    row[m, i] -= along * inverse[m, earlier, i]
            spread = np.sqrt(residual[m, j])
            for i in range(s + 1):
                row[m, i] /= spread
                joins &= precision[m, i] + row[m, i] ** 2 <= 1 / tolerance

        for m in range(count if joins else 0):
            for i in range(s + 1):
                inverse[m, s, i] = row[m, i]
                precision[m, i] += row[m, i] ** 2
            spread = np.sqrt(residual[m, j])
            for i in range(p):
                factor[m, s, i] = scaled[m, j, i]
            for earlier in range(s):
                along = factor[m, earlier, j]
                for i in range(p):
                    factor[m, s, i] -= along * factor[m, earlier, i]
            for i in range(p):
                factor[m, s, i] /= spread
                residual[m, i] -= factor[m, s, i] ** 2
        if joins:
            order[s] = j
            s += 1
        for m in range(count):
            residual[m, j] = 0.0
