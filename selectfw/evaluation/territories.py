"""Fits a territory to training rows, and calibrates it on rows that it has not seen."""

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.procedure.bends import bends_of
from selectfw.procedure.clouds import Clouds, clouds_of, floors_of
from selectfw.procedure.territory import FAR, BentClouds, Territory

_CONTRAST_SHARE = 0.25
"""A stranger that lies between the classes is far out in few directions, which the many others would drown."""
_FARTHER = 1.5
"""In those directions, training rows may lie so many times as far out as held-out ones before the unit grows."""
_REACH = 0.9
_FEW_ROWS = 10


def _reaches(own: Floats, y: Ints, K: int) -> Floats:
    """(K,) so that a wide class has no more far rows than a tight one. A class of few rows may borrow a longer one."""
    common = max(float(np.quantile(own, _REACH)), 1e-9)
    reaches = np.full(K, common)
    for k in np.unique(y):
        reach, rows = np.quantile(own[y == k], _REACH), (y == k).sum()
        reaches[k] = max(reach, (rows * reach + _FEW_ROWS * common) / (rows + _FEW_ROWS))
    return reaches


def _units(held_out: Floats, clouds: Clouds, bent: BentClouds | None, X: Floats, y: Ints) -> Floats:
    """(2,) in which the two distances are measured, from the (any, 2) that held-out rows have from their own class."""
    usual = np.median(held_out, axis=0)
    if clouds.axes.shape[1] < X.shape[1]:
        # In a wide table the training rows made the axes, so they and their replicates reach farther along those
        # than new rows do. That must not make them strangers.
        fitted = (bent or clouds).distances(X)[np.arange(len(y)), y, 1]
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


def _bent_clouds(X: Floats, y: Ints, ridge: float) -> BentClouds | None:
    bends = bends_of(X, y)
    if bends is None:
        return None
    X = bends.apply(X)
    return BentClouds(bends, clouds_of(X, y, floors_of(X), ridge))


def territory(
    measured: Floats, columns: Ints, y: Ints, folds: Ints, ridge: float, may_bend: bool = False
) -> tuple[Territory, Floats]:
    """Of some columns, and each row's remoteness while its fold was held out: NaN if there was none to be had."""
    X, K = measured[:, columns], y.max() + 1
    known = ~np.isnan(X)
    floors = floors_of(X)
    # In a wide table the tails of the many columns even out.
    bent = _bent_clouds(X, y, ridge) if may_bend and len(columns) < len(y) else None
    distances = np.full((len(y), K, 2), np.inf)
    for fold in range(folds.max() + 1):
        held = folds == fold
        present, labels = np.unique(y[~held], return_inverse=True)
        if len(present):
            # Bends that had seen the held-out rows would draw just those in, and make new rows look far.
            bent_in_fold = _bent_clouds(X[~held], labels, ridge) if bent else None
            in_fold = bent_in_fold or clouds_of(X[~held], labels, floors, ridge)
            distances[np.ix_(held, present)] = in_fold.distances(X[held])
    own = distances[np.arange(len(y)), y]
    judged = np.isfinite(own[:, 0]) & known.any(axis=1)
    clouds = clouds_of(X, y, floors, ridge)
    if not judged.any():
        nowhere = Territory(columns, clouds, np.zeros(2), np.ones(K), np.empty(0), _ranges(X, y))
        return nowhere, np.full(len(y), np.nan)

    weights = np.array([1 - _CONTRAST_SHARE, _CONTRAST_SHARE]) / _units(own[judged], clouds, bent, X, y)
    reaches = _reaches(own[judged] @ weights, y[judged], K)
    remoteness = np.where(judged, (distances @ weights / reaches).min(axis=1), np.nan)
    reference = np.sort(remoteness[judged])
    return Territory(columns, clouds, weights, reaches, reference, _ranges(X, y), bent), remoteness
