"""The answer of a study or a campaign, in a few sentences."""

from collections.abc import Iterator, Sequence

from selectfw.errors import listing
from selectfw.notes import NoteKind
from selectfw.records.basics import Interval, ModelId, Variant
from selectfw.records.campaign import Standings
from selectfw.records.data import Grouping
from selectfw.records.models import Best
from selectfw.records.study import StudyOutcome
from selectfw.report import few
from selectfw.report.remarks import TOO_FEW_GROUPS
from selectfw.report.words import CRITERIA, counted, model_title, percent, settings, spoken, studies

_MANY_FEATURES = 100
"""With more than this, the answer names blocks too, where there are any."""
_CHANCE = {True: "", False: " That may be no better than the majority class.", None: f" {TOO_FEW_GROUPS}"}


def of_study(study: StudyOutcome) -> list[str]:
    best = study.best
    sentences = [*_about_features(study), *few.about_panels(study), _about_the_model(study)]
    if best.error.interval is None:
        return [*sentences, *_about_found_groups(study.data.grouping, best), _unvalidated(best)]
    sentences.append(
        f"Expect {percent(best.error.value)} error on new rows {_within(best.error.interval)}, against"
        f" {percent(best.majority_error)} for always answering '{best.majority_class}'."
    )
    verdicts = [note.text for note in study.notes if note.kind in (NoteKind.CHANCE, NoteKind.SELECTION)]
    return [*sentences, *_about_found_groups(study.data.grouping, best), *verdicts]


def _within(interval: Interval) -> str:
    return f"(95% interval {percent(interval.low)} to {percent(interval.high)})"


def _unvalidated(best: Best) -> str:
    return f"Its leave-one-out error is {percent(best.error.value)}, which flatters it: validation is off."


def _about_features(study: StudyOutcome) -> list[str]:
    best = study.best
    if study.ranking[0].gain is None:
        return [f"The ranking is off; the chosen features are {listing(study.fitted[best.single].features)}."]
    sentences = list(few.about_signals(study)) if any(row.above_noise for row in study.signals) else []
    blocks = [row.name for row in study.block_ranking if row.above_noise]
    if blocks and not study.data.definitions and len(study.ranking) > _MANY_FEATURES:
        share = f"{len(blocks):,} of {counted(len(study.block_ranking), 'block')}"
        sentences.append(f"Above the noise {'is' if len(blocks) == 1 else 'are'} {share}, led by {spoken(blocks[:3])}.")
    if sentences:
        return sentences
    if above := [row.name for row in study.ranking if row.above_noise]:
        return [f"Above the noise {'is' if len(above) == 1 else 'are'} {listing(above, 6)}."]
    if best.error.interval and best.beats_majority is not False:
        scarce = "groups" if study.data.grouping else "rows"
        return [f"No feature rises above the noise threshold: there are too few {scarce} to tell which ones matter."]
    return ["No feature rises above the noise threshold."]


def _on_features(study: StudyOutcome, model: ModelId, size: int) -> str:
    candidates = len(study.data.features)
    if size == candidates:
        return f"on all {counted(candidates, 'feature')}"
    if model.variant is Variant.ALL:
        return f"on all features (less {candidates - size:,} that it cannot use)"
    return f"on {size:,} of the {candidates:,} features"


def _about_the_model(study: StudyOutcome) -> str:
    best, criterion = study.best, study.method.criterion
    subset = _on_features(study, best.model, len(best.features))
    score = percent(best.criterion) if criterion == "balanced_error" else f"{best.criterion:.3g}"
    merit = "" if criterion == "error" else f", with a {CRITERIA[criterion]} of {score}"
    if not best.members:
        return f"The best model is {best.model.classifier} {subset}{merit}."
    winner, single = (next(row for row in study.comparison if row.model == each) for each in (best.model, best.single))
    return (
        f"The best model is an average of {len(best.members)} models {subset}{merit}. The best single classifier is"
        f" {single.model.classifier} {_on_features(study, single.model, single.features)}, with a nested error of"
        f" {percent(single.error)} against {percent(winner.error)}."
    )


def _about_found_groups(grouping: Grouping | None, best: Best) -> list[str]:
    if grouping is None or not grouping.found:
        return []
    said = (
        f"Rows with the same '{grouping.column}' belong together, so its {counted(grouping.count, 'group')} were held"
        " out whole, and the error is for a new one (data.group: none turns this off)."
    )
    if contrast := best.random_folds:
        said += f" By random folds it would seem to be {percent(contrast.error)} ({model_title(contrast.model)})."
    return [said]


def of_campaign(datasets: Sequence[Standings]) -> list[str]:
    return [sentence for dataset in datasets for sentence in _about_a_dataset(dataset)]


def _about_a_dataset(dataset: Standings) -> Iterator[str]:
    best, rivals = dataset.best, [row.study.settings for row in dataset.leaderboard]
    choices = {key: value for key, value in dataset.winner.settings.items() if any(its[key] != value for its in rivals)}
    model = f"{model_title(best.model)} ({counted(len(best.features), 'feature')})"
    made = f", with {settings(choices)}" if choices else ""
    yield f"On {dataset.name}, the best of {studies(len(rivals))} is {model}{made}."
    if best.members:
        yield f"That study's best single classifier is {model_title(best.single)}."
    if interval := best.error.interval:
        error = f"{percent(best.error.value)} error {_within(interval)}"
        yield f"Allowing for that choice, expect {error}.{_CHANCE[best.beats_majority]}"
    else:
        yield _unvalidated(best)
    yield from _about_found_groups(dataset.grouping, best)
    yield from few.about_a_campaign(dataset)
    agreement = "" if dataset.agreement is None else f" (mean rank correlation {dataset.agreement:.2f})"
    if above := [row.name for row in dataset.ranking if row.above_noise]:
        yield f"The leading features are {spoken(above[:3])}{agreement}."
    elif dataset.ranking[0].importance is not None:
        yield "No feature rises above the noise threshold in most of the studies."
