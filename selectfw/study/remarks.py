"""What a study says in words."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from selectfw.errors import listing
from selectfw.evaluation.statistics import LEVEL, paired_test
from selectfw.report.words import counted, model_title, percent, spoken
from selectfw.selection.sample import classes_of_one_group
from selectfw.study.plan import Plan
from selectfw.study.stages import Findings

_FEW_GROUPS = 10
TOO_FEW_GROUPS = "There are too few groups to tell whether the best model beats the majority class by more than chance."


def why(found: Findings, name: str) -> str:
    return found.crashes[name].message if name in found.crashes else found.refusals[name]


def before_running(plan: Plan) -> Iterator[str]:
    """What follows from the spec and the data alone."""
    yield from plan.registry.broken
    yield from (note.text for note in plan.dataset.notes)
    training, asked = plan.training, plan.spec.validation.folds
    if training.groups is not None:
        one = "scan" if plan.dataset.extraction and not plan.spec.data.group else "group"
        if len(lone := classes_of_one_group(training.y, training.groups)):
            yield (
                f"Classes with only one {one}: {listing(repr(training.classes[k]) for k in lone)}. Their rows are left"
                f" out singly and split among the folds, so class and {one} cannot be told apart, and the error"
                f" on a new {one} may be much higher."
            )
        spans = [len(np.unique(training.groups[training.y == k])) for k in range(len(training.classes))]
        if asked and (two := [repr(label) for label, span in zip(training.classes, spans, strict=True) if span == 2]):
            yield f"Classes with two {one}s: {listing(two)}. A fold that trains on one leaves out its rows singly."
        if plan.rows.clusters is not None and (count := int(plan.rows.clusters.max()) + 1) <= _FEW_GROUPS:
            yield f"With only {count} {one}s, intervals are wide and tests between models are weak."
    if not asked:
        yield "Validation is off. Errors are the searches' own leave-one-out errors, which flatter the models."
    elif (folds := int(plan.folds.max()) + 1) < asked:
        yield f"There are {folds} outer folds, not {asked}, since folds cannot outnumber the groups or rows."
    if borrowers := [each.label for each in plan.planned_models if each.method.fast_searcher]:
        assert plan.fast_searcher
        yield (
            f"An own search would be slow for {spoken(borrowers)}, so in each fold the subset is the one that"
            f" {plan.fast_searcher.name} chose. Give a classifier `search: own` to have it search."
        )
    if rough := {each.name: each.method.inner_folds for each in plan.planned_models if each.method.inner_folds}:
        yield f"For {spoken(rough)}, tuning and the LOO error use {max(rough.values())} inner folds, not leave-one-out."
    if (rival := plan.questions.rival) and rival.column in plan.dataset.features:
        yield f"The rival score '{rival.column}' is also a candidate feature, since data.features lists it."


def _about_selection(plan: Plan, found: Findings) -> str | None:
    leaders = {each.variant: each for each in reversed(found.contenders)}
    if len(leaders) < 2 or not plan.held:
        return None
    some, whole = leaders["selected"], leaders["all"]
    subset = counted(len(some.features), "selected feature")
    errors = (
        f"{percent(some.losses.wrong.mean())} error for {some.label} on {subset},"
        f" {percent(whole.losses.wrong.mean())} for {whole.label} on all"
    )
    if found.contenders[0] is whole:
        return f"Selection did not help: {errors}."
    if paired_test(some.losses.criterion, whole.losses.criterion, plan.rows.clusters) >= LEVEL:
        return f"Selection did not lower the error by more than chance: {errors}."
    return f"Selection helped: {errors}."


def notes(plan: Plan, found: Findings, document: Mapping[str, Any]) -> list[str]:
    said = list(before_running(plan))
    by_reason: dict[str, list[str]] = {}
    for name, reason in found.refusals.items():
        by_reason.setdefault(reason, []).append(model_title(name))
    said += [f"{spoken(names)} cannot run: {reason}." for reason, names in by_reason.items()]
    said += [f"FAILED: {model_title(name)}: {crash.message}." for name, crash in found.crashes.items()]
    singular: dict[str, dict[str, None]] = {}
    for each in found.contenders:
        skipped = each.final.path.skipped.values() if each.final.path and not each.method.fast_searcher else ()
        for reason in (*each.final.dropped, *skipped):
            singular.setdefault(each.label, {})[reason] = None
    by_reason = {}
    for label, reasons in singular.items():
        more = f"; and {len(reasons) - 3:,} more" if len(reasons) > 3 else ""
        by_reason.setdefault("; ".join(list(reasons)[:3]) + more, []).append(label)
    said += [f"{spoken(labels)} had to leave out features: {reasons}." for reasons, labels in by_reason.items()]
    if found.ranker and found.ranker.entry.name != found.contenders[0].method.entry.name:
        said.append(
            f"The ranking is under {found.ranker.entry.name}, as {found.contenders[0].label} is too slow for it."
        )
    if document["best"]["beats_majority"] is False:
        said.append("No model beats the majority class by more than chance.")
    elif plan.held and document["best"]["beats_majority"] is None:
        said.append(TOO_FEW_GROUPS)
    elif verdict := _about_selection(plan, found):
        said.append(verdict)
    return said


def _about_features(document: Mapping[str, Any]) -> str:
    ranking, kind = document["ranking"], "feature"
    if ranking[0]["importance"] is None:
        return f"The ranking is off; the chosen features are {listing(document['best']['features'])}."
    if document["block_ranking"] and not document["data"]["definitions"] and len(ranking) > 100:
        ranking, kind = document["block_ranking"], "block"
    above = [row[kind] for row in ranking if row["above_noise"]]
    if not above and document["best"]["interval"] and document["best"]["beats_majority"] is not False:
        few = "groups" if document["data"]["groups"] else "rows"
        return f"No {kind} rises above the noise threshold: there are too few {few} to tell which ones matter."
    if not above:
        return f"No {kind} rises above the noise threshold."
    share = f"{len(above):,} of {counted(len(ranking), kind)} {'rises' if len(above) == 1 else 'rise'} above the noise"
    return f"{share}{', led by' if len(above) > 3 else ':'} {spoken(above[:3])}."


def about_found_groups(data: Mapping[str, Any], best: Mapping[str, Any]) -> list[str]:
    contrast = best["random_folds"]
    if not data["group_found"]:
        return []
    said = (
        f"Rows with the same '{data['group']}' belong together, so its {counted(data['groups'], 'group')} were held out"
        " whole, and the error is for a new one (data.group: none turns this off)."
    )
    if contrast:
        said += f" By random folds it would seem to be {percent(contrast['error'])} ({model_title(contrast['model'])})."
    return [said]


def answer(document: Mapping[str, Any]) -> list[str]:
    """The result in a few sentences."""
    best, p = document["best"], len(document["data"]["features"])
    size, guess = len(best["features"]), percent(best["majority"]["error"])
    subset = f"all {counted(p, 'feature')}" if size == p else f"{size:,} of the {p:,} features"
    if size < p and best["variant"] == "all":
        subset = f"all features (less {p - size:,} that it cannot use)"
    criterion = document["method"]["criterion"]
    score = percent(best["criterion"]) if criterion == "balanced_error" else f"{best['criterion']:.3g}"
    named = {"balanced_error": "a balanced error", "brier": "a Brier score", "cost": "a mean cost"}
    merit = f", with {named[criterion]} of {score}" if criterion in named else ""
    sentences = [_about_features(document), f"The best model is {best['classifier']} on {subset}{merit}."]
    if best["interval"] is None:
        return [
            *sentences,
            *about_found_groups(document["data"], best),
            f"Its leave-one-out error is {percent(best['error'])}, which flatters it: validation is off.",
        ]
    low, high = map(percent, best["interval"])
    sentences.append(
        f"Expect {percent(best['error'])} error on new rows (95% interval {low} to {high}), against {guess} for always"
        f" answering '{best['majority']['class']}'."
    )
    sentences += about_found_groups(document["data"], best)
    return sentences + [
        note for note in document["notes"][-1:] if note.startswith(("Selection ", "No model beats", TOO_FEW_GROUPS))
    ]
