"""Runs the kernel, on columns that are turned to their principal axes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from selectfw.plugin import Floats, Ints, Sample, Scores
from selectfw_plugins.classifiers.plsda.counting import Counts
from selectfw_plugins.classifiers.plsda.downdate import Lasts, refit_folds
from selectfw_plugins.classifiers.plsda.folds import Dealer, Folds
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import variance_floor

_KEPT_DIGITS = 1e-5
"""Cross-products keep enough digits of an axis that has this share of the largest variance."""
_ROWS_AT_ONCE = 1 << 15
_NOWHERE = np.empty((0, 0, 0))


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
        return self._probabilities(self.folds, *self.alone(axes, columns, 0))

    def on_all_columns(self) -> Floats:
        """The same for the whole sample. A long one is turned a part at a time, and so is copied only once."""
        X, columns = self.sample.X, np.arange(len(self.means))
        if len(X) <= max(_ROWS_AT_ONCE, 4 * len(columns)):
            [axes] = principal(self.centred(columns[None]))
            return self.probabilities(axes, columns)
        folds = self.folds
        parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(X), _ROWS_AT_ONCE)]
        factor = np.empty((0, len(columns)))
        for part in parts:
            factor = _triangle(np.vstack([factor, X[part] - self.means]))
        turn = _spanning_axes(factor)
        Z, last = np.empty((len(X), turn.shape[1] - 1)), np.empty((1, len(X)))
        for part in parts:
            turned = (X[part] - self.means) @ turn
            Z[part], last[0, part] = turned[:, :-1], turned[:, -1]
        return self._probabilities(folds, Z, self.lasts(Z, last, self.sample.variances[None], np.array([0])))

    def _probabilities(self, folds: Folds, Z: Floats, lasts: Lasts) -> Floats:
        K, n = len(self.sample.priors), len(self.sample.y)
        out = np.empty((len(self.wanted), K, n))
        self.refit(Z, lasts, folds, Counts.of(Scores.zeros(1, K)), out)
        return out

    def alone(self, axes: Floats, columns: Ints, place: int) -> tuple[Floats, Lasts]:
        """The `principal` axes of one candidate's columns, as `refit` takes them."""
        Z = np.array(axes[:, :-1], order="C")
        return Z, self.lasts(Z, axes[:, -1:].T.copy(), self.sample.variances[columns][None], np.array([place]))

    def lasts(self, Z: Floats, values: Floats, variances: Floats, places: Ints) -> Lasts:
        """From their centred (m, n) values, and the (m, any) variances of all of each one's columns."""
        by_class = np.add.reduceat(values, self.sample.starts[:-1], axis=1)
        floors = variance_floor(variances, len(self.sample.whole.y))
        squares = np.einsum("ji,ji->j", values, values)
        return Lasts(values, np.column_stack([values @ Z, squares, by_class, floors]), places)

    def refit(self, Z: Floats, lasts: Lasts, folds: Folds, counts: Counts, out: Floats = _NOWHERE) -> None:
        refit_folds(Z, lasts, self.sample.y, folds, self.wanted, counts, out)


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
        rows = columns.T if p < n else _triangle(columns).T
        yield rows @ _spanning_axes(_triangle(rows))


def _triangle(rows: Floats) -> Floats:
    """The R of their QR factors."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _spanning_axes(factor: Floats) -> Floats:
    """(p, rank) the principal axes of some rows, from their `_triangle`."""
    _, lengths, axes = np.linalg.svd(factor)
    rank = max(1, int((lengths > 1e-14 * lengths[0]).sum()))
    return np.asarray(axes[:rank].T)
