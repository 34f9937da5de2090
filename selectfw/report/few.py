"""The parts of the answer that say what separates the classes, and how few features are enough."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from selectfw.errors import listing
from selectfw.records.basics import Variant
from selectfw.records.campaign import Standings
from selectfw.records.panels import Panel
from selectfw.records.study import StudyOutcome
from selectfw.report import derived
from selectfw.report.words import CRITERIA, counted, loss, percent, spelt_out, spoken

_MANY_FEATURES = 100
"""With more than this, the answer names blocks too, where there are any."""
_PLAIN_GAP = 0.05
"""By which a recommended panel's error may exceed the best model's before that needs explaining."""
_LISTED, _LISTED_SOURCES = 30, 8


@dataclass(frozen=True)
class Finding:
    headline: str
    """A word or two, for the page to set large."""
    sentences: Sequence[str]


def _signal(name: str, features: Sequence[str]) -> str:
    if len(features) == 1:
        return name
    return f"{name} (and {len(features) - 1:,} like it)" if name in features else f"{name} ({len(features):,} features)"


def _about_signals(study: StudyOutcome) -> Iterator[str]:
    above = [row for row in study.signals if row.above_noise]
    named = spoken(_signal(row.name, row.features) for row in above[: derived.NAMED_SIGNALS])
    if len(above) > derived.NAMED_SIGNALS:
        yield f"{len(above):,} signals separate the classes, led by {named}."
    else:
        yield f"{counted(len(above), 'signal')} {'separates' if len(above) == 1 else 'separate'} the classes: {named}."
    if len(above) == 1:
        return
    if needed := [row.name for row in above if row.needed]:
        yield f"Of the {len(above):,}, {spoken(needed)} {'adds' if len(needed) == 1 else 'add'} what no other does."
    elif all(row.needed is not None for row in above):
        yield "These rows do not show that any one of them adds what the others lack."


def _about_blocks(study: StudyOutcome) -> Iterator[str]:
    """Only where the features are too many to name, or none is above the noise by itself."""
    blocks = [row.name for row in study.block_ranking if row.above_noise]
    are_many = not study.data.definitions and len(study.ranking) > _MANY_FEATURES
    if blocks and (are_many or not any(row.above_noise for row in (*study.ranking, *study.signals))):
        share = f"{len(blocks):,} of {counted(len(study.block_ranking), 'block')}"
        yield f"Above the noise {'is' if len(blocks) == 1 else 'are'} {share}, led by {spoken(blocks[:3])}."


def signals_of(study: StudyOutcome) -> Finding:
    if study.ranking[0].gain is None:
        return Finding("Not tested", ["No gains were measured, so no feature was tested against noise."])
    blocks = list(_about_blocks(study))
    if count := sum(bool(row.above_noise) for row in study.signals):
        return Finding(counted(count, "signal"), [*_about_signals(study), *blocks])
    if above := [row.name for row in study.ranking if row.above_noise]:
        said = f"Above the noise {'is' if len(above) == 1 else 'are'} {listing(above, 6)}."
        return Finding(counted(len(above), "feature"), [said, *blocks])
    if blocks:
        return Finding("Only blocks", blocks)
    said, leader = "No feature rises above the noise threshold", study.ranking[0]
    threshold = study.importance.threshold if study.importance else None
    if leader.gain and threshold is not None and leader.gain.value > threshold:
        said = f"The gain of {leader.name} passes the noise threshold, but its interval includes 0"
    if study.best.error.interval and study.best.beats_majority is not False:
        said += f": there are too few {'groups' if study.data.grouping else 'rows'} to tell which ones matter"
    return Finding("Nothing clear", [f"{said}."])


def panel_size(panel: Panel) -> str:
    if len(panel.features) > panel.size:
        return counted(panel.size, "block")
    return counted(len(panel.features), "feature")


def _outcome(panel: Panel, titles: Mapping[str, str]) -> str:
    """`9.0% error under a random forest`"""
    said = f"error under {spelt_out(panel.classifier, titles)}"
    if panel.error.interval:
        return f"{percent(panel.error)} {said}"
    return f"{percent(panel.error)} leave-one-out {said}, which flatters it"


def sources(panel: Panel) -> str:
    """Sentences, with a space before each, if it takes more or fewer measurements than the panel's size."""
    said = ""
    if unused := max(panel.size - len(panel.features), 0):
        said = f" Its size is {panel.size}, but the classifier cannot use {counted(unused, 'more feature')}."
    if panel.made_from is not None:
        subject = "This feature is" if len(panel.features) == 1 else "These features are"
        named = f": {listing(panel.columns, _LISTED_SOURCES)}" if panel.columns else ""
        said += f" {subject} worked out from {counted(panel.made_from, 'column')}, which must be measured{named}."
    return said


def _enough(panel: Panel, contents: str, study: StudyOutcome) -> str:
    outcome, criterion = _outcome(panel, study.titles), study.method.criterion
    if criterion != "error":
        outcome += f", and a {CRITERIA[criterion]} of {loss(panel.criterion, criterion)}"
    elif derived.compares_in_other_mix(study):
        outcome += f", or {percent(panel.criterion)} in the mix of the priors"
    verb = "is" if min(panel.size, len(panel.features)) == 1 else "are"
    verdict = ", which is not measurably worse than the best model's."
    if criterion == "error" and panel.criterion > study.best.criterion + _PLAIN_GAP:
        verdict = (
            ", allowing for the choice of this size. Without that allowance it is not measurably worse than the best"
            " model, but so few rows cannot rule out a large difference."
        )
    said = f"{panel_size(panel)} {verb} enough: {contents}. That gives {outcome}{verdict}{sources(panel)}"
    no_worse = (each for each in study.panels if each.size < panel.size and each.criterion <= panel.criterion)
    if smaller := next(no_worse, None):
        said += (
            f" The panel of {smaller.size} seems no worse, but its figure has no allowance for the choice of a size,"
            " and it falls short when compared row by row."
        )
    return said


def _asked(panel: Panel, contents: str, titles: Mapping[str, str]) -> str:
    return f"The best panel of {panel_size(panel)} is {contents}, with {_outcome(panel, titles)}.{sources(panel)}"


def _why_no_panel(study: StudyOutcome) -> str:
    if not study.best.error.interval:
        return "No panel is recommended, since validation is off."
    if study.best.beats_majority is False:
        return "No panel is recommended, since no model is shown to beat guessing."
    if study.best.beats_majority is None:
        return "No panel is recommended, since these groups cannot rule out that the models did well by chance."
    closest = min(study.panels, key=lambda panel: panel.criterion)
    return (
        f"None of the panels that were tried, of up to {panel_size(study.panels[-1])}, does as well as the best model."
        f" The closest has {panel_size(closest)}, with {_outcome(closest, study.titles)}."
    )


def _fixed(study: StudyOutcome) -> Finding:
    kept = study.method.kept
    sentences = [f"The subset was fixed, not selected: {listing(derived.in_blocks(study, kept), _LISTED)}."]
    for panel in study.panels:
        if not (panel.recommended or study.best.beats_majority):
            continue
        verdict = "is not measurably worse than" if panel.recommended else "is worse than"
        sentences.append(f"It gives {_outcome(panel, study.titles)}, which {verdict} the best model's.")
    return Finding(counted(len(kept), "fixed feature"), sentences)


def _without_panels(study: StudyOutcome) -> Finding | None:
    best = study.best
    if best.model.variant is not Variant.SELECTED or best.beats_majority is False:
        return None
    contents = listing(derived.in_blocks(study, best.features), _LISTED)
    return Finding(counted(len(best.features), "feature"), [f"The best model uses {contents}."])


def panel_of(study: StudyOutcome) -> Finding | None:
    if study.method.fixed:
        return _fixed(study)
    if not study.panels:
        return _without_panels(study)
    named = [panel for panel in study.panels if panel.recommended]
    named += [panel for panel in study.panels if panel.asked and not panel.recommended]
    sentences = []
    for panel in named:
        contents = listing(derived.in_blocks(study, panel.features), _LISTED)
        sentences.append(
            _enough(panel, contents, study) if panel.recommended else _asked(panel, contents, study.titles)
        )
    if not any(panel.recommended for panel in named):
        sentences.append(_why_no_panel(study))
    return Finding(panel_size(named[0]) if named else "No panel", sentences)


def consensus_signals_of(dataset: Standings) -> Finding | None:
    if dataset.ranking[0].importance is None:
        return None
    if signals := [row for row in dataset.signals if (row.share_above_noise or 0) > 0.5]:
        names, studies = [_signal(row.name, row.features) for row in signals], [row.studies for row in signals]
        headline = counted(len(names), "signal")
    else:
        features = [row for row in dataset.ranking if row.above_noise]
        names, studies = [row.name for row in features], [row.studies for row in features]
        headline = counted(len(names), "feature")
    if not names:
        return Finding("Nothing clear", [f"On {dataset.name}, no feature is above the noise in most of the studies."])
    verb, link = "is" if len(names) == 1 else "are", ", led by" if len(names) > derived.NAMED_SIGNALS else ":"
    said = f"On {dataset.name}, {headline} {verb} above the noise in most of the studies"
    if min(studies) < len(dataset.leaderboard):
        fewest = f"as few as {min(studies):,} of {len(dataset.leaderboard):,}"
        said += f" that ranked {'it' if len(names) == 1 else 'them'} ({fewest})"
    return Finding(headline, [f"{said}{link} {spoken(names[: derived.NAMED_SIGNALS])}."])


def best_panel_of(dataset: Standings, titles: Mapping[str, str]) -> Finding | None:
    named = [row for row in dataset.panels if row.panel.recommended]
    named += [row for row in dataset.panels if row.panel.asked and not row.panel.recommended]
    sentences = []
    for row in named:
        contents = f"{listing(row.panel.features, _LISTED)} (from study {row.study})"
        sentences.append(_asked(row.panel, contents, titles))
        if row.panel.recommended:
            sentences.append(f"That size was enough to match the best model of study {dataset.winner.number}.")
    return Finding(panel_size(named[0].panel), sentences) if named else None
