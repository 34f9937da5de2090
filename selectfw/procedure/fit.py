"""The procedure: search, tune and fit. The final model and every outer fold run this same function."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Floats, Ints, Model, decide
from selectfw.procedure.method import Method
from selectfw.procedure.predictor import Predictor
from selectfw.procedure.problems import prepare_problem
from selectfw.procedure.regions import ClassRegions, class_regions
from selectfw.procedure.trainable import Trainable
from selectfw.procedure.training import Training
from selectfw.selection.folds import stratified_folds
from selectfw.selection.path import SearchPath
from selectfw.selection.problem import Problem
from selectfw.selection.searches import search
from selectfw.tuning.joint import Point, tune_jointly
from selectfw.tuning.space import Trial
from selectfw.tuning.tune import tune


@dataclass(frozen=True, eq=False)
class Final:
    """What only the model of all rows keeps."""

    left_out: Floats
    """(n, K) leave-one-out probabilities of the training rows."""
    training_errors: int
    path: SearchPath | None
    trials: list[Trial]
    front: list[Point]
    dropped: list[str]
    """Why some columns could not be used."""
    facts: dict[str, Any]
    predictor: Predictor
    regions: ClassRegions


@dataclass(frozen=True, eq=False)
class Fit:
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


@dataclass(frozen=True, eq=False)
class _Choice:
    problem: Problem
    """On the chosen columns, with the tuned parameters."""
    path: SearchPath | None = None
    trials: list[Trial] = field(default_factory=list)
    front: list[Point] = field(default_factory=list)


def _on(problem: Problem, path: SearchPath) -> Problem:
    """The problem with only the chosen columns."""
    chosen = set(path.features)
    columns = [j for j, name in enumerate(problem.sample.names) if name in chosen]
    return replace(problem, sample=problem.sample.take(np.array(columns, dtype=np.int64)))


def _with_inner_folds(problem: Problem, count: int) -> Problem:
    """k-fold validation is leave-one-out with the folds as groups."""
    if not count:
        return problem
    sample = problem.sample
    folds = stratified_folds(sample.y, sample.groups, count, np.random.default_rng(sample.seed))
    return replace(problem, sample=replace(sample, groups=folds))


def _searched(problem: Problem, method: Method) -> _Choice:
    space = method.entry.space
    count = method.tuning.trials
    if method.tuning.joint:
        problem, path, trials, front = tune_jointly(problem, space, method.tuning)
        return _Choice(_on(problem, path), path, trials, front)
    try:
        path = search(problem)
    except CannotFit:
        if not space or not count:
            raise
        # The defaults may have too little penalty for a search to start at all.
        problem, _ = tune(problem, space, count, may_drop=True)
        path = search(problem)
    tuned, trials = tune(_on(problem, path), space, count, may_drop=bool(method.blocks))
    if tuned.params != problem.params:
        problem = replace(problem, params=tuned.params)
        with suppress(CannotFit):
            path = search(problem)
    return _Choice(_on(problem, path), path, trials)


def _chosen(training: Training, method: Method, held: Ints | None, problem: Problem) -> _Choice:
    path = None
    if method.fast_searcher:
        searching = method.searching_method()
        path = _searched(prepare_problem(training, searching, held).problem, searching).path
    elif method.selection.has_search:
        return _searched(problem, method)
    if path:
        problem = _on(problem, path)
    problem = _with_inner_folds(problem, method.inner_folds)
    problem, trials = tune(problem, method.entry.space, method.tuning.trials, may_drop=True)
    return _Choice(problem, path, trials)


def fit(training: Training, method: Method, held: Ints | None) -> Fit | Refusal:
    """Train on all rows but those `held` out, and predict those."""
    try:
        prepared = prepare_problem(training, method, held)
        choice = _chosen(training, method, held, prepared.problem)
        trainable = Trainable.of(choice.problem, prepared.arranged)
        model = trainable.fit()
        new = training.unseen if held is None else training.X[held]
        if len(new):
            new = prepared.preparation.apply(new)
        probabilities = trainable.scaling().probabilities(model, new)
        final = _final(choice, trainable, model) if held is None else None
    except CannotFit as error:
        return Refusal(str(error))
    return Fit(dict(trainable.params), _features(method, choice, trainable), probabilities, final)


def _features(method: Method, choice: _Choice, trainable: Trainable) -> list[str] | None:
    if choice.path:
        return [name for name in choice.path.features if name not in trainable.dropped]
    return list(trainable.sample.names) if trainable.dropped or method.only else None


def _as_json(facts: dict[str, Any]) -> dict[str, Any]:
    """With lists for arrays, and None for numbers that are not finite."""
    if not isinstance(facts, dict):
        raise TypeError(f"describe returned a {type(facts).__name__}. Return a dict")
    text = json.dumps(facts, default=lambda value: np.asarray(value).tolist())
    return dict(json.loads(text, parse_constant=lambda _: None))


def _final(choice: _Choice, trainable: Trainable, model: Model) -> Final:
    sample = trainable.sample
    predicted = decide(model.probabilities(sample.X))
    return Final(
        left_out=trainable.left_out(),
        training_errors=int((predicted != sample.y).sum()),
        path=choice.path,
        trials=choice.trials,
        front=choice.front,
        dropped=list(trainable.dropped.values()),
        facts=_as_json(trainable.classifier.describe(model, sample)),
        predictor=trainable.predictor(model),
        regions=class_regions(sample),
    )
