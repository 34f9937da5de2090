"""Fits a territory to training rows, and calibrates it on rows that it has not seen."""

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.procedure.territory import FAR, Clouds, Territory

RIDGE = 1e-3
"""Added to each variance within the classes, so that rounding does not make strangers where columns are linked."""
RIDGE_OF_SPECTRA = 1e-6
"""Spectra differ in their faintest directions."""
RIDGE_OF_FILLINGS = 1e-11
"""Only against rounding. A filled value must fit its row as closely as the measured ones do."""
_AXES = 400
_SHAPE_AXES = 120
_CONTRASTS = 10
_CONTRAST_SHARE = 0.25
"""A stranger that lies between the classes is far out in few directions, which the many others would drown."""
_FARTHER = 1.5
"""In those directions, training rows may lie so many times as far out as held-out ones before the unit grows."""
_REACH = 0.9
_FEW_ROWS = 10


def _clouds(X: Floats, y: Ints, floors: Floats, ridge: float) -> Clouds:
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


def _reaches(own: Floats, y: Ints, K: int) -> Floats:
    """(K,) so that a wide class has no more far rows than a tight one. A class of few rows may borrow a longer one."""
    common = max(float(np.quantile(own, _REACH)), 1e-9)
    reaches = np.full(K, common)
    for k in np.unique(y):
        reach, rows = np.quantile(own[y == k], _REACH), (y == k).sum()
        reaches[k] = max(reach, (rows * reach + _FEW_ROWS * common) / (rows + _FEW_ROWS))
    return reaches


def _units(held_out: Floats, clouds: Clouds, X: Floats, y: Ints) -> Floats:
    """(2,) in which the two distances are measured, from the (any, 2) that held-out rows have from their own class."""
    usual = np.median(held_out, axis=0)
    if clouds.axes.shape[1] < X.shape[1]:
        # In a wide table the training rows made the axes, so they and their replicates reach farther along those
        # than new rows do. That must not make them strangers.
        fitted = clouds.distances(X)[np.arange(len(y)), y, 1]
        if np.median(fitted) > _FARTHER * usual[1]:
            usual[1] = np.quantile(fitted, 1 - FAR)
    return np.asarray(np.maximum(usual, [1e-9, 1]))


def _ranges(X: Floats, y: Ints) -> Floats:
    lows, highs, columns = [], [], np.arange(X.shape[1])
    for k in range(y.max() + 1):
        # Gaps are sorted to the end.
        ordered = np.sort(X[y == k], axis=0)
        known = np.isfinite(ordered).sum(axis=0)
        spare = (FAR * known).astype(np.int64)
        lows.append(ordered[spare, columns])
        highs.append(ordered[known - 1 - spare, columns])
    return np.array([np.fmin.reduce(lows), np.fmax.reduce(highs)])


def territory(measured: Floats, columns: Ints, y: Ints, folds: Ints, ridge: float) -> tuple[Territory, Floats]:
    """Of some columns, and each row's remoteness while its fold was held out: NaN if there was none to be had."""
    X, K = measured[:, columns], y.max() + 1
    known = ~np.isnan(X)
    spreads = np.ma.array(np.nan_to_num(X), mask=~known).var(axis=0).filled(0)
    floors = 1e-6 * np.where(spreads > 0, spreads, 1)
    distances = np.full((len(y), K, 2), np.inf)
    for fold in range(folds.max() + 1):
        held = folds == fold
        present, labels = np.unique(y[~held], return_inverse=True)
        if len(present):
            distances[np.ix_(held, present)] = _clouds(X[~held], labels, floors, ridge).distances(X[held])
    own = distances[np.arange(len(y)), y]
    judged = np.isfinite(own[:, 0]) & known.any(axis=1)
    clouds = _clouds(X, y, floors, ridge)
    if not judged.any():
        nowhere = Territory(columns, clouds, np.zeros(2), np.ones(K), np.empty(0), _ranges(X, y))
        return nowhere, np.full(len(y), np.nan)

    weights = np.array([1 - _CONTRAST_SHARE, _CONTRAST_SHARE]) / _units(own[judged], clouds, X, y)
    reaches = _reaches(own[judged] @ weights, y[judged], K)
    remoteness = np.where(judged, (distances @ weights / reaches).min(axis=1), np.nan)
    reference = np.sort(remoteness[judged])
    return Territory(columns, clouds, weights, reaches, reference, _ranges(X, y)), remoteness
