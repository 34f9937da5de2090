"""Fits a territory to training rows, and calibrates it on rows that it has not seen."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints
from selectfw.procedure.bends import bends_of
from selectfw.procedure.clouds import Clouds, clouds_of, floors_of
from selectfw.procedure.territory import FAR, BentView, Territory

_CONTRAST_SHARE = 0.25
"""A stranger that lies between the classes is far out in few directions, which the many others would drown."""
_FARTHER = 1.5
"""In those directions, training rows may lie so many times as far out as held-out ones before the unit grows."""
_REACH = 0.9
_FEW_ROWS = 10
_Distances: TypeAlias = Callable[[Floats], Floats]
_Fitter: TypeAlias = Callable[[Floats, Ints], _Distances]
"""From some rows and their classes to what measures other rows against them."""


class _Calibrated(NamedTuple):
    weights: Floats
    reaches: Floats
    remoteness: Floats
    """(n,) of the held-out rows."""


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


def _held_out(X: Floats, y: Ints, folds: Ints, fit: _Fitter) -> Floats:
    """(n, K, 2) each row's distances from the classes while its fold is held out. Infinite from an absent class."""
    distances = np.full((len(y), y.max() + 1, 2), np.inf)
    for fold in range(folds.max() + 1):
        held = folds == fold
        present, labels = np.unique(y[~held], return_inverse=True)
        if len(present):
            distances[np.ix_(held, present)] = fit(X[~held], labels)(X[held])
    return distances


def _calibrated(distances: Floats, judged: NDArray[np.bool_], clouds: Clouds, X: Floats, y: Ints) -> _Calibrated:
    own = distances[np.arange(len(y)), y][judged]
    weights = np.array([1 - _CONTRAST_SHARE, _CONTRAST_SHARE]) / _units(own, clouds, X, y)
    reaches = _reaches(own @ weights, y[judged], y.max() + 1)
    return _Calibrated(weights, reaches, np.where(judged, (distances @ weights / reaches).min(axis=1), np.nan))


def _straight(floors: Floats, ridge: float, X: Floats, y: Ints) -> _Distances:
    return clouds_of(X, y, floors, ridge).distances


def _bent(floors: Floats, ridge: float, X: Floats, y: Ints) -> _Distances:
    """Bends that had seen the held-out rows would draw just those in, and make new rows look far."""
    bends = bends_of(X, y)
    clouds = clouds_of(bends.apply(X), y, floors, ridge)
    return lambda rows: clouds.distances(bends.apply(rows))


def _bent_view(X: Floats, y: Ints, folds: Ints, ridge: float, straight: Floats) -> tuple[BentView | None, Floats]:
    """If there are long tails. With it, each held-out row's greater remoteness: `straight` or bent."""
    bends = bends_of(X, y)
    if not len(bends.places):
        return None, straight
    judged, bent = np.isfinite(straight), bends.apply(X)
    floors = floors_of(bent)
    clouds = clouds_of(bent, y, floors, ridge)
    found = _calibrated(_held_out(X, y, folds, partial(_bent, floors, ridge)), judged, clouds, bent, y)
    # So that each has as many of the far rows.
    own, other = (max(float(np.quantile(each[judged], 1 - FAR)), 1e-9) for each in (found.remoteness, straight))
    view = BentView(bends, clouds, found.weights, found.reaches * own / other)
    return view, np.maximum(straight, found.remoteness * other / own)


def territory(
    measured: Floats, columns: Ints, y: Ints, folds: Ints, ridge: float, may_bend: bool = False
) -> tuple[Territory, Floats]:
    """Of some columns, and each row's remoteness while its fold was held out: NaN if there was none to be had."""
    X, K = measured[:, columns], y.max() + 1
    floors = floors_of(X)
    distances = _held_out(X, y, folds, partial(_straight, floors, ridge))
    judged = np.isfinite(distances[np.arange(len(y)), y, 0]) & ~np.isnan(X).all(axis=1)
    clouds = clouds_of(X, y, floors, ridge)
    if not judged.any():
        nowhere = Territory(columns, clouds, np.zeros(2), np.ones(K), np.empty(0), _ranges(X, y))
        return nowhere, np.full(len(y), np.nan)

    weights, reaches, remoteness = _calibrated(distances, judged, clouds, X, y)
    bent = None
    # In a wide table the tails of the many columns even out.
    if may_bend and len(columns) < len(y):
        bent, remoteness = _bent_view(X, y, folds, ridge, remoteness)
    reference = np.sort(remoteness[judged])
    return Territory(columns, clouds, weights, reaches, reference, _ranges(X, y), bent), remoteness
