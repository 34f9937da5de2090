"""What a search minimises."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import sqrt

import numpy as np

from selectfw.errors import InputError
from selectfw.plugin import Floats, Ints, Merit, Scores, decide
from selectfw.plugin.search import TIED
from selectfw.selection.sample import class_values
from selectfw.spec.study import Selection


@cache
def _ones(count: int) -> Floats:
    """A product with these sums short rows several times as fast as `sum` does."""
    return np.ones(count)


def best_of(criteria: Floats, briers: Floats, margin: float = 0) -> int:
    """Of the criteria within `margin` of the lowest, the one with the lowest Brier score; of those the first."""
    # On short arrays, argmin takes a fifth of the time of min.
    tied = (criteria <= criteria.item(criteria.argmin()) + (margin + TIED)).nonzero()[0]
    theirs = briers[tied]
    return int(tied.item((theirs <= theirs.item(theirs.argmin()) + TIED).argmax()))


def best_merit(merits: Sequence[Merit]) -> int:
    criteria = np.array([merit.criterion for merit in merits])
    briers = np.array([merit.brier for merit in merits])
    return best_of(criteria, briers, merits[best_of(criteria, briers)].margin)


@dataclass(frozen=True, eq=False)
class Criterion:
    """The mean over rows of a loss: the Brier score, or else the entry of `costs` for the true and predicted class."""

    costs: Floats | None
    rows: int
    loose: bool = False
    """Whether values within a standard error of the lowest are tied with it."""
    weights: Floats | None = None
    """(K,) what a row of each class counts for in `losses`, where the priors are another mix than the table's."""

    def values(self, scores: Scores) -> tuple[Floats, Floats]:
        """(m,) criteria and (m,) mean Brier scores. Both are infinite for a skipped candidate."""
        # Rounding can leave a perfect score just below 0.
        briers = np.maximum(scores.brier.dot(_ones(scores.brier.shape[1])), 0.0) / self.rows
        if scores.skipped:
            briers[list(scores.skipped)] = np.nan
        criteria = briers
        if self.costs is not None:
            criteria = scores.confusion.reshape(len(briers), -1).dot(self.costs.ravel()) / self.rows
        # NaN counts as the largest.
        if not briers[briers.argmax()] < np.inf:
            unscored = ~(briers < np.inf)
            criteria[unscored] = briers[unscored] = np.inf
        return criteria, briers

    def best(self, scores: Scores) -> tuple[int, Merit] | None:
        """The winning candidate, or None if all were skipped."""
        criteria, briers = self.values(scores)
        # The margin is that of the lowest criterion. Unless errors differ in cost, it is the same for all that have it.
        index = int(criteria.argmin()) if self._squared_costs is None else best_of(criteria, briers)
        lowest = float(criteria[index])
        if lowest == np.inf:
            return None
        index = best_of(criteria, briers, self._margin(lowest, scores.confusion[index]))
        return index, self._merit(criteria[index], briers[index], scores.confusion[index])

    def merits(self, scores: Scores) -> dict[int, Merit]:
        """Of the candidates that were not skipped, by index."""
        criteria, briers = self.values(scores)
        scored = np.flatnonzero(briers < np.inf).tolist()
        return {index: self._merit(criteria[index], briers[index], scores.confusion[index]) for index in scored}

    def front(self, scores: Scores) -> dict[int, Merit]:
        """The same, without those for which another has a lower Brier score and no higher a criterion."""
        criteria, briers = self.values(scores)
        order = np.lexsort((briers, criteria))
        unbeaten = briers[order] <= np.minimum.accumulate(briers[order]) + TIED
        kept = np.sort(order[unbeaten & (briers[order] < np.inf)]).tolist()
        return {index: self._merit(criteria[index], briers[index], scores.confusion[index]) for index in kept}

    def _merit(self, criterion: float, brier: float, confusion: Ints) -> Merit:
        errors = self.rows - sum(confusion.diagonal().tolist())
        return Merit(float(criterion), float(brier), errors, self._margin(float(criterion), confusion))

    def _margin(self, mean: float, confusion: Ints) -> float:
        """The standard error of the mean loss, which for plain errors is the binomial one."""
        if not self.loose or self.costs is None:
            return 0.0
        squares = mean if self._squared_costs is None else float(confusion.ravel().dot(self._squared_costs)) / self.rows
        return sqrt(max(squares - mean**2, 0) / self.rows)

    @cached_property
    def _squared_costs(self) -> Floats | None:
        """None if squaring changes no cost."""
        if self.costs is None or (np.square(self.costs) == self.costs).all():
            return None
        return np.square(self.costs).ravel()

    def reweighted(self, counts: Ints, fewer: Ints) -> "Criterion":
        """For `fewer` rows of each class, which stand for `counts`."""
        weights = counts / counts.sum() / (fewer / fewer.sum())
        return Criterion(None if self.costs is None else self.costs * weights[:, None], int(fewer.sum()), self.loose)

    def losses(self, probabilities: Floats, y: Ints, predicted: Ints | None = None) -> Floats:
        """(..., n) each row's loss, from (..., n, K) probabilities and the answers, by default the most probable."""
        if self.costs is None:
            losses = np.square(probabilities - np.eye(probabilities.shape[-1])[y]).sum(axis=-1)
        else:
            losses = self.costs[y, decide(probabilities) if predicted is None else predicted]
        return np.asarray(losses if self.weights is None else losses * self.weights[y])

    @property
    def brier(self) -> "Criterion":
        """The Brier score, with the same weights."""
        return replace(self, costs=None)


def cost_matrix(selection: Selection, classes: Sequence[str]) -> Floats:
    """(K, K) costs by true and predicted class."""
    K = len(classes)
    costs = 1 - np.eye(K)
    if isinstance(selection.cost, list):
        if len(selection.cost) != K or any(len(row) != K for row in selection.cost):
            raise InputError(f"cost must be {K} × {K}, with a row for each true class in sorted order.")
        return np.array(selection.cost, dtype=np.float64)
    for true, row in (selection.cost or {}).items():
        given = class_values(row, classes, "cost")
        k = np.nanargmax(class_values({true: 1}, classes, "cost"))
        costs[k] = np.where(np.isnan(given), costs[k], given)
    return costs


def criterion_for(selection: Selection, costs: Floats, counts: Ints) -> Criterion:
    """The criterion that a selection names, for classes of these sizes and their (K, K) `costs`."""
    rows = int(counts.sum())
    if selection.criterion == "balanced_error":
        costs = (1 - np.eye(len(counts))) * (rows / len(counts) / counts)[:, None]
    return Criterion(None if selection.criterion == "brier" else costs, rows, loose=selection.ties == "one_se")


def standard_error(losses: Floats, groups: Ints | None) -> float:
    """Of the mean of (n,) losses, with rows of one group taken as dependent."""
    deviations = losses - losses.mean()
    sums = deviations if groups is None else np.bincount(groups, deviations)
    return float(np.sqrt(np.square(sums).sum() * len(sums) / max(len(sums) - 1, 1)) / len(losses))
