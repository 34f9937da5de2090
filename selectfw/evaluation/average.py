"""The average of a study's leading models. Each fold's rows are judged under weights that the other folds gave."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.evaluation.calibration import parts_of
from selectfw.evaluation.contender import Answers, Competitor, Contender
from selectfw.plugin import Floats, Ints
from selectfw.procedure.answering import Answering
from selectfw.records.basics import ModelId

_PLACES = 10
"""An average has this many equal places, and a model may fill several."""


@dataclass(frozen=True, eq=False)
class Average(Competitor):
    weights: dict[ModelId, float]
    """Of its members, with the largest first."""


def _products(held_out: Floats, y: Ints, class_weights: Floats | None) -> Floats:
    """(m, m) from (m, n, K): the Brier sum of an average with the weights w is wᵀ · this · w."""
    residuals = held_out - np.eye(held_out.shape[2])[y]
    if class_weights is not None:
        residuals *= np.sqrt(class_weights)[y, None]
    residuals = residuals.reshape(len(held_out), -1)
    return np.asarray(residuals @ residuals.T)


def _stacked(answers: Sequence[Answers], repeat: int, rows: Ints) -> Floats:
    return np.array([each.held_out[repeat, rows] for each in answers])


def _weights(products: Floats) -> Floats:
    """Each place goes to the model that then gives the lowest Brier score (Caruana and others 2004)."""
    places = np.zeros(len(products))
    for _ in range(_PLACES):
        sums = 2 * products @ places + products.diagonal()
        places[sums.round(8).argmin()] += 1
    return places / _PLACES


def averaged(
    contenders: Sequence[Contender], y: Ints, folds: Ints, class_weights: Floats | None
) -> tuple[dict[ModelId, float], Answers]:
    """The members with their weights, and the average's own probabilities."""
    answers = [each.answers for each in contenders]
    held_out = np.empty_like(answers[0].held_out)
    total = np.zeros((len(answers), len(answers)))
    for repeat, assignment in enumerate(folds):
        parts = [np.flatnonzero(part) for part in parts_of(assignment)]
        products = [_products(_stacked(answers, repeat, rows), y[rows], class_weights) for rows in parts]
        whole = np.sum(products, axis=0)
        for rows, own in zip(parts, products, strict=True):
            held_out[repeat, rows] = np.tensordot(_weights(whole - own), _stacked(answers, repeat, rows), axes=1)
        total += whole / len(folds)
    weights = _weights(total)
    members = [place for place in np.argsort(-weights, kind="stable").tolist() if weights[place]]
    own_answers = Answers(
        answering=Answering(),
        held_out=held_out,
        left_out=np.asarray(sum(weights[place] * answers[place].left_out for place in members)),
        fitted=np.asarray(sum(weights[place] * answers[place].fitted for place in members)),
        unseen=np.asarray(sum(weights[place] * answers[place].unseen for place in members)),
    )
    return {contenders[place].id: float(weights[place]) for place in members}, own_answers
