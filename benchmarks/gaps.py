"""What gaps cost, in training rows and in new ones, beside the same gaps filled with medians."""

import tempfile
from typing import Any

import numpy as np
import pandas as pd

import selectfw
from benchmarks.commands import DATA, in_processes
from selectfw.prediction.model import SavedModel

ARENA = ("wdbc", "sonar", "glass", "spam", "letter", "digits")
FOREST = {"forest": {"feature_power": 0.5, "min_samples_leaf": 1}}
SPEC = {"classifiers": ["lda", "rda", "knn", FOREST], "panels": {"sizes": [5]}, "importance": {"subsets": 0}}
OF_SPECTRA = {"classifiers": ["pda"], "selection": {"search": "none"}, "panels": {"sizes": []}}
MOST_TRAINED, MOST_TESTED = 1000, 2000
BLANK_CELLS = 0.05
SPLITS = 3


def real_tables() -> dict[str, pd.DataFrame]:
    tables = {"SDSS magnitudes": pd.read_csv(DATA / "stars/skyserver_dr14.csv")[[*"ugriz", "class"]]}
    tables["dates"] = pd.read_excel(DATA / "grain/Date_Fruit_Datasets.xlsx", engine="calamine")
    tables |= {name: pd.read_csv(DATA / f"arena/{name}.csv.gz") for name in ARENA}
    return {name: table.rename(columns={"Class": "class"}) for name, table in tables.items()}


def _split(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = table.sample(frac=1, random_state=seed)
    count = min(MOST_TRAINED, len(table) * 6 // 10)
    return table[:count], table[count : count + MOST_TESTED]


def _trained(training: pd.DataFrame, spec: dict[str, Any]) -> tuple[SavedModel, float]:
    """The panel, or the best model if there is none, with the error that the study gives for it."""
    with tempfile.TemporaryDirectory() as folder:
        results = selectfw.run(spec | {"data": {"label": "class"}}, folder, data=training, jobs=0)
        if panels := results.document["panels"]:
            return selectfw.load_model(folder, size=panels[0]["size"]), panels[0]["error"]
        return selectfw.load_model(folder), results.best["error"]


def _error(model: SavedModel, rows: pd.DataFrame) -> float:
    predicted = model.predict(rows[model.columns], anyway=True)["predicted"]
    return float(np.mean(predicted.to_numpy() != rows["class"].astype(str).to_numpy()))


def _blanked(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    is_blank = np.random.default_rng(seed).random(rows.shape) < BLANK_CELLS
    return rows.mask(is_blank & (rows.columns != "class"))


def _errors(task: tuple[pd.DataFrame, dict[str, Any], int]) -> dict[str, float]:
    table, spec, seed = task
    training, new = _split(table, seed)
    model, _ = _trained(training, spec)
    medians, columns = training.drop(columns="class").median(), model.columns[:: 1 + len(model.columns) // 10]
    gappy = _blanked(training, seed)
    with_gaps, promised = _trained(gappy, spec)
    with_medians, _ = _trained(gappy.fillna(gappy.drop(columns="class").median()), spec)
    return {
        "no gaps": _error(model, new),
        "new: gap": np.mean([_error(model, new.assign(**{column: np.nan})) for column in columns]),
        "new: median": np.mean([_error(model, new.assign(**{column: medians[column]})) for column in columns]),
        "training: gaps": _error(with_gaps, new),
        "training: medians": _error(with_medians, new),
        "both: promised": promised,
        "both: error": _error(with_gaps, _blanked(new, SPLITS + seed)),
    }


def run() -> None:
    if not DATA.is_dir():
        print("Not measured: set DATA to the folder of the real data.")
        return
    cases = {name: (table, SPEC) for name, table in real_tables().items()}
    sorghum = pd.read_csv(DATA / "grain/Sorghum.data.csv").dropna().rename(columns={"Predictor": "class"})
    cases["sorghum under snv"] = sorghum, SPEC | OF_SPECTRA | {"transforms": ["snv"]}
    tasks = [(*case, seed) for case in cases.values() for seed in range(SPLITS)]
    errors = pd.DataFrame(in_processes(_errors, tasks), index=np.repeat(list(cases), SPLITS))
    print((100 * errors.groupby(level=0, sort=False).mean()).round(1).to_string())
