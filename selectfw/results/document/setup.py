"""What a study ran on, and how, to and from `results.json`."""

from selectfw.data.dataset import SetAside
from selectfw.data.images.extraction import Definition
from selectfw.records.data import DataSummary, Grouping, MethodSummary
from selectfw.records.setup import ClassifierSetup, Filled, PluginUse, Setup
from selectfw.results.document import layout
from selectfw.results.document.basics import read_account, write_left_out


def write_groups(grouping: Grouping | None) -> layout.Groups:
    if grouping is None:
        return {"group": None, "group_found": False, "groups": None}
    return {"group": grouping.column, "group_found": grouping.found, "groups": grouping.count}


def read_grouping(stored: layout.Groups) -> Grouping | None:
    return Grouping(stored["group"], stored["groups"], stored["group_found"]) if stored["groups"] else None


def write_data(data: DataSummary) -> layout.Data:
    return {
        "source": data.source,
        "hash": data.hash,
        "rows": data.rows,
        "rows_counted": data.account.used,
        "rows_unlabelled": data.unlabelled,
        "rows_numbered": data.numbered,
        "rows_read": data.account.read,
        "rows_left_out": write_left_out(data.account),
        **write_groups(data.grouping),
        "classes": dict(data.classes),
        "features": list(data.features),
        "set_aside": [{"column": each.column, "reason": each.reason} for each in data.set_aside],
        "guesses": list(data.guesses),
        "definitions": {
            name: {"family": each.family, "unit": each.unit, "text": each.text}
            for name, each in data.definitions.items()
        },
        "blocks": {name: list(columns) for name, columns in data.blocks.items()},
    }


def read_data(stored: layout.Data) -> DataSummary:
    return DataSummary(
        source=stored["source"],
        hash=stored["hash"],
        classes=stored["classes"],
        unlabelled=stored["rows_unlabelled"],
        numbered=stored["rows_numbered"],
        account=read_account(stored["rows_read"], stored["rows_counted"], stored["rows_left_out"]),
        grouping=read_grouping(stored),
        features=stored["features"],
        set_aside=[SetAside(**row) for row in stored["set_aside"]],
        guesses=stored["guesses"],
        definitions={name: Definition(**row) for name, row in stored["definitions"].items()},
        blocks=stored["blocks"],
    )


def write_method(method: MethodSummary) -> layout.Method:
    return {
        "search": method.search,
        "search_params": dict(method.search_params),
        "search_title": method.search_title,
        "kept": list(method.kept),
        "fixed": method.fixed,
        "criterion": method.criterion,
        "ties": method.ties,
        "least_loss": method.least_loss,
        "calibrated": method.calibrated,
        "average": method.average,
        "priors": method.priors if isinstance(method.priors, str) else dict(method.priors),
        "transforms": list(method.transforms),
        "extractors": list(method.extractors),
        "blocks": method.blocks,
        "panel_search": method.panel_search,
        "trials": method.trials,
        "joint": method.joint,
        "folds": method.folds,
        "repeats": method.repeats,
    }


def _write_classifier_setup(each: ClassifierSetup) -> layout.ClassifierSetup:
    return {
        "label": each.label,
        "fixed": dict(each.fixed),
        "conditions": {name: dict(values) for name, values in each.conditions.items()},
        "priors": each.priors if each.priors is None or isinstance(each.priors, str) else dict(each.priors),
        "scaled": each.scaled,
    }


def _write_use(use: PluginUse) -> layout.PluginUse:
    return {"name": use.name, "params": dict(use.params)}


def write_setup(setup: Setup) -> layout.Setup:
    filled = setup.filled
    return {
        "classifiers": [_write_classifier_setup(each) for each in setup.classifiers],
        "lenders": list(setup.lenders),
        "extractors": [_write_use(use) for use in setup.extractors],
        "transforms": [_write_use(use) for use in setup.transforms],
        "filled": {
            "by_median": filled.by_median,
            "by_regression": filled.by_regression,
            "matched": filled.matched,
            "wild": filled.wild,
            "by_drawing": filled.by_drawing,
            "after_transforms": filled.after_transforms,
        },
        "classes_in_one_group": list(setup.classes_in_one_group),
        "max_features": setup.max_features,
        "choose": setup.choose,
        "costs": None if setup.costs is None else [list(row) for row in setup.costs],
    }


def _read_filled(stored: layout.Filled) -> Filled:
    return Filled(
        by_median=stored["by_median"],
        by_regression=stored.get("by_regression", 0),
        matched=stored.get("matched", 0),
        wild=stored.get("wild", 0),
        by_drawing=stored["by_drawing"],
        after_transforms=stored["after_transforms"],
    )


def read_setup(stored: layout.Setup) -> Setup:
    return Setup(
        classifiers=[ClassifierSetup(**row) for row in stored["classifiers"]],
        lenders=stored["lenders"],
        extractors=[PluginUse(**row) for row in stored["extractors"]],
        transforms=[PluginUse(**row) for row in stored["transforms"]],
        filled=_read_filled(stored["filled"]),
        classes_in_one_group=stored["classes_in_one_group"],
        max_features=stored["max_features"],
        choose=stored["choose"],
        costs=stored["costs"],
    )
