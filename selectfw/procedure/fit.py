"""The procedure: search, tune and fit. The final model and every outer fold run this same function."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Floats, Ints, Model, Sample, decide
from selectfw.procedure.method import Method, PreparedProblem, prepare_problem
from selectfw.procedure.predictor import Predictor, Scaling
from selectfw.procedure.regions import class_regions
from selectfw.procedure.training import Training
from selectfw.selection.folds import stratified_folds
from selectfw.selection.levels import left_out, usable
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


def _places(sample: Sample, names: list[str] | tuple[str, ...]) -> Ints:
    wanted = set(names)
    return np.array([j for j, name in enumerate(sample.names) if name in wanted], dtype=np.int64)


def _on(problem: Problem, path: SearchPath) -> Problem:
    return replace(problem, sample=problem.sample.take(_places(problem.sample, path.features)))


def _with_inner_folds(problem: Problem, count: int) -> Problem:
    """k-fold validation is leave-one-out with the folds as groups."""
    if not count:
        return problem
    sample = problem.sample
    folds = stratified_folds(sample.y, sample.groups, count, np.random.default_rng(sample.seed))
    return replace(problem, sample=replace(sample, groups=folds))


def _searched(problem: Problem, method: Method) -> _Choice:
    space, count = method.entry.space, method.tuning.trials
    if method.tuning.joint:
        problem, path, trials, front = tune_jointly(problem, space, method.tuning)
        return _Choice(_on(problem, path), path, trials, front)
    try:
        path = search(problem)
    except CannotFit:
        if not space or not count:
            raise
        # The defaults may have too little penalty for a search to start at all.
        problem = tune(problem, space, count, may_drop=True)[0]
        path = search(problem)
    tuned, trials = tune(_on(problem, path), space, count, may_drop=bool(method.blocks))
    if tuned.params != problem.params:
        with suppress(CannotFit):
            path = search(replace(problem, params=tuned.params))
    return _Choice(_on(replace(problem, params=tuned.params), path), path, trials)


def _chosen(training: Training, method: Method, held: Ints | None, problem: Problem) -> _Choice:
    path = None
    if method.fast_searcher:
        path = _searched(
            prepare_problem(training, method.searching_method(), held).problem, method.searching_method()
        ).path
    elif method.selection.search != "none":
        return _searched(problem, method)
    problem = _with_inner_folds(_on(problem, path) if path else problem, method.inner_folds)
    problem, trials = tune(problem, method.entry.space, method.tuning.trials, may_drop=True)
    return _Choice(problem, path, trials)


def fit(training: Training, method: Method, held: Ints | None) -> Fit | Refusal:
    """Train on all rows but those `held` out, and predict those."""
    try:
        prepared = prepare_problem(training, method, held)
        choice = _chosen(training, method, held, prepared.problem)
        classifier, params, sample = choice.problem.classifier, dict(choice.problem.params), choice.problem.sample
        columns, dropped = usable(classifier, sample, params)
        sample = sample.take(columns) if dropped else sample
        model, arranged = classifier.fit(sample, params), prepared.arranged
        places = _places(arranged.sample, sample.names)
        scaling = Scaling(
            sample.positions, arranged.centres[places], arranged.spreads[places], arranged.classes, arranged.class_count
        )
        new = training.unseen if held is None else training.X[held]
        probabilities = scaling.probabilities(model, prepared.preparation.apply(new) if len(new) else new)
        features, used = None, set(sample.names)
        if choice.path or dropped or method.only:
            features = [name for name in (choice.path.features if choice.path else sample.names) if name in used]
        final = _final(prepared, choice, sample, model, scaling, list(dropped.values())) if held is None else None
    except CannotFit as error:
        return Refusal(str(error))
    return Fit(params, features, probabilities, final)


def _final(
    prepared: PreparedProblem, choice: _Choice, sample: Sample, model: Model, scaling: Scaling, dropped: list[str]
) -> Final:
    classifier, params = choice.problem.classifier, dict(choice.problem.params)
    arrays = classifier.save(model)
    kept = (None, sample) if arrays is None else (dict(arrays), None)
    return Final(
        left_out=prepared.arranged.widened(left_out(classifier, sample, params))[np.argsort(prepared.arranged.rows)],
        training_errors=int((decide(model.probabilities(sample.X)) != sample.y).sum()),
        path=choice.path,
        trials=choice.trials,
        front=choice.front,
        dropped=dropped,
        facts=classifier.describe(model, sample),
        predictor=Predictor(classifier.name, params, scaling, class_regions(sample), *kept),
    )
