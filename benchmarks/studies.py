"""The default study as a whole process on two cores, beside that of version 0.1.0; and the first run."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import DATA, saved, timed
from benchmarks.tables import guide_star_table, simulated_table
from selectfw.processes.pool import COMPILING

FIRST_RELEASE = "4c2b6e4"
TABLES = (
    ("grain/Dry_Bean_Dataset.xlsx", "Class", 1, 1),
    ("grain/Sorghum.data.csv", "Predictor", 1 / 2, 3),
    ("arena/colon.csv.gz", "class", 1 / 4, 3),
    ("arena/prostate_ge.csv.gz", "class", 1 / 4, 1),
)
"""Each with its label, its target and its number of runs."""
_PATIENCE = 1.2
"""The first release is stopped once it has taken this many times what the target needs, but not in five minutes."""


def _first_release(home: Path) -> dict[str, str]:
    """An environment in which `selectfw` is that commit, with today's libraries."""
    source = f"git+{Path(__file__).parents[1].as_uri()}@{FIRST_RELEASE}"
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable, "--no-deps"]
    subprocess.run([*install, "--target", home / "first", source], check=True)
    return os.environ | {"PYTHONPATH": str(home / "first")}


def _beside_first_release(path: Path, label: str, target: float, runs: int, old: dict[str, str]) -> None:
    """The two take turns, and each turn has its own ratio."""
    if not path.exists():
        print(f"{path.name} is not measured: set DATA to the folder of the real data")
        return
    words = "rank", path, "--label", label, "--jobs", 2, "--out"
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as out:
            ours = timed(*words, Path(out, "new"))
            if COMPILING in ours.printed:
                ours = timed(*words, Path(out, "compiled"))
            theirs = timed(*words, Path(out, "old"), env=old, patience=max(300, _PATIENCE * ours.seconds / target))
        print(
            f"{path.name}: {ours.seconds:.1f} s ({ours.cpu_seconds:.0f} CPU s), foretold {ours.foretold} s;"
            f" 0.1.0 {'' if theirs.finished else 'stopped at '}{theirs.seconds:.1f} s ({theirs.cpu_seconds:.0f} CPU s);"
            f" ratio {ours.seconds / theirs.seconds:.2f} (target {target:.2f})",
            flush=True,
        )


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, (X, y) = Path(scratch), guide_star_table()
        os.environ["NUMBA_CACHE_DIR"] = str(home / "compiled")
        # As on a user's machine, Python keeps the bytecode of both versions.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        old = _first_release(home)
        # Its coarse and repeated columns reach the kernels that a clean table does not.
        small = saved(np.column_stack([X[::4, :8].round(), X[::4, 0].round()]), y[::4], home / "small.csv")
        first, second = (timed("rank", small, "--label", "kind", "--out", home / out).seconds for out in "ab")
        print(f"First run {first:.1f} s, second {second:.1f} s: {first - second:.1f} s of compiling (target 30)")
        print(f"selectfw --help: {timed('--help').seconds:.2f} s", flush=True)
        wide = saved(*simulated_table((20, 20), 600), home / "wide.csv")
        for number, (table, env) in enumerate([(wide, None), (small, old), (wide, old)]):
            timed("rank", table, "--label", "kind", "--out", home / f"warm {number}", env=env)
        _beside_first_release(saved(X, y, home / "628x46.csv"), "kind", 1, 3, old)
        for name, label, target, runs in TABLES:
            _beside_first_release(DATA / name, label, target, runs, old)
