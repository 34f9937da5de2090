"""The methods, worded so that a paper can adapt them. Every sentence is of something that ran."""

from collections.abc import Iterator

from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import StudyOutcome
from selectfw.report import derived
from selectfw.report.methods import data, features, models, validation
from selectfw.report.words import setting_name, spoken, studies


def _campaign(campaign: CampaignOutcome) -> Iterator[str]:
    first = campaign.datasets[0]
    yield f"We ran {studies(len(campaign.studies))}, varying {spoken(map(setting_name, campaign.varied))}."
    yield "The consensus ranking orders the features by their mean relative rank in the studies of a data set."
    if (first.chosen_among or 0) > 1:
        yield f"On {first.name}, the quoted error allows for the choice among {first.chosen_among:,} distinct models."
    others = len(derived.tied(first)) - 1
    tie = f", tied with {others:,} more," if others else ""
    yield f"Study {first.winner.number} came first on {first.name}{tie} and ran as follows."


def methods(outcome: StudyOutcome | CampaignOutcome) -> list[str]:
    """In paragraphs."""
    paragraphs = [data.paragraph(outcome), models.paragraph(outcome), validation.paragraph(outcome)]
    if isinstance(outcome, CampaignOutcome):
        paragraphs.insert(0, list(_campaign(outcome)))
    else:
        paragraphs.append(features.paragraph(outcome))
    versions = [f"{name} {version}" for name, version in outcome.versions.items()]
    paragraphs[-1].append(f"The analysis used {spoken(versions)}, with random seed {outcome.seed}.")
    return [" ".join(sentences) for sentences in paragraphs]
