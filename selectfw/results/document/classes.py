"""What is known of the classes and the labels, to and from `results.json`."""

from collections.abc import Sequence

from selectfw.records.classes import (
    Bin,
    ClassRow,
    Detection,
    Place,
    Projections,
    PurityCut,
    Recovery,
    ReliabilityBin,
    RivalResult,
    Span,
    Stretch,
    Suspect,
    Tradeoff,
)
from selectfw.results.document import layout
from selectfw.results.document.basics import read_estimate, read_spread_out, spread_out


def _write_recovery(recovery: Recovery) -> layout.Recovery:
    completeness, completeness_low, completeness_high = spread_out(recovery.completeness)
    purity, purity_low, purity_high = spread_out(recovery.purity)
    return {
        "completeness": completeness,
        "completeness_low": completeness_low,
        "completeness_high": completeness_high,
        "purity": purity,
        "purity_low": purity_low,
        "purity_high": purity_high,
    }


def _read_recovery(stored: layout.Recovery) -> Recovery:
    return Recovery(
        read_spread_out(stored["completeness"], stored["completeness_low"], stored["completeness_high"]),
        read_spread_out(stored["purity"], stored["purity_low"], stored["purity_high"]),
    )


def write_class(row: ClassRow) -> layout.Class:
    return {"class": row.label, "rows": row.rows, **_write_recovery(row.recovery)}


def read_class(stored: layout.Class) -> ClassRow:
    return ClassRow(stored["class"], stored["rows"], _read_recovery(stored))


def write_bin(each: Bin, row: ClassRow) -> layout.Bin:
    span = each.span
    return {
        "column": each.column,
        "bin": each.name,
        "from": span.low if span else None,
        "to": span.high if span else None,
        "median": span.median if span else None,
        **write_class(row),
    }


def read_bins(stored: Sequence[layout.Bin], classes: int) -> list[Bin]:
    """A bin has a row for each class."""
    bins = []
    for start in range(0, len(stored), classes):
        first, rows = stored[start], stored[start : start + classes]
        low, high, median = first["from"], first["to"], first["median"]
        span = None if low is None or high is None or median is None else Span(low, high, median)
        bins.append(Bin(first["column"], first["bin"], span, [read_class(row) for row in rows]))
    return bins


def _write_detection(side: Detection) -> layout.Detection:
    _, low, high = spread_out(side.error)
    return {
        "error": side.error.value,
        "error_low": low,
        "error_high": high,
        **_write_recovery(side.recovery),
        "auc": side.auc,
    }


def _read_detection(stored: layout.Detection) -> Detection:
    error = read_estimate(stored["error"], (stored["error_low"], stored["error_high"]))
    return Detection(error, _read_recovery(stored), stored["auc"])


def write_rival(rival: RivalResult) -> layout.Rival:
    return {
        "column": rival.column,
        "class": rival.label,
        "threshold": rival.threshold,
        "rows": rival.rows,
        "rival": _write_detection(rival.rival),
        "model": _write_detection(rival.model),
        "p_value": rival.p_value,
    }


def read_rival(stored: layout.Rival) -> RivalResult:
    return RivalResult(
        column=stored["column"],
        label=stored["class"],
        threshold=stored["threshold"],
        rows=stored["rows"],
        rival=_read_detection(stored["rival"]),
        model=_read_detection(stored["model"]),
        p_value=stored["p_value"],
    )


def write_purity(cut: PurityCut) -> layout.Purity | layout.Unreached:
    where = cut.within
    within = layout.Stretch(column=where.column, low=where.low, high=where.high) if where else None
    if cut.threshold is None or cut.reached is None:
        return layout.Unreached(
            {"class": cut.label, "target": cut.target, "threshold": None, "checked": None, "within": within}
        )
    checked = _write_recovery(cut.checked) if cut.checked else None
    reached: layout.Purity = {
        "class": cut.label,
        "target": cut.target,
        "threshold": cut.threshold,
        "checked": checked,
        "within": within,
        **_write_recovery(cut.reached),
    }
    return reached


def read_purity(stored: layout.Purity | layout.Unreached) -> PurityCut:
    where = stored["within"]
    within = Stretch(where["column"], where["low"], where["high"]) if where else None
    if stored["threshold"] is None:
        return PurityCut(stored["class"], stored["target"], within=within)
    checked = _read_recovery(stored["checked"]) if stored["checked"] else None
    return PurityCut(stored["class"], stored["target"], stored["threshold"], _read_recovery(stored), checked, within)


def write_reliability(each: ReliabilityBin) -> layout.Reliability:
    _, low, high = spread_out(each.right)
    return {"rows": each.rows, "promised": each.promised, "right": each.right.value, "low": low, "high": high}


def read_reliability(stored: layout.Reliability) -> ReliabilityBin:
    right = read_estimate(stored["right"], (stored["low"], stored["high"]))
    return ReliabilityBin(stored["rows"], stored["promised"], right)


def write_tradeoff(curve: Tradeoff) -> layout.Tradeoff:
    return {
        "class": curve.label,
        "thresholds": list(curve.thresholds),
        "completeness": list(curve.completeness),
        "purity": list(curve.purity),
    }


def read_tradeoff(stored: layout.Tradeoff) -> Tradeoff:
    return Tradeoff(stored["class"], stored["thresholds"], stored["completeness"], stored["purity"])


def write_suspect(suspect: Suspect) -> layout.Suspect:
    row: layout.Suspect = {
        "id": suspect.id,
        "label": suspect.label,
        "predicted": suspect.predicted,
        "probability": suspect.probability,
        "agreement": suspect.agreement,
    }
    if place := suspect.place:
        row["file"] = place.file
        if place.is_column:
            row["column"] = place.number
        else:
            row["line"] = place.number
    return row


def read_suspect(stored: layout.Suspect) -> Suspect:
    place = None
    if "file" in stored:
        is_column = "column" in stored
        place = Place(stored["file"], stored["column"] if is_column else stored["line"], is_column)
    return Suspect(
        stored["id"], stored["label"], stored["predicted"], stored["probability"], stored["agreement"], place
    )


def write_projections(points: Projections) -> layout.Projections:
    return {
        "classes": list(points.classes),
        "canonical": {
            "features": points.canonical_features,
            "shares": list(points.canonical_shares),
            "points": [list(point) for point in points.canonical],
        },
        "pair": {
            "features": list(points.pair_features),
            "origin": points.pair_origin,
            "points": [list(point) for point in points.pair],
        },
    }


def read_projections(stored: layout.Projections) -> Projections:
    canonical, pair = stored["canonical"], stored["pair"]
    return Projections(
        classes=stored["classes"],
        canonical=canonical["points"],
        canonical_features=canonical["features"],
        canonical_shares=canonical["shares"],
        pair=pair["points"],
        pair_features=pair["features"],
        pair_origin=pair["origin"],
    )
