"""The rows that a study trains on, in an order that owes nothing to the file's."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from selectfw.culprits import described
from selectfw.data.cleaning.group_names import BARE, IMAGE, names_a_collection
from selectfw.data.cleaning.groups import are_as_alike_as_replicates
from selectfw.data.dataset import Dataset
from selectfw.errors import InputError
from selectfw.evaluation.composition import may_be_replicates, rows_in_a_group
from selectfw.files.archive import digest
from selectfw.files.spill import on_disk
from selectfw.plugin import Floats, Ints
from selectfw.procedure.drawing import draw_gaps, forecast_gaps
from selectfw.procedure.inferring import Inferred, infer_gaps
from selectfw.procedure.preparation import Preparation, prepare
from selectfw.procedure.training import StudyTraining, Training
from selectfw.registry import Registry
from selectfw.selection.folds import stratified_folds
from selectfw.selection.sample import arrange, by_first_appearance, leavable_groups, name_order
from selectfw.spec.base import SpecFault
from selectfw.spec.study import Spec, Validation
from selectfw.study.slips import wild_values, with_scales_checked

_OFTEN, _ROWS_TO_COUNT = 0.02, 5000
_FEW_ROWS = 5
"""Groups of one class with no more on average are taken for replicates, whatever their name."""


@dataclass(frozen=True, eq=False)
class TrainingRows:
    dataset: Dataset
    training: Training
    order: Ints
    """(n,) each training row's index in the dataset."""
    preparation: Preparation
    """Fitted on all training rows."""
    origin: str
    """A hash of where the rows come from, since ids may be mere row numbers."""
    edition: dict[str, str]
    """A hash of what was read, under one of how it was asked for."""

    @cached_property
    def clusters(self) -> Ints | None:
        """The training rows' groups, as folds and tests take them."""
        groups = self.training.groups
        return None if groups is None else leavable_groups(self.training.y, groups)

    @cached_property
    def replicates(self) -> Ints | None:
        """The `clusters`, if each is one object that was measured several times."""
        group, clusters, y = self.dataset.group, self.clusters, self.training.y
        if group is None or clusters is None or group in (IMAGE, IMAGE + BARE) or not may_be_replicates(y, clusters):
            return None
        if rows_in_a_group(clusters) <= _FEW_ROWS:
            return clusters
        # More rows are as often the kernels of a lot.
        if names_a_collection(group):
            return None
        are_alike = are_as_alike_as_replicates(self.training.X, self.training.features, y, clusters)
        return clusters if are_alike else None

    @cached_property
    def identity(self) -> str:
        """Equal for datasets of the same objects with the same labels, whatever their features."""
        dataset, groups = self.dataset, self.dataset.groups
        parts = (self.origin, dataset.ids, dataset.y, dataset.classes, dataset.original)
        return digest((*parts, None if groups is None else by_first_appearance(groups)))

    @property
    def levels(self) -> dict[str, list[str]]:
        """The dummies of each categorical column that the transforms leave whole."""
        features = set(self.preparation.outputs)
        return {name: list(dummies) for name, dummies in self.dataset.blocks.items() if features.issuperset(dummies)}

    @cached_property
    def often_filled(self) -> set[str]:
        """The prepared columns that owe far more of their values to other columns than the rest do."""
        if not len(self.training.inferred) or self.preparation.spreads_gaps:
            return set()
        rows = np.arange(0, len(self.order), -(-len(self.order) // _ROWS_TO_COUNT))
        X = self.training.by_column(rows)
        X = np.where(np.isnan(X), self.preparation.medians, X)
        filled = self.training.inferred.in_rows(rows)
        X[filled.rows, filled.columns] = np.nan
        shares = np.isnan(self.preparation.measured(X)).mean(axis=0)
        return set(compress(self.preparation.outputs, shares > _OFTEN + 2 * shares.min()))

    def only(self, rows: Ints) -> "TrainingRows":
        """With these of the training rows, and no unseen ones."""
        whole = self.training
        groups = None if whole.groups is None else by_first_appearance(whole.groups[rows])
        training = replace(whole, X=whole.X[rows], y=whole.y[rows], groups=groups, unseen=whole.unseen[:0].copy())
        training = replace(training, wild=whole.wild.in_rows(rows), inferred=whole.inferred.in_rows(rows))
        if whole.undrawn is not None:
            training = replace(training, undrawn=whole.undrawn[rows])
        return replace(self, training=training, order=self.order[rows])

    @property
    def probes(self) -> slice:
        """Of the unseen rows: the class means, by whose answers a saved model knows that its plugins have changed."""
        start = int((self.dataset.y < 0).sum())
        return slice(start, start + len(self.training.classes))

    def unseen_as_read(self) -> Floats:
        """The training's `unseen` rows with all their gaps."""
        return _unseen(self.dataset, self.training.unseen[self.probes])

    def prepared(self) -> Floats:
        return self.preparation.apply(self.training.X)

    def folds(self, validation: Validation, seed: int) -> Ints:
        """(repeats, n) outer folds."""
        y, rng = self.training.y, np.random.default_rng([seed, 0])
        repeats = validation.repeats if validation.folds else 0
        drawn = [stratified_folds(y, self.training.groups, validation.folds, rng) for _ in range(repeats)]
        return np.array(drawn, dtype=np.int64).reshape(repeats, len(y))

    def folds_of(self, other: "TrainingRows", folds: Ints) -> Ints:
        """Another study's folds on the same objects, in this one's order."""
        return folds[:, np.argsort(other.order)][:, np.argsort(np.argsort(self.order))]


def reading_of(spec: Spec) -> str:
    """A hash of the keys that decide its dataset."""
    return digest((spec.data, spec.extractors, spec.report.rival))


def _class_means(X: Floats, y: Ints) -> Floats:
    """(K, p) by the classes' numbers, of rows in which each class is one block. NaN where a class has no value."""
    starts = np.flatnonzero(np.diff(y)) + 1
    blocks = np.split(X, starts)
    parts = [blocks[place] for place in np.argsort(y[np.append(0, starts)])]
    with np.errstate(all="ignore"):
        return np.array([part.sum(axis=0, where=~np.isnan(part)) / (~np.isnan(part)).sum(axis=0) for part in parts])


def _unseen(dataset: Dataset, probes: Floats) -> Floats:
    """The unlabelled rows, then the probes, then the rows of the test."""
    return np.concatenate([dataset.X[dataset.y < 0], probes, *([dataset.test.X] if dataset.test else [])])


def measurements(dataset: Dataset) -> Ints:
    """The columns that are no category's, and whose gaps do not go with the class."""
    others = {*_coded(dataset), *dataset.gaps_by_class}
    return np.flatnonzero([name not in others for name in dataset.features])


def _coded(dataset: Dataset) -> tuple[str, ...]:
    return tuple(feature for feature, column in dataset.recipe.sources(dataset.features).items() if feature != column)


def _prepared(dataset: Dataset, spec: Spec, registry: Registry, X: Floats) -> tuple[Preparation, Floats]:
    try:
        return prepare(X, dataset.features, spec.transforms, registry.transforms, _coded(dataset))
    except InputError as error:
        raise SpecFault(("transforms",), str(error)) from None
    except Exception as error:
        if not spec.transforms or isinstance(error, MemoryError):
            raise
        raise SpecFault(("transforms",), f"{described(error)}. Mend that plugin, or leave it out.") from error


def training_rows(dataset: Dataset, spec: Spec, registry: Registry) -> TrainingRows:
    data = spec.data
    counted = np.flatnonzero(dataset.counted)
    by_name = name_order(dataset.features)
    X = dataset.X if len(counted) == len(dataset.y) else dataset.X[counted]
    groups = None if dataset.groups is None else dataset.groups[counted]
    order = counted[arrange(X, by_name, dataset.y[counted], groups)[0]]
    X = np.ascontiguousarray(dataset.X[order])
    drawn = np.flatnonzero(np.isin(dataset.features, dataset.gaps_by_class)).tolist()
    y = dataset.y[order].astype(np.int64)
    preparer = partial(_prepared, dataset, spec, registry)
    wild = wild_values(X, y, spec, preparer)
    X[wild.rows, wild.columns] = np.nan
    dataset = with_scales_checked(X, y, order, dataset, spec, preparer)
    inferred = infer_gaps(X, y, measurements(dataset), by_name) if dataset.has_gaps or len(wild) else Inferred()
    forecasts = draw_gaps(X, drawn, by_name)
    training = StudyTraining(
        X=X,
        y=y,
        groups=None if dataset.groups is None else by_first_appearance(dataset.groups[order]),
        features=dataset.features,
        classes=dataset.classes,
        unseen=forecast_gaps(_unseen(dataset, _class_means(X, y)), forecasts),
        coded=_coded(dataset),
        drawn_columns=tuple(drawn),
        undrawn=forecast_gaps(dataset.X[order], forecasts)[:, drawn] if drawn else None,
        wild=wild,
        inferred=inferred.cells,
    )
    origin = digest((data.path, data.example, data.sheet))
    preparation, _ = preparer(training.X)
    edition = {reading_of(spec): training.digest}
    # From here on the study reads the training rows, and seldom the table.
    dataset = replace(dataset, X=on_disk(dataset.X))
    preparation = replace(preparation, forecasts=forecasts)
    return TrainingRows(dataset, training, order, preparation, origin, edition)
