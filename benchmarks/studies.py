"""The default study as a whole process, beside the first step of scikit-learn's selector; and the first run."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import DATA, saved, timed
from benchmarks.tables import guide_star_table
from benchmarks.timing import selector_seconds
from selectfw.data.load import load_dataset
from selectfw.registry import installed
from selectfw.spec.data import DataSpec

GRAIN = DATA / "grain"


def _beside_scikit_learn(path: Path, label: str, target: float, out: Path) -> None:
    if not path.exists():
        print(f"{path.name} is not measured: set DATA to the folder that holds grain/{path.name}")
        return
    data = load_dataset(DataSpec(path=[str(path)], label=label), installed())
    theirs = selector_seconds(np.ascontiguousarray(data.X), data.y, 1) * len(data.features)
    ours, _ = timed("rank", path, "--label", label, "--out", out, "--jobs", 2)
    results = json.loads((out / "results.json").read_bytes())
    own = [model["classifier"] for model in results["models"] if not model["subset_from"]]
    print(
        f"{path.name}: {ours:.1f} s; first step {theirs:.0f} s, extrapolated: {ours / theirs:.3f} (target {target:.3f})"
    )
    print(f"  own searches: {', '.join(own)}; nested error {results['best']['nested_error']:.2%}", flush=True)


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        table = saved(*guide_star_table(), home / "628x46.csv")
        cold = os.environ | {"NUMBA_CACHE_DIR": str(home / "compiled")}
        first, second = (timed("rank", table, "--label", "kind", "--out", home / out, env=cold)[0] for out in "ab")
        print(f"First run {first:.1f} s, second {second:.1f} s: {first - second:.1f} s of compiling (target 30)")
        print(f"selectfw --help: {timed('--help')[0]:.2f} s")
        timed("rank", table, "--label", "kind", "--out", home / "warm")
        _beside_scikit_learn(table, "kind", 1 / 3, home / "c")
        _beside_scikit_learn(GRAIN / "Dry_Bean_Dataset.xlsx", "Class", 1 / 10, home / "d")
        _beside_scikit_learn(GRAIN / "Sorghum.data.csv", "Predictor", 1, home / "e")
