"""The models and their comparison, to and from `results.json`."""

from typing import cast

from selectfw.records.basics import ModelId, Variant
from selectfw.records.models import (
    Best,
    ClassifierResult,
    ComparisonRow,
    Contrast,
    FittedModel,
    FrontPoint,
    LeftOutScore,
    NestedScore,
    PathStep,
    ScoreOnTest,
    TrialResult,
)
from selectfw.results.document import layout
from selectfw.results.document.basics import (
    read_account,
    read_estimate,
    read_identity,
    read_spread_out,
    spread_out,
    write_identity,
    write_interval,
    write_left_out,
)


def _write_test(test: ScoreOnTest | None) -> layout.Test | None:
    if test is None:
        return None
    return {
        "rows": test.account.used,
        "rows_read": test.account.read,
        "rows_left_out": write_left_out(test.account),
        "errors": test.errors,
        "error": test.error.value,
        "interval": write_interval(test.error),
        "confusion": test.confusion,
    }


def _read_test(stored: layout.Test | None) -> ScoreOnTest | None:
    if stored is None:
        return None
    account = read_account(stored["rows_read"], stored["rows"], stored["rows_left_out"])
    error = read_estimate(stored["error"], stored["interval"])
    return ScoreOnTest(account, stored["errors"], error, stored["confusion"])


def write_best(best: Best) -> layout.Best:
    identity, contrast = write_identity(best.model), best.random_folds
    return {
        "model": identity["model"],
        "classifier": identity["classifier"],
        "variant": identity["variant"],
        "single": write_identity(best.single),
        "members": dict(best.members),
        "params": dict(best.params),
        "features": list(best.features),
        "error": best.error.value,
        "interval": write_interval(best.error),
        "nested_error": best.nested_error,
        "balanced_error": best.balanced_error,
        "criterion": best.criterion,
        "majority": {"class": best.majority_class, "error": best.majority_error},
        "beats_majority": best.beats_majority,
        "test": _write_test(best.test),
        "random_folds": {**write_identity(contrast.model), "error": contrast.error} if contrast else None,
    }


def read_best(stored: layout.Best) -> Best:
    contrast = stored["random_folds"]
    return Best(
        model=read_identity(stored),
        single=read_identity(stored["single"]),
        members=stored["members"],
        params=stored["params"],
        features=stored["features"],
        error=read_estimate(stored["error"], stored["interval"]),
        nested_error=stored["nested_error"],
        balanced_error=stored["balanced_error"],
        criterion=stored["criterion"],
        majority_class=stored["majority"]["class"],
        majority_error=stored["majority"]["error"],
        beats_majority=stored["beats_majority"],
        test=_read_test(stored["test"]),
        random_folds=Contrast(read_identity(contrast), contrast["error"]) if contrast else None,
    )


def _read_score(stored: layout.Step | layout.Point) -> LeftOutScore:
    return LeftOutScore(stored["criterion"], stored["brier"], stored["errors"])


def write_step(step: PathStep) -> layout.Step:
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


def _read_step(stored: layout.Step) -> PathStep:
    subset = stored.get("subset")
    return PathStep(stored["action"], stored["feature"], subset, stored["size"], _read_score(stored), stored["chosen"])


def write_trial(trial: TrialResult) -> layout.Trial:
    score = trial.score
    return {
        "params": dict(trial.params),
        "size": trial.size,
        "pruned": trial.pruned,
        "criterion": score.criterion if score else None,
        "brier": score.brier if score else None,
        "errors": score.errors if score else None,
    }


def _read_trial(stored: layout.Trial) -> TrialResult:
    criterion, brier, errors = stored["criterion"], stored["brier"], stored["errors"]
    score = None if criterion is None or brier is None or errors is None else LeftOutScore(criterion, brier, errors)
    return TrialResult(stored["params"], score, stored["size"], stored["pruned"])


def write_point(point: FrontPoint) -> layout.Point:
    score = point.score
    return {
        "size": point.size,
        "params": dict(point.params),
        "criterion": score.criterion,
        "brier": score.brier,
        "errors": score.errors,
    }


def _read_nested(stored: layout.Fitted) -> NestedScore | None:
    error, balanced, confusion = stored["nested_error"], stored["nested_balanced_error"], stored["nested_confusion"]
    return None if error is None or balanced is None or confusion is None else NestedScore(error, balanced, confusion)


def _write_fitted(model: FittedModel) -> layout.Fitted:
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
        "test": _write_test(model.test),
        "subset_from": model.subset_from,
        "shortlist": model.shortlist,
        "search_rows": model.search_rows,
        "inner_folds": model.inner_folds,
        "path": [write_step(step) for step in model.path] or None,
        "stopped": model.stopped,
        "skipped": dict(model.skipped),
        "dropped": list(model.dropped),
        "tuned": list(model.tuned),
        "trials": [write_trial(trial) for trial in model.trials],
        "front": [write_point(point) for point in model.front],
        "facts": dict(model.facts),
    }


def _read_fitted(stored: layout.Fitted, identity: ModelId) -> FittedModel:
    return FittedModel(
        id=identity,
        params=stored["params"],
        features=stored["selected"],
        training_errors=stored["training_errors"],
        loo_errors=stored["loo_errors"],
        loo_confusion=stored["loo_confusion"],
        nested=_read_nested(stored),
        test=_read_test(stored["test"]),
        subset_from=stored["subset_from"],
        shortlist=stored["shortlist"],
        search_rows=stored["search_rows"],
        inner_folds=stored["inner_folds"],
        path=[_read_step(step) for step in stored["path"] or ()],
        stopped=stored["stopped"],
        skipped=stored["skipped"],
        dropped=stored["dropped"],
        tuned=stored["tuned"],
        trials=[_read_trial(trial) for trial in stored["trials"]],
        front=[FrontPoint(point["size"], point["params"], _read_score(point)) for point in stored["front"]],
        facts=stored["facts"],
    )


def write_classifier(classifier: ClassifierResult) -> layout.Model:
    unfitted: layout.Unfitted = {"nested_error": None, "reason": classifier.why_not_on_all or ""}
    return {
        "classifier": classifier.label,
        "plugin": classifier.plugin,
        **_write_fitted(classifier.main),
        "all_features": _write_fitted(classifier.on_all) if classifier.on_all else unfitted,
    }


def read_classifier(stored: layout.Model) -> ClassifierResult:
    label, on_all = stored["classifier"], stored["all_features"]
    selected = _read_fitted(stored, ModelId(label, Variant.SELECTED)) if stored["path"] else None
    if "reason" in on_all:
        return ClassifierResult(label, stored["plugin"], selected, None, cast(layout.Unfitted, on_all)["reason"])
    return ClassifierResult(label, stored["plugin"], selected, _read_fitted(on_all, ModelId(label, Variant.ALL)), None)


def write_nested(row: ComparisonRow) -> layout.Nested:
    error, low, high = spread_out(row.nested_error)
    return {"nested_error": error, "low": low, "high": high}


def write_compared(row: ComparisonRow) -> layout.Compared:
    return {
        **write_identity(row.model),
        "features": row.features,
        "training_error": row.training_error,
        "loo_error": row.loo_error,
        **write_nested(row),
        "balanced_error": row.balanced_error,
        "brier": row.brier,
        "log_loss": row.log_loss,
        "criterion": row.criterion,
        "p_value": row.p_value,
        "simpler_within_one_se": row.simpler_within_one_se,
    }


def read_compared(stored: layout.Compared) -> ComparisonRow:
    return ComparisonRow(
        model=read_identity(stored),
        features=stored["features"],
        training_error=stored["training_error"],
        loo_error=stored["loo_error"],
        nested_error=read_spread_out(stored["nested_error"], stored["low"], stored["high"]),
        balanced_error=stored["balanced_error"],
        brier=stored["brier"],
        log_loss=stored["log_loss"],
        criterion=stored["criterion"],
        p_value=stored["p_value"],
        simpler_within_one_se=stored["simpler_within_one_se"],
    )
