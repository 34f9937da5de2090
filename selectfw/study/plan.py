"""What a study will do, worked out and checked before any of it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from selectfw.data.dataset import Dataset
from selectfw.errors import InputError
from selectfw.fingerprint import engine_hash, library_versions
from selectfw.plugin import Classifier, Floats, Ints, Search, Shape
from selectfw.procedure.method import Method, Source
from selectfw.procedure.training import Training
from selectfw.records.basics import ModelId, Variant
from selectfw.registry import Registry
from selectfw.selection.criterion import Criterion, cost_matrix, criterion_for
from selectfw.selection.problem import count_candidates, kept_blocks, named_blocks
from selectfw.selection.sample import Priors, prior_values, prior_weights
from selectfw.selection.searches import search_of, workload
from selectfw.selection.shortening import fewer_rows
from selectfw.spec import entries
from selectfw.spec.base import SpecFault
from selectfw.spec.study import DEFAULT_SEARCH, Entry, Importance, Selection, Spec
from selectfw.study import ranking_job
from selectfw.study.panel_plan import PanelPlan, panel_plan
from selectfw.study.questions import Questions, questions
from selectfw.study.rows import TrainingRows
from selectfw.study.strangers import Territories
from selectfw.study.timing import DWARFS, Timing
from selectfw.work.unit import Unit

_QUICK_RANKING = 120.0
"""Seconds for a ranking that never count as slow."""
_NOT_SPARED = 0.7
"""Classifiers foretell each task done in full, on a slow processor. Whole studies take about this share of the sum."""
_NOT_SPARED_IF_WIDE = 0.37
"""The same where searches have many candidates, of which they can drop most early."""
_WIDE = 100
_OVERHEAD = 3.0
"""Seconds to start the workers and to write the results."""


@dataclass(frozen=True)
class PlannedModel:
    """One classifier on its selected subset, or on all features."""

    id: ModelId
    method: Method


@dataclass(frozen=True, eq=False)
class Plan:
    spec: Spec
    rows: TrainingRows
    folds: Ints
    """(repeats, n) each training row's outer fold. No repeats without validation."""
    selection: Selection
    blocks: dict[str, list[str]]
    families: dict[str, list[str]]
    planned_models: list[PlannedModel]
    lenders: list[PlannedModel]
    """Searches that run only to offer their subsets."""
    fastest: Entry | None
    """The fastest classifier that can search."""
    timing: Timing
    panels: PanelPlan
    criterion: Criterion
    questions: Questions
    registry: Registry

    @property
    def search(self) -> Search | None:
        return search_of(self.selection, self.registry)

    @property
    def dataset(self) -> Dataset:
        return self.rows.dataset

    @property
    def training(self) -> Training:
        return self.rows.training

    @property
    def features(self) -> list[str]:
        """The candidates, after the transforms."""
        return self.rows.preparation.outputs

    @cached_property
    def territories(self) -> Territories:
        return Territories(self.rows, self.spec.seed)

    @cached_property
    def held(self) -> list[Ints]:
        """The rows of each outer fold, repeat after repeat."""
        return [np.flatnonzero(folds == fold) for folds in self.folds for fold in range(folds.max() + 1)]

    @property
    def fold_count(self) -> int:
        """In each repeat."""
        return len(self.held) // max(len(self.folds), 1)

    @property
    def ranked_blocks(self) -> dict[str, list[str]]:
        """The blocks that get a ranking of their own."""
        asked = self.spec.selection.blocks or self.spec.selection.intervals
        return self.families if len(self.families) > 1 and not asked else self.blocks

    @property
    def cap(self) -> int:
        return min(self.spec.importance.max_size, max(2, len(self.training.y) // 4))

    @property
    def half_cap(self) -> int:
        """The same for half of the rows."""
        return min(self.cap, max(2, len(self.training.y) // 8))

    def ranking_seconds(self, entry: Entry, blocks: int) -> float:
        cap = min(self.cap, blocks)
        count = self.spec.importance.subsets
        each = self.timing.candidate(entry, (cap + 1) // 2, blocks)
        return each * ranking_job.workload(blocks, cap, count) if count else 0

    def ranking_rows(self, entry: Entry) -> int | None:
        """On how many rows a classifier can afford the ranking: 0 for all, None for too few."""
        if self.fastest is None or entry.search == "own":
            return 0
        if self.timing.borrows(entry):
            return None
        blocks = len(self.features)
        size = (min(self.cap, blocks) + 1) // 2
        # By the default number of subsets, so that their number does not change the classifier.
        candidates = ranking_job.workload(blocks, min(self.cap, blocks), Importance().subsets)
        allowance = max(_QUICK_RANKING / candidates, DWARFS * self.timing.candidate(self.fastest, size, blocks))
        costs = (
            (rows, self.timing.smaller(rows=rows).candidate(entry, size, blocks)) for rows in self.timing.fewer_rows()
        )
        return next((rows for rows, cost in costs if cost <= allowance), None)

    @cached_property
    def later_seconds(self) -> float:
        """For what follows the choice of the best model, averaged over who that may be."""
        everyone = [model.method.entry for model in (*self.planned_models, *self.lenders)]
        able = [entry for entry in everyone if self.ranking_rows(entry) == 0] or [self.fastest or everyone[0]]
        ranking = float(np.mean([self.ranking_seconds(entry, len(self.features)) for entry in able]))
        return ranking + self.panel_seconds

    @cached_property
    def panel_seconds(self) -> float:
        methods = [model.method for model in self.planned_models if model.id.variant is Variant.SELECTED]
        return self.panels.seconds(methods, [model.method for model in self.lenders]) * (len(self.held) + 1)

    @cached_property
    def seconds(self) -> float:
        """The whole study on one core."""
        fits = sum(self.timing.procedure(model.method) for model in (*self.planned_models, *self.lenders))
        share = _NOT_SPARED_IF_WIDE if self.timing.blocks >= _WIDE else _NOT_SPARED
        return share * (fits * (len(self.held) + 1) + self.later_seconds)

    def without_groups(self) -> "Plan":
        """The same study, as if its rows were independent."""
        rows = replace(self.rows, training=replace(self.training, groups=None))
        return make_plan(self.spec, rows, rows.folds(self.spec.validation, self.spec.seed), self.registry)

    def on_fewer_rows(self, count: int) -> "Plan":
        """The same study and folds, on about so many of its rows."""
        drawn = fewer_rows(self.training.y, count, self.spec.seed)
        # No fold may be lost.
        rows = np.union1d(drawn, np.array([held[0] for held in self.held], dtype=np.int64))
        timing = self.timing.smaller(rows=count)
        panels = replace(self.panels, timing=timing)
        return replace(self, rows=self.rows.only(rows), folds=self.folds[:, rows], timing=timing, panels=panels)

    @cached_property
    def sampled(self) -> "Plan":
        """The study on the rows that its choices need: itself, unless the table is very long."""
        return self.on_fewer_rows(self.timing.shape.rows) if self.timing.longer else self

    def plugins(self) -> list[tuple[str, str]]:
        """Those that its units may run, each as its shelf's name in the registry and its own."""
        names = [name for model in (*self.planned_models, *self.lenders) for name in model.method.plugins()]
        # For the baseline on one feature, and the ranking.
        names.append(("searches", DEFAULT_SEARCH))
        if self.panels.sizes:
            names.append(("searches", self.panels.selection.search))
        if self.fastest:
            names.append(("classifiers", self.fastest.name))
        return list(dict.fromkeys(names))

    def versions(self) -> dict[str, str]:
        """Of the libraries, and of the packages whose plugins the spec names."""
        names = [name for planned_model in self.planned_models for name in planned_model.method.plugins()]
        names += [("extractors", use.name) for use in self.spec.extractors]
        found = [self.registry.entry(*name) for name in names]
        return library_versions() | {each.package: each.version for each in found if each.package}

    def unit(self, function: Callable[..., Any], method: Method, arguments: tuple[Any, ...], seconds: float) -> Unit:
        code = {" ".join(name): self.registry.entry(*name).fingerprint for name in method.plugins()}
        code["the engine"] = engine_hash()
        return Unit(function, self.training, (method, *arguments), code, self.rows.edition, seconds)


def foretold_seconds(plans: Sequence[Plan], cores: int) -> float:
    """For a whole run from scratch."""
    return _OVERHEAD + sum(plan.seconds for plan in plans) / cores


def _bare(entry: Entry, spec: Spec) -> Entry:
    return entry.model_copy(update={"label": "", "priors": entry.priors or spec.priors})


def _default_entry(classifier: Classifier, spec: Spec) -> Entry:
    return _bare(entries.entry(classifier, dict(classifier.default_settings), ()), spec)


def _fastest(spec: Spec, timing: Timing) -> Entry | None:
    """The study's own fastest classifier if it searches anyway, else the first of the default ones."""
    shelf = timing.registry.classifiers
    able = [each for each in spec.classifiers if each.search != "borrow" and shelf[each.name].search != "borrow"]
    if defaults := entries.default_classifiers(shelf):
        fallback = _default_entry(defaults[0], spec)
        allowance = timing.allowance(Selection(), fallback)
        able = [each for each in able if timing.search(each, Selection()) <= allowance] or [fallback]
    fastest = min(able, key=lambda each: timing.search(each, Selection()), default=None)
    return fastest and _bare(fastest, spec)


def _check_classes(spec: Spec, training: Training) -> Floats:
    """The costs of errors, once every key that names classes is known to fit the data."""
    counts = np.bincount(training.y)
    all_priors = [("priors", spec.priors)] + [("classifiers", each.priors) for each in spec.classifiers]
    for key, priors in all_priors:
        try:
            prior_values(priors or "equal", training.classes, counts)
        except InputError as error:
            raise SpecFault((key,), str(error)) from None
    try:
        return cost_matrix(spec.selection, training.classes)
    except InputError as error:
        raise SpecFault(("selection", "cost"), str(error)) from None


def _families(dataset: Dataset, features: list[str]) -> dict[str, list[str]]:
    families: dict[str, list[str]] = {}
    for name in features:
        if name in dataset.definitions:
            families.setdefault(dataset.definitions[name].family, []).append(name)
    return families


def _shape(rows: TrainingRows) -> Shape:
    n = len(rows.training.y)
    folds = n if rows.clusters is None else int(rows.clusters.max()) + 1
    return Shape(rows=n, columns=len(rows.preparation.outputs), classes=len(rows.training.classes), folds=folds)


def _selected(label: str, method: Method, fastest: Entry | None, timing: Timing) -> PlannedModel:
    method = replace(method, choice_rows=timing.choice_rows(method.entry))
    method = timing.with_source(method, fastest) if fastest else method
    return PlannedModel(ModelId(label, Variant.SELECTED), timing.with_inner_folds(method))


def _variants(label: str, method: Method, fastest: Entry | None, timing: Timing) -> list[PlannedModel]:
    """One classifier's models."""
    method = replace(method, choice_rows=timing.choice_rows(method.entry))
    on_all = PlannedModel(ModelId(label, Variant.ALL), timing.with_inner_folds(method.on_all_features()))
    return [_selected(label, method, fastest, timing), on_all] if method.selection.has_search else [on_all]


def _lenders(spec: Spec, models: list[PlannedModel], fastest: Entry | None, timing: Timing) -> list[PlannedModel]:
    """The searches that the study's models can draw on, and that are not among them."""
    order = list(Source)
    last = max(order.index(model.method.source) for model in models)
    searching = [model for model in models if model.id.variant is Variant.SELECTED]
    present = {model.method.entry.name for model in searching if order.index(model.method.source) < last}
    lenders = []
    for classifier in entries.default_classifiers(timing.registry.classifiers):
        if last and classifier.lends and classifier.name not in present:
            method = replace(searching[0].method.searching_all(), entry=_default_entry(classifier, spec))
            lenders.append(_selected(classifier.name, method, fastest, timing))
    return [model for model in lenders if order.index(model.method.source) < last]


def make_plan(spec: Spec, rows: TrainingRows, folds: Ints, registry: Registry) -> Plan:
    features = rows.preparation.outputs
    costs = _check_classes(spec, rows.training)
    families = _families(rows.dataset, features)
    blocks = named_blocks(spec.selection, features, families, rows.levels)
    selection = kept_blocks(spec.selection, features, blocks)
    selection = selection.model_copy(update={"blocks": {}, "intervals": None})
    timing = Timing.of(_shape(rows), count_candidates(features, blocks), registry)
    # The search may refuse a task of this size.
    workload(selection, registry, timing.blocks, timing.shape.rows)
    fastest = _fastest(spec, timing)
    criterion = _criterion(selection, costs, spec.priors, rows.training)
    weights = {}
    if criterion.weights is not None:
        weights = dict(zip(rows.training.classes, criterion.weights.tolist(), strict=True))
    planned_models = []
    for entry in spec.classifiers:
        method = Method(
            _bare(entry, spec),
            spec.transforms,
            selection,
            blocks,
            spec.tuning,
            spec.seed,
            registry,
            class_weights=weights,
        )
        planned_models += _variants(entry.label, method, fastest, timing)
    return Plan(
        spec=spec,
        rows=rows,
        folds=folds,
        selection=selection,
        blocks=blocks,
        families=families,
        planned_models=planned_models,
        lenders=_lenders(spec, planned_models, fastest, timing),
        fastest=fastest,
        timing=timing,
        panels=panel_plan(spec.panels, selection, timing, fastest),
        criterion=criterion,
        questions=questions(spec.report, rows),
        registry=registry,
    )


def _criterion(selection: Selection, costs: Floats, priors: Priors, training: Training) -> Criterion:
    """Models are compared in the mix of the study's priors. A balanced error is alike in every mix."""
    counts = np.bincount(training.y)
    criterion, weights = criterion_for(selection, costs, counts), prior_weights(priors, training.classes, counts)
    if selection.criterion == "balanced_error" or (weights == 1).all():
        return criterion
    return replace(criterion, weights=weights)
