"""Runs the kernel, on columns that are turned to their principal axes."""

from collections.abc import Iterator

import numpy as np

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.plsda.downdate import refit_folds
from selectfw_plugins.classifiers.plsda.folds import Folds
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import variance_floor

_KEPT_DIGITS = 1e-5
"""Cross-products keep enough digits of an axis that has this share of the largest variance."""


class Refitter:
    def __init__(self, sample: Sample, method: Method, wanted: Ints) -> None:
        self.sample, self.wanted, self.folds = sample, wanted, Folds.of(sample, method)
        self.means = sample.X.mean(axis=0)

    def centred(self, columns: Ints) -> Floats:
        """(..., n) for (...) column indices."""
        values = self.sample.X.T[columns]
        values -= self.means[columns][..., None]
        return values

    def probabilities(self, sets: Ints) -> Floats:
        """(m, len(wanted), K, n) for (m, p) column indices."""
        found = []
        for columns, axes in zip(sets, list(principal(self.centred(sets))), strict=True):
            variances = self.sample.variances[columns][None]
            found.append(self.refit(axes, axes[:, -1:].T.copy(), variances, self.folds))
        return np.concatenate(found)

    def refit(self, Z: Floats, lasts: Floats, variances: Floats, folds: Folds) -> Floats:
        """The same for (n, any) orthogonal columns, whose last is overwritten by each of the (m, n) `lasts`.

        Only the rows of these `folds` are filled in.
        """
        sample, Z = self.sample, np.ascontiguousarray(Z)
        floors = variance_floor(variances, len(sample.whole.y))
        out = np.empty((len(lasts), len(self.wanted), len(sample.priors), len(sample.y)))
        refit_folds(Z, lasts, sample.y, folds.rows, folds.batches, folds.tables, self.wanted, floors, out)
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
