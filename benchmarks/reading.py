"""From a file to a Dataset: the time beside pandas' parser, which guesses and screens nothing, and the memory."""

import multiprocessing
import os
import resource
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.timing import warm_seconds
from selectfw.data.dataset import Dataset, RowNumbers
from selectfw.data.load import load_dataset
from selectfw.files.csv import write_csv
from selectfw.procedure.answering import Answering
from selectfw.registry import installed
from selectfw.results.predictions import prediction_table
from selectfw.spec.data import DataSpec


def _write(path: Path, rows: int, columns: int, ids: bool = False) -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns)).round(6)).add_prefix("f")
    frame["label"] = random.choice(["star", "galaxy"], rows)
    if ids:
        frame["id"] = [f"K{row}" for row in range(rows)]
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        # pandas would take longer to write the file than all the rest does.
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path, options)


def _load(path: Path) -> Dataset:
    return load_dataset(DataSpec(path=[str(path)]), installed())


def _exactly(path: Path) -> pd.DataFrame:
    # pandas 3.1 deprecates the option.
    with warnings.catch_warnings(action="ignore"):
        return pd.read_csv(path, float_precision="round_trip")


def beside_pandas(folder: Path) -> None:
    path = folder / "table.csv"
    for rows, columns, times in ((100_000, 50, 5), (100, 20_000, 1)):
        _write(path, rows, columns)
        ours, default, exact = (warm_seconds(partial(read, path), times) for read in (_load, pd.read_csv, _exactly))
        print(
            f"{rows:,} × {columns:,}: {ours:.2f} s. pandas {pd.__version__}: by default {default:.2f} s, ratio "
            f"{ours / default:.1f}; exact {exact:.2f} s, ratio {ours / exact:.1f}"
        )


def _measure(work: Callable[[], object]) -> tuple[float, int, int]:
    """CPU seconds, and the bytes above those of the interpreter: at the peak, and held afterwards."""
    installed()
    before, start = psutil.Process().memory_info().rss, time.process_time()
    result = work()
    seconds = time.process_time() - start
    held = psutil.Process().memory_info().rss - before
    del result
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before, held


def _apart(function: Callable[..., object], *arguments: object):
    """In a fresh process. That of a fork server does not inherit the peak of this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def _write_predictions(rows: int) -> None:
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([1, 1], rows)
    table = prediction_table(RowNumbers(1, rows), probabilities, ["galaxy", "star"], Answering())
    table = table.assign(label=table["predicted"], source="outer fold", far=False, typicality=random.random(rows))
    write_csv(table, Path(os.devnull))


def _growth(title: str, small: tuple[float, int, int], large: tuple[float, int, int], size: int) -> None:
    seconds, peak, held = large
    print(
        f"{title}: {seconds:.1f} s; peak {peak / 1e6:.0f} MB, {peak / size:.2f} × the table; held {held / size:.2f} ×. "
        f"From a tenth: time × {seconds / small[0]:.1f}, peak × {peak / small[1]:.1f}"
    )


def at_scale(folder: Path) -> None:
    long, wide = [(100_000, 30), (1_000_000, 30)], [(1000, 2000), (1000, 20_000)]
    cases = [("csv", long, False), ("csv", long, True), ("parquet", long, False), ("csv", wide, False)]
    for suffix, shapes, ids in cases:
        path, figures = folder / f"table.{suffix}", []
        for rows, columns in shapes:
            _write(path, rows, columns, ids)
            figures.append(_apart(_measure, partial(_load, path)))
        _growth(f"{rows:,} × {columns:,}, {suffix}{' with ids' * ids}", *figures, 8 * rows * columns)
    figures = [_apart(_measure, partial(_write_predictions, rows)) for rows, _ in long]
    _growth("predictions.csv of 1,000,000 × 30", *figures, 8 * 30 * 1_000_000)


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        beside_pandas(Path(folder))
        at_scale(Path(folder))
