"""What a study will do, worked out and checked before any of it runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from selectfw.data.dataset import Dataset
from selectfw.errors import InputError
from selectfw.evaluation import importance
from selectfw.files.archive import digest
from selectfw.fingerprint import library_versions, source_hash
from selectfw.plugin import Floats, Ints, Shape
from selectfw.procedure.method import Method
from selectfw.procedure.training import Training
from selectfw.registry import installed
from selectfw.selection.criterion import Criterion, cost_matrix, criterion_for
from selectfw.selection.problem import kept_blocks, named_blocks
from selectfw.selection.sample import prior_values
from selectfw.selection.searches import workload
from selectfw.spec import entries
from selectfw.spec.base import SpecFault
from selectfw.spec.study import Entry, Selection, Spec
from selectfw.study.questions import Questions, questions
from selectfw.study.rows import TrainingRows
from selectfw.study.timing import Timing
from selectfw.work.unit import Unit


@dataclass(frozen=True)
class PlannedModel:
    """One classifier on its selected subset, or on all features."""

    label: str
    variant: str
    method: Method

    @property
    def name(self) -> str:
        return self.label if self.variant == "selected" else f"{self.label}:{self.variant}"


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
    fast_searcher: Entry | None
    """The fastest classifier that can search."""
    timing: Timing
    criterion: Criterion
    questions: Questions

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
    def held(self) -> list[Ints]:
        """The rows of each outer fold, repeat after repeat."""
        return [np.flatnonzero(folds == fold) for folds in self.folds for fold in range(folds.max() + 1)]

    @property
    def ranked_blocks(self) -> dict[str, list[str]]:
        """The blocks that get a ranking of their own."""
        asked = self.spec.selection.blocks or self.spec.selection.intervals
        return self.families if len(self.families) > 1 and not asked else self.blocks

    @property
    def cap(self) -> int:
        return min(self.spec.importance.max_size, max(2, len(self.training.y) // 4))

    def ranking_seconds(self, entry: Entry, blocks: int) -> float:
        cap, count = min(self.cap, blocks), self.spec.importance.subsets
        each = self.timing.candidate(entry, (cap + 1) // 2, blocks)
        return each * importance.workload(blocks, cap, count) if count else 0

    @cached_property
    def later_seconds(self) -> float:
        """For what follows the choice of the best model, averaged over who that may be."""
        searchers = [planned_model.method.searching_method().entry for planned_model in self.planned_models]
        own = [each for each in searchers if not self.is_slow_ranker(each)] or [self.fast_searcher or searchers[0]]
        return float(np.mean([self.ranking_seconds(entry, len(self.features)) for entry in own]))

    def is_slow_ranker(self, entry: Entry) -> bool:
        singles = replace(self.timing, blocks=len(self.features))
        return self.fast_searcher is not None and singles.too_slow(entry, Selection(), self.fast_searcher)

    @cached_property
    def seconds(self) -> float:
        """The whole study on one core."""
        fits = sum(self.timing.procedure(planned_model.method) for planned_model in self.planned_models)
        return fits * (len(self.held) + 1) + self.later_seconds

    def without_groups(self) -> "Plan":
        """The same study, as if its rows were independent."""
        rows = replace(self.rows, training=replace(self.training, groups=None))
        return make_plan(self.spec, rows, rows.folds(self.spec.validation, self.spec.seed))

    def plugins(self, method: Method) -> list[tuple[str, str]]:
        names = [("classifiers", entry.name) for entry in (method.entry, method.fast_searcher) if entry]
        return names + [("transforms", use.name) for use in method.transforms]

    def unit(self, function: Callable[..., Any], method: Method, arguments: tuple[Any, ...], seconds: float) -> Unit:
        return Unit(function, self.training, (method, *arguments), _code(tuple(self.plugins(method))), seconds)


@cache
def _code(plugins: tuple[tuple[str, str], ...]) -> str:
    found = [getattr(installed(), shelf).entry(name) for shelf, name in plugins]
    return digest([library_versions(), [(each.package, each.version, source_hash(each.plugin)) for each in found]])


def _bare(entry: Entry, spec: Spec) -> Entry:
    return entry.model_copy(update={"label": "", "priors": entry.priors or spec.priors})


def _fast_searcher(spec: Spec, timing: Timing) -> Entry | None:
    """The study's own fastest classifier if it searches anyway, else the first of the default ones."""
    shelf = installed().classifiers
    fallback = [entries.entry(each, None, ()) for each in entries.default_classifiers(shelf)[:1]]
    able = [each for each in spec.classifiers if each.search != "borrow" and shelf[each.name].search != "borrow"]
    if fallback:
        able = [
            each
            for each in able
            if not timing.too_slow(each.model_copy(update={"search": "auto"}), Selection(), fallback[0])
        ]
    fastest = min(able or fallback, key=lambda each: timing.search(each, Selection()), default=None)
    return fastest and _bare(fastest, spec)


def _check_classes(spec: Spec, training: Training) -> Floats:
    """The costs of errors, once every key that names classes is known to fit the data."""
    counts = np.bincount(training.y)
    places = [(("priors",), spec.priors), *((("classifiers",), each.priors) for each in spec.classifiers)]
    keys: tuple[str, ...] = ()
    try:
        for keys, priors in places:  # noqa: B007
            prior_values(priors or "equal", training.classes, counts)
        keys = ("selection", "cost")
        return cost_matrix(spec.selection, training.classes)
    except InputError as error:
        raise SpecFault(keys, str(error)) from None


def make_plan(spec: Spec, rows: TrainingRows, folds: Ints) -> Plan:
    dataset, training, features = rows.dataset, rows.training, rows.preparation.outputs
    error_costs = _check_classes(spec, training)
    families: dict[str, list[str]] = {}
    for name in features:
        if name in dataset.definitions:
            families.setdefault(dataset.definitions[name].family, []).append(name)
    inherent = {name: columns for name, columns in dataset.blocks.items() if set(columns) <= set(features)}
    blocks = named_blocks(spec.selection, features, families, inherent)
    selection = kept_blocks(spec.selection, features, blocks).model_copy(update={"blocks": {}, "intervals": None})
    n, groups = len(training.y), rows.clusters
    shape = Shape(n, len(features), len(training.classes), n if groups is None else int(groups.max()) + 1)
    timing = Timing(shape, len(features) - sum(len(columns) - 1 for columns in blocks.values()))
    workload(selection, timing.blocks, n)
    fast_searcher, planned_models = _fast_searcher(spec, timing), []
    for entry in spec.classifiers:
        method = Method(_bare(entry, spec), spec.transforms, selection, blocks, spec.tuning, spec.seed)
        if selection.search != "none":
            if fast_searcher and timing.too_slow(entry, selection, fast_searcher):
                method = replace(method, fast_searcher=fast_searcher)
            planned_models.append(PlannedModel(entry.label, "selected", timing.with_inner_folds(method)))
        planned_models.append(PlannedModel(entry.label, "all", timing.with_inner_folds(method.on_all_features())))
    criterion = criterion_for(selection.criterion, error_costs, np.bincount(training.y))
    asked = questions(spec.report, rows)
    return Plan(spec, rows, folds, selection, blocks, families, planned_models, fast_searcher, timing, criterion, asked)
