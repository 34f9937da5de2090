"""The error on new rows that lack one feature which training had, beside that with its median in the gap."""

import tempfile

import numpy as np
import pandas as pd

import selectfw
from benchmarks.commands import DATA

ARENA = ("wdbc", "sonar", "glass", "spam", "letter", "digits")
SPEC = {"classifiers": ["lda", "rda", "knn", "forest"], "panels": {"sizes": [5]}, "importance": {"subsets": 0}}
MOST_TRAINED, MOST_TESTED = 1000, 2000


def _tables() -> dict[str, pd.DataFrame]:
    tables = {"SDSS magnitudes": pd.read_csv(DATA / "stars/skyserver_dr14.csv")[[*"ugriz", "class"]]}
    tables["dates"] = pd.read_excel(DATA / "grain/Date_Fruit_Datasets.xlsx", engine="calamine")
    tables |= {name: pd.read_csv(DATA / f"arena/{name}.csv.gz") for name in ARENA}
    return {name: table.rename(columns={"Class": "class"}) for name, table in tables.items()}


def _errors(table: pd.DataFrame) -> tuple[float, float, float]:
    """Of the panel of five: on whole rows, and the means over its features with a gap and with a median."""
    table = table.sample(frac=1, random_state=0)
    count = min(MOST_TRAINED, len(table) * 6 // 10)
    training, new = table[:count], table[count : count + MOST_TESTED]
    with tempfile.TemporaryDirectory() as folder:
        selectfw.run(SPEC | {"data": {"label": "class"}}, folder, data=training, jobs=0)
        model = selectfw.load_model(folder, size=5)

    def error(rows: pd.DataFrame) -> float:
        predicted = model.predict(rows[model.features], anyway=True)["predicted"]
        return float(np.mean(predicted.to_numpy() != rows["class"].astype(str).to_numpy()))

    blank = [error(new.assign(**{name: np.nan})) for name in model.features]
    median = [error(new.assign(**{name: training[name].median()})) for name in model.features]
    return error(new), float(np.mean(blank)), float(np.mean(median))


def run() -> None:
    if not DATA.is_dir():
        print("Not measured: set DATA to the folder of the real data.")
        return
    for name, table in _tables().items():
        whole, blank, median = _errors(table)
        print(f"{name}: whole rows {whole:.1%}, with a gap {blank:.1%}, with the median {median:.1%}", flush=True)
