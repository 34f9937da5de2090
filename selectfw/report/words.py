"""Numbers and names, as the terminal and the report both write them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import floor, log10

from selectfw.data.account import Account
from selectfw.errors import listing
from selectfw.records.basics import Estimate, ModelId, Variant
from selectfw.records.classes import Place, Stretch
from selectfw.records.data import CriterionName

CRITERIA: Mapping[CriterionName, str] = {
    "error": "error",
    "balanced_error": "balanced error",
    "brier": "Brier score",
    "cost": "mean cost",
}


def percent(share: Estimate | float | None) -> str:
    if share is None:
        return "–"
    value = 100 * (share.value if isinstance(share, Estimate) else share)
    # What is neither none nor all must not be rounded to either.
    gap = round(min(value, 100 - value), 9)
    digits = max(2, -floor(log10(gap))) if 0 < gap < 1 else 1
    return f"{value:.{digits}f}%"


def whole_percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def yes_or_no(verdict: bool | None) -> str:
    return "–" if verdict is None else "yes" if verdict else "no"


def loss(value: float, criterion: CriterionName) -> str:
    return percent(value) if criterion in ("error", "balanced_error") else f"{value:.3g}"


def with_interval(share: Estimate | None) -> str:
    """7.5% (6.8% to 8.1%)"""
    if share is None or share.interval is None:
        return percent(share)
    return f"{percent(share.value)} ({percent(share.interval.low)} to {percent(share.interval.high)})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def studies(count: int) -> str:
    return f"{count:,} {'study' if count == 1 else 'studies'}"


def spoken(names: Iterable[object]) -> str:
    """a, b and c"""
    *first, last = names
    return f"{listing(first, 20)} and {last}" if first else str(last)


def account(rows: Account) -> str:
    reasons = "; ".join(f"{kind.count:,}: {kind.reason}" for kind in rows.left_out)
    rest = f", and {rows.read - rows.used:,} left out ({reasons})" if rows.left_out else ""
    return f"{counted(rows.read, 'row')} read: {rows.used:,} used{rest}."


def model_title(model: ModelId, brief: bool = False) -> str:
    """Such as `lda on all features`."""
    match model.variant:
        case Variant.ALL:
            return f"{model.classifier} on {'all' if brief else 'all features'}"
        case Variant.SINGLE:
            return f"{model.classifier} on {'one' if brief else 'the best single feature'}"
        case Variant.FAMILY:
            return f"{model.classifier} on {model.family} alone"
        case Variant.PANEL:
            return f"{model.classifier} on a panel of {model.size}"
        case Variant.AVERAGE if not brief:
            return "the average of the leading models"
        case _:
            return model.name


def spelt_out(model: ModelId | str, titles: Mapping[str, str]) -> str:
    """A model, or a classifier by its label, as in `linear discriminant analysis on all features`."""
    if isinstance(model, str):
        return titles.get(model, model)
    return model_title(replace(model, classifier=titles.get(model.classifier, model.classifier)))


def in_full(model: ModelId, titles: Mapping[str, str]) -> str:
    """The same, where a classifier's two models must be told apart."""
    return spelt_out(model, titles) + " on a subset" * (model.variant is Variant.SELECTED)


def place(where: Place) -> str:
    """`line 9`, or `column 28 (AB)` with the letters that a spreadsheet shows."""
    if not where.is_column:
        return f"line {where.number}"
    letters, rest = "", where.number
    while rest:
        rest, letter = divmod(rest - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"column {where.number} ({letters})"


def setting_name(key: str) -> str:
    """A spec's key in words: `max features` for selection.max_features, `knn metric` for classifiers.knn.metric."""
    section, *rest = key.split(".")
    is_plain = rest and section in ("selection", "validation", "classifiers", "extractors", "transforms")
    return " ".join(rest if is_plain else [section, *rest]).replace("_", " ")


def choices(varied: Mapping[str, str]) -> str:
    """`search: forward; criterion: brier`"""
    return "; ".join(f"{setting_name(key)}: {value}" for key, value in varied.items())


def stretch(within: Stretch | None) -> str:
    """Such as ` where 18.2 ≤ r < 19.5`, to follow a class."""
    if within is None or (within.low is None and within.high is None):
        return ""
    if within.high is None:
        return f" where {within.column} ≥ {within.low:.12g}"
    low = "" if within.low is None else f"{within.low:.12g} ≤ "
    return f" where {low}{within.column} < {within.high:.12g}"


def settings(params: Mapping[str, object]) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}" for name, value in params.items()
    )


def duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")
