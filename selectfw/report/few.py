"""The part of the answer that says what separates the classes, and how few features are enough."""

from collections.abc import Iterator, Sequence

from selectfw.errors import listing
from selectfw.records.campaign import Standings
from selectfw.records.panels import Panel
from selectfw.records.study import StudyOutcome
from selectfw.report.words import counted, percent, spoken, with_interval

_NAMED = 4


def _signal(name: str, features: Sequence[str]) -> str:
    if len(features) == 1:
        return name
    return f"{name} (and {len(features) - 1:,} like it)" if name in features else f"{name} ({len(features):,} features)"


def about_signals(study: StudyOutcome) -> Iterator[str]:
    above = [row for row in study.signals if row.above_noise]
    named = spoken(_signal(row.name, row.features) for row in above[:_NAMED])
    if len(above) > _NAMED:
        yield f"{len(above):,} signals separate the classes, led by {named}."
    else:
        yield f"{counted(len(above), 'signal')} {'separates' if len(above) == 1 else 'separate'} the classes: {named}."
    if len(above) == 1:
        return
    if needed := [row.name for row in above if row.needed]:
        yield f"Of these, {spoken(needed)} {'adds' if len(needed) == 1 else 'add'} what no other does."
    elif all(row.needed is not None for row in above):
        yield "As far as these rows show, the others can make up for any one of them."


def _contents(study: StudyOutcome, panel: Panel) -> str:
    blocks = study.data.blocks if study.method.blocks and len(panel.features) > panel.size else {}
    owners = {column: name for name, columns in blocks.items() for column in columns}
    return listing(dict.fromkeys(owners.get(name, name) for name in panel.features), 30)


def _size(panel: Panel) -> str:
    return counted(panel.size, "block" if len(panel.features) > panel.size else "feature")


def about_panels(study: StudyOutcome) -> Iterator[str]:
    best = study.best
    against = f"against {percent(best.error.value)} for the best model"
    for panel in study.panels:
        kind = "error" if panel.error.interval else "leave-one-out error, which flatters it,"
        result = f"{_contents(study, panel)}, with {with_interval(panel.error)} {kind} under {panel.classifier}"
        if panel.recommended:
            yield f"{_size(panel)} {'is' if panel.size == 1 else 'are'} enough: {result}, {against}."
        elif panel.asked:
            yield f"The best panel of {_size(panel)} is {result}."
    if study.panels and best.beats_majority and not any(panel.recommended for panel in study.panels):
        closest = min(study.panels, key=lambda panel: panel.criterion)
        yield (
            f"No panel of up to {_size(study.panels[-1])} does as well as the best model. The closest has"
            f" {_size(closest)}, with {with_interval(closest.error)} error {against}."
        )


def about_a_campaign(dataset: Standings) -> Iterator[str]:
    if above := [row for row in dataset.signals if (row.share_above_noise or 0) > 0.5]:
        named = spoken(_signal(row.name, row.features) for row in above[:_NAMED])
        yield f"Across the studies the leading signals are {named}."
    for row in dataset.panels:
        if (panel := row.panel).recommended or panel.asked:
            enough = " That is enough to match the best study's model." * panel.recommended
            yield (
                f"The best panel of {_size(panel)} is that of study {row.study}: {listing(panel.features, 30)}, with"
                f" {with_interval(panel.error)} error.{enough}"
            )
