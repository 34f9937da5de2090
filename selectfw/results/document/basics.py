"""What all parts are made of, to and from `results.json`."""

from collections.abc import Sequence

from selectfw.data.account import Account, LeftOut, Reason
from selectfw.records.basics import Estimate, Interval, ModelId, Setback, Variant
from selectfw.results.document import layout


def write_left_out(account: Account) -> list[layout.LeftOut]:
    return [{"reason": kind.reason.value, "count": kind.count, "rows": list(kind.rows)} for kind in account.left_out]


def read_account(read: int, used: int, left_out: Sequence[layout.LeftOut]) -> Account:
    return Account(
        read, used, tuple(LeftOut(Reason(row["reason"]), row["count"], tuple(row["rows"])) for row in left_out)
    )


def write_identity(model: ModelId) -> layout.Identity:
    variant = f"family {model.family}" if model.variant is Variant.FAMILY else model.variant.value
    return {"model": model.name, "classifier": model.classifier or None, "variant": variant}


def read_identity(stored: layout.Identity) -> ModelId:
    variant, _, family = stored["variant"].partition(" ")
    return ModelId(stored["classifier"] or "", Variant(variant), family)


def write_interval(estimate: Estimate) -> list[float] | None:
    return [estimate.interval.low, estimate.interval.high] if estimate.interval else None


def read_estimate(value: float, ends: Sequence[float | None] | None) -> Estimate:
    low, high = ends or (None, None)
    return Estimate(value, None if low is None or high is None else Interval(low, high))


def spread_out(estimate: Estimate | None) -> tuple[float | None, float | None, float | None]:
    """The value, and the ends of its interval."""
    if estimate is None:
        return None, None, None
    if estimate.interval is None:
        return estimate.value, None, None
    return estimate.value, estimate.interval.low, estimate.interval.high


def read_spread_out(value: float | None, low: float | None, high: float | None) -> Estimate | None:
    return None if value is None else read_estimate(value, (low, high))


def write_setback(setback: Setback) -> layout.Setback:
    if setback.study is None:
        return {"model": setback.part, "reason": setback.reason}
    return {"study": setback.study, "model": setback.part, "reason": setback.reason}


def read_setback(stored: layout.Setback) -> Setback:
    return Setback(stored["model"], stored["reason"], stored.get("study"))
