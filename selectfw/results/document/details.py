"""The setup and the profiles, to and from their part of `results.json`."""

from selectfw.records.profiles import Axis, Distribution, SignalMap, Spectra
from selectfw.records.setup import ClassifierSetup, Filled, PluginUse, Setup
from selectfw.results.document import layout


def _classifier_row(each: ClassifierSetup) -> layout.ClassifierSetup:
    return {
        "label": each.label,
        "fixed": dict(each.fixed),
        "conditions": {name: dict(values) for name, values in each.conditions.items()},
        "priors": each.priors if each.priors is None or isinstance(each.priors, str) else dict(each.priors),
        "scaled": each.scaled,
    }


def _use_row(use: PluginUse) -> layout.PluginUse:
    return {"name": use.name, "params": dict(use.params)}


def write_setup(setup: Setup) -> layout.Setup:
    filled = setup.filled
    return {
        "classifiers": [_classifier_row(each) for each in setup.classifiers],
        "lenders": list(setup.lenders),
        "extractors": [_use_row(use) for use in setup.extractors],
        "transforms": [_use_row(use) for use in setup.transforms],
        "filled": {
            "by_median": filled.by_median,
            "by_drawing": filled.by_drawing,
            "after_transforms": filled.after_transforms,
        },
        "classes_in_one_group": list(setup.classes_in_one_group),
        "max_features": setup.max_features,
        "choose": setup.choose,
        "costs": None if setup.costs is None else [list(row) for row in setup.costs],
    }


def read_setup(stored: layout.Setup) -> Setup:
    return Setup(
        classifiers=[ClassifierSetup(**row) for row in stored["classifiers"]],
        lenders=stored["lenders"],
        extractors=[PluginUse(**row) for row in stored["extractors"]],
        transforms=[PluginUse(**row) for row in stored["transforms"]],
        filled=Filled(**stored["filled"]),
        classes_in_one_group=stored["classes_in_one_group"],
        max_features=stored["max_features"],
        choose=stored["choose"],
        costs=stored["costs"],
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
