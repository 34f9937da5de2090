"""The default study beside a tuned SVM, a forest and boosting, on five splits of public tables."""

import tempfile
import time
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import selectfw
from benchmarks.commands import DATA, in_processes

_PUBLIC = ("sonar", "glass", "wdbc", "musk", "spam", "dna", "digits", "letter", "madelon")
TABLES = {name: DATA / "arena" / f"{name}.csv.gz" for name in _PUBLIC} | {
    "dates": DATA / "grain" / "Date_Fruit_Datasets.xlsx",
    "dry bean": DATA / "grain" / "Dry_Bean_Dataset.xlsx",
}
SPLITS = 5
PEERS = ("svm", "forest", "boosting")
_CONFIDENT = 0.9


@cache
def _table(name: str) -> pd.DataFrame:
    path = TABLES[name]
    table = pd.read_excel(path) if path.suffix == ".xlsx" else pd.read_csv(path)
    return table.rename(columns={"Class": "class"}).astype({"class": str})


def split(name: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """60% of the rows train, but at most 1,000, or 1,500 of Madelon's. The rest test."""
    table = _table(name)
    size = min(int(0.6 * len(table)), 1500 if name == "madelon" else 1000)
    return train_test_split(table, train_size=size, stratify=table["class"], random_state=seed)


def tuned_svm(costs: list[float], gammas: np.ndarray, seed: int) -> GridSearchCV:
    grid = {"svc__C": costs, "svc__gamma": gammas}
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=folds)


def peer_errors(name: str, seed: int) -> dict[str, float]:
    training, test = split(name, seed)
    models = {
        "svm": tuned_svm([0.1, 1, 10, 100, 1000], np.array([1 / 16, 1 / 4, 1, 4]) / (training.shape[1] - 1), seed),
        "forest": RandomForestClassifier(500, random_state=seed),
        "boosting": HistGradientBoostingClassifier(random_state=seed),
    }
    errors = {}
    for peer, model in models.items():
        model.fit(training.drop(columns="class").to_numpy(), training["class"].to_numpy())
        errors[peer] = 1 - model.score(test.drop(columns="class").to_numpy(), test["class"].to_numpy())
    return errors


@dataclass(frozen=True)
class Ours:
    model: str
    error: float
    single_error: float
    """Of the best single classifier."""
    headline: float
    confident_errors: int
    promised_errors: float
    seconds: float


def ours(name: str, seed: int) -> Ours:
    training, test = split(name, seed)
    start = time.process_time()
    # The ranking and the panels have no part in the best model.
    spec = {"data": {"label": "class"}, "importance": {"subsets": 0}, "panels": {"sizes": []}}
    with tempfile.TemporaryDirectory() as out:
        best = selectfw.run(spec, out, data=training, jobs=0).best
        predictions = selectfw.load_model(out).predict(test)
        single = selectfw.load_model(out, best["single"]["model"]).predict(test)
    wrong = predictions["predicted"] != test["class"]
    top = predictions.filter(regex="^p_").max(axis=1)
    confident = top > _CONFIDENT
    return Ours(
        model=best["model"],
        error=float(wrong.mean()),
        single_error=float((single["predicted"] != test["class"]).mean()),
        headline=best["error"],
        confident_errors=int(wrong[confident].sum()),
        promised_errors=float((1 - top[confident]).sum()),
        seconds=time.process_time() - start,
    )


def one_split(task: tuple[str, int]) -> dict[str, object]:
    return {"table": task[0]} | peer_errors(*task) | vars(ours(*task))


def report(rows: pd.DataFrame) -> None:
    means = rows.groupby("table", sort=False).mean(numeric_only=True)
    best_peer = means[list(PEERS)].min(axis=1)
    table = 100 * means[[*PEERS, "error", "single_error", "headline"]]
    table = table.assign(ratio=means["error"] / best_peer, seconds=means["seconds"])
    print(table.to_string(float_format="{:.2f}".format))
    print(f"Geometric mean against each table's best peer: {np.exp(np.log(table['ratio']).mean()):.3f} (target 0.97)")
    print(f"  the best single classifier alone: {np.exp(np.log(means['single_error'] / best_peer).mean()):.3f}")
    print(f"  the worst table: {table['ratio'].max():.2f} (target 1.3)")
    made, promised = rows["confident_errors"].sum(), rows["promised_errors"].sum()
    print(f"Errors above p = {_CONFIDENT}: {made:,}, of {promised:,.0f} promised: {made / promised:.2f} (target 1.3)")
    print("Winners:", ", ".join(f"{model} {count}" for model, count in rows["model"].value_counts().items()))


def run() -> None:
    if not all(path.exists() for path in TABLES.values()):
        print("Not measured: set DATA to the folder that holds arena/ and grain/.")
        return
    tasks = [(name, seed) for name in TABLES for seed in range(SPLITS)]
    report(pd.DataFrame(in_processes(one_split, tasks)))
