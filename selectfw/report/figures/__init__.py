"""The report's figures, each drawn from an outcome alone."""

from collections.abc import Callable
from functools import partial

from selectfw.data.spectrum import spectrum
from selectfw.errors import InputError, nearest
from selectfw.records.basics import Variant
from selectfw.records.campaign import CampaignOutcome, LeaderRow, Standings
from selectfw.records.models import ComparisonRow
from selectfw.records.study import StudyOutcome
from selectfw.report.derived import families, numbered, own_settings, searchers
from selectfw.report.figures import classes, features, models, panels, probabilities, profiles, tuning
from selectfw.report.figures.canvas import Plot, styled

Drawings = dict[str, Callable[[], Plot]]


def _model(row: ComparisonRow, subset: str) -> tuple[str, ComparisonRow]:
    if row.model.variant is Variant.AVERAGE:
        return "average of the leaders", row
    given = {Variant.SELECTED: f"{row.features:,} {subset}", Variant.ALL: "all features", Variant.SINGLE: "best single"}
    return f"{row.model.classifier}, {given[row.model.variant]}", row


def _family(row: ComparisonRow, subset: str) -> tuple[str, ComparisonRow]:
    title = row.model.family or ("All features" if row.model.variant is Variant.ALL else subset.capitalize())
    return f"{title} ({row.features:,})", row


def _leader(dataset: Standings, row: LeaderRow) -> tuple[str, ComparisonRow]:
    values = ", ".join(own_settings(dataset, row.study).values())
    return f"{row.study.number}: {values}" if values else row.study.number, row.leader


def _of_study(study: StudyOutcome) -> Drawings:
    found: Drawings = {}
    about, majority = study.importance, study.best.majority_error
    subset = "fixed" if study.method.fixed else "selected"
    if features.measure_of(study.ranking):
        found["ranking"] = partial(features.ranking, study.ranking, about.threshold)
        if axis := spectrum(study.data.features):
            found["spectrum"] = partial(features.along_spectrum, study, axis)
    if study.signals and study.signals[0].gain:
        found["signals"] = partial(features.ranking, study.signals, about.signal_threshold)
    if study.signal_map:
        found["signal_map"] = partial(profiles.signal_map, study.signal_map, study.signals)
    if study.spectra:
        found["spectra"] = partial(profiles.spectra, study, study.spectra)
    if study.panels and not study.method.fixed:
        unit = "blocks" if study.method.blocks else "features"
        found["panels"] = partial(panels.by_size, study.panels, study.best.error, unit)
    if study.block_ranking:
        found["blocks"] = partial(features.ranking, study.block_ranking, about.block_threshold)
    fitted = [row for row in study.comparison if row.model in study.fitted or row.model.variant is Variant.AVERAGE]
    if alone := families(study):
        own = [row for row in fitted if row.model.classifier == study.best.single.classifier]
        found["families"] = partial(models.errors, [_family(row, subset) for row in own + alone], majority)
    if searchers(study):
        found["path"] = partial(models.paths, study)
    single = [row for row in study.comparison if row.model.variant is Variant.SINGLE]
    found["comparison"] = partial(models.errors, [_model(row, subset) for row in fitted + single], majority)
    for index, column in enumerate(dict.fromkeys(each.column for each in study.bins)):
        bins = [each for each in study.bins if each.column == column]
        found[numbered("bins", index)] = partial(classes.in_bins, bins)
    if study.reliability:
        found["reliability"] = partial(probabilities.reliability, study.reliability)
        found["purity"] = partial(
            probabilities.tradeoffs, study.tradeoffs, [cut for cut in study.purity if not cut.within]
        )
    found["canonical"] = partial(classes.canonical, study)
    found["pair"] = partial(classes.pair, study)
    if tuning.panels(study):
        found["tuning"] = partial(tuning.curves, study)
    return found


def _of_campaign(campaign: CampaignOutcome) -> Drawings:
    found: Drawings = {}
    for index, dataset in enumerate(campaign.datasets):
        leaders = [_leader(dataset, row) for row in dataset.leaderboard[: features.BARS]]
        majority = dataset.best.majority_error
        found[numbered("leaderboard", index)] = partial(models.errors, leaders, majority, with_training=False)
        found[numbered("ranking", index)] = partial(features.consensus, dataset.ranking)
    found["effects"] = partial(models.effects, campaign.effects)
    return found


def drawings(outcome: StudyOutcome | CampaignOutcome) -> Drawings:
    """The figures that these results have, by name."""
    found = _of_study(outcome) if isinstance(outcome, StudyOutcome) else _of_campaign(outcome)
    if any(model.front for model in searchers(outcome)):
        found["front"] = partial(models.fronts, outcome)
    found["confusion"] = partial(classes.confusion, outcome)
    return {name: styled()(draw) for name, draw in found.items()}


def figure(outcome: StudyOutcome | CampaignOutcome, name: str) -> Plot:
    known = drawings(outcome)
    if name not in known:
        raise InputError(f"These results have no figure '{name}'. {nearest(str(name), known)}")
    return known[name]()
