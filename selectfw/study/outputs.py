"""The predictions of a finished study, and its files."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.images import write_files
from selectfw.files.csv import write_csv
from selectfw.plugin import Floats, Ints
from selectfw.procedure.territory import FAR
from selectfw.records.study import StudyOutcome
from selectfw.report.derived import Placing
from selectfw.report.remarks import part_title
from selectfw.results import model_file
from selectfw.results.files import write_results
from selectfw.results.predictions import prediction_table
from selectfw.spec.resolve import as_yaml, written
from selectfw.study.plan import Plan
from selectfw.study.saved import stored_models
from selectfw.study.stages import Findings


def _in_file_order(plan: Plan, of_training_rows: Floats, of_unlabelled: Floats) -> Floats:
    """For every row of the data. One that repeats another has that one's."""
    dataset, labelled = plan.dataset, plan.dataset.y >= 0
    values = np.empty((len(labelled), *of_training_rows.shape[1:]))
    values[plan.rows.order] = of_training_rows
    values[labelled] = values[dataset.original[labelled]]
    values[~labelled] = of_unlabelled
    return values


def _labels(classes: Sequence[str], y: Ints) -> NDArray[np.object_]:
    """A row without one gets an empty text."""
    return np.array([*classes, ""], dtype=object)[y]


def predictions_of(plan: Plan, found: Findings) -> pd.DataFrame:
    dataset, best, territories = plan.dataset, found.winner.answers, plan.territories
    is_unlabelled = dataset.y < 0
    unlabelled = dataset.X[is_unlabelled]
    is_empty = np.isnan(unlabelled).all(axis=1, keepdims=True)
    probabilities = _in_file_order(plan, best.probabilities, np.where(is_empty, np.nan, best.unseen[: len(unlabelled)]))
    typicality = _in_file_order(plan, territories.of_training_rows(), territories.of_new_rows(unlabelled))
    sources = np.array(["outer fold" if plan.held else "leave-one-out", "final model"], dtype=object)
    return prediction_table(dataset.ids, probabilities, dataset.classes, best.answering).assign(
        label=_labels(dataset.classes, dataset.y),
        source=sources[is_unlabelled.astype(np.int8)],
        far=typicality < FAR,
        typicality=typicality,
    )


def write_study(outcome: StudyOutcome, predictions: pd.DataFrame, plan: Plan, found: Findings, folder: Path) -> None:
    """All files but the report and those of the images."""
    folder.mkdir(parents=True, exist_ok=True)
    write_results(outcome, predictions, folder)
    (folder / "spec.yaml").write_text(as_yaml(written(plan.spec)), encoding="utf-8")
    model_file.write_models(stored_models(plan, found), folder)
    if test := plan.dataset.test:
        best = found.winner.answers
        table = prediction_table(test.ids, best.unseen[-len(test.y) :], test.classes, best.answering)
        typicality = plan.territories.of_new_rows(test.X)
        table = table.assign(label=_labels(test.classes, test.y), far=typicality < FAR, typicality=typicality)
        write_csv(table, folder / "test_predictions.csv")


def write_errors(found: Findings, folder: Path, prefix: str = "") -> None:
    for part, crash in found.crashes.items():
        with (folder / "errors.log").open("a", encoding="utf-8") as log:
            log.write(f"{prefix}{part_title(part)}: {crash.message}\n{crash.trace}\n")


def warm_up() -> None:
    """Load what the calibration and the report need, which is best done while the workers are busy."""
    from selectfw.report import page

    import_module("scipy.optimize")
    page.warm_up()


def write_report(
    outcome: StudyOutcome, predictions: pd.DataFrame, plan: Plan, folder: Path, placing: Placing | None = None
) -> None:
    """The report, and the files that come from images."""
    from selectfw.report.page import write_page

    if extraction := plan.dataset.extraction:
        write_files(extraction, folder)
    write_page(outcome, predictions, folder, extraction, placing)
