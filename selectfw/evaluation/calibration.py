"""Fits a calibration to held-out probabilities, by their log loss."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, decide
from selectfw.procedure.answering import Calibration, gaps

_START = np.array([0.0, 0.5, 0.0, 0.0, 0.5])
"""The weights that few rows are drawn towards: about the classifier's own odds, but never very sure."""
_PULL = 0.5
_LEAST = np.array([0.0, 0.0, 0.0, 0.0, 1e-3])
"""The last gap always counts a little, so that no two rows become tied."""
_SCALE_SPREAD = 0.25
"""How far a class's own factor is expected to lie from 1."""
_MOST_CELLS = 200_000
_PARTS = 10
_STEPS = 30


def parts_of(folds: Ints) -> Iterator[NDArray[np.bool_]]:
    """(n,) masks of up to ten parts of the rows, each of whole outer folds."""
    for part in range(min(_PARTS, folds.max() + 1)):
        yield folds % _PARTS == part


def calibrated(own: Floats, y: Ints, folds: Ints, priors: Floats) -> tuple[Floats, Calibration]:
    """(repeats, n, K) held-out probabilities, each calibrated on the other folds alone; and the calibration from all.

    Without folds, that calibration serves for all rows.
    """
    repeats, n, K = own.shape
    weights = (priors / priors.sum() * n / np.bincount(y, minlength=K))[y]
    rows = _Rows(own.reshape(-1, K), np.tile(y, repeats), np.tile(weights / repeats, repeats))
    final = rows.calibration(np.ones(repeats * n, dtype=bool), _START)
    if not len(folds):
        return final.apply(own), final
    result = np.empty_like(own)
    for repeat, assignment in enumerate(folds):
        rows = rows if repeats == 1 else _Rows(own[repeat], y, weights)
        for held in parts_of(assignment):
            result[repeat, held] = rows.calibration(~held, final.weights).apply(own[repeat, held])
    return result, final


class _Rows:
    """Held-out rows, or an even spread of very many."""

    def __init__(self, own: Floats, y: Ints, weights: Floats) -> None:
        self.step = 1 + own.size // _MOST_CELLS
        self.weights = weights[:: self.step]
        self.winners = decide(own[:: self.step])
        # With the rows last, sums over the classes are quick.
        self.measures = np.ascontiguousarray(gaps(own[:: self.step]).T)
        """(5, K, rows)"""
        self.of_own_class = self.measures[:, y[:: self.step], np.arange(len(self.weights))]
        self.of_any_class = self.measures.mean(axis=1)

    def calibration(self, taken: NDArray[np.bool_], start: Floats) -> Calibration:
        weights, K = self.weights * taken[:: self.step], self.measures.shape[1]
        # As if one more row had been a mistake, so that rows without any do not lead to certainty.
        doubt = K / (K - 1) / (weights.sum() + 2)
        targets = (1 - doubt) * self.of_own_class + doubt * self.of_any_class
        common = _common_weights(self.measures, targets @ weights, weights, start)
        gap = np.tensordot(common, self.measures, axes=1)
        return Calibration(common, _scales(gap, common @ targets, weights, self.winners))


def _common_weights(measures: Floats, wanted: Floats, weights: Floats, start: Floats) -> Floats:
    """Newton's method on a convex loss, with each step solved under the bounds.

    `wanted` is the weighted sum of the measures that the rows' true classes have.
    """
    from scipy.optimize import nnls

    flat = measures.reshape(len(measures), -1)

    def assess(point: Floats) -> tuple[float, Floats]:
        odds = np.exp(-point @ flat).reshape(measures.shape[1:])
        sums = odds.sum(axis=0)
        loss = wanted @ point + weights @ np.log(sums) + _PULL / 2 * np.square(point - _START).sum()
        return loss, odds / sums

    point = start
    loss, probabilities = assess(point)
    for _ in range(_STEPS):
        means = np.einsum("kn,jkn->jn", probabilities, measures)
        slope = wanted - means @ weights + _PULL * (point - _START)
        weighted = flat * (weights * probabilities).ravel()
        curvature = weighted @ flat.T - (means * weights) @ means.T + _PULL * np.eye(len(point))
        root = np.linalg.cholesky(curvature).T
        step = _LEAST + nnls(root, root @ (point - _LEAST) - np.linalg.solve(root.T, slope))[0] - point
        if np.abs(step).max() < 1e-6:
            return np.asarray(point + step)
        while (trial := assess(point + step))[0] > loss + 1e-9:
            step /= 2
        point = point + step
        loss, probabilities = trial
    return point


def _scales(gap: Floats, wanted: Floats, weights: Floats, winners: Ints) -> Floats:
    """(K,) by Newton's method, for all classes at once. `wanted` is each row's (K, rows) `gap` at its true class."""
    K = len(gap)
    scales = np.ones(K)
    for _ in range(_STEPS):
        odds = np.exp(-scales[winners] * gap)
        sums, weighted = odds.sum(axis=0), odds * gap
        means = weighted.sum(axis=0) / sums
        variances = np.einsum("kn,kn->n", weighted, gap) / sums - means**2
        slope = np.bincount(winners, weights * (wanted - means), K) + (scales - 1) / _SCALE_SPREAD**2
        curvature = np.bincount(winners, weights * variances, K) + 1 / _SCALE_SPREAD**2
        # Short steps cannot overshoot far, and keep every factor positive.
        step = np.clip(-slope / curvature, -0.2 * scales, 0.2)
        scales = scales + step
        if np.abs(step).max() < 1e-6:
            break
    return scales
