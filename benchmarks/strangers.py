"""Which rows a model flags as far, which batches it refuses, and the memory that `predict` takes."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from sklearn.model_selection import StratifiedGroupKFold

import selectfw
from benchmarks import arena
from benchmarks.commands import DATA, saved
from selectfw.data.load import load_dataset
from selectfw.registry import installed
from selectfw.spec.campaign import studies
from selectfw.spec.source import WrittenSpec, read

EXPERIMENTS = Path(__file__).parents[1] / "experiments"
SPECS = ("wheat_seeds", "splus", "sorghum", "olive_oils", "aries", "sdss_frame", "rice_images")
PLAIN = ("grain/Rice_Cammeo_Osmancik.arff", "grain/wheat_kernels_two_years.csv", "stars/skyserver_dr14.csv")
# Typicality does not depend on the classifier.
QUICK = {"classifiers": [{"pda": {"lambda": 1}}], "selection": {"search": "none"}, "validation": {"folds": 2}}
QUICK |= {"importance": {"subsets": 0}, "tuning": {"trials": 0}}
FOLDS = 3
SINGLE_ROWS = 10


def _table(source: WrittenSpec) -> pd.DataFrame:
    """The features, with `class` and, where rows belong together, `group`."""
    [study] = studies(source, installed(), DATA)
    data = load_dataset(study.spec.data, installed(), study.spec.extractors)
    table = pd.DataFrame(data.X, columns=data.features).assign(**{"class": np.array(data.classes)[data.y]})
    if data.groups is not None:
        table["group"] = [f"g{group}" for group in data.groups]
    return table[data.counted].reset_index(drop=True)


def experiment(name: str) -> pd.DataFrame:
    return _table(read(EXPERIMENTS / f"{name}.yaml"))


def real_tables() -> Iterator[tuple[str, pd.DataFrame]]:
    yield from ((name, arena._table(name)) for name in arena.TABLES)
    yield from ((name, experiment(name)) for name in SPECS)
    yield from ((Path(name).stem, _table(WrittenSpec({"data": {"path": str(DATA / name)}}))) for name in PLAIN)


def model_of(table: pd.DataFrame):
    data = {"label": "class", "group": "group" if "group" in table else "none"}
    with tempfile.TemporaryDirectory() as out:
        selectfw.run(QUICK | {"data": data}, out, data=table, jobs=0)
        return selectfw.load_model(out)


def is_refused(model, rows: pd.DataFrame) -> bool:
    try:
        model.predict(rows)
    except selectfw.Drift:
        return True
    return False


def _splits(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    table = table.sample(min(len(table), 4000), random_state=0)
    groups = table.get("group", np.arange(len(table)))
    for training, test in StratifiedGroupKFold(FOLDS).split(table, table["class"], groups):
        yield table.iloc[training], table.iloc[test]


def ordinary(table: pd.DataFrame) -> dict[str, float]:
    """Each third is held out in turn. Its batches are the whole, each class, its largest groups and its oddest rows."""
    far, refused = [], []
    for training, test in _splits(table):
        model = model_of(training)
        predicted = model.predict(test, anyway=True)
        far += predicted["far"].tolist()
        batches = [test, *(rows for _, rows in test.groupby("class"))]
        batches += [test.loc[[row]] for row in predicted["typicality"].nsmallest(SINGLE_ROWS).index]
        if "group" in test:
            batches += [test[test["group"] == group] for group in test["group"].value_counts().index[:SINGLE_ROWS]]
        refused += [is_refused(model, batch) for batch in batches]
    return {"far, %": 100 * np.mean(far), "batches": len(refused), "refused": sum(refused)}


def withheld_varieties() -> pd.Series:
    rice = experiment("rice_images")
    flagged = {}
    for variety, strangers in rice.groupby("class"):
        flagged[variety] = model_of(rice.drop(index=strangers.index)).predict(strangers, anyway=True)["far"].mean()
    return 100 * pd.Series(flagged)


def shifted_sorghum(degree: int) -> tuple[float, str]:
    """The share flagged after a shift of half a band by a spline of that degree, and what is said of it."""
    far = []
    for training, test in _splits(experiment("sorghum")):
        model, bands = model_of(training), test.columns.drop("class")
        places = np.arange(len(bands))
        moved = make_interp_spline(places, test[bands], degree, axis=1)(places + 0.5)
        far += model.predict(pd.DataFrame(moved, columns=bands), anyway=True)["far"].tolist()
    return float(np.mean(far)), model.notes[-1]


_PEAK = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "selectfw", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def memory() -> dict[str, list[int]]:
    """The peak in MB for 50,000 and for 500,000 rows of 10 columns, by the format that is written."""
    rng, peaks = np.random.default_rng(0), {".csv": [], ".fits": []}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for rows in (1000, 50_000, 500_000):
            y = rng.integers(2, size=rows)
            table = saved(rng.normal(size=(rows, 10)) + y[:, None], y, home / "table.csv")
            if rows == 1000:
                selectfw.run(QUICK | {"data": {"path": str(table), "label": "kind"}}, home / "results", jobs=0)
                continue
            for suffix, found in peaks.items():
                words = ["predict", home / "results", table, "--keep", "x0", "--out", home / f"out{suffix}"]
                found.append(int(subprocess.check_output([sys.executable, "-c", _PEAK, *words])))
    return peaks


def run() -> None:
    print(f"Peak memory in MB, for 50,000 and 500,000 rows: {memory()}")
    if not DATA.is_dir():
        print("Not measured: set DATA to the folder that the specs in experiments/ describe.")
        return
    print("Ordinary held-out rows (target: at most 3% far, and no batch refused)")
    print(pd.DataFrame({name: ordinary(table) for name, table in real_tables()}).T.round(1))
    flagged = withheld_varieties()
    print(f"Rice strangers flagged, in percent: {flagged.round().to_dict()}, mean {flagged.mean():.1f} (target 80)")
    for degree, way in ((1, "straight lines"), (3, "cubics")):
        share, said = shifted_sorghum(degree)
        print(f"Sorghum shifted by half a band, through {way}: {share:.1%} flagged (target 95%).\n  {said}")
