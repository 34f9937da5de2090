"""The answer of a study or of a campaign's data set: what separates the classes, what to measure, and the error."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from selectfw.errors import listing
from selectfw.notes import NoteKind
from selectfw.records.basics import ModelId, Variant
from selectfw.records.campaign import Standings
from selectfw.records.classes import ClassRow
from selectfw.records.data import Grouping
from selectfw.records.models import Best
from selectfw.records.study import StudyOutcome
from selectfw.report import derived, few
from selectfw.report.few import Finding
from selectfw.report.remarks import about_guessing
from selectfw.report.words import CRITERIA, choices, counted, loss, percent, spelt_out, studies, with_interval

_MOSTLY_MISSED = 0.5
"""The completeness below which a class is."""
_OTHER_MIX = 0.05
"""The share of the rows that would have to change their class."""


@dataclass(frozen=True)
class Answer:
    signals: Finding | None
    panel: Finding | None
    study: Finding | None
    """In a campaign, which study did best."""
    error: Finding
    warnings: Sequence[str]

    @property
    def sentences(self) -> list[str]:
        findings = filter(None, (self.signals, self.panel, self.study, self.error))
        return [*(sentence for finding in findings for sentence in finding.sentences), *self.warnings]


def of_study(study: StudyOutcome) -> Answer:
    best = study.best
    about_error = [_about_the_model(study), *_about_the_error(best, study.data.grouping, study.titles, "Expect")]
    if best.members:
        about_error.append(_about_the_best_single(study))
    verdicts = [note.text for note in study.notes if note.kind is NoteKind.CHANCE]
    return Answer(
        signals=few.signals_of(study),
        panel=few.panel_of(study),
        study=None,
        error=Finding(percent(best.error), about_error),
        warnings=[*_under_the_priors(study), *_contradicted(best), *_mostly_missed(study.classes), *verdicts],
    )


def of_dataset(dataset: Standings, titles: Mapping[str, str]) -> Answer:
    best = dataset.best
    opening = "Allowing for that choice, expect" if len(dataset.leaderboard) > 1 else "Expect"
    about_error = [*_about_the_error(best, dataset.grouping, titles, opening), *on_the_test_data(best)]
    doubt = about_guessing(best, dataset.criterion, in_other_mix=dataset.in_other_mix)
    return Answer(
        signals=few.consensus_signals_of(dataset),
        panel=few.best_panel_of(dataset, titles),
        study=_about_the_studies(dataset, titles),
        error=Finding(percent(best.error), about_error),
        warnings=[
            *_placed_by(dataset),
            *_contradicted(best),
            *_mostly_missed(dataset.recoveries),
            *filter(None, [doubt]),
        ],
    )


def _on_features(study: StudyOutcome, model: ModelId, size: int) -> str:
    candidates = len(study.data.features)
    if size == candidates:
        return f"on all {candidates:,} features" if size > 1 else "on the one feature"
    if model.variant is Variant.ALL:
        return f"on all features (less {candidates - size:,} that it cannot use)"
    if model.variant is Variant.SELECTED and study.method.fixed:
        return f"on {counted(size, 'fixed feature')}"
    return f"on {size:,} of the {candidates:,} features"


def _about_the_model(study: StudyOutcome) -> str:
    best, criterion = study.best, study.method.criterion
    subset = _on_features(study, best.model, len(best.features))
    merit = "" if criterion == "error" else f", with a {CRITERIA[criterion]} of {loss(best.criterion, criterion)}"
    # Results of format 1, which have no setup, have their criterion in the table's mix.
    if study.setup and study.method.priors != "proportional" and criterion in ("cost", "brier"):
        merit += " in the mix of the priors"
    if best.members:
        return f"The best model is an average of {len(best.members)} models {subset}{merit}."
    classifier = spelt_out(best.model.classifier, study.titles)
    return f"The {'best' if derived.competitors(study) > 1 else 'only'} model is {classifier} {subset}{merit}."


def _about_the_best_single(study: StudyOutcome) -> str:
    single = study.best.single
    subset = _on_features(study, single, len(study.fitted[single].features))
    return f"The best single classifier is {spelt_out(single.classifier, study.titles)} {subset}."


def _about_the_error(best: Best, grouping: Grouping | None, titles: Mapping[str, str], opening: str) -> Iterator[str]:
    error, interval = percent(best.error), best.error.interval
    if interval:
        yield (
            f"{opening} {error} error on new rows (95% interval {percent(interval.low)} to {percent(interval.high)}),"
            f" against {percent(best.majority_error)} for always answering '{best.majority_class}'."
        )
    if grouping and grouping.found:
        said = (
            f"Rows with the same '{grouping.column}' belong together, so its {counted(grouping.count, 'group')} were"
            " held out whole, and the error is for a new one."
        )
        if contrast := best.random_folds:
            said += (
                f" By random folds it would seem to be {percent(contrast.error)} ({spelt_out(contrast.model, titles)})."
            )
        yield said
    if not interval:
        yield f"Its leave-one-out error is {error}, which flatters it: validation is off."


def on_the_test_data(best: Best) -> Iterator[str]:
    if test := best.test:
        errors = f"{counted(test.errors, 'error')} in {test.account.used:,} rows"
        yield f"On the test data the best model makes {errors} ({percent(test.error.value)})."


def _contradicted(best: Best) -> Iterator[str]:
    """By a test error whose interval lies above that of the headline."""
    expected, found = best.error.interval, best.test.error if best.test else None
    if expected and found and found.interval and found.interval.low > expected.high:
        yield (
            f"The expected error does not hold for the test data, where it is {with_interval(found)}. Those rows differ"
            " from training, or have another mix of classes. selectfw predict on them names any columns that moved."
        )


def _under_the_priors(study: StudyOutcome) -> Iterator[str]:
    """Every error is counted on the table's rows, but a user who gives other priors expects another mix."""
    entries = study.setup.classifiers if study.setup else ()
    priors = next((each.priors for each in entries if each.label == study.best.single.classifier), None)
    found = {row.label: share.value for row in study.classes if (share := row.recovery.completeness)}
    if priors in (None, "proportional") or not found:
        return
    mix = priors if isinstance(priors, Mapping) else dict.fromkeys(found, 1 / len(found))
    rows = sum(row.rows for row in study.classes)
    if sum(abs(mix[row.label] - row.rows / rows) for row in study.classes) / 2 > _OTHER_MIX:
        error = sum(mix[label] * (1 - share) for label, share in found.items())
        commonest = max(mix, key=mix.__getitem__)
        yield (
            f"That is for the table's mix of classes, as the purities are. In the mix of the priors it is about"
            f" {percent(error)}, against {percent(1 - mix[commonest])} for always answering '{commonest}'."
        )


def _placed_by(dataset: Standings) -> Iterator[str]:
    if dataset.in_other_mix and (criterion := dataset.criterion):
        yield (
            "The expected error is for the table's mix of classes. In the mix of the priors, by which the studies are"
            f" placed, the {CRITERIA[criterion]} is about {loss(dataset.best.criterion, criterion)}."
        )


def _mostly_missed(classes: Sequence[ClassRow]) -> Iterator[str]:
    found = {row.label: share.value for row in classes if (share := row.recovery.completeness)}
    missed = sorted((label for label in found if found[label] < _MOSTLY_MISSED), key=found.__getitem__)
    if len(missed) == 1:
        yield f"The class '{missed[0]}' is mostly missed: {percent(found[missed[0]])} of its rows are found."
    elif missed:
        shares = listing((f"'{label}' ({percent(found[label])} found)" for label in missed), 6)
        yield f"{len(missed)} classes are mostly missed: {shares}."


def _about_the_studies(dataset: Standings, titles: Mapping[str, str]) -> Finding:
    best, first, count = dataset.best, dataset.winner, len(dataset.leaderboard)
    ties = [row.study.number for row in derived.tied(dataset)]
    own = derived.own_settings(dataset, first)
    named = f"study {first.number} ({choices(own)})" if own else f"study {first.number}"
    if len(ties) > 1:
        who = (
            f"all {count:,} studies"
            if len(ties) == count
            else f"{len(ties):,} of the {count:,} studies ({listing(ties)})"
        )
        headline = f"{len(ties):,} studies tie"
        verdict = (
            f"On {dataset.name} there is no winner: {who} tie, as far as these rows show. The figures are for {named}."
        )
    else:
        headline = f"Study {first.number}"
        verdict = f"On {dataset.name}, the {f'best of {studies(count)}' if count > 1 else 'only one'} is {named}."
    merit = ""
    if dataset.criterion and dataset.criterion != "error" and not dataset.in_other_mix:
        merit = f", with a {CRITERIA[dataset.criterion]} of {loss(best.criterion, dataset.criterion)}"
    model = f"Its best model is {spelt_out(best.model, titles)} ({counted(len(best.features), 'feature')}){merit}."
    single = [f"Its best single classifier is {spelt_out(best.single, titles)}."] if best.members else []
    return Finding(headline, [verdict, model, *single])
