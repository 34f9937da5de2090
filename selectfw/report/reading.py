"""What both the page and the figures work out from an outcome."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from selectfw.records.basics import Variant
from selectfw.records.features import FeatureRow
from selectfw.records.models import ComparisonRow, FittedModel
from selectfw.records.study import Outcome, StudyOutcome

_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d+)?")
_FEWEST_BANDS = 5
_FEWEST_COUNTED = 40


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


@dataclass(frozen=True)
class Spectrum:
    places: dict[str, float]
    """The features that lie along the axis, in its order."""
    quantity: str
    unit: str


def spectrum(names: Sequence[str]) -> Spectrum | None:
    """The axis of the features, if most of their names are numbers in order, such as nm1100 or 1100 cm-1."""
    series: dict[str, dict[str, float]] = {"": {}}
    for name in names:
        if number := max(_NUMBER.findall(name), key=len, default=""):
            series.setdefault(name.replace(number, " ", 1).lower(), {})[name] = float(number.replace(",", "."))
    rest, places = max(series.items(), key=lambda each: len(each[1]))
    steps = {after - before for before, after in pairwise(places.values())}
    if len(places) < max(_FEWEST_BANDS, 0.8 * len(names)) or min(steps) <= 0 <= max(steps):
        return None
    if steps == {1} and min(places.values()) <= 1:
        # x1, x2, x3 only count the columns, which is worth a plot only where bars cannot show them all.
        return Spectrum(places, "column number", "") if len(places) > _FEWEST_COUNTED else None
    if re.search(r"cm\^?[-−⁻][1¹]", rest):
        return Spectrum(places, "wavenumber", "cm⁻¹")
    unit = re.search(r"(?<![a-z])(nm|um|µm|μm)(?![a-z])", rest)
    return Spectrum(places, "wavelength", unit[0] if unit else "")
