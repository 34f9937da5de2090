"""The problem that a method makes of some rows: prepared, in an order of their own, and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Floats, Ints
from selectfw.procedure.method import Method
from selectfw.procedure.preparation import Preparation, prepare
from selectfw.procedure.training import Training
from selectfw.registry import Registry
from selectfw.selection.criterion import cost_matrix, criterion_for
from selectfw.selection.folds import stratified_folds
from selectfw.selection.problem import Candidates, Problem
from selectfw.selection.sample import Arranged, make_sample
from selectfw.selection.searches import search_of
from selectfw.spec.base import Use


@dataclass(frozen=True, eq=False)
class PreparedProblem:
    preparation: Preparation
    arranged: Arranged
    problem: Problem


def prepare_problem(training: Training, method: Method, held: Ints | None = None) -> PreparedProblem:
    """The problem on all the training rows but those `held` out, with gaps filled and transforms applied."""
    transforms = tuple(use.model_dump_json() for use in method.transforms)
    held_bytes = b"" if held is None else held.tobytes()
    preparation, rest = _prepared(training, held_bytes, transforms, method.registry)
    if method.entry.priors in (None, "proportional"):
        # A fold that holds out one class's group would otherwise turn the priors against that very class.
        counts = dict(zip(training.classes, np.bincount(training.y).tolist(), strict=True))
        method = replace(method, entry=method.entry.model_copy(update={"priors": counts}))
    arranged, problem = arrange_problem(rest, method)
    return PreparedProblem(preparation, arranged, problem)


@lru_cache(maxsize=1)
def _prepared(
    training: Training, held: bytes, transforms: tuple[str, ...], registry: Registry
) -> tuple[Preparation, Training]:
    """Kept, since a worker mostly gets the units of one fold in a row."""
    rows = np.delete(np.arange(len(training.y)), np.frombuffer(held, dtype=np.int64))
    uses = [Use.model_validate_json(use) for use in transforms]
    X: Floats = training.X[rows] if held else training.X
    preparation, X = prepare(X, training.features, uses, registry.transforms)
    groups = None if training.groups is None else training.groups[rows]
    return preparation, Training(X, training.y[rows], groups, tuple(preparation.outputs), training.classes, X[:0])


def arrange_problem(training: Training, method: Method) -> tuple[Arranged, Problem]:
    """The problem on rows that need no preparation, or have had it."""
    entry, selection = method.entry, method.selection
    arranged = make_sample(
        training.X,
        training.y,
        training.features,
        training.classes,
        groups=training.groups,
        priors=entry.priors or "proportional",
        scale=entry.scale,
        seed=method.seed,
    )
    sample = arranged.sample
    if len(sample.classes) < 2:
        raise CannotFit(f"only the class '{sample.classes[0]}' has rows to train on")
    if method.only is not None:
        sample = sample.take(np.flatnonzero(np.isin(sample.names, method.only)))
    order = arranged.classes
    costs = cost_matrix(selection, training.classes)[order[:, None], order]
    problem = Problem(
        classifier=method.registry.classifiers[entry.name],
        params=entry.params,
        sample=sample,
        candidates=Candidates.of(sample, method.blocks),
        criterion=criterion_for(selection, costs, sample.counts),
        selection=selection,
        search=search_of(selection, method.registry),
    )
    return arranged, problem


def on_features(problem: Problem, features: Sequence[str] | None) -> Problem:
    """The problem with only these columns."""
    if features is None:
        return problem
    return replace(problem, sample=problem.sample.take(np.flatnonzero(np.isin(problem.sample.names, features))))


def with_inner_folds(problem: Problem, count: int) -> Problem:
    """k-fold validation is leave-one-out with the folds as groups."""
    if not count:
        return problem
    sample = problem.sample
    folds = stratified_folds(sample.y, sample.groups, count, np.random.default_rng(sample.seed))
    return replace(problem, sample=replace(sample, groups=folds))
