"""Brings the `results.json` of an earlier release to today's layout, one format at a time."""

import re
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _from_format_1(document: Json) -> None:
    _add_accounts_and_names(document)
    _add_plain_models(document)
    _add_signals_and_panels(document)
    _add_setup_and_profiles(document)


def _add_setup_and_profiles(document: Json) -> None:
    """Format 1 had neither. A subset was fixed if no search got beyond its start."""
    document |= {"setup": None, "titles": {}}
    document["data"]["rows_numbered"] = False
    searched = [model for model in document["models"] if model["path"]]
    has_choice = bool(searched) and len(document["data"]["features"]) > 1
    fixed = has_choice and all([step["action"] for step in model["path"]] == ["start"] for model in searched)
    document["method"] |= {"fixed": fixed, "kept": searched[0]["selected"] if fixed else []}
    for place, dataset in enumerate(document.get("datasets", [])):
        dataset |= {"criterion": None, "recoveries": [] if place else document["classes"]}
    if document["kind"] == "study":
        document |= {"distributions": [], "signal_map": None, "spectra": None}
        document["projections"]["pair"]["origin"] = None


def _add_signals_and_panels(document: Json) -> None:
    """Format 1 had none, and no intervals of gains."""
    document |= {"signals": [], "panels": []}
    document["method"]["panel_search"] = None
    if document["kind"] == "study":
        document["importance"] |= {"signal_threshold": None, "signal_stability": None}
        for row in document["ranking"]:
            row |= {"interval": None, "signal": None}
        for row in document["block_ranking"]:
            row["interval"] = None


def _add_plain_models(document: Json) -> None:
    """Format 1 had no average, calibration or short search, and only exact ties."""
    document["method"] |= {"ties": "exact", "least_loss": False, "calibrated": False, "average": False}
    for best in (document["best"], *(dataset["best"] for dataset in document.get("datasets", []))):
        best |= {"single": {key: best[key] for key in ("model", "classifier", "variant")}, "members": {}}
    for model in (*document["models"], *(model["all_features"] for model in document["models"])):
        if "reason" not in model:
            model |= {"shortlist": None, "search_rows": None}
    for row in document["comparison"]:
        row["log_loss"] = None
    if document["kind"] == "study":
        document |= {"reliability": [], "tradeoffs": []}
        document["importance"]["rows"] = None
        for cut in document["purity"]:
            cut["within"] = None


def _add_accounts_and_names(document: Json) -> None:
    """Format 1 had no account of the rows, no name for the group or the search, and no kinds of notes."""
    data, method = document["data"], document["method"]
    unused = {"no label": data["rows_unlabelled"], "a repeat of another row": data["rows"] - data["rows_counted"]}
    data["rows_read"] = data["rows"] + data["rows_unlabelled"]
    data["rows_left_out"] = [
        {"reason": reason, "count": count, "rows": []} for reason, count in unused.items() if count
    ]
    data |= {"group": None, "group_found": False}
    method["search_params"] = {}
    method["search_title"] = {
        "forward": "forward selection",
        "backward": "backward elimination",
        "stepwise": "floating stepwise selection",
        "exhaustive": "exhaustive search",
    }.get(method["search"])

    datasets = document.get("datasets", [])
    for dataset in datasets:
        dataset |= {"group": None, "group_found": False, "groups": None}
    winners = [document["best"], *(dataset["best"] for dataset in datasets)]
    for best in winners:
        best["random_folds"] = None
    for holder in (*winners, *document["models"], *(model["all_features"] for model in document["models"])):
        if test := holder.get("test"):
            test |= {"rows_read": test["rows"], "rows_left_out": []}

    wordings = {
        "failure": r"FAILED: ",
        "housekeeping": r"(^|: )(Missing values|Rows that repeat|Objects that are flagged|Rejected,)| had to leave ",
        "selection": r"^Selection ",
        "chance": r"(^|: )(No model beats|There are too few groups)",
    }
    document["note_kinds"] = [
        next((kind for kind, wording in wordings.items() if re.search(wording, note)), "caution")
        for note in document["notes"]
    ]


_STEPS: dict[int, Callable[[Json], None]] = {1: _from_format_1}
"""Each changes a document of that format, in place, into one of the next."""


def migrate(document: Json) -> None:
    while step := _STEPS.get(document["format"]):
        step(document)
        document["format"] += 1
