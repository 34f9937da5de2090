"""The procedure: search, tune and fit. The final model and every outer fold run this same function."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selectfw.errors import CannotFit
from selectfw.files.spill import Spilling, on_disk
from selectfw.plugin import Floats, Ints, Model
from selectfw.procedure.choice import Choice, choose
from selectfw.procedure.decisions import as_judged
from selectfw.procedure.held_out import RowsToPredict
from selectfw.procedure.linear import linear_scores
from selectfw.procedure.method import Method
from selectfw.procedure.offers import Offer
from selectfw.procedure.predictor import Predictor
from selectfw.procedure.problems import PreparedProblem, on_features, prepare_problem, with_inner_folds
from selectfw.procedure.trainable import Trainable
from selectfw.procedure.training import Training
from selectfw.selection.path import SearchPath
from selectfw.tuning.joint import Point
from selectfw.tuning.space import Trial


@dataclass(frozen=True, eq=False)
class Final(Spilling):
    """What only the model of all rows keeps."""

    left_out: Floats
    """(n, K) leave-one-out probabilities of the training rows."""
    fitted: Floats
    """(n, K) those that the model gives the same rows. A panel that outer folds judge has no rows in either."""
    path: SearchPath | None
    lender: str | None
    """The classifier whose subset and path it took."""
    partners: list[str]
    """Chosen features that act together."""
    trials: list[Trial]
    front: list[Point]
    dropped: list[str]
    """Why some columns could not be used."""
    facts: dict[str, Any]
    predictor: Predictor
    """Without its training rows, which `with_its_rows` makes again."""
    linear: Floats | None = None
    """For a model on an offered subset, as a panel is: its scores' offsets and slopes, if they are linear."""


@dataclass(frozen=True, eq=False)
class Fit(Spilling):
    params: dict[str, Any]
    features: list[str] | None
    """The chosen columns, in their order of entry. None for all of them."""
    probabilities: Floats
    """For the rows that were held out or, from the model of all rows, for the unseen ones."""
    final: Final | None = None


@dataclass(frozen=True)
class Refusal:
    """The classifier cannot run on these rows."""

    reason: str


def fit(training: Training, method: Method, held: Ints | None, offers: Sequence[Offer] = ()) -> Fit | Refusal:
    """Train on all rows but those `held` out, and predict those. The `offers` must not have seen them either."""
    [outcome] = fit_each(training, method, held, [offers], on_training_rows=True)
    return outcome


def fit_each(
    training: Training, method: Method, held: Ints | None, lots: Sequence[Sequence[Offer]], on_training_rows: bool
) -> list[Fit | Refusal]:
    """`fit` for each of several lots of offers. A final model predicts its own rows only if `on_training_rows`."""
    try:
        prepared = prepare_problem(training, method, held)
    except CannotFit as error:
        return [Refusal(str(error))] * len(lots)
    new = RowsToPredict.of(training, held, prepared.preparation)
    return [_fit(prepared, method, offers, new, held is None, on_training_rows) for offers in lots]


def _fit(
    prepared: PreparedProblem,
    method: Method,
    offers: Sequence[Offer],
    new: RowsToPredict,
    is_final: bool,
    on_training_rows: bool,
) -> Fit | Refusal:
    try:
        choice = choose(as_judged(prepared.problem, method.class_weights), method, offers)
        chosen = replace(on_features(prepared.problem, choice.features), params=choice.params)
        trainable = Trainable.of(with_inner_folds(chosen, method.inner_folds), prepared.arranged)
        # First, so that its memory is free again for the model.
        left_out = on_disk(trainable.left_out()) if is_final and on_training_rows else None
        model = trainable.fit()
        probabilities = new.probabilities(trainable, model, has_all_columns=choice.features is None and not method.only)
        final = _final(choice, trainable, model, left_out) if is_final else None
    except CannotFit as error:
        return Refusal(str(error))
    return Fit(dict(trainable.params), _features(method, choice, trainable), probabilities, final)


def with_its_rows(training: Training, method: Method, predictor: Predictor) -> Predictor:
    """A final model's predictor, ready to be stored."""
    if predictor.arrays is not None:
        return predictor
    sample = with_inner_folds(prepare_problem(training, method).problem, method.inner_folds).sample
    columns = np.flatnonzero(np.isin(sample.positions, predictor.scaling.columns))
    return replace(predictor, sample=sample.take(columns) if len(columns) < len(sample.names) else sample)


def _features(method: Method, choice: Choice, trainable: Trainable) -> list[str] | None:
    if choice.features is not None:
        return [name for name in choice.features if name not in trainable.dropped]
    return list(trainable.sample.names) if trainable.dropped or method.only else None


def _as_json(facts: dict[str, Any]) -> dict[str, Any]:
    """With lists for arrays, and None for numbers that are not finite."""
    if not isinstance(facts, dict):
        raise TypeError(f"describe returned a {type(facts).__name__}. Return a dict")
    text = json.dumps(facts, default=lambda value: np.asarray(value).tolist())
    return dict(json.loads(text, parse_constant=lambda _: None))


def _final(choice: Choice, trainable: Trainable, model: Model, left_out: Floats | None) -> Final:
    sample = trainable.sample
    no_rows = np.empty((0, trainable.arranged.class_count))
    return Final(
        left_out=no_rows if left_out is None else left_out,
        fitted=no_rows if left_out is None else trainable.fitted(model),
        path=choice.path,
        lender=choice.lender,
        partners=choice.partners,
        trials=choice.trials,
        front=choice.front,
        dropped=list(trainable.dropped.values()),
        facts=_as_json(trainable.classifier.describe(model, sample)),
        predictor=replace(trainable.predictor(model), sample=None),
        linear=linear_scores(model, sample) if choice.lender else None,
    )
