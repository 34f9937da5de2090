"""The CSV tables, which have the rows of `results.json`."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from selectfw.records.campaign import CampaignOutcome
from selectfw.records.models import FittedModel
from selectfw.records.study import StudyOutcome
from selectfw.results.document import layout
from selectfw.results.document.models import write_point, write_step, write_trial

Row = Mapping[str, object]

NAMES = (
    "ranking",
    "signals",
    "panels",
    "rules",
    "comparison",
    "path",
    "blocks",
    "classes",
    "bins",
    "suspects",
    "trials",
    "front",
    "leaderboard",
    "effects",
)
EMPTY_PATH = ("classifier", "variant", "step")
"""The columns of `path.csv`, which is written even where no search ran."""
_SPREAD = {"gain_by_class": "gain_in_", "params": "param_"}
"""Keys that become a column for each of their own keys, with the start of those columns' names."""
_APART = {*_SPREAD, "interval", "signal", "rule"}
"""Keys that do not become a column where they stand."""


def tables_of(outcome: StudyOutcome | CampaignOutcome, document: layout.Document) -> dict[str, pd.DataFrame]:
    """Each of `NAMES`, from an outcome and its document. A table is empty where the outcome has nothing to say."""
    models = list(outcome.fitted.values())
    rows: dict[str, Sequence[Row]] = {
        "ranking": document["ranking"],
        "signals": document["signals"],
        "panels": document["panels"],
        "rules": [row for panel in document["panels"] for row in _rule(panel)],
        "comparison": document["comparison"],
        "classes": document["classes"],
        "path": [row for model in models for row in _numbered(model, _path(model))],
        "trials": [row for model in models for row in _numbered(model, [write_trial(each) for each in model.trials])],
        "front": [row for model in models for row in _numbered(model, [write_point(each) for each in model.front])],
    }
    if document["kind"] == "study":
        rows |= {"blocks": document["block_ranking"], "bins": document["bins"], "suspects": document["suspects"]}
    else:
        rows |= {"leaderboard": document["leaderboard"], "effects": document["effects"]}
    return {name: pd.DataFrame([_flat(row) for row in rows.get(name, ())]) for name in NAMES}


def _rule(panel: layout.Panel) -> Iterator[Row]:
    """A row for each term of each class's score. The intercept's has no feature."""
    place = {key: value for key, value in panel.items() if key in ("dataset", "study", "size")}
    for score in panel["rule"]:
        for feature, weight in {"": score["intercept"], **score["weights"]}.items():
            yield {**place, "class": score["class"], "feature": feature, "weight": weight}


def _path(model: FittedModel) -> list[Row]:
    return [{**write_step(step), "stopped": model.stopped if step is model.path[-1] else ""} for step in model.path]


def _numbered(model: FittedModel, rows: Sequence[Row]) -> Iterator[Row]:
    for step, row in enumerate(rows, 1):
        yield {"classifier": model.id.classifier, "variant": model.id.variant.value, "step": step, **row}


def _flat(row: Row) -> dict[str, object]:
    """Mappings become columns, an interval becomes `low` and `high`, and lists become text."""
    cells = {key: value for key, value in row.items() if key not in _APART}
    for key, start in _SPREAD.items():
        if isinstance(inner := row.get(key), dict):
            cells |= {start + name: value for name, value in inner.items()}
    if "interval" in row:
        cells["low"], cells["high"] = row["interval"] if isinstance(row["interval"], list) else (None, None)
    if "signal" in row:
        cells["signal"] = row["signal"]
    return {key: "; ".join(map(str, value)) if isinstance(value, list) else value for key, value in cells.items()}
