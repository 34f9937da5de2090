"""What a search minimises."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.errors import InputError
from selectfw.plugin import Floats, Ints, Merit, Scores, decide
from selectfw.plugin.search import TIED
from selectfw.selection.sample import class_values
from selectfw.spec.study import Selection


def best_of(criteria: Floats, briers: Floats) -> int:
    """The lowest criterion; of equal ones the lowest Brier score; of those the first."""
    tied = np.where(criteria <= criteria.min() + TIED, briers, np.inf)
    return int((tied <= tied.min() + TIED).argmax())


def best_merit(merits: Sequence[Merit]) -> int:
    return best_of(np.array([merit.criterion for merit in merits]), np.array([merit.brier for merit in merits]))


@dataclass(frozen=True, eq=False)
class Criterion:
    """The mean over rows of a loss: the Brier score, or else the entry of `costs` for the true and predicted class."""

    costs: Floats | None
    rows: int

    def values(self, scores: Scores) -> tuple[Floats, Floats]:
        """(m,) criteria and (m,) mean Brier scores. Both are infinite for a skipped candidate."""
        briers = scores.brier.sum(axis=1) / self.rows
        briers[[*scores.skipped]] = np.inf
        briers[np.isnan(briers)] = np.inf
        if self.costs is None:
            return briers, briers
        criteria = scores.confusion.reshape(len(briers), -1) @ self.costs.ravel() / self.rows
        return np.where(briers < np.inf, criteria, np.inf), briers

    def best(self, scores: Scores) -> tuple[int, Merit] | None:
        """The winning candidate, or None if all were skipped."""
        criteria, briers = self.values(scores)
        index = best_of(criteria, briers)
        if briers[index] == np.inf:
            return None
        errors = self.rows - int(scores.confusion[index].trace())
        return index, Merit(float(criteria[index]), float(briers[index]), errors)

    def merits(self, scores: Scores) -> dict[int, Merit]:
        """Of the candidates that were not skipped, by index."""
        criteria, briers = self.values(scores)
        errors = self.rows - np.trace(scores.confusion, axis1=1, axis2=2)
        scored = np.flatnonzero(briers < np.inf).tolist()
        return {index: Merit(float(criteria[index]), float(briers[index]), int(errors[index])) for index in scored}

    def losses(self, probabilities: Floats, y: Ints) -> Floats:
        """(..., n) each row's loss, from (..., n, K) probabilities."""
        if self.costs is None:
            return np.asarray(np.square(probabilities - np.eye(probabilities.shape[-1])[y]).sum(axis=-1))
        return np.asarray(self.costs[y, decide(probabilities)])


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


def criterion_for(name: str, costs: Floats, counts: Ints) -> Criterion:
    """The criterion of that name, for classes of these sizes and their (K, K) `costs`."""
    rows = int(counts.sum())
    if name == "balanced_error":
        costs = (1 - np.eye(len(counts))) * (rows / len(counts) / counts)[:, None]
    return Criterion(None if name == "brier" else costs, rows)


def standard_error(losses: Floats, groups: Ints | None) -> float:
    """Of the mean of (n,) losses, with rows of one group taken as dependent."""
    deviations = losses - losses.mean()
    sums = deviations if groups is None else np.bincount(groups, deviations)
    return float(np.sqrt(np.square(sums).sum() * len(sums) / max(len(sums) - 1, 1)) / len(losses))
