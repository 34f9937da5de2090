"""From a CSV file to a Dataset, beside pandas' parser, which guesses and screens nothing."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.data.load import load_dataset
from selectfw.registry import installed
from selectfw.spec.data import DataSpec


def _seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(2):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def run() -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows, columns in ((100_000, 50), (100, 20_000)):
            frame = pd.DataFrame(random.normal(size=(rows, columns)).round(6)).add_prefix("f")
            frame.assign(label=random.choice(["star", "galaxy"], rows)).to_csv(path, index=False)
            ours = _seconds(partial(load_dataset, DataSpec(path=[str(path)]), installed()))
            peer = _seconds(partial(pd.read_csv, path, float_precision="round_trip"))
            print(
                f"{rows:,} × {columns:,}: {ours:.2f} s; pandas.read_csv, exact, {peer:.2f} s; ratio {ours / peer:.1f}"
            )
