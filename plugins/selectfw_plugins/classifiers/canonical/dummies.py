"""Least squares of the class dummies Y on [1, X], with rows or groups left out.

With H the hat matrix and R the residuals, a fit without the rows G misses them by e = (I − H_GG)⁻¹ R_G, and has
the residual cross-products E = RᵀR − R_Gᵀ e. Regression on dummies, nearest centres and canonical variates are
all functions of those two, so they share this leave-one-out and its scorer.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from selectfw.plugin import TOLERANCE, Blocks, Floats, Ints, Model, Sample, Scores
from selectfw_plugins.classifiers.gaussian.limits import Capacity, singular
from selectfw_plugins.classifiers.gaussian.rank import FRAIL

_CELLS = 1 << 16


class Folds:
    """The sample's rows, in an order that makes each fold a run."""

    def __init__(self, sample: Sample) -> None:
        K, groups = len(sample.priors), sample.fold_of_row
        self.order, self.sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
        self.edges = np.append(0, np.cumsum(self.sizes))
        self.single = sample.groups is None
        self.dummies = (sample.y[self.order] == np.arange(K)[:, None]).astype(np.float64)
        self.counts = sample.counts[:, None] - self.sums(self.dummies)
        """(K, folds) the rows of each class that a fold keeps."""

    def sums(self, values: Floats) -> Floats:
        """(..., n) to (..., folds)."""
        return values if self.single else np.add.reduceat(values, self.edges[:-1], axis=-1)

    def spread(self, values: Floats) -> Floats:
        """(..., folds) to (..., n)."""
        return values if self.single else np.repeat(values, self.sizes, axis=-1)


@dataclass(frozen=True)
class LeftOut:
    """The regressions of m subsets, with rows in the order of `folds`."""

    folds: Folds
    residuals: Floats
    """(m, K, n) R"""
    misses: Floats
    """(m, K, n) e"""


class Method(ABC):
    """A classifier that is a function of the regression."""

    @abstractmethod
    def capacity(self, sample: Sample) -> Capacity: ...

    @abstractmethod
    def unusable(self, sample: Sample) -> dict[int, str]: ...

    @abstractmethod
    def deviations(self, sample: Sample, columns: Ints) -> Floats:
        """(columns, n) scaled so that their cross-products are the covariance that must not be singular."""

    @abstractmethod
    def fit(self, sample: Sample) -> Model: ...

    @abstractmethod
    def probabilities(self, sample: Sample, left: LeftOut) -> Floats:
        """(m, K, n), with NaN in a fold that needs a refit."""


class _Regression:
    """The fit on one subset, from which any one-column change is a rank-one step."""

    def __init__(self, sample: Sample, folds: Folds, columns: Ints, method: Method) -> None:
        self.sample, self.folds, self.columns, self.method = sample, folds, columns, method
        design = np.concatenate([np.ones((1, len(sample.y))), sample.X.T[columns][:, folds.order]])
        self.basis, self.triangle = np.linalg.qr(design.T)
        self.residuals = folds.dummies - folds.dummies @ self.basis @ self.basis.T
        # The least eigenvalue of I − H_GG in each fold, and the factors of its inverse for folds of one size.
        self.rests = 1 - np.einsum("ij,ij->i", self.basis, self.basis) if folds.single else np.empty(len(folds.sizes))
        self.factors: list[tuple[Ints, Floats]] = []
        for size in [] if folds.single else np.unique(folds.sizes):
            alike = np.flatnonzero(folds.sizes == size)
            rows = folds.edges[alike, None] + np.arange(size)
            part = self.basis[rows]
            if size <= part.shape[2]:
                leverages, turns = np.linalg.eigh(part @ part.mT)
                part = turns * np.sqrt(np.maximum(leverages, 0))[:, None]
            else:
                leverages, turns = np.linalg.eigh(part.mT @ part)
                part = part @ turns
            self.rests[alike] = 1 - leverages[:, -1]
            self.factors.append((rows, part / np.sqrt(np.maximum(1 - leverages, FRAIL))[:, None]))
        self.misses = self._inflated(self.residuals)

    def _inflated(self, values: Floats) -> Floats:
        """(I − H_GG)⁻¹ applied to each fold's part of (any, n) values."""
        if self.folds.single:
            return values / np.maximum(self.rests, FRAIL)
        result = values.copy()
        for rows, factor in self.factors:
            result.T[rows] += factor @ (factor.mT @ values.T[rows])
        return result

    def brought(self, columns: Ints) -> Floats:
        """(m, n) the unit direction that each new column adds."""
        directions = self.sample.X.T[columns][:, self.folds.order]
        directions = directions - directions @ self.basis @ self.basis.T
        return _unit(directions)

    def taken(self, columns: Ints) -> Floats:
        """(m, n) the unit direction that each of the subset's columns alone gives."""
        picks = np.append(-1, self.columns)[:, None] == columns
        return _unit((self.basis @ solve_triangular(self.triangle, picks * 1.0, trans="T")).T)

    def unchanged(self) -> Floats:
        """(K, n) probabilities."""
        left = LeftOut(self.folds, self.residuals[None], self.misses[None])
        return np.asarray(self._probabilities(left, self.rests[None] < FRAIL, [self.columns])[0])

    def changed(self, columns: Ints, adding: bool) -> Floats:
        """(m, K, n) probabilities with each of the columns added or removed, by Sherman and Morrison."""
        folds, sign = self.folds, 1.0 if adding else -1.0
        directions = self.brought(columns) if adding else self.taken(columns)
        inflated, effects = self._inflated(directions), sign * (directions @ folds.dummies.T)[:, :, None]
        rests = 1 - sign * folds.sums(directions * inflated)
        misses = self.misses - effects * inflated[:, None]
        steps = folds.sums(directions[:, None] * misses) * (sign / np.maximum(rests, FRAIL))[:, None]
        misses += folds.spread(steps) * inflated[:, None]
        left = LeftOut(folds, self.residuals - effects * directions[:, None], misses)
        frail = self.rests * np.minimum(rests, 1) < FRAIL
        old = self.columns
        return self._probabilities(left, frail, [np.append(old, j) if adding else old[old != j] for j in columns])

    def _probabilities(self, left: LeftOut, frail: NDArray[np.bool_], subsets: list[Ints]) -> Floats:
        folds = self.folds
        with np.errstate(all="ignore"):
            found = self.method.probabilities(self.sample, left)
            frail = frail | np.isnan(folds.sums(found[:, 0])) | (folds.counts.min(axis=0) == 0)
        probabilities = found
        if not folds.single:
            probabilities = np.empty_like(found)
            probabilities[:, :, folds.order] = found
        for m, fold in np.argwhere(frail):
            rows = folds.order[folds.edges[fold] : folds.edges[fold + 1]]
            part = self.sample.take(np.sort(subsets[m]))
            rest, present = part.without(rows)
            probabilities[m][:, rows] = 0
            probabilities[m][present[:, None], rows] = self.method.fit(rest).probabilities(part.X[rows]).T
        return probabilities


def _unit(directions: Floats) -> Floats:
    return np.asarray(directions / np.sqrt(np.einsum("mi,mi->m", directions, directions))[:, None])


def leave_one_out(sample: Sample, method: Method) -> Floats:
    """(n, K) probabilities."""
    return _Regression(sample, Folds(sample), np.arange(len(sample.names)), method).unchanged().T


class RegressionScorer:
    """Level 3, for blocks of one column."""

    def __init__(self, sample: Sample, blocks: Blocks, method: Method) -> None:
        self.sample, self.blocks, self.method = sample, blocks, method
        self.folds, self.capacity = Folds(sample), method.capacity(sample)

    def additions(self, subset: Ints, candidates: Ints) -> Scores:
        base, columns = self.blocks.columns(subset), self.blocks.columns(candidates)
        if len(base) >= self.capacity.columns:
            skipped = dict.fromkeys(range(len(columns)), self.capacity.reason(len(base) + 1))
        else:
            skipped = self._singular(base, columns)
        return self._score(base, columns, skipped, adding=True)

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        return self._score(self.blocks.columns(subset), self.blocks.columns(candidates), {}, adding=False)

    def _singular(self, base: Ints, columns: Ints) -> dict[int, str]:
        """The candidates with which some column would keep less than the tolerance of its variance."""
        sample, skipped = self.sample, dict[int, str]()
        basis, triangle = np.linalg.qr(self.method.deviations(sample, base).T)
        inverse = np.linalg.inv(triangle) * np.sqrt(sample.variances[base])[:, None]
        room = 1 / TOLERANCE - np.square(inverse).sum(axis=1)
        step = max(1, _CELLS // len(sample.y))
        for start in range(0, len(columns), step):
            part = columns[start : start + step]
            values = self.method.deviations(sample, part)
            along, spreads = values @ basis, np.einsum("mi,mi->m", values, values)
            rests = spreads - np.square(along).sum(axis=1)
            crowded = (np.square(along @ inverse.T) > room * rests[:, None]).any(axis=1)
            bad = np.flatnonzero(crowded | (rests <= TOLERANCE * sample.variances[part]))
            skipped |= zip((start + bad).tolist(), singular(sample, part[bad], spreads[None, bad]), strict=True)
        return skipped

    def _score(self, base: Ints, columns: Ints, skipped: dict[int, str], adding: bool) -> Scores:
        K, todo = len(self.sample.priors), np.delete(np.arange(len(columns)), list(skipped))
        regression = _Regression(self.sample, self.folds, base, self.method)
        found, step = Scores.zeros(len(todo), K), max(1, _CELLS // (K * len(self.sample.y)))
        for start in range(0, len(todo), step):
            found.record_all(self.sample, regression.changed(columns[todo[start : start + step]], adding), start)
        scores = Scores.zeros(len(columns), K)
        scores.confusion[todo], scores.brier[todo] = found.confusion, found.brier
        scores.skipped.update(skipped)
        return scores
