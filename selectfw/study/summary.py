"""From a study's findings to the content of `results.json`. docs/results.md describes its keys."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from selectfw.evaluation import classes, labels
from selectfw.evaluation.comparison import balanced, beats_guessing, compare, majority
from selectfw.evaluation.contender import Contender
from selectfw.evaluation.projections import projections
from selectfw.evaluation.statistics import headline, share_interval
from selectfw.results.results import FORMAT
from selectfw.selection.sample import name_order
from selectfw.study import remarks
from selectfw.study.plan import Plan
from selectfw.study.rankings import about_features, best_pair
from selectfw.study.stages import Findings

_MOST_SUSPECTS = 1000


def about_data(plan: Plan) -> dict[str, Any]:
    dataset, training, source = plan.dataset, plan.training, plan.spec.data
    counts = np.bincount(dataset.y[dataset.y >= 0], minlength=len(dataset.classes))
    return {
        "source": source.example or ", ".join(Path(path).name for path in source.path or ()) or "a DataFrame",
        "hash": training.digest[:16],
        "rows": int(counts.sum()),
        "rows_counted": len(training.y),
        "rows_unlabelled": int((dataset.y < 0).sum()),
        "rows_read": dataset.account.read,
        "rows_left_out": [asdict(each) for each in dataset.account.left_out],
        "group": dataset.group,
        "group_found": dataset.group_found,
        "groups": None if training.groups is None else int(training.groups.max()) + 1,
        "classes": dict(zip(dataset.classes, counts.tolist(), strict=True)),
        "features": plan.features,
        "set_aside": [asdict(each) for each in dataset.set_aside],
        "guesses": list(dataset.guesses),
        "definitions": {name: asdict(each) for name, each in dataset.definitions.items()},
        "blocks": plan.ranked_blocks,
    }


def _tested(plan: Plan, contender: Contender) -> dict[str, Any] | None:
    test = plan.dataset.test
    if test is None or (known := test.scored) is None or not known.any():
        return None
    y, predicted = test.y[known], contender.fit.probabilities[-len(test.y) :].argmax(axis=1)[known]
    wrong = (predicted != y) * 1.0
    return {
        "rows": len(y),
        "rows_read": test.account.read,
        "rows_left_out": [asdict(each) for each in test.account.left_out],
        "errors": int(wrong.sum()),
        "error": float(wrong.mean()),
        "interval": share_interval(wrong, None),
        "confusion": classes.confusion(y, predicted, len(test.classes)),
    }


def _variant(plan: Plan, contender: Contender) -> dict[str, Any]:
    y, K, final = plan.training.y, len(plan.training.classes), contender.final
    left_out, path = final.left_out.argmax(axis=1), final.path
    test, nested = _tested(plan, contender), bool(plan.held)
    return {
        "params": contender.fit.params,
        "selected": contender.features,
        "training_errors": final.training_errors,
        "loo_errors": int((left_out != y).sum()),
        "loo_confusion": classes.confusion(y, left_out, K),
        "nested_error": float(contender.losses.wrong.mean()) if nested else None,
        "nested_balanced_error": balanced(contender.losses.wrong, y) if nested else None,
        "nested_confusion": classes.confusion(y, contender.held_out.argmax(axis=2), K) if nested else None,
        "test_errors": test and test["errors"],
        "test": test,
        "subset_from": contender.method.fast_searcher and contender.method.fast_searcher.name,
        "inner_folds": contender.method.inner_folds or None,
        "path": path
        and [
            {key: value for key, value in asdict(step).items() if key != "subset"}
            | {"size": len(step.subset), "chosen": step == path.chosen}
            | ({"subset": list(step.subset)} if step.feature is None else {})
            for step in filter(None, [path.start, *path.steps])
        ],
        "stopped": path and path.stopped,
        "skipped": path.skipped if path else {},
        "dropped": final.dropped,
        "tuned": list(contender.method.entry.space),
        "trials": [
            {"params": trial.params, "size": trial.size, "pruned": trial.pruned}
            | (asdict(trial.merit) if trial.merit else dict.fromkeys(("criterion", "brier", "errors")))
            for trial in final.trials
        ],
        "front": [{"size": point.size, "params": point.params} | asdict(point.merit) for point in final.front],
        "facts": final.facts,
    }


def _models(plan: Plan, found: Findings) -> list[dict[str, Any]]:
    models = []
    for entry in plan.spec.classifiers:
        variants = {each.variant: _variant(plan, each) for each in found.contenders if each.label == entry.label}
        if variants:
            whole = variants.get("all") or {"nested_error": None, "reason": remarks.why(found, f"{entry.label}:all")}
            names = {"classifier": entry.label, "plugin": entry.name}
            models.append(names | variants.get("selected", whole) | {"all_features": whole})
    return models


def _best(plan: Plan, found: Findings) -> dict[str, Any]:
    best, y, groups = found.contenders[0], plan.training.y, plan.rows.clusters
    largest, guess = majority(y, plan.criterion)
    result = {
        "model": best.name,
        "classifier": best.label,
        "variant": best.variant,
        "params": best.fit.params,
        "features": best.features,
        "error": float(best.losses.wrong.mean()),
        "interval": None,
        "nested_error": None,
        "balanced_error": balanced(best.losses.wrong, y),
        "criterion": float(best.losses.criterion.mean()),
        "majority": {"class": plan.training.classes[largest], "error": float(guess.wrong.mean())},
        "beats_majority": None,
        "test": _tested(plan, best),
        "random_folds": None,
    }
    for blind in found.ungrouped[:1]:
        result["random_folds"] = {"model": blind.name, "error": float(blind.losses.wrong.mean())}
    if plan.held:
        corrected = headline([each.losses for each in found.contenders], groups, plan.spec.seed)
        beats = beats_guessing(best.losses, y, plan.criterion, groups, len(found.contenders))
        result |= {"nested_error": result["error"], "beats_majority": beats}
        result |= asdict(corrected)
    return result


def _about_classes(plan: Plan, found: Findings, trusted: bool) -> dict[str, Any]:
    y, groups, names, asked = plan.training.y, plan.rows.clusters, plan.training.classes, plan.questions
    probabilities = found.contenders[0].held_out
    predicted, rival = probabilities.argmax(axis=2), None
    if score := asked.rival:
        rival = {"column": score.column, "class": names[score.target], "threshold": score.threshold}
        rival |= classes.against_rival(score.scores, score.threshold, score.target, y, probabilities, groups)
    suspects = labels.suspects(found.contenders, y) if trusted else []
    return {
        "confusion": classes.confusion(y, predicted, len(names)),
        "classes": classes.per_class(y, predicted, groups, names),
        "bins": [row for each in asked.bins.values() for row in classes.in_bins(each, y, predicted, groups, names)],
        "rival": rival,
        "purity": [
            {"class": names[k]} | classes.for_purity(k, purity, y, probabilities, plan.folds, groups)
            for k, purity in asked.purity.items()
        ],
        "suspect_count": len(suspects),
        "suspects": [
            {"id": plan.dataset.ids[plan.rows.order[row]], "label": names[y[row]], "predicted": names[other]}
            | {"probability": sure, "agreement": agreement}
            for row, other, sure, agreement in suspects[:_MOST_SUSPECTS]
        ],
    }


def summarise(plan: Plan, found: Findings) -> dict[str, Any]:
    spec, y, best = plan.spec, plan.training.y, found.contenders[0]
    order = name_order(plan.features)
    X, names = plan.rows.prepared()[:, order], [plan.features[j] for j in order]
    document: dict[str, Any] = {
        "format": FORMAT,
        "kind": "study",
        "name": spec.name,
        "seed": spec.seed,
        "versions": plan.versions(),
        "data": about_data(plan),
        "method": {
            "search": spec.selection.search,
            "search_params": spec.selection.search_params,
            "search_title": plan.search and plan.search.title,
            "criterion": spec.selection.criterion,
            "priors": spec.priors,
            "transforms": [use.name for use in spec.transforms],
            "extractors": [use.name for use in spec.extractors],
            "blocks": bool(plan.blocks),
            "trials": spec.tuning.trials,
            "joint": spec.tuning.joint,
            "folds": len(plan.held) // max(len(plan.folds), 1),
            "repeats": len(plan.folds),
        },
        "best": _best(plan, found),
        "models": _models(plan, found),
        "not_run": [{"model": name, "reason": reason} for name, reason in found.refusals.items()],
        "failures": [{"model": name, "reason": crash.message} for name, crash in found.crashes.items()],
        "comparison": compare(
            found.contenders, found.baselines, y, plan.rows.clusters, plan.criterion, bool(plan.held)
        ),
        "best_single_feature": next((each.features[0] for each in found.baselines if each.variant == "single"), None),
    }
    document |= about_features(plan, found, X, names) | _about_classes(
        plan, found, trusted=document["best"]["beats_majority"] is not False
    )
    used, pair = np.isin(names, best.features), best_pair(found, document["ranking"])
    document["clusters"] = labels.clusters(X[:, used], y, len(plan.training.classes), spec.seed)
    document["projections"] = projections(X[:, used], y, best.features, X[:, [*map(names.index, pair)]], pair)
    document["notes"] = remarks.notes(plan, found, document)
    return {"format": FORMAT, "answer": remarks.answer(document)} | document
