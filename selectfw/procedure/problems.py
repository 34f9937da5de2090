"""The problem that a method makes of some rows: prepared, in an order of their own, and scaled."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Ints
from selectfw.procedure.method import Method
from selectfw.procedure.preparation import Preparation, prepare
from selectfw.procedure.training import Training
from selectfw.registry import Registry
from selectfw.selection.criterion import cost_matrix, criterion_for
from selectfw.selection.folds import stratified_folds
from selectfw.selection.problem import Candidates, Problem
from selectfw.selection.sample import Arranged, Priors, columns_named, make_sample
from selectfw.selection.searches import search_of
from selectfw.spec.base import Use

_KEPT_FOLDS = 12
_KEPT_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class PreparedProblem:
    preparation: Preparation
    arranged: Arranged
    problem: Problem


@dataclass(frozen=True)
class _Fold:
    """All that decides how some rows are prepared, ordered and scaled."""

    training: Training
    held: bytes
    transforms: list[Use]
    priors: Priors
    scale: bool
    seed: int
    registry: Registry

    def arranged(self) -> tuple[Preparation, Arranged]:
        training = self.training
        rows = np.delete(np.arange(len(training.y)), np.frombuffer(self.held, dtype=np.int64))
        X = training.X[rows] if self.transforms else training.by_column(rows)
        preparation, X = prepare(X, training.features, self.transforms, self.registry.transforms, training.coded)
        groups = None if training.groups is None else training.groups[rows]
        rest = Training(X, training.y[rows], groups, tuple(preparation.outputs), training.classes, X[:0])
        return preparation, _arranged(rest, self.priors, self.scale, self.seed, overwrite=not self.transforms)


@dataclass(frozen=True, eq=False)
class _Kept:
    fold: _Fold
    preparation: Preparation
    arranged: Arranged
    checksum: bytes


def _checksum(arranged: Arranged) -> bytes:
    """Of some rows. A classifier that wrote into them must not spoil the next one's results."""
    X = arranged.sample.X
    return X[:: 1 + len(X) // 8].tobytes()


class _Latest(threading.local):
    """The folds that a worker has arranged last. Many units need the same ones."""

    def __init__(self) -> None:
        self.folds: list[_Kept] = []

    def arranged(self, fold: _Fold) -> tuple[Preparation, Arranged]:
        known = next((each for each in self.folds if each.fold == fold), None)
        if known and known.checksum == _checksum(known.arranged):
            return known.preparation, known.arranged
        self.folds = [each for each in self.folds if each is not known]
        # Older ones go first, so that two large ones are never in memory.
        while self.folds and not self._has_room(fold):
            del self.folds[0]
        preparation, arranged = fold.arranged()
        self.folds.append(_Kept(fold, preparation, arranged, _checksum(arranged)))
        return preparation, arranged

    def _has_room(self, fold: _Fold) -> bool:
        cells = sum(each.arranged.sample.X.size for each in self.folds)
        is_same_table = self.folds[0].fold.training is fold.training
        return is_same_table and len(self.folds) < _KEPT_FOLDS and cells + fold.training.X.size <= _KEPT_CELLS


_latest = _Latest()


def prepare_problem(training: Training, method: Method, held: Ints | None = None) -> PreparedProblem:
    """The problem on all the training rows but those `held` out, with gaps filled and transforms applied."""
    priors = method.entry.priors
    if priors is None or priors == "proportional":
        # A fold that holds out one class's group would otherwise turn the priors against that very class.
        priors = dict(zip(training.classes, np.bincount(training.y).tolist(), strict=True))
    held_bytes = b"" if held is None else held.tobytes()
    fold = _Fold(training, held_bytes, method.transforms, priors, method.entry.scale, method.seed, method.registry)
    preparation, arranged = _latest.arranged(fold)
    return PreparedProblem(preparation, arranged, _problem(arranged, training.classes, method))


def arrange_problem(training: Training, method: Method) -> tuple[Arranged, Problem]:
    """The problem on rows that need no preparation."""
    arranged = _arranged(training, method.entry.priors or "proportional", method.entry.scale, method.seed)
    return arranged, _problem(arranged, training.classes, method)


def _arranged(training: Training, priors: Priors, scale: bool, seed: int, overwrite: bool = False) -> Arranged:
    table = training.X, training.y, training.features, training.classes
    return make_sample(*table, groups=training.groups, priors=priors, scale=scale, seed=seed, overwrite=overwrite)


def _problem(arranged: Arranged, classes: Sequence[str], method: Method) -> Problem:
    entry, selection = method.entry, method.selection
    # A copy has a cache of its own, which no other classifier has written to.
    sample = replace(arranged.sample)
    if len(sample.classes) < 2:
        raise CannotFit(f"only the class '{sample.classes[0]}' has rows to train on")
    if method.only is not None:
        sample = sample.take(columns_named(sample, method.only))
    order = arranged.classes
    costs = cost_matrix(selection, classes)[order[:, None], order]
    return Problem(
        classifier=method.registry.classifiers[entry.name],
        params=entry.params,
        sample=sample,
        candidates=Candidates.of(sample, method.blocks),
        criterion=criterion_for(selection, costs, sample.counts),
        selection=selection,
        search=search_of(selection, method.registry),
    )


def on_features(problem: Problem, features: Sequence[str] | None) -> Problem:
    """The problem with only these columns."""
    if features is None:
        return problem
    return replace(problem, sample=problem.sample.take(columns_named(problem.sample, features)))


def with_inner_folds(problem: Problem, count: int) -> Problem:
    """k-fold validation is leave-one-out with the folds as groups."""
    if not count:
        return problem
    sample = problem.sample
    folds = stratified_folds(sample.y, sample.groups, count, np.random.default_rng(sample.seed))
    return replace(problem, sample=replace(sample, groups=folds))
