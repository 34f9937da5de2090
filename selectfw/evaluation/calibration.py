"""Fits a calibration to held-out probabilities, by their log loss."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, decide
from selectfw.procedure.answering import Calibration, from_gaps, gaps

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
        self.y = y[:: self.step]
        self.weights = weights[:: self.step]
        self.gaps = gaps(own[:: self.step])
        self.winners = decide(own[:: self.step])

    def calibration(self, taken: NDArray[np.bool_], start: Floats) -> Calibration:
        taken = taken[:: self.step]
        measures, weights, K = self.gaps[taken], self.weights[taken], self.gaps.shape[1]
        # As if one more row had been a mistake, so that rows without any do not lead to certainty.
        doubt = K / (K - 1) / (weights.sum() + 2)
        targets = (1 - doubt) * np.eye(K)[self.y[taken]] + doubt / K
        common = _common_weights(measures, targets, weights, start)
        return Calibration(common, _scales(measures @ common, targets, weights, self.winners[taken]))


def _common_weights(measures: Floats, targets: Floats, weights: Floats, start: Floats) -> Floats:
    """Newton's method on a convex loss, with each step solved under the bounds."""
    from scipy.optimize import nnls

    flat = measures.reshape(-1, measures.shape[2])
    wanted = (weights[:, None] * targets).ravel() @ flat

    def assess(point: Floats) -> tuple[float, Floats]:
        odds = np.exp(-flat @ point).reshape(targets.shape)
        sums = odds.sum(axis=1)
        loss = wanted @ point + weights @ np.log(sums) + _PULL / 2 * np.square(point - _START).sum()
        return loss, odds / sums[:, None]

    point = start
    loss, probabilities = assess(point)
    for _ in range(_STEPS):
        means = np.einsum("nk,nkj->nj", probabilities, measures)
        slope = wanted - weights @ means + _PULL * (point - _START)
        weighted = flat * (weights[:, None] * probabilities).reshape(-1, 1)
        curvature = weighted.T @ flat - (means.T * weights) @ means + _PULL * np.eye(len(point))
        root = np.linalg.cholesky(curvature).T
        step = _LEAST + nnls(root, root @ (point - _LEAST) - np.linalg.solve(root.T, slope))[0] - point
        if np.abs(step).max() < 1e-6:
            return np.asarray(point + step)
        while (trial := assess(point + step))[0] > loss + 1e-9:
            step /= 2
        point = point + step
        loss, probabilities = trial
    return point


def _scales(gap: Floats, targets: Floats, weights: Floats, winners: Ints) -> Floats:
    """(K,) by Newton's method, for all classes at once."""
    K = gap.shape[1]
    wanted = (targets * gap).sum(axis=1)
    scales = np.ones(K)
    for _ in range(_STEPS):
        probabilities = from_gaps(scales[winners, None] * gap)
        means = (probabilities * gap).sum(axis=1)
        variances = (probabilities * gap**2).sum(axis=1) - means**2
        slope = np.bincount(winners, weights * (wanted - means), K) + (scales - 1) / _SCALE_SPREAD**2
        curvature = np.bincount(winners, weights * variances, K) + 1 / _SCALE_SPREAD**2
        # Short steps cannot overshoot far, and keep every factor positive.
        step = np.clip(-slope / curvature, -0.2 * scales, 0.2)
        scales = scales + step
        if np.abs(step).max() < 1e-6:
            break
    return scales
