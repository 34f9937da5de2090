"""Held-out rows, and what a model makes of those that have gaps.

A gap in training is filled from all of its row's columns. A new row of a model on a few columns has only those few.
Judged by its filling, a held-out row would bring in the other columns, and the model's error would be too low.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from selectfw.plugin import Floats, Ints, Model, Sample
from selectfw.procedure.clouds import clouds_of, floors_of, ridge_for
from selectfw.procedure.preparation import Preparation
from selectfw.procedure.trainable import Trainable
from selectfw.procedure.training import Training

_MOST_ROWS = 4000
_NEGLIGIBLE = 1e-3
"""The chance of a class below which its values are not tried."""


@dataclass(frozen=True, eq=False)
class RowsToPredict:
    prepared: Floats
    gappy: Ints
    """The held-out ones that had gaps."""
    measured: Floats
    """(those, prepared columns) with NaN for all that owes something to a gap."""
    ridge: float = 0
    """Of the Gaussians that judge those gaps."""

    @classmethod
    def of(cls, training: Training, held: Ints | None, preparation: Preparation) -> "RowsToPredict":
        """The rows that are `held` out, or else the unseen ones."""
        X = training.unseen if held is None else training.held_out(held)
        prepared = preparation.apply(X) if len(X) else X
        without_gaps = cls(prepared, np.empty(0, dtype=np.int64), prepared[:0])
        # A transform that cannot take gaps has them filled from all its inputs in new rows too.
        if held is None or preparation.spreads_gaps:
            return without_gaps
        is_gap = np.isnan(X)
        filled = training.inferred.in_rows(held)
        is_gap[filled.rows, filled.columns] = True
        wild = training.wild.in_rows(held)
        is_gap[wild.rows, wild.columns] = False
        gappy = np.flatnonzero(is_gap.any(axis=1))
        if not len(gappy):
            return without_gaps
        measured = preparation.measured(np.where(is_gap[gappy], np.nan, X[gappy]))
        return cls(prepared, gappy, measured, ridge_for(preparation.outputs))

    def probabilities(self, trainable: Trainable, model: Model, has_all_columns: bool) -> Floats:
        """Gaps are judged by the model's own columns, as `predict` does. Where it has all, the fillings are that."""
        scaling = trainable.scaling()
        result = scaling.probabilities(model, self.prepared)
        if has_all_columns or not len(self.gappy):
            return result
        X = scaling.rows(self.measured)
        has_gap = np.isnan(X).any(axis=1)
        if has_gap.any():
            weighed = partial(_weighed, trainable.sample, model, self.ridge)
            result[self.gappy[has_gap]] = scaling.answers(weighed, X[has_gap])
        return result


def _weighed(sample: Sample, model: Model, ridge: float, X: Floats) -> Floats:
    """The probabilities, averaged over what each class might have in the gaps of `X`."""
    from scipy.special import softmax

    # Every class starts with a row that is taken, however small it is.
    some = np.union1d(sample.starts[:-1], np.arange(0, len(sample.y), -(-len(sample.y) // _MOST_ROWS)))
    known = sample.X[some]
    clouds = clouds_of(known, sample.y[some], floors_of(known), ridge)
    chances = softmax(np.log(sample.priors) + clouds.log_densities(X), axis=1)
    result = np.zeros_like(chances)
    for k, weight, values in clouds.possible(X):
        rows = np.flatnonzero(chances[:, k] >= _NEGLIGIBLE * chances.max(axis=1))
        if len(rows):
            filled = np.where(np.isnan(X[rows]), values[rows], X[rows])
            result[rows] += weight * chances[rows, k, None] * model.probabilities(filled)
    return np.asarray(result / result.sum(axis=1, keepdims=True))
