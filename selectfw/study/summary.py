"""From a study's findings to its outcome."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from selectfw.errors import InputError, StudyFailed
from selectfw.evaluation import classes, labels, thresholds
from selectfw.evaluation.columns import Columns
from selectfw.evaluation.comparison import compare
from selectfw.evaluation.contender import Competitor, Contender, margin
from selectfw.evaluation.projections import projections
from selectfw.evaluation.rival import against_rival
from selectfw.plugin import Floats
from selectfw.records.basics import ModelId, Setback, Variant
from selectfw.records.classes import Place, PurityCut, RivalResult, Suspect
from selectfw.records.data import DataSummary, Grouping, MethodSummary
from selectfw.records.models import Best
from selectfw.records.panels import Panel
from selectfw.records.study import StudyOutcome
from selectfw.report import answer, remarks
from selectfw.selection.sample import name_order, prior_weights
from selectfw.study import profiles
from selectfw.study.circumstances import course_of, setting_of
from selectfw.study.fitting import class_weights
from selectfw.study.models import best_of, classifier_results
from selectfw.study.panels import panels_of
from selectfw.study.plan import Plan
from selectfw.study.rankings import best_pair, block_ranking, feature_ranking, ranking_summary, signal_ranking
from selectfw.study.setup import is_fixed, kept_features, setup_of, titles_of
from selectfw.study.stages import Findings

_MOST_SUSPECTS = 1000
_FEW_PROBABILITIES = 20


def data_summary(plan: Plan) -> DataSummary:
    dataset, training, source = plan.dataset, plan.training, plan.spec.data
    counts = np.bincount(dataset.y[dataset.y >= 0], minlength=len(dataset.classes))
    grouping = None
    if training.groups is not None:
        grouping = Grouping(dataset.group, int(training.groups.max()) + 1, dataset.group_found)
    return DataSummary(
        source=source.example or ", ".join(Path(path).name for path in source.path or ()) or "a DataFrame",
        hash=training.digest[:16],
        classes=dict(zip(dataset.classes, counts.tolist(), strict=True)),
        unlabelled=int((dataset.y < 0).sum()),
        numbered=dataset.recipe.id is None,
        account=dataset.account,
        grouping=grouping,
        features=plan.features,
        set_aside=list(dataset.set_aside),
        guesses=list(dataset.guesses),
        definitions=dataset.definitions,
        blocks=plan.ranked_blocks,
    )


def _method_summary(plan: Plan, found: Findings) -> MethodSummary:
    spec = plan.spec
    panel_search = plan.registry.searches[plan.panels.selection.search] if found.panels else None
    return MethodSummary(
        search=spec.selection.search,
        search_params=spec.selection.search_params,
        search_title=plan.search.title if plan.search else None,
        kept=kept_features(plan),
        fixed=is_fixed(plan),
        criterion=spec.selection.criterion,
        ties=spec.selection.ties,
        least_loss=found.winner.answers.answering.costs is not None,
        calibrated=spec.calibrate,
        average=found.average is not None,
        priors=spec.priors,
        transforms=[use.name for use in spec.transforms],
        extractors=[use.name for use in spec.extractors],
        blocks=bool(plan.blocks),
        panel_search=(panel_search.title or panel_search.name) if panel_search else None,
        trials=spec.tuning.trials,
        joint=spec.tuning.joint,
        folds=plan.fold_count,
        repeats=len(plan.folds),
    )


def _rival(plan: Plan, found: Findings) -> RivalResult | None:
    rival = plan.questions.rival
    if rival is None:
        return None
    field, groups = found.competitors if plan.held else [found.winner], plan.rows.clusters
    tied = margin([each.losses for each in field], plan.criterion, groups)
    return against_rival(rival, plan.training.y, field, tied, groups, plan.spec.seed)


def _for_ordering(winner: Competitor) -> Floats:
    """Its held-out probabilities, for putting the rows in order.

    A fold with more mistakes is calibrated on those with fewer, and so is the surest. Where a classifier has few
    distinct probabilities, that alone would decide the order, so all rows get the final calibration.
    """
    if isinstance(winner, Contender) and len(np.unique(winner.own_held_out.max(axis=2).round(9))) <= _FEW_PROBABILITIES:
        return winner.answers.answering.probabilities(winner.own_held_out)
    return winner.answers.held_out


def _purity(plan: Plan, found: Findings) -> list[PurityCut]:
    y, names, held_out = plan.training.y, plan.training.classes, found.winner.answers.held_out
    column, groups, cuts = plan.questions.purity_by, plan.rows.clusters, []
    for k, wanted in plan.questions.purity.items():
        purity = thresholds.in_either_mix(wanted, k, class_weights(plan, found.best.id))
        if column is None:
            cut = thresholds.for_purity(k, names[k], purity, y, held_out, plan.folds, groups)
            cuts.append(replace(cut, target=wanted))
            continue
        for stretch, rows in thresholds.stretches(str(column.name), column.to_numpy(np.float64), y == k, purity):
            its_groups = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
            cut = thresholds.for_purity(
                k, names[k], purity, y[rows], held_out[:, rows], plan.folds[:, rows], its_groups
            )
            cuts.append(replace(cut, target=wanted, within=stretch))
    return cuts


def _with_its_sources(plan: Plan, panel: Panel) -> Panel:
    inputs = plan.rows.preparation.needs(panel.features)
    if set(inputs) == set(panel.features):
        return panel
    columns = list(dict.fromkeys(plan.dataset.recipe.sources(inputs).values()))
    return replace(panel, made_from=len(columns), columns=columns)


def _suspects(plan: Plan, found: Findings, best: Best) -> list[Suspect]:
    if best.beats_majority is False:
        return []
    dataset, training, paths = plan.dataset, plan.training, plan.spec.data.path
    # An object in an image and a spectrum in a folder are found by their ids.
    is_table = paths and not dataset.extraction and not any(Path(path).is_dir() for path in paths)
    where = dataset.whereabouts if is_table else None

    def identify(training_row: int) -> tuple[str, Place | None]:
        row = plan.rows.order[training_row]
        place = Place(where.files[row], int(where.lines[row]), where.transposed) if where else None
        return dataset.ids[row], place

    weights = partial(class_weights, plan)
    return labels.suspects(found.winner, found.contenders, weights, training.y, training.classes, identify)


def _setback(part: ModelId | str, reason: str) -> Setback:
    return Setback(part.name if isinstance(part, ModelId) else part, reason)


def _nothing_ran(found: Findings) -> InputError | StudyFailed:
    lines = "".join(f"\n  {remarks.part_title(part)}: {reason}" for part, reason in found.reasons.items())
    if found.crashes:
        failed = StudyFailed(f"No classifier ran.{lines}")
        failed.add_note(next(iter(found.crashes.values())).trace)
        return failed
    return InputError(f"No classifier can run on this data. Add rows, or try other classifiers.{lines}")


def summarise(plan: Plan, found: Findings) -> StudyOutcome:
    if not found.contenders:
        raise _nothing_ran(found)
    y, groups, class_names = plan.training.y, plan.rows.clusters, plan.training.classes
    names = [plan.features[j] for j in name_order(plan.features)]
    columns = Columns.of(plan.rows.prepared(), plan.features).only(names)
    best, held_out, predicted = best_of(plan, found), found.winner.answers.held_out, found.winner.answers.predicted
    as_stored = _for_ordering(found.winner)
    panels = [_with_its_sources(plan, panel) for panel in panels_of(plan, found, best)]
    ranking = feature_ranking(plan, found, columns, panels)
    signals = signal_ranking(plan, found, ranking)
    best_features = set(found.best.features)
    used = columns.only([name for name in names if name in best_features])
    pair, pair_origin = best_pair(plan, found, ranking)
    suspects = _suspects(plan, found, best)
    bins = [classes.in_bins(column, y, predicted, groups, class_names) for column in plan.questions.bins.values()]
    rival = _rival(plan, found)
    notes = [*remarks.before_running(setting_of(plan)), *remarks.after_running(course_of(plan, found, best), best)]
    mix = prior_weights(plan.spec.priors, class_names, np.bincount(y))
    aims_at_errors = plan.criterion.weights is None and found.winner.answers.answering.costs is None
    singles = (each.features[0] for each in found.baselines if each.id.variant is Variant.SINGLE)
    outcome = StudyOutcome(
        name=plan.spec.name,
        seed=plan.spec.seed,
        versions=plan.versions(),
        data=data_summary(plan),
        method=_method_summary(plan, found),
        setup=setup_of(plan),
        titles=titles_of(plan),
        best=best,
        classifiers=classifier_results(plan, found),
        confusion=classes.confusion(y, predicted, len(class_names)),
        classes=classes.per_class(y, predicted, groups, class_names),
        failures=[_setback(part, crash.message) for part, crash in found.crashes.items()],
        notes=[*notes, *remarks.about_the_rival(rival, aims_at_errors)],
        answer=[],
        not_run=[_setback(model, reason) for model, reason in found.refusals.items()],
        comparison=compare(found.competitors, found.baselines, y, groups, plan.criterion, mix, nested=bool(plan.held)),
        best_single_feature=next(singles, None),
        ranking=ranking,
        block_ranking=block_ranking(plan, found),
        signals=signals,
        panels=panels,
        importance=ranking_summary(plan, found),
        bins=[each for of_column in bins for each in of_column],
        rival=rival,
        purity=_purity(plan, found),
        reliability=thresholds.reliability(y, held_out, groups, class_weights(plan, best.model)),
        tradeoffs=[thresholds.tradeoff(k, label, y, as_stored) for k, label in enumerate(class_names)],
        suspect_count=len(suspects),
        suspects=suspects[:_MOST_SUSPECTS],
        clusters=labels.clusters(used, y, len(class_names), plan.spec.seed),
        projections=projections(used, y, columns.only(pair), pair_origin),
        distributions=profiles.distributions(plan, ranking, signals, panels),
        signal_map=profiles.signal_map(columns, signals),
        spectra=profiles.spectra(plan, columns),
    )
    return replace(outcome, answer=answer.of_study(outcome).sentences)
