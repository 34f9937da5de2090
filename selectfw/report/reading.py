"""What both the page and the figures work out from an outcome."""

from selectfw.records.basics import Variant
from selectfw.records.features import FeatureRow
from selectfw.records.models import ComparisonRow, FittedModel
from selectfw.records.study import Outcome, StudyOutcome


def selections(outcome: Outcome) -> list[FittedModel]:
    """The models on a selected subset."""
    return [model for model in outcome.fitted.values() if model.id.variant is Variant.SELECTED]


def searchers(outcome: Outcome) -> list[FittedModel]:
    """Those of them that chose it themselves."""
    return [model for model in selections(outcome) if not model.subset_from]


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
