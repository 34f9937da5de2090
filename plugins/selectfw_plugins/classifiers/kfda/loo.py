"""Exact leave-one-out, of rows or of groups, for every penalty from one decomposition.

Z is a regression's design, T its targets and D the diagonal of its normal equations. The subscript g takes the
rows that are left out.
"""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Params, Sample
from selectfw_plugins.classifiers.gaussian.rule import softmax
from selectfw_plugins.classifiers.kfda.basis import batches
from selectfw_plugins.classifiers.kfda.model import log_positive_part
from selectfw_plugins.classifiers.kfda.regression import Regression, basis_key, regression_for


class Sweep(Sequence[Floats]):
    """Each setting's (n, K) probabilities. They are made on demand, since many settings share their scores."""

    def __init__(self, sample: Sample, settings: Sequence[Params]) -> None:
        self.settings = settings
        self.logs: dict[tuple[object, float], Floats] = {}
        unlearnt = _unlearnt(sample)
        for key in dict.fromkeys(basis_key(params) for params in settings):
            alike = [params for params in settings if basis_key(params) == key]
            penalties = sorted({params["lambda"] for params in alike})
            scores = left_out_scores(sample, regression_for(sample, alike[0]), penalties)
            for penalty, each in zip(penalties, scores, strict=True):
                self.logs[key, penalty] = np.where(unlearnt, -np.inf, log_positive_part(each))

    def __len__(self) -> int:
        return len(self.settings)

    @overload
    def __getitem__(self, index: int) -> Floats: ...

    @overload
    def __getitem__(self, index: slice) -> list[Floats]: ...

    def __getitem__(self, index: int | slice) -> Floats | list[Floats]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        params = self.settings[index]
        return softmax(params["sharpness"] * self.logs[basis_key(params), params["lambda"]])


def _fold_of_each_row(sample: Sample) -> Ints:
    return np.arange(len(sample.y)) if sample.groups is None else sample.groups


def _unlearnt(sample: Sample) -> NDArray[np.bool_]:
    """(n, K) whether the class has no row left once this row's fold is out."""
    folds = _fold_of_each_row(sample)
    counts = np.zeros((folds.max() + 1, len(sample.priors)), dtype=np.int64)
    np.add.at(counts, (folds, sample.y), 1)
    return np.asarray(counts[folds] == sample.counts)


def _folds_by_size(sample: Sample) -> Iterator[Ints]:
    """For each size that occurs, the (folds, size) rows of the folds that have it."""
    folds = _fold_of_each_row(sample)
    order = np.argsort(folds, kind="stable")
    sizes = np.bincount(folds)[folds[order]]
    for size in np.unique(sizes):
        yield order[sizes == size].reshape(-1, size)


def left_out_scores(sample: Sample, regression: Regression, penalties: Sequence[float]) -> Floats:
    """(penalties, n, K) each row's scores from the fit without its fold."""
    fitted = np.empty((len(penalties), *regression.targets.shape))
    columns = len(regression.moments)
    for folds in _folds_by_size(sample):
        count, size = folds.shape
        if size == 1:
            for batch in batches(count, columns):
                fitted[:, folds[batch, 0]] = _without_rows(regression, folds[batch, 0], penalties)
        elif size > columns:
            for rows in folds:
                fitted[:, rows] = _without_large_fold(regression, rows, penalties)
        else:
            for batch in batches(count, size * columns):
                fitted[:, folds[batch]] = _without_small_folds(regression, folds[batch], penalties)
    return np.asarray(fitted / regression.roots[:, None])


def _without_rows(regression: Regression, rows: Ints, penalties: Sequence[float]) -> Floats:
    """(penalties, rows, K) fitted targets. A row's left-out residual is its ordinary one over 1 − leverage."""
    design = regression.design(rows)
    inverses = 1 / np.array([regression.diagonal(penalty) for penalty in penalties])
    residuals = regression.targets[rows] - design @ (inverses[:, :, None] * regression.moments)
    leverages = inverses @ np.square(design).T
    return np.asarray(regression.targets[rows] - residuals / (1 - leverages[:, :, None]))


def _without_small_folds(regression: Regression, folds: Ints, penalties: Sequence[float]) -> Floats:
    """(penalties, folds, size, K) fitted targets.

    A fold's left-out residuals are (I − Z_g D⁻¹ Z_gᵀ)⁻¹ times its ordinary ones.
    """
    count, size = folds.shape
    design = regression.design(folds.ravel())
    targets = regression.targets[folds]
    fitted = np.empty((len(penalties), *targets.shape))
    for place, penalty in enumerate(penalties):
        shrunk = design / regression.diagonal(penalty)
        residuals = targets - (shrunk @ regression.moments).reshape(targets.shape)
        leverages = shrunk.reshape(count, size, -1) @ design.reshape(count, size, -1).mT
        fitted[place] = targets - np.linalg.solve(np.eye(size) - leverages, residuals)
    return fitted


def _without_large_fold(regression: Regression, rows: Ints, penalties: Sequence[float]) -> Floats:
    """(penalties, rows, K) fitted targets, from (D − Z_gᵀ Z_g) β = ZᵀT − Z_gᵀ T_g, in time linear in the rows."""
    columns = len(regression.moments)
    squares, moments = np.zeros((columns, columns)), regression.moments.copy()
    for batch in batches(len(rows), columns):
        design = regression.design(rows[batch])
        squares += design.T @ design
        moments -= design.T @ regression.targets[rows[batch]]
    solutions = np.array([np.linalg.solve(np.diag(regression.diagonal(each)) - squares, moments) for each in penalties])
    return np.concatenate([regression.design(rows[batch]) @ solutions for batch in batches(len(rows), columns)], axis=1)
