"""From records to the layout of `results.json`. The order of a row's keys is that of its CSV file's columns."""

from collections.abc import Mapping
from typing import TypeVar, cast

from selectfw.data.account import Account
from selectfw.records.basics import Estimate, ModelId, Setback, Variant
from selectfw.records.campaign import (
    BestPanel,
    CampaignOutcome,
    ConsensusRow,
    ConsensusSignal,
    Effect,
    LeaderRow,
    Standings,
    StudyModels,
)
from selectfw.records.classes import (
    Bin,
    ClassRow,
    Detection,
    Projections,
    PurityCut,
    Recovery,
    ReliabilityBin,
    RivalResult,
    Suspect,
    Tradeoff,
)
from selectfw.records.data import DataSummary, Grouping, MethodSummary
from selectfw.records.features import BlockRow, FeatureRow, Gain, RankingSummary, Signal
from selectfw.records.models import (
    Best,
    ClassifierResult,
    ComparisonRow,
    FittedModel,
    FrontPoint,
    PathStep,
    ScoreOnTest,
    TrialResult,
)
from selectfw.records.panels import Panel
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.results.document import details, layout

R = TypeVar("R", layout.Leader, layout.ComparedInStudy)


def document_of(outcome: StudyOutcome | CampaignOutcome) -> layout.Document:
    return _study(outcome) if isinstance(outcome, StudyOutcome) else _campaign(outcome)


def _common(outcome: Outcome) -> layout.Common:
    return {
        "format": layout.FORMAT,
        "answer": list(outcome.answer),
        "name": outcome.name,
        "seed": outcome.seed,
        "versions": dict(outcome.versions),
        "data": _data(outcome.data),
        "method": _method(outcome.method),
        "setup": details.write_setup(outcome.setup) if outcome.setup else None,
        "titles": dict(outcome.titles),
        "best": _best(outcome.best),
        "notes": [note.text for note in outcome.notes],
        "note_kinds": [note.kind.value for note in outcome.notes],
        "failures": [_setback(failure) for failure in outcome.failures],
        "models": [_model(classifier) for classifier in outcome.classifiers],
        "confusion": outcome.confusion,
        "classes": [_class(row) for row in outcome.classes],
    }


def _study(study: StudyOutcome) -> layout.Study:
    clusters = study.clusters
    return {
        "kind": "study",
        **_common(study),
        "not_run": [_setback(refusal) for refusal in study.not_run],
        "comparison": [_compared(row) for row in study.comparison],
        "best_single_feature": study.best_single_feature,
        "ranking": [_feature(row) for row in study.ranking],
        "block_ranking": [_block(row) for row in study.block_ranking],
        "signals": [_signal(row) for row in study.signals],
        "panels": [_panel(panel) for panel in study.panels],
        "importance": _importance(study.importance),
        "bins": [_bin(each, row) for each in study.bins for row in each.classes],
        "rival": _rival(study.rival) if study.rival else None,
        "purity": [_purity(cut) for cut in study.purity],
        "reliability": [_reliability(each) for each in study.reliability],
        "tradeoffs": [_tradeoff(curve) for curve in study.tradeoffs],
        "suspect_count": study.suspect_count,
        "suspects": [_suspect(suspect) for suspect in study.suspects],
        "clusters": {
            "rows": clusters.rows,
            "adjusted_rand": clusters.adjusted_rand,
            "agreement": clusters.agreement,
            "table": clusters.table,
        },
        "projections": _projections(study.projections),
        "distributions": [details.write_distribution(each) for each in study.distributions],
        "signal_map": details.write_signal_map(study.signal_map) if study.signal_map else None,
        "spectra": details.write_spectra(study.spectra) if study.spectra else None,
    }


def _campaign(campaign: CampaignOutcome) -> layout.Campaign:
    datasets = campaign.datasets
    return {
        "kind": "campaign",
        **_common(campaign),
        "best": _winner(datasets[0]),
        "varied": list(campaign.varied),
        "datasets": [_dataset(dataset) for dataset in datasets],
        "leaderboard": [_leader(dataset, row) for dataset in datasets for row in dataset.leaderboard],
        "ranking": [_consensus(dataset, row) for dataset in datasets for row in dataset.ranking],
        "signals": [_consensus_signal(dataset, row) for dataset in datasets for row in dataset.signals],
        "panels": [_best_panel(dataset, row) for dataset in datasets for row in dataset.panels],
        "effects": [_effect(effect) for effect in campaign.effects],
        "comparison": [row for study in campaign.studies for row in _compared_in(study)],
    }


def _left_out(account: Account) -> list[layout.LeftOut]:
    return [{"reason": kind.reason.value, "count": kind.count, "rows": list(kind.rows)} for kind in account.left_out]


def _groups(grouping: Grouping | None) -> layout.Groups:
    if grouping is None:
        return {"group": None, "group_found": False, "groups": None}
    return {"group": grouping.column, "group_found": grouping.found, "groups": grouping.count}


def _data(data: DataSummary) -> layout.Data:
    return {
        "source": data.source,
        "hash": data.hash,
        "rows": data.rows,
        "rows_counted": data.account.used,
        "rows_unlabelled": data.unlabelled,
        "rows_numbered": data.numbered,
        "rows_read": data.account.read,
        "rows_left_out": _left_out(data.account),
        **_groups(data.grouping),
        "classes": dict(data.classes),
        "features": list(data.features),
        "set_aside": [{"column": each.column, "reason": each.reason} for each in data.set_aside],
        "guesses": list(data.guesses),
        "definitions": {
            name: {"family": each.family, "unit": each.unit, "text": each.text}
            for name, each in data.definitions.items()
        },
        "blocks": {name: list(columns) for name, columns in data.blocks.items()},
    }


def _method(method: MethodSummary) -> layout.Method:
    return {
        "search": method.search,
        "search_params": dict(method.search_params),
        "search_title": method.search_title,
        "kept": list(method.kept),
        "fixed": method.fixed,
        "criterion": method.criterion,
        "ties": method.ties,
        "least_loss": method.least_loss,
        "calibrated": method.calibrated,
        "average": method.average,
        "priors": method.priors if isinstance(method.priors, str) else dict(method.priors),
        "transforms": list(method.transforms),
        "extractors": list(method.extractors),
        "blocks": method.blocks,
        "panel_search": method.panel_search,
        "trials": method.trials,
        "joint": method.joint,
        "folds": method.folds,
        "repeats": method.repeats,
    }


def _identity(model: ModelId) -> layout.Identity:
    variant = f"family {model.family}" if model.variant is Variant.FAMILY else model.variant.value
    return {"model": model.name, "classifier": model.classifier or None, "variant": variant}


def _interval(estimate: Estimate) -> list[float] | None:
    return [estimate.interval.low, estimate.interval.high] if estimate.interval else None


def _spread_out(estimate: Estimate | None) -> tuple[float | None, float | None, float | None]:
    """The value, and the ends of its interval."""
    if estimate is None:
        return None, None, None
    if estimate.interval is None:
        return estimate.value, None, None
    return estimate.value, estimate.interval.low, estimate.interval.high


def _setback(setback: Setback) -> layout.Setback:
    if setback.study is None:
        return {"model": setback.part, "reason": setback.reason}
    return {"study": setback.study, "model": setback.part, "reason": setback.reason}


def _test(test: ScoreOnTest | None) -> layout.Test | None:
    if test is None:
        return None
    return {
        "rows": test.account.used,
        "rows_read": test.account.read,
        "rows_left_out": _left_out(test.account),
        "errors": test.errors,
        "error": test.error.value,
        "interval": _interval(test.error),
        "confusion": test.confusion,
    }


def _best(best: Best) -> layout.Best:
    identity, contrast = _identity(best.model), best.random_folds
    return {
        "model": identity["model"],
        "classifier": identity["classifier"],
        "variant": identity["variant"],
        "single": _identity(best.single),
        "members": dict(best.members),
        "params": dict(best.params),
        "features": list(best.features),
        "error": best.error.value,
        "interval": _interval(best.error),
        "nested_error": best.nested_error,
        "balanced_error": best.balanced_error,
        "criterion": best.criterion,
        "majority": {"class": best.majority_class, "error": best.majority_error},
        "beats_majority": best.beats_majority,
        "test": _test(best.test),
        "random_folds": {**_identity(contrast.model), "error": contrast.error} if contrast else None,
    }


def step_row(step: PathStep) -> layout.Step:
    row: layout.Step = {
        "action": step.action,
        "feature": step.feature,
        "errors": step.score.errors,
        "criterion": step.score.criterion,
        "brier": step.score.brier,
        "size": step.size,
        "chosen": step.chosen,
    }
    if step.subset is not None:
        row["subset"] = list(step.subset)
    return row


def trial_row(trial: TrialResult) -> layout.Trial:
    score = trial.score
    return {
        "params": dict(trial.params),
        "size": trial.size,
        "pruned": trial.pruned,
        "criterion": score.criterion if score else None,
        "brier": score.brier if score else None,
        "errors": score.errors if score else None,
    }


def point_row(point: FrontPoint) -> layout.Point:
    score = point.score
    return {
        "size": point.size,
        "params": dict(point.params),
        "criterion": score.criterion,
        "brier": score.brier,
        "errors": score.errors,
    }


def _fitted(model: FittedModel) -> layout.Fitted:
    nested = model.nested
    return {
        "params": dict(model.params),
        "selected": list(model.features),
        "training_errors": model.training_errors,
        "loo_errors": model.loo_errors,
        "loo_confusion": model.loo_confusion,
        "nested_error": nested.error if nested else None,
        "nested_balanced_error": nested.balanced_error if nested else None,
        "nested_confusion": nested.confusion if nested else None,
        "test_errors": model.test.errors if model.test else None,
        "test": _test(model.test),
        "subset_from": model.subset_from,
        "shortlist": model.shortlist,
        "search_rows": model.search_rows,
        "inner_folds": model.inner_folds,
        "path": [step_row(step) for step in model.path] or None,
        "stopped": model.stopped,
        "skipped": dict(model.skipped),
        "dropped": list(model.dropped),
        "tuned": list(model.tuned),
        "trials": [trial_row(trial) for trial in model.trials],
        "front": [point_row(point) for point in model.front],
        "facts": dict(model.facts),
    }


def _model(classifier: ClassifierResult) -> layout.Model:
    unfitted: layout.Unfitted = {"nested_error": None, "reason": classifier.why_not_on_all or ""}
    return {
        "classifier": classifier.label,
        "plugin": classifier.plugin,
        **_fitted(classifier.main),
        "all_features": _fitted(classifier.on_all) if classifier.on_all else unfitted,
    }


def _nested(row: ComparisonRow) -> layout.Nested:
    error, low, high = _spread_out(row.nested_error)
    return {"nested_error": error, "low": low, "high": high}


def _compared(row: ComparisonRow) -> layout.Compared:
    return {
        **_identity(row.model),
        "features": row.features,
        "training_error": row.training_error,
        "loo_error": row.loo_error,
        **_nested(row),
        "balanced_error": row.balanced_error,
        "brier": row.brier,
        "log_loss": row.log_loss,
        "criterion": row.criterion,
        "p_value": row.p_value,
        "simpler_within_one_se": row.simpler_within_one_se,
    }


def _gain(gain: Gain | None) -> layout.Gain:
    if gain is None:
        return {"importance": None, "standard_error": None, "above_noise": None, "gain_by_class": None}
    return {
        "importance": gain.value,
        "standard_error": gain.standard_error,
        "above_noise": gain.above_noise,
        "gain_by_class": dict(gain.by_class),
    }


def _feature(row: FeatureRow) -> layout.Feature:
    return {
        "rank": row.rank,
        "feature": row.name,
        **_gain(row.gain),
        "selection_frequency": row.selection_frequency,
        "selected": row.selected,
        "agreement": row.agreement,
        "error_alone": row.error_alone,
        "error_when_dropped": row.error_when_dropped,
        "brier_when_dropped": row.brier_when_dropped,
        "stand_ins": list(row.stand_ins),
        "interval": _gain_interval(row.gain),
        "signal": row.signal,
    }


def _gain_interval(gain: Gain | None) -> list[float] | None:
    return _interval(Estimate(gain.value, gain.interval)) if gain else None


def _signal(row: Signal) -> layout.Signal:
    return {
        "rank": row.rank,
        "name": row.name,
        "features": list(row.features),
        **_gain(row.gain),
        "interval": _gain_interval(row.gain),
        "needed": row.needed,
        "selection_frequency": row.selection_frequency,
    }


def _panel(panel: Panel) -> layout.Panel:
    return {
        "size": panel.size,
        "features": list(panel.features),
        "model": panel.classifier,
        "error": panel.error.value,
        "interval": _interval(panel.error),
        "recommended": panel.recommended,
        "asked": panel.asked,
        "criterion": panel.criterion,
        "stability": panel.stability,
        "signal_stability": panel.signal_stability,
        "made_from": panel.made_from,
        "rule": [
            {"class": each.label, "intercept": each.intercept, "weights": dict(each.weights)} for each in panel.rule
        ],
    }


def _block(row: BlockRow) -> layout.Block:
    return {
        "rank": row.rank,
        "block": row.name,
        "features": row.features,
        **_gain(row.gain),
        "selection_frequency": row.selection_frequency,
        "interval": _gain_interval(row.gain),
    }


def _importance(about: RankingSummary) -> layout.Importance:
    return {
        "classifier": about.classifier,
        "params": dict(about.params),
        "threshold": about.threshold,
        "block_threshold": about.block_threshold,
        "signal_threshold": about.signal_threshold,
        "subsets": about.subsets,
        "max_size": about.max_size,
        "rows": about.rows,
        "stability": about.stability,
        "signal_stability": about.signal_stability,
    }


def _recovery(recovery: Recovery) -> layout.Recovery:
    completeness, completeness_low, completeness_high = _spread_out(recovery.completeness)
    purity, purity_low, purity_high = _spread_out(recovery.purity)
    return {
        "completeness": completeness,
        "completeness_low": completeness_low,
        "completeness_high": completeness_high,
        "purity": purity,
        "purity_low": purity_low,
        "purity_high": purity_high,
    }


def _class(row: ClassRow) -> layout.Class:
    return {"class": row.label, "rows": row.rows, **_recovery(row.recovery)}


def _bin(each: Bin, row: ClassRow) -> layout.Bin:
    span = each.span
    return {
        "column": each.column,
        "bin": each.name,
        "from": span.low if span else None,
        "to": span.high if span else None,
        "median": span.median if span else None,
        **_class(row),
    }


def _detection(side: Detection) -> layout.Detection:
    _, low, high = _spread_out(side.error)
    return {
        "error": side.error.value,
        "error_low": low,
        "error_high": high,
        **_recovery(side.recovery),
        "auc": side.auc,
    }


def _rival(rival: RivalResult) -> layout.Rival:
    return {
        "column": rival.column,
        "class": rival.label,
        "threshold": rival.threshold,
        "rows": rival.rows,
        "rival": _detection(rival.rival),
        "model": _detection(rival.model),
        "p_value": rival.p_value,
    }


def _purity(cut: PurityCut) -> layout.Purity | layout.Unreached:
    where = cut.within
    within = layout.Stretch(column=where.column, low=where.low, high=where.high) if where else None
    if cut.threshold is None or cut.reached is None:
        return layout.Unreached(
            {"class": cut.label, "target": cut.target, "threshold": None, "checked": None, "within": within}
        )
    checked = _recovery(cut.checked) if cut.checked else None
    reached: layout.Purity = {
        "class": cut.label,
        "target": cut.target,
        "threshold": cut.threshold,
        "checked": checked,
        "within": within,
        **_recovery(cut.reached),
    }
    return reached


def _reliability(each: ReliabilityBin) -> layout.Reliability:
    _, low, high = _spread_out(each.right)
    return {"rows": each.rows, "promised": each.promised, "right": each.right.value, "low": low, "high": high}


def _tradeoff(curve: Tradeoff) -> layout.Tradeoff:
    return {
        "class": curve.label,
        "thresholds": list(curve.thresholds),
        "completeness": list(curve.completeness),
        "purity": list(curve.purity),
    }


def _suspect(suspect: Suspect) -> layout.Suspect:
    row: layout.Suspect = {
        "id": suspect.id,
        "label": suspect.label,
        "predicted": suspect.predicted,
        "probability": suspect.probability,
        "agreement": suspect.agreement,
    }
    if place := suspect.place:
        row["file"] = place.file
        if place.is_column:
            row["column"] = place.number
        else:
            row["line"] = place.number
    return row


def _projections(points: Projections) -> layout.Projections:
    return {
        "classes": list(points.classes),
        "canonical": {
            "features": points.canonical_features,
            "shares": list(points.canonical_shares),
            "points": [list(point) for point in points.canonical],
        },
        "pair": {
            "features": list(points.pair_features),
            "origin": points.pair_origin,
            "points": [list(point) for point in points.pair],
        },
    }


def _winner(dataset: Standings) -> layout.Best:
    best = _best(dataset.best)
    best["study"] = dataset.winner.number
    best["settings"] = dict(dataset.winner.settings)
    if dataset.chosen_among is not None:
        best["chosen_among"] = dataset.chosen_among
    return best


def _dataset(dataset: Standings) -> layout.Dataset:
    return {
        "dataset": dataset.name,
        "rows": dataset.rows,
        "classes": dict(dataset.classes),
        "studies": len(dataset.leaderboard),
        **_groups(dataset.grouping),
        "criterion": dataset.criterion,
        "best": _winner(dataset),
        "recoveries": [_class(row) for row in dataset.recoveries],
        "agreement": dataset.agreement,
    }


def _with_settings(row: R, settings: Mapping[str, str]) -> R:
    """The row with a key for each setting, behind its study's number."""
    cells: list[tuple[str, object]] = list(row.items())
    after: int = list(row).index("study") + 1
    return cast(R, dict([*cells[:after], *settings.items(), *cells[after:]]))


def _leader(dataset: Standings, row: LeaderRow) -> layout.Leader:
    leader: layout.Leader = {
        "dataset": dataset.name,
        "rank": row.rank,
        "study": row.study.number,
        "model": row.leader.model.name,
        "features": row.leader.features,
        **_nested(row.leader),
        "loo_error": row.leader.loo_error,
        "balanced_error": row.leader.balanced_error,
        "brier": row.leader.brier,
        "p_value": row.p_value,
    }
    return _with_settings(leader, row.study.settings)


def _compared_in(models: StudyModels) -> list[layout.ComparedInStudy]:
    rows: list[layout.ComparedInStudy] = [{"study": models.study.number, **_compared(row)} for row in models.comparison]
    return [_with_settings(row, models.study.settings) for row in rows]


def _consensus(dataset: Standings, row: ConsensusRow) -> layout.Consensus:
    return {
        "dataset": dataset.name,
        "rank": row.rank,
        "feature": row.name,
        "importance": row.importance,
        "above_noise": row.above_noise,
        "selection_frequency": row.selection_frequency,
        "share_above_noise": row.share_above_noise,
        "mean_rank": row.mean_rank,
        "best_rank": row.best_rank,
        "worst_rank": row.worst_rank,
        "studies": row.studies,
    }


def _consensus_signal(dataset: Standings, row: ConsensusSignal) -> layout.ConsensusSignal:
    return {
        "dataset": dataset.name,
        "rank": row.rank,
        "name": row.name,
        "features": list(row.features),
        "mean_rank": row.mean_rank,
        "share_above_noise": row.share_above_noise,
        "share_needed": row.share_needed,
        "studies": row.studies,
    }


def _best_panel(dataset: Standings, row: BestPanel) -> layout.BestPanel:
    return {"dataset": dataset.name, "study": row.study, **_panel(row.panel)}


def _effect(effect: Effect) -> layout.Effect:
    return {
        "setting": effect.setting,
        "value": effect.value,
        "studies": effect.studies,
        "mean_error": effect.mean_error,
        "effect": effect.effect,
        "best_error": effect.best_error,
        "mean_features": effect.mean_features,
    }
