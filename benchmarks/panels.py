"""Panels of 3, 5 and 10 features, beside four selectors that are each followed by a tuned SVM."""

import tempfile

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, f_classif

import selectfw
from benchmarks import arena
from benchmarks.commands import DATA, in_processes

TABLES = [name for name in arena.TABLES if name not in ("glass", "madelon")]
SIZES = (3, 5, 10)
PEERS = ("F-test", "mRMR", "forest", "elimination")


def _mrmr(X: np.ndarray, relevance: np.ndarray) -> list[int]:
    """By the F statistic over the mean correlation with those already chosen (Ding and Peng's FCQ)."""
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.nan_to_num(np.abs(np.corrcoef(X.T))).clip(1e-3)
    chosen = [int(relevance.argmax())]
    while len(chosen) < max(SIZES):
        quotients = relevance / correlations[:, chosen].mean(axis=1)
        quotients[chosen] = -1
        chosen.append(int(quotients.argmax()))
    return chosen


def _eliminated(X: np.ndarray, y: np.ndarray, seed: int) -> list[int]:
    """A tenth of the features goes at each step down to 15, and then one."""
    forest = RandomForestClassifier(random_state=seed)
    left = np.flatnonzero(RFE(forest, n_features_to_select=min(15, X.shape[1]), step=0.1).fit(X, y).support_)
    ranks = RFE(forest, n_features_to_select=min(SIZES)).fit(X[:, left], y).ranking_
    return left[np.argsort(ranks, kind="stable")].tolist()


def peer_errors(name: str, seed: int) -> list[dict[str, object]]:
    (X, y), (new, truth) = (
        (part.drop(columns="class").to_numpy(float), part["class"].to_numpy()) for part in arena.split(name, seed)
    )
    varies = X.std(axis=0) > 0
    X, new = X[:, varies], new[:, varies]
    relevance = np.nan_to_num(f_classif(X, y)[0])
    orders = (
        np.argsort(-relevance),
        _mrmr(X, relevance),
        np.argsort(-RandomForestClassifier(300, random_state=seed).fit(X, y).feature_importances_),
        _eliminated(X, y, seed),
    )
    rows, errors = [], {}
    for peer, order in zip(PEERS, orders, strict=True):
        for size in SIZES:
            columns = sorted(order[:size])
            if tuple(columns) not in errors:
                svm = arena.tuned_svm([1, 10, 100], np.array([1 / 4, 1, 4]) / size, seed).fit(X[:, columns], y)
                errors[tuple(columns)] = 1 - svm.score(new[:, columns], truth)
            rows.append({"table": name, "method": peer, "size": size, "error": errors[tuple(columns)]})
    return rows


def our_errors(name: str, seed: int) -> list[dict[str, object]]:
    training, test = arena.split(name, seed)
    spec = {"data": {"label": "class"}, "importance": {"subsets": 0}, "panels": {"sizes": list(SIZES)}}
    rows = []
    with tempfile.TemporaryDirectory() as out:
        for panel in selectfw.run(spec, out, data=training, jobs=0).document["panels"]:
            predicted = selectfw.load_model(out, size=panel["size"]).predict(test[panel["features"]])["predicted"]
            error = float((predicted != test["class"]).mean())
            covered = panel["interval"][0] <= error <= panel["interval"][1]
            rows.append(
                {"table": name, "method": "selectfw", "size": panel["size"], "error": error, "covered": covered}
            )
    return rows


def one_split(task: tuple[str, int]) -> list[dict[str, object]]:
    return peer_errors(*task) + our_errors(*task)


STEADY = {
    "kernels": {"data": {"example": "kernels"}, "extractors": [{"grain": {"dpi": 200}}]},
    "rice": {"data": {"path": str(DATA / "grain/rice_images")}, "extractors": ["grain"]},
    "ARIES": {"data": {"path": str(DATA / "stars/aries_cutouts")}, "extractors": ["stargalaxy"]},
    "dates": {"data": {"path": str(arena.TABLES["dates"])}},
}


def stability(name: str) -> float:
    """In signals, of the panel of five."""
    return float(
        selectfw.run(STEADY[name] | {"panels": {"sizes": list(range(1, 11))}}, jobs=0).panels.set_index("size")[
            "signal_stability"
        ][5]
    )


def report(rows: pd.DataFrame) -> None:
    by_table = 100 * rows.pivot_table("error", ["size", "table"], "method", sort=False)
    means = by_table.groupby("size").mean()
    means["ratio"] = means["selectfw"] / means[list(PEERS)].min(axis=1)
    print(by_table.sort_index().to_string(float_format="{:.1f}".format))
    print(f"Mean test error in percent, and ours over the best peer's (targets 1, 0.9, 0.9):\n{means.round(3)}")
    print(f"The panels' intervals cover the test error in {rows['covered'].dropna().mean():.0%}")


def run() -> None:
    if not all(arena.TABLES[name].exists() for name in TABLES):
        print("Not measured: set DATA to the folder that holds arena/ and grain/.")
        return
    tasks = [(name, seed) for name in TABLES for seed in range(arena.SPLITS)]
    report(pd.DataFrame([row for rows in in_processes(one_split, tasks) for row in rows]))
    steady = pd.Series(in_processes(stability, STEADY), list(STEADY))
    print(f"Stability of five features, in signals: {steady.round(2).to_dict()}, mean {steady.mean():.2f} (target 0.8)")
