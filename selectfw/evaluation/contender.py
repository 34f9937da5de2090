"""The models that a study compares, with their held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from selectfw.evaluation.calibration import calibrated
from selectfw.files.spill import Spilling
from selectfw.plugin import Floats, Ints, decide
from selectfw.plugin.search import TIED
from selectfw.procedure.answering import Answering
from selectfw.procedure.fit import Final, Fit
from selectfw.procedure.method import Method
from selectfw.records.basics import ModelId
from selectfw.selection.criterion import Criterion, standard_error

_LEAST_PROBABILITY = 1e-15
"""What a probability of 0 counts as in the log loss."""


@dataclass(frozen=True, eq=False)
class Losses(Spilling):
    """(n,) each row's loss, averaged over the repeats."""

    criterion: Floats
    wrong: Floats
    brier: Floats
    size: int
    """The number of features, which breaks ties."""

    @classmethod
    def of(
        cls, probabilities: Floats, y: Ints, criterion: Criterion, size: int, predicted: Ints | None = None
    ) -> "Losses":
        """From (repeats, n, K) probabilities, and the answers if they are not the most probable classes."""
        predicted = decide(probabilities) if predicted is None else predicted
        brier = criterion.brier.losses(probabilities, y).mean(axis=0)
        wrong = (predicted != y).mean(axis=0)
        return cls(criterion.losses(probabilities, y, predicted).mean(axis=0), wrong, brier, size)

    @property
    def error(self) -> float:
        return float(self.wrong.mean())

    def of_rows(self, rows: Ints) -> "Losses":
        return Losses(self.criterion[rows], self.wrong[rows], self.brier[rows], self.size)

    def standing(self) -> tuple[float, int, float]:
        """Lower is better, where only equal criteria tie."""
        return round(float(self.criterion.mean()), 10), self.size, round(float(self.brier.mean()), 8)


def log_loss(probabilities: Floats, y: Ints, class_weights: Floats) -> float:
    """Of (repeats, n, K) probabilities, in the mix that they assume."""
    losses = -np.log(np.maximum(probabilities[:, np.arange(len(y)), y], _LEAST_PROBABILITY))
    return float((losses * class_weights[y]).mean())


@dataclass(frozen=True, eq=False)
class Answers(Spilling):
    """What a model says of each row. Its probabilities are calibrated, unless the spec turns that off."""

    answering: Answering
    """The final model's."""
    held_out: Floats
    """(repeats, n, K) from the outer folds or, with validation off, from leave-one-out."""
    left_out: Floats
    """(n, K) from the leave-one-out of the final model."""
    fitted: Floats
    """(n, K) from the final model itself."""
    unseen: Floats
    """(any, K) from the final model, for the unlabelled rows and then those of `data.test`."""

    @classmethod
    def of(
        cls, own: "Answers", y: Ints, folds: Ints, priors: Floats, costs: Floats | None, calibrate: bool
    ) -> "Answers":
        """From a model's `own` probabilities, which are for these priors."""
        held_out, calibration = calibrated(own.held_out, y, folds, priors) if calibrate else (own.held_out, None)
        answering = Answering(calibration, costs)
        return cls(answering, held_out, *map(answering.probabilities, (own.left_out, own.fitted, own.unseen)))

    @classmethod
    def held_out_only(cls, held_out: Floats) -> "Answers":
        """Of a model that has no final fit."""
        nothing = held_out[0, :0]
        return cls(Answering(), held_out, nothing, nothing, nothing)

    @property
    def predicted(self) -> Ints:
        """(repeats, n) the held-out answers."""
        return self.answering.classes(self.held_out)

    @property
    def probabilities(self) -> Floats:
        """(n, K) the mean over the repeats. The first repeat decides a tie, so that no label's spelling does."""
        mean = self.held_out.mean(axis=0)
        return np.asarray(mean + 1e-12 * (self.held_out[0] - mean))

    def errors(self, probabilities: Floats, y: Ints) -> int:
        return int((self.answering.classes(probabilities) != y).sum())


@dataclass(frozen=True, eq=False)
class Competitor(Spilling):
    """One classifier's model, or an average of several."""

    id: ModelId
    features: list[str]
    answers: Answers
    losses: Losses


@dataclass(frozen=True, eq=False)
class Contender(Competitor):
    """One classifier's model."""

    method: Method
    fit: Fit
    final: Final
    fold_features: list[list[str] | None]
    fold_params: list[dict[str, Any]]
    own_held_out: Floats
    """Before calibration."""


def margin(field: Sequence[Losses], criterion: Criterion, groups: Ints | None) -> float | None:
    """How far above the lowest criterion a model still ties, so that the Brier score decides. None if no further."""
    if not criterion.loose or criterion.costs is None:
        return None
    return standard_error(min(field, key=Losses.standing).criterion, groups)


def winner(criteria: Floats, briers: Floats, sizes: Ints, margin: float | None) -> int:
    """The place of the best of some models, from the mean losses of each."""
    return int(winners_of(criteria[None], briers[None], sizes, margin)[0])


def winners_of(criteria: Floats, briers: Floats, sizes: Ints, margin: float | None) -> Ints:
    """The same for each of (samples, models) means."""
    sizes = np.broadcast_to(sizes, criteria.shape)
    if margin is None:
        return np.asarray(np.lexsort((briers.round(8), sizes, criteria.round(10)))[:, 0])
    untied = criteria > criteria.min(axis=1, keepdims=True) + margin + TIED
    return np.asarray(np.lexsort((sizes, briers.round(8), untied))[:, 0])


C = TypeVar("C", bound=Competitor)


def best_first(competitors: Sequence[C], criterion: Criterion, groups: Ints | None) -> list[C]:
    """The winner, then the winner of the rest, and so on."""
    waiting, ordered = list(competitors), []
    while waiting:
        field = [each.losses for each in waiting]
        criteria = np.array([each.criterion.mean() for each in field])
        briers = np.array([each.brier.mean() for each in field])
        place = winner(criteria, briers, np.array([each.size for each in field]), margin(field, criterion, groups))
        ordered.append(waiting.pop(place))
    return ordered


def pooled(parts: list[Floats], held: list[Ints], n: int) -> Floats:
    """(repeats, n, K) from the probabilities of each fold's rows."""
    rows, stacked = np.concatenate(held).reshape(-1, n), np.concatenate(parts)
    order = np.argsort(rows, axis=1)[:, :, None]
    return np.take_along_axis(stacked.reshape(len(rows), n, -1), order, axis=1)
