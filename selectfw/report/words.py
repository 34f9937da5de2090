"""Numbers and names, as the terminal and the report both write them."""

from collections.abc import Iterable, Mapping

from selectfw.data.account import Account
from selectfw.errors import listing
from selectfw.records.basics import Estimate, ModelId, Variant
from selectfw.records.classes import Stretch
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
    return f"{value:.2f}%" if 0 < value < 1 or 99 < value < 100 else f"{value:.1f}%"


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
