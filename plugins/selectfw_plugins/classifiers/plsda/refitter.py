"""Runs the kernel, on columns that are turned to their principal axes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from selectfw.plugin import Floats, Ints, Sample, Scores
from selectfw_plugins.classifiers.plsda.counting import Counts
from selectfw_plugins.classifiers.plsda.downdate import refit_folds
from selectfw_plugins.classifiers.plsda.folds import Dealer, Folds
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import variance_floor

_KEPT_DIGITS = 1e-5
"""Cross-products keep enough digits of an axis that has this share of the largest variance."""


class Refitter:
    def __init__(self, sample: Sample, method: Method, wanted: Ints) -> None:
        self.sample, self.wanted, self.dealer = sample, wanted, Dealer(sample, method)
        self.means = sample.X.mean(axis=0)

    @cached_property
    def folds(self) -> Folds:
        return self.dealer.dealt()

    def centred(self, columns: Ints) -> Floats:
        """(..., n) for (...) column indices."""
        values = self.sample.X.T[columns]
        values -= self.means[columns][..., None]
        return values

    def probabilities(self, axes: Floats, columns: Ints) -> Floats:
        """(len(wanted), K, n) for some columns, given on their `principal` axes."""
        counts = Counts.of(Scores.zeros(1, len(self.sample.priors)))
        return self.refit_alone(axes, columns, self.folds, counts, 0)

    def refit_alone(self, axes: Floats, columns: Ints, folds: Folds, counts: Counts, place: int) -> Floats:
        floors = variance_floor(self.sample.variances[columns][None], len(self.sample.whole.y))
        return self.refit(axes, axes[:, -1:].T.copy(), floors, folds, counts, np.array([place]))

    def refit(self, Z: Floats, lasts: Floats, floors: Floats, folds: Folds, counts: Counts, places: Ints) -> Floats:
        """As `refit_folds`. Gives the last candidate's probabilities, as far as it came."""
        sample = self.sample
        out = np.empty((len(self.wanted), len(sample.priors), len(sample.y)))
        refit_folds(np.ascontiguousarray(Z), lasts, sample.y, folds, self.wanted, floors, out, counts, places)
        return out


def principal(sets: Floats) -> Iterator[Floats]:
    """Each of (m, p, n) centred sets of columns as (n, < n) rows on its principal axes.

    PLS is the same on any orthogonal axes, and a left-out row lies in the span of all the rows.
    """
    _, p, n = sets.shape
    spectra, bases = np.linalg.eigh(sets @ sets.mT if p < n else sets.mT @ sets)
    for columns, squares, axes in zip(sets, spectra, bases, strict=True):
        squares = squares if p < n else squares[1:]
        if squares[0] > _KEPT_DIGITS * squares[-1]:
            yield columns.T @ axes if p < n else axes[:, 1:] * np.sqrt(squares)
            continue
        # Cross-products lose the small axes, which spectra need, to rounding. The slower SVD keeps them.
        rows = columns.T if p < n else np.transpose(np.linalg.qr(columns, mode="r"))
        _, lengths, axes = np.linalg.svd(np.linalg.qr(rows, mode="r"))
        rank = max(1, int((lengths > 1e-14 * lengths[0]).sum()))
        yield rows @ axes[:rank].T
