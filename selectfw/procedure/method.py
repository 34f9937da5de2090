"""All the settings that decide a fitted model, and the problem that they make of some rows."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Floats, Ints
from selectfw.procedure.preparation import Preparation, prepare
from selectfw.procedure.training import Training
from selectfw.registry import installed
from selectfw.selection.criterion import cost_matrix, criterion_for
from selectfw.selection.problem import Candidates, Problem
from selectfw.selection.sample import Arranged, make_sample
from selectfw.spec.base import Use
from selectfw.spec.study import Entry, Selection, Tuning


@dataclass(frozen=True)
class Method:
    entry: Entry
    """With its priors filled in, and without its label."""
    transforms: list[Use]
    selection: Selection
    blocks: dict[str, list[str]]
    tuning: Tuning
    seed: int
    fast_searcher: Entry | None = None
    """The classifier whose search chooses the subset, if not this one's own."""
    inner_folds: int = 0
    """The folds that stand in for leave-one-out where that is too slow, else 0."""
    only: list[str] | None = None
    """The candidates, if not all features."""

    def on_all_features(self, only: list[str] | None = None) -> "Method":
        """The same classifier with no search. What then has no effect is reset, so that studies can share it."""
        selection = Selection(search="none", criterion=self.selection.criterion, cost=self.selection.cost)
        tuning = Tuning(trials=self.tuning.trials)
        return replace(self, selection=selection, blocks={}, tuning=tuning, fast_searcher=None, only=only)

    def searching_method(self) -> "Method":
        """The method that searches."""
        return (
            replace(self, entry=self.fast_searcher, fast_searcher=None, inner_folds=0) if self.fast_searcher else self
        )


@dataclass(frozen=True, eq=False)
class PreparedProblem:
    preparation: Preparation
    arranged: Arranged
    problem: Problem


@lru_cache(maxsize=1)
def _prepared(training: Training, held: bytes, transforms: tuple[str, ...]) -> tuple[Preparation, Floats, Ints]:
    """Kept, since a worker mostly gets the units of one fold in a row."""
    rows = np.delete(np.arange(len(training.y)), np.frombuffer(held, dtype=np.int64))
    uses = [Use.model_validate_json(use) for use in transforms]
    return *prepare(training.X[rows] if held else training.X, training.features, uses), rows


def prepare_problem(training: Training, method: Method, held: Ints | None = None) -> PreparedProblem:
    """The problem on all the training rows but those `held` out."""
    transforms = tuple(use.model_dump_json() for use in method.transforms)
    preparation, X, rows = _prepared(training, b"" if held is None else held.tobytes(), transforms)
    entry, priors = method.entry, method.entry.priors or "proportional"
    if priors == "proportional":
        # A fold that holds out one class's group would otherwise turn the priors against that very class.
        priors = dict(zip(training.classes, np.bincount(training.y).tolist(), strict=True))
    arranged = make_sample(
        X,
        training.y[rows],
        preparation.outputs,
        training.classes,
        groups=None if training.groups is None else training.groups[rows],
        priors=priors,
        scale=entry.scale,
        seed=method.seed,
    )
    sample, order = arranged.sample, arranged.classes
    if len(order) < 2:
        raise CannotFit(f"only the class '{sample.classes[0]}' has rows to train on")
    if method.only is not None:
        sample = sample.take(np.flatnonzero(np.isin(sample.names, method.only)))
    costs = cost_matrix(method.selection, training.classes)[order[:, None], order]
    problem = Problem(
        installed().classifiers[entry.name],
        entry.params,
        sample,
        Candidates.of(sample, method.blocks),
        criterion_for(method.selection.criterion, costs, sample.counts),
        method.selection,
    )
    return PreparedProblem(preparation, arranged, problem)
