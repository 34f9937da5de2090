"""One model's final fit, with its held-out predictions."""

from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints, decide
from selectfw.procedure.fit import Final, Fit
from selectfw.procedure.method import Method
from selectfw.records.basics import ModelId
from selectfw.selection.criterion import Criterion


@dataclass(frozen=True, eq=False)
class Losses:
    """(n,) each row's loss, averaged over the repeats."""

    criterion: Floats
    wrong: Floats
    brier: Floats
    size: int
    """The number of features, which breaks ties."""

    @classmethod
    def of(cls, probabilities: Floats, y: Ints, criterion: Criterion, size: int) -> "Losses":
        """From (repeats, n, K) probabilities."""
        brier = Criterion(None, len(y)).losses(probabilities, y).mean(axis=0)
        wrong = (decide(probabilities) != y).mean(axis=0)
        return cls(criterion.losses(probabilities, y).mean(axis=0), wrong, brier, size)

    @property
    def error(self) -> float:
        return float(self.wrong.mean())

    def of_rows(self, rows: Ints) -> "Losses":
        return Losses(self.criterion[rows], self.wrong[rows], self.brier[rows], self.size)

    def standing(self) -> tuple[float, int, float]:
        """Lower is better."""
        return round(float(self.criterion.mean()), 10), self.size, round(float(self.brier.mean()), 8)


@dataclass(frozen=True, eq=False)
class Contender:
    id: ModelId
    method: Method
    fit: Fit
    final: Final
    features: list[str]
    fold_features: list[list[str] | None]
    held_out: Floats
    """(repeats, n, K) probabilities from the outer folds or, with validation off, from leave-one-out."""
    losses: Losses

    @property
    def probabilities(self) -> Floats:
        """(n, K) the mean over the repeats. The first repeat decides a tie, so that no label's spelling does."""
        mean = self.held_out.mean(axis=0)
        return np.asarray(mean + 1e-12 * (self.held_out[0] - mean))


def pooled(parts: list[Floats], held: list[Ints], n: int) -> Floats:
    """(repeats, n, K) from the probabilities of each fold's rows."""
    rows, stacked = np.concatenate(held).reshape(-1, n), np.concatenate(parts)
    order = np.argsort(rows, axis=1)[:, :, None]
    return np.take_along_axis(stacked.reshape(len(rows), n, -1), order, axis=1)
