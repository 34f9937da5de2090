"""Whether panels, signals and the intervals of gains tell the truth, on simulated tables."""

import tempfile

import numpy as np
import pandas as pd

import selectfw
from benchmarks import validity
from benchmarks.commands import in_processes

FAST = {"data": {"label": "kind"}, "classifiers": ["lda", "qda", "knn"]}
"""The classifiers that search for panels in the default study."""
SIZES = [1, 2, 3, 5]


def panel_coverage(seed: int, **keys: object) -> pd.DataFrame:
    """A study's panels, with the error on `fresh` rows and whether the interval `covers` it."""
    training, fresh = validity.signal_tables(seed)
    spec = FAST | {"importance": {"subsets": 0}, "panels": {"sizes": SIZES}} | keys
    with tempfile.TemporaryDirectory() as out:
        panels = selectfw.run(spec, out, data=training, jobs=0).panels
        predicted = (selectfw.load_model(out, size=size).predict(fresh)["predicted"] for size in panels["size"])
        truths = pd.Series([(each.astype(int) != fresh["kind"]).mean() for each in predicted])
    return panels.assign(fresh=truths, covers=truths.between(panels["low"], panels["high"]))


def panels_on_noise(seed: int, **keys: object) -> tuple[float, bool, bool]:
    """The panels' mean error, whether one was recommended, and whether a signal was said to be needed."""
    X, y = validity.noise_table(seed)
    table = pd.DataFrame(X).add_prefix("x").assign(kind=y)
    results = selectfw.run(FAST | {"panels": {"sizes": SIZES}} | keys, data=table, jobs=0)
    panels = results.panels
    return panels["error"].mean(), bool(panels["recommended"].any()), bool(results.signals["needed"].any())


def signal_in_noise_spectra(seed: int) -> bool:
    """Whether one rises above the noise among 40 bands that a gain and a baseline make near-copies."""
    rng, axis = np.random.default_rng([9, seed]), np.arange(1100, 1500, 10)
    gains, baselines = rng.normal(1, 0.1, (80, 1)), rng.normal(0, 0.05, (80, 1))
    X = gains * (0.3 + np.sin(axis / 60) ** 2) + baselines + rng.normal(0, 0.002, (80, len(axis)))
    table = pd.DataFrame(X, columns=[f"{nm} nm" for nm in axis]).assign(kind=np.arange(80) % 2)
    return bool(selectfw.run(FAST | {"panels": {"sizes": []}}, data=table, jobs=0).signals["above_noise"].any())


def causes_table(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, int]:
    """Two to four causes with 1 to 15 near-copies each, and 20 columns of noise; and the number of causes."""
    y, causes, columns = np.arange(rows) % 2, int(rng.integers(2, 5)), {}
    for cause in range(causes):
        values = rng.normal(size=rows) + rng.uniform(0.7, 1.4) * y
        for copy in range(1 + rng.integers(1, 16)):
            columns[f"cause{cause}_{copy}"] = rng.choice([-2, 0.5, 1]) * (values + 0.15 * rng.normal(size=rows))
    columns |= {f"noise_{j}": rng.normal(size=rows) for j in range(20)}
    return pd.DataFrame(columns).assign(kind=y), causes


def planted_causes(seed: int, **keys: object) -> tuple[bool, float, bool]:
    """Whether the causes are the leading signals, one each; the share that is needed; and whether another is."""
    table, causes = causes_table(np.random.default_rng([7, seed]), rows=240)
    signals = selectfw.run(FAST | {"panels": {"sizes": []}} | keys, data=table, jobs=0).signals
    origins = signals["name"].str.split("_").str[0]
    found = sorted(origins[:causes]) == [f"cause{cause}" for cause in range(causes)]
    needed = signals["needed"].eq(True)
    return found, needed[origins != "noise"].sum() / causes, bool(needed[origins == "noise"].any())


def gain_coverage(seed: int, rows: int = 120, samples: int = 20) -> float:
    """The share of a table's gains whose interval covers their mean over other samples of the same size."""
    rng, y = np.random.default_rng([8, seed]), np.arange(rows) % 2
    shifts = np.append(rng.uniform(0.3, 1.5, 4), [0, 0])
    spec = {
        "data": {"label": "kind"},
        "classifiers": ["lda"],
        "selection": {"search": "none"},
        "validation": {"folds": 0},
    }
    rankings = []
    for _ in range(samples):
        table = pd.DataFrame(rng.normal(size=(rows, 6)) + np.outer(y, shifts)).add_prefix("x").assign(kind=y)
        rankings.append(selectfw.run(spec, data=table, jobs=0).ranking.set_index("feature"))
    stacked = pd.concat(rankings)
    others = (stacked.groupby("feature")["importance"].transform("sum") - stacked["importance"]) / (samples - 1)
    return float(((stacked["low"] <= others) & (others <= stacked["high"])).mean())


def run() -> None:
    sets = validity.SETS
    every = pd.concat(in_processes(panel_coverage, range(sets)))
    for title, panels in (("All panels", every), ("The recommended", every[every["recommended"]])):
        covered, claimed, truth = panels[["covers", "error", "fresh"]].mean()
        print(f"{title}, {sets} sets: intervals cover the error on fresh rows in {covered:.0%}")
        print(f"  mean error {claimed:.1%}, on fresh rows {truth:.1%}", flush=True)
    error, recommended, needed = np.mean(in_processes(panels_on_noise, range(sets)), axis=0)
    print(f"On noise, {sets} sets: mean error {error:.1%}, a panel recommended in {recommended:.0%}")
    print(f"  a signal said to be needed in {needed:.0%}", flush=True)
    passed = np.mean(in_processes(signal_in_noise_spectra, range(sets)))
    print(f"Spectra of noise, {sets} sets: a signal is above the noise in {passed:.0%}", flush=True)
    found, needed, false = np.mean(in_processes(planted_causes, range(sets)), axis=0)
    print(f"Planted causes, {sets} sets: the leading signals, one each, in {found:.0%}")
    print(f"  {needed:.0%} of the causes are said to be needed, and noise in {false:.0%} of the sets", flush=True)
    covered = np.mean(in_processes(gain_coverage, range(5)))
    print(f"Intervals of gains cover their mean over other samples in {covered:.0%}")
