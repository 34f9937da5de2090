"""The results of a finished study, and its files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.errors import InputError, StudyFailed
from selectfw.evaluation.classes import confusion
from selectfw.files.csv import write_csv
from selectfw.report.words import model_title
from selectfw.results import model_file
from selectfw.results.predictions import prediction_table
from selectfw.results.results import Results
from selectfw.results.storing import store_predictor, store_preparation
from selectfw.spec.data import DataSpec, Reading
from selectfw.spec.resolve import as_yaml, written
from selectfw.study.plan import Plan
from selectfw.study.stages import Findings
from selectfw.study.summary import summarise


def _predictions(plan: Plan, found: Findings) -> pd.DataFrame:
    dataset, best = plan.dataset, found.contenders[0]
    unlabelled, probabilities = dataset.y < 0, np.empty((len(dataset.y), len(dataset.classes)))
    probabilities[plan.rows.order] = best.probabilities
    probabilities[~unlabelled] = probabilities[dataset.original[~unlabelled]]
    probabilities[unlabelled] = best.fit.probabilities[: unlabelled.sum()]
    probabilities[unlabelled & np.isnan(dataset.X).all(axis=1)] = np.nan
    source = np.where(unlabelled, "final model", "outer fold" if plan.held else "leave-one-out")
    labels = np.array([*dataset.classes, ""], dtype=object)[dataset.y]
    return prediction_table(dataset.ids, probabilities, dataset.classes).assign(label=labels, source=source)


def results_of(plan: Plan, found: Findings) -> Results:
    if not found.contenders:
        reasons = found.refusals | {name: crash.message for name, crash in found.crashes.items()}
        lines = "".join(f"\n  {model_title(name)}: {reason}" for name, reason in reasons.items())
        if found.crashes:
            raise StudyFailed(f"No classifier ran.{lines}\n{next(iter(found.crashes.values())).trace}")
        raise InputError(f"No classifier can run on this data. Add rows, or try other classifiers.{lines}")
    # Through JSON, so that results are the same in memory and from the folder.
    return Results(json.loads(json.dumps(summarise(plan, found), allow_nan=False)), _predictions(plan, found))


def write_tables(results: Results, folder: Path) -> None:
    text = json.dumps(results.document, indent=1, ensure_ascii=False, allow_nan=False)
    (folder / "results.json").write_text(text + "\n", encoding="utf-8")
    always = {"path": pd.DataFrame(columns=["classifier", "variant", "step"]), "predictions": results.predictions}
    for name, table in (always | results.tables()).items():
        write_csv(table, folder / f"{name}.csv")


def _stored(plan: Plan, found: Findings) -> model_file.StoredModels:
    dataset, data, K = plan.dataset, plan.spec.data, len(plan.training.classes)
    reading = DataSpec(**{key: getattr(data, key) for key in (*Reading.model_fields, "id", "group")})
    images = dataset.extraction.recipe.model_dump(mode="json") if dataset.extraction else None
    return model_file.StoredModels(
        model_file.FORMAT,
        list(dataset.classes),
        reading.model_dump(mode="json"),
        dataset.recipe.model_dump(mode="json"),
        images,
        store_preparation(plan.rows.preparation),
        {each.name: store_predictor(each.final.predictor, each.final.regions) for each in found.contenders},
        {each.name: confusion(plan.training.y, each.held_out.argmax(axis=2), K) for each in found.contenders},
    )


def write_study(results: Results, plan: Plan, found: Findings, folder: Path) -> None:
    """All files but the report and those of the images."""
    folder.mkdir(parents=True, exist_ok=True)
    write_tables(results, folder)
    (folder / "spec.yaml").write_text(as_yaml(written(plan.spec)), encoding="utf-8")
    model_file.write_models(_stored(plan, found), folder)
    if test := plan.dataset.test:
        table = prediction_table(test.ids, found.contenders[0].fit.probabilities[-len(test.y) :], test.classes)
        write_csv(table.assign(label=np.array([*test.classes, ""])[test.y]), folder / "test_predictions.csv")


def write_errors(found: Findings, folder: Path, prefix: str = "") -> None:
    for name, crash in found.crashes.items():
        with (folder / "errors.log").open("a", encoding="utf-8") as log:
            log.write(f"{prefix}{name}: {crash.message}\n{crash.trace}\n")


def write_report(results: Results, plan: Plan, folder: Path) -> None:
    """The report, and the files that come from images."""
    from selectfw.report.page import write_page

    if extraction := plan.dataset.extraction:
        from selectfw.data.images import write_files

        write_files(extraction, folder)
    write_page(results, folder, extraction)
