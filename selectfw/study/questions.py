"""The `report:` section, matched to the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from selectfw.errors import InputError, nearest
from selectfw.evaluation.rival import RivalScore
from selectfw.selection.sample import class_values
from selectfw.spec.base import SpecFault
from selectfw.spec.study import Report
from selectfw.study.rows import TrainingRows


@dataclass(frozen=True, eq=False)
class Questions:
    """Columns have a value for each training row."""

    bins: dict[str, "pd.Series[Any]"]
    rival: RivalScore | None
    purity: dict[int, float]
    purity_by: "pd.Series[Any] | None"


def _column(rows: TrainingRows, name: str, keys: tuple[str, ...]) -> "pd.Series[Any]":
    dataset = rows.dataset
    if levels := dataset.recipe.levels.get(name):
        dummies = dataset.X[rows.order][:, [dataset.features.index(dummy) for dummy in dataset.blocks[name]]]
        return pd.Series(dummies @ np.arange(1, len(levels)), name=name).map(dict(enumerate(levels)))
    names = [*dataset.features, *map(str, dataset.others.columns)]
    found = name if name in names else next((each for each in names if each.casefold() == name.casefold()), None)
    if found is None:
        raise SpecFault(keys, f"the data has no column '{name}'. {nearest(name, names)}")
    values = dataset.X[:, names.index(found)] if found in dataset.features else dataset.others[found].to_numpy()
    return pd.Series(values[rows.order], name=found).infer_objects()


def _class(rows: TrainingRows, label: str, keys: tuple[str, ...]) -> int:
    try:
        return int(np.nanargmax(class_values({label: 1}, rows.dataset.classes, "this")))
    except InputError as error:
        raise SpecFault(keys, str(error)) from None


def questions(report: Report, rows: TrainingRows) -> Questions:
    extraction = rows.dataset.extraction
    names = report.bins or ([extraction.brightness] if extraction and extraction.brightness else [])
    columns = [_column(rows, name, ("report", "bins")) for name in names]
    rival = None
    if report.rival:
        keys = ("report", "rival", "column")
        scores = _column(rows, report.rival.column, keys)
        if not pd.api.types.is_numeric_dtype(scores) or scores.isna().all():
            raise SpecFault(keys, f"the column '{scores.name}' has no numbers. Name a column of scores.")
        target = _class(rows, report.rival.label, ("report", "rival", "class"))
        label = rows.dataset.classes[target]
        rival = RivalScore(str(scores.name), scores.to_numpy(np.float64), target, label, report.rival.threshold)
    purity = {_class(rows, label, ("report", "purity", label)): value for label, value in report.purity.items()}
    return Questions({str(column.name): column for column in columns}, rival, purity, _purity_by(report, rows))


def _purity_by(report: Report, rows: TrainingRows) -> "pd.Series[Any] | None":
    if report.purity_by is None:
        return None
    keys = ("report", "purity_by")
    if not report.purity:
        raise SpecFault(keys, "it needs a wanted purity. Add one, as in purity: {star: 0.99}.")
    column = _column(rows, report.purity_by, keys)
    if not pd.api.types.is_numeric_dtype(column) or column.isna().all():
        raise SpecFault(keys, f"the column '{column.name}' has no numbers. Name one such as a magnitude.")
    return column
