"""What the answer, the page and the figures work out from an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log10

from selectfw.data.spectrum import COUNTED, Spectrum
from selectfw.evaluation.statistics import LEVEL
from selectfw.plugin import Params
from selectfw.records.basics import Variant
from selectfw.records.campaign import CampaignOutcome, LeaderRow, Standings, StudyId
from selectfw.records.features import FeatureRow, RankingRow
from selectfw.records.models import ComparisonRow, FittedModel
from selectfw.records.panels import Panel
from selectfw.records.profiles import Axis
from selectfw.records.study import Outcome, StudyOutcome
from selectfw.report.words import CRITERIA

NAMED_SIGNALS = 4
"""How many the answer names."""
CLASSES_WITH_SPREAD = 10
"""With more, the spread of their spectra would hide the means."""


@dataclass(frozen=True)
class Placing:
    """Where a study stands in its campaign."""

    dataset: Standings
    row: LeaderRow


def selections(outcome: Outcome) -> list[FittedModel]:
    """The models on a selected subset."""
    return [model for model in outcome.fitted.values() if model.id.variant is Variant.SELECTED]


def searchers(outcome: Outcome) -> list[FittedModel]:
    """Those of them that chose it themselves."""
    return [] if outcome.method.fixed else [model for model in selections(outcome) if not model.subset_from]


def best_selection(outcome: Outcome) -> FittedModel | None:
    """The best classifier's model on a subset, even if it does better on all features."""
    return next((model for model in selections(outcome) if model.id.classifier == outcome.best.single.classifier), None)


def competitors(outcome: StudyOutcome | CampaignOutcome) -> int:
    """Among how many models the best was picked."""
    if isinstance(outcome, CampaignOutcome):
        return outcome.datasets[0].chosen_among or 1
    return len(outcome.fitted) + outcome.method.average


def compares_in_other_mix(study: StudyOutcome) -> bool:
    """Whether its models are compared by their error, but not in the table's mix of classes."""
    errors = [(row.criterion, row.nested_error.value) for row in study.comparison if row.nested_error]
    return study.method.criterion == "error" and any(abs(weighed - plain) > 1e-9 for weighed, plain in errors)


def dropped_from(study: StudyOutcome) -> FittedModel | None:
    """The model from whose features each was dropped in turn. Of very many, only a selected subset's are."""
    dropped = {row.name for row in study.ranking if row.error_when_dropped is not None}
    selected = best_selection(study)
    if not dropped:
        return None
    return selected if selected and dropped <= set(selected.features) else study.fitted[study.best.single]


def has_intervals(rows: Sequence[RankingRow]) -> bool:
    return any(row.gain and row.gain.interval for row in rows)


def tested_need(study: StudyOutcome) -> bool:
    return any(row.above_noise and row.needed is not None for row in study.signals)


def in_effect(outcome: Outcome, label: str, params: Params) -> Params:
    """Those of a classifier's parameters that the others' values do not make idle."""
    entries = outcome.setup.classifiers if outcome.setup else ()
    conditions = next((each.conditions for each in entries if each.label == label), {})
    return {
        name: value
        for name, value in params.items()
        if all(params.get(other, wanted) == wanted for other, wanted in conditions.get(name, {}).items())
    }


def blocks_are_families(study: StudyOutcome) -> bool:
    definitions = study.data.definitions
    members = [(block, definitions.get(name)) for block, names in study.data.blocks.items() for name in names]
    return all(about and about.family == block for block, about in members)


def in_blocks(outcome: Outcome, features: Sequence[str]) -> list[str]:
    """A subset as its search saw it, with a block's name for its features."""
    blocks, present = outcome.data.blocks if outcome.method.blocks else {}, set(features)
    owners = {column: name for name, columns in blocks.items() if present.issuperset(columns) for column in columns}
    return list(dict.fromkeys(owners.get(name, name) for name in features))


def rule_digits(study: StudyOutcome, panel: Panel) -> int:
    """How many keep its scores right to about a thousandth. Features that lie far from 0 have large terms."""
    reach = {each.feature: max(abs(each.low), abs(each.high)) for each in study.distributions}
    terms = [abs(score.intercept) for score in panel.rule]
    terms += [abs(weight) * reach.get(name, 0) for score in panel.rule for name, weight in score.weights.items()]
    return min(3 + ceil(log10(max(*terms, 100))), 17)


def placed_by(dataset: Standings) -> str:
    """What orders a data set's studies, in words. Empty if that is their plain error."""
    if dataset.criterion is None or (dataset.criterion == "error" and not dataset.in_other_mix):
        return ""
    return CRITERIA[dataset.criterion] + (" in the priors’ mix" if dataset.in_other_mix else "")


def first_panel(panels: Sequence[Panel]) -> Panel:
    """The one to show until the reader picks another."""
    return min(panels, key=lambda panel: (not panel.recommended, not panel.asked, panel.criterion))


def purity_column(study: StudyOutcome) -> str | None:
    """The one in whose ranges thresholds were set apart, if it had the rows for more than one range."""
    return next((cut.within.column for cut in study.purity if cut.within and cut.within.high is not None), None)


def plain_axis(bands: Spectrum) -> Axis:
    """Going by the names alone. Bare numbers may be wavelengths, wavenumbers or something else."""
    if bands.unit or bands.quantity in (COUNTED, "band"):
        return Axis(bands.quantity, bands.unit)
    return Axis("position in the spectrum", "")


def tied(dataset: Standings) -> list[LeaderRow]:
    """The first study, and those that no test tells from it or, without tests, that have the same error."""
    first, *others = dataset.leaderboard
    if first.leader.nested_error:
        return [first, *(row for row in others if row.p_value is not None and row.p_value >= LEVEL)]
    return [first, *(row for row in others if row.leader.error == first.leader.error)]


def own_settings(dataset: Standings, study: StudyId) -> dict[str, str]:
    """Those in which it differs from another study of its data set."""
    others = [row.study.settings for row in dataset.leaderboard]
    return {key: value for key, value in study.settings.items() if any(its[key] != value for its in others)}


def families(study: StudyOutcome) -> list[ComparisonRow]:
    """The comparison's rows for each family of features alone, best first."""
    rows = [row for row in study.comparison if row.model.variant is Variant.FAMILY]
    return sorted(rows, key=lambda row: row.criterion)


def replaceable(study: StudyOutcome) -> list[FeatureRow]:
    """The features that have stand-ins, without those that are named as a better feature's stand-in."""
    rows, named = [], set[str]()
    for row in study.ranking:
        if row.stand_ins and row.name not in named:
            rows.append(row)
            named.update(row.stand_ins)
    return rows


def numbered(name: str, index: int) -> str:
    """The name of one of several figures of a kind: bins, bins_2, bins_3."""
    return f"{name}_{index + 1}" if index else name
