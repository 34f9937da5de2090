"""The notes of a study or a campaign: all that qualifies its answer."""

import math
from collections.abc import Iterator, Mapping, Sequence

from selectfw.errors import listing
from selectfw.notes import Note, NoteKind
from selectfw.records.basics import ModelId
from selectfw.records.circumstances import Cell, Course, GroupSpread, Guess, SelectionEffect, Setting, UnevenReplicates
from selectfw.records.classes import Detection, RivalResult
from selectfw.records.data import CriterionName
from selectfw.records.models import Best
from selectfw.report.words import (
    CRITERIA,
    counted,
    in_full,
    loss,
    model_title,
    percent,
    spelt_out,
    spoken,
    with_interval,
)

_FEW_GROUPS = 10
_MOST_REASONS = 3


def part_title(part: ModelId | str) -> str:
    return model_title(part) if isinstance(part, ModelId) else part


def before_running(setting: Setting) -> list[Note]:
    broken = [Note(text) for text in setting.broken_plugins]
    economies = [Note(text, NoteKind.HOUSEKEEPING) for text in (*_about_the_searches(setting), *_overrules(setting))]
    return [*broken, *setting.data_notes, *map(Note, _about_the_plan(setting)), *economies]


def _about_the_plan(setting: Setting) -> Iterator[str]:
    if setting.groups:
        yield from _about_groups(setting.groups, validated=setting.folds > 0)
    if not setting.folds:
        yield "Validation is off. Errors are leave-one-out errors, which flatter whatever was chosen by them."
    elif setting.folds < setting.folds_asked:
        yield (
            f"There are {setting.folds} outer folds, not {setting.folds_asked}, since folds cannot outnumber the groups"
            " or rows."
        )
    if setting.choice_rows:
        yield (
            f"The table is very long, so subsets, parameters and panels are chosen, and signals tested, on about"
            f" {setting.choice_rows:,} of its rows. Every model is then fitted to all rows, and judged on all."
        )
    if setting.wild:
        yield (
            f"Training treats {counted(len(setting.wild), 'value')} far beyond the rest of a column as missing:"
            f" {_cells(setting.wild)}. Look for a slip there. To train on such values, set data.wild_values: keep."
        )
    if setting.outlying:
        yield (
            "Trained on as measured, though far beyond the rest of a feature, which most classifiers then cannot use:"
            f" {_cells(setting.outlying)}. Correct or blank what comes from a slip. For a long tail, try the transform"
            " log."
        )
    if setting.rival_feature:
        yield f"The rival score '{setting.rival_feature}' is also a candidate feature, so the models may build on it."


def _cells(cells: Sequence[Cell]) -> str:
    return listing((f"{each.value:.6g} in '{each.feature}' ({each.place})" for each in cells), 4)


def _overrules(setting: Setting) -> Iterator[str]:
    if setting.groups and setting.groups.found:
        yield f"The group '{setting.groups.found}' was found by its values (data.group: none turns this off)."


def _about_the_searches(setting: Setting) -> Iterator[str]:
    slow = list(dict.fromkeys([*setting.shortlists, *setting.search_rows]))
    for label in slow:
        limits = [f"a shortlist of {setting.shortlists[label]} candidates"] if label in setting.shortlists else []
        limits += [f"about {setting.search_rows[label]:,} of the rows"] if label in setting.search_rows else []
        yield f"A full search would be slow for {label}, so in each fold it searches {' on '.join(limits)}."
    if setting.borrowers:
        lenders = f", including {spoken(setting.lenders)}" if setting.lenders else ""
        yield (
            f"There is no own search for {spoken(setting.borrowers)}: in each fold the subset is the best of"
            f" those that the other classifiers chose{lenders}. Give a classifier `search: own` to have it search."
        )
    if rough := setting.inner_folds:
        names = spoken(model.name for model in rough)
        yield f"For {names}, tuning and the LOO error use {max(rough.values())} inner folds, not leave-one-out."


def _about_groups(groups: GroupSpread, validated: bool) -> Iterator[str]:
    one = "scan" if groups.are_scans else "group"
    if groups.classes_in_one:
        yield (
            f"Classes with only one {one}: {listing(map(repr, groups.classes_in_one))}. Their rows are left"
            f" out singly and split among the folds, so class and {one} cannot be told apart, and the error"
            f" on a new {one} may be much higher."
        )
    if validated and groups.classes_in_two:
        names = listing(map(repr, groups.classes_in_two))
        yield f"Classes with two {one}s: {names}. A fold that trains on one leaves out its rows singly."
    if groups.independent is not None and groups.independent <= _FEW_GROUPS:
        yield f"With only {groups.independent} {one}s, intervals are wide and tests between models are weak."


def about_the_rival(rival: RivalResult | None, aims_at_errors: bool) -> Iterator[Note]:
    """Where it loses because it was not read as it is meant, or may win because the model has another aim."""
    if rival is None:
        return
    if not aims_at_errors and rival.rival.error.value < rival.model.error.value:
        yield Note(
            f"The rival score '{rival.column}' makes fewer errors, but the model answers for the study's priors or"
            " costs. Compare their completeness, purity and areas under the ROC curve."
        )
    if rival.rival.auc is not None and rival.rival.auc < 0.4:
        yield Note(
            f"The rival score '{rival.column}' is lower for '{rival.label}' than for the rest, so the comparison is"
            " unfair. Give the rival the class that its high values stand for."
        )
    elif _gives_one_answer(rival.rival):
        yield Note(
            f"All of the rival's scores lie on one side of its threshold of {rival.threshold:g}, so the comparison is"
            " unfair. Give it another threshold."
        )


def _gives_one_answer(rule: Detection) -> bool:
    """It takes no row, or else all: then its error is the share of impurities among those that it takes."""
    purity, completeness = rule.recovery.purity, rule.recovery.completeness
    if purity is None or completeness is None:
        return purity is None
    return completeness.value == 1 and purity.value < 1 and math.isclose(rule.error.value, 1 - purity.value)


def after_running(course: Course, best: Best) -> Iterator[Note]:
    titles = course.titles
    refused = {in_full(model, titles): reason for model, reason in course.refusals.items()}
    for reason, names in _by_reason(refused).items():
        yield Note(f"There is no result for {spoken(names)}, which cannot run: {reason}.")
    for part, message in course.crashes.items():
        title = in_full(part, titles) if isinstance(part, ModelId) else part
        yield Note(f"FAILED: {title}: {message}.", NoteKind.FAILURE)
    unusable = {label: _first_reasons(reasons) for label, reasons in course.unusable.items()}
    for reason, labels in _by_reason(unusable).items():
        yield Note(f"{spoken(labels)} had to leave out features: {reason}.", NoteKind.HOUSEKEEPING)
    if course.stand_in_ranker:
        ranker, slow = spelt_out(course.stand_in_ranker, titles), spelt_out(best.single.classifier, titles)
        yield Note(f"The ranking is under {ranker}, as it would be too slow under {slow}.")
    if course.ranking_rows:
        yield Note(f"The ranking is made on {course.ranking_rows:,} of the rows, as all would be too slow.")
    if course.uneven:
        yield Note(_about_uneven(course.uneven))
    if doubt := about_guessing(best, course.criterion, course.cheapest_guess):
        yield Note(doubt, NoteKind.CHANCE)
    elif course.selection:
        yield Note(_about_selection(course.selection, titles), NoteKind.SELECTION)


def _about_uneven(uneven: UnevenReplicates) -> str:
    return (
        f"The groups have from {uneven.fewest:,} to {uneven.most:,} rows, and the study's errors count rows. If each"
        f" group is one object, expect an error of {with_interval(uneven.by_objects)} on new ones, not"
        f" {percent(uneven.by_rows)}: that is the best model's when every group counts once."
    )


def about_guessing(
    best: Best, criterion: CriterionName | None, cheapest: Guess | None = None, in_other_mix: bool = False
) -> str | None:
    """If no model is shown to beat it. Under costs, the guess to beat need not be the majority class."""
    guess = "the cheapest constant answer" if criterion == "cost" else "the majority class"
    if in_other_mix:
        guess += " in the mix of the priors"
    if best.beats_majority is False:
        said = f"No model beats {guess} by more than chance."
    elif best.beats_majority is None and best.error.interval:
        said = f"There are too few groups to tell whether the best model beats {guess} by more than chance."
    else:
        return None
    return f"{said} Always answering '{cheapest.label}' costs {loss(cheapest.cost, 'cost')}." if cheapest else said


def _by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    gathered: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        gathered.setdefault(reason, []).append(name)
    return gathered


def _first_reasons(reasons: Sequence[str]) -> str:
    more = f"; and {len(reasons) - _MOST_REASONS:,} more" if len(reasons) > _MOST_REASONS else ""
    return "; ".join(reasons[:_MOST_REASONS]) + more


def _about_selection(effect: SelectionEffect, titles: Mapping[str, str]) -> str:
    criterion = CRITERIA[effect.criterion] + " in the mix of the priors" * effect.in_other_mix
    subject = "Fixing the features" if effect.fixed else "Selection"
    if not effect.won:
        verdict = f"did not lower the {criterion}"
    elif not effect.beyond_chance:
        verdict = f"did not lower the {criterion} by more than chance"
    else:
        verdict = f"lowered the {criterion}"
    on_subset, on_all = (
        f"{loss(value, effect.criterion)} for {spelt_out(model.classifier, titles)}"
        for model, value in ((effect.selected, effect.selected_loss), (effect.on_all, effect.on_all_loss))
    )
    subset = counted(effect.size, "fixed feature" if effect.fixed else "selected feature")
    return f"{subject} {verdict}: in the outer folds it is {on_subset} on {subset}, and {on_all} on all."


def of_campaign(notes: Mapping[str, Sequence[Note]], stopped: Mapping[str, str]) -> list[Note]:
    """From each finished study's notes, and the reason why each other has no results, by their numbers."""
    sayers: dict[Note, list[str]] = {}
    for number, its in notes.items():
        for note in its:
            if note.kind is not NoteKind.SELECTION:
                sayers.setdefault(note, []).append(number)
    shared = [
        note if len(numbers) == len(notes) else Note(f"Study {listing(numbers)}: {note.text}", note.kind)
        for note, numbers in sayers.items()
    ]
    return shared + [Note(f"Study {number} has no results. {reason}") for number, reason in stopped.items()]
