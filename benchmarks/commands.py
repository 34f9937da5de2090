"""Runs whole `selectfw` commands and studies."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.work.resources import cores

DATA = Path(os.environ.get("DATA", Path(__file__).parents[2] / "shared" / "data")).absolute()
"""The real data, laid out as the specs in experiments/ expect."""


def timed(*words: object, **options: object) -> tuple[float, str]:
    """The wall time of a command, and all that it printed."""
    start = time.perf_counter()
    call = [sys.executable, "-m", "selectfw", *map(str, words)]
    done = subprocess.run(call, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stderr + done.stdout


def saved(X: np.ndarray, y: np.ndarray, path: Path) -> Path:
    """The table as a CSV file whose label is `kind`."""
    pd.DataFrame(X).add_prefix("x").assign(kind=y).to_csv(path, index=False, float_format="%.7g")
    return path


def in_processes(function: Callable[..., object], tasks: Iterable[object]) -> list[object]:
    """On every core, or on as many as JOBS says."""
    with ProcessPoolExecutor(int(os.environ.get("JOBS", cores())), get_context("spawn")) as pool:
        return list(pool.map(function, tasks))
