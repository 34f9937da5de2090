"""Whether the default study tells the truth, on simulated tables for which the truth is known."""

import os
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.model_selection import StratifiedKFold

import selectfw
from benchmarks.commands import in_processes

SETS = int(os.environ.get("SETS", "100"))
_NO_PANELS = {"panels": {"sizes": []}}
"""They have no part in the best model or the ranking. The benchmark `few` judges them."""


def _frame(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(kind=y)


def _study(X: np.ndarray, y: np.ndarray, **keys: object) -> selectfw.Results:
    return selectfw.run({"data": {"label": "kind"}} | _NO_PANELS | keys, data=_frame(X, y), jobs=0)


def noise_table(seed: int) -> tuple[np.ndarray, np.ndarray]:
    return np.random.default_rng([1, seed]).normal(size=(60, 200)), np.arange(60) % 2


def noise(seed: int, **keys: object) -> tuple[float, float, bool, bool, bool]:
    """The headline error, the search's own, and whether a feature, a model or a needed signal was claimed."""
    results = _study(*noise_table(seed), **keys)
    own = results.comparison.query("variant == 'selected'")["loo_error"].min()
    above, needed = bool(results.ranking["above_noise"].any()), bool(results.signals["needed"].any())
    return results.best["error"], own, above, results.best["beats_majority"], needed


def signal_tables(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows and 12,000 fresh ones, whose classes differ in four of up to 24 features."""
    rng = np.random.default_rng([2, seed])
    n, p, K = rng.choice([60, 120, 240]), rng.choice([6, 12, 24]), rng.choice([2, 3])
    centres, spreads = np.zeros((K, p)), np.ones((K, p))
    centres[:, :4], spreads[:, :2] = rng.normal(size=(K, 4)) * rng.uniform(0.4, 1), rng.uniform(0.7, 1.4, (K, 2))
    y = np.arange(n + 12_000) % K
    X = centres[y] + spreads[y] * rng.normal(size=(len(y), p)) + 0.5 * rng.normal(size=(len(y), 1))
    return _frame(X[:n], y[:n]), _frame(X[n:], y[n:])


def coverage(seed: int, **keys: object) -> tuple[bool, float, float]:
    """Whether the interval covers the final model's error on fresh rows, the headline error, and that error."""
    return _covered(*signal_tables(seed), keys)


def _replicates(
    rng: np.random.Generator, centres: np.ndarray, samples: int, sizes: np.ndarray, alike: float
) -> pd.DataFrame:
    """Rows of samples that take turns among the classes. A share `alike` of the variance is their sample's."""
    sample = np.repeat(np.arange(samples), rng.choice(sizes, samples))
    y, p = sample % len(centres), centres.shape[1]
    own = rng.normal(size=(samples, p))[sample]
    X = centres[y] + np.sqrt(alike) * own + np.sqrt(1 - alike) * rng.normal(size=(len(y), p))
    return _frame(X, y).assign(tray=[f"T{number}" for number in sample])


def hidden_replicates(seed: int, **keys: object) -> tuple[float, float, bool, bool]:
    """On noise: the headline error, that by random folds, and whether the group was found and a model praised."""
    rng = np.random.default_rng([4, seed])
    table = _replicates(rng, np.zeros((2, 10)), 30, np.arange(2, 5), rng.uniform(0.5, 0.99))
    results = selectfw.run(
        {"data": {"label": "kind"}, "importance": {"subsets": 0}} | _NO_PANELS | keys, data=table, jobs=0
    )
    best, found = results.best, results.document["data"]["group"] == "tray"
    return best["error"], best["random_folds"]["error"] if found else best["error"], found, bool(best["beats_majority"])


def _covered(training: pd.DataFrame, fresh: pd.DataFrame, keys: dict[str, object]) -> tuple[bool, float, float]:
    """Whether the interval covers the final model's error on fresh rows, the headline error, and that error."""
    spec = {"data": {"label": "kind"}, "importance": {"subsets": 0}} | _NO_PANELS | keys
    with tempfile.TemporaryDirectory() as out:
        best = selectfw.run(spec, out, data=training, jobs=0).best
        predicted = selectfw.load_model(out).predict(fresh)["predicted"]
    truth = float((predicted.astype(int) != fresh["kind"]).mean())
    return best["interval"][0] <= truth <= best["interval"][1], best["error"], truth


def _centres(rng: np.random.Generator) -> np.ndarray:
    centres = np.zeros((rng.choice([2, 3]), rng.choice([6, 12])))
    centres[:, :4] = rng.normal(size=(len(centres), 4)) * rng.uniform(0.4, 1)
    return centres


def grouped_coverage(seed: int, **keys: object) -> tuple[bool, float, float]:
    """The same where the rows come from a few samples, which the spec does not name, and fresh rows from others."""
    rng = np.random.default_rng([5, seed])
    centres, samples, alike = _centres(rng), rng.choice([12, 24, 48]), rng.uniform(0.2, 0.9)
    sizes = np.arange(3, 300 // samples)
    return _covered(
        _replicates(rng, centres, samples, sizes, alike), _replicates(rng, centres, 3000, sizes, alike), keys
    )


def unbalanced_coverage(seed: int, **keys: object) -> tuple[bool, float, float]:
    """The same where one class has 70 to 92% of the rows."""
    rng = np.random.default_rng([6, seed])
    centres, n, largest = _centres(rng), rng.choice([120, 240]), rng.uniform(0.7, 0.92)
    shares = np.append(largest, np.full(len(centres) - 1, (1 - largest) / (len(centres) - 1)))

    def table(rows: int) -> pd.DataFrame:
        y = np.repeat(np.arange(len(shares)), np.round(shares * rows).astype(int))
        return _frame(centres[y] + rng.normal(size=(len(y), centres.shape[1])), y)

    return _covered(table(n), table(12_000), keys)


KINDS = ("graded effects", "near-copies", "helps only beside another", "p much larger than n", "spread", "pair")


def planted_table(kind: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, int]:
    """A table whose first columns are the relevant ones, and their number."""
    n, p = (80, 500) if kind == "p much larger than n" else (200, 30)
    X, y = rng.normal(size=(n, p)), np.arange(n) % 2
    if kind == "graded effects":
        X[:, :5] += np.outer(y, [1.5, 1.2, 1.0, 0.8, 0.6])
    elif kind == "near-copies":
        X[:, :3] += y[:, None]
        X[:, 3:5] = X[:, :1] + 0.1 * X[:, 3:5]
    elif kind == "helps only beside another":
        X[:, 0] = 0.5 * X[:, 0] + X[:, 1] + y
        X[:, 2] += 0.8 * y
    elif kind == "p much larger than n":
        X[:, :5] += 1.2 * y[:, None]
    elif kind == "spread":
        X[:, :2] *= 1 + 1.2 * y[:, None]
        X[:, 2] += y
    else:
        X[:, 1] = 0.8 * (2 * y - 1) * X[:, 0] + 0.6 * X[:, 1]
        X[:, 2] += y
    return X, y, 5 if kind in (*KINDS[:2], KINDS[3]) else 3


def gains(X: np.ndarray, y: np.ndarray, **keys: object) -> np.ndarray:
    ranking = _study(X, y, **keys).ranking.set_index("feature")
    return ranking["importance"][[f"x{j}" for j in range(X.shape[1])]].to_numpy()


def _forest_importance(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return RandomForestClassifier(300, random_state=0).fit(X, y).feature_importances_


def _permutation_importance(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rise in a forest's held-out Brier score when a column is shuffled."""
    rng = np.random.default_rng(0)
    rises = np.zeros(X.shape[1])
    for train, test in StratifiedKFold(4).split(X, y):
        forest = RandomForestClassifier(random_state=0).fit(X[train], y[train])
        copies = np.repeat(X[test][None], X.shape[1], axis=0)
        for j, copy in enumerate(copies):
            rng.shuffle(copy[:, j])
        shuffled = forest.predict_proba(np.concatenate(copies))[:, 1].reshape(len(copies), -1)
        rises += np.square(shuffled - y[test]).sum(axis=1)
    return rises


def on_top(seed: int, method: Callable[..., np.ndarray], **keys: object) -> float:
    """The share of a planted table's m relevant features that a method puts in its top m."""
    rng = np.random.default_rng([3, seed])
    X, y, relevant = planted_table(KINDS[seed % len(KINDS)], rng)
    # Shuffled, so that no method gains from breaking ties by position.
    order = rng.permutation(X.shape[1])
    return float((order[np.argsort(-method(X[:, order], y, **keys))[:relevant]] < relevant).mean())


def planted(seed: int) -> list[float]:
    methods = (gains, _forest_importance, _permutation_importance, lambda X, y: f_classif(X, y)[0])
    return [on_top(seed, method) for method in methods]


def _many(function: Callable[[int], object], count: int) -> np.ndarray:
    return np.array(in_processes(function, range(count)), dtype=float)


def run() -> None:
    error, own, above, beats, needed = _many(noise, SETS).mean(axis=0)
    print(f"Pure noise, {SETS} sets: headline error {error:.1%} (the searches' own: {own:.1%})")
    print(f"  a feature above the noise in {above:.0%}, a model said to beat the majority in {beats:.0%}")
    print(f"  a signal said to be needed in {needed:.0%}", flush=True)
    error, random, found, beats = _many(hidden_replicates, SETS).mean(axis=0)
    print(f"Noise with hidden replicates, {SETS} sets: headline error {error:.1%} (by random folds: {random:.1%})")
    print(f"  the group found in {found:.0%}, a model said to beat the majority in {beats:.0%}", flush=True)
    for title, function in (
        ("Real signal", coverage),
        ("In groups", grouped_coverage),
        ("Unbalanced", unbalanced_coverage),
    ):
        covered, claimed, truth = _many(function, SETS).mean(axis=0)
        print(f"{title}, {SETS} sets: the interval covers the error on fresh rows in {covered:.0%}")
        print(f"  mean headline error {claimed:.1%}, on fresh rows {truth:.1%}", flush=True)
    shares = _many(planted, len(KINDS) * -(-SETS // len(KINDS)))
    by_kind = shares.reshape(-1, len(KINDS), 4).mean(axis=0)
    table = pd.DataFrame(by_kind, KINDS, ["selectfw", "forest", "permutation", "F-test"])
    table.loc["all"] = table.mean()
    print(f"Relevant features on top, {len(shares)} sets:\n{table.to_string(float_format='{:.1%}'.format)}")
