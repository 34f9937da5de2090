"""Exact leave-one-out, of rows or of groups, for every penalty from one decomposition.

With S the hat matrix, the residuals of a left-out fold g are (I − S_gg)⁻¹ times its ordinary ones.
"""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats, Ints, Params, Sample
from selectfw_plugins.classifiers.gaussian.rule import softmax
from selectfw_plugins.classifiers.kfda.basis import batches
from selectfw_plugins.classifiers.kfda.model import log_positive_part
from selectfw_plugins.classifiers.kfda.regression import OnLandmarks, Regression, basis_key, regression_for
from selectfw_plugins.classifiers.kfda.shifts import shifts


class Sweep(Sequence[Floats]):
    """Each setting's (n, K) probabilities. They are made on demand, since many settings share their scores."""

    def __init__(self, sample: Sample, settings: Sequence[Params]) -> None:
        self.settings = settings
        self.logs: dict[tuple[object, float], Floats] = {}
        unlearnt = _unlearnt(sample)
        for key in dict.fromkeys(basis_key(params) for params in settings):
            alike = [params for params in settings if basis_key(params) == key]
            penalties = sorted({params["lambda"] for params in alike})
            scores = left_out_scores(sample, regression_for(sample, {**alike[0], "lambda": penalties[0]}), penalties)
            for penalty, each in zip(penalties, scores, strict=True):
                self.logs[key, penalty] = np.where(unlearnt, -np.inf, log_positive_part(each)).T.copy()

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
        return softmax(params["sharpness"] * self.logs[basis_key(params), params["lambda"]], axis=0).T


def _unlearnt(sample: Sample) -> NDArray[np.bool_]:
    """(n, K) whether the class has no row left once this row's fold is out."""
    folds = sample.fold_of_row
    K = len(sample.priors)
    counts = np.bincount(folds * K + sample.y, minlength=(folds.max() + 1) * K).reshape(-1, K)
    return np.asarray(counts[folds] == sample.counts)


def _folds_by_size(sample: Sample) -> Iterator[Ints]:
    """For each size that occurs, the (folds, size) rows of the folds that have it."""
    folds = sample.fold_of_row
    order = np.argsort(folds, kind="stable")
    sizes = np.bincount(folds)[folds[order]]
    for size in np.unique(sizes):
        yield order[sizes == size].reshape(-1, size)


class _Hats:
    """For each penalty, I − S = level · I − u uᵀ − scale · EᵀE, where E has a column for each row."""

    def __init__(self, regression: Regression, penalties: Sequence[float]) -> None:
        self.regression = regression
        self.shifts = shifts(regression.matrix, penalties)
        self.solutions = self.shifts.solved(self.shifts.turn @ regression.moments)
        self.u = regression.roots / np.sqrt(regression.weights.sum())
        if isinstance(regression, OnLandmarks):
            self.level, self.scales = 1.0, np.ones(len(penalties))
            self._turn = self.shifts.turn @ regression.whitener
        else:
            self.level, self.scales = 0.0, -np.array(penalties)

    def turned(self, rows: Ints) -> Floats:
        """(m, rows) from which `shifts.whitened` makes E."""
        if isinstance(self.regression, OnLandmarks):
            return self._turn @ self.regression.bumps(rows)
        return self.shifts.turn.take(rows, axis=1)

    def residuals(self, rows: Ints, turned: Floats) -> Floats:
        """(penalties, rows, K) of the fit to all rows."""
        count, m, K = self.solutions.shape
        side_by_side = self.solutions.transpose(1, 0, 2).reshape(m, -1)
        explained = (turned.T @ side_by_side).reshape(-1, count, K).transpose(1, 0, 2)
        return np.asarray(self.level * self.regression.targets[rows] - self.scales[:, None, None] * explained)


def left_out_scores(sample: Sample, regression: Regression, penalties: Sequence[float]) -> Floats:
    """(penalties, n, K) each row's scores from the fit without its fold."""
    hats, m = _Hats(regression, penalties), len(regression.matrix)
    misses = np.empty((len(penalties), *regression.targets.shape))
    for folds in _folds_by_size(sample):
        count, size = folds.shape
        if size > m:
            for rows in folds:
                misses[:, rows] = _without_large_fold(hats, rows)
        else:
            for batch in batches(count, size * m):
                misses[:, folds[batch]] = _without_small_folds(hats, folds[batch])
    return np.asarray(regression.shares + (regression.targets - misses) / regression.roots[:, None])


def _without_small_folds(hats: _Hats, folds: Ints) -> Floats:
    """(penalties, folds, size, K) residuals."""
    count, size = folds.shape
    turned = hats.turned(folds.ravel())
    misses = hats.residuals(folds.ravel(), turned).reshape(len(hats.scales), count, size, -1)
    u = hats.u[folds]
    common = hats.level * np.eye(size) - u[:, :, None] * u[:, None, :]
    for place, scale in enumerate(hats.scales):
        if size == 1:
            misses[place] /= common - scale * hats.shifts.lengths(turned, place)[:, None, None]
        else:
            by_fold = hats.shifts.whitened(turned, place).reshape(-1, count, size).transpose(1, 0, 2)
            misses[place] = np.linalg.solve(common - scale * (by_fold.mT @ by_fold), misses[place])
    return misses


def _without_large_fold(hats: _Hats, rows: Ints) -> Floats:
    """(penalties, rows, K) residuals, for more rows than landmarks, in time linear in the rows.

    With u as a further row of E, (I − EᵀE)⁻¹ = I + Eᵀ (I − E Eᵀ)⁻¹ E.
    """
    count, m, K = hats.solutions.shape
    misses = np.empty((count, len(rows), K))
    squares, moments = np.zeros((count, m + 1, m + 1)), np.zeros((count, m + 1, K))
    for batch in batches(len(rows), m):
        turned = hats.turned(rows[batch])
        misses[:, batch] = hats.residuals(rows[batch], turned)
        for place in range(count):
            E = np.vstack([hats.u[rows[batch]], hats.shifts.whitened(turned, place)])
            squares[place] += E @ E.T
            moments[place] += E @ misses[place, batch]
    corrections = np.linalg.solve(np.eye(m + 1) - squares, moments)
    for batch in batches(len(rows), m):
        turned = hats.turned(rows[batch])
        for place in range(count):
            E = np.vstack([hats.u[rows[batch]], hats.shifts.whitened(turned, place)])
            misses[place, batch] += E.T @ corrections[place]
    return misses
