"""Gathers what qualifies a study's results, for `report/remarks.py` to put into words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from selectfw.evaluation.comparison import cheapest_guess
from selectfw.evaluation.statistics import LEVEL, paired_test, share_interval
from selectfw.plugin import Floats
from selectfw.procedure.method import Source
from selectfw.records.basics import Estimate, Variant
from selectfw.records.circumstances import (
    Cell,
    Course,
    GroupSpread,
    Guess,
    SelectionEffect,
    Setting,
    UnevenReplicates,
)
from selectfw.records.models import Best
from selectfw.study.plan import Plan
from selectfw.study.setup import groups_by_class, is_fixed, titles_of
from selectfw.study.stages import Findings
from selectfw.study.wild import far_cells

_LEAST_GAP, _LEAST_RATIO = 0.01, 1.15
"""From which the error by rows and that by objects are both worth telling."""
_DOMINANT = 0.98
"""The share of a feature's sum of squares."""
_FEWEST_TO_JUDGE, _CELLS = 50, 1 << 20


def setting_of(plan: Plan) -> Setting:
    rival, models = plan.questions.rival, plan.planned_models
    choosers = [] if is_fixed(plan) else models
    return Setting(
        titles=titles_of(plan),
        broken_plugins=plan.registry.broken,
        data_notes=plan.dataset.notes,
        groups=_group_spread(plan),
        folds_asked=plan.spec.validation.folds,
        folds=plan.fold_count,
        borrowers=[each.id.classifier for each in choosers if each.method.source is Source.OFFERS],
        lenders=[each.id.classifier for each in plan.lenders],
        shortlists={each.id.classifier: each.method.shortlist for each in choosers if each.method.shortlist},
        search_rows={each.id.classifier: each.method.search_rows for each in choosers if each.method.search_rows},
        choice_rows=max(each.method.choice_rows for each in models) or None,
        inner_folds={each.id: each.method.inner_folds for each in models if each.method.inner_folds},
        wild=_named(plan, plan.training.wild, plan.dataset.features),
        outlying=_outlying(plan),
        rival_feature=rival.column if rival and rival.column in plan.dataset.features else None,
    )


def _named(plan: Plan, cells: Iterable[tuple[int, int, float]], features: Sequence[str]) -> list[Cell]:
    """From each one's training row, column and value."""
    found = [Cell(features[column], plan.dataset.place(plan.rows.order[row]), value) for row, column, value in cells]
    return sorted(found, key=lambda each: each.feature)


def _outlying(plan: Plan) -> list[Cell]:
    X = plan.rows.prepared()
    return _named(plan, sorted({*far_cells(X), *_dominant(X)}), plan.features)


def _dominant(X: Floats) -> Iterator[tuple[int, int, float]]:
    """The values that each make up nearly all the variance of their column, as the end of a long tail may."""
    if len(X) < _FEWEST_TO_JUDGE:
        return
    step = 1 + _CELLS // len(X)
    for start in range(0, X.shape[1], step):
        part = X[:, start : start + step]
        middles = np.quantile(part[:: 1 + len(X) // 1000], [0.25, 0.5, 0.75], axis=0)
        # Scaled, so that no square overflows.
        offsets = np.abs(part - middles[1])
        shares = 1 / np.square(offsets / np.maximum(offsets.max(axis=0), 1e-300)).sum(axis=0).clip(1)
        for column in np.flatnonzero((shares > _DOMINANT) & (middles[0] < middles[2])).tolist():
            row = int(offsets[:, column].argmax())
            yield row, start + column, float(part[row, column])


def _group_spread(plan: Plan) -> GroupSpread | None:
    training, dataset, clusters = plan.training, plan.dataset, plan.rows.clusters
    if training.groups is None:
        return None
    spans = groups_by_class(plan)
    return GroupSpread(
        are_scans=dataset.extraction is not None and not plan.spec.data.group and not dataset.group_found,
        classes_in_one=[label for label, span in spans.items() if span == 1],
        classes_in_two=[label for label, span in spans.items() if span == 2],
        found=dataset.group if dataset.group_found else None,
        independent=None if clusters is None else int(clusters.max()) + 1,
    )


def course_of(plan: Plan, found: Findings, best: Best) -> Course:
    assert found.ranker
    ranker = found.ranker.method.entry.name
    return Course(
        titles=titles_of(plan),
        refusals=found.refusals,
        crashes={part: crash.message for part, crash in found.crashes.items()},
        unusable=_unusable(found),
        stand_in_ranker=None if ranker == found.best.method.entry.name else ranker,
        ranking_rows=found.ranker.rows,
        selection=_selection_effect(plan, found),
        criterion=plan.selection.criterion,
        cheapest_guess=_cheapest_guess(plan),
        uneven=_uneven(plan, found, best.error.value),
    )


def _uneven(plan: Plan, found: Findings, headline: float) -> UnevenReplicates | None:
    """The error by objects gets the same correction for the choice of a winner as the `headline` has."""
    replicates, losses = plan.rows.replicates, found.winner.losses
    if replicates is None:
        return None
    sizes = np.bincount(replicates)
    wrong = np.bincount(replicates, losses.wrong) / sizes
    lower, higher = sorted([losses.error, float(wrong.mean())])
    if higher < max(lower + _LEAST_GAP, lower * _LEAST_RATIO):
        return None
    error = min(float(wrong.mean()) + headline - losses.error, 1.0)
    by_objects = Estimate(error, share_interval(wrong, None, error))
    return UnevenReplicates(int(sizes.min()), int(sizes.max()), headline, by_objects)


def _cheapest_guess(plan: Plan) -> Guess | None:
    if plan.selection.criterion != "cost":
        return None
    answer, losses = cheapest_guess(plan.training.y, plan.criterion)
    return Guess(plan.training.classes[answer], float(losses.mean()))


def _unusable(found: Findings) -> dict[str, list[str]]:
    reasons: dict[str, list[str]] = {}
    for each in found.contenders:
        path = None if each.final.lender else each.final.path
        for reason in (*each.final.dropped, *(path.skipped.values() if path else ())):
            reasons.setdefault(each.id.classifier, []).append(reason)
    return {label: list(dict.fromkeys(its)) for label, its in reasons.items()}


def _selection_effect(plan: Plan, found: Findings) -> SelectionEffect | None:
    leaders = {each.id.variant: each for each in reversed(found.contenders)}
    if len(leaders) < 2 or not plan.held:
        return None
    selected, on_all = leaders[Variant.SELECTED], leaders[Variant.ALL]
    return SelectionEffect(
        criterion=plan.selection.criterion,
        in_other_mix=plan.criterion.weights is not None,
        selected=selected.id,
        size=len(selected.features),
        fixed=is_fixed(plan),
        selected_loss=float(selected.losses.criterion.mean()),
        on_all=on_all.id,
        on_all_loss=float(on_all.losses.criterion.mean()),
        won=selected.losses.standing() < on_all.losses.standing(),
        beyond_chance=paired_test(selected.losses.criterion, on_all.losses.criterion, plan.rows.clusters) < LEVEL,
    )
