"""The rankings, the panels and the profiles, to and from `results.json`."""

from selectfw.records.basics import Estimate
from selectfw.records.features import BlockRow, FeatureRow, Gain, RankingSummary, Signal
from selectfw.records.panels import ClassScore, Panel
from selectfw.records.profiles import Axis, Distribution, SignalMap, Spectra
from selectfw.results.document import layout
from selectfw.results.document.basics import read_estimate, write_interval


def _write_gain(gain: Gain | None) -> layout.Gain:
    if gain is None:
        return {"importance": None, "standard_error": None, "above_noise": None, "gain_by_class": None}
    return {
        "importance": gain.value,
        "standard_error": gain.standard_error,
        "above_noise": gain.above_noise,
        "gain_by_class": dict(gain.by_class),
    }


def _read_gain(stored: layout.Feature | layout.Block | layout.Signal) -> Gain | None:
    value, error, by_class = stored["importance"], stored["standard_error"], stored["gain_by_class"]
    if value is None or error is None or by_class is None:
        return None
    return Gain(value, error, read_estimate(value, stored["interval"]).interval, bool(stored["above_noise"]), by_class)


def _write_gain_interval(gain: Gain | None) -> list[float] | None:
    return write_interval(Estimate(gain.value, gain.interval)) if gain else None


def write_feature(row: FeatureRow) -> layout.Feature:
    return {
        "rank": row.rank,
        "feature": row.name,
        **_write_gain(row.gain),
        "selection_frequency": row.selection_frequency,
        "selected": row.selected,
        "agreement": row.agreement,
        "error_alone": row.error_alone,
        "error_when_dropped": row.error_when_dropped,
        "brier_when_dropped": row.brier_when_dropped,
        "stand_ins": list(row.stand_ins),
        "interval": _write_gain_interval(row.gain),
        "signal": row.signal,
    }


def read_feature(stored: layout.Feature) -> FeatureRow:
    return FeatureRow(
        rank=stored["rank"],
        name=stored["feature"],
        gain=_read_gain(stored),
        selection_frequency=stored["selection_frequency"],
        selected=stored["selected"],
        agreement=stored["agreement"],
        error_alone=stored["error_alone"],
        error_when_dropped=stored["error_when_dropped"],
        brier_when_dropped=stored["brier_when_dropped"],
        stand_ins=stored["stand_ins"],
        signal=stored["signal"],
    )


def write_signal(row: Signal) -> layout.Signal:
    return {
        "rank": row.rank,
        "name": row.name,
        "features": list(row.features),
        **_write_gain(row.gain),
        "interval": _write_gain_interval(row.gain),
        "needed": row.needed,
        "selection_frequency": row.selection_frequency,
    }


def read_signal(stored: layout.Signal) -> Signal:
    return Signal(
        rank=stored["rank"],
        name=stored["name"],
        gain=_read_gain(stored),
        selection_frequency=stored["selection_frequency"],
        features=stored["features"],
        needed=stored["needed"],
    )


def write_block(row: BlockRow) -> layout.Block:
    return {
        "rank": row.rank,
        "block": row.name,
        "features": row.features,
        **_write_gain(row.gain),
        "selection_frequency": row.selection_frequency,
        "interval": _write_gain_interval(row.gain),
    }


def read_block(stored: layout.Block) -> BlockRow:
    return BlockRow(
        stored["rank"], stored["block"], _read_gain(stored), stored["selection_frequency"], stored["features"]
    )


def write_importance(about: RankingSummary) -> layout.Importance:
    return {
        "classifier": about.classifier,
        "params": dict(about.params),
        "threshold": about.threshold,
        "block_threshold": about.block_threshold,
        "signal_threshold": about.signal_threshold,
        "subsets": about.subsets,
        "max_size": about.max_size,
        "rows": about.rows,
        "stability": about.stability,
        "signal_stability": about.signal_stability,
    }


def write_panel(panel: Panel) -> layout.Panel:
    return {
        "size": panel.size,
        "features": list(panel.features),
        "model": panel.classifier,
        "error": panel.error.value,
        "interval": write_interval(panel.error),
        "recommended": panel.recommended,
        "asked": panel.asked,
        "criterion": panel.criterion,
        "stability": panel.stability,
        "signal_stability": panel.signal_stability,
        "made_from": panel.made_from,
        "columns": list(panel.columns),
        "rule": [
            {"class": each.label, "intercept": each.intercept, "weights": dict(each.weights)} for each in panel.rule
        ],
    }


def read_panel(stored: layout.Panel) -> Panel:
    return Panel(
        size=stored["size"],
        features=stored["features"],
        classifier=stored["model"],
        error=read_estimate(stored["error"], stored["interval"]),
        criterion=stored["criterion"],
        recommended=stored["recommended"],
        asked=stored["asked"],
        stability=stored["stability"],
        signal_stability=stored["signal_stability"],
        rule=[ClassScore(each["class"], each["intercept"], each["weights"]) for each in stored["rule"]],
        made_from=stored["made_from"],
        columns=stored.get("columns", []),
    )


def write_distribution(each: Distribution) -> layout.Distribution:
    return {
        "feature": each.feature,
        "low": each.low,
        "high": each.high,
        "counts": each.counts,
        "medians": list(each.medians),
    }


def write_signal_map(found: SignalMap) -> layout.SignalMap:
    return {"features": list(found.features), "likeness": [list(row) for row in found.likeness]}


def write_spectra(spectra: Spectra) -> layout.Spectra:
    return {
        "quantity": spectra.axis.quantity,
        "unit": spectra.axis.unit,
        "places": list(spectra.places),
        "means": [list(row) for row in spectra.means],
        "deviations": [list(row) for row in spectra.deviations],
    }


def read_spectra(stored: layout.Spectra) -> Spectra:
    return Spectra(Axis(stored["quantity"], stored["unit"]), stored["places"], stored["means"], stored["deviations"])
