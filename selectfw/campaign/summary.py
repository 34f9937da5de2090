"""The outcome of a campaign."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from selectfw.campaign.entrant import Entrant
from selectfw.campaign.standings import effects, standings
from selectfw.errors import InputError, StudyFailed
from selectfw.records.basics import Setback
from selectfw.records.campaign import CampaignOutcome, Standings, StudyModels
from selectfw.records.study import StudyOutcome
from selectfw.report import answer, remarks
from selectfw.report.words import settings
from selectfw.study.summary import data_summary


def _shared_settings(entrants: Sequence[Entrant]) -> dict[str, str]:
    first = entrants[0].id.settings
    return {key: value for key, value in first.items() if all(each.id.settings[key] == value for each in entrants)}


def datasets_of(entrants: Sequence[Entrant]) -> list[Standings]:
    by_rows: dict[str, list[Entrant]] = {}
    for each in entrants:
        by_rows.setdefault(each.plan.rows.identity, []).append(each)
    datasets: list[Standings] = []
    sources = {identity: data_summary(members[0].plan).source for identity, members in by_rows.items()}
    for identity, members in by_rows.items():
        name = sources[identity]
        namesakes = [each for each in entrants if sources[each.plan.rows.identity] == name]
        if own := _shared_settings(members).items() - _shared_settings(namesakes).items():
            name += f" ({settings(dict(sorted(own)))})"
        if any(other.name == name for other in datasets):
            name += f" ({len(datasets) + 1})"
        datasets.append(standings(members, name))
    return datasets


def _titles(entrants: Sequence[Entrant]) -> dict[str, str]:
    """A label that stands for different classifiers in different studies gets none."""
    titles: dict[str, str] = {}
    for each in entrants:
        for label, title in each.titles.items():
            titles[label] = title if titles.get(label, title) == title else label
    return titles


def summarise_campaign(
    entrants: Sequence[Entrant],
    datasets: Sequence[Standings],
    winner: StudyOutcome,
    stopped: Mapping[str, InputError | StudyFailed],
) -> CampaignOutcome:
    """`winner` is the best study of the first data set, and `stopped` has the errors of those without results."""
    reasons = {number: " ".join(str(stopped[number]).split()) for number in sorted(stopped)}
    failures = [
        Setback("all", reason, number) for number, reason in reasons.items() if isinstance(stopped[number], StudyFailed)
    ]
    failures += [replace(failure, study=each.id.number) for each in entrants for failure in each.failures]
    titles = _titles(entrants)
    return CampaignOutcome(
        name=winner.name,
        seed=winner.seed,
        versions=winner.versions,
        data=winner.data,
        method=winner.method,
        setup=winner.setup,
        titles=titles,
        best=datasets[0].best,
        classifiers=winner.classifiers,
        confusion=winner.confusion,
        classes=winner.classes,
        failures=failures,
        notes=remarks.of_campaign({each.id.number: each.notes for each in entrants}, reasons),
        answer=[sentence for each in datasets for sentence in answer.of_dataset(each, titles).sentences],
        varied=list(entrants[0].id.settings),
        datasets=datasets,
        studies=[StudyModels(each.id, each.comparison) for each in entrants],
        effects=effects(entrants),
    )
